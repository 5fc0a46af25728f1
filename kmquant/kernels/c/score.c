/* The per-pixel work of SSIMULACRA2 (Sneyers, 2022).

   The metric halves both images five times. At each scale it takes them to the XYB colour space and
   compares local means and variances, as SSIM does, and counts edges that were added or lost.
   Python weighs the sums into one score.

   Most of a screenshot does not change, and has no error at all. So a picture is cut into cells of
   two rows, and Python says which of them each pass has to work on. */
#include "rows.h"

#define RADIUS 5
#define TAPS (2 * RADIUS + 1)
#define EACH_VECTOR(x) for (int x = 0; x < SCORE_CELL; x += LANES)

typedef float Row[SCORE_CELL]; /* one row of a cell */

/* One row of a cell as keys. Beyond the `count` pixels that it has, the last is repeated. */
INLINE void read_keys(const u8 *pixels, i64 count, const i64 channels, u32 *keys) {
    if (count == SCORE_CELL) row_keys(pixels, SCORE_CELL, channels, 0, keys);
    else
        for (int x = 0; x < SCORE_CELL; x++) keys[x] = pixel_key(pixels + MIN(x, count - 1) * channels, channels);
}

/* For each cell, whether two pictures differ there, and whether either lets its ground through.
   Both maps start as zeros. `work` holds twice as many numbers as a row has pixels in whole cells. */
EXPORT void survey_cells(const u8 *first, i64 first_channels, const u8 *second, i64 second_channels, i64 height,
                         i64 width, u32 *work, u8 *differs, u8 *is_translucent) {
    i64 across = (width + SCORE_CELL - 1) / SCORE_CELL;
    u32 *restrict a = work, *restrict b = work + across * SCORE_CELL;
    for (i64 x = width; x < across * SCORE_CELL; x++) a[x] = b[x] = ALPHA_MASK;
    for (i64 y = 0; y < height; y++) {
        row_keys(first + y * width * first_channels, width, first_channels, 0, a);
        row_keys(second + y * width * second_channels, width, second_channels, 0, b);
        for (i64 cell = 0, at = y / 2 * across; cell < across; cell++, at++) {
            vi unlike = {0}, opaque = unlike - 1;
            EACH_VECTOR(x) {
                vi own = *(vi *)(a + cell * SCORE_CELL + x), other = *(vi *)(b + cell * SCORE_CELL + x);
                unlike |= own ^ other;
                opaque &= own & other;
            }
            differs[at] |= any_set(unlike);
            is_translucent[at] |= any_set(~opaque & (i32)ALPHA_MASK);
        }
    }
}

/* The linear light of one channel of a pixel, over a grey `ground`. */
INLINE float light_of(u32 key, int channel, int ground, const float *curve) {
    u32 alpha = ALPHA_OF(key), value = CHANNEL_OF(key, channel);
    return curve[alpha == 255 ? value : (value * alpha + ground * (255 - alpha) + 127) / 255];
}

/* Whether all of a cell's `keys` are the same. */
INLINE int is_flat(u32 keys[2][SCORE_CELL]) {
    vi unlike = {0};
    EACH_VECTOR(x) unlike |= (*(vi *)(keys[0] + x) ^ (i32)keys[0][0]) | (*(vi *)(keys[1] + x) ^ (i32)keys[0][0]);
    return !any_set(unlike);
}

/* One row of a cell's keys, as linear RGB. */
INLINE void light_row(const u32 *keys, int ground, const float *curve, Row *rgb) {
#pragma GCC unroll 4
    for (int x = 0; x < SCORE_CELL; x++)
        for (int c = 0; c < 3; c++) rgb[c][x] = light_of(keys[x], c, ground, curve);
}

/* Reads `count` numbers into a whole row, in which the last is repeated. */
INLINE void load_row(const float *from, i64 count, float *row) {
    if (count == SCORE_CELL) EACH_VECTOR(x) AT(row + x) = AT(from + x);
    else
        for (int x = 0; x < SCORE_CELL; x++) row[x] = from[MIN(x, count - 1)];
}

/* Writes linear RGB to those of the metric's X, Y and B `planes` that are not NULL, from place `at` on. */
INLINE void to_xyb(Row *rgb, float *const *planes, i64 at) {
    const float bias = 0.0037930732552754493f, root_bias = 0.15595420054924863f;
    EACH_VECTOR(x) {
        vf r = AT(rgb[0] + x), g = AT(rgb[1] + x), b = AT(rgb[2] + x);
        vf l = rough_cube_root(0.30f * r + 0.622f * g + 0.078f * b + bias) - root_bias;
        vf m = rough_cube_root(0.23f * r + 0.692f * g + 0.078f * b + bias) - root_bias;
        if (planes[0]) AT(planes[0] + at + x) = (l - m) * 7.0f + 0.42f;
        if (planes[1]) AT(planes[1] + at + x) = (l + m) * 0.5f + 0.01f;
        if (!planes[2]) continue;
        vf s = rough_cube_root(0.24342269f * r + 0.20476744f * g + 0.55180987f * b + bias) - root_bias;
        AT(planes[2] + at + x) = s - (l + m) * 0.5f + 0.55f;
    }
}

