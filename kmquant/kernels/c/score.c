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

/* One row of a cell of stored pixels, as linear RGB. */
INLINE void light_row(const u8 *pixels, i64 count, const i64 channels, int ground, const float *curve, Row *rgb) {
    u32 keys[SCORE_CELL];
    read_keys(pixels, count, channels, keys);
    vi unlike = {0};
    EACH_VECTOR(x) unlike |= *(vi *)(keys + x) ^ (i32)keys[0];
    if (!any_set(unlike)) {
        for (int c = 0; c < 3; c++) EACH_VECTOR(x) AT(rgb[c] + x) = splat(light_of(keys[0], c, ground, curve));
        return;
    }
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

/* One scale. The source is `stored` pixels through `curve` or, if that is NULL, three `linear` planes.
   Cells that are `converted` go to the XYB planes that are not NULL, whose rows are whole cells long.
   Those that are `halved` go to `half`, the three linear planes of the next scale. */
EXPORT void pyramid_level(const u8 *stored, i64 channels, i64 ground, const float *curve, const float *linear,
                          i64 height, i64 width, const u8 *converted, const u8 *halved, float *plane_x,
                          float *plane_y, float *plane_b, float *half) {
    i64 across = (width + SCORE_CELL - 1) / SCORE_CELL, half_height = (height + 1) / 2, half_width = (width + 1) / 2;
    float *const planes[] = {plane_x, plane_y, plane_b};
    for (i64 top = 0, cell = 0; top < height; top += 2)
        for (i64 left = 0; left < width; left += SCORE_CELL, cell++) {
            if (!converted[cell] && !halved[cell]) continue;
            i64 count = MIN(SCORE_CELL, width - left);
            Row rgb[2][3];
            for (int row = 0; row < 2; row++) {
                i64 y = MIN(top + row, height - 1), at = y * width + left;
                if (!stored)
                    for (int c = 0; c < 3; c++) load_row(linear + c * height * width + at, count, rgb[row][c]);
                else if (channels == 3) light_row(stored + 3 * at, count, 3, ground, curve, rgb[row]);
                else light_row(stored + 4 * at, count, 4, ground, curve, rgb[row]);
                if (converted[cell]) to_xyb(rgb[row], planes, y * across * SCORE_CELL + left);
            }
            for (int c = 0; c < 3 && halved[cell]; c++)
                halve_rows(rgb[0][c], rgb[1][c], (count + 1) / 2, half + (c * half_height + top / 2) * half_width + left / 2);
        }
}

enum { FIRST, SECOND, SQUARES, MISSES, MOMENTS }; /* what is blurred */

/* What is kept for one column of cells. */
typedef struct {
    Row blurred[TAPS][MOMENTS]; /* along their rows, for the last few rows */
    Row sums[6];
} Column;

EXPORT i64 compare_scratch(i64 width) {
    i64 across = (width + SCORE_CELL - 1) / SCORE_CELL;
    return across * sizeof(Column) + MOMENTS * (across + 2) * sizeof(Row);
}

/* Blurs one row of the two planes along itself, in the cells that are `wanted`. `lines` has a row
   for each moment, with a cell of zeros at both ends: the blur sees zeros beyond the edges, as the
   reference's does. */
INLINE void blur_row(const float *first, const float *second, i64 width, const u8 *wanted, const float *taps,
                     float *lines, Column *columns, int slot) {
    i64 across = (width + SCORE_CELL - 1) / SCORE_CELL, stride = (across + 2) * SCORE_CELL;
    lines += SCORE_CELL;
    for (i64 cell = 0; cell < across; cell++) {
        if (!(wanted[MAX(cell - 1, 0)] | wanted[cell] | wanted[MIN(cell + 1, across - 1)])) continue;
        EACH_VECTOR(x) {
            i64 at = cell * SCORE_CELL + x;
            vf a = AT(first + at), b = AT(second + at);
            AT(lines + FIRST * stride + at) = a;
            AT(lines + SECOND * stride + at) = b;
            AT(lines + SQUARES * stride + at) = a * a + b * b;
            AT(lines + MISSES * stride + at) = (a - b) * (a - b);
        }
    }
    for (int q = 0; q < MOMENTS; q++) memset(lines + q * stride + width, 0, RADIUS * sizeof *lines);
    for (i64 cell = 0; cell < across; cell++)
        for (int q = 0; q < MOMENTS && wanted[cell]; q++)
            EACH_VECTOR(x) {
                const float *middle = lines + q * stride + cell * SCORE_CELL + x;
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
   must have been converted. `sums` gets the SSIM error, the added edges and the lost edges, and then
   their fourth powers. `scratch` is compare_scratch(width) zero bytes. */
EXPORT void compare_planes(const float *first, const float *second, i64 height, i64 width, const u8 *compared,
                           const u8 *blurred, const float *given_taps, void *scratch, double *sums) {
    i64 across = (width + SCORE_CELL - 1) / SCORE_CELL, stride = across * SCORE_CELL;
    Column *columns = scratch;
    float taps[RADIUS + 1];
    memcpy(taps, given_taps, sizeof taps);
    for (i64 ahead = 0; ahead < height + RADIUS; ahead++) {
        int slots[TAPS];
        for (int i = 0; i < TAPS; i++) slots[i] = (ahead + 1 + i) % TAPS;
        if (ahead < height)
            blur_row(first + ahead * stride, second + ahead * stride, width, blurred + ahead / 2 * across, taps,
                     (float *)(columns + across), columns, ahead % TAPS);
        else
            for (i64 cell = 0; cell < across; cell++) memset(columns[cell].blurred[ahead % TAPS], 0, MOMENTS * sizeof(Row));
        for (i64 y = ahead - RADIUS, cell = 0; y >= 0 && cell < across; cell++) {
            i64 at = y * stride + cell * SCORE_CELL;
            if (compared[y / 2 * across + cell]) add_errors(columns + cell, slots, first + at, second + at, taps);
        }
    }
    for (int e = 0; e < 6; e++) {
        sums[e] = 0;
        for (i64 x = 0; x < width; x++) sums[e] += columns[x / SCORE_CELL].sums[e][x % SCORE_CELL];
    }
}
