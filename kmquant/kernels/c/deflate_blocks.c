/* Writes deflate's blocks (RFC 1951). A block is stored, or coded with the fixed Huffman codes, or
   with codes of its own that its header describes; the smallest of the three is taken. */
#include "deflate.h"

#define SYMBOLS (LITERALS + DISTANCES)
#define HEADER_SYMBOLS 19

INLINE void put(Bits *b, u64 value, int count) {
    b->pending |= (u64)value << b->held;
    b->held += count;
    memcpy(b->at, &b->pending, 8);
    b->at += b->held / 8;
    b->pending >>= b->held & ~7;
    b->held &= 7;
}

void count_tokens(const Token *tokens, i64 count, Counts *counts) {
    memset(counts, 0, sizeof *counts);
    counts->of[END_OF_BLOCK] = 1;
    u32 by_length[259] = {0};
    for (const Token *t = tokens; t < tokens + count; t++) {
        int literal = -(t->length == 1);
        by_length[t->length]++;
        counts->of[(t->distance & literal) | (distance_symbol(t->distance | (literal & 1)) & ~literal)]++;
    }
    for (int length = 3; length <= 258; length++) counts->of[length_symbol(length)] += by_length[length];
}

INLINE u32 log_units(u32 n) { return (UNIT * fine_log(n) + (1 << (FINE_BITS - 1))) >> FINE_BITS; }

void estimate_costs(const Token *tokens, i64 count, u32 *symbols, u32 *lengths) {
    Counts counts;
    u32 totals[2] = {1, 1};
    count_tokens(tokens, count, &counts);
    for (int s = 0; s < LITERALS + DISTANCES; s++) totals[s >= LITERALS] += counts.of[s];
    for (int s = 0; s < LITERALS + DISTANCES; s++)
        symbols[s] = MAX(log_units(2 * totals[s >= LITERALS]) - log_units(MAX(2 * counts.of[s], 1)), UNIT);
    lengths[0] = lengths[1] = lengths[2] = UNREACHED;
    for (int length = 3; length <= 258; length++) lengths[length] = symbols[length_symbol(length)] + UNIT * length_extra(length);
}

/* Huffman's code lengths. While any is over `limit`, rare symbols are taken as less rare. */
static void code_lengths(const u32 *counts, int symbols, int limit, u8 *lengths) {
    u32 weight[2 * LITERALS];
    u16 leaves[LITERALS], parent[2 * LITERALS];
    int used = 0, spare = 2;
    for (int s = 0; s < symbols; s++) spare -= counts[s] > 0;
    for (int s = 0; s < symbols; s++) { /* decoders want two codes at least */
        if (!counts[s] && spare-- <= 0) continue;
        int at = used++;
        for (; at && counts[leaves[at - 1]] > counts[s]; at--) leaves[at] = leaves[at - 1];
        leaves[at] = s;
    }
    memset(lengths, 0, symbols);
    for (u32 floor = 1, deepest = UINT32_MAX; deepest > (u32)limit; floor *= 2) {
        for (int i = 0; i < used; i++) weight[i] = MAX(counts[leaves[i]], floor);
        for (int leaf = 0, branch = used, next = used; next < 2 * used - 1; next++) {
            weight[next] = 0;
            for (int child = 0; child < 2; child++) {
                int lightest = leaf < used && (branch == next || weight[leaf] <= weight[branch]) ? leaf++ : branch++;
                weight[next] += weight[lightest];
                parent[lightest] = next;
            }
        }
        u32 *depth = weight;
        depth[2 * used - 2] = deepest = 0;
        for (int i = 2 * used - 3; i >= 0; i--) {
            depth[i] = depth[parent[i]] + 1;
            deepest = MAX(deepest, depth[i]);
        }
        for (int i = 0; i < used; i++) lengths[leaves[i]] = depth[i];
    }
}

