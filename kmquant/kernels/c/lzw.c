/* Codes and decodes GIF's image data; lzw.h says how LZW works.

   The coder has two freedoms. A pixel that the screen already shows may be written as itself or as
   the transparent index, so it looks ahead for the spelling that makes the longest string. And it
   may go on with a full table, for as long as that is cheaper than learning a new one was. */
#include "lzw.h"

#define TABLE_BITS 14
#define CODE_BITS 12
#define BEAM 8     /* spellings followed at once */
#define WINDOW 128 /* codes over which a full table is judged */
/* Codes between clear codes. stb_image goes on adding to a full table, and gives up at 8192. */
#define MOST_CODES 7900

typedef struct {
    u32 slots[1 << TABLE_BITS]; /* key << CODE_BITS | code */
    u32 keys[CODES];            /* the code of the string less its last index << ENTRY_BITS | that index */
} Table;

INLINE u32 *slot_of(Table *table, u32 key) {
    u32 slot = hash_bits(key, TABLE_BITS);
    while (table->slots[slot] && table->slots[slot] >> CODE_BITS != key) slot = (slot + 1) % (1 << TABLE_BITS);
    return table->slots + slot;
}

/* Puts the longest known string that spells the first of `count` pixels into `spelt`. */
static void respell(Table *table, const u8 *first, const u8 *second, i64 count, u8 *spelt) {
    u32 beam[2][BEAM + 1] = {{first[0], second[0]}};
    i64 length = 1;
    for (int held = 1 + (first[0] != second[0]); length < count; length++) {
        u32 *from = beam[~length & 1], *to = beam[length & 1], code;
        int found = 0;
        for (int b = 0; b < held && found < BEAM; b++) {
            if ((code = *slot_of(table, from[b] << ENTRY_BITS | first[length]))) to[found++] = code % CODES;
            if (second[length] == first[length]) continue;
            if ((code = *slot_of(table, from[b] << ENTRY_BITS | second[length]))) to[found++] = code % CODES;
        }
        if (!(held = found)) break;
    }
    u32 code = beam[~length & 1][0];
    while (--length) {
        spelt[length] = table->keys[code];
        code = table->keys[code] >> ENTRY_BITS;
    }
    spelt[0] = code;
}

/* Codes `count` (at least 1) indices below 2^depth into `out`, of 2 * count + 16 bytes.
   If `second` is not null, each pixel may be its value in `first` or in `second`, and `indices` is a
   copy of `first` that takes the choices. A `patient` coder keeps a full table while it serves. */
EXPORT i64 lzw_encode(u8 *indices, const u8 *first, const u8 *second, i64 count, i64 depth,
                      i64 patient, u8 *out) {
    Table table;
    memset(table.slots, 0, sizeof table.slots);
    u32 clear = 1u << depth, next = clear + 2, width = depth + 1, held = 0, pending = 0;
    u32 full = patient ? CODES : clear + 2 + STRINGS;
    i64 size = 0, begun = 0, begun_size = 0, judged = 0, unjudged = 0, codes = 0;
#define PUT(code) \
    for (pending |= (code) << held, held += width; held >= 8; held -= 8, pending >>= 8) out[size++] = pending
    PUT(clear);
    if (second) respell(&table, first, second, count, indices);
    u32 prefix = indices[0];
    for (i64 i = 1; i < count; i++) {
        u32 *slot = slot_of(&table, prefix << ENTRY_BITS | indices[i]);
        if (!*slot && second) {
            respell(&table, first + i, second + i, count - i, indices + i);
            slot = slot_of(&table, prefix << ENTRY_BITS | indices[i]);
        }
        if (*slot) {
            prefix = *slot % CODES;
            continue;
        }
        PUT(prefix);
        int stale = next == full && !patient;
        if (next < full) {
            width += next == 1u << width;
            table.keys[next] = prefix << ENTRY_BITS | indices[i];
            *slot = table.keys[next] << CODE_BITS | next;
            next++;
            judged = i;
            unjudged = 0;
        } else if (++unjudged == WINDOW) { /* bytes a pixel: lately, and over the table's life */
            stale = WINDOW * 3 / 2 * (i - begun) > (size - begun_size) * (i - judged);
            judged = i;
            unjudged = 0;
        }
        if (++codes == MOST_CODES || stale) {
            PUT(clear);
            memset(table.slots, 0, sizeof table.slots);
            next = clear + 2;
            width = depth + 1;
            begun = i;
            begun_size = size;
            codes = 0;
        }
        prefix = indices[i];
    }
    PUT(prefix);
    width += next == 1u << width && next < CODES;
    PUT(clear + 1);
    if (held) out[size++] = pending;
    return size;
}

/* Decodes at most `count` indices, for a `depth` of 1 to 11, and returns how many there were before
   the data ended or went wrong. Every string is a stretch of the output, so it is copied from there. */
EXPORT i64 lzw_decode(const u8 *data, i64 size, i64 depth, u8 *out, i64 count) {
    i64 starts[CODES], done = 0, read = 0, last = 0; /* `last` is the previous string's length */
    u16 lengths[CODES];
    u32 clear = 1u << depth, next = clear + 2, width = depth + 1, held = 0, pending = 0;
    while (done < count) {
        for (; held < width && read < size; held += 8) pending |= (u32)data[read++] << held;
        if (held < width) break;
        u32 code = pending & ((1u << width) - 1);
        pending >>= width;
        held -= width;
        if (code == clear) {
            next = clear + 2;
            width = depth + 1;
            last = 0;
            continue;
        }
        if (last && next < CODES) {
            starts[next] = done - last;
            lengths[next++] = last + 1;
            width += next >= 1u << width && next < CODES;
        }
        if (code == clear + 1 || code >= next) break;
        last = code < clear ? 1 : MIN(lengths[code], count - done);
        if (code < clear) out[done] = code;
        else {
            memcpy(out + done, out + starts[code], last - 1);
            out[done + last - 1] = out[starts[code] + last - 1]; /* may be the first, just written */
        }
        done += last;
    }
    return done;
}

/* Numbers `count` colours by their places in `colors`, which holds `known` of at most 256, and gains
   the new ones while `room` lasts. Others get -1. Returns how many `colors` then holds. */
EXPORT i64 number_colors(const u32 *keys, i64 count, u32 *colors, i64 known, i64 room, i16 *out) {
    i16 places[1024];
    memset(places, -1, sizeof places);
    for (i64 i = -known; i < count; i++) {
        u32 key = i < 0 ? colors[i + known] : keys[i], slot = hash_bits(key, 10);
        while (places[slot] >= 0 && colors[places[slot]] != key) slot = (slot + 1) % 1024;
        if (places[slot] < 0 && i < 0) places[slot] = i + known;
        else if (places[slot] < 0 && known < room) colors[places[slot] = known++] = key;
        if (i >= 0) out[i] = places[slot];
    }
    return known;
}
