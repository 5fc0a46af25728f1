/* Error diffusion that follows GIF's coder as it goes; lzw.h says how that works.

   A pixel is free if the string so far goes on with it in the coder's table, and costs a code if it
   ends the string. So each pixel weighs the entries that continue the string against its nearest
   entry plus a price. In an animation the transparent index is one more choice, whose colour is
   whatever the screen shows there. */
#include "lzw.h"
#include "motion.h"
#include "priced.h"

#define KEEP 256  /* the symbol of the transparent index; the others are entries */
#define ROOTS 257 /* the strings of one symbol, which are numbered by it */

typedef struct {
    u16 child, sibling, symbol; /* no longer string is numbered 0, so that ends a list */
} String;

typedef struct {
    String strings[ROOTS + STRINGS];
    int count, current;
} Coder;

EXPORT i64 lzw_scratch(i64 width) { return sizeof(Cache) + (width + 1) * sizeof(f4); }

INLINE int continuation(const Coder *coder, int symbol) {
    int next = coder->strings[coder->current].child;
    while (next && coder->strings[next].symbol != symbol) next = coder->strings[next].sibling;
    return next;
}

INLINE void forget(Coder *coder) {
    memset(coder->strings, 0, ROOTS * sizeof(String));
    coder->count = ROOTS;
}

/* Ends the current string, and starts the next with `symbol`. */
INLINE void start_string(Coder *coder, int symbol) {
    String *ended = coder->strings + coder->current;
    if (coder->count == ROOTS + STRINGS) forget(coder);
    else {
        coder->strings[coder->count] = (String){0, ended->child, symbol};
        ended->child = coder->count++;
    }
    coder->current = symbol;
}

INLINE float distance(f4 a, f4 b) { return total((a - b) * (a - b)); }

/* Dithers the `box` (top, bottom, left, right) of a frame. `out` holds the indices on the screen, and
   takes the new ones; `drawn` is set where a pixel is written as its own index. `freedom` is from
   find_motion, or null for a first frame. Leaving a pixel alone earns `discount` of the price, as
   it makes later strings longer. `memory` is lzw_scratch(width) zero bytes. */
EXPORT void map_lzw(const Mapping *map, const u8 *pixels, i64 height, i64 width, i64 channels,
                    const u8 *levels, const Prices *prices, const i64 *box, const u8 *freedom,
                    double discount, void *memory, u8 *out, u8 *drawn) {
    (void)height;
    Mapper m;
    Span span;
    Coder coder;
    start_mapper(&m, map);
    forget(&coder);
    coder.current = -1;
    const f4 *entries = map->entries;
    f4 *errors = (f4 *)((u64 *)memory + (1 << CACHE_BITS));
    int entry_of[256] = {0}, clear = -1;
    for (int e = 0; e < map->count; e++) {
        entry_of[map->ids[e]] = e;
        if (entries[e][3] == 0) clear = e;
    }
    for (i64 y = box[0]; y < box[1]; y++) {
        const u8 *tiles = levels + y / TILE * ((width + TILE - 1) / TILE);
        f4 error = {0}, above_left = {0};
        for (i64 x = box[2], loaded = x - SPAN; x < box[3]; x++) {
            i64 at = y * width + x;
            int state = freedom ? freedom[at] : MOVES, level = tiles[x / TILE];
            int shown = freedom ? entry_of[out[at]] : clear, entry = shown, symbol = KEEP, next = 0;
            f4 wanted = errors[x + 1] * prices->spread[1] + errors[x] * prices->spread[2] +
                        above_left * prices->spread[3] + error * prices->spread[0];
            above_left = errors[x];
            if (state != STAYS && x - loaded >= SPAN)
                load_span(&m, pixels + at * channels, MIN(SPAN, box[3] - x), channels, &span), loaded = x;

            if (state == STAYS || span.locked[x - loaded] >= 0) {
                if (state != STAYS) entry = span.locked[x - loaded];
                if (entry != shown && entry != clear) symbol = entry;
                if (coder.current >= 0 && !(next = continuation(&coder, symbol)) && symbol == KEEP &&
                    (next = continuation(&coder, entry)))
                    symbol = entry;
                error = (f4){0};
            } else {
                int usable = span.usable[x - loaded];
                if (prices->strength[level][0] == 0) wanted = (f4){0}; /* nor is any error taken in */
                wanted += span_point(&span, x - loaded);
                entry = roughly_nearest(&m, memory, wanted, prices->per_cell, usable);
                float price = prices->price[level], least = distance(wanted, entries[entry]) + price;
                float keeping = FAR;
                if (shown == entry || (state == STIRS && shown < usable))
                    keeping = distance(wanted, entries[shown]) - (float)discount * price;
                if (keeping + price <= least) least = keeping + price;
                else if (entry != clear) symbol = entry;
                int other = coder.current < 0 ? 0 : coder.strings[coder.current].child;
                for (; other; other = coder.strings[other].sibling) {
                    int s = coder.strings[other].symbol;
                    float cost = s == KEEP ? keeping : s < usable ? distance(wanted, entries[s]) : FAR;
                    if (cost <= least) {
                        least = cost;
                        symbol = s;
                        next = other;
                    }
                }
                entry = symbol < KEEP ? symbol : keeping < FAR ? shown : entry;
                if (!next && coder.current >= 0) next = continuation(&coder, symbol);
                error = clamp_colour(wanted - entries[entry], prices->limit) * prices->strength[level];
            }
            errors[x] = error;
            out[at] = map->ids[entry];
            drawn[at] = symbol != KEEP;
            if (next) coder.current = next;
            else if (coder.current < 0) coder.current = symbol;
            else start_string(&coder, symbol);
        }
    }
}
