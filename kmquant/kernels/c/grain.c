/* Takes faint grain out of smooth areas, such as the noise that macOS adds to a window's shadow.

   A plane is fitted to each grainy tile. If all of its pixels lie close to that, they take the
   plane's colour. Rounding alone would leave ragged contours, which cost nearly as many bytes as the
   grain. So a pixel repeats its neighbour along the contour for as long as that is close enough. */
#include "sizes.h"

enum { BUSY, PLAIN, GRAINY }; /* what a tile is. Only the last changes, and the first is not read */

typedef struct {
    float reach[5];  /* the most levels by which grain lies from its plane, by that plane's `pairs` */
    float rounding;  /* a tile with no pixel further from it is clean already */
    float agreement; /* the most that the mean of two opposite tiles differs from the one between */
    float lag;       /* the most that a repeated pixel differs from the plane */
    float faintest;  /* the alpha below which a tile that is partly transparent becomes wholly so */
} Grain;

typedef struct {
    f4 middle, across, down; /* the colour at a tile's middle, and its change for each pixel */
} Plane;

INLINE f4 colour_of(u32 key) {
#if LANES > 4
    i4 channels = (i4)_mm_cvtepu8_epi32(_mm_cvtsi32_si128(key));
#else
    i4 channels = (i4){key, key >> 8, key >> 16, key >> 24} & 255;
#endif
    return __builtin_convertvector(channels, f4);
}

INLINE u32 key_of(f4 colour) {
    i4 channels = __builtin_convertvector(colour + 0.5f, i4);
    channels &= channels > 0;
    channels = (channels | (channels > 255)) & 255;
    return channels[0] | channels[1] << 8 | channels[2] << 16 | (u32)channels[3] << 24;
}

INLINE int is_within(f4 step, float levels) {
    i4 beyond = step * step > levels * levels;
#if LANES > 4
    return !_mm_movemask_ps((__m128)beyond);
#else
    return !(beyond[0] | beyond[1] | beyond[2] | beyond[3]);
#endif
}

INLINE float squared_length(f4 step) {
    step *= step;
    return (step[0] + step[1]) + (step[2] + step[3]);
}

/* The plane through a tile's own pixels. `corner` is the first, and rows are `stride` bytes apart. */
INLINE Plane own_plane(const u8 *corner, i64 stride, const i64 channels) {
    f4 quarters[2][2] = {{{0}}};
    for (int y = 0; y < TILE; y++)
        for (int x = 0; x < TILE; x++)
            quarters[y / 2][x / 2] += colour_of(pixel_key(corner + y * stride + x * channels, channels));
    f4 top = quarters[0][0] + quarters[0][1], bottom = quarters[1][0] + quarters[1][1];
    f4 left = quarters[0][0] + quarters[1][0], right = quarters[0][1] + quarters[1][1];
    return (Plane){(top + bottom) / 16, (right - left) / 16, (bottom - top) / 16};
}

/* The same, made surer by the `pairs` of opposite neighbours that lie on it. `below` tiles make a row. */
INLINE Plane shared_plane(const Grain *grain, const Plane *own, const u8 *kind, i64 below, int *pairs) {
    const i64 steps[] = {1, below, below - 1, below + 1};
    Plane plane = *own;
    *pairs = 0;
    for (int i = 0; i < 4; i++) {
        if (kind[-steps[i]] == BUSY || kind[steps[i]] == BUSY) continue;
        f4 before = own[-steps[i]].middle, after = own[steps[i]].middle;
        if (!is_within((before + after) / 2 - own->middle, grain->agreement)) continue;
        plane.middle += before + after;
        ++*pairs;
        if (i == 0) plane.across = (after - before) / (2 * TILE);
        if (i == 1) plane.down = (after - before) / (2 * TILE);
    }
    plane.middle /= 1.0f + 2 * *pairs;
    return plane;
}

/* Smooths one tile of `out`, unless it holds more than grain. A transparent pixel stays so, and an
   opaque one too. `to_before` is the bytes back to the neighbour that a pixel may repeat, if any. */
INLINE void smooth_tile(const Grain *grain, Plane plane, float reach, u8 *out, i64 stride, const i64 channels,
                        i64 to_before) {
    f4 wanted[TILE][TILE];
    int has_clear = 0, is_clean = 1;
    for (int y = 0; y < TILE; y++)
        for (int x = 0; x < TILE; x++) {
            wanted[y][x] = plane.middle + plane.across * (x - 1.5f) + plane.down * (y - 1.5f);
            u32 own = pixel_key(out + y * stride + x * channels, channels);
            if (!is_within(colour_of(own) - wanted[y][x], reach)) return;
            is_clean &= is_within(colour_of(own) - wanted[y][x], grain->rounding);
            has_clear |= !own;
        }
    if (has_clear && plane.middle[3] < grain->faintest) {
        for (int y = 0; y < TILE; y++) memset(out + y * stride, 0, TILE * channels);
        return;
    }
    for (int y = 0; y < TILE && !is_clean; y++)
        for (int x = 0; x < TILE; x++) {
            u8 *pixel = out + y * stride + x * channels;
            u32 own = pixel_key(pixel, channels), key = pixel_key(pixel - to_before, channels);
            if (!to_before || !is_within(colour_of(key) - wanted[y][x], grain->lag)) key = key_of(wanted[y][x]);
            if (ALPHA_OF(own) == 255) key |= ALPHA_MASK;
            if (own && ALPHA_OF(key)) memcpy(pixel, &key, channels);
        }
}

INLINE void smooth_in(const i64 channels, const Grain *grain, u8 *pixels, i64 height, i64 width, const u8 *kinds,
                      Plane *planes) {
    i64 below = width / TILE + 2, stride = width * channels;
    for (i64 y = 0, at = below + 1; y + TILE <= height; y += TILE, at += 2)
        for (i64 x = 0; x + TILE <= width; x += TILE, at++)
            if (kinds[at] != BUSY) planes[at] = own_plane(pixels + y * stride + x * channels, stride, channels);
    for (i64 y = 0, at = below + 1; y + TILE <= height; y += TILE, at += 2)
        for (i64 x = 0; x + TILE <= width; x += TILE, at++) {
            if (kinds[at] != GRAINY) continue;
            int pairs;
            Plane plane = shared_plane(grain, planes + at, kinds + at, below, &pairs);
            int is_level = squared_length(plane.across) <= squared_length(plane.down);
            i64 to_before = is_level ? (x ? channels : 0) : (y ? stride : 0);
            u8 *corner = pixels + y * stride + x * channels;
            smooth_tile(grain, plane, grain->reach[pairs], corner, stride, channels, to_before);
        }
}

/* Smooths `pixels` in place. `kinds` has one for each whole tile, within a border of BUSY ones.
   `planes` is room for twelve numbers for each of those. */
EXPORT void smooth_grain(const Grain *grain, u8 *pixels, i64 height, i64 width, i64 channels, const u8 *kinds,
                         float *planes) {
    if (channels == 4) smooth_in(4, grain, pixels, height, width, kinds, (Plane *)planes);
    else smooth_in(3, grain, pixels, height, width, kinds, (Plane *)planes);
}
