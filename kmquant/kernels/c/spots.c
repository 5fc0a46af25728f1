/* The two terms of a result's worst spot. Both pass over a lone pixel in a busy place. */
#include "excess.h"
#include "rows.h"

#define WINDOW 16 /* the side of the squares in which marks are counted */

typedef struct {
    i64 spared;       /* the marks of a square that may always be beyond their limits */
    float share;      /* and the share of its marks that may be */
    float lone_limit; /* how many times its limits any one pixel may move */
} Sparing;

/* The excess of the worst of `count` marks that is not spared. It reorders them. */
static float first_unspared(float *excesses, int count, int spared) {
    for (int i = 0; i <= spared && i < count; i++)
        for (int j = i + 1; j < count; j++) {
            float greater = MAX(excesses[i], excesses[j]);
            excesses[j] = MIN(excesses[i], excesses[j]);
            excesses[i] = greater;
        }
    return spared < count ? excesses[spared] : 0;
}

/* The excess that each square's marks share. A mark is a drawn pixel that has changed, or that
   differs from the one to its left: so a word counts the same on any amount of plain ground.
   It is written to the one of `tiles` whose pixel moved most, and they start as zeros. A square
   that is within its limits, and is not the worst so far, may be given less than it has. */
EXPORT void worst_marks(const Limits *limits, const Sparing *sparing, const u8 *source, i64 source_channels,
                        const u8 *result, i64 result_channels, const u8 *visibility, i64 height, i64 width,
                        float *tiles) {
    float floor = 0, bounds[256];
    excess_per_level(limits, bounds);
    for (i64 top = 0; top < height; top += WINDOW)
        for (i64 left = 0; left < width; left += WINDOW) {
            float excesses[WINDOW * WINDOW]; /* only those above the floor */
            int marks = 0, count = 0;
            float peak = 0;
            i64 peak_tile = 0;
            for (i64 y = top; y < MIN(top + WINDOW, height); y++) {
                static const u8 undrawn[WINDOW];
                i64 start = y * width + left, end = start + MIN(WINDOW, width - left);
                if (end - start == WINDOW && !memcmp(visibility + start, undrawn, WINDOW)) continue;
                u32 before = pixel_key(source + (start - (left > 0)) * source_channels, source_channels);
                for (i64 i = start; i < end; i++) {
                    u32 own = pixel_key(source + i * source_channels, source_channels);
                    u32 shown = pixel_key(result + i * result_channels, result_channels);
                    marks += visibility[i] && (own != shown || own != before);
                    before = own;
                    if (own == shown || !visibility[i]) continue;
                    if (excess_at_most(bounds, own, shown, visibility[i]) <= floor) continue;
                    float excess = excess_of(limits, own, shown, visibility[i]);
                    if (excess > peak) {
                        peak = excess;
                        peak_tile = y / TILE * ((width + TILE - 1) / TILE) + (i - y * width) / TILE;
                    }
                    if (excess > floor) excesses[count++] = excess;
                }
            }
            int spared = MAX(sparing->spared, (int)(marks * sparing->share));
            float shared = count > spared ? first_unspared(excesses, count, spared) : 0;
            if (peak) tiles[peak_tile] = MAX(shared, peak / sparing->lone_limit);
            if (peak) floor = MIN(MAX(floor, tiles[peak_tile]), 1);
        }
}

/* The mean of four pixels, in which each colour counts by its opacity. */
static u32 mean_of(const u32 *keys) {
    u32 alphas = 0, mean = 0;
    for (int i = 0; i < 4; i++) alphas += ALPHA_OF(keys[i]);
    for (int c = 0; c < 3 && alphas; c++) {
        u32 sum = alphas / 2;
        for (int i = 0; i < 4; i++) sum += CHANNEL_OF(keys[i], c) * ALPHA_OF(keys[i]);
        mean |= sum / alphas << 8 * c;
    }
    return mean | (alphas + 2) / 4 << 24;
}

/* Writes a picture at half its size, as RGBA keys. An odd last row or column is repeated.
   `work` holds 2 * (width + 1) numbers. */
