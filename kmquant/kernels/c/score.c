/* The per-pixel work of SSIMULACRA2 (Sneyers, 2022).

   The metric halves both images five times. At each scale it takes them to the XYB colour space and
   compares local means and variances, as SSIM does, and counts edges that were added or lost.
   Python weighs the sums into one score. */
#include "common.h"

#define RADIUS 5
#define TAPS (2 * RADIUS + 1)

/* Some linear RGB to the metric's X, Y and B. The rows of both are `stride` apart. */
INLINE void to_xyb(const float *rgb, i64 stride, const int with_b, float *out) {
    const float bias = 0.0037930732552754493f, root_bias = 0.15595420054924863f;
    vf r = AT(rgb), g = AT(rgb + stride), b = AT(rgb + 2 * stride);
    vf l = cube_root(0.30f * r + 0.622f * g + 0.078f * b + bias) - root_bias;
    vf m = cube_root(0.23f * r + 0.692f * g + 0.078f * b + bias) - root_bias;
    AT(out) = (l - m) * 7.0f + 0.42f;
    AT(out + stride) = (l + m) * 0.5f + 0.01f;
    if (!with_b) return;
    vf s = cube_root(0.24342269f * r + 0.20476744f * g + 0.55180987f * b + bias) - root_bias;
    AT(out + 2 * stride) = s - (l + m) * 0.5f + 0.55f;
}

/* A row of stored pixels, over a grey `ground`, as linear RGB and as XYB. Both still hold the row
   `above`, unless that is NULL, so what a screenshot repeats from it is not worked out again. */
INLINE void convert_stored(const u8 *row, const u8 *above, i64 width, const i64 channels, int ground,
                           const float *curve, i64 stride, int with_b, float *rgb, float *xyb) {
    for (i64 x = 0; x < width; x += LANES) {
        const u8 *pixel = row + x * channels;
        if (above && x + LANES <= width && !memcmp(pixel, above + x * channels, LANES * channels)) continue;
        for (i64 i = x; i < MIN(x + LANES, width); i++, pixel += channels) {
            int alpha = channels == 4 ? pixel[3] : 255;
            for (int c = 0; c < 3; c++)
                rgb[c * stride + i] = curve[alpha == 255 ? pixel[c] : (pixel[c] * alpha + ground * (255 - alpha) + 127) / 255];
        }
        to_xyb(rgb + x, stride, with_b, xyb + x);
    }
}

/* One scale: writes the XYB planes that are not NULL, and the linear image at half size (three
   planes). The source is `stored` pixels through `curve` or, if that is NULL, three `linear` planes.
   `rows` holds 6 * (width + 16) zeros. */
EXPORT void pyramid_level(const u8 *stored, i64 channels, i64 ground, const float *curve, const float *linear,
                          i64 height, i64 width, float *rows, float *plane_x, float *plane_y, float *plane_b,
                          float *half) {
    i64 stride = width + 16, half_height = (height + 1) / 2, half_width = (width + 1) / 2;
    float *planes[] = {plane_x, plane_y, plane_b}, *xyb = rows + 3 * stride;
    for (i64 y = 0; y < height; y++) {
        if (stored) {
            const u8 *row = stored + y * width * channels, *above = y ? row - width * channels : 0;
            if (channels == 3) convert_stored(row, above, width, 3, ground, curve, stride, !!plane_b, rows, xyb);
            else convert_stored(row, above, width, 4, ground, curve, stride, !!plane_b, rows, xyb);
        } else {
            for (int c = 0; c < 3; c++) memcpy(rows + c * stride, linear + (c * height + y) * width, width * sizeof *rows);
            for (i64 x = 0; x < width; x += LANES) to_xyb(rows + x, stride, !!plane_b, xyb + x);
        }
        float share = y % 2 == 0 && y == height - 1 ? 0.5f : 0.25f;
        for (int c = 0; c < 3; c++) {
            float *restrict row = rows + c * stride;
            float *restrict small = half + (c * half_height + y / 2) * half_width;
            row[width] = row[width - 1];
            if (y % 2 == 0) memset(small, 0, half_width * sizeof *small);
            for (i64 x = 0; x < half_width; x++) small[x] += (row[2 * x] + row[2 * x + 1]) * share;
            if (planes[c]) memcpy(planes[c] + y * width, xyb + c * stride, width * sizeof *xyb);
        }
    }
}

