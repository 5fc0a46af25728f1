/* The index coder of .kmq bundles: docs/kmq-format.md is the specification.

   An index is found by halving the palette again and again, and each choice of half is one bit for
   an arithmetic coder. The bit's odds are the sum of six opinions, each learnt for one kind of
   context, such as the neighbours' indices or the colour that they suggest.

   The decoder walks a tree that has only valid symbols, and reads zeros past the end of its
   input, so no bytes can lead it out of bounds. */
#include "common.h"

#define INPUTS 6
#define HASHED 3
#define NEAR 12
#define SLOT_BITS 13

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

EXPORT i64 kmq_scratch(void) { return sizeof(Model); }

INLINE int bit_length(u64 n) { return 64 - __builtin_clzll(n | 1); }

static void build_nodes(Model *m, const u8 *palette, int low, int high) {
    if (high - low < 2) return;
    int middle = (low + high) / 2, square = 0;
    Node *node = m->nodes + middle;
    for (int c = 0; c < 4; c++) {
        int sums[2] = {0, 0};
        for (int s = low; s < high; s++) sums[s >= middle] += palette[s * 4 + c];
        int a = sums[0] / (middle - low), b = sums[1] / (high - middle);
        node->side[c] = b - a, node->offset += 4 * (b * b - a * a), square += (b - a) * (b - a);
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
        m->squash[2048 + x] = p, m->squash[2048 - x] = 32768 - p;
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

/* Codes one bit, at the odds that its cells add up to, and nudges each cell towards it.
   A cell is a log-odds over a 4-bit count of its updates, which slow as it grows. */
INLINE int code_bit(const int decoding, const Model *m, Coder *c, u32 *const cells[INPUTS], int bit) {
    u32 sum = 0;
    for (int i = 0; i < INPUTS; i++) sum += *cells[i];
    i32 odds = (i32)sum >> 12, p = m->squash[2048 + MAX(MIN(odds, 2047), -2047)];
    u32 split = c->low + (u32)((u64)(c->high - c->low) * p >> 15);
    if (decoding) bit = c->value <= split;
    u32 mask = -bit;
    c->high ^= (c->high ^ split) & mask, c->low ^= (c->low ^ (split + 1)) & ~mask;
    for (; !((c->low ^ c->high) >> 24); c->low <<= 8, c->high = c->high << 8 | 255) {
        if (decoding) c->value = c->value << 8 | next_byte(c);
        else put_byte(c, c->high >> 24);
    }
    i32 miss = (bit << 15) - p;
    if (ABS(miss) < 32) return bit;
    miss = (miss + 32) >> 6;
    for (int i = 0; i < INPUTS; i++) {
        u32 count = *cells[i] & 15;
        *cells[i] += miss * m->rates[i][count] + (count < 15);
    }
    return bit;
}

INLINE u32 mix(u32 hash, u32 value) {
    hash = (hash + value + 1) * 0x9e3779b1u;
    return hash ^ hash >> 15;
}

INLINE void code_band(const int decoding, Model *m, Coder *c, u8 *symbols, i64 height, i64 width,
                      const u8 *palette, int k) {
    /* W, N, NE, NW, WW, NN, then the ring beyond them */
    static const int dx[NEAR] = {-1, 0, 1, -1, -2, 0, 2, 1, -2, -1, -3, 3};
    static const int dy[NEAR] = {0, -1, -1, -1, 0, -2, -1, -2, -1, -2, 0, -1};
    for (i64 y = 0; y < height; y++)
        for (i64 x = 0; x < width; x++) {
            u8 *here = symbols + y * width + x;
            u32 n[NEAR];
            if (y >= 2 && x >= 3 && x + 3 < width)
                for (int i = 0; i < NEAR; i++) n[i] = here[dy[i] * width + dx[i]];
            else
                for (int i = 0; i < NEAR; i++) {
                    int inside = y + dy[i] >= 0 && x + dx[i] >= 0 && x + dx[i] < width;
                    n[i] = inside ? here[dy[i] * width + dx[i]] : 0;
                }
            u32 four = n[0] | n[1] << 8 | n[2] << 16 | n[3] << 24, contexts[HASHED];
            contexts[0] = mix(0, four & 0xffff);
            contexts[1] = mix(0, n[0] | n[4] << 8 | n[10] << 16);
            u32 eight = mix(mix(0, four), n[4] | n[5] << 8 | n[6] << 16 | n[7] << 24);
            contexts[2] = mix(eight, n[8] | n[9] << 8 | n[10] << 16 | n[11] << 24);
            u8 *recent = m->recent + (eight >> 14);

            i32 guess[4], busy = 0; /* the colour extrapolated from the neighbours, times 8 */
            for (int a = 0; a < 4; a++) {
                i32 w = palette[n[0] * 4 + a], north = palette[n[1] * 4 + a];
                i32 ne = palette[n[2] * 4 + a], nw = palette[n[3] * 4 + a];
                guess[a] = 5 * w + 4 * north + 2 * ne - 3 * nw;
                busy += ABS(w - nw) + ABS(north - nw) + ABS(north - ne);
            }
            int rough = MIN(MAX(bit_length(busy * busy) - 4, 0), 15);

            u32 *slots[HASHED], *cells[INPUTS];
            for (int h = 0; h < HASHED; h++) slots[h] = m->hashed[h][contexts[h] >> (32 - SLOT_BITS)];
            int symbol = decoding ? 0 : *here, low = 0, high = k;
            if (four == n[0] * 0x01010101u) { /* on flat ground, first ask whether it goes on */
                int same = 0;
                for (int i = 4; i < NEAR; i++) same = same * 2 + (n[i] == n[0]);
                int again = *recent == n[0];
                for (int h = 0; h < HASHED; h++) cells[h] = slots[h];
                cells[3] = m->pattern[8] + same * 2 + again;
                cells[4] = m->plane[8][again];
                cells[5] = m->local[0][0] + again;
                if (code_bit(decoding, m, c, cells, symbol == (int)n[0]))
                    low = n[0], high = low + 1;
            }
            for (int depth = 0, path = 1; high - low > 1; depth++) {
                if (depth == 4) {
                    for (int h = 0; h < HASHED; h++)
                        slots[h] = m->hashed[h][mix(contexts[h], path) >> (32 - SLOT_BITS)];
                    path = 1;
                }
                int middle = (low + high) / 2, pattern = 0;
                const Node *node = m->nodes + middle;
                for (int i = 0; i < 6; i++) pattern = pattern * 3 + node->where[n[i]];
                i32 lean = -node->offset;
                for (int a = 0; a < 4; a++) lean += guess[a] * node->side[a];
                int step = bit_length((i64)lean * lean) - node->scale;
                step = MIN(MAX(step, 0), 15) * 2 + (lean > 0);
                for (int h = 0; h < HASHED; h++) cells[h] = slots[h] + path;
                cells[3] = m->pattern[depth] + pattern * 3 + node->where[*recent];
                cells[4] = m->plane[depth][step] + rough;
                cells[5] = m->local[middle][step] + pattern / 81;
                int bit = code_bit(decoding, m, c, cells, symbol >= middle);
                low = bit ? middle : low, high = bit ? high : middle, path = path * 2 + bit;
            }
            *recent = low;
            if (decoding) *here = low;
        }
}

/* `palette` is k RGBA entries in symbol order, and `model` kmq_scratch() zero bytes.
   Returns the coded size; bytes beyond `capacity` are counted but not written. */
EXPORT i64 kmq_encode(const u8 *symbols, i64 height, i64 width, const u8 *palette, i64 k,
                      void *model, u8 *out, i64 capacity) {
    Coder c = {out, 0, capacity, 0, UINT32_MAX, 0};
    start_model(model, palette, k);
    code_band(0, model, &c, (u8 *)symbols, height, width, palette, k);
    put_byte(&c, c.high >> 24);
    return c.at;
}

EXPORT void kmq_decode(const u8 *bytes, i64 size, i64 height, i64 width, const u8 *palette, i64 k,
                       void *model, u8 *symbols) {
    Coder c = {(u8 *)bytes, 0, size, 0, UINT32_MAX, 0};
    for (int i = 0; i < 4; i++) c.value = c.value << 8 | next_byte(&c);
    start_model(model, palette, k);
    code_band(1, model, &c, symbols, height, width, palette, k);
}
