/* Colour bins in a hash table, so that k-means sees thousands of weighted points and not millions
   of pixels. Colours that agree in the bits of a mask share a bin, which keeps their true sums. When
   the table fills, Python moves its bins into one with a coarser mask and carries on.
   Sums are integers, so the order of merging cannot matter. */
#include "sizes.h"

enum { COUNT, WEIGHT, RED, GREEN, BLUE, ALPHA, FIELDS };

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
    if (key >> 24 == 255) key &= bins->mask | 0xff000000;
    else if (key) key = MAX(key & bins->mask, (key & bins->mask & 0xffffff) | 1u << 24);
    u32 slot = hash_bits(key, bins->bits);
    for (i32 bin; (bin = bins->slots[slot]); slot = (slot + 1) & ((1u << bins->bits) - 1))
        if (bins->keys[bin - 1] == key) return bins->sums + (bin - 1) * FIELDS;
    if (bins->used == bins->capacity) return 0;
    bins->keys[bins->used] = key;
    bins->slots[slot] = ++bins->used;
    return memset(bins->sums + (bins->used - 1) * FIELDS, 0, FIELDS * sizeof(i64));
}

INLINE i64 bin_pixels_in(const int channels, Bins *bins, const u8 *pixels, i64 height, i64 width,
                         const u8 *weights, i64 start) {
    for (i64 y = start / width, x = start % width; y < height; y++, x = 0)
        for (; x < width; x++) {
            const u8 *p = pixels + (y * width + x) * channels;
            i64 alpha = channels == 4 ? p[3] : 255;
            i64 *sums = bin_of(bins, pixel_key(p, channels));
            if (!sums) return y * width + x;
            i64 weight = weights ? weights[y / TILE * ((width + TILE - 1) / TILE) + x / TILE] : 1;
            sums[COUNT]++, sums[WEIGHT] += weight;
            weight *= alpha;
            sums[RED] += weight * p[0], sums[GREEN] += weight * p[1], sums[BLUE] += weight * p[2];
            sums[ALPHA] += weight;
        }
    return height * width;
}

/* Bins pixels from `start` on, with one weight for each 4 x 4 tile (or none).
   Returns the pixel at which it stopped for want of bins, or the pixel count. */
EXPORT i64 bin_pixels(Bins *bins, const u8 *pixels, i64 height, i64 width, i64 channels,
                      const u8 *weights, i64 start) {
    Bins local = *bins;
    i64 stop = channels == 4 ? bin_pixels_in(4, &local, pixels, height, width, weights, start)
                             : bin_pixels_in(3, &local, pixels, height, width, weights, start);
    *bins = local;
    return stop;
}

/* Adds finer bins. Returns how many found room. */
EXPORT i64 bin_bins(Bins *bins, const u32 *keys, const i64 *sums, i64 count) {
    for (i64 i = 0; i < count; i++) {
        i64 *into = bin_of(bins, keys[i]);
        if (!into) return i;
        for (int f = 0; f < FIELDS; f++) into[f] += sums[i * FIELDS + f];
    }
    return count;
}
