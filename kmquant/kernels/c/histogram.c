/* Colour bins in a hash table, so that k-means sees thousands of weighted points and not millions
   of pixels. Colours that agree in the bits of a mask share a bin, which keeps their true sums. When
   the table fills, Python moves its bins into one with a coarser mask and carries on.
   Sums are integers, so the order of merging cannot matter. */
#include "rows.h"
#include "visibility.h"

enum { COUNT, WEIGHT, RED, GREEN, BLUE, ALPHA, SOLIDS, VISIBILITY, FIELDS }; /* all but the last are sums */

#define PIECE 1024
#define LONG_RUN 8

typedef struct {
    i32 *slots; /* 2^bits bin numbers from 1; 0 is free */
    u32 *keys;
    i64 *sums;
    i64 bits, capacity, used;
    i64 mask; /* the bits of a colour that choose its bin */
} Bins;

/* The sums of a colour's bin, or NULL if it needs a new one and none is left.
   Transparent, translucent and opaque colours never share a bin. */
INLINE i64 *bin_of(Bins *bins, u32 key) {
    if (ALPHA_OF(key) == 255) key &= bins->mask | ALPHA_MASK;
    else if (key) key = MAX(key & bins->mask, (key & bins->mask & RGB_MASK) | 1u << 24);
    u32 slot = hash_bits(key, bins->bits);
    for (i32 bin; (bin = bins->slots[slot]); slot = (slot + 1) & ((1u << bins->bits) - 1))
        if (bins->keys[bin - 1] == key) return bins->sums + (bin - 1) * FIELDS;
    if (bins->used == bins->capacity) return 0;
    bins->keys[bins->used] = key;
    bins->slots[slot] = ++bins->used;
    return memset(bins->sums + (bins->used - 1) * FIELDS, 0, FIELDS * sizeof(i64));
}

INLINE void add_run(i64 *sums, u32 key, i64 count, i64 weight) {
    sums[COUNT] += count;
    sums[WEIGHT] += weight;
    weight *= ALPHA_OF(key);
    sums[RED] += weight * CHANNEL_OF(key, 0);
    sums[GREEN] += weight * CHANNEL_OF(key, 1);
    sums[BLUE] += weight * CHANNEL_OF(key, 2);
    sums[ALPHA] += weight;
}

/* Bins pixels from `start` on. Returns the pixel at which it stopped for want of bins, or else the
   pixel count. Without `tiles`, every pixel weighs 1. With them, a pixel has its tile's weight or, if
   it has some `visibility`, that entry of `table`; one in a long run of equal pixels weighs `in_run`.
   A bin counts its solid pixels, and keeps the `most_visible` of all. */
EXPORT i64 bin_pixels(Bins *shared, const u8 *pixels, i64 height, i64 width, i64 channels,
                      const u8 *tiles, const u8 *visibility, const u8 *table, i64 in_run, i64 start) {
    Bins bins = *shared;
    u32 keys[PIECE];
    i64 at = start;
    while (at < height * width) {
        i64 y = at / width, left = at % width / PIECE * PIECE, size = MIN(PIECE, width - left);
        i64 first = y * width + left;
        const u8 *weights = tiles ? tiles + y / TILE * ((width + TILE - 1) / TILE) + left / TILE : 0;
        row_keys(pixels + first * channels, size, channels, 0, keys);
        for (i64 x = at - first, end; x < size; x = end) {
            i64 *sums = bin_of(&bins, keys[x]);
            if (!sums) return *shared = bins, first + x;
            end = run_end(keys, x, size);
            i64 weight = tiles ? in_run * (end - x) : end - x;
            if (tiles && end - x < LONG_RUN) {
                weight = 0;
                for (i64 i = x; i < end; i++)
                    weight += visibility && visibility[first + i] ? table[visibility[first + i]] : weights[i / TILE];
            }
            add_run(sums, keys[x], end - x, weight);
            if (!visibility) continue;
            u8 most = sums[VISIBILITY];
            u16 solids = 0;
            for (i64 i = first + x; i < first + end; i++) {
                while (i + 8 < first + end && !eight_at(visibility + i)) i += 8;
                most = most_visible(most, visibility[i]);
                solids += is_solid(visibility[i]);
            }
            sums[VISIBILITY] = most;
            sums[SOLIDS] += solids;
        }
        at = first + size;
    }
    return *shared = bins, at;
}

/* Adds finer bins. Returns how many found room. */
EXPORT i64 bin_bins(Bins *bins, const u32 *keys, const i64 *sums, i64 count) {
    for (i64 i = 0; i < count; i++) {
        i64 *into = bin_of(bins, keys[i]);
        if (!into) return i;
        for (int f = 0; f < VISIBILITY; f++) into[f] += sums[i * FIELDS + f];
        into[VISIBILITY] = most_visible(into[VISIBILITY], sums[i * FIELDS + VISIBILITY]);
    }
    return count;
}
