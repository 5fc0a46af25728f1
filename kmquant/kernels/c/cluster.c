/* The per-point work of k-means. Python moves the centres; each pass here puts every point on its
   nearest centre and adds up what the next move needs: the clusters' weights, errors and sums.
   Points are planar: one row of `stride` floats a dimension, padded to whole blocks. */
#include "nearest.h"

INLINE void assign_in(const int dims, const int second, const float *points, const float *weights,
                      i64 count, i64 stride, const Centres *centres, i32 *labels, float *distances,
                      double *totals) {
    for (i64 start = 0; start < count; start += BLOCK) {
        Found found;
        find_nearest(centres, points + start, stride, dims, second, &found);
        memcpy(labels + start, found.label, sizeof found.label);
        memcpy(distances + start, found.best, sizeof found.best);
        for (int i = 0; i < MIN(BLOCK, count - start); i++) {
            double weight = weights[start + i], *total = totals + found.label[i] * (dims + 3);
            total[0] += weight;
            total[1] += weight * found.best[i];
            if (second) total[2] += weight * (found.second[i] - found.best[i]);
            for (int a = 0; a < dims; a++) total[3 + a] += weight * points[a * stride + start + i];
        }
    }
}

/* Labels each point. A row of `totals` gains the cluster's weight, its error, the error that its
   removal would add (if `second`), and its weighted coordinate sums. */
EXPORT void assign(const float *points, const float *weights, i64 count, i64 stride, i64 dims,
                   const float *rows, i64 k, i64 second, i32 *labels, float *distances,
                   double *totals) {
    Centres centres;
    load_centres(&centres, rows, k, dims, dims);
#define CASE(d, s) \
    if (dims == d && second == s) \
    assign_in(d, s, points, weights, count, stride, &centres, labels, distances, totals)
    CASE(3, 0); CASE(3, 1); CASE(4, 0); CASE(4, 1); CASE(5, 0); CASE(5, 1);
}
