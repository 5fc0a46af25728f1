/* The model and the arithmetic coder of .kmq bundles: docs/kmq-format.md is the specification.

   An index is found by halving the palette again and again, and each choice of half is one bit for
   an arithmetic coder. The bit's odds are the sum of six opinions, each learnt for one kind of
   context, such as the neighbours' indices or the colour that they suggest. */
#pragma once
#include "common.h"

#define INPUTS 6
#define HASHED 3
#define NEAR 12
#define SLOT_BITS 13
#define COUNT_MASK 15 /* a cell's low bits count its updates, until they are full */

typedef struct {
    i32 side[4], offset, scale;  /* the plane between the means of the two halves */
    u8 where[256];               /* of a symbol: 0 elsewhere, 1 in the low half, 2 in the high */
} Node;

typedef struct {
    u32 hashed[HASHED][1 << SLOT_BITS][16];
    u32 pattern[9][2187], plane[9][32][16], local[257][32][9];
    i32 rates[INPUTS][16];
    i16 squash[4096];
    u8 recent[1 << 18];
    Node nodes[256]; /* by the first symbol of the high half */
} Model;

typedef struct {
    u8 *bytes;
    i64 at, size;
    u32 low, high, value;
} Coder;

typedef struct {
    u32 n[NEAR], hashes[HASHED];
    u8 *recent;   /* the symbol that last followed these neighbours */
    i32 guess[4]; /* the colour extrapolated from them, times 8 */
    int rough, flat;
} Context;

/* A place in the tree of halvings. */
typedef struct {
    u32 *slots[HASHED];
    int low, high, depth, path;
} Place;

INLINE int bit_length(u64 n) { return 64 - __builtin_clzll(n | 1); }

static void build_nodes(Model *m, const u8 *palette, int low, int high) {
    if (high - low < 2) return;
    int middle = (low + high) / 2, square = 0;
    Node *node = m->nodes + middle;
    for (int c = 0; c < 4; c++) {
        int sums[2] = {0, 0};
        for (int s = low; s < high; s++) sums[s >= middle] += palette[s * 4 + c];
        int a = sums[0] / (middle - low), b = sums[1] / (high - middle);
        node->side[c] = b - a;
        node->offset += 4 * (b * b - a * a);
        square += (b - a) * (b - a);
    }
    node->scale = bit_length(square) + 3;
    for (int s = low; s < high; s++) node->where[s] = 1 + (s >= middle);
    build_nodes(m, palette, low, middle);
    build_nodes(m, palette, middle, high);
}

static void start_model(Model *m, const u8 *palette, int k) {
    u64 falling = 1ull << 32; /* e^(-x / 256) */
    for (int x = 0; x < 2048; x++, falling = falling * 4278222805u >> 32) {
        int p = (1ull << 47) / ((1ull << 32) + falling);
        m->squash[2048 + x] = p;
        m->squash[2048 - x] = 32768 - p;
    }
    static const int first[INPUTS] = {100, 70, 25, 100, 100, 100}, last[INPUTS] = {10, 10, 20, 20, 10, 14};
    for (int i = 0; i < INPUTS; i++)
        for (int n = 0; n < 16; n++)
            m->rates[i][n] = 16 * (last[i] + (n < 15 ? (first[i] - last[i]) * 3 / (3 + n) : 0));
    build_nodes(m, palette, 0, k);
}

INLINE u8 next_byte(Coder *c) { return c->at < c->size ? c->bytes[c->at++] : 0; }

INLINE void put_byte(Coder *c, u8 byte) {
    if (c->at < c->size) c->bytes[c->at] = byte;
    c->at++;
}

/* The odds, in 32768ths, that a bit is 1. A cell is a log-odds over a 4-bit count of its updates. */
INLINE i32 odds_of(const Model *m, u32 *const cells[INPUTS]) {
    u32 sum = 0;
    for (int i = 0; i < INPUTS; i++) sum += *cells[i];
    i32 odds = (i32)sum >> 12;
    return m->squash[2048 + MAX(MIN(odds, 2047), -2047)];
}

/* Codes one bit, and nudges each cell towards it: less, the more updates it has had. */
INLINE int code_bit(const int decoding, const Model *m, Coder *c, u32 *const cells[INPUTS], int bit) {
    i32 p = odds_of(m, cells);
    u32 split = c->low + (u32)((u64)(c->high - c->low) * p >> 15);
    if (decoding) bit = c->value <= split;
    u32 mask = -bit;
    c->high ^= (c->high ^ split) & mask;
    c->low ^= (c->low ^ (split + 1)) & ~mask;
    for (; !((c->low ^ c->high) >> 24); c->low <<= 8, c->high = c->high << 8 | 255) {
        if (decoding) c->value = c->value << 8 | next_byte(c);
        else put_byte(c, c->high >> 24);
    }
    i32 miss = (bit << 15) - p;
    if (ABS(miss) < 32) return bit;
    miss = (miss + 32) >> 6;
    for (int i = 0; i < INPUTS; i++) {
        u32 count = *cells[i] & COUNT_MASK;
        *cells[i] += miss * m->rates[i][count] + (count < COUNT_MASK);
    }
    return bit;
}

