/* Ward's method: again and again, joins the two clusters whose union adds the least error. Each
   cluster remembers its best partner, so a join only searches afresh for those that it affects. */
#include "doubles.h"

INLINE double join_cost(const d4 *centres, const double *weights, i64 groups, i64 a, i64 b) {
    double both = weights[a] + weights[b], share = both > 0 ? weights[b] / both : 0;
    return weights[a] * share * squared_distance(centres + a * groups, centres + b * groups, groups);
}

static void find_partner(const d4 *centres, const double *weights, i64 groups, i64 count, i64 a,
                         i64 *partners, double *costs) {
    costs[a] = __builtin_inf();
    for (i64 b = 0; b < count; b++) {
        if (b == a || weights[b] < 0) continue;
        double cost = join_cost(centres, weights, groups, a, b);
        if (cost < costs[a]) {
            costs[a] = cost;
            partners[a] = b;
        }
    }
}

/* Joins `count` means with their weights until `wanted` are left; the others get the weight -1.
   `partners` and `costs` are `count` zeros. */
EXPORT void merge_clusters(double *means, double *weights, i64 groups, i64 count, i64 wanted,
                           i64 *partners, double *costs) {
    d4 *centres = (d4 *)means;
    for (i64 a = 0; a < count; a++) {
        costs[a] = __builtin_inf();
        for (i64 b = 0; b < a; b++) {
            double cost = join_cost(centres, weights, groups, a, b);
            if (cost < costs[a]) {
                costs[a] = cost;
                partners[a] = b;
            }
            if (cost < costs[b]) {
                costs[b] = cost;
                partners[b] = a;
            }
        }
    }
    for (i64 left = count; left > wanted;) {
        i64 a = 0;
        for (i64 j = 1; j < count; j++) a = costs[j] < costs[a] ? j : a;
        i64 b = partners[a];
        if (b < 0) { /* a join never makes another cheaper, so a stale cost can wait until now */
            find_partner(centres, weights, groups, count, a, partners, costs);
            continue;
        }
        double both = weights[a] + weights[b], share = both > 0 ? weights[b] / both : 0;
        for (i64 g = 0; g < groups; g++) centres[a * groups + g] += share * (centres[b * groups + g] - centres[a * groups + g]);
        weights[a] = both;
        weights[b] = -1;
        costs[b] = __builtin_inf();
        left--;
        for (i64 j = 0; j < count; j++) partners[j] = partners[j] == a || partners[j] == b ? -1 : partners[j];
    }
}
