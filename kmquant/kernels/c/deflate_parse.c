/* Deflates the rows of a mostly flat picture, choosing literals and copies by their real cost in bits.

   The choices form a graph: a node for each position at which a token may start, and an edge for
   each copy found there. The cheapest path is found under one estimate of the codes' lengths, and
   again under the lengths that this path would get.

   General compressors that do this are slow on screenshots, as they search at every byte of a flat
   area. Here a position is searched only if some edge ends on it, and a long copy is taken whole, so
   a flat area has hardly any nodes. Nor is the inside of a run entered in the hash chains: a copy
   that starts in a run is looked up by where the run ends. The row above is always tried. */
#include "deflate.h"

#define HASH_BITS 15
#define EDGES 4 /* of a node: the nearest copy, the row above, the nearest of four bytes, the longest */

typedef struct {
    i64 stride;      /* bytes from one row to the next */
    i64 depth;       /* earlier positions tried in a hash chain */
    i64 long_enough; /* a copy of this length is not weighed against starting one later */
    i64 shortenings; /* lengths below a copy's own that are tried too */
    i64 rounds;      /* of finding the cheapest path */
    i64 block_nodes; /* nodes that share one block, and so one set of codes */
} Parsing;

typedef struct {
    const u8 *data;
    i64 end, entered; /* positions below `entered` are in the tables */
    i32 by_three[1 << HASH_BITS], by_four[1 << HASH_BITS], earlier[WINDOW];
} Finder;

typedef struct {
    i32 position;
    Token edges[EDGES]; /* with a length of 1 where there is no copy */
} Node;

EXPORT i64 deflate_scratch(i64 size, i64 block_nodes) {
    return sizeof(Finder) + MIN(size, block_nodes) * (sizeof(Node) + sizeof(Token)) + (size + 1) * (sizeof(u32) + sizeof(Token) + 1);
}

INLINE u32 four_at(const u8 *p) { 
    u32 four;
    return memcpy(&four, p, 4), four; /* all our platforms are little-endian */
}

INLINE void enter_until(Finder *f, i64 stop) {
    i64 at = f->entered;
    for (stop = MIN(stop, f->end - 8); at < stop; at++) {
        u32 four = four_at(f->data + at);
        if (at && (four == four_at(f->data + at - 1)) & (four == four_at(f->data + at + 4))) {
            at += MAX(common_length(f->data + at + 7, f->data + at + 6, stop - at) - 1, 0);
            continue;
        }
        i32 *head = f->by_four + hash_bits(four, HASH_BITS);
        f->earlier[at % WINDOW] = *head, *head = f->by_three[hash_bits(four << 8, HASH_BITS)] = at;
    }
    f->entered = at;
}

/* A copy as one number, in which the longer and then the nearer is the greater. A distance that is
   out of `reach` is taken as 1. */
INLINE u32 measure(const u8 *here, u32 distance, u32 reach, int most) {
    distance = distance - 1 < reach ? distance : 1;
    return common_length(here, here - distance, most) << 16 | (distance ^ 0xffff);
}

/* The best of `best` and the copies along a chain, whose positions lie `ahead` of the copies' starts. */
INLINE u32 best_in_chain(const Finder *f, i64 at, i64 ahead, i32 from, i64 depth, int most, u32 best) {
    const u8 *here = f->data + at;
    for (; depth-- > 0 && from >= ahead && at + ahead - from <= WINDOW && (int)(best >> 16) < most; from = f->earlier[from % WINDOW]) {
        u32 copy = measure(here, at + ahead - from, WINDOW, most);
        best = MAX(best, copy);
    }
    return best;
}

/* Fills in a node's edges, and returns the longest. `last` is the distance of the one before. */
INLINE Token find_copies(Finder *f, const Parsing *p, i64 at, int last, Token *edges) {
    const u8 *here = f->data + at;
    u32 most = MIN(f->end - at, 258), reach = MIN(at, WINDOW), copies[EDGES] = {0xfffe, 0xfffe, 0xfffe, 0xfffe};
    if (most >= 4 && at) {
        enter_until(f, at);
        u32 four = four_at(here);
        i32 near = f->by_three[hash_bits(four << 8, HASH_BITS)], first = f->by_four[hash_bits(four, HASH_BITS)];
        int repeats = (four << 8) == (four_at(here - 1) << 8);
        copies[0] = measure(here, repeats ? 1 : at - near, reach, most);
        copies[1] = measure(here, p->stride, reach, most);
        copies[2] = measure(here, at - first, reach, most);
        u32 again = measure(here, last, reach, most), run = 1 + common_length(here + 1, here, most - 1);
        u32 best = MAX(again, MAX(copies[1], copies[2]));
        if (run >= 4 && run + 2 <= most) {
            i32 ending = f->by_four[hash_bits(four_at(here + run - 2), HASH_BITS)];
            best = best_in_chain(f, at, run - 2, ending, p->depth, most, best);
        }
        if (first >= 0 && (run < 4 || !repeats))
            best = best_in_chain(f, at, 0, f->earlier[first % WINDOW], run < 4 ? p->depth : p->depth / 4, most, best);
        copies[3] = best;
    }
    u32 longest = MAX(MAX(copies[0], copies[1]), MAX(copies[2], copies[3]));
    for (int e = 0; e < EDGES; e++) edges[e] = (Token){copies[e] >> 16 < 3 ? 1 : copies[e] >> 16, ~copies[e]};
    return longest >> 16 < 3 ? (Token){1, *here} : (Token){longest >> 16, ~longest};
}

