/* The per-pixel work of SSIMULACRA2 (Sneyers, 2022).

   The metric halves both images five times. At each scale it takes them to the XYB colour space and
   compares local means and variances, as SSIM does, and counts edges that were added or lost.
   Python weighs the sums into one score. */
#include "common.h"

#define RADIUS 5
#define TAPS (2 * RADIUS + 1)

/* One row of linear RGB to the metric's X, Y and B. */
static void xyb_row(const float *rgb, i64 stride, i64 width, float *out) {
    const float bias = 0.0037930732552754493f, root_bias = 0.15595420054924863f;
    for (i64 x = 0; x < width; x += LANES) {
        vf r = AT(rgb + x), g = AT(rgb + stride + x), b = AT(rgb + 2 * stride + x);
        vf l = cube_root(0.30f * r + 0.622f * g + 0.078f * b + bias) - root_bias;
        vf m = cube_root(0.23f * r + 0.692f * g + 0.078f * b + bias) - root_bias;
        vf s = cube_root(0.24342269f * r + 0.20476744f * g + 0.55180987f * b + bias) - root_bias;
        AT(out + x) = (l - m) * 7.0f + 0.42f;
        AT(out + stride + x) = (l + m) * 0.5f + 0.01f;
        AT(out + 2 * stride + x) = s - (l + m) * 0.5f + 0.55f;
    }
}

/* One scale: writes the XYB planes that are not NULL, and the linear image at half size (three
   zeroed planes). The source is `stored` RGB through `curve` or, if that is NULL, three `linear` planes.
   `rows` holds 6 * (width + 16) zeros. */
EXPORT void pyramid_level(const u8 *stored, const float *curve, const float *linear, i64 height,
                          i64 width, float *rows, float *plane_x, float *plane_y, float *plane_b,
                          float *half) {
    i64 stride = width + 16, half_height = (height + 1) / 2, half_width = (width + 1) / 2;
    float *planes[] = {plane_x, plane_y, plane_b}, *xyb = rows + 3 * stride;
    for (i64 y = 0; y < height; y++) {
        float share = y % 2 == 0 && y == height - 1 ? 0.5f : 0.25f;
        for (int c = 0; c < 3; c++) {
            float *restrict row = rows + c * stride;
            float *restrict small = half + (c * half_height + y / 2) * half_width;
            if (stored)
                for (i64 x = 0; x < width; x++) row[x] = curve[stored[(y * width + x) * 3 + c]];
            else memcpy(row, linear + (c * height + y) * width, width * sizeof *row);
            row[width] = row[width - 1];
            for (i64 x = 0; x < half_width; x++) small[x] += (row[2 * x] + row[2 * x + 1]) * share;
        }
        xyb_row(rows, stride, width, xyb);
        for (int c = 0; c < 3; c++)
            if (planes[c]) memcpy(planes[c] + y * width, xyb + c * stride, width * sizeof *xyb);
    }
}

INLINE vf blur(const float *const at[TAPS], i64 x, const float *taps) {
    vf sum = AT(at[RADIUS] + x) * taps[0];
    for (int i = 1; i <= RADIUS; i++) sum += (AT(at[RADIUS - i] + x) + AT(at[RADIUS + i] + x)) * taps[i];
    return sum;
}

/* Compares two planes. `sums` is six rows of width + 32 zeros, which gain by column the SSIM error,
   the added edges and the lost edges, and then their fourth powers. `rows` is 48 such rows.
   The blur sees zeros beyond the edges, as the reference's does. */
EXPORT void compare_planes(const float *first, const float *second, i64 height, i64 width,
                           const float *taps, float *rows, float *sums) {
    i64 stride = width + 32;
    float *ring = rows + 4 * stride, *line = rows + RADIUS;
    const float *at[4][TAPS];
    for (i64 y = -RADIUS; y < height + RADIUS; y++) {
        int inside = y >= 0 && y < height;
        for (int q = 0; q < 4 && !inside; q++) memset(line + q * stride, 0, width * sizeof *line);
        for (i64 x = 0; inside && x < width; x++) {
            float a = first[y * width + x], b = second[y * width + x];
            line[x] = a, line[stride + x] = b;
            line[2 * stride + x] = a * a + b * b, line[3 * stride + x] = (a - b) * (a - b);
        }
        for (int q = 0; q < 4; q++) {
            for (int i = 0; i < TAPS; i++) at[q][i] = rows + q * stride + i;
            float *to = ring + (q * TAPS + (y + RADIUS) % TAPS) * stride;
            for (i64 x = 0; x < width; x += LANES) AT(to + x) = blur(at[q], x, taps);
        }
        if (y < RADIUS) continue;
        memcpy(line, first + (y - RADIUS) * width, width * sizeof *line);
        memcpy(line + stride, second + (y - RADIUS) * width, width * sizeof *line);
        for (int q = 0; q < 4; q++)
            for (int i = 0; i < TAPS; i++) at[q][i] = ring + (q * TAPS + (y - RADIUS + i) % TAPS) * stride;
        for (i64 x = 0; x < width; x += LANES) {
            vf a = blur(at[0], x, taps), b = blur(at[1], x, taps), shift = (a - b) * (a - b);
            vf spread = blur(at[2], x, taps) - a * a - b * b + 0.0009f;
            vf ssim = 1.0f - (1.0f - shift) * (1.0f - (blur(at[3], x, taps) - shift) / spread);
            a -= AT(line + x), b -= AT(line + stride + x);
            vf edges = (1.0f + vmax(b, -b)) / (1.0f + vmax(a, -a)) - 1.0f;
            vf errors[] = {ssim, edges, -edges};
            for (int e = 0; e < 3; e++) {
                vf error = vmax(errors[e], splat(0));
                AT(sums + e * stride + x) += error;
                AT(sums + (e + 3) * stride + x) += (error * error) * (error * error);
            }
        }
    }
}
