/* Cuts a row of tokens into deflate's blocks, wherever codes of its own would repay a block's header.

   The tokens are counted in equal slices. The best cut between slices is made, and then the same is
   done on either side of it. */
#include "deflate.h"

#define LEAST_SLICE 128   /* tokens */
#define HEADER_BITS 90    /* of a block's header: so many, */
#define BITS_PER_CODE 5   /* and so many for each symbol that it uses */

/* About the bits of a block that holds what was counted between `before` and `after`. */
static i64 block_bits(const Counts *before, const Counts *after) {
    i64 fine = 0, used = 0;
    u32 totals[2] = {1, 1};
    for (int s = 0; s < LITERALS + DISTANCES; s++) {
        u32 count = after->of[s] - before->of[s];
        totals[s >= LITERALS] += count;
        used += count > 0;
        fine -= (i64)count * fine_log(count | !count);
    }
    for (int code = 0; code < 2; code++) fine += (i64)totals[code] * fine_log(totals[code]);
    return (fine >> FINE_BITS) + HEADER_BITS + BITS_PER_CODE * used;
}

/* Appends the slice at which each block of those from `first` up to `end` ends. */
static i64 *cut(const Counts *running, int first, int end, i64 *ends) {
    i64 least = block_bits(running + first, running + end);
    int best = 0;
    for (int at = first + 1; at < end; at++) {
        i64 bits = block_bits(running + first, running + at) + block_bits(running + at, running + end);
        if (bits < least) {
            least = bits;
            best = at;
        }
    }
    if (best) return cut(running, best, end, cut(running, first, best, ends));
    *ends = end;
    return ends + 1;
}

int split_blocks(const Token *tokens, i64 count, i64 *ends) {
    Counts running[MOST_BLOCKS + 1] = {{{0}}};
    int slices = MAX(MIN(count / LEAST_SLICE, MOST_BLOCKS), 1);
    for (int slice = 0; slice < slices; slice++) {
        i64 first = count * slice / slices, end = count * (slice + 1) / slices;
        count_tokens(tokens + first, end - first, running + slice + 1);
        for (int s = 0; s < LITERALS + DISTANCES; s++) running[slice + 1].of[s] += running[slice].of[s] * (s != END_OF_BLOCK);
    }
    int blocks = cut(running, 0, slices, ends) - ends;
    for (int block = 0; block < blocks; block++) ends[block] = count * ends[block] / slices;
    return blocks;
}
