/* Indexes a picture that has few colours, exactly. Each run of equal pixels costs one look-up in a
   small hash table, and a picture with too many colours is given up at the first one too many. */
#include "rows.h"

#define SLOT_BITS 11
#define PIECE 1024

/* Writes each distinct colour to `colors` as it is first seen and, unless `out` is NULL, each pixel's
   position there to `out`. With `hidden`, colours under alpha 0 count as distinct.
   Returns the number of colours, or -1 if there are more than `limit`, which is at most 256. */
EXPORT i64 index_exactly(const u8 *pixels, i64 count, i64 channels, i64 hidden, i64 limit,
                         u32 *colors, u8 *out) {
    i16 slots[1 << SLOT_BITS];
    u32 keys[PIECE];
    i64 used = 0;
    memset(slots, -1, sizeof slots);
    for (i64 start = 0; start < count; start += PIECE) {
        i64 size = MIN(PIECE, count - start);
        row_keys(pixels + start * channels, size, channels, hidden, keys);
        for (i64 x = 0, end; x < size; x = end) {
            u32 slot = hash_bits(keys[x], SLOT_BITS);
            while (slots[slot] >= 0 && colors[slots[slot]] != keys[x]) slot = (slot + 1) % (1 << SLOT_BITS);
            if (slots[slot] < 0) {
                if (used == limit) return -1;
                colors[used] = keys[x];
                slots[slot] = used++;
            }
            end = run_end(keys, x, size);
            if (out && end == x + 1) out[start + x] = slots[slot];
            else if (out) memset(out + start + x, slots[slot], end - x);
        }
    }
    return used;
}