INLINE u32 mix(u32 hash, u32 value) {
    hash = (hash + value + 1) * 0x9e3779b1u;
    return hash ^ hash >> 15;
}

INLINE void find_context(Model *m, const u8 *here, i64 x, i64 y, i64 width, const u8 *palette,
                         Context *context) {
    /* W, N, NE, NW, WW, NN, then the ring beyond them */
    static const int dx[NEAR] = {-1, 0, 1, -1, -2, 0, 2, 1, -2, -1, -3, 3};
    static const int dy[NEAR] = {0, -1, -1, -1, 0, -2, -1, -2, -1, -2, 0, -1};
    u32 *n = context->n;
    if (y >= 2 && x >= 3 && x + 3 < width)
        for (int i = 0; i < NEAR; i++) n[i] = here[dy[i] * width + dx[i]];
    else
        for (int i = 0; i < NEAR; i++) {
            int inside = y + dy[i] >= 0 && x + dx[i] >= 0 && x + dx[i] < width;
            n[i] = inside ? here[dy[i] * width + dx[i]] : 0;
        }
    u32 four = n[0] | n[1] << 8 | n[2] << 16 | n[3] << 24;
    u32 eight = mix(mix(0, four), n[4] | n[5] << 8 | n[6] << 16 | n[7] << 24);
    context->hashes[0] = mix(0, four & 0xffff);
    context->hashes[1] = mix(0, n[0] | n[4] << 8 | n[10] << 16);
    context->hashes[2] = mix(eight, n[8] | n[9] << 8 | n[10] << 16 | n[11] << 24);
    context->recent = m->recent + (eight >> 14);
    context->flat = four == n[0] * 0x01010101u;
    i32 busy = 0;
    for (int a = 0; a < 4; a++) {
        i32 w = palette[n[0] * 4 + a], north = palette[n[1] * 4 + a];
        i32 ne = palette[n[2] * 4 + a], nw = palette[n[3] * 4 + a];
        context->guess[a] = 5 * w + 4 * north + 2 * ne - 3 * nw;
        busy += ABS(w - nw) + ABS(north - nw) + ABS(north - ne);
    }
    context->rough = MIN(MAX(bit_length(busy * busy) - 4, 0), 15);
}

INLINE Place root_of(Model *m, const Context *context, int k) {
    Place root = {.high = k, .path = 1};
    for (int h = 0; h < HASHED; h++) root.slots[h] = m->hashed[h][context->hashes[h] >> (32 - SLOT_BITS)];
    return root;
}

/* The cells for the bit that says whether flat ground goes on. */
INLINE void run_cells(Model *m, const Context *context, const Place *root, u32 *cells[INPUTS]) {
    int same = 0, again = *context->recent == context->n[0];
    for (int i = 4; i < NEAR; i++) same = same * 2 + (context->n[i] == context->n[0]);
    for (int h = 0; h < HASHED; h++) cells[h] = root->slots[h];
    cells[3] = m->pattern[8] + same * 2 + again;
    cells[4] = m->plane[8][again];
    cells[5] = m->local[0][0] + again;
}

/* The cells for the bit that picks a half at this place. */
INLINE void half_cells(Model *m, const Context *context, Place *at, u32 *cells[INPUTS]) {
    if (at->depth == 4) {
        for (int h = 0; h < HASHED; h++)
            at->slots[h] = m->hashed[h][mix(context->hashes[h], at->path) >> (32 - SLOT_BITS)];
        at->path = 1;
    }
    int middle = (at->low + at->high) / 2, pattern = 0;
    const Node *node = m->nodes + middle;
    for (int i = 0; i < 6; i++) pattern = pattern * 3 + node->where[context->n[i]];
    i32 lean = -node->offset;
    for (int a = 0; a < 4; a++) lean += context->guess[a] * node->side[a];
    int step = bit_length((i64)lean * lean) - node->scale;
    step = MIN(MAX(step, 0), 15) * 2 + (lean > 0);
    for (int h = 0; h < HASHED; h++) cells[h] = at->slots[h] + at->path;
    cells[3] = m->pattern[at->depth] + pattern * 3 + node->where[*context->recent];
    cells[4] = m->plane[at->depth][step] + context->rough;
    cells[5] = m->local[middle][step] + pattern / 81;
}

INLINE void enter_half(Place *at, int bit) {
    int middle = (at->low + at->high) / 2;
    at->low = bit ? middle : at->low;
    at->high = bit ? at->high : middle;
    at->path = at->path * 2 + bit;
    at->depth++;
}

INLINE int code_symbol(const int decoding, Model *m, Coder *c, const Context *context, int k, int symbol) {
    Place at = root_of(m, context, k);
    u32 *cells[INPUTS];
    if (context->flat) {
        run_cells(m, context, &at, cells);
        if (code_bit(decoding, m, c, cells, symbol == (int)context->n[0])) {
            at.low = context->n[0];
            at.high = at.low + 1;
        }
    }
    while (at.high - at.low > 1) {
        half_cells(m, context, &at, cells);
        enter_half(&at, code_bit(decoding, m, c, cells, symbol >= (at.low + at.high) / 2));
    }
    return *context->recent = at.low;
}
