/* GIF's LZW coder. It keeps a table of the strings of indices seen so far, writes the code of the
   longest one that the input goes on with, and adds that string plus the next index to the table.
   Codes widen as the table grows, and at 4096 strings it starts afresh. */
#include "common.h"

#define TABLE_BITS 14

/* Codes `count` (at least 1) indices below 2^depth. `out` holds 2 * count + 16 bytes. */
EXPORT i64 lzw_encode(const u8 *indices, i64 count, i64 depth, u8 *out) {
    u32 table[1 << TABLE_BITS] = {0}; /* prefix << 20 | index << 12 | code */
    u32 clear = 1u << depth, next = clear + 2, width = depth + 1, held = 0, pending = 0;
    i64 size = 0;
#define PUT(code) \
    for (pending |= (code) << held, held += width; held >= 8; held -= 8, pending >>= 8) out[size++] = pending
    PUT(clear);
    u32 prefix = indices[0];
    for (i64 i = 1; i <= count; i++) {
        u32 key = 0, slot = 0;
        if (i < count) {
            key = prefix << 8 | indices[i], slot = hash_bits(key, TABLE_BITS);
            while (table[slot] && table[slot] >> 12 != key) slot = (slot + 1) % (1 << TABLE_BITS);
            if (table[slot]) {
                prefix = table[slot] & 4095;
                continue;
            }
        }
        PUT(prefix);
        prefix = key & 255;
        if (next == 4096) {
            PUT(clear);
            memset(table, 0, sizeof table);
            next = clear + 2, width = depth + 1;
        } else {
            width += next == 1u << width;
            table[slot] = key << 12 | next++;
        }
    }
    PUT(clear + 1);
    if (held) out[size++] = pending;
    return size;
}