/* From the last node to the first, the cheapest way on. Any position past the last node is free. */
INLINE void choose_tokens(const u8 *data, const Node *nodes, i64 count, i64 shortenings, const u32 *symbols,
                          const u32 *lengths, u32 *costs, Token *choices) {
    u32 distances[DISTANCES];
    for (int s = 0; s < DISTANCES; s++) distances[s] = symbols[LITERALS + s] + UNIT * MAX(s / 2 - 1, 0);
    for (const Node *n = nodes + count - 1; n >= nodes; n--) {
        const u32 *after = costs + n->position;
        u64 best = UINT64_MAX;
        for (int e = 0; e < EDGES; e++) {
            Token copy = n->edges[e];
            u32 start = distances[distance_symbol(copy.distance) - LITERALS];
            for (int i = 0; i <= (e == EDGES - 1 ? shortenings : 0); i++) {
                int length = copy.length - i < 3 ? copy.length : copy.length - i;
                u64 way = (u64)(start + lengths[length] + after[length]) << 32 | (u32)copy.distance << 16 | length;
                best = MIN(best, way);
            }
        }
        u64 literal = (u64)(after[1] + symbols[data[n->position]]) << 32 | data[n->position] << 16 | 1;
        best = MIN(best, literal);
        costs[n->position] = best >> 32, choices[n->position] = (Token){best, best >> 16};
    }
}

/* Deflates `data` from `start` up to `end`; the window before `start` may be copied from. Unless
   `last`, another piece can follow. `out` holds 9/8 of the size and 1024 bytes. Returns its size. */
EXPORT i64 deflate_rows(const u8 *data, i64 start, i64 end, i64 last, const Parsing *p, void *scratch,
                        u8 *out) {
    i64 size = end - start, most = MIN(size, p->block_nodes);
    Finder *f = scratch;
    Node *nodes = (Node *)(f + 1);
    Token *tokens = (Token *)(nodes + most), *choices = tokens + most - start;
    u32 *costs = (u32 *)(choices + end + 1) - start, symbols[LITERALS + DISTANCES], lengths[259];
    u8 *reached = (u8 *)(costs + end + 1) - start;
    memset(f->by_three, -1, sizeof f->by_three + sizeof f->by_four), memset(reached + start, 0, size + 1);
    f->data = data, f->end = end, f->entered = MAX(start - WINDOW, 0);
    Bits bits = {out, 0, 0};
    reached[end] = 1;
    for (i64 first = start; first < end;) {
        i64 count = 0, at = first;
        for (Token previous = {0, 0}; at < end && count < most; count++) {
            Node *node = nodes + count;
            Token longest = choices[at] = find_copies(f, p, node->position = at, previous.distance, node->edges);
            int inside = longest.length >= p->long_enough && (previous.length >= longest.length || longest.length == 258);
            for (int e = 0; e < EDGES; e++) reached[at + (node->edges[e].length & -(node->edges[e].length > 1))] = 1;
            previous = longest, at++;
            if (!inside) continue;
            for (; !reached[at]; at++) costs[at] = UNREACHED, previous.length = 0;
        }
        memset(costs + at, 0, (MIN(end - at, 258) + 1) * sizeof *costs);
        i64 position, used;
        for (int round = 0;; round++) { /* the first path takes the longest copies */
            for (position = first, used = 0; position < at; position += choices[position].length) tokens[used++] = choices[position];
            if (round == p->rounds) break;
            estimate_costs(tokens, used, symbols, lengths);
            choose_tokens(data, nodes, count, p->shortenings, symbols, lengths, costs, choices);
        }
        write_block(&bits, tokens, used, data + first, position - first, last && position == end);
        first = position;
    }
    end_piece(&bits, last);
    return bits.at - out;
}
