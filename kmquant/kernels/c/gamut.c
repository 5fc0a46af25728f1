/* Moves colours to the nearest that a palette can mix.

   A colour is taken as its luma, and as a point in the plane of red less luma and blue less luma.
   At each luma, the mixes of a palette fill a convex polygon in that plane. */
#include "common.h"

#define SIDES 32

typedef struct {
    float tones[256];             /* what each luma becomes */
    float darkest, lightest;      /* the lumas between which there is any mix */
    float tints[256][2];          /* the hue that passes for grey at each luma */
    float corners[256][SIDES][2]; /* of the polygon at each luma, anticlockwise */
    i32 counts[256];              /* how many of those corners are in use */
} Gamut;

#define RED_LUMA 0.299f
#define GREEN_LUMA 0.587f
#define BLUE_LUMA 0.114f

/* A polygon that is only a line or a point has no inside. */
INLINE int is_inside(const float (*corners)[2], int count, float red, float blue) {
    int inside = count > 2;
    for (int to = 0, from = count - 1; to < count; from = to++) {
        float across = corners[to][0] - corners[from][0], up = corners[to][1] - corners[from][1];
        inside &= across * (blue - corners[from][1]) - up * (red - corners[from][0]) > 0.01f;
    }
    return inside;
}

INLINE void move_to_outline(const float (*corners)[2], int count, float *red, float *blue) {
    float least = FAR, start_red = *red, start_blue = *blue;
    for (int to = 0, from = count - 1; to < count; from = to++) {
        float across = corners[to][0] - corners[from][0], up = corners[to][1] - corners[from][1];
        float x = start_red - corners[from][0], y = start_blue - corners[from][1];
        float along = (x * across + y * up) / MAX(across * across + up * up, 1e-6f);
        float place = MIN(MAX(along, 0), 1);
        float off_x = x - place * across, off_y = y - place * up;
        float distance = off_x * off_x + off_y * off_y;
        if (distance < least) {
            least = distance;
            *red = start_red - off_x;
            *blue = start_blue - off_y;
        }
    }
}

/* A grey takes the tint in full. The pull fades, and ends at colours of twice the tint's chroma. */
INLINE void draw_to_tint(const float *tint, float *red, float *blue) {
    float own = *red * *red + *blue * *blue, reach = 4 * (tint[0] * tint[0] + tint[1] * tint[1]);
    if (own >= reach) return;
    float pull = 1 - own / reach;
    *red += (tint[0] - *red) * pull;
    *blue += (tint[1] - *blue) * pull;
}

INLINE u8 stored(float level) { return MIN(MAX(level, 0), 255) + 0.5f; }

INLINE u32 fitted(const Gamut *gamut, const u8 *pixel) {
    float luma = RED_LUMA * pixel[0] + GREEN_LUMA * pixel[1] + BLUE_LUMA * pixel[2];
    float red = pixel[0] - luma, blue = pixel[2] - luma;
    luma += gamut->tones[stored(luma)] - stored(luma);
    luma = MIN(MAX(luma, gamut->darkest), gamut->lightest);
    draw_to_tint(gamut->tints[stored(luma)], &red, &blue);
    const float(*corners)[2] = gamut->corners[stored(luma)];
    int count = gamut->counts[stored(luma)];
    if (!is_inside(corners, count, red, blue)) move_to_outline(corners, count, &red, &blue);
    float green = -(RED_LUMA * red + BLUE_LUMA * blue) / GREEN_LUMA;
    return stored(luma + red) | stored(luma + green) << 8 | stored(luma + blue) << 16;
}

/* Changes the opaque ones among `count` pixels, where they are. */
EXPORT void fit_to_gamut(const Gamut *gamut, u8 *pixels, i64 count, i64 channels) {
    u32 last = 0, result = 0;
    for (u8 *pixel = pixels; pixel < pixels + count * channels; pixel += channels) {
        u32 key = pixel_key(pixel, channels);
        if (ALPHA_OF(key) != 255) continue;
        if (key != last) result = fitted(gamut, pixel);
        last = key;
        for (int c = 0; c < 3; c++) pixel[c] = CHANNEL_OF(result, c);
    }
}
