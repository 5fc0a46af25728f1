/* Labels for the strokes and edges of a drawing in few colours.

   Their pixels are blends of two colours, so the nearest entry is often a third: halfway from navy
   to cream lies close to teal. So each is placed on the line from a ground nearby to the peak of its
   stroke, or to the far side of its edge, and takes only an entry of that line. */
#include "visibility.h"

#define OPAQUE 127.5f    /* the last coordinate of an opaque colour */
#define ANY_SETTLED 1e6f /* a favour by which any settled pixel beats all the others */
/* Places on the line from a ground to a peak, beyond which a colour passes for one of them. */
#define NEAR_GROUND 0.1f
#define NEAR_PEAK 0.8f

typedef struct {
    float chroma; /* the scale of colour differences, against luma */
    /* How much a distance along a stroke's line counts: to an entry that is stronger than the peak,
       and so may have been diluted, and to one that is weaker. */
    float dilution, overshoot;
    float usual; /* the squared distance up to which a pixel needs no blend to explain its entry */
    float faint; /* a squared distance that may be noise */
    /* How far off a line, as a squared share of its length, a pixel or a shade may lie; and an ink. */
    float loosely, closely;
    i32 softness; /* the step with which the sides of an edge are looked for: more for a wider one */
} Blending;

typedef struct {
    Blending rules;
    const u8 *pixels, *visibility, *labels;
    i64 height, width, channels;
    f4 entries[256];
    const u8 *is_shade;
    int k;
} Drawing;

/* Luma from mid grey and two colour differences, premultiplied, and alpha. An edge averages these. */
INLINE f4 blendable(const u8 *colour, i64 channels, float chroma) {
    float luma = 0.299f * colour[0] + 0.587f * colour[1] + 0.114f * colour[2];
    f4 opaque = {luma - OPAQUE, (colour[0] - luma) * chroma, (colour[2] - luma) * chroma, OPAQUE};
    return opaque * (channels == 4 ? colour[3] / 255.0f : 1);
}

INLINE f4 colour_at(const Drawing *d, i64 at) { return blendable(d->pixels + at * d->channels, d->channels, d->rules.chroma); }

/* Whether a pixel keeps the label that it has. */
INLINE int is_settled(const Drawing *d, i64 at) {
    return !d->visibility[at] || is_solid(d->visibility[at]) || (d->channels == 4 && !d->pixels[4 * at + 3]);
}

/* An opaque pixel stays opaque. */
INLINE int may_take(f4 pixel, f4 colour) { return pixel[3] < OPAQUE || colour[3] == OPAQUE; }

INLINE float dot(f4 a, f4 b) {
    f4 product = a * b;
    return (product[0] + product[1]) + (product[2] + product[3]);
}

INLINE float squared(f4 step) { return dot(step, step); }

/* The pixel whose colour is furthest `from` this one, among those up to `reach` steps from (x, y).
   The squared distance of a settled pixel counts `favour` times. */
INLINE i64 furthest(const Drawing *d, i64 x, i64 y, int reach, int step, f4 from, float favour) {
    i64 found = 0;
    float most = 0;
    for (i64 row = y - reach * step; row <= y + reach * step; row += step)
        for (i64 column = x - reach * step; column <= x + reach * step; column += step) {
            if (row < 0 || row >= d->height || column < 0 || column >= d->width) continue;
            i64 at = row * d->width + column;
            float distance = (squared(colour_at(d, at) - from) + 1) * (is_settled(d, at) ? favour : 1);
            if (distance > most) {
                most = distance;
                found = at;
            }
        }
    return found;
}

/* How far along `line` a `step` from its start lies, from 0 to 1; or -1 if it lies too far `off` it. */
INLINE float place_on(f4 line, f4 step, float off, float faint) {
    float length = squared(line), along = dot(step, line) / MAX(length, 1), place = MIN(MAX(along, 0), 1);
    return squared(step - line * place) <= off * length + faint ? place : -1;
}

