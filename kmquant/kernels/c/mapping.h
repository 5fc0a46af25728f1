/* What every remapping kernel needs: pixels in the working space, and the palette.

   Pixels are converted a span at a time, so that no floating-point copy of the picture exists.
   Two rules hold under every dither. An opaque pixel takes only an opaque entry, and a locked colour
   (transparency, a flat area, a pinned entry) always takes the same entry and absorbs no error. */
#pragma once
#include "nearest.h"

#define LOCK_BITS 11
_Static_assert(2 * MAX_LOCKS <= 1 << LOCK_BITS, "the table of locks stays half empty");
#define SPAN 256     /* pixels converted at a time */

typedef struct {
    float curve[256]; /* from a stored sample */
    float cones[3][3], bias, opponents[3][3];
    float crowding;       /* a chroma c becomes c / sqrt(1 + c * crowding) */
    float grey[3], alpha; /* a point is (a * (colour - grey), a * alpha) for opacity a */
    i32 has_cones, has_opponents; /* whether each step is taken */
} Space;

typedef struct {
    const Space *space;
    const f4 *entries; /* opaque ones first */
    const u8 *ids;     /* the index that each entry is written as */
    i64 count, opaque;
    const u32 *lock_keys; /* colours that always get the same entry, and no dither */
    const u8 *lock_entries;
    i64 locks;
} Mapping;

typedef struct {
    Mapping map;
    Centres all, opaque;
    u32 keys[1 << LOCK_BITS];
    i16 entry[1 << LOCK_BITS];
} Mapper;

typedef struct {
    float axis[4][SPAN];
    i16 locked[SPAN]; /* the entry, or -1 */
    i16 usable[SPAN]; /* the pixel may take entries below this: opaque stays opaque */
} Span;

INLINE u32 lock_slot(const Mapper *m, u32 key) {
    u32 slot = hash_bits(key, LOCK_BITS);
    while (m->entry[slot] >= 0 && m->keys[slot] != key) slot = (slot + 1) % (1 << LOCK_BITS);
    return slot;
}

void start_mapper(Mapper *m, const Mapping *map);
void load_span(const Mapper *m, const u8 *pixels, int count, i64 channels, Span *span);
void match_span(const Mapper *m, const Span *span, int count, i64 channels, u8 *entries);

INLINE f4 span_point(const Span *s, int i) {
    return (f4){s->axis[0][i], s->axis[1][i], s->axis[2][i], s->axis[3][i]};
}

INLINE f4 clamp_axes(f4 colour, f4 limits) {
#ifdef X86
    return _mm_max_ps(_mm_min_ps(colour, limits), -limits);
#else
    return vmax(vmin(colour, limits), -limits); /* LANES is 4 */
#endif
}

INLINE f4 clamp_colour(f4 colour, float limit) { return clamp_axes(colour, (f4){limit, limit, limit, limit}); }

/* The position of the least cost among `count` (at most 256) planar entries, each with an
   optional surcharge. The position rides in the cost's low bits, so that this is one
   vector minimum; costs within 2^-15 of each other tie. */
INLINE int cheapest(const float *axes, int stride, const float *surcharge, int count, f4 point) {
    i32 best = INT32_MAX;
#pragma GCC unroll 1
    for (int j = 0; j < count; j++) {
        float cost = surcharge ? surcharge[j] : 0;
        for (int a = 0; a < 4; a++) {
            float step = axes[a * stride + j] - point[a];
            cost += step * step;
        }
        i32 bits = (float_bits(cost) & ~ENTRY_MASK) | j; /* positive floats sort as their bits do */
        best = MIN(best, bits);
    }
    return best & ENTRY_MASK;
}
