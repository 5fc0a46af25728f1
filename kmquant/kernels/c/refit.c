/* What refitting a palette needs to know of a picture and its indices.

   From a distance the eye sees means of light, not single pixels. So the picture is taken in squares
   of 2 x 2 and 4 x 4 pixels, and the entries are moved to bring the squares' means, in linear light,
   closer to the source's. That is a linear least-squares problem, which Python solves with a few of
   the passes below. Tiles that hold one index, whose entry stays put, are left out. */
#include "sizes.h"

typedef struct {
    f4 target[4];  /* the source's mean light in each quarter */
    u8 indices[16]; /* quarter by quarter */
    float weights[4];
} Tile;

EXPORT i64 refit_tile_bytes(void) { return sizeof(Tile); }

/* Gathers whole tiles from every `every`-th row of them, and returns how many. A quarter's weight is
   its tile's, times the steepness of lightness there. `movable` marks the entries that may move. */
EXPORT i64 gather_tiles(const u8 *pixels, i64 height, i64 width, i64 channels, const u8 *indices,
                        const u8 *movable, const u8 *tile_weights, const float *linear, double bias,
                        i64 every, void *memory) {
    Tile *tile = memory;
    for (i64 top = 0; top + TILE <= height; top += TILE * every)
        for (i64 left = 0; left + TILE <= width; left += TILE) {
            u32 rows[4];
            for (int y = 0; y < 4; y++) memcpy(rows + y, indices + (top + y) * width + left, 4);
            u32 same = (rows[0] & ENTRY_MASK) * 0x01010101u;
            if (!movable[rows[0] & ENTRY_MASK] && rows[0] == same && rows[1] == same && rows[2] == same && rows[3] == same)
                continue;
            int opaque = 255, weight = tile_weights[top / TILE * ((width + 3) / TILE) + left / TILE];
            for (int q = 0; q < 4; q++) {
                f4 sum = {0};
                for (int i = 0; i < 4; i++) {
                    i64 at = (top + q / 2 * 2 + i / 2) * width + left + q % 2 * 2 + i % 2;
                    const u8 *p = pixels + at * channels;
                    sum += (f4){linear[p[0]], linear[p[1]], linear[p[2]]};
                    tile->indices[4 * q + i] = indices[at];
                    if (channels == 4) opaque &= p[3];
                }
                tile->target[q] = sum *= 0.25f;
                tile->weights[q] = weight / (0.27f * sum[0] + 0.65f * sum[1] + 0.08f * sum[2] + (float)bias);
            }
            tile += opaque == 255;
        }
    return tile - (Tile *)memory;
}

/* Adds to `sums`, for each of `k` entries, the weighted misses of the squares that its pixels lie in. A miss
   is the square's mean of `values` less `aim` times its target. The large square counts for `large`,
   and the small for the rest. The fourth channel of `values` is 1, which makes it sum the weights. */
EXPORT void sum_misses(const void *memory, i64 count, const f4 *values, i64 k, double aim, double large,
                       f4 *sums) {
    f4 parts[256][4] = {0}; /* by the pixel's place in its quarter, so that no sum waits for the last */
    for (const Tile *tile = memory; count--; tile++) {
        f4 misses[4], whole = {0};
        float least = FAR;
        for (int q = 0; q < 4; q++) {
            const u8 *at = tile->indices + 4 * q;
            f4 mean = ((values[at[0]] + values[at[1]]) + (values[at[2]] + values[at[3]])) * 0.25f;
            whole += misses[q] = mean - tile->target[q] * (float)aim;
            least = MIN(least, tile->weights[q]);
        }
        whole *= least * (float)large * 0.25f;
        for (int q = 0; q < 4; q++) {
            f4 miss = whole + misses[q] * (tile->weights[q] * (float)(1 - large));
            for (int i = 0; i < 4; i++) parts[tile->indices[4 * q + i]][i] += miss;
        }
    }
    for (i64 j = 0; j < k; j++) sums[j] += (parts[j][0] + parts[j][1]) + (parts[j][2] + parts[j][3]);
}
