/* Tells text, lines and panels from photographs, and measures how well a result keeps them.

   Drawn things sit on runs of exactly equal pixels, which a camera hardly ever makes. Within them,
   how much an error shows depends on how many neighbours are like the pixel, and so will share its
   error, and on the light around it: a faint line on a plain ground shows every level, and a black
   line on white hardly any. Each drawn pixel gets one byte for this, its visibility. The low bit is
   set if the pixel is ink: the core of a stroke or a panel, and not part of an anti-aliased edge. */
#include "rows.h"

/* For each tile, how many of its pixels equal both their left and right neighbours, and the widest
   range of any channel. `work` holds 4 * (width + 8) numbers. */
EXPORT void tile_runs(const u8 *pixels, i64 height, i64 width, i64 channels, u32 *work, u8 *runs,
                      u8 *ranges) {
    i64 across = (width + TILE - 1) / TILE, padded = across * TILE;
    u32 *restrict keys = work + 1, *restrict equal = work + (width + 8);
    u8 *restrict low = (u8 *)(work + 2 * (width + 8)), *restrict high = (u8 *)(work + 3 * (width + 8));
    for (i64 top = 0; top < height; top += TILE, runs += across, ranges += across) {
        memset(equal, 0, 4 * padded), memset(low, 255, 4 * padded), memset(high, 0, 4 * padded);
        for (i64 y = top; y < top + TILE; y++) { /* the last row and column are repeated */
            row_keys(pixels + MIN(y, height - 1) * width * channels, width, channels, 0, keys);
            keys[-1] = keys[0];
            for (i64 x = width; x <= padded; x++) keys[x] = keys[width - 1];
            for (i64 x = 0; x < padded; x++) equal[x] += (keys[x] == keys[x - 1]) & (keys[x] == keys[x + 1]);
            const u8 *bytes = (const u8 *)keys;
            for (i64 i = 0; i < 4 * padded; i++) low[i] = MIN(low[i], bytes[i]), high[i] = MAX(high[i], bytes[i]);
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
            lumas[x] = (5 * (newest[x] & 255) + 10 * (newest[x] >> 8 & 255) + (newest[x] >> 16 & 255)) / 16;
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
                int support = alike[i - x], around = middle[i] >> 24 == 255 ? light[i - x] / 9 : (int)luma[i];
                float shows = sight->by_support[MAX(i - start, down[i]) + 1 >= enough][support];
                int level = shows * sight->by_light[luma[i] / 8][around / 8];
                int edge = is_between(luma[i], luma[i - 1], luma[i + 1], sight->alike) |
                           is_between(luma[i], above[i], lumas[i], sight->alike);
                out[(y - 1) * width + i] = (MIN(MAX(level, 2), 255) & ~1) | (support && !edge);
            }
        }
        for (i64 x = 0; x < width; x++) down[x] = newest[x] == middle[x] ? down[x] + 1 : 0;
    }
}

typedef struct {
    float seen;      /* the most that the change may show, in grey levels at full visibility */
    float ink, edge; /* the most levels that any channel may move, in ink and elsewhere */
    float tint;      /* the most that a grey's channels may part */
    float thin_colour, wide_colour; /* how much a change of hue shows, at no and at full visibility */
} Limits;

/* How far a pixel has moved, over black or over white, as a multiple of what its limits allow. */
INLINE float excess_of(const Limits *limits, u32 source, u32 result, int visibility) {
    int a = source >> 24, b = result >> 24, low = 255, high = 0;
    float colour = limits->thin_colour + (limits->wide_colour - limits->thin_colour) * visibility * (1.0f / 255);
    float step[3], most = 0, seen = 0;
    for (int c = 0; c < 3; c++) {
        int value = result >> 8 * c & 255;
        step[c] = (value * b - (int)(source >> 8 * c & 255) * a) * (1.0f / 255);
        low = MIN(low, value), high = MAX(high, value);
    }
    for (int white = 0; white <= (a != b); white++) {
        float red = step[0] - white * (b - a), green = step[1] - white * (b - a), blue = step[2] - white * (b - a);
        float grey = 0.28f * red + 0.64f * green + 0.08f * blue;
        float red_green = colour * (red - green), blue_yellow = colour * 0.75f * (blue - grey);
        seen = MAX(seen, grey * grey + red_green * red_green + blue_yellow * blue_yellow);
        most = MAX(most, MAX(ABS(red), MAX(ABS(green), ABS(blue))));
    }
    float excess = __builtin_sqrtf(seen) * visibility / (255 * limits->seen);
    excess = MAX(excess, most / (visibility & 1 ? limits->ink : limits->edge));
    int is_grey = (source & 0xffff) == (source >> 8 & 0xffff);
    return is_grey ? MAX(excess, (high - low) * b / (255 * limits->tint)) : excess;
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
            if ((key >> 24 < 255 || other >> 24 == 255) && excess_of(limits, key, other, visibility[i]) <= 1) break;
        }
        if (j < 0) picks[picked++] = i;
    }
    return picked;
}

/* Gives each drawn pixel that its entry leaves beyond its limits the entry that leaves it closest,
   if that is within them or halves the excess: a smaller gain is not worth undoing the dither.
   `palette` holds `k` RGBA colours, of which an opaque pixel may take only the opaque. */
EXPORT void mend(const Limits *limits, const u8 *pixels, i64 channels, const u8 *visibility, i64 count,
                 const u8 *palette, i64 k, u8 *indices) {
    float furthest = MAX(limits->ink, limits->edge);
    for (i64 i = 0; i < count; i++) {
        for (u64 eight; i + 8 < count && (memcpy(&eight, visibility + i, 8), !eight);) i += 8;
        if (!visibility[i]) continue;
        u32 key = pixel_key(pixels + i * channels, channels), own = pixel_key(palette + 4 * indices[i], 4);
        float least = key == own ? 0 : excess_of(limits, key, own, visibility[i]);
        if (least <= 1) continue;
        least = MAX(least / 2, 1);
        for (i64 j = 0; j < k; j++) {
            u32 other = pixel_key(palette + 4 * j, 4);
            int green = (int)(other >> 8 & 255) - (int)(key >> 8 & 255);
            if (key >> 24 == 255 && (other >> 24 < 255 || ABS(green) > least * furthest)) continue;
            float excess = excess_of(limits, key, other, visibility[i]);
            if (excess < least) least = excess, indices[i] = j;
        }
    }
}
