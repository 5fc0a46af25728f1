/* What deflate's two parsers, for flat and for noisy pictures, share with its block writer. */
#pragma once
#include "common.h"

#define LITERALS 288 /* bytes, the end of a block, and lengths */
#define DISTANCES 32
#define END_OF_BLOCK 256
#define WINDOW 32768
#define UNIT 16 /* costs count sixteenths of a bit */
#define UNREACHED (1u << 30)
#define FINE_BITS 16   /* after the point, in fine_log */
#define MOST_BLOCKS 24 /* that split_blocks makes */

typedef struct {
    u16 length, distance; /* a literal has length 1, and its byte for a distance */
} Token;

typedef struct {
    u32 of[LITERALS + DISTANCES];
} Counts;

typedef struct {
    u8 *at;
    u64 pending;
    int held;
} Bits;

INLINE int top_bit(u32 n) { return 31 - __builtin_clz(n); }
INLINE int length_extra(int length) { return length < 11 || length == 258 ? 0 : top_bit(length - 3) - 2; }
INLINE int distance_extra(int distance) { return top_bit((distance - 1) | 2) - 1; }

/* log2(n) in fixed point, within 0.001, and the same on every machine. */
INLINE u32 fine_log(u32 n) {
    int top = top_bit(n);
    u32 rest = n << (31 - top) >> (31 - FINE_BITS) & 0xffff, bulge = rest * (0x10000 - rest) >> FINE_BITS;
    return (top << FINE_BITS) + rest + (bulge * (27709 - (10243 * rest >> FINE_BITS)) >> FINE_BITS);
}

INLINE int length_symbol(int length) {
    int extra = length_extra(length);
    return length == 258 ? 285 : 257 + 4 * extra + ((length - 3) >> extra);
}

INLINE int distance_symbol(int distance) {
    int extra = distance_extra(distance);
    return LITERALS + 2 * extra + ((distance - 1) >> extra);
}

INLINE int common_length(const u8 *a, const u8 *b, i64 most) {
    int length = 0;
#if LANES > 4
    for (; length + 32 <= most; length += 32) {
        __m256i x = _mm256_loadu_si256((const __m256i *)(a + length)), y = _mm256_loadu_si256((const __m256i *)(b + length));
        u32 unequal = ~_mm256_movemask_epi8(_mm256_cmpeq_epi8(x, y));
        if (__builtin_expect(unequal, 1)) return length + __builtin_ctz(unequal);
    }
#endif
    for (u64 x, y; length + 8 <= most; length += 8) {
        memcpy(&x, a + length, 8);
        memcpy(&y, b + length, 8);
        if (x != y) return length + __builtin_ctzll(x ^ y) / 8;
    }
    while (length < most && a[length] == b[length]) length++;
    return length;
}

/* How often each symbol occurs in a block of these tokens. */
void count_tokens(const Token *tokens, i64 count, Counts *counts);
/* Writes after how many of the tokens each block should end, and returns the number of blocks. */
int split_blocks(const Token *tokens, i64 count, i64 *ends);
/* What each symbol, and each length with its extra bits, would cost in a block of these tokens. */
void estimate_costs(const Token *tokens, i64 count, u32 *symbols, u32 *lengths);
/* Writes the tokens, which stand for `size` bytes of `raw`, in the smallest kind of block. */
void write_block(Bits *bits, const Token *tokens, i64 count, const u8 *raw, i64 size, int last);
/* Ends on a byte boundary; unless `last`, by an empty stored block, so that another piece can follow. */
void end_piece(Bits *bits, int last);
