/* Several colours side by side in one vector, for sums that are the same for each of them. */
#pragma once
#include "common.h"

#if LANES > 4
#define ABREAST 2
typedef __m256 Abreast;
INLINE Abreast abreast(f4 first, f4 last) { return _mm256_set_m128(last, first); }

/* Of four colours, in 4 / ABREAST vectors: for each, (first + third) + (second + fourth axis). */
INLINE f4 totals(const Abreast *c) {
    Abreast pairs = _mm256_unpacklo_ps(c[0], c[1]) + _mm256_unpackhi_ps(c[0], c[1]);
    f4 even = _mm256_castps256_ps128(pairs), odd = _mm256_extractf128_ps(pairs, 1);
    return _mm_unpacklo_ps(even, odd) + _mm_unpackhi_ps(even, odd);
}
#else
#define ABREAST 1
typedef f4 Abreast;
INLINE Abreast abreast(f4 first, f4 last) { return first; }

INLINE f4 totals(const Abreast *c) {
    f4 axes[4];
    for (int a = 0; a < 4; a++) axes[a] = (f4){c[0][a], c[1][a], c[2][a], c[3][a]};
    return (axes[0] + axes[2]) + (axes[1] + axes[3]);
}
#endif

/* The least of `count` fours of numbers that are not negative, of those that are at least `floor`.
   It is above INT32_MAX if there is none. */
INLINE u32 least_from(const i4 *fours, int count, u32 floor) {
#if LANES > 4
    __m128i least = _mm_set1_epi32(-1);
    for (int i = 0; i < count; i++) least = _mm_min_epu32(least, (__m128i)(fours[i] - (i32)floor));
    least = _mm_min_epu32(least, _mm_shuffle_epi32(least, _MM_SHUFFLE(1, 0, 3, 2)));
    u32 over = _mm_cvtsi128_si32(_mm_min_epu32(least, _mm_shuffle_epi32(least, _MM_SHUFFLE(2, 3, 0, 1))));
#else
    u32 over = UINT32_MAX;
    for (int i = 0; i < count; i++)
        for (int j = 0; j < 4; j++) over = MIN(over, fours[i][j] - floor);
#endif
    return over > INT32_MAX ? over : over + floor;
}
