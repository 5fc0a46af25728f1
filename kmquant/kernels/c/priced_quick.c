/* Error diffusion with no search for runs: each pixel takes its nearest entry, unless the entry to
   its left is within a literal's price of that. */
#include "priced.h"

/* Each pixel waits for the one before it, so four rows advance together, each a step behind the
   row above. The result is that of one row at a time. */
#define ROWS 4
#define STEP 64

typedef struct {
    Span span;
    f4 error, above_left;
    int entry, count;
} Row;

EXPORT i64 quick_scratch(i64 width) { return sizeof(Cache) + (width + 1) * sizeof(f4); }

INLINE int quick_pixel(const Mapper *m, const Prices *t, u64 *cache, Row *row, int i, int level,
                       f4 *above) {
    const f4 *entries = m->map.entries;
    f4 wanted = above[1] * t->spread[1] + above[0] * t->spread[2] + row->above_left * t->spread[3];
    wanted = (wanted + span_point(&row->span, i)) + row->error * t->spread[0];
    row->above_left = *above;
    if (row->span.locked[i] >= 0) {
        *above = row->error = (f4){0};
        return row->entry = row->span.locked[i];
    }
    int usable = row->span.usable[i], entry = roughly_nearest(m, cache, wanted, t->per_cell, usable);
    f4 stay = wanted - entries[row->entry], move = wanted - entries[entry];
    float worth = t->price[level] * t->literal_bits;
    entry += (row->entry - entry) & -((total(stay * stay - move * move) < worth) & (row->entry < usable));
    *above = row->error = clamp_colour(wanted - entries[entry], t->limit) * t->strength[level];
    return row->entry = entry;
}

/* `levels` is as for map_copies, and `memory` is quick_scratch(width) zero bytes. */
EXPORT void map_quick(const Mapping *map, const u8 *pixels, i64 height, i64 width, i64 channels,
                      const u8 *levels, const Prices *prices, void *memory, u8 *restrict out) {
    Mapper m;
    start_mapper(&m, map);
    const Prices t = *prices;
    u64 *scratch = memory;
    f4 *errors = (f4 *)(scratch + (1 << CACHE_BITS));
    for (i64 top = 0; top < height; top += ROWS) {
        const u8 *tiles = levels + top / 4 * ((width + 3) / 4);
        Row rows[ROWS];
        for (int r = 0; r < ROWS; r++) {
            rows[r].error = rows[r].above_left = (f4){0};
            rows[r].entry = 0;
        }
        for (i64 lead = 0; lead < width + (ROWS - 1) * STEP; lead += STEP) {
            for (int r = 0; r < ROWS; r++) {
                i64 x = lead - r * STEP, count = x < 0 || top + r >= height ? 0 : MIN(STEP, width - x);
                if ((rows[r].count = count) > 0)
                    load_span(&m, pixels + ((top + r) * width + x) * channels, count, channels, &rows[r].span);
            }
            for (int i = 0; i < STEP; i++)
                for (int r = 0; r < ROWS; r++) {
                    i64 x = lead - r * STEP + i;
                    if (i >= rows[r].count) continue;
                    int entry = quick_pixel(&m, &t, scratch, rows + r, i, tiles[x >> 2], errors + x);
                    out[(top + r) * width + x] = map->ids[entry];
                }
        }
    }
}