/* The canonical codes of these lengths, with their bits in the order of writing. */
static void code_words(const u8 *lengths, int symbols, u16 *words) {
    u32 next[17] = {0};
    for (int s = 0; s < symbols; s++) next[lengths[s] + 1] += lengths[s] > 0;
    for (int length = 1; length <= 16; length++) next[length] = (next[length] + next[length - 1]) * 2;
    for (int s = 0; s < symbols; s++) {
        u32 word = next[lengths[s]]++, reversed = 0;
        for (int bit = 0; bit < lengths[s]; bit++) reversed = reversed << 1 | (word >> bit & 1);
        words[s] = reversed;
    }
}

/* Writes the header that describes a block's own codes. */
static void write_codes(Bits *bits, const u8 *lengths) {
    static const u8 order[] = {16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15};
    int literals = 286, distances = 30, steps = 0, listed = HEADER_SYMBOLS;
    while (literals > 257 && !lengths[literals - 1]) literals--;
    while (distances > 1 && !lengths[LITERALS + distances - 1]) distances--;
    u8 all[SYMBOLS], symbols[SYMBOLS], extras[SYMBOLS], own_lengths[HEADER_SYMBOLS];
    memcpy(all, lengths, literals);
    memcpy(all + literals, lengths + LITERALS, distances);
    u32 counts[HEADER_SYMBOLS] = {0};
    for (int at = 0, run; at < literals + distances; at += run, counts[symbols[steps++]]++) {
        for (run = 1; at + run < literals + distances && all[at + run] == all[at] && run < 138;) run++;
        if (run >= 3 && !all[at]) {
            symbols[steps] = run < 11 ? 17 : 18;
            extras[steps] = run - (run < 11 ? 3 : 11);
        } else if (run >= 3 && at && all[at - 1] == all[at]) {
            run = MIN(run, 6);
            symbols[steps] = 16;
            extras[steps] = run - 3;
        } else {
            run = 1;
            symbols[steps] = all[at];
        }
    }
    u16 words[HEADER_SYMBOLS];
    code_lengths(counts, HEADER_SYMBOLS, 7, own_lengths);
    code_words(own_lengths, HEADER_SYMBOLS, words);
    while (listed > 4 && !own_lengths[order[listed - 1]]) listed--;
    put(bits, literals - 257, 5);
    put(bits, distances - 1, 5);
    put(bits, listed - 4, 4);
    for (int i = 0; i < listed; i++) put(bits, own_lengths[order[i]], 3);
    for (int i = 0; i < steps; i++) {
        put(bits, words[symbols[i]], own_lengths[symbols[i]]);
        if (symbols[i] >= 16) put(bits, extras[i], symbols[i] == 18 ? 7 : symbols[i] - 14);
    }
}

static void write_tokens(Bits *shared, const Token *tokens, i64 count, const u8 *lengths) {
    Bits bits = *shared;
    u16 words[SYMBOLS];
    code_words(lengths, LITERALS, words);
    code_words(lengths + LITERALS, DISTANCES, words + LITERALS);
    enum { WIDTH_BITS = 5, WIDTH_MASK = (1 << WIDTH_BITS) - 1 };
    u32 codes[256 + 259]; /* of each literal and then each length, over its width in bits */
    for (int s = 0; s < 256; s++) codes[s] = words[s] << WIDTH_BITS | lengths[s];
    for (int length = 3; length <= 258; length++) {
        int s = length_symbol(length), extra = length_extra(length);
        codes[256 + length] = (words[s] | ((length - 3) & ((1 << extra) - 1)) << lengths[s]) << WIDTH_BITS | (lengths[s] + extra);
    }
    for (const Token *t = tokens; t < tokens + count; t++) { /* no branch: it would be a coin toss */
        u32 copy = -(t->length > 1), distance = t->distance | (~copy & 1);
        u32 first = codes[((256 + t->length) & copy) | (t->distance & ~copy)];
        int s = distance_symbol(distance), extra = distance_extra(distance);
        u64 second = (words[s] | ((distance - 1) & ((1 << extra) - 1)) << lengths[s]) & copy;
        put(&bits, first >> WIDTH_BITS | second << (first & WIDTH_MASK), (first & WIDTH_MASK) + ((lengths[s] + extra) & copy));
    }
    put(&bits, words[END_OF_BLOCK], lengths[END_OF_BLOCK]);
    *shared = bits;
}

