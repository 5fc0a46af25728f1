/* A row of pixels as 32-bit keys, in which form runs and neighbours are quick to compare. */
#pragma once
#include "sizes.h"

/* As `pixel_key`, or with `hidden` the samples as they are, colours under alpha 0 included. */
INLINE void row_keys(const u8 *pixels, i64 width, i64 channels, int hidden, u32 *restrict keys) {
    i64 x = 0;
    if (channels == 4) {
        for (; x + LANES <= width; x += LANES) {
            vi some;
            memcpy(&some, pixels + 4 * x, sizeof some);
            if (!hidden) some &= (some & (i32)ALPHA_MASK) != 0;
            *(vi *)(keys + x) = some;
        }
        for (; x < width; x++) {
            memcpy(keys + x, pixels + 4 * x, 4);
            keys[x] = hidden || ALPHA_OF(keys[x]) ? keys[x] : 0;
        }
        return;
    }
#if LANES > 4
    const __m128i spread = _mm_setr_epi8(0, 1, 2, -1, 3, 4, 5, -1, 6, 7, 8, -1, 9, 10, 11, -1);
    for (; x + 6 <= width; x += 4) {
        __m128i four = _mm_shuffle_epi8(_mm_loadu_si128((const __m128i *)(pixels + 3 * x)), spread);
        _mm_storeu_si128((__m128i *)(keys + x), _mm_or_si128(four, _mm_set1_epi32(0xff000000)));
    }
#endif
    for (; x < width; x++) keys[x] = pixel_key(pixels + 3 * x, 3);
}

INLINE u64 eight_at(const u8 *bytes) {
    u64 eight;
    return memcpy(&eight, bytes, 8), eight;
}

/* Whether the eight bytes from `bytes` on are all the same, as most are in a drawing's indices. */
INLINE int eight_alike(const u8 *bytes) { return eight_at(bytes) == bytes[0] * 0x0101010101010101u; }

/* `table[index]` for each of the `indices`, which may be `out` too. */
INLINE void look_up_bytes(const u8 *indices, i64 count, const u8 *table, u8 *out) {
    i64 i = 0;
    for (; i + 8 <= count; i += 8) {
        if (eight_alike(indices + i)) memset(out + i, table[indices[i]], 8);
        else
            for (int j = 0; j < 8; j++) out[i + j] = table[indices[i + j]];
    }
    for (; i < count; i++) out[i] = table[indices[i]];
}

/* Where the run of equal keys that starts at `x` ends. */
INLINE i64 run_end(const u32 *keys, i64 x, i64 width) {
    u32 key = keys[x++];
    if (x == width || keys[x] != key) return x;
    while (x + LANES <= width && !any_set(*(const vi *)(keys + x) ^ (i32)key)) x += LANES;
    while (x < width && keys[x] == key) x++;
    return x;
}
