/* k-means passes over points in any number of dimensions, exact in double precision.

   The points are read where the caller has them, as floats or doubles, a block at a time. Nearly all
   the work is done in single precision, as dot products. That is quick but rounds, so a point whose
   two best centres come out closer than the rounding could explain is done again in doubles.
   Points that come in order, as a histogram's do, take the quicker search of nearest.h instead.

   Late in Lloyd's iteration few points can change cluster. Each point therefore remembers by how
   much its centre beat the runner-up, and is passed over until the centres have moved that far in
   all (Hamerly, "Making k-means even faster", 2010). */
#include "doubles.h"
#include "nearest.h"

#define TOGETHER (8 / VECTORS) /* centres, so that eight sums are in flight */
#define BATCH 2048             /* points in doubt that are listed before any is fetched */

typedef struct {
    const double *doubles; /* count x dims coordinates, unless they are `singles` */
    const float *singles;
    const double *weights;
    const double *origin, *factor; /* a point is (coordinates - origin) * factor; both padded with zeros */
    i64 count, dims;
    /* If they are in order, the points again: as padded rows, and times `scale` by block and by axis. */
    double *padded;
    const float *planes;
    double scale; /* brings every coordinate of such a point near to 1 or below */
} Rows;

/* The centres of one pass, and the block of points that it has reached. */
typedef struct {
    i64 k;
    d4 *centres, *points; /* padded rows */
    float *rough;         /* the centres times `scale`, each then its squared length; padded by 3 */
    float *planes;        /* the points times `scale`, one dimension after another */
    float longest;        /* the most squared length among the `rough` centres */
    i32 label[BLOCK];
    double margin[BLOCK]; /* the runner-up's squared distance, less the winner's */
    double reach[BLOCK];  /* at most the same for distances that are not squared */
} Pass;

/* `scratch` is zeros, with room for 2 * (k + 3 + BLOCK) padded rows. */
static void begin(Pass *p, const Rows *r, const double *centres, i64 k, double *scratch) {
    const i64 dims = r->dims, groups = (dims + 3) / 4;
    *p = (Pass){.k = k, .centres = (d4 *)scratch};
    p->points = p->centres + k * groups;
    p->planes = (float *)(p->points + BLOCK * groups);
    p->rough = p->planes + BLOCK * groups * 4;
    for (i64 j = 0; j < k; j++) {
        const double *centre = centres + j * dims;
        float *rough = p->rough + j * (dims + 1);
        memcpy(p->centres + j * groups, centre, dims * sizeof *centre);
        double length = 0;
        for (i64 a = 0; a < dims; a++) {
            double scaled = centre[a] * r->scale;
            rough[a] = scaled;
            length += scaled * scaled;
        }
        rough[dims] = length < 1e30 ? length : __builtin_inf(); /* which puts every point in doubt */
        p->longest = MAX(p->longest, rough[dims]);
    }
    for (i64 j = k; j < k + 3; j++) p->rough[j * (dims + 1) + dims] = FAR;
}

/* Puts a point into a padded row. Its last group runs on into the next point, where `factor` is 0. */
INLINE void fetch(const i64 groups, const Rows *r, i64 point, d4 *restrict row) {
    const d4 *origin = (const d4 *)r->origin, *factor = (const d4 *)r->factor;
    const i64 first = point * r->dims;
    if (__builtin_expect(first + 4 * groups > r->count * r->dims, 0)) {
        for (i64 a = 0; a < 4 * groups; a++) {
            double given = a >= r->dims ? 0 : r->singles ? r->singles[first + a] : r->doubles[first + a];
            ((double *)row)[a] = (given - r->origin[a]) * r->factor[a];
        }
    } else if (r->singles) {
        const float *given = r->singles + first;
        for (i64 g = 0; g < groups; g++, given += 4)
            row[g] = ((d4){given[0], given[1], given[2], given[3]} - origin[g]) * factor[g];
    } else {
        const d4 *given = (const d4 *)(r->doubles + first);
        for (i64 g = 0; g < groups; g++) row[g] = (given[g] - origin[g]) * factor[g];
    }
}

