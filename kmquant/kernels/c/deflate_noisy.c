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

typedef struct {
    u16 latest[HASHES][1 << HASH_BITS]; /* the low bits of positions */
    u16 distances[NOISY_BLOCK][HASHES + 1];
    u32 costs[NOISY_BLOCK + LOOK + 1];
    Token choices[NOISY_BLOCK], tokens[NOISY_BLOCK];
} Memory;

EXPORT i64 deflate_noisy_scratch(void) { return sizeof(Memory); }

/* Enters a position, and writes its distances. A stale one is harmless: its bytes will differ. */
INLINE void note(Memory *m, const u8 *data, i64 at, i64 end, u16 *distances) {
    static const int bytes[HASHES] = {3, 4, 6};
    u64 next = 0;
    if (at + 8 <= end) memcpy(&next, data + at, 8);
    for (int h = 0; h < HASHES; h++) {
        u16 *slot = m->latest[h] + ((next << (64 - 8 * bytes[h])) * 0x9e3779b97f4a7c15u >> (64 - HASH_BITS));
        distances[h] = MIN((u32)(at - *slot - 1) % WINDOW + 1, at), *slot = at;
    }
}

INLINE u64 cheapest_at(const Memory *m, const u8 *here, i64 i, int most, const u32 *lengths, const u32 *by_distance) {
    u64 best = UINT64_MAX;
    for (int h = 0; h <= HASHES; h++) {
        u32 distance = m->distances[i][h], length;
#if LANES > 4
        if (most == LOOK)
            length = _tzcnt_u32(~_mm256_movemask_epi8(_mm256_cmpeq_epi8(
                _mm256_loadu_si256((const __m256i *)here), _mm256_loadu_si256((const __m256i *)(here - distance)))));
        else
#endif
            length = common_length(here, here - distance, most);
        u64 way = (u64)(by_distance[top_bit(distance)] + lengths[length] + m->costs[i + length]) << 32 | distance << 16 | length;
        best = MIN(best, way);
    }
    return best;
}

/* The cheapest tokens from `first` until `size` bytes are covered; returns how many. */
static i64 parse_block(Memory *m, const u8 *data, i64 first, i64 size, i64 end, const u32 *symbols,
                       const u32 *lengths) {
    u32 by_distance[16];
    for (int top = 0; top < 16; top++) {
        int low = distance_symbol(1 << top), high = distance_symbol(MIN((2 << top) - 1, WINDOW));
        by_distance[top] = (symbols[high] + symbols[(low + high + 1) / 2]) / 2 + UNIT * MAX(top - 1, 0);
    }
    memset(m->costs, 0, sizeof m->costs);
    for (i64 i = size - 1; i >= 0; i--) {
        const u8 *here = data + first + i;
        i64 left = first + i ? end - first - i : 0;
        u64 copy = left >= LOOK ? cheapest_at(m, here, i, LOOK, lengths, by_distance) : cheapest_at(m, here, i, left, lengths, by_distance);
        u64 literal = (u64)(m->costs[i + 1] + symbols[*here]) << 32 | *here << 16 | 1, best = MIN(copy, literal);
        m->costs[i] = best >> 32, m->choices[i] = (Token){best, best >> 16};
    }
    i64 count = 0;
    for (i64 i = 0; i < size; i += m->tokens[count++].length) {
        Token *t = m->tokens + count;
        *t = m->choices[i];
        if (t->length == LOOK) t->length = common_length(data + first + i, data + first + i - t->distance, MIN(end - first - i, 258));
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
        for (; noted < first; noted++) note(m, data, noted, end, m->distances[0]);
        for (; noted < first + size; noted++) {
            note(m, data, noted, end, m->distances[noted - first]);
            m->distances[noted - first][HASHES] = stride <= MIN(noted, WINDOW) ? stride : 1;
        }
        if (!first) m->distances[0][0] = m->distances[0][1] = m->distances[0][2] = 1; /* unused, but not 0 */
        for (i64 round = -(first == start); round < rounds; round++) {
            count = parse_block(m, data, first, size, end, symbols, lengths);
            estimate_costs(m->tokens, count, symbols, lengths);
        }
        for (i64 t = 0; t < count; t++) covered += m->tokens[t].length;
        write_block(&bits, m->tokens, count, data + first, covered, last && first + covered == end);
        first += covered;
    }
    end_piece(&bits, last);
    return bits.at - out;
}
