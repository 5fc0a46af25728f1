/* Finds what has moved since each part of the screen was drawn.

   A tile is compared with the source that it was last drawn from, not with the frame before, so a
   slow fade cannot creep past unnoticed. Its differences must be small one by one, and smaller
   still on average, since noise cancels out where a change of tone does not. */
#include "mapping.h"
#include "motion.h"

typedef struct {
    float peak[256]; /* by texture level: the most that a sample may differ in a tile that stays */
    float mean[256]; /* the most that a channel's mean may differ there */
    float stir[256]; /* the most that a sample may differ in a pixel that stirs */
} Tolerances;

INLINE int difference(u32 a, u32 b, int channel) {
    return (int)CHANNEL_OF(a, channel) - (int)CHANNEL_OF(b, channel);
}

/* Gives each pixel its freedom. `drawn` holds the colours that the screen was drawn from, and is
   brought up to date. A locked colour is always exact. */
EXPORT void find_motion(const Mapping *map, const u8 *pixels, i64 height, i64 width, i64 channels,
                        const u8 *levels, const Tolerances *limits, u32 *drawn, u8 *out) {
    Mapper m;
    start_mapper(&m, map);
    for (i64 top = 0; top < height; top += TILE)
        for (i64 left = 0; left < width; left += TILE) {
            int level = *levels++, count = 0, fresh = 0;
            i64 at[TILE * TILE];
            u32 keys[TILE * TILE];
            for (i64 y = top; y < MIN(top + TILE, height); y++)
                for (i64 x = left; x < MIN(left + TILE, width); x++, count++) {
                    at[count] = y * width + x;
                    keys[count] = pixel_key(pixels + at[count] * channels, channels);
                    fresh |= keys[count] != drawn[at[count]];
                    out[at[count]] = STAYS;
                }
            if (!fresh) continue;

            int peaks[TILE * TILE], sums[3] = {0}, calm = 1;
            for (int i = 0; i < count; i++) {
                peaks[i] = difference(keys[i], drawn[at[i]], 3) ? 256 : 0;
                for (int c = 0; c < 3; c++) {
                    int step = difference(keys[i], drawn[at[i]], c);
                    sums[c] += step;
                    peaks[i] = MAX(peaks[i], ABS(step));
                }
                calm &= peaks[i] <= limits->peak[level];
            }
            for (int c = 0; c < 3; c++) calm &= ABS(sums[c]) <= count * limits->mean[level];
            for (int i = 0; i < count; i++) {
                if (keys[i] == drawn[at[i]]) continue;
                int locked = map->locks && m.entry[lock_slot(&m, keys[i])] >= 0;
                if (calm && !locked) continue;
                out[at[i]] = locked || peaks[i] > limits->stir[level] ? MOVES : STIRS;
                drawn[at[i]] = keys[i];
            }
        }
}
