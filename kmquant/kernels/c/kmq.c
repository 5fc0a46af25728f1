/* The index coder of .kmq bundles: docs/kmq-format.md is the specification.
   The decoder walks a tree that has only valid symbols, and reads zeros past the end of its
   input, so no bytes can lead it out of bounds. */
#include "common.h"

#define INPUTS 7
#define HASHED 4
#define NEAR 12
#define SLOT_BITS 16

typedef struct {
    i32 side[4], offset, length; /* the plane between the means of the two halves */
    u8 where[256];               /* of a symbol: 0 elsewhere, 1 in the low half, 2 in the high */
} Node;

typedef struct {
    u16 hashed[HASHED][1 << SLOT_BITS][16];
    u16 pattern[9][2187], plane[9][32][16], local[257][32][9];
    i32 weights[9][3][INPUTS][16];
    i16 stretch[4096], squash[4096];
    u8 recent[1 << 18];
    Node nodes[256]; /* by the first symbol of the high half; 0 is the run flag */
} Model;

typedef struct {
    u8 *bytes;
    i64 at, size;
    u32 low, high, value;
} Coder;

EXPORT i64 kmq_scratch(void) { return sizeof(Model); }

static i32 root(i32 n) {
    i32 r = 0;
    for (i32 bit = 512; bit; bit /= 2)
        if ((r + bit) * (r + bit) <= n) r += bit;
    return r;
}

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
    node->length = root(square) + 1;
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
    for (int p = 0, x = -2047; p < 4096; p++) {
        while (x < 2047 && m->squash[2048 + x] < p * 8 + 4) x++;
        m->stretch[p] = x;
    }
    for (u32 i = 0; i < sizeof m->weights / sizeof(i32); i++) ((i32 *)m->weights)[i] = 14000;
    build_nodes(m, palette, 0, k);
}

INLINE u8 next_byte(Coder *c) { return c->at < c->size ? c->bytes[c->at++] : 0; }

INLINE void put_byte(Coder *c, u8 byte) {
    if (c->at < c->size) c->bytes[c->at] = byte;
    c->at++;
}

/* Mixes the counters, codes one bit, and learns from it. A counter is a 12-bit probability over
   a 4-bit count, stored with its top bit flipped so that zeroed memory means "even odds". */
