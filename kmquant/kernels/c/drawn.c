/* Tells text, lines and panels from photographs, and measures how well a result keeps them.

   Drawn things sit on runs of exactly equal pixels, which a camera hardly ever makes. Within them,
   how much an error shows depends on a pixel's support: how many of its eight neighbours are like
   it, and so will share its error. A panel has eight, a line two, and an anti-aliased corner none. */
#include "rows.h"

/* For each tile, how many of its pixels equal both their left and right neighbours, and the widest
   range of any channel. `work` holds 4 * (width + 8) numbers. */
EXPORT void tile_runs(const u8 *pixels, i64 height, i64 width, i64 channels, u32 *work, u8 *runs,
                      u8 *ranges) {
    i64 across = (width + TILE - 1) / TILE, padded = across * TILE;
    u32 *restrict keys = work + 1, *restrict equal = work + (width + 8);
    u8 *restrict low = (u8 *)(work + 2 * (width + 8)), *restrict high = (u8 *)(work + 3 * (width + 8));
    for (i64 top = 0; top < height; top += TILE, runs += across, ranges += across) {
        memset(equal, 0, 4 * padded), memset(low, 255, 4 * padded), memset(high, 0, 4 * padded);
        for (i64 y = top; y < top + TILE; y++) { /* the last row and column are repeated */
            row_keys(pixels + MIN(y, height - 1) * width * channels, width, channels, 0, keys);
            keys[-1] = keys[0];
            for (i64 x = width; x <= padded; x++) keys[x] = keys[width - 1];
            for (i64 x = 0; x < padded; x++) equal[x] += (keys[x] == keys[x - 1]) & (keys[x] == keys[x + 1]);
            const u8 *bytes = (const u8 *)keys;
            for (i64 i = 0; i < 4 * padded; i++) low[i] = MIN(low[i], bytes[i]), high[i] = MAX(high[i], bytes[i]);
        }
        for (i64 t = 0; t < across; t++) {
            const u8 *l = low + 16 * t, *h = high + 16 * t;
            runs[t] = equal[4 * t] + equal[4 * t + 1] + equal[4 * t + 2] + equal[4 * t + 3];
            ranges[t] = 0;
            if (runs[t] == TILE * TILE && !memcmp(l, h, 4)) continue;
            for (int c = 0; c < 4; c++) {
                int most = MAX(MAX(h[c], h[4 + c]), MAX(h[8 + c], h[12 + c]));
                int fewest = MIN(MIN(l[c], l[4 + c]), MIN(l[8 + c], l[12 + c]));
                ranges[t] = MAX(ranges[t], most - fewest);
            }
        }
    }
}

typedef u8 Four __attribute__((vector_size(16), aligned(1), may_alias)); /* four keys */

/* Writes 1 + the support of each pixel in a tile that `drawn` marks; `out` starts as zeros. A
   neighbour is alike if no channel differs by more than `alike`. `work` holds 3 * (width + 8) numbers. */
EXPORT void pixel_support(const u8 *pixels, i64 height, i64 width, i64 channels, const u8 *drawn,
                          i64 alike, u32 *work, u8 *out) {
    i64 across = (width + TILE - 1) / TILE;
    for (i64 y = -1; y <= height; y++) {
        u32 *newest = work + (y + 3) % 3 * (width + 8) + 1;
        row_keys(pixels + MIN(MAX(y, 0), height - 1) * width * channels, width, channels, 0, newest);
        newest[-1] = newest[0], newest[width] = newest[width - 1];
        if (y < 1) continue;
        const u32 *middle = work + (y + 2) % 3 * (width + 8) + 1;
        for (i64 x = 0; x < width; x += TILE) {
            if (!drawn[(y - 1) / TILE * across + x / TILE]) continue;
            Four own = *(const Four *)(middle + x);
            i4 count = {0};
            for (int row = 0; row < 3; row++)
                for (int shift = 0; shift < 3; shift++) {
                    Four other = *(const Four *)(work + row * (width + 8) + x + shift);
                    Four below = (Four)(own < other), gap = ((own - other) ^ below) - below;
                    count -= (i4)(gap > (u8)alike) == 0;
                }
            for (int i = 0; i < MIN(TILE, width - x); i++) out[(y - 1) * width + x + i] = count[i];
        }
    }
}

/* The most levels by which two colours differ in a channel, over black or over white. A grey that
   gains a tint counts the tint twice, as the eye is quick to see that. */
INLINE int visible_difference(u32 source, u32 result) {
    int a = source >> 24, b = result >> 24, most = 0, low = 255, high = 0;
    for (int shift = 0; shift < 24; shift += 8) {
        int value = result >> shift & 255, black = value * b - (int)(source >> shift & 255) * a;
        int white = black - 255 * (b - a);
        most = MAX(most, MAX(ABS(black), ABS(white)));
        low = MIN(low, value), high = MAX(high, value);
    }
    if ((source & 0xffff) == (source >> 8 & 0xffff)) most = MAX(most, 2 * (high - low) * b);
    return (most + 127) / 255;
}

/* `visible_difference` for `count` pairs of pixels. */
EXPORT void differences(const u8 *source, i64 source_channels, const u8 *result, i64 result_channels,
                        i64 count, u8 *out) {
    for (i64 i = 0; i < count; i++) {
        u32 a = pixel_key(source + i * source_channels, source_channels);
        u32 b = pixel_key(result + i * result_channels, result_channels);
        out[i] = a == b ? 0 : MIN(visible_difference(a, b), 255);
    }
}

/* Picks colours in order, passing over each that is within its limit of an earlier pick; an opaque
   colour counts only opaque picks. Returns how many it picked, which is at most `most`. */
EXPORT i64 cover(const u8 *rgba, const float *limits, i64 count, i64 most, i64 *picks) {
    i64 picked = 0;
    for (i64 i = 0; i < count && picked < most; i++) {
        u32 key = pixel_key(rgba + 4 * i, 4);
        i64 j = picked;
        while (j--) {
            u32 other = pixel_key(rgba + 4 * picks[j], 4);
            if ((key >> 24 < 255 || other >> 24 == 255) && visible_difference(key, other) <= limits[i]) break;
        }
        if (j < 0) picks[picked++] = i;
    }
    return picked;
}