static void write_stored(Bits *bits, const u8 *raw, i64 size, int last) {
    do {
        u32 part = MIN(size, 65535);
        put(bits, last && part == size, 3);
        put(bits, 0, -bits->held & 7);
        put(bits, part | ~part << 16, 32);
        if (part) {
            memcpy(bits->at, raw, part);
            bits->at += part;
            raw += part;
            size -= part;
        }
    } while (size);
}

/* The counts, with each stretch of similar ones replaced by its mean. Such a stretch gets codes of one
   length, which a header lists cheaply. `tolerance` is in variances, as of counts that vary by chance. */
static void evened_out(const u32 *counts, int symbols, u32 tolerance, u32 *even) {
    for (int first = 0, end; first < symbols; first = end) {
        i64 sum = counts[first];
        for (end = first + 1; end < symbols && sum; sum += counts[end++]) {
            i64 size = end - first, gap = counts[end] * size - sum;
            int unused = !counts[end] && (end + 2 >= symbols || !(counts[end + 1] | counts[end + 2]));
            if (unused || gap * gap > tolerance * sum * size) break;
        }
        if (end - first < 4) {
            end = first + 1;
            sum = counts[first];
        }
        for (int s = first; s < end; s++) even[s] = sum ? MAX(4 * sum / (end - first), 4) : 0;
    }
}

/* Finds the codes under which the header and the symbols take the fewest bits, and returns those. */
static i64 own_codes(const Counts *counts, u8 *best) {
    static const u32 tolerances[] = {0, 3};
    i64 least = INT64_MAX;
    for (int way = 0; way < 2; way++) {
        u8 lengths[SYMBOLS], header[1024];
        u32 even[SYMBOLS];
        evened_out(counts->of, LITERALS, tolerances[way], even);
        evened_out(counts->of + LITERALS, DISTANCES, tolerances[way], even + LITERALS);
        code_lengths(even, LITERALS, 15, lengths);
        code_lengths(even + LITERALS, DISTANCES, 15, lengths + LITERALS);
        Bits trial = {header, 0, 0};
        write_codes(&trial, lengths);
        i64 size = 8 * (trial.at - header) + trial.held;
        for (int s = 0; s < SYMBOLS; s++) size += (i64)counts->of[s] * lengths[s];
        if (size < least) {
            least = size;
            memcpy(best, lengths, SYMBOLS);
        }
    }
    return least;
}

void write_block(Bits *bits, const Token *tokens, i64 count, const u8 *raw, i64 size, int last) {
    Counts counts;
    u8 own[SYMBOLS], fixed[SYMBOLS];
    count_tokens(tokens, count, &counts);
    i64 with_own = own_codes(&counts, own), with_fixed = 0, extra = 0;
    for (int s = 0; s < SYMBOLS; s++) {
        fixed[s] = s < 144 ? 8 : s < 256 ? 9 : s < 280 ? 7 : s < LITERALS ? 8 : 5;
        with_fixed += (i64)counts.of[s] * fixed[s];
        extra += (i64)counts.of[s] * (s >= LITERALS ? MAX((s - LITERALS) / 2 - 1, 0) : s >= 265 && s < 285 ? (s - 261) / 4 : 0);
    }
    if (MIN(with_own, with_fixed) + extra > 8 * size + 40) return write_stored(bits, raw, size, last);
    put(bits, last | (with_own < with_fixed ? 4 : 2), 3);
    if (with_own < with_fixed) write_codes(bits, own);
    write_tokens(bits, tokens, count, with_own < with_fixed ? own : fixed);
}

void end_piece(Bits *bits, int last) {
    if (last) put(bits, 0, -bits->held & 7);
    else write_stored(bits, 0, 0, 0);
}
