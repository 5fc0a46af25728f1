/* Types and vector helpers. Every kernel gives the same result at any vector width:
   lanes never feed one another except through min and max, and sums run in input order. */
#pragma once
#include <stdint.h>
#include <string.h>

#ifdef _WIN32
#define EXPORT __declspec(dllexport)
#else
#define EXPORT
#endif
#define INLINE static inline __attribute__((always_inline))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define ABS(a) ((a) < 0 ? -(a) : (a))
#define FAR 3e38f

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int16_t i16;
typedef int32_t i32;
typedef int64_t i64;

#if defined(__AVX512F__)
#define LANES 16
#define X86(name) _mm512_##name
#elif defined(__AVX2__)
#define LANES 8
#define X86(name) _mm256_##name
#else
#define LANES 4
#if defined(__SSE2__)
#define X86(name) _mm_##name
#endif
#endif
#ifdef X86
#include <immintrin.h>
#elif defined(__aarch64__) && defined(__ARM_NEON)
#define NEON
#include <arm_neon.h>
#endif

typedef float vf __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef i32 vi __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef float f4 __attribute__((vector_size(16), aligned(4), may_alias)); /* one colour */
typedef i32 i4 __attribute__((vector_size(16)));
#define AT(pointer) (*(vf *)(pointer))

INLINE vf splat(float x) { return x - (vf){0}; }
INLINE vi choose(vi mask, vi yes, vi no) { return (yes & mask) | (no & ~mask); }

/* Instruction sets disagree on which of -0 and +0 is less, and on a NaN in `b`.
   No result may depend on either. */
#ifdef X86
INLINE vf vmin(vf a, vf b) { return X86(min_ps)(a, b); }
INLINE vf vmax(vf a, vf b) { return X86(max_ps)(a, b); }
#elif defined(NEON)
INLINE vf vmin(vf a, vf b) { return (vf)vminnmq_f32((float32x4_t)a, (float32x4_t)b); }
INLINE vf vmax(vf a, vf b) { return (vf)vmaxnmq_f32((float32x4_t)a, (float32x4_t)b); }
#else
INLINE vf vmin(vf a, vf b) { return (vf)choose(a < b, (vi)a, (vi)b); }
INLINE vf vmax(vf a, vf b) { return (vf)choose(a > b, (vi)a, (vi)b); }
#endif

/* Bit i is set where a[i] <= b[i]. */
INLINE u32 at_most(vf a, vf b) {
#if LANES == 16
    return _mm512_cmp_ps_mask(a, b, _CMP_LE_OQ);
#elif defined(X86)
    return X86(movemask_ps)((vf)(a <= b));
#elif defined(NEON)
    return vaddvq_u32((uint32x4_t)((a <= b) & (vi){1, 2, 4, 8}));
#else
    u32 bits = 0;
    for (int i = 0; i < LANES; i++) bits |= (u32)(a[i] <= b[i]) << i;
    return bits;
#endif
}

/* Whether any bit of any lane is set. */
INLINE int any_set(vi v) {
#if LANES == 16
    return _mm512_test_epi32_mask((__m512i)v, (__m512i)v) != 0;
#elif LANES == 8
    return !_mm256_testz_si256((__m256i)v, (__m256i)v);
#else
    return (v[0] | v[1] | v[2] | v[3]) != 0;
#endif
}

INLINE float least(vf v) {
#ifdef NEON
    return vminnmvq_f32((float32x4_t)v);
#else
    f4 *part = (f4 *)&v, low = part[0];
    for (int i = 1; i < LANES / 4; i++)
        for (int j = 0; j < 4; j++) low[j] = MIN(low[j], part[i][j]);
    float a = MIN(low[0], low[2]), b = MIN(low[1], low[3]);
    return MIN(a, b);
#endif
}

INLINE i32 float_bits(float x) {
    i32 bits;
    return memcpy(&bits, &x, 4), bits;
}

INLINE float bits_float(i32 bits) {
    float x;
    return memcpy(&x, &bits, 4), x;
}

/* Cube root of positive numbers, by Newton's method on x^(-1/3): libm's differs by platform. */
INLINE vf cube_root_in(const int steps, vf x) {
    vi third = __builtin_convertvector(__builtin_convertvector((vi)x, vf) * (1.0f / 3), vi);
    vf r = (vf)(0x54a21d2a - third);
    for (int i = 0; i < steps; i++) r = r * (4.0f / 3 - (x * (1.0f / 3)) * r * (r * r));
    return x * r * r;
}

INLINE vf cube_root(vf x) { return cube_root_in(3, x); }
/* Within 1 in 40,000, which will do for the difference of two that lie close. */
INLINE vf rough_cube_root(vf x) { return cube_root_in(2, x); }

/* An entry's number fits in the low bits of a cost or a key, so that one number carries both. */
enum { ENTRY_BITS = 8, ENTRY_MASK = (1 << ENTRY_BITS) - 1 };

#define ALPHA_MASK 0xff000000u
#define RGB_MASK 0x00ffffffu
#define ALPHA_OF(key) ((key) >> 24)
#define CHANNEL_OF(key, channel) ((key) >> 8 * (channel) & 255) /* red is 0, green 1 and blue 2 */

/* A pixel as 0xAABBGGRR. Every fully transparent pixel is 0, whatever colour it hides. */
INLINE u32 pixel_key(const u8 *p, i64 channels) {
    u32 alpha = channels == 4 ? p[3] : 255;
    return alpha ? p[0] | p[1] << 8 | p[2] << 16 | alpha << 24 : 0;
}

INLINE u32 hash_bits(u32 key, int bits) { return key * 0x9e3779b1u >> (32 - bits); }
