/* Sums up the steps between neighbouring pixels, from which Python tells pictures from data. */
#include "common.h"

typedef struct {
    i64 longest; /* a step counts by its length, up to this */
    i64 steep;   /* the levels that a channel must climb in two steps to be on a ramp */
    /* The sums. Each step counts by the lesser opacity of its two pixels. */
    double length;   /* of all steps */
    double in_light; /* each length times the squared cosine of its step with the grey axis */
    double lone;     /* of the steps with no change on either side */
    double climb;    /* levels over two steps, up to half the longest, of channels not at 0 or 255 */
    double on_ramps; /* the part of that where both steps are steep, and alike but for a quarter and a level */
} Steps;

/* Adds the steps along `count` pixels that are `stride` bytes apart. */
INLINE void add_line(Steps *sums, const u8 *pixel, i64 count, i64 stride, i64 channels) {
    for (i64 i = 0; i + 3 < count; i++, pixel += stride) {
        const u8 *before = pixel, *from = pixel + stride, *to = from + stride, *after = to + stride;
        int squared = 0, grey = 0, is_lone = 1, climb = 0, on_ramps = 0;
        if (from[0] == to[0] && from[1] == to[1] && from[2] == to[2]) continue;
        for (int c = 0; c < 3; c++) {
            int step = to[c] - from[c], next = after[c] - to[c], both = ABS(step + next);
            squared += step * step;
            grey += step;
            is_lone &= before[c] == from[c] && next == 0;
            if (MIN(from[c], after[c]) == 0 || MAX(from[c], after[c]) == 255) continue;
            int levels = MIN(ABS(step) + ABS(next), sums->longest / 2);
            climb += levels;
            on_ramps += both >= sums->steep && 8 * (ABS(step - next) - 1) <= both ? levels : 0;
        }
        double opacity = channels == 4 ? MIN(from[3], to[3]) / 255.0 : 1;
        double length = MIN(__builtin_sqrt(squared), sums->longest) * opacity;
        sums->length += length;
        sums->in_light += length * (grey * grey) / (3 * squared);
        sums->lone += length * is_lone;
        sums->climb += climb * opacity;
        sums->on_ramps += on_ramps * opacity;
    }
}

/* Adds one row in `every`, and likewise columns. */
EXPORT void add_steps(Steps *sums, const u8 *pixels, i64 height, i64 width, i64 channels, i64 every) {
    Steps own = *sums;
    for (i64 y = MIN(every, height) / 2; y < height; y += every)
        add_line(&own, pixels + y * width * channels, width, channels, channels);
    for (i64 x = MIN(every, width) / 2; x < width; x += every)
        add_line(&own, pixels + x * channels, height, width * channels, channels);
    *sums = own;
}
