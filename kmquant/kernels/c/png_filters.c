/* PNG's row filters, both ways. A filtered row stores each byte's difference from a guess made from
   the pixels to its left and above. Undoing that must restore pixels in turn, so only the bytes of
   one pixel can share a vector. Applying it has no such order, and comes with estimates of how well
   each filter would compress, from which Python chooses. */
#include "common.h"

typedef i16 Samples __attribute__((vector_size(16))); /* one pixel, in the low lanes */
typedef u8 Bytes __attribute__((vector_size(16)));   /* the same, for sums that wrap at 256 */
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

INLINE Samples pick(Samples mask, Samples yes, Samples no) {
#if LANES > 4
    return (Samples)_mm_blendv_epi8((__m128i)no, (__m128i)yes, (__m128i)mask);
#else
    return (yes & mask) | (no & ~mask);
#endif
}

INLINE Samples magnitude(Samples v) {
#if LANES > 4
    return (Samples)_mm_abs_epi16((__m128i)v);
#else
    return pick(v < 0, -v, v);
#endif
}

INLINE void unfilter_row(const int filter, i64 step, const u8 *in, const u8 *above,
                         i64 size, u8 *out) {
    Samples left = {0}, corner = {0};
    for (i64 i = 0; i < size; i += step) {
        Samples up = load(above + i), guess = filter == 1 ? left : (left + up) >> 1;
        if (filter == 4) {
            Samples to_left = magnitude(up - corner), to_up = magnitude(left - corner);
            Samples to_corner = magnitude(left + (up - corner - corner));
            guess = pick((to_left > to_up) | (to_left > to_corner), pick(to_up > to_corner, corner, up), left);
        }
        left = (Samples)((Bytes)load(in + i) + (Bytes)guess);
        corner = up;
        Stored stored = __builtin_convertvector(left, Stored);
        memcpy(out + i, &stored, sizeof stored);
    }
}

/* Turns `height` filtered rows of `size` bytes, each led by its filter type, into raw rows at the
   start of the same buffer. A pixel has `step` bytes, at most 8. `rows` is 3 * (size + 8) zeros.
   Returns 0 if a filter type is unknown. */
EXPORT i64 unfilter(u8 *data, i64 height, i64 size, i64 step, u8 *rows) {
    for (i64 y = 0; y < height; y++) {
        u8 *restrict in = rows, *restrict out = rows + (1 + y % 2) * (size + 8);
        const u8 *restrict above = rows + (2 - y % 2) * (size + 8), *line = data + y * (size + 1);
        int filter = line[0];
        if (filter > 4) return 0;
        memcpy(filter ? in : out, line + 1, size);
        if (filter == 1) unfilter_row(1, step, in, above, size, out);
        if (filter == 2)
            for (i64 i = 0; i < size; i++) out[i] = in[i] + above[i];
        if (filter == 3) unfilter_row(3, step, in, above, size, out);
        if (filter == 4) unfilter_row(4, step, in, above, size, out);
        memcpy(data + y * size, out, size);
    }
    return 1;
}

INLINE u8 guess_byte(const int filter, i16 left, i16 up, i16 corner) {
    if (filter < 4) return filter == 0 ? 0 : filter == 1 ? left : filter == 2 ? up : (left + up) / 2;
    i16 to_left = ABS(up - corner), to_up = ABS(left - corner), to_corner = ABS(left + up - 2 * corner);
    return ((to_left <= to_up) & (to_left <= to_corner)) ? left : to_up <= to_corner ? up : corner;
}

INLINE void filter_with(const int filter, const u8 *row, const u8 *above, i64 size, i64 step,
                        u8 *restrict out) {
    for (i64 i = 0; i < step; i++) out[i] = row[i] - guess_byte(filter, 0, above[i], 0);
    for (i64 i = step; i < size; i++)
        out[i] = row[i] - guess_byte(filter, row[i - step], above[i], above[i - step]);
}

static void filter_row(int filter, const u8 *row, const u8 *above, i64 size, i64 step, u8 *out) {
#define CASE(f) if (filter == f) filter_with(f, row, above, size, step, out)
    CASE(0); CASE(1); CASE(2); CASE(3); CASE(4);
}

/* Writes each row, led by its entry in `filters`, to `out`. `zeros` is one row of them. */
EXPORT void filter_rows(const u8 *rows, i64 height, i64 size, i64 step, const u8 *filters,
                        const u8 *zeros, u8 *out) {
    for (i64 y = 0; y < height; y++, out += size + 1) {
        out[0] = filters[y];
        filter_row(filters[y], rows + y * size, y ? rows + (y - 1) * size : zeros, size, step, out + 1);
    }
}

/* For each row and each of the five filters, an estimate of its cost: the number of distinct pairs
   of adjacent bytes. `work` is two rows of zeros. */
EXPORT void filter_costs(const u8 *rows, i64 height, i64 size, i64 step, u8 *work, i64 *costs) {
    u8 *line = work + size, seen[1 << 16] = {0}, mark = 0;
    for (i64 y = 0; y < height; y++)
        for (int filter = 0; filter < 5; filter++, costs++) {
            filter_row(filter, rows + y * size, y ? rows + (y - 1) * size : work, size, step, line);
            if (!++mark) {
                memset(seen, 0, sizeof seen);
                mark = 1;
            }
            i64 pairs = 0;
            for (i64 i = 1; i < size; i++) {
                u8 *pair = seen + (line[i - 1] | line[i] << 8);
                if (*pair != mark) {
                    *pair = mark;
                    pairs++;
                }
            }
            *costs = pairs;
        }
}
