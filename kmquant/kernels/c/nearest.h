/* The nearest-centre search that clustering and remapping share.

   Comparing every point with every centre is wasteful, since similar points have the same few
   centres in question. So points come in blocks. One pass over the centres finds those that could
   be nearest to anything in the block's bounding box, and only they are compared with its points. */
#pragma once
#include "sizes.h"

#define VECTORS (BLOCK / LANES)

typedef struct {
    float axis[MAX_DIMS][MAX_CENTRES];
    int count;
} Centres;

typedef struct {
    i32 label[BLOCK];
    float best[BLOCK], second[BLOCK]; /* squared distances */
} Found;

/* `rows` holds one centre every `stride` floats. Spare lanes lie too far away to be chosen. */
INLINE void load_centres(Centres *c, const float *rows, i64 count, int dims, i64 stride) {
    c->count = count;
    for (int a = 0; a < dims; a++)
        for (int j = 0; j < (count + LANES - 1) / LANES * LANES; j++)
            c->axis[a][j] = j < count ? rows[j * stride + a] : 1e18f;
}

/* Exact search for BLOCK points whose coordinates lie `stride` floats apart; ties go to the lower
   index. A centre is passed over when the whole bounding box of the block is closer to another
   (to two others, if `second` is wanted), so it pays to keep similar points together. */
INLINE void find_nearest(const Centres *c, const float *points, i64 stride, const int dims,
                         const int second, Found *out) {
    vf low[MAX_DIMS], high[MAX_DIMS];
    for (int a = 0; a < dims; a++) {
        vf lo = AT(points + a * stride), hi = lo;
        for (int v = 1; v < VECTORS; v++) {
            lo = vmin(lo, AT(points + a * stride + v * LANES));
            hi = vmax(hi, AT(points + a * stride + v * LANES));
        }
        low[a] = splat(least(lo));
        high[a] = splat(-least(-hi));
    }
    float gaps[MAX_CENTRES];
    vf reach = splat(FAR), reach2 = reach;
    for (int j = 0; j < c->count; j += LANES) {
        vf gap = {0}, span = {0};
        for (int a = 0; a < dims; a++) {
            vf below = low[a] - AT(c->axis[a] + j), above = AT(c->axis[a] + j) - high[a];
            vf inner = vmax(vmax(below, above), splat(0)), outer = vmin(below, above);
            gap += inner * inner;
            span += outer * outer;
        }
        AT(gaps + j) = gap;
        if (second) reach2 = vmin(reach2, vmax(reach, span));
        reach = vmin(reach, span);
    }
    float bound = least(reach);
    if (second) bound = least((vf)choose(reach == bound, (vi)reach2, (vi)reach));

    vf best[VECTORS], next[VECTORS];
    vi label[VECTORS];
    for (int v = 0; v < VECTORS; v++) {
        best[v] = next[v] = splat(FAR);
        label[v] = (vi){0};
    }
    for (int first = 0; first < c->count; first += 64) {
        u64 wanted = 0;
        for (int j = first; j < MIN(first + 64, c->count); j += LANES)
            wanted |= (u64)at_most(AT(gaps + j), splat(bound)) << (j - first);
        if (c->count - first < 64) wanted &= (1ull << (c->count - first)) - 1;
        for (; wanted; wanted &= wanted - 1) {
            int j = first + __builtin_ctzll(wanted);
            for (int v = 0; v < VECTORS; v++) {
                vf step = AT(points + v * LANES) - c->axis[0][j], distance = step * step;
                for (int a = 1; a < dims; a++) {
                    step = AT(points + a * stride + v * LANES) - c->axis[a][j];
                    distance += step * step;
                }
                label[v] = choose(distance < best[v], j + (vi){0}, label[v]);
                if (second) next[v] = vmin(next[v], vmax(best[v], distance));
                best[v] = vmin(best[v], distance);
            }
        }
    }
    memcpy(out->label, label, sizeof label);
    memcpy(out->best, best, sizeof best);
    if (second) memcpy(out->second, next, sizeof next);
}
