/* Finds where a deflate stream's last block starts and ends (RFC 1951), so that streams made in
   parallel can be joined. It reads only streams that we have just written. */
#include "common.h"

typedef struct {
    const u8 *bytes; /* followed by 8 spare ones */
    i64 at;          /* in bits */
} Reader;

typedef struct {
    u16 entries[1 << 15]; /* symbol << 4 | length, by the next `bits` bits */
    int bits;
} Code;

INLINE u32 peek(const Reader *r, int bits) {
    const u8 *p = r->bytes + (r->at >> 3);
    return (p[0] | p[1] << 8 | p[2] << 16 | (u32)p[3] << 24) >> (r->at & 7) & ((1u << bits) - 1);
}

INLINE u32 take(Reader *r, int bits) {
    u32 value = peek(r, bits);
    r->at += bits;
    return value;
}

INLINE u32 symbol(Reader *r, const Code *code) {
    u32 entry = code->entries[peek(r, code->bits)];
    r->at += entry & 15;
    return entry >> 4;
}

static void build(Code *code, const u8 *lengths, int count) {
    code->bits = 1;
    for (int s = 0; s < count; s++) code->bits = MAX(code->bits, lengths[s]);
    for (u32 length = 1, word = 0; length <= (u32)code->bits; length++, word *= 2)
        for (int s = 0; s < count; s++) {
            if (lengths[s] != length) continue;
            u32 reversed = 0;
            for (u32 b = 0; b < length; b++) reversed = reversed << 1 | (word >> b & 1);
            for (; reversed < 1u << code->bits; reversed += 1u << length)
                code->entries[reversed] = s << 4 | length;
            word++;
        }
}

static void read_codes(Reader *r, int dynamic, Code *literals, Code *distances) {
    static const u8 order[] = {16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15};
    u8 lengths[320] = {0};
    int first = 288, second = 32;
    if (dynamic) {
        first = take(r, 5) + 257, second = take(r, 5) + 1;
        for (int i = 0, n = take(r, 4) + 4; i < n; i++) lengths[order[i]] = take(r, 3);
        build(literals, lengths, 19);
        for (int i = 0; i < first + second;) {
            int s = symbol(r, literals), value = s < 16 ? s : s == 16 ? lengths[i - 1] : 0;
            int run = s < 16 ? 1 : s == 16 ? 3 + take(r, 2) : s == 17 ? 3 + take(r, 3) : 11 + take(r, 7);
            while (run--) lengths[i++] = value;
        }
    } else {
        for (int s = 0; s < 320; s++) lengths[s] = s < 144 ? 8 : s < 256 ? 9 : s < 280 ? 7 : s < 288 ? 8 : 5;
    }
    build(literals, lengths, first);
    build(distances, lengths + first, second);
}

/* bounds[0] is the bit that marks the last block, and bounds[1] the first bit after the block. */
EXPORT void deflate_end(const u8 *stream, i64 *bounds) {
    Reader r = {stream, 0};
    Code literals, distances;
    for (int last = 0; !last;) {
        bounds[0] = r.at;
        last = take(&r, 1);
        int type = take(&r, 2);
        if (type == 0) {
            r.at = (r.at + 7) & ~7ll;
            i64 stored = take(&r, 16);
            r.at += 16 + 8 * stored;
            continue;
        }
        read_codes(&r, type == 2, &literals, &distances);
        for (u32 s; (s = symbol(&r, &literals)) != 256;) {
            if (s < 256) continue;
            if (s >= 265 && s < 285) r.at += (s - 261) / 4;
            s = symbol(&r, &distances);
            if (s >= 4) r.at += s / 2 - 1;
        }
    }
    bounds[1] = r.at;
}
