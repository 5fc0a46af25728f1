/* Plain passes over pixels, at which NumPy is slow because a pixel has so few bytes. */
#include "rows.h"

EXPORT void renumber(const u8 *indices, i64 count, const u8 *table, u8 *out) {
    look_up_bytes(indices, count, table, out);
}

/* Writes the RGB of RGBA pixels, and returns whether all are opaque. If not, it may stop early.
   `out` has a byte to spare, and may be `pixels` too. */
EXPORT i64 drop_alpha(const u8 *pixels, i64 count, u8 *out) {
    u32 all = ALPHA_MASK;
    for (i64 start = 0; start < count && all == ALPHA_MASK; start += 256)
        for (i64 i = start; i < MIN(start + 256, count); i++) {
            u32 pixel;
            memcpy(&pixel, pixels + 4 * i, 4);
            memcpy(out + 3 * i, &pixel, 4);
            all &= pixel;
        }
    return all == ALPHA_MASK;
}

/* Looks at 3 x 3 squares `step` apart. Of each whose corners and middle have one visible colour it
   writes that colour, and it returns how many there were. */
EXPORT i64 flat_squares(const u8 *pixels, i64 height, i64 width, i64 channels, i64 step, u32 *keys) {
    const i64 others[4] = {2 * width + 2, 2, width + 1, 2 * width};
    i64 count = 0;
    for (i64 y = 0; y + 2 < height; y += step)
        for (i64 x = 0; x + 2 < width; x += step) {
            const u8 *corner = pixels + (y * width + x) * channels;
            u32 key = pixel_key(corner, channels);
            int same = 0;
            while (same < 4 && pixel_key(corner + others[same] * channels, channels) == key) same++;
            keys[count] = key;
            count += same == 4 && key;
        }
    return count;
}

INLINE void look_up_in(const i64 channels, const u8 *indices, i64 count, const u32 *table, u8 *out) {
    i64 i = 0;
    for (; i + 8 < count; i += 8) { /* a pixel of three bytes is written as four, so not the last */
        if (channels == 4 && eight_alike(indices + i)) {
            u32 color = table[indices[i]];
            for (int j = 0; j < 8; j++) memcpy(out + 4 * (i + j), &color, 4);
        } else
            for (int j = 0; j < 8; j++) memcpy(out + channels * (i + j), table + indices[i + j], 4);
    }
    for (; i < count; i++) memcpy(out + channels * i, table + indices[i], channels);
}

/* Writes the RGB or RGBA of each of the `indices` into a `table` of 256 colours. */
EXPORT void look_up(const u8 *indices, i64 count, const u32 *table, i64 channels, u8 *out) {
    if (channels == 4) look_up_in(4, indices, count, table, out);
    else look_up_in(3, indices, count, table, out);
}

/* Writes how many RGBA pixels are transparent, and how many are exactly `color`. */
EXPORT void count_clear(const u32 *pixels, i64 count, i64 color, i64 *counts) {
    for (i64 start = 0; start < count; start += 1 << 16) {
        u32 clear = 0, alike = 0;
        for (i64 i = start; i < MIN(start + (1 << 16), count); i++) {
            clear += !ALPHA_OF(pixels[i]);
            alike += pixels[i] == (u32)color;
        }
        counts[0] += clear;
        counts[1] += alike;
    }
}

/* Cuts a row into runs of one RGB. Writes each one's colour and where it ends, counted from `first`,
   and returns how many there are. */
INLINE i64 runs_of_row(u32 *keys, i64 width, i64 first, u8 *colors, u32 *ends) {
    i64 runs = 0;
    for (i64 x = 0; x < width; x++) keys[x] &= RGB_MASK;
    for (i64 x = 0; x < width; runs++) {
        memcpy(colors + 3 * runs, keys + x, 3);
        x = run_end(keys, x, width);
        ends[runs] = first + x;
    }
    return runs;
}

/* The same for any pixels, whatever their alpha. There is room for a run for each. */
EXPORT i64 color_runs(const u8 *pixels, i64 count, i64 channels, u8 *colors, u32 *ends) {
    enum { PIECE = 1024 };
    i64 runs = 0;
    for (i64 start = 0; start < count; start += PIECE) {
        u32 keys[PIECE];
        row_keys(pixels + start * channels, MIN(PIECE, count - start), channels, 1, keys);
        runs += runs_of_row(keys, MIN(PIECE, count - start), start, colors + 3 * runs, ends + runs);
    }
    return runs;
}

/* Writes `pixels` with other `colors` for those runs. Alpha stays. `out` has a byte to spare. */
EXPORT void paint_runs(const u8 *pixels, i64 channels, const u8 *colors, const u32 *ends, i64 runs, u8 *restrict out) {
    for (i64 run = 0, i = 0; run < runs; run++) {
        u32 color = pixel_key(colors + 3 * run, 3) & RGB_MASK;
        i64 end = ends[run];
        for (; channels == 3 && i < end; i++) memcpy(out + 3 * i, &color, 4);
        for (; i < end; i++) {
            u32 pixel;
            memcpy(&pixel, pixels + 4 * i, 4);
            pixel = (pixel & ALPHA_MASK) | color;
            memcpy(out + 4 * i, &pixel, 4);
        }
    }
}
