/* Tells text, lines and panels from photographs, and measures how well a result keeps them.

   Drawn things sit on runs of exactly equal pixels, which a camera hardly ever makes. Within them,
   how much an error shows depends on how many neighbours are like the pixel, and so will share its
   error, and on the light around it: a faint line on a flat ground shows every level, and a black
   line on white hardly any. Each drawn pixel gets one byte for this, its visibility. */
#include "excess.h"
#include "rows.h"

typedef u8 Four __attribute__((vector_size(16), aligned(1), may_alias)); /* four keys */

typedef struct {
    float by_support[2][9]; /* by the number of like neighbours; the second row is for long runs */
    float by_light[32][32]; /* by the pixel's luma and by the mean around it, each over 8 */
    i64 alike;              /* the most levels by which a like neighbour differs in any channel */
    i64 long_run;           /* equal pixels in a row or a column that make a long run */
} Sight;

INLINE int is_between(int own, int a, int b, int margin) {
    return (own > MIN(a, b) + margin) & (own < MAX(a, b) - margin);
}

/* Writes the visibility, at least 2, of each pixel in a tile that `drawn` marks; `out` starts as
   zeros. `work` holds 7 * (width + 8) zeros. */
EXPORT void pixel_visibility(const u8 *pixels, i64 height, i64 width, i64 channels, const u8 *drawn,
                             const Sight *sight, u32 *work, u8 *restrict out) {
    i64 across = (width + TILE - 1) / TILE, stride = width + 8, enough = sight->long_run;
    u32 *restrict down = work + 6 * stride; /* equal pixels above, in each column */
    for (i64 y = -1; y <= height; y++) {
        u32 *newest = work + (y + 3) % 3 * stride + 1, *restrict lumas = newest + 3 * stride;
        row_keys(pixels + MIN(MAX(y, 0), height - 1) * width * channels, width, channels, 0, newest);
        newest[-1] = newest[0], newest[width] = newest[width - 1];
        for (i64 x = -1; x <= width; x++)
            lumas[x] = (5 * CHANNEL_OF(newest[x], 0) + 10 * CHANNEL_OF(newest[x], 1) + CHANNEL_OF(newest[x], 2)) / 16;
        if (y < 1) continue;
        const u32 *middle = work + (y + 2) % 3 * stride + 1, *luma = middle + 3 * stride;
        const u32 *above = work + (3 + (y + 1) % 3) * stride + 1;
        for (i64 x = 0, start = 0, end = 0; x < width; x += TILE) {
            if (!drawn[(y - 1) / TILE * across + x / TILE]) continue;
            Four own = *(const Four *)(middle + x);
            i4 alike = {-1, -1, -1, -1}, light = {0}, part;
            for (int row = 0; row < 3; row++)
                for (int shift = 0; shift < 3; shift++) {
                    Four other = *(const Four *)(work + row * stride + x + shift);
                    Four below = (Four)(own < other), gap = ((own - other) ^ below) - below;
                    alike -= (i4)(gap > (u8)sight->alike) == 0;
                    memcpy(&part, work + (3 + row) * stride + x + shift, sizeof part), light += part;
                }
            if (end < x) /* the run may have started in tiles that were passed over */
                for (start = x; start > 0 && start > x - enough && middle[start - 1] == middle[x];) start--;
            end = MIN(x + TILE, width);
            for (i64 i = x; i < end; i++) {
                start = middle[i] == middle[i - 1] ? start : i;
                int support = alike[i - x], around = ALPHA_OF(middle[i]) == 255 ? light[i - x] / 9 : (int)luma[i];
                float shows = sight->by_support[MAX(i - start, down[i]) + 1 >= enough][support];
                int level = shows * sight->by_light[luma[i] / 8][around / 8];
                int edge = is_between(luma[i], luma[i - 1], luma[i + 1], sight->alike) |
                           is_between(luma[i], above[i], lumas[i], sight->alike);
                out[(y - 1) * width + i] = visibility_of(MIN(MAX(level, 2), 255), support && !edge);
            }
        }
        for (i64 x = 0; x < width; x++) down[x] = newest[x] == middle[x] ? down[x] + 1 : 0;
    }
}