EXPORT void halve(const u8 *pixels, i64 height, i64 width, i64 channels, u32 *work, u32 *restrict out) {
    const u32 alternate = 0x00ff00ff; /* two channels, with room for their sums */
    u32 *restrict upper = work, *restrict lower = work + width + 1;
    i64 across = (width + 1) / 2;
    for (i64 y = 0; y < height; y += 2, out += across) {
        row_keys(pixels + y * width * channels, width, channels, 0, upper);
        row_keys(pixels + MIN(y + 1, height - 1) * width * channels, width, channels, 0, lower);
        upper[width] = upper[width - 1];
        lower[width] = lower[width - 1];
        for (i64 x = 0; x < across; x++) {
            u32 a = upper[2 * x], b = upper[2 * x + 1], c = lower[2 * x], d = lower[2 * x + 1];
            u32 even = (a & alternate) + (b & alternate) + (c & alternate) + (d & alternate) + 0x20002;
            u32 odd = (a >> 8 & alternate) + (b >> 8 & alternate) + (c >> 8 & alternate) + (d >> 8 & alternate) + 0x20002;
            out[x] = (even >> 2 & alternate) | (odd >> 2 & alternate) << 8;
        }
        /* That plain mean is right unless both the colours and the opacities differ. */
        for (i64 x = 0; x < across && channels == 4; x++) {
            if (ALPHA_OF(out[x]) == 255) continue;
            const u32 keys[] = {upper[2 * x], upper[2 * x + 1], lower[2 * x], lower[2 * x + 1]};
            u32 differing = (keys[0] ^ keys[1]) | (keys[0] ^ keys[2]) | (keys[0] ^ keys[3]);
            if (differing & ALPHA_MASK && differing & RGB_MASK) out[x] = mean_of(keys);
        }
    }
}

typedef struct {
    float curve[256]; /* from a stored sample to linear light */
    /* The weights of squared errors of lightness: in a pixel, in a cell of 2 x 2, and in a line that
       runs through three cells. The contrast nearby hides these, and `masking` says how fast. */
    float pixel, cell, line, masking;
    float broad[3];   /* the same for the mean of nine cells: lightness, red-green and blue-yellow */
    float brightness; /* how much more all of them show on white than on black */
} Eye;

enum { LIGHTNESS, MISSES, FINE = MISSES + 3, CONTRAST, LEVEL, UPRIGHT, SPARE, PLANES };
enum { LUMAS = 3, CELL_ROWS = LUMAS + 4 }; /* three rows of light, and the lumas of the four corners */

/* One row as it shows over a grey `ground`, as keys. An odd last pixel is repeated. */
INLINE void read_row(const u8 *pixels, i64 width, i64 channels, u32 ground, u32 *restrict keys) {
    row_keys(pixels, width, channels, 0, keys);
    keys[width] = keys[width - 1];
    u32 all = ALPHA_MASK;
    for (i64 x = 0; x < width; x++) all &= keys[x];
    for (i64 x = 0; x <= width && all != ALPHA_MASK; x++) {
        u32 alpha = ALPHA_OF(keys[x]), shown = 0;
        for (int c = 0; c < 3; c++) {
            u32 mixed = CHANNEL_OF(keys[x], c) * alpha + ground * (255 - alpha) + 128;
            shown |= (mixed + (mixed >> 8)) >> 8 << 8 * c; /* which divides by 255, and rounds */
        }
        keys[x] = shown;
    }
}

INLINE float luma_of(u32 key) {
    return (i32)(7 * CHANNEL_OF(key, 0) + 16 * CHANNEL_OF(key, 1) + 2 * CHANNEL_OF(key, 2)) * (1.0f / 25);
}

/* For each 2 x 2 cell in two such rows: its mean linear light, and its lumas. */
INLINE void read_cells(const Eye *eye, const u32 *upper, const u32 *lower, i64 columns, i64 stride, float *restrict out) {
    for (int row = 0; row < 2; row++) {
        const u32 *keys = row ? lower : upper;
        float *restrict left = out + (LUMAS + 2 * row) * stride, *restrict right = left + stride;
        for (i64 x = 0; x < columns; x++) {
            left[x] = luma_of(keys[2 * x]);
            right[x] = luma_of(keys[2 * x + 1]);
        }
    }
    float light[3] = {0};
    for (i64 x = 0; x < columns; x++, upper += 2, lower += 2) {
        int repeats = x && !memcmp(upper, upper - 2, 8) && !memcmp(lower, lower - 2, 8);
        for (int c = 0; c < 3 && !repeats; c++) {
            const float *curve = eye->curve;
            float top = curve[CHANNEL_OF(upper[0], c)] + curve[CHANNEL_OF(upper[1], c)];
            light[c] = (top + curve[CHANNEL_OF(lower[0], c)] + curve[CHANNEL_OF(lower[1], c)]) / 4;
        }
        for (int c = 0; c < 3; c++) out[c * stride + x] = light[c];
    }
}

/* Lightness, red-green and blue-yellow, on which black to white spans 255. */
INLINE void opponents(const float *light, i64 stride, vf *out) {
    vf r = AT(light), g = AT(light + stride), b = AT(light + 2 * stride);
    vf l = 325.0f * rough_cube_root(0.30f * r + 0.622f * g + 0.078f * b + 0.01f);
    vf m = 325.0f * rough_cube_root(0.23f * r + 0.692f * g + 0.078f * b + 0.01f);
    vf s = 325.0f * rough_cube_root(0.2434f * r + 0.2048f * g + 0.5518f * b + 0.01f);
    out[0] = (l + m) * 0.5f;
    out[1] = l - m;
    out[2] = s - out[0];
}