/* Fills the planes from the block's points, four coordinates of four points at a time. */
INLINE void transpose(const i64 groups, const Pass *p, double scale) {
    const d4 *points = p->points;
    f4 *planes = (f4 *)p->planes;
    for (int i = 0; i < BLOCK; i += 4)
        for (i64 g = 0; g < groups; g++) {
            f4 in[4], *out = planes + g * BLOCK + i / 4;
            for (int n = 0; n < 4; n++) in[n] = __builtin_convertvector(points[(i + n) * groups + g] * scale, f4);
#ifdef X86
            _MM_TRANSPOSE4_PS(in[0], in[1], in[2], in[3]);
            for (int a = 0; a < 4; a++) out[a * BLOCK / 4] = in[a];
#else
            for (int a = 0; a < 4; a++) out[a * BLOCK / 4] = (f4){in[0][a], in[1][a], in[2][a], in[3][a]};
#endif
        }
}

static void search_exactly(i64 groups, Pass *p, int i) {
    double best = __builtin_inf(), next = best;
    p->label[i] = 0;
    for (i64 j = 0; j < p->k; j++) {
        double distance = squared_distance(p->points + i * groups, p->centres + j * groups, groups);
        if (distance < best) {
            next = best;
            best = distance;
            p->label[i] = j;
        } else {
            next = MIN(next, distance);
        }
    }
    p->margin[i] = next - best;
    p->reach[i] = __builtin_sqrt(next) * (1 - 1e-9) - __builtin_sqrt(best);
}

