/* k-means passes over points in any number of dimensions, exact in double precision.

   Nearly all the work is done in single precision, as dot products with a block of points at a time.
   That is quick but rounds, so a point whose two best centres come out closer than the rounding
   could explain is done again in doubles.

   Late in Lloyd's iteration few points can change cluster. Each point therefore remembers by how
   much its centre beat the runner-up, and is passed over until the centres have moved that far in
   all (Hamerly, "Making k-means even faster", 2010). */
#include "doubles.h"

#define VECTORS (BLOCK / LANES)
#define TOGETHER (8 / VECTORS) /* centres, so that eight sums are in flight */

typedef struct {
    const double *points, *weights, *centres;
    const float *rough; /* the centres times `scale`, each then its squared length; padded by 3 */
    i64 dims, groups, k;
    double scale;     /* brings every coordinate near to 1 or below */
    double longest;   /* the most squared length among the `rough` centres */
} Clustering;

typedef struct {
    i32 point[BLOCK], label[BLOCK];
    double margin[BLOCK];        /* the runner-up's squared distance, less the winner's */
    double reach[BLOCK];         /* at most the same for distances that are not squared */
} Block;

static void search_exactly(const Clustering *c, Block *b, int i) {
    const d4 *point = (const d4 *)c->points + b->point[i] * c->groups;
    double best = __builtin_inf(), next = best;
    b->label[i] = 0;
    for (i64 j = 0; j < c->k; j++) {
        double distance = squared_distance(point, (const d4 *)c->centres + j * c->groups, c->groups);
        if (distance < best) next = best, best = distance, b->label[i] = j;
        else next = MIN(next, distance);
    }
    b->margin[i] = c->k > 1 ? next - best : 0;
    b->reach[i] = __builtin_sqrt(next) * (1 - 1e-9) - __builtin_sqrt(best);
}

/* Fills in the block for its first `count` points. `planes` holds dims * BLOCK floats. */
static void search(const Clustering *c, Block *b, int count, float *restrict planes) {
    const i64 dims = c->dims;
    for (int i = 0; i < count; i++) {
        const double *point = c->points + b->point[i] * c->groups * 4;
        for (i64 a = 0; a < dims; a++) planes[a * BLOCK + i] = point[a] * c->scale;
    }
    vf best[VECTORS], next[VECTORS], length[VECTORS];
    vi label[VECTORS];
    for (int v = 0; v < VECTORS; v++) {
        best[v] = next[v] = splat(FAR), label[v] = (vi){0}, length[v] = (vf){0};
        for (i64 a = 0; a < dims; a++) length[v] += AT(planes + a * BLOCK + v * LANES) * AT(planes + a * BLOCK + v * LANES);
    }
    for (i64 j = 0; j < c->k; j += TOGETHER) {
        const float *centres = c->rough + j * (dims + 1);
        vf dots[TOGETHER][VECTORS] = {0};
        for (i64 a = 0; a < dims; a++)
            for (int t = 0; t < TOGETHER; t++)
                for (int v = 0; v < VECTORS; v++)
                    dots[t][v] += AT(planes + a * BLOCK + v * LANES) * centres[t * (dims + 1) + a];
        for (int t = 0; t < TOGETHER; t++)
            for (int v = 0; v < VECTORS; v++) {
                vf distance = centres[t * (dims + 1) + dims] - (dots[t][v] + dots[t][v]);
                label[v] = choose(distance < best[v], (i32)(j + t) + (vi){0}, label[v]);
                next[v] = vmin(next[v], vmax(best[v], distance));
                best[v] = vmin(best[v], distance);
            }
    }
    float lengths[BLOCK], bests[BLOCK], nexts[BLOCK], doubt[BLOCK], reach[BLOCK];
    memcpy(b->label, label, sizeof label), memcpy(lengths, length, sizeof length);
    memcpy(bests, best, sizeof best), memcpy(nexts, next, sizeof next);
    const float longest = c->longest, rounding = (dims + 8) * 1.2e-7f;
    const double unit = 1 / c->scale;
    for (int i = 0; i < BLOCK; i++) {
        doubt[i] = (lengths[i] + longest) * rounding + 1e-30f;
        reach[i] = __builtin_sqrtf(MAX(lengths[i] + nexts[i] - doubt[i], 0)) -
                   __builtin_sqrtf(MAX(lengths[i] + bests[i] + doubt[i], 0));
        b->margin[i] = (nexts[i] - bests[i]) * unit * unit, b->reach[i] = reach[i] * unit;
    }
    for (int i = 0; i < count; i++)
        if (c->k == 1 || !(nexts[i] - bests[i] > 2 * doubt[i])) search_exactly(c, b, i);
}

INLINE void add_point(const Clustering *c, i64 point, double sign, double *total) {
    const d4 *row = (const d4 *)c->points + point * c->groups;
    double weight = sign * c->weights[point];
    total[0] += weight, total[3] += weight ? sign : 0;
    for (i64 g = 0; g < c->groups; g++) ((d4 *)total)[1 + g] += weight * row[g];
}

/* Labels the points from `start` up to `end`, unless `labelled` says that they are already. A row of
   `totals` gains the cluster's weight, its error, the error that its removal would add (if it
   searched), the number of its points that have any weight, and its weighted coordinate sums. */
EXPORT void assign_exactly(const Clustering *c, i64 start, i64 end, i64 labelled, float *planes,
                           i32 *labels, double *distances, double *totals) {
    Block b = {0};
    for (; start < end; start += BLOCK) {
        int count = MIN(BLOCK, end - start);
        for (int i = 0; i < count; i++) b.point[i] = start + i;
        if (!labelled) search(c, &b, count, planes), memcpy(labels + start, b.label, count * sizeof *labels);
        for (i64 i = start; i < start + count; i++) {
            double *total = totals + labels[i] * 4 * (c->groups + 1);
            const d4 *point = (const d4 *)c->points + i * c->groups;
            distances[i] = squared_distance(point, (const d4 *)c->centres + labels[i] * c->groups, c->groups);
            add_point(c, i, 1, total);
            total[1] += c->weights[i] * distances[i], total[2] += c->weights[i] * b.margin[i - start];
        }
    }
}

/* One step of Lloyd's iteration for the points from `start` up to `end`. `drift` holds, for each
   cluster, a running total of how much its points' lead may have shrunk, and a point is safe while
   that is below its entry in `safe_until`. A point that changes cluster, or has the label -1, moves
   its share of `totals`. Returns how many changed. */
EXPORT i64 reassign(const Clustering *c, i64 start, i64 end, const double *drift, float *planes,
                    i32 *labels, double *safe_until, double *totals) {
    Block b;
    i64 changed = 0, size = 4 * (c->groups + 1);
    while (start < end) {
        int count = 0;
        for (; start < end && count < BLOCK; start++) {
            b.point[count] = start;
            count += !(drift[MAX(labels[start], 0)] < safe_until[start]);
        }
        search(c, &b, count, planes);
        for (int i = 0; i < count; i++) {
            i64 point = b.point[i], before = labels[point], now = b.label[i];
            safe_until[point] = drift[now] + b.reach[i];
            if (now == before) continue;
            if (before >= 0) add_point(c, point, -1, totals + before * size);
            add_point(c, point, 1, totals + now * size);
            labels[point] = now, changed++;
        }
    }
    return changed;
}