/* The mean of each 3 x 3 square, with the edges repeated. `to` may be `from`. */
static void blur(const float *from, i64 rows, i64 columns, i64 stride, float *restrict spare, float *to) {
    for (i64 y = 0; y < rows; y++) {
        const float *in = from + y * stride;
        float *sum = spare + y * stride;
        for (i64 x = 1; x < columns - 1; x++) sum[x] = in[x - 1] + in[x] + in[x + 1];
        sum[0] = 2 * in[0] + in[MIN(1, columns - 1)];
        sum[columns - 1] = 2 * in[columns - 1] + in[MAX(columns - 2, 0)];
    }
    for (i64 y = 0; y < rows; y++) {
        const float *above = spare + MAX(y - 1, 0) * stride, *below = spare + MIN(y + 1, rows - 1) * stride;
        for (i64 x = 0; x < columns; x++) to[y * stride + x] = (above[x] + spare[y * stride + x] + below[x]) * (1.0f / 9);
    }
}

EXPORT i64 patch_scratch(i64 height, i64 width) { return (PLANES * ((height + 1) / 2) + 2 * CELL_ROWS + 4) * (width / 2 + 17); }

/* For each cell, the square of how much the patch of a few pixels around it shows, over a grey
   `ground`. `work` is patch_scratch zeros. */
EXPORT void patches(const Eye *eye, const u8 *source, i64 source_channels, const u8 *result,
                    i64 result_channels, i64 height, i64 width, i64 ground, float *work, float *out) {
    i64 rows = (height + 1) / 2, columns = (width + 1) / 2, stride = width / 2 + 17;
    float *plane[PLANES], *rest = work + PLANES * rows * stride, *cells[] = {rest, rest + CELL_ROWS * stride};
    u32 *keys = (u32 *)(rest + 2 * CELL_ROWS * stride);
    for (int p = 0; p < PLANES; p++) plane[p] = work + p * rows * stride;
    for (i64 y = 0; y < rows; y++) {
        for (int side = 0; side < 2; side++) {
            i64 channels = side ? result_channels : source_channels;
            const u8 *upper = (side ? result : source) + 2 * y * width * channels;
            read_row(upper, width, channels, ground, keys);
            read_row(upper + (2 * y + 1 < height) * width * channels, width, channels, ground, keys + 2 * stride);
            read_cells(eye, keys, keys + 2 * stride, columns, stride, cells[side]);
        }
        for (i64 x = 0, at = y * stride; x < columns; x += LANES, at += LANES) {
            vf before[3], after[3], miss[4], squares = {0};
            opponents(cells[0] + x, stride, before);
            opponents(cells[1] + x, stride, after);
            for (int a = 0; a < 3; a++) AT(plane[MISSES + a] + at) = after[a] - before[a];
            for (int i = 0; i < 4; i++) {
                miss[i] = AT(cells[1] + (LUMAS + i) * stride + x) - AT(cells[0] + (LUMAS + i) * stride + x);
                squares += miss[i] * miss[i];
            }
            AT(plane[LIGHTNESS] + at) = before[0];
            AT(plane[FINE] + at) = eye->pixel / 4 * squares + eye->cell * (after[0] - before[0]) * (after[0] - before[0]);
            AT(plane[LEVEL] + at) = (miss[0] + miss[1] - miss[2] - miss[3]) * (1.0f / 12);
            AT(plane[UPRIGHT] + at) = (miss[0] - miss[1] + miss[2] - miss[3]) * (1.0f / 12);
        }
    }
    /* Contrast is averaged as its root, so that one edge nearby hides less than grain all round. */
    float *contrast = plane[CONTRAST];
    blur(plane[LIGHTNESS], rows, columns, stride, plane[SPARE], contrast);
    for (i64 i = 0; i < rows * stride; i++) contrast[i] = __builtin_sqrtf(__builtin_fabsf(contrast[i] - plane[LIGHTNESS][i]));
    blur(contrast, rows, columns, stride, plane[SPARE], contrast);
    for (int p = MISSES; p <= CONTRAST; p++) blur(plane[p], rows, columns, stride, plane[SPARE], plane[p]);
    for (i64 y = 0; y < rows; y++) {
        float *restrict shows = out + y * columns;
        i64 up = y ? -stride : 0, down = y + 1 < rows ? stride : 0;
        for (i64 x = 0, at = y * stride; x < columns; x++, at++) {
            const float *h = plane[LEVEL] + at, *v = plane[UPRIGHT] + at;
            float level = h[-1] + h[0] + h[1], upright = v[up] + v[0] + v[down];
            float hidden = 1 + eye->masking * contrast[at] * contrast[at];
            float sum = (plane[FINE][at] + eye->line * (level * level + upright * upright)) / (hidden * hidden);
            for (int a = 0; a < 3; a++) sum += eye->broad[a] * plane[MISSES + a][at] * plane[MISSES + a][at];
            shows[x] = sum * (1 + eye->brightness / 255 * plane[LIGHTNESS][at]);
        }
    }
}