/* The means of each 2 x 2 pixels in two rows, of which `count` are written. */
INLINE void halve_rows(const float *upper, const float *lower, i64 count, float *out) {
    float means[SCORE_CELL / 2];
#pragma GCC unroll 1
    for (int x = 0; x < SCORE_CELL / 2; x++)
        means[x] = (upper[2 * x] + upper[2 * x + 1]) * 0.25f + (lower[2 * x] + lower[2 * x + 1]) * 0.25f;
    if (count == SCORE_CELL / 2) memcpy(out, means, sizeof means);
    else memcpy(out, means, count * sizeof *out);
}

/* The colour of the last cell that had only one, which most of a screenshot's cells repeat. */
typedef struct {
    i64 key;
    Row rgb[3], xyb[3];
} Flat;

/* One scale. The source is `stored` pixels through `curve` or, if that is NULL, three `linear` planes.
   Cells that are `converted` go to the XYB planes that are not NULL, whose rows are whole cells long.
   Those that are `halved` go to `half`, the three linear planes of the next scale. */
EXPORT void pyramid_level(const u8 *stored, i64 channels, i64 ground, const float *curve, const float *linear,
                          i64 height, i64 width, const u8 *converted, const u8 *halved, float *plane_x,
                          float *plane_y, float *plane_b, float *half) {
    i64 across = (width + SCORE_CELL - 1) / SCORE_CELL, half_height = (height + 1) / 2, half_width = (width + 1) / 2;
    float *const planes[] = {plane_x, plane_y, plane_b};
    Flat flat = {.key = -1};
    for (i64 top = 0, cell = 0; top < height; top += 2)
        for (i64 left = 0; left < width; left += SCORE_CELL, cell++) {
            if (!converted[cell] && !halved[cell]) continue;
            const i64 rows[] = {top, MIN(top + 1, height - 1)}, count = MIN(SCORE_CELL, width - left);
            u32 keys[2][SCORE_CELL];
            Row own[2][3], *rgb[] = {own[0], own[1]};
            for (int row = 0; row < 2; row++) {
                i64 at = rows[row] * width + left;
                if (!stored)
                    for (int c = 0; c < 3; c++) load_row(linear + c * height * width + at, count, own[row][c]);
                else if (channels == 3) read_keys(stored + 3 * at, count, 3, keys[row]);
                else read_keys(stored + 4 * at, count, 4, keys[row]);
            }
            int has_one_color = stored && is_flat(keys);
            if (has_one_color && flat.key != keys[0][0]) {
                flat.key = keys[0][0];
                light_row(keys[0], ground, curve, flat.rgb);
                to_xyb(flat.rgb, (float *[]){flat.xyb[0], flat.xyb[1], plane_b ? flat.xyb[2] : 0}, 0);
            }
            for (int row = 0; row < 2; row++) {
                i64 at = rows[row] * across * SCORE_CELL + left;
                if (has_one_color) {
                    rgb[row] = flat.rgb;
                    for (int c = 0; c < 3 && converted[cell]; c++)
                        if (planes[c]) EACH_VECTOR(x) AT(planes[c] + at + x) = AT(flat.xyb[c] + x);
                    continue;
                }
                if (stored) light_row(keys[row], ground, curve, own[row]);
                if (converted[cell]) to_xyb(own[row], planes, at);
            }
            for (int c = 0; c < 3 && halved[cell]; c++)
                halve_rows(rgb[0][c], rgb[1][c], (count + 1) / 2, half + (c * half_height + top / 2) * half_width + left / 2);
        }
}

enum { FIRST, SECOND, SQUARES, MISSES, MOMENTS }; /* what is blurred */

#define SLAB 16 /* cells across the part that is compared at a time, so that its rows stay in the cache */

/* What is kept for one column of cells. */
typedef struct {
    Row blurred[TAPS][MOMENTS]; /* along their rows, for the last few rows */
    Row sums[6];
} Column;

/* Blurs one row of a slab of the two planes along itself, in the cells that are `wanted`. The slab
   starts at pixel `left`. The blur sees zeros beyond the edges, as the reference's does. */
