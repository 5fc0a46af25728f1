/* Undoes PNG's row filters, for 8-bit RGB and RGBA. A row stores each byte's difference from a guess
   made from the pixels to its left and above, so pixels must be restored in turn; only the channels
   of one pixel can share a vector. */
#include "common.h"

typedef i16 Samples __attribute__((vector_size(16))); /* one pixel, in the low lanes */
typedef u8 Stored __attribute__((vector_size(8)));

INLINE Samples load(const u8 *p) {
    Stored stored;
    memcpy(&stored, p, sizeof stored);
#if LANES > 4
    return (Samples)_mm_cvtepu8_epi16(_mm_loadl_epi64((const __m128i *)&stored));
#else
    return __builtin_convertvector(stored, Samples);
#endif
}

INLINE Samples pick(Samples mask, Samples yes, Samples no) { return (yes & mask) | (no & ~mask); }

INLINE Samples magnitude(Samples v) {
#if LANES > 4
    return (Samples)_mm_abs_epi16((__m128i)v);
#else
    return pick(v < 0, -v, v);
#endif
}

INLINE void unfilter_row(const int filter, const int channels, const u8 *in, const u8 *above,
                         i64 size, u8 *out) {
    Samples left = {0}, corner = {0};
    for (i64 i = 0; i < size; i += channels) {
        Samples up = load(above + i), guess = filter == 1 ? left : (left + up) >> 1;
        if (filter == 4) {
            Samples to_left = magnitude(up - corner), to_up = magnitude(left - corner);
            Samples to_corner = magnitude(left + (up - corner - corner));
            guess = pick((to_left > to_up) | (to_left > to_corner), pick(to_up > to_corner, corner, up), left);
        }
        left = (load(in + i) + guess) & 255, corner = up;
        Stored stored = __builtin_convertvector(left, Stored);
        memcpy(out + i, &stored, 4);
    }
}

/* Turns `height` filtered rows, each led by its filter type, into packed pixels at the start of the
   same buffer. `rows` is 3 * (width * channels + 8) zeros. Returns 0 if a filter type is unknown. */
EXPORT i64 unfilter(u8 *data, i64 height, i64 width, i64 channels, u8 *rows) {
    i64 size = width * channels;
    for (i64 y = 0; y < height; y++) {
        u8 *in = rows, *out = rows + (1 + y % 2) * (size + 8), *above = rows + (2 - y % 2) * (size + 8);
        int filter = data[y * (size + 1)];
        memcpy(in, data + y * (size + 1) + 1, size);
        if (filter > 4) return 0;
        if (filter == 0) memcpy(out, in, size);
        if (filter == 2)
            for (i64 i = 0; i < size; i++) out[i] = in[i] + above[i];
#define CASE(f, c) if (filter == f && channels == c) unfilter_row(f, c, in, above, size, out)
        CASE(1, 3); CASE(1, 4); CASE(3, 3); CASE(3, 4); CASE(4, 3); CASE(4, 4);
        memcpy(data + y * size, out, size);
    }
    return 1;
}
