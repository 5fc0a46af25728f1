/* Deflates the rows of a mostly flat picture, choosing literals and copies by their real cost in bits.

   The choices form a graph: a node for each position at which a token may start, and an edge for
   each copy found there. The cheapest path is found under one estimate of the codes' lengths, and cut
   into blocks. Each block's path is then found again, under the lengths that its own codes would get.

   General compressors that do this are slow on screenshots, as they search at every byte of a flat
   area. Here a position is searched only if some edge ends on it, and a long copy is taken whole, so
   a flat area has hardly any nodes. Nor is the inside of a run entered in the hash chains: a copy
   that starts in a run is looked up by where the run ends. The row above is always tried. */
#include "deflate.h"

#define HASH_BITS 15
#define EDGES 8 /* the most that a node has */
#define LONGEST 258
#define RING 512 /* positions; more than a copy spans */

typedef struct {
    i64 stride;      /* bytes from one row to the next */
    i64 depth;       /* earlier positions tried in a hash chain */
    i64 long_enough; /* a copy of this length is not weighed against starting one later */
    i64 joining;     /* the most bytes that a longest copy gives up, to end where the one before does */
    i64 shortenings; /* nodes before a copy's end at which it may stop too */
    i64 rounds;      /* of finding the cheapest path, once the blocks are known */
    i64 span;        /* about how many nodes are held, and cut into blocks, at a time */
} Parsing;

typedef struct {
    const u8 *data;
    i64 end, entered; /* positions below `entered` are in the tables */
    i32 by_three[1 << HASH_BITS], by_four[1 << HASH_BITS], earlier[WINDOW];
} Finder;

typedef struct {
    i32 position;
    i32 edges; /* where its copies start among all; they end where the next node's start */
    u32 cost;  /* of the cheapest way on */
    Token choice;
} Node;

/* The copies found at one position. Each but the row above is longer than those before it. */
typedef struct {
    Token *edges;
    int count, most;
    Token longest;
} Copies;

INLINE i64 node_room(i64 size, i64 span) { return MIN(size, span + LONGEST) + 1; }

EXPORT i64 deflate_scratch(i64 size, i64 span) {
    return sizeof(Finder) + node_room(size, span) * (sizeof(Node) + (EDGES + 2) * sizeof(Token));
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
        f->earlier[at % WINDOW] = *head;
        *head = f->by_three[hash_bits(four << 8, HASH_BITS)] = at;
    }
    f->entered = at;
}

/* Adds the copy from `distance` back, if it is the longest so far. Most fail on their last bytes. */
INLINE void try_copy(Copies *c, const u8 *here, u32 distance) {
    int known = c->longest.length;
    if (known >= c->most) return;
    const u8 *tail = here + MAX(known - 3, 0);
    if ((four_at(tail) ^ four_at(tail - distance)) << (known < 3 ? 8 : 0)) return;
    int length = common_length(here, here - distance, c->most);
    if (length <= known) return;
    c->count = MIN(c->count, EDGES - 2);
    c->longest = c->edges[c->count++] = (Token){length, distance};
}

/* Tries the copies along a chain, whose positions lie `ahead` of the copies' starts. */
INLINE void try_chain(Copies *c, const Finder *f, i64 at, i64 ahead, i32 from, i64 depth) {
    i64 lowest = MAX(at - WINDOW, 0) + ahead;
    for (; depth-- > 0 && from >= lowest && c->longest.length < c->most; from = f->earlier[(u32)from % WINDOW])
        try_copy(c, f->data + at, at + ahead - from);
}

/* The copies at a position. `last` is the distance of the longest at the node before. */
INLINE Copies find_copies(Finder *f, const Parsing *p, i64 at, int last, Token *edges) {
    const u8 *here = f->data + at;
    Copies c = {edges, 0, MIN(f->end - at, LONGEST), {2, 0}};
    if (c.most < 4 || !at) return c;
    enter_until(f, at);
    u32 four = four_at(here), reach = MIN(at, WINDOW), run = 1 + common_length(here + 1, here, c.most - 1);
    int repeats = (four << 8) == (four_at(here - 1) << 8);
    u32 near = repeats ? 1 : at - f->by_three[hash_bits(four << 8, HASH_BITS)];
    if (near <= reach) try_copy(&c, here, near);
    if (last) try_copy(&c, here, last);
    Token above = {p->stride <= reach ? common_length(here, here - p->stride, c.most) : 0, p->stride};
    i64 depth = above.length < c.most ? p->depth : 0;
    if (run < 4 || !repeats) try_chain(&c, f, at, 0, f->by_four[hash_bits(four, HASH_BITS)], run < 4 ? depth : depth / 2);
    if (run >= 4 && (int)run + 2 <= c.most)
        try_chain(&c, f, at, run - 2, f->by_four[hash_bits(four_at(here + run - 2), HASH_BITS)], depth);
    /* The row above is so common that it may cost less than a nearer or a longer copy. */
    if (above.length >= 3 && above.distance != c.longest.distance) edges[c.count++] = above;
    if (above.length >= MAX(c.longest.length, 3)) c.longest = above;
    return c;
}

/* Makes a span's nodes from position `at` on, each with its longest copy as its choice. Returns the node
   that closes them, to which those choices lead. */
