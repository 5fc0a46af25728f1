/* Sums up the steps between neighbouring pixels, from which Python tells pictures from data. */
#include "common.h"

typedef struct {
    i64 longest; /* a step counts by its length, up to this */
    i64 steep;   /* the levels that a channel must climb in two steps to be on a ramp */
    /* The sums. A step in colour counts by the lesser opacity of its two pixels. */
    double length;   /* of all steps in colour */
    double in_light; /* each length times the squared cosine of its step with the grey axis */
    double products[3][3]; /* each length times the product of two channels' shares in its step */
    double lone;     /* of the steps with no change on either side */
    double climb;    /* levels over two steps, up to half the longest, of channels not at 0 or 255; alpha too */
    double on_ramps; /* the part of that where both steps are steep, and alike but for a quarter and a level */
    double moves[3]; /* the steps in which red, green and blue change */
} Steps;

/* Adds the climb of one channel over three pixels in a row. */
INLINE void add_climb(Steps *sums, int first, int second, int third, double weight) {
    if (MIN(first, third) == 0 || MAX(first, third) == 255) return;
    int step = second - first, next = third - second, both = ABS(step + next);
    double levels = MIN(ABS(step) + ABS(next), sums->longest / 2) * weight;
    sums->climb += levels;
    sums->on_ramps += both >= sums->steep && 8 * (ABS(step - next) - 1) <= both ? levels : 0;
}

/* Adds the steps along `count` pixels that are `gap` bytes apart. */
INLINE void add_line(Steps *sums, const u8 *pixel, i64 count, i64 gap, i64 channels) {
    for (i64 i = 0; i + 3 < count; i++, pixel += gap) {
        const u8 *before = pixel, *from = pixel + gap, *to = from + gap, *after = to + gap;
        if (channels == 4 && from[3] != to[3]) add_climb(sums, from[3], to[3], after[3], 1);
        if (from[0] == to[0] && from[1] == to[1] && from[2] == to[2]) continue;
        double opacity = channels == 4 ? MIN(from[3], to[3]) / 255.0 : 1;
        int squared = 0, grey = 0, is_lone = 1;
        for (int c = 0; c < 3; c++) {
            int step = to[c] - from[c];
            squared += step * step;
            grey += step;
            is_lone &= before[c] == from[c] && after[c] == to[c];
            sums->moves[c] += step ? opacity : 0;
            add_climb(sums, from[c], to[c], after[c], opacity);
        }
        double length = MIN(__builtin_sqrt(squared), sums->longest) * opacity;
        sums->length += length;
        sums->in_light += length * (grey * grey) / (3 * squared);
        double weight = length / squared;
        for (int c = 0; c < 3; c++)
            for (int d = 0; d < 3; d++) sums->products[c][d] += weight * ((to[c] - from[c]) * (to[d] - from[d]));
        sums->lone += length * is_lone;
    }
}

/* Adds one row in `every` of a window, and likewise columns, in steps of `stride` pixels. */
EXPORT void add_steps(Steps *sums, const u8 *pixels, i64 full_width, i64 channels, i64 top, i64 left, i64 height,
                      i64 width, i64 stride, i64 every) {
    Steps own = *sums;
    pixels += (top * full_width + left) * channels;
    for (i64 y = MIN(every, height) / 2; y < height; y += every)
        add_line(&own, pixels + y * full_width * channels, width / stride, stride * channels, channels);
    for (i64 x = MIN(every, width) / 2; x < width; x += every)
        add_line(&own, pixels + x * channels, height / stride, stride * full_width * channels, channels);
    *sums = own;
}