INLINE void blur_row(const float *first, const float *second, i64 left, i64 width, const u8 *wanted, int cells,
                     const float *taps, Column *columns, int slot) {
    float lines[MOMENTS][(SLAB + 2) * SCORE_CELL];
    for (int cell = -1; cell <= cells; cell++) {
        int is_needed = 0;
        for (int near = MAX(cell - 1, 0); near <= MIN(cell + 1, cells - 1); near++) is_needed |= wanted[near];
        if (!is_needed) continue;
        i64 start = left + cell * SCORE_CELL, own = (cell + 1) * SCORE_CELL;
        i64 inside = start < 0 ? 0 : MAX(MIN(width - start, SCORE_CELL), 0);
        for (int x = 0; x < SCORE_CELL && inside; x += LANES) {
            vf a = AT(first + start + x), b = AT(second + start + x);
            AT(lines[FIRST] + own + x) = a;
            AT(lines[SECOND] + own + x) = b;
            AT(lines[SQUARES] + own + x) = a * a + b * b;
            AT(lines[MISSES] + own + x) = (a - b) * (a - b);
        }
        for (int q = 0; q < MOMENTS && inside < SCORE_CELL; q++)
            memset(lines[q] + own + inside, 0, (SCORE_CELL - inside) * sizeof(float));
    }
    for (int cell = 0; cell < cells; cell++)
        for (int q = 0; q < MOMENTS && wanted[cell]; q++)
            EACH_VECTOR(x) {
                const float *middle = lines[q] + (cell + 1) * SCORE_CELL + x;
                vf sum = AT(middle) * taps[0];
                for (int i = 1; i <= RADIUS; i++) sum += (AT(middle - i) + AT(middle + i)) * taps[i];
                AT(columns[cell].blurred[slot][q] + x) = sum;
            }
}

/* Adds the errors of one row of a cell, given its own values. `slots` has the rows around it. */
INLINE void add_errors(Column *column, const int *slots, const float *first, const float *second, const float *taps) {
    EACH_VECTOR(x) {
        vf mean[MOMENTS];
        for (int q = 0; q < MOMENTS; q++) {
            mean[q] = AT(column->blurred[slots[RADIUS]][q] + x) * taps[0];
            for (int i = 1; i <= RADIUS; i++)
                mean[q] += (AT(column->blurred[slots[RADIUS - i]][q] + x) + AT(column->blurred[slots[RADIUS + i]][q] + x)) * taps[i];
        }
        vf a = mean[FIRST], b = mean[SECOND], shift = (a - b) * (a - b);
        vf spread = mean[SQUARES] - a * a - b * b + 0.0009f;
        vf ssim = 1.0f - (1.0f - shift) * (1.0f - (mean[MISSES] - shift) / spread);
        a -= AT(first + x);
        b -= AT(second + x);
        vf edges = (1.0f + vmax(b, -b)) / (1.0f + vmax(a, -a)) - 1.0f;
        vf errors[] = {ssim, edges, -edges};
        for (int e = 0; e < 3; e++) {
            vf error = vmax(errors[e], splat(0));
            AT(column->sums[e] + x) += error;
            AT(column->sums[e + 3] + x) += (error * error) * (error * error);
        }
    }
}

/* Compares two planes, whose rows are whole cells long, in the cells that are `compared`. The cells
   that are `blurred` are those within RADIUS rows of one. They and their neighbours on both sides
   must have been converted. `sums` gains the SSIM error, the added edges and the lost edges, and then
   their fourth powers. */
EXPORT void compare_planes(const float *first, const float *second, i64 height, i64 width, const u8 *compared,
                           const u8 *blurred, const float *given_taps, double *sums) {
    i64 across = (width + SCORE_CELL - 1) / SCORE_CELL, stride = across * SCORE_CELL;
    float taps[RADIUS + 1];
    memcpy(taps, given_taps, sizeof taps);
    for (i64 slab = 0; slab < across; slab += SLAB) {
        Column columns[SLAB] __attribute__((aligned(64)));
        int cells = MIN(SLAB, across - slab);
        i64 left = slab * SCORE_CELL;
        memset(columns, 0, cells * sizeof *columns);
        for (i64 ahead = 0; ahead < height + RADIUS; ahead++) {
            int slot = ahead % TAPS, slots[TAPS];
            i64 y = ahead - RADIUS;
            if (ahead >= height)
                for (int cell = 0; cell < cells; cell++) memset(columns[cell].blurred[slot], 0, MOMENTS * sizeof(Row));
            else if (memchr(blurred + ahead / 2 * across + slab, 1, cells))
                blur_row(first + ahead * stride, second + ahead * stride, left, width, blurred + ahead / 2 * across + slab,
                         cells, taps, columns, slot);
            if (y < 0 || !memchr(compared + y / 2 * across + slab, 1, cells)) continue;
            for (int i = 0; i < TAPS; i++) slots[i] = (slot + 1 + i) % TAPS;
            for (i64 cell = 0, at = y * stride + left; cell < cells; cell++, at += SCORE_CELL)
                if (compared[y / 2 * across + slab + cell]) add_errors(columns + cell, slots, first + at, second + at, taps);
        }
        for (int e = 0; e < 6; e++)
            for (i64 x = 0; x < MIN(cells * SCORE_CELL, width - left); x++) sums[e] += columns[x / SCORE_CELL].sums[e][x % SCORE_CELL];
    }
}