/* `excess_of` for `count` pairs of pixels; 0 where the visibility is 0. */
EXPORT void excesses(const Limits *limits, const u8 *source, i64 source_channels, const u8 *result,
                     i64 result_channels, const u8 *visibility, i64 count, float *out) {
    for (i64 i = 0; i < count; i++) {
        u32 a = pixel_key(source + i * source_channels, source_channels);
        u32 b = pixel_key(result + i * result_channels, result_channels);
        out[i] = a == b || !visibility[i] ? 0 : excess_of(limits, a, b, visibility[i]);
    }
}

/* Picks colours in order, passing over each that is within its limits of an earlier pick; an opaque
   colour counts only opaque picks. Returns how many it picked, which is at most `most`. */
EXPORT i64 cover(const Limits *limits, const u8 *rgba, const u8 *visibility, i64 count, i64 most,
                 i64 *picks) {
    i64 picked = 0;
    for (i64 i = 0; i < count && picked < most; i++) {
        u32 key = pixel_key(rgba + 4 * i, 4);
        i64 j = picked;
        while (j--) {
            u32 other = pixel_key(rgba + 4 * picks[j], 4);
            if ((ALPHA_OF(key) < 255 || ALPHA_OF(other) == 255) && excess_of(limits, key, other, visibility[i]) <= 1) break;
        }
        if (j < 0) picks[picked++] = i;
    }
    return picked;
}

#define MEMO_BITS 11

/* What a search of the palette found for one colour at one visibility. */
typedef struct {
    u32 key;
    float least; /* no entry leaves a smaller excess */
    i16 entry;   /* the first that leaves just that, or -1 if it is only a bound */
    u8 visibility;
} Closest;

/* A palette as floats, with one row for each channel. Entries that are not opaque lie FAR away. */
typedef float Opaque[3][256];

/* Looks for the entry that leaves the least excess, among those that leave less than `bound`. */
INLINE Closest closest_entry(const Limits *limits, u32 key, u8 visibility, const u8 *palette, i64 k,
                             const Opaque opaque, float bound) {
    Closest best = {key, bound, -1, visibility};
    float levels = is_ink(visibility) ? limits->ink : limits->edge;
    for (i64 first = 0; first < k; first += LANES) {
        /* For an opaque pixel, most entries are ruled out by how far one channel would move. */
        vf moves = splat(0);
        for (int c = 0; c < 3 && ALPHA_OF(key) == 255; c++) {
            vf move = AT(opaque[c] + first) - (float)CHANNEL_OF(key, c);
            moves = vmax(moves, vmax(move, -move));
        }
        for (u32 near = at_most(moves, splat(best.least * levels + 1)); near; near &= near - 1) {
            i64 j = first + __builtin_ctz(near);
            float excess = j < k ? excess_of(limits, key, pixel_key(palette + 4 * j, 4), visibility) : FAR;
            if (excess < best.least) best.least = excess, best.entry = j;
        }
    }
    return best;
}

/* Gives each drawn pixel that its entry leaves beyond its limits the entry that leaves it closest,
   if that is within them or halves the excess: a smaller gain is not worth undoing the dither.
   `palette` holds `k` RGBA colours, of which an opaque pixel may take only the opaque. */
EXPORT void mend(const Limits *limits, const u8 *pixels, i64 channels, const u8 *visibility, i64 count,
                 const u8 *palette, i64 k, u8 *indices) {
    Closest memo[1 << MEMO_BITS] = {{0}}; /* a drawing repeats its colours */
    Opaque opaque;
    for (int j = 0; j < 256; j++)
        for (int c = 0; c < 3; c++) opaque[c][j] = j < k && palette[4 * j + 3] == 255 ? palette[4 * j + c] : FAR;
    for (i64 i = 0; i < count; i++) {
        for (u64 eight; i + 8 < count && (memcpy(&eight, visibility + i, 8), !eight);) i += 8;
        if (!visibility[i]) continue;
        u32 key = pixel_key(pixels + i * channels, channels), own = pixel_key(palette + 4 * indices[i], 4);
        float excess = key == own ? 0 : excess_of(limits, key, own, visibility[i]);
        if (excess <= 1) continue;
        float worthwhile = MAX(excess / 2, 1);
        Closest *found = memo + hash_bits(key ^ (u32)visibility[i] << 24, MEMO_BITS);
        int is_known = found->key == key && found->visibility == visibility[i];
        if (!is_known || (found->entry < 0 && found->least < worthwhile))
            *found = closest_entry(limits, key, visibility[i], palette, k, opaque, worthwhile);
        if (found->least < worthwhile) indices[i] = found->entry;
    }
}
