/* A clean ground is made of runs of exactly equal pixels, which a camera hardly ever makes. */
#include "rows.h"

/* For each tile, how many of its pixels equal both their left and right neighbours, and the widest
   range of any channel. `work` holds 4 * (width + 8) numbers. */
EXPORT void tile_runs(const u8 *pixels, i64 height, i64 width, i64 channels, u32 *work, u8 *runs,
                      u8 *ranges) {
    i64 across = (width + TILE - 1) / TILE, padded = across * TILE;
    u32 *restrict keys = work + 1, *restrict equal = work + (width + 8);
    u8 *restrict low = (u8 *)(work + 2 * (width + 8)), *restrict high = (u8 *)(work + 3 * (width + 8));
    for (i64 top = 0; top < height; top += TILE, runs += across, ranges += across) {
        memset(equal, 0, 4 * padded);
        memset(low, 255, 4 * padded);
        memset(high, 0, 4 * padded);
        for (i64 y = top; y < top + TILE; y++) { /* the last row and column are repeated */
            row_keys(pixels + MIN(y, height - 1) * width * channels, width, channels, 0, keys);
            keys[-1] = keys[0];
            for (i64 x = width; x <= padded; x++) keys[x] = keys[width - 1];
            for (i64 x = 0; x < padded; x++) equal[x] += (keys[x] == keys[x - 1]) & (keys[x] == keys[x + 1]);
            const u8 *bytes = (const u8 *)keys;
            for (i64 i = 0; i < 4 * padded; i++) {
                low[i] = MIN(low[i], bytes[i]);
                high[i] = MAX(high[i], bytes[i]);
            }
        }
        for (i64 t = 0; t < across; t++) {
            const u8 *l = low + 16 * t, *h = high + 16 * t;
            runs[t] = equal[4 * t] + equal[4 * t + 1] + equal[4 * t + 2] + equal[4 * t + 3];
            ranges[t] = 0;
            if (runs[t] == TILE * TILE && !memcmp(l, h, 4)) continue;
            for (int c = 0; c < 4; c++) {
                int most = MAX(MAX(h[c], h[4 + c]), MAX(h[8 + c], h[12 + c]));
                int fewest = MIN(MIN(l[c], l[4 + c]), MIN(l[8 + c], l[12 + c]));
                ranges[t] = MAX(ranges[t], most - fewest);
            }
        }
    }
}