INLINE vf blur(const float *const at[TAPS], i64 x, const float *taps) {
    vf sum = AT(at[RADIUS] + x) * taps[0];
    for (int i = 1; i <= RADIUS; i++) sum += (AT(at[RADIUS - i] + x) + AT(at[RADIUS + i] + x)) * taps[i];
    return sum;
}

/* Shifts each vector's `history`, and sets its low bit if the rows differ within the blur's reach. */
INLINE void note_differences(const float *first, const float *second, i64 width, u32 *history) {
    for (i64 x = 0; x < width; x += LANES) history[x / LANES] <<= 1;
    for (i64 x = 0; first && x < width; x += LANES) {
        int is_whole = x + LANES <= width;
        if (is_whole ? !memcmp(first + x, second + x, sizeof(vf)) : !memcmp(first + x, second + x, (width - x) * sizeof *first)) continue;
        for (i64 near = MAX(x - RADIUS, 0) / LANES; near <= (x + LANES - 1 + RADIUS) / LANES; near++) history[near] |= 1;
    }
}

/* Compares the rows from `top` up to `bottom` of two planes. `sums` is six rows of width + 32 zeros,
   which gain by column the SSIM error, the added edges and the lost edges, and then their fourth
   powers. `rows` is 49 such rows. The blur sees zeros beyond the edges, as the reference's does.
   Where the planes are equal as far as the blur reaches, every error is exactly 0, and is passed over. */
EXPORT void compare_planes(const float *first, const float *second, i64 height, i64 width, i64 top, i64 bottom,
                           const float *taps, float *rows, float *sums) {
    enum { AHEAD = 2 * RADIUS, BLURRED = (1 << (2 * AHEAD + 1)) - 1, COMPARED = ((1 << TAPS) - 1) << AHEAD };
    i64 stride = width + 32;
    float *ring = rows + 4 * stride, *line = rows + RADIUS;
    u32 *history = (u32 *)(rows + 48 * stride);
    const float *at[4][TAPS];
    for (i64 y = top - RADIUS - AHEAD; y < bottom + RADIUS; y++) {
        i64 ahead = (y + AHEAD) * width;
        int is_there = y + AHEAD >= 0 && y + AHEAD < height, inside = y >= 0 && y < height;
        note_differences(is_there ? first + ahead : 0, is_there ? second + ahead : 0, width, history);
        u32 any = 0;
        for (i64 x = 0; x < width; x += LANES) any |= history[x / LANES];
        if (y < top - RADIUS || !(any & BLURRED)) continue;
        for (int q = 0; q < 4 && !inside; q++) memset(line + q * stride, 0, width * sizeof *line);
        for (i64 x = 0; inside && x < width; x++) {
            float a = first[y * width + x], b = second[y * width + x];
            line[x] = a;
            line[stride + x] = b;
            line[2 * stride + x] = a * a + b * b;
            line[3 * stride + x] = (a - b) * (a - b);
        }
        for (int q = 0; q < 4; q++) {
            for (int i = 0; i < TAPS; i++) at[q][i] = rows + q * stride + i;
            float *to = ring + (q * TAPS + (y + RADIUS) % TAPS) * stride;
            for (i64 x = 0; x < width; x += LANES)
                if (history[x / LANES] & BLURRED) AT(to + x) = blur(at[q], x, taps);
        }
        if (y < top + RADIUS || !(any & COMPARED)) continue;
        memcpy(line, first + (y - RADIUS) * width, width * sizeof *line);
        memcpy(line + stride, second + (y - RADIUS) * width, width * sizeof *line);
        for (int q = 0; q < 4; q++)
            for (int i = 0; i < TAPS; i++) at[q][i] = ring + (q * TAPS + (y - RADIUS + i) % TAPS) * stride;
        for (i64 x = 0; x < width; x += LANES) {
            if (!(history[x / LANES] & COMPARED)) continue;
            vf a = blur(at[0], x, taps), b = blur(at[1], x, taps), shift = (a - b) * (a - b);
            vf spread = blur(at[2], x, taps) - a * a - b * b + 0.0009f;
            vf ssim = 1.0f - (1.0f - shift) * (1.0f - (blur(at[3], x, taps) - shift) / spread);
            a -= AT(line + x);
            b -= AT(line + stride + x);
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