static Node *find_nodes(Finder *f, const Parsing *p, i64 at, Node *nodes, Token *edges) {
    u64 reached[RING / 64] = {0}; /* a bit for each position ahead at which a copy ends */
    Token previous = {0, 0};
    Node *node = nodes;
    i32 edge_count = 0;
    i64 joined = -LONGEST; /* where the last whole copy of the longest length ends */
    for (i64 path = at; at < f->end && (node - nodes < p->span || at != path); node++) {
        Copies c = find_copies(f, p, at, previous.distance, edges + edge_count);
        /* Each way into a flat area would cross it on nodes of its own, unless they join. */
        int is_whole = c.longest.length == LONGEST;
        if (is_whole && at + LONGEST - joined <= p->joining) {
            c.longest.length = joined - at;
            for (int e = 0; e < c.count; e++) c.edges[e].length = MIN(c.edges[e].length, c.longest.length);
        } else if (is_whole) joined = at + LONGEST;
        *node = (Node){at, edge_count, 0, c.count ? c.longest : (Token){1, f->data[at]}};
        edge_count += c.count;
        if (at == path) path += node->choice.length;
        reached[at % RING / 64] &= ~(1ull << at % 64);
        for (int e = 0; e < c.count; e++) {
            u32 end = at + c.edges[e].length;
            reached[end % RING / 64] |= 1ull << end % 64;
        }
        int inside = c.longest.length >= p->long_enough && (previous.length >= c.longest.length || is_whole);
        previous = c.longest;
        at++;
        if (!inside) continue;
        u64 ahead;
        while (!(ahead = reached[at % RING / 64] >> at % 64)) at += 64 - at % 64;
        at += __builtin_ctzll(ahead);
        if (at > node->position + 1) previous.length = 0;
        /* What repeats the row above is in the chains already. */
        if (c.longest.distance == p->stride && at - node->position > 32) f->entered = MAX(f->entered, at - 16);
    }
    *node = (Node){at, edge_count, 0, {0, 0}};
    return node;
}

/* Gives each node from `first` up to `end` its cheapest way to `end`, under the codes of these tokens. */
static void choose_tokens(const u8 *data, Node *first, Node *end, const Token *edges, i64 shortenings,
                          const Token *tokens, i64 count) {
    u32 symbols[LITERALS + DISTANCES], lengths[LONGEST + 1];
    estimate_costs(tokens, count, symbols, lengths);
    for (int s = 0; s < DISTANCES; s++) symbols[LITERALS + s] += UNIT * MAX(s / 2 - 1, 0);
    const Node *node_at[RING];
    node_at[end->position % RING] = end;
    end->cost = 0;
    for (Node *n = end - 1; n >= first; n--) {
        u32 at = n->position, literal = n[1].position == n->position + 1 ? n[1].cost + symbols[data[at]] : UNREACHED;
        u64 best = (u64)MIN(literal, UNREACHED) << 32 | data[at] << 16 | 1;
        for (const Token *copy = edges + n->edges; copy < edges + n[1].edges; copy++) {
            const Node *stop = node_at[MIN(at + copy->length, (u32)end->position) % RING];
            u64 start = (u64)symbols[distance_symbol(copy->distance)] << 32 | (u32)copy->distance << 16;
            for (int i = 0; i <= shortenings; i++, stop -= stop > n + 1) {
                u32 length = stop->position - at;
                u64 way = start + ((u64)(lengths[length] + stop->cost) << 32 | length);
                best = MIN(best, way);
            }
        }
        n->cost = best >> 32;
        n->choice = (Token){best, best >> 16};
        node_at[at % RING] = n;
    }
}

/* Writes the tokens on the chosen path from `node` up to `end`, and returns how many. */
static i64 follow(const Node *node, const Node *end, Token *tokens) {
    i64 count = 0;
    for (i32 at = node->position; node < end; node++) {
        int on_path = node->position == at;
        tokens[count] = node->choice;
        count += on_path;
        at += node->choice.length & -on_path;
    }
    return count;
}

/* Deflates `data` from `start` up to `end`; the window before `start` may be copied from. Unless
   `last`, another piece can follow. `out` holds 9/8 of the size and 1024 bytes. Returns its size. */
EXPORT i64 deflate_rows(const u8 *data, i64 start, i64 end, i64 last, const Parsing *p, void *scratch,
                        u8 *out) {
    i64 room = node_room(end - start, p->span);
    Finder *f = scratch;
    Node *nodes = (Node *)(f + 1);
    Token *draft = (Token *)(nodes + room), *tokens = draft + room, *edges = tokens + room;
    memset(f->by_three, -1, sizeof f->by_three);
    memset(f->by_four, -1, sizeof f->by_four);
    f->data = data;
    f->end = end;
    f->entered = MAX(start - WINDOW, 0);
    Bits bits = {out, 0, 0};
    for (i64 at = start; at < end;) {
        Node *first = nodes, *closing = find_nodes(f, p, at, nodes, edges);
        choose_tokens(data, nodes, closing, edges, 0, draft, follow(nodes, closing, draft));
        i64 ends[MOST_BLOCKS], taken = 0;
        int blocks = split_blocks(draft, follow(nodes, closing, draft), ends);
        for (int block = 0; block < blocks; block++) {
            i64 count = ends[block] - taken;
            memcpy(tokens, draft + taken, count * sizeof *tokens);
            while (taken < ends[block]) at += draft[taken++].length;
            Node *next = first;
            while (next->position < at) next++;
            for (int round = 0; round < p->rounds; round++) {
                choose_tokens(data, first, next, edges, p->shortenings, tokens, count);
                count = follow(first, next, tokens);
            }
            write_block(&bits, tokens, count, data + first->position, at - first->position, last && at == end);
            first = next;
        }
    }
    end_piece(&bits, last);
    return bits.at - out;
}
