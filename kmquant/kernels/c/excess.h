/* How far a drawn pixel may move. */
#pragma once
#include "visibility.h"

typedef struct {
    float seen;      /* the most that the change may show, in grey levels at full visibility */
    float ink, edge; /* the most levels that any channel may move, in ink and elsewhere */
    float faint_edge, by_contrast; /* the same for a translucent edge that matches the page, and what each
                                      level of contrast with the page adds: that is all that hides its error */
    float tint;      /* the most that a grey's channels may part */
    float thin_colour, wide_colour; /* how much a change of hue shows, at no and at full visibility */
} Limits;

/* How far a pixel has moved, over black or over white, as a multiple of what its limits allow. */
INLINE float excess_of(const Limits *limits, u32 source, u32 result, int visibility) {
    int a = ALPHA_OF(source), b = ALPHA_OF(result), low = 255, high = 0, light = 0;
    float colour = limits->thin_colour + (limits->wide_colour - limits->thin_colour) * visibility * (1.0f / 255);
    float step[3], moved = 0, seen = 0;
    for (int c = 0; c < 3; c++) {
        int value = CHANNEL_OF(result, c);
        step[c] = (value * b - (int)CHANNEL_OF(source, c) * a) / 255.0f; /* so that whole levels stay whole */
        low = MIN(low, value);
        high = MAX(high, value);
        light += CHANNEL_OF(source, c);
    }
    for (int white = 0; white <= (MIN(a, b) < 255); white++) {
        float red = step[0] - white * (b - a), green = step[1] - white * (b - a), blue = step[2] - white * (b - a);
        float grey = 0.28f * red + 0.64f * green + 0.08f * blue;
        float red_green = colour * (red - green), blue_yellow = colour * 0.75f * (blue - grey);
        seen = MAX(seen, grey * grey + red_green * red_green + blue_yellow * blue_yellow);
        float levels = is_ink(visibility) ? limits->ink : limits->edge;
        float contrast = (white ? 3 * 255 - light : light) * a * (1.0f / (3 * 255));
        if (a < 255) levels = MIN(levels, limits->faint_edge + limits->by_contrast * contrast);
        moved = MAX(moved, MAX(ABS(red), MAX(ABS(green), ABS(blue))) / levels);
    }
    float excess = __builtin_sqrtf(seen) * visibility / (255 * limits->seen);
    excess = MAX(excess, moved);
    int is_grey = (source & 0xffff) == (source >> 8 & 0xffff); /* red and green against green and blue */
    return is_grey ? MAX(excess, (high - low) * b / (255 * limits->tint)) : excess;
}

/* For each visibility, the most excess that a move of one level in any channels can give. */
INLINE void excess_per_level(const Limits *limits, float *bounds) {
    for (int visibility = 0; visibility < 256; visibility++) {
        float colour = limits->thin_colour + (limits->wide_colour - limits->thin_colour) * visibility * (1.0f / 255);
        float seen = __builtin_sqrtf(1 + (2 * 2 + 1.5f * 1.5f) * colour * colour) * visibility / (255 * limits->seen);
        float levels = MIN(is_ink(visibility) ? limits->ink : limits->edge, limits->tint / 2);
        bounds[visibility] = 1.001f * MAX(seen, 1 / levels);
    }
}

/* What `excess_of` cannot be above, given those `bounds`. It is far quicker to work out. */
INLINE float excess_at_most(const float *bounds, u32 source, u32 result, int visibility) {
    int most = 0;
    for (int c = 0; c < 3; c++) {
        int step = (int)CHANNEL_OF(result, c) - (int)CHANNEL_OF(source, c);
        most = MAX(most, ABS(step));
    }
    return ALPHA_OF(source & result) == 255 ? most * bounds[visibility] : FAR;
}
