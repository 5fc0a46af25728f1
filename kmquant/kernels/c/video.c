/* A video frame's planes to interleaved 8-bit RGB or RGBA. */
#include "rows.h"

enum { RUN = 256 }; /* pixels that are converted at a time; a multiple of every chroma step */

/* `count` samples of one row as floats, each stored one serving 2^`shift` pixels. */
static inline void widen(const u8 *row, i64 deep, i64 shift, i64 start, i64 count, float *restrict out) {
    const u8 *bytes = row + (start >> shift);
    const u16 *words = (const u16 *)row + (start >> shift);
    i64 pairs = (count + 1) / 2;
    if (shift == 0 && !deep)
        for (i64 i = 0; i < count; i++) out[i] = bytes[i];
    else if (shift == 0)
        for (i64 i = 0; i < count; i++) out[i] = words[i];
    else if (shift == 1 && !deep)
        for (i64 i = 0; i < pairs; i++) out[2 * i] = out[2 * i + 1] = bytes[i];
    else if (shift == 1)
        for (i64 i = 0; i < pairs; i++) out[2 * i] = out[2 * i + 1] = words[i];
    else
        for (i64 i = 0; i < count; i++) out[i] = deep ? words[i >> shift] : bytes[i >> shift];
}

/* Three rows, weighted by `by[0..2]` and with `by[3]` added, as whole numbers from 0 to `top`. */
static inline void mix(float in[3][RUN], const float *by, int top, i64 count, int *restrict out) {
    const float a = by[0], b = by[1], c = by[2], offset = by[3] + 0.5f;
    for (i64 i = 0; i < count; i++) {
        int value = (int)(a * in[0][i] + b * in[1][i] + c * in[2][i] + offset);
        value = value < 0 ? 0 : value;
        out[i] = value > top ? top : value;
    }
}

/* `layout` has three numbers for each plane: the bytes in a row, and the log2 of its step across
   and down. `matrix` (3 x 4) takes samples to codes from 0 to `top`. Without `light` those are the
   result. Otherwise each code's `light`, times the `gain` of the pixel's largest code, goes
   through `gamut` (3 x 4) to an index of `encoded`, whose last is `brightest`. */
EXPORT void planes_to_rgb(const u8 *first, const u8 *second, const u8 *third, const u8 *alpha,
                          const i64 *layout, i64 bits, i64 height, i64 width, const float *matrix,
                          i64 top, const float *light, const float *gain, const float *gamut,
                          const u8 *encoded, i64 brightest, u8 *restrict out) {
    const u8 *planes[4] = {first, second, third, alpha};
    const i64 channels = alpha ? 4 : 3;
    const float opacity[4] = {255.0f / (float)((1 << bits) - 1), 0, 0, 0};
    float rows[3][RUN];
    int codes[4][RUN];
    for (i64 y = 0; y < height; y++)
        for (i64 x = 0; x < width; x += RUN) {
            const i64 count = MIN(RUN, width - x);
            for (int p = 0; p < 3; p++) {
                const i64 *own = layout + 3 * p;
                widen(planes[p] + (y >> own[2]) * own[0], bits > 8, own[1], x, count, rows[p]);
            }
            for (int c = 0; c < 3; c++) mix(rows, matrix + 4 * c, (int)top, count, codes[c]);
            if (light) {
                for (i64 i = 0; i < count; i++) {
                    float scale = gain[MAX(codes[0][i], MAX(codes[1][i], codes[2][i]))];
                    for (int c = 0; c < 3; c++) rows[c][i] = light[codes[c][i]] * scale;
                }
                for (int c = 0; c < 3; c++) {
                    mix(rows, gamut + 4 * c, (int)brightest, count, codes[c]);
                    for (i64 i = 0; i < count; i++) codes[c][i] = encoded[codes[c][i]];
                }
            }
            u8 *to = out + (y * width + x) * channels;
            if (alpha) {
                widen(alpha + y * layout[9], bits > 8, 0, x, count, rows[0]);
                mix(rows, opacity, 255, count, codes[3]);
                for (i64 i = 0; i < count; i++)
                    for (int c = 0; c < 4; c++) to[4 * i + c] = (u8)codes[c][i];
            } else {
                u8 bytes[3][RUN];
                for (int c = 0; c < 3; c++)
                    for (i64 i = 0; i < count; i++) bytes[c][i] = (u8)codes[c][i];
                for (i64 i = 0; i < count; i++)
                    for (int c = 0; c < 3; c++) to[3 * i + c] = bytes[c][i];
            }
        }
}
