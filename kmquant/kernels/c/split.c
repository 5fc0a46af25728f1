/* Makes more clusters by cutting those that there are in two, the most rewarding cut first.

   A cluster is cut across the direction in which it spreads most, and the halves then settle as
   two-means would. Its points stay together in one stretch of `order`, so a cut touches no others,
   and reaching k clusters takes about log k passes over the points in all. */
#include "doubles.h"

typedef struct {
    const double *points, *weights;
    i64 groups;      /* of four coordinates in a point */
    double *centres; /* those given, with room for those added */
    double *work;    /* room for 2 * (wanted + 2) points */
    i32 *order;      /* the points' numbers, sorted by cluster */
    i64 *bounds;     /* where each cluster starts and ends in `order` */
    double *gains;   /* the error that each cluster's cut would remove; given as -1 to forbid it */
    i64 pinned;      /* so many of the first centres never move */
    i64 power_steps, settling_steps;
} Splitting;

#define POINT(i) ((const d4 *)s->points + s->order[i] * groups)
#define EACH(i) for (i64 i = first; i < end; i++)

/* Scales a vector so that its largest coordinate is 1, and says whether it has any. */
INLINE int normalise(d4 *vector, i64 groups) {
    double most = 0;
    for (i64 a = 0; a < 4 * groups; a++) most = MAX(most, ABS(((double *)vector)[a]));
    for (i64 g = 0; most > 0 && g < groups; g++) vector[g] /= most;
    return most > 0;
}

INLINE double along(const d4 *point, const d4 *origin, const d4 *axis, i64 groups) {
    return SUM_OF_GROUPS(groups, (point[g] - origin[g]) * axis[g]);
}

/* Finds the cluster's two new centres, `near` and `far`, and returns the error that they save. */
INLINE double plan_cut_in(const i64 groups, const Splitting splitting, i64 cluster, d4 *restrict near,
                          d4 *restrict axis) {
    const Splitting *s = &splitting; /* a copy, which the compiler knows that no store can change */
    const i64 first = s->bounds[2 * cluster], end = s->bounds[2 * cluster + 1];
    const d4 *centre = (const d4 *)s->centres + cluster * groups;
    d4 *far = near + groups, *restrict sum = axis + groups, *restrict whole = sum + groups;
    d4 *middle = whole + groups;
    double worst = 0, total = 0;
    i64 costliest = -1;
    memset(whole, 0, groups * sizeof *whole);
    EACH(i) {
        double weight = s->weights[s->order[i]], cost = weight * squared_distance(POINT(i), centre, groups);
        if (cost > worst) {
            worst = cost;
            costliest = i;
        }
        for (i64 g = 0; g < groups; g++) whole[g] += weight * (POINT(i)[g] - centre[g]);
        total += weight;
    }
    if (costliest < 0) return 0;
    int pinned = cluster < s->pinned;
    for (i64 g = 0; g < groups; g++) {
        middle[g] = centre[g] + whole[g] / total;
        if (pinned) middle[g] = (centre[g] + POINT(costliest)[g]) / 2; /* its points may be lopsided */
        axis[g] = POINT(costliest)[g] - middle[g];
    }
    for (i64 step = 0; normalise(axis, groups) && !pinned && step < s->power_steps; step++) {
        memset(sum, 0, groups * sizeof *sum);
        EACH(i) {
            double pull = s->weights[s->order[i]] * along(POINT(i), middle, axis, groups);
            for (i64 g = 0; g < groups; g++) sum[g] += pull * (POINT(i)[g] - middle[g]);
        }
        memcpy(axis, sum, groups * sizeof *sum);
    }
    double gain = 0;
    for (i64 step = 0; step <= s->settling_steps; step++) {
        double beyond = 0;
        memset(sum, 0, groups * sizeof *sum);
        EACH(i) {
            double weight = s->weights[s->order[i]] * (along(POINT(i), middle, axis, groups) > 0);
            if (groups > 4 && weight == 0) continue; /* in short rows, a branch costs more than it saves */
            for (i64 g = 0; g < groups; g++) sum[g] += weight * (POINT(i)[g] - centre[g]);
            beyond += weight;
        }
        if (beyond == 0 || (!pinned && beyond >= total)) break;
        for (i64 g = 0; g < groups; g++) {
            far[g] = centre[g] + sum[g] / beyond;
            near[g] = centre[g];
            if (!pinned) near[g] += (whole[g] - sum[g]) / (total - beyond);
            axis[g] = far[g] - near[g];
            middle[g] = (far[g] + near[g]) / 2;
        }
        gain = beyond * squared_distance(far, centre, groups);
        gain += (total - beyond) * squared_distance(near, centre, groups);
        normalise(axis, groups);
    }
    /* Beside a heavy crowd, one far point hardly moves its half's mean, so it is tried on its own. */
    double alone = s->weights[s->order[costliest]];
    if (gain > 0 && worst > gain && alone < total) {
        for (i64 g = 0; g < groups; g++) {
            far[g] = POINT(costliest)[g];
            near[g] = centre[g];
            if (!pinned) near[g] += (whole[g] - alone * (far[g] - centre[g])) / (total - alone);
        }
        gain = worst + (total - alone) * squared_distance(near, centre, groups);
    }
    return gain;
}

static double plan_cut(const Splitting *s, i64 cluster) {
    d4 *work = (d4 *)s->work, *halves = work + (4 + 2 * cluster) * s->groups;
    return s->groups == 1 ? plan_cut_in(1, *s, cluster, halves, work)
                          : plan_cut_in(s->groups, *s, cluster, halves, work);
}

/* Cuts until there are `wanted` clusters, or `enough` error is gone, or no cut gains anything. Only
   with `again` are halves cut further. Writes each cut's gain to `made`, and returns the new count. */
EXPORT i64 split_clusters(const Splitting *s, i64 count, i64 wanted, i64 again, double enough,
                          double *made) {
    i64 groups = s->groups;
    for (i64 j = 0; j < count; j++) s->gains[j] = s->gains[j] < 0 ? 0 : plan_cut(s, j);
    for (; count < wanted && enough > 0; count++) {
        i64 best = 0;
        for (i64 j = 1; j < count; j++) best = s->gains[j] > s->gains[best] ? j : best;
        if (s->gains[best] <= 0) break;
        enough -= *made++ = s->gains[best];
        const d4 *near = (const d4 *)s->work + (4 + 2 * best) * groups, *far = near + groups;
        i64 low = s->bounds[2 * best], end = s->bounds[2 * best + 1];
        for (i64 i = low; i < end; i++) { /* the near half moves to the front */
            int stays = squared_distance(POINT(i), near, groups) <= squared_distance(POINT(i), far, groups);
            i32 point = s->order[i];
            s->order[i] = s->order[low];
            s->order[low] = point;
            low += stays;
        }
        s->bounds[2 * best + 1] = s->bounds[2 * count] = low;
        s->bounds[2 * count + 1] = end;
        memcpy((d4 *)s->centres + best * groups, near, groups * sizeof *near);
        memcpy((d4 *)s->centres + count * groups, far, groups * sizeof *far);
        s->gains[best] = again ? plan_cut(s, best) : 0;
        s->gains[count] = again ? plan_cut(s, count) : 0;
    }
    return count;
}