/* Finds the label and margin of the block's first `count` points and, if `bounded`, their reach. */
INLINE void search(const i64 groups, const Rows *r, Pass *p, int count, const int bounded) {
    if (p->k == 1) return;
    transpose(groups, p, r->scale);
    const i64 dims = r->dims;
    const float *planes = p->planes;
    vf best[VECTORS], next[VECTORS], length[VECTORS];
    vi label[VECTORS];
    for (int v = 0; v < VECTORS; v++) {
        best[v] = next[v] = splat(FAR);
        label[v] = (vi){0};
        length[v] = (vf){0};
    }
    for (i64 a = 0; a < dims; a++)
        for (int v = 0; v < VECTORS; v++) length[v] += AT(planes + a * BLOCK + v * LANES) * AT(planes + a * BLOCK + v * LANES);
    for (i64 j = 0; j < p->k; j += TOGETHER) {
        const float *centres = p->rough + j * (dims + 1);
        vf dots[TOGETHER][VECTORS];
        for (int t = 0; t < TOGETHER; t++)
            for (int v = 0; v < VECTORS; v++) dots[t][v] = AT(planes + v * LANES) * centres[t * (dims + 1)];
        for (i64 a = 1; a < dims; a++)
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
    float lengths[BLOCK], bests[BLOCK], nexts[BLOCK], doubt[BLOCK];
    const float rounding = (dims + 8) * 1.2e-7f;
    const double unit = 1 / r->scale;
    u32 sure = 0;
    for (int v = 0; v < VECTORS; v++) {
        const int i = v * LANES;
        AT(lengths + i) = length[v];
        AT(bests + i) = best[v];
        AT(nexts + i) = next[v];
        *(vi *)(p->label + i) = label[v];
        AT(doubt + i) = (length[v] + p->longest) * rounding + 1e-30f;
        sure |= at_most(2 * AT(doubt + i), vmin(next[v] - best[v], splat(FAR))) << i;
    }
    for (int i = 0; i < BLOCK; i++) {
        if (bounded)
            p->reach[i] = unit * (__builtin_sqrtf(MAX(lengths[i] + nexts[i] - doubt[i], 0)) -
                                  __builtin_sqrtf(MAX(lengths[i] + bests[i] + doubt[i], 0)));
        else p->margin[i] = (nexts[i] - bests[i]) * unit * unit;
    }
    for (u32 left = ~sure & ((1ull << count) - 1); left; left &= left - 1)
        search_exactly(groups, p, __builtin_ctz(left));
}

/* The same as `search`, for a block of points that lie close together. It fills in their `distances`
   too, in single precision, and finds margins only if `removal` asks for them. */
INLINE void search_in_order(const int dims, const int removal, const Rows *r, const Centres *centres, Pass *p,
                            i64 start, int count, double *distances) {
    Found found;
    find_nearest(centres, r->planes + start * dims, BLOCK, dims, removal, &found);
    memcpy(p->label, found.label, sizeof found.label);
    const double unit = 1 / r->scale;
    for (int i = 0; i < count; i++) distances[start + i] = found.best[i] * (unit * unit);
    for (int i = 0; removal && i < BLOCK; i++) p->margin[i] = (found.second[i] - found.best[i]) * unit * unit;
}

INLINE void assign_in(const i64 groups, const int ordered_dims, const int removal, const Rows rows, Pass *p,
                      i64 start, i64 end, i64 labelled,
                      i32 *restrict labels, double *restrict distances, d4 *restrict totals) {
    d4 *points = p->points, *centres = p->centres;
    Centres rough;
    if (ordered_dims) load_centres(&rough, p->rough, p->k, ordered_dims, ordered_dims + 1);
    for (; start < end; start += BLOCK) {
        int count = MIN(BLOCK, end - start);
        if (ordered_dims) points = (d4 *)rows.padded + start * groups;
        else for (int i = 0; i < count; i++) fetch(groups, &rows, start + i, points + i * groups);
        if (!labelled) {
            if (ordered_dims) search_in_order(ordered_dims, removal, &rows, &rough, p, start, count, distances);
            else search(groups, &rows, p, count, 0);
            for (int i = 0; i < count; i++) labels[start + i] = p->label[i];
        }
        for (int i = 0; i < count; i++) {
            const i64 label = labels[start + i];
            const d4 *point = points + i * groups;
            double weight = rows.weights[start + i];
            if (!ordered_dims) distances[start + i] = squared_distance(point, centres + label * groups, groups);
            double distance = distances[start + i];
            d4 *total = totals + label * (groups + 1);
            total[0] += weight * (d4){1, distance, removal ? p->margin[i] : 0, 0};
            for (i64 g = 0; g < groups; g++) total[1 + g] += weight * point[g];
        }
    }
}

/* Labels the points from `start` up to `end`, unless `labelled` says that they are already. A row of
   `totals` gains the cluster's weight, its error, the error that its removal would add (if it
   searched, and `removal` asks for that), nothing, and its weighted coordinate sums. */
EXPORT void assign_exactly(const Rows *r, const double *centres, i64 k, i64 start, i64 end, double *scratch,
                           double *totals, i64 labelled, i64 removal, i32 *labels, double *distances) {
    Pass p;
    begin(&p, r, centres, k, scratch);
    int in_order = r->planes && !labelled && start % BLOCK == 0 && k <= MAX_CENTRES;
#define ASSIGN(groups, ordered_dims, removal) \
    assign_in(groups, ordered_dims, removal, *r, &p, start, end, labelled, labels, distances, (d4 *)totals)
    if (in_order && r->dims == 3) removal ? ASSIGN(1, 3, 1) : ASSIGN(1, 3, 0);
    else if (in_order && r->dims == 4) removal ? ASSIGN(1, 4, 1) : ASSIGN(1, 4, 0);
    else if (in_order && r->dims == 5) removal ? ASSIGN(2, 5, 1) : ASSIGN(2, 5, 0);
    else if (r->dims <= 4) ASSIGN(1, 0, 1);
    else ASSIGN((r->dims + 3) / 4, 0, 1);
}

INLINE void add_point(const i64 groups, const d4 *point, double weight, double sign, d4 *total) {
    total[0] += (d4){sign * weight, 0, 0, weight ? sign : 0};
    for (i64 g = 0; g < groups; g++) total[1 + g] += sign * weight * point[g];
}

INLINE i64 reassign_in(const i64 groups, const Rows rows, Pass *p, const i32 *listed, int length,
                       const double *drift, i32 *labels, double *safe_until, d4 *totals) {
    const char *memory = rows.singles ? (const char *)rows.singles : (const char *)rows.doubles;
    const i64 row_bytes = rows.dims * (rows.singles ? 4 : 8);
    i64 changed = 0;
    for (; length > 0; listed += BLOCK, length -= BLOCK) {
        int count = MIN(BLOCK, length);
        for (int i = BLOCK; i < MIN(2 * BLOCK, length); i++) {
            __builtin_prefetch(memory + listed[i] * row_bytes);
            __builtin_prefetch(memory + (listed[i] + 1) * row_bytes - 1);
        }
        for (int i = 0; i < count; i++) fetch(groups, &rows, listed[i], p->points + i * groups);
        search(groups, &rows, p, count, 1);
        for (int i = 0; i < count; i++) {
            i64 point = listed[i], before = labels[point], now = p->label[i];
            safe_until[point] = drift[now] + p->reach[i];
            if (now == before) continue;
            const d4 *row = p->points + i * groups;
            if (before >= 0) add_point(groups, row, rows.weights[point], -1, totals + before * (groups + 1));
            add_point(groups, row, rows.weights[point], 1, totals + now * (groups + 1));
            labels[point] = now;
            changed++;
        }
    }
    return changed;
}

/* One step of Lloyd's iteration for the points from `start` up to `end`. `drift` holds, for each
   cluster, a running total of how much its points' lead may have shrunk, and a point is safe while
   that is below its entry in `safe_until`. A point that changes cluster, or has the label -1, moves
   its share of `totals`: its weight, in the fourth place 1 if it has any, and its weighted
   coordinates. Returns how many changed. */
EXPORT i64 reassign(const Rows *r, const double *centres, i64 k, i64 start, i64 end, double *scratch,
                    double *totals, const double *drift, i32 *labels, double *safe_until) {
    Pass p;
    begin(&p, r, centres, k, scratch);
#if LANES == 16
    double first[16] = {0}; /* so few drifts fit in two registers */
    memcpy(first, drift, MIN(k, 16) * sizeof *drift);
    const __m512d low = _mm512_loadu_pd(first), high = _mm512_loadu_pd(first + 8);
#endif
    i64 changed = 0;
    while (start < end) {
        i32 listed[BATCH + 16];
        int length = 0;
#if LANES == 16
        for (; start + 16 <= end && length < BATCH; start += 16) { /* the loop below, by sixteens */
            u32 safe = 0;
            for (int half = 0; half < 16; half += 8) {
                __m256i label = _mm256_max_epi32(_mm256_loadu_si256((void *)(labels + start + half)), (__m256i){0});
                __m512d drifted = k <= 16 ? _mm512_permutex2var_pd(low, _mm512_cvtepi32_epi64(label), high)
                                          : _mm512_i32gather_pd(label, drift, 8);
                safe |= _mm512_cmp_pd_mask(drifted, _mm512_loadu_pd(safe_until + start + half), _CMP_LT_OQ) << half;
            }
            vi numbers = (i32)start + (vi){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
            *(vi *)(listed + length) = (vi)_mm512_maskz_compress_epi32(~safe, (__m512i)numbers);
            length += 16 - __builtin_popcount(safe);
        }
#endif
        for (; start < end && length < BATCH; start++) {
            listed[length] = start;
            length += !(drift[MAX(labels[start], 0)] < safe_until[start]);
        }
        changed += r->dims <= 4
            ? reassign_in(1, *r, &p, listed, length, drift, labels, safe_until, (d4 *)totals)
            : reassign_in((r->dims + 3) / 4, *r, &p, listed, length, drift, labels, safe_until, (d4 *)totals);
    }
    return changed;
}