INLINE int code_bit(const int decoding, Model *m, Coder *c, u16 *const counters[INPUTS],
                    i32 weights[INPUTS][16], int bit) {
    static const u16 rates[16] = {21845, 13107, 9362, 7281, 5957, 5041, 4096, 3277,
                                  2731,  2185,  1820, 1489, 1170, 910,  728,  512};
    i32 inputs[INPUTS], states[INPUTS];
    i64 dot = 0;
    for (int i = 0; i < INPUTS; i++) {
        states[i] = *counters[i] ^ 0x8000;
        inputs[i] = m->stretch[states[i] >> 4];
        dot += (i64)inputs[i] * weights[i][states[i] & 15];
    }
    dot >>= 16;
    i32 p = m->squash[2048 + MAX(MIN(dot, 2047), -2047)];
    u32 split = c->low + (u32)((u64)(c->high - c->low) * p >> 15);
    if (decoding) bit = c->value <= split;
    c->high = bit ? split : c->high, c->low = bit ? c->low : split + 1;
    for (; !((c->low ^ c->high) >> 24); c->low <<= 8, c->high = c->high << 8 | 255) {
        if (decoding) c->value = c->value << 8 | next_byte(c);
        else put_byte(c, c->high >> 24);
    }
    i32 miss = (bit << 15) - p;
    if (ABS(miss) < 64) return bit;
    for (int i = 0; i < INPUTS; i++) {
        i32 count = states[i] & 15, chance = states[i] >> 4, *weight = weights[i] + count;
        *weight = (i32)((u32)*weight + (u32)((inputs[i] * miss + 16384) >> 15));
        chance += ((bit * 4095 - chance) * rates[count] + bit * 32767) >> 15;
        *counters[i] = (chance << 4 | (count + (count < 15))) ^ 0x8000;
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
            contexts[1] = mix(0, four);
            u32 eight = mix(contexts[1], n[4] | n[5] << 8 | n[6] << 16 | n[7] << 24);
            contexts[2] = mix(eight, n[8] | n[9] << 8 | n[10] << 16 | n[11] << 24);
            contexts[3] = mix(0, n[0] | n[4] << 8 | n[10] << 16);
            u8 *recent = m->recent + (eight >> 14);

            i32 guess[4], busy = 0; /* the colour extrapolated from the neighbours, times 8 */
            for (int a = 0; a < 4; a++) {
                i32 w = palette[n[0] * 4 + a], north = palette[n[1] * 4 + a];
                i32 ne = palette[n[2] * 4 + a], nw = palette[n[3] * 4 + a];
                guess[a] = 5 * w + 4 * north + 2 * ne - 3 * nw;
                busy += ABS(w - nw) + ABS(north - nw) + ABS(north - ne);
            }
            int rough = 31 - __builtin_clz((busy + 1) * (busy + 1));
            rough = MIN(MAX(rough - 3, 0), 15);

            u16 *slots[HASHED], *counters[INPUTS];
            for (int h = 0; h < HASHED; h++) slots[h] = m->hashed[h][contexts[h] >> (32 - SLOT_BITS)];
            int symbol = decoding ? 0 : *here, low = 0, high = k;
            if (four == n[0] * 0x01010101u) { /* on flat ground, first ask whether it goes on */
                int same = 0;
                for (int i = 4; i < NEAR; i++) same = same * 2 + (n[i] == n[0]);
                int again = *recent == n[0];
                for (int h = 0; h < HASHED; h++) counters[h] = slots[h];
                counters[4] = m->pattern[8] + same * 2 + again;
                counters[5] = m->plane[8][again];
                counters[6] = m->local[0][0] + again;
                if (code_bit(decoding, m, c, counters, m->weights[8][again], symbol == (int)n[0]))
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
                u32 size = (u32)ABS(lean) / (2 * node->length) + 2;
                int step = MIN(31 - __builtin_clz(size * size) - 2, 15) * 2 + (lean > 0);
                for (int h = 0; h < HASHED; h++) counters[h] = slots[h] + path;
                counters[4] = m->pattern[depth] + pattern * 3 + node->where[*recent];
                counters[5] = m->plane[depth][step] + rough;
                counters[6] = m->local[middle][step] + pattern / 81;
                int bit = code_bit(decoding, m, c, counters, m->weights[depth][rough / 6], symbol >= middle);
                low = bit ? middle : low, high = bit ? high : middle, path = path * 2 + bit;
            }
            *recent = low;
            if (decoding) *here = low;
        }
}

/* `palette` is k RGBA entries in symbol order, and `model` kmq_scratch() zero bytes.
   Returns the coded size; bytes beyond `capacity` are counted but not written. */
EXPORT i64 kmq_encode(const u8 *symbols, i64 height, i64 width, const u8 *palette, i64 k,
                      Model *model, u8 *out, i64 capacity) {
    Coder c = {out, 0, capacity, 0, UINT32_MAX, 0};
    start_model(model, palette, k);
    code_band(0, model, &c, (u8 *)symbols, height, width, palette, k);
    put_byte(&c, c.high >> 24);
    return c.at;
}

EXPORT void kmq_decode(const u8 *bytes, i64 size, i64 height, i64 width, const u8 *palette, i64 k,
                       Model *model, u8 *symbols) {
    Coder c = {(u8 *)bytes, 0, size, 0, UINT32_MAX, 0};
    for (int i = 0; i < 4; i++) c.value = c.value << 8 | next_byte(&c);
    start_model(model, palette, k);
    code_band(1, model, &c, symbols, height, width, palette, k);
}