/* The entry for `pixel` that `peak` is most like, if that may be diluted with `ground`. */
INLINE int undiluted(const Drawing *d, f4 pixel, f4 ground, f4 peak) {
    f4 line = peak - ground;
    float per_length = 1 / (squared(line) + d->rules.faint), least = FAR;
    int found = 0;
    for (int j = 0; j < d->k; j++) {
        f4 step = d->entries[j] - peak;
        float along = dot(step, line), discount = 1 - (along > 0 ? d->rules.dilution : d->rules.overshoot);
        float cost = squared(step) - along * along * per_length * discount;
        if (cost < least && may_take(pixel, d->entries[j])) {
            least = cost;
            found = j;
        }
    }
    return found;
}

INLINE int label_of_blend(const Drawing *d, i64 x, i64 y) {
    i64 at = y * d->width + x;
    f4 own = colour_at(d, at);
    i64 ground_at = furthest(d, x, y, 2, d->rules.softness, own, ANY_SETTLED);
    f4 ground = colour_at(d, ground_at);
    f4 peak = colour_at(d, furthest(d, x, y, 1, 1, ground, 1));
    float place = place_on(peak - ground, own - ground, d->rules.loosely, d->rules.faint);
    if (place < 0) { /* it has a colour of its own, as an outline does */
        peak = own;
        place = 1;
    }

    /* The ink is that of a solid area beside it, or else that of its stroke at full strength. */
    i64 area_at = furthest(d, x, y, 2, d->rules.softness, ground, ANY_SETTLED);
    f4 area = colour_at(d, area_at);
    int is_between_areas = is_settled(d, area_at) && may_take(own, area) &&
                           place_on(area - ground, peak - ground, d->rules.loosely, d->rules.faint) > NEAR_PEAK;
    int label = is_between_areas ? d->labels[area_at] : undiluted(d, own, ground, peak);
    f4 ink = is_between_areas ? area : d->entries[label];
    float least = squared(ink - own);
    /* Halfway is counted to the stroke's own peak, so a faint stroke stays whole. */
    if (place < 0.5f && is_settled(d, ground_at) && may_take(own, ground))
        least = squared(ground - own), label = d->labels[ground_at];

    /* An entry part of the way along makes the edge smoother. Between two areas, no ink may. */
    for (int j = 0; j < d->k; j++) {
        float distance = squared(d->entries[j] - own), off = d->is_shade[j] ? d->rules.loosely : d->rules.closely;
        if (distance >= least || !may_take(own, d->entries[j]) || (is_between_areas && !d->is_shade[j])) continue;
        if (place_on(ink - ground, d->entries[j] - ground, off, 0) > NEAR_GROUND) {
            least = distance;
            label = j;
        }
    }
    return label;
}

/* Relabels the pixels in rows `top` to `bottom` that are neither settled nor close to their entry. It
   reads no label that another band may write. `palette` holds `k` RGBA colours, of which `is_shade`
   marks those that are no ink of their own. */
EXPORT void label_blends(const Blending *blending, const u8 *pixels, i64 height, i64 width, i64 channels,
                         const u8 *visibility, const u8 *palette, const u8 *is_shade, i64 k, i64 top,
                         i64 bottom, u8 *labels) {
    Drawing d = {*blending, pixels, visibility, labels, height, width, channels, .is_shade = is_shade, .k = k};
    for (int j = 0; j < k; j++) d.entries[j] = blendable(palette + 4 * j, 4, blending->chroma);
    for (i64 y = top; y < bottom; y++)
        for (i64 x = 0, at = y * width; x < width; x++, at++) {
            if (is_settled(&d, at)) continue;
            if (squared(colour_at(&d, at) - d.entries[labels[at]]) <= blending->usual) continue;
            labels[at] = label_of_blend(&d, x, y);
        }
}
