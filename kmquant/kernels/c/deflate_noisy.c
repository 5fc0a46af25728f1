/* Deflates the rows of a dithered photo, choosing literals and copies by their real cost in bits.

   Such a picture has a short copy at nearly every position, of which many cost more than the
   literals that they replace. So one pass notes a few likely distances for every position: the row
   above, and the last places with the same 3, 4 and 6 bytes. A second pass runs backwards, and finds
   the cheapest way on from each position under the previous block's codes. Neither takes a branch
   that depends on the data, since it would be a coin toss. */
#include "deflate.h"

#define HASHES 3
#define HASH_BITS 16
#define NOISY_BLOCK 32768
#define LOOK 32 /* bytes compared while choosing; a copy that is chosen at that length is extended */

/* A way on from a position is one number, so that MIN finds the best: its cost, over which of the
   position's distances it copies from, over its length less one. A literal has only a cost. */
enum { LENGTH_BITS = 5, CHOICE_BITS = 7, CHOICE_MASK = (1 << CHOICE_BITS) - 1 };
#define NO_WAY (1u << 31) /* more than a block of literals can cost */

typedef struct {
    u32 literal[256], length[LOOK + 1];
    u32 distance[HASHES + 1][32]; /* by its leading zeros */
} Ways;

typedef struct {
    u16 latest[HASHES][1 << HASH_BITS]; /* the low bits of positions */
    u16 distances[HASHES + 1][NOISY_BLOCK];
    u32 costs[NOISY_BLOCK + LOOK + 1];
    u8 choices[NOISY_BLOCK];
    Token tokens[NOISY_BLOCK];
} Memory;

EXPORT i64 deflate_noisy_scratch(void) { return sizeof(Memory); }

/* Enters `size` positions from `first` on, and writes their distances. A stale one is harmless: its
   bytes will differ. */
static void note(Memory *m, const u8 *data, i64 first, i64 size, i64 end, i64 stride) {
    static const int bytes[HASHES] = {3, 4, 6};
    for (i64 i = 0; i < MIN(size, end - first - 7); i++) {
        u64 next;
        memcpy(&next, data + first + i, 8);
        for (int h = 0; h < HASHES; h++) {
            u16 *slot = m->latest[h] + (next * (0x9e3779b97f4a7c15u << (64 - 8 * bytes[h])) >> (64 - HASH_BITS));
            m->distances[h][i] = *slot;
            *slot = first + i;
        }
    }
    for (int h = 0; h <= HASHES; h++)
        for (u32 i = 0, at = first; i < size; i++, at++) {
            u32 distance = h < HASHES ? (at - m->distances[h][i] - 1) % WINDOW + 1 : MIN(stride, WINDOW);
            m->distances[h][i] = MAX(MIN(distance, at), 1);
        }
}

static void price_ways(const u32 *symbols, const u32 *lengths, Ways *ways) {
    for (int s = 0; s < 256; s++) ways->literal[s] = symbols[s] << CHOICE_BITS;
    for (int n = 0; n <= LOOK; n++) ways->length[n] = n < 3 ? NO_WAY : lengths[n] << CHOICE_BITS | (n - 1);
    for (int top = 0; top < 16; top++) {
        int low = distance_symbol(1 << top), high = distance_symbol(MIN((2 << top) - 1, WINDOW));
        u32 cost = (symbols[high] + symbols[(low + high + 1) / 2]) / 2 + UNIT * MAX(top - 1, 0);
        for (int h = 0; h <= HASHES; h++) ways->distance[h][31 - top] = cost << CHOICE_BITS | h << LENGTH_BITS;
    }
}

/* Chooses the way on from position `i` of a block, where a copy may take `most` bytes. */
INLINE void choose_way(Memory *m, const Ways *ways, const u8 *here, i64 i, int most) {
    u32 best = m->costs[i + 1] + ways->literal[*here];
    for (int h = 0; h <= HASHES; h++) {
        u64 distance = m->distances[h][i], length;
#if LANES > 4
        if (most == LOOK)
            length = _tzcnt_u32(~_mm256_movemask_epi8(_mm256_cmpeq_epi8(
                _mm256_loadu_si256((const __m256i *)here), _mm256_loadu_si256((const __m256i *)(here - distance)))));
        else
#endif
            length = common_length(here, here - distance, most);
        u32 way = ways->distance[h][__builtin_clz(distance)] + ways->length[length] + m->costs[i + length];
        best = MIN(best, way);
    }
    m->costs[i] = best & ~CHOICE_MASK;
    m->choices[i] = best & CHOICE_MASK;
}

/* The cheapest tokens from `first` until `size` bytes are covered; returns how many. */
static i64 parse_block(Memory *m, const u8 *data, i64 first, i64 size, i64 end, const Ways *ways) {
    const u8 *block = data + first;
    memset(m->costs, 0, sizeof m->costs);
    i64 i = size - 1, left = end - first;
    for (; i > 0 && left - i < LOOK; i--) choose_way(m, ways, block + i, i, left - i);
    for (; i > 0; i--) choose_way(m, ways, block + i, i, LOOK);
    choose_way(m, ways, block, 0, first ? MIN(left, LOOK) : 0);
    i64 count = 0;
    for (i = 0; i < size; count++) {
        int length = m->choices[i] % LOOK + 1, distance = m->distances[m->choices[i] / LOOK][i];
        if (length == LOOK) length = common_length(block + i, block + i - distance, MIN(left - i, 258));
        int is_copy = -(length > 1);
        m->tokens[count] = (Token){length, (distance & is_copy) | (block[i] & ~is_copy)};
        i += length;
    }
    return count;
}

/* As deflate_rows, for rows `stride` bytes apart. `scratch` is deflate_noisy_scratch() zero bytes.
   Each block is parsed `rounds` times, and the first once more. */
EXPORT i64 deflate_noisy(const u8 *data, i64 start, i64 end, i64 last, i64 stride, i64 rounds,
                         void *scratch, u8 *out) {
    Memory *m = scratch;
    Bits bits = {out, 0, 0};
    u32 symbols[LITERALS + DISTANCES], lengths[259];
    estimate_costs(m->tokens, 0, symbols, lengths);
    for (int s = 0; s < LITERALS + DISTANCES; s++) symbols[s] = UNIT * (s < 256 ? 6 : 4);
    for (i64 first = start, noted = MAX(start - WINDOW, 0); first < end;) {
        i64 size = MIN(end - first, NOISY_BLOCK), count = 0, covered = 0;
        note(m, data, noted, first - noted, end, stride); /* the window, or the end of a long copy */
        note(m, data, first, size, end, stride);
        noted = first + size;
        for (i64 round = -(first == start); round < rounds; round++) {
            Ways ways;
            price_ways(symbols, lengths, &ways);
            count = parse_block(m, data, first, size, end, &ways);
            estimate_costs(m->tokens, count, symbols, lengths);
        }
        for (i64 t = 0; t < count; t++) covered += m->tokens[t].length;
        write_block(&bits, m->tokens, count, data + first, covered, last && first + covered == end);
        first += covered;
    }
    end_piece(&bits, last);
    return bits.at - out;
}
