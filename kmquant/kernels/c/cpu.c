/* Which instruction sets both the CPU and the operating system support. */
#include "common.h"
#ifdef __x86_64__
#include <cpuid.h>
#endif

/* 0: baseline, 1: AVX2, 2: AVX-512. (__builtin_cpu_supports is wrong when built by Zig.) */
EXPORT i64 cpu_level(void) {
#ifdef __x86_64__
    u32 a, b, c, d, saved, high;
    if (!__get_cpuid(1, &a, &b, &c, &d) || !(c & bit_OSXSAVE) || !(c & bit_AVX)) return 0;
    __asm__("xgetbv" : "=a"(saved), "=d"(high) : "c"(0));
    if (!__get_cpuid(0x80000001, &a, &b, &c, &d) || !(c & bit_LZCNT)) return 0;
    if (!__get_cpuid_count(7, 0, &a, &b, &c, &d)) return 0;
    u32 avx2 = bit_AVX2 | bit_BMI | bit_BMI2;
    u32 avx512 = bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL;
    if ((b & avx2) != avx2 || (saved & 0x06) != 0x06) return 0;
    return (b & avx512) == avx512 && (saved & 0xe6) == 0xe6 ? 2 : 1;
#else
    return 0;
#endif
}
