/* Measurements of pixels: how grainy each part of a picture is, and how far a result is from it.
   They are all in integers, so bands that different threads measure add up to the same totals. */
#include "rows.h"

_Static_assert(TILE == 4, "texture sums four columns");

INLINE i32 brightness(const u8 *p, const int channels) {
    i32 luma = p[0] + 2 * p[1] + p[2];
    return channels == 4 ? (luma - 510) * p[3] / 255 : luma;
}

INLINE void texture_in(const int channels, const u8 *pixels, i64 height, i64 width,
                       i16 *restrict rows, u16 *restrict tiles) {
    i64 stride = width + 5, across = (width + 3) / 4;
    i16 *restrict columns = rows + 3 * stride;
    for (i64 y = -1; y <= height; y++) {
        i16 *below = rows + (y + 3) % 3 * stride + 1;
        const u8 *source = pixels + MIN(MAX(y, 0), height - 1) * width * channels;
        for (i64 x = 0; x < width; x++) below[x] = brightness(source + x * channels, channels);
        below[-1] = below[0];
        below[width] = below[width - 1];
        if (y < 1) continue;
        const i16 *here = rows + (y + 2) % 3 * stride + 1, *above = rows + (y + 1) % 3 * stride + 1;
        for (i64 x = 0; x < width; x++) {
            i16 level = here[x - 1] + here[x + 1] - 2 * here[x];
            i16 upright = above[x] + below[x] - 2 * here[x];
            level = ABS(level);
            upright = ABS(upright);
            columns[x] += MIN(level, upright);
        }
        if (y % 4 && y < height) continue;
        for (i64 t = 0; t < across; t++)
            tiles[(y - 1) / 4 * across + t] =
                columns[4 * t] + columns[4 * t + 1] + columns[4 * t + 2] + columns[4 * t + 3];
        memset(columns, 0, stride * sizeof *columns);
    }
}

/* For each 4 x 4 tile, the sum over its pixels of the lesser of the horizontal and vertical second
   differences of R + 2G + B. Gradients and straight edges score 0, and grain scores high.
   `rows` is 4 * (width + 5) zeros. */
EXPORT void texture(const u8 *pixels, i64 height, i64 width, i64 channels, i16 *rows, u16 *tiles) {
    if (channels == 4) texture_in(4, pixels, height, width, rows, tiles);
    else texture_in(3, pixels, height, width, rows, tiles);
}

/* Summed squared error of premultiplied RGB and alpha, times 255^2. `palette` is RGBA. */
EXPORT i64 squared_error(const u8 *pixels, i64 count, i64 channels, const u8 *indices,
                         const u8 *palette) {
    enum { PIECE = 256 };
    i64 sum = 0;
    for (i64 start = 0; start < count; start += PIECE) {
        int size = MIN(PIECE, count - start);
        u32 own[PIECE], entries[PIECE], all = ALPHA_MASK;
        row_keys(pixels + start * channels, size, channels, 1, own);
        for (int i = 0; i < size; i += 8) {
            const u8 *eight = indices + start + i;
            if (i + 8 <= size && eight_alike(eight))
                for (int j = 0; j < 8; j++) memcpy(entries + i + j, palette + 4 * *eight, 4);
            else
                for (int j = 0; j < MIN(8, size - i); j++) memcpy(entries + i + j, palette + 4 * eight[j], 4);
        }
        for (int i = 0; i < size; i++) {
            entries[i] |= channels == 3 ? ALPHA_MASK : 0;
            all &= own[i] & entries[i];
        }
        const u8 *p = (const u8 *)own, *q = (const u8 *)entries;
        if (all == ALPHA_MASK) {
            i32 opaque = 0;
            for (int i = 0; i < 4 * size; i++) opaque += (i16)(p[i] - q[i]) * (i16)(p[i] - q[i]);
            sum += (i64)opaque * 255 * 255;
            continue;
        }
        for (int i = 0; i < size; i++) {
            i32 a = ALPHA_OF(own[i]), b = ALPHA_OF(entries[i]);
            sum += (u32)((a - b) * (a - b)) * (255u * 255);
            for (int c = 0; c < 3; c++) {
                u32 step = CHANNEL_OF(own[i], c) * a - CHANNEL_OF(entries[i], c) * b;
                sum += step * step; /* below 2^32, whatever the step's sign */
            }
        }
    }
    return sum;
}

EXPORT void count_bytes(const u8 *bytes, i64 count, i64 *totals) {
    i64 i = 0;
    for (; i + 8 <= count; i += 8) {
        if (eight_alike(bytes + i)) totals[bytes[i]] += 8;
        else
            for (int j = 0; j < 8; j++) totals[bytes[i + j]]++;
    }
    for (; i < count; i++) totals[bytes[i]]++;
}
