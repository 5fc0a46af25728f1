/* Classic dithers, which keep tone on any palette by mixing entries so that their mean is right.

   Diffusion hands each pixel's error on to the neighbours that come after it. The ordered dither
   looks at no neighbour: a fixed pattern picks from a mix, so a pixel's index never depends on others. */
#include "mapping.h"

/* What becomes of an error, on each axis of the working space. */
typedef struct {
    float limit[4];    /* any more is dropped, or a colour that cannot be mixed would bleed far */
    float forgiven[4]; /* this much is dropped at each step, so a slight error never adds up */
} Feedback;

INLINE f4 axes(const float *values) { return (f4){values[0], values[1], values[2], values[3]}; }

INLINE f4 still_owed(const Feedback *feedback, f4 error) {
    return clamp_axes(error - clamp_axes(error, axes(feedback->forgiven)), axes(feedback->limit));
}

INLINE int nearest_usable(const Mapper *m, const Span *span, int i, f4 point) {
    return cheapest(m->all.axis[0], MAX_CENTRES, 0, span->usable[i], point);
}

/* Serpentine Floyd-Steinberg. `errors` is two rows of width + 2 zeros. */
EXPORT void map_diffused(const Mapping *map, const u8 *pixels, i64 height, i64 width, i64 channels,
                         double strength, const Feedback *feedback, f4 *errors, u8 *out) {
    Mapper m;
    Span span;
    start_mapper(&m, map);
    i64 spans = (width + SPAN - 1) / SPAN;
    for (i64 y = 0; y < height; y++) {
        f4 *here = errors + y % 2 * (width + 2) + 1, *below = errors + (y + 1) % 2 * (width + 2) + 1;
        memset(below - 1, 0, (width + 2) * sizeof *below);
        int step = y % 2 ? -1 : 1;
        for (i64 s = 0; s < spans; s++) {
            i64 start = (step > 0 ? s : spans - 1 - s) * SPAN;
            int n = MIN(SPAN, width - start);
            load_span(&m, pixels + (y * width + start) * channels, n, channels, &span);
            for (int i = step > 0 ? 0 : n - 1; i >= 0 && i < n; i += step) {
                i64 x = start + i;
                int entry = span.locked[i];
                if (entry < 0) {
                    f4 point = span_point(&span, i);
                    entry = nearest_usable(&m, &span, i, point + here[x]);
                    f4 error = still_owed(feedback, point + here[x] - map->entries[entry]);
                    error *= (float)(strength / 16);
                    here[x + step] += error * 7;
                    below[x - step] += error * 3;
                    below[x] += error * 5;
                    below[x + step] += error;
                }
                out[y * width + x] = map->ids[entry];
            }
        }
    }
}

/* Ordered dither for an irregular palette, after Knoll: find MIX entries whose mean is the pixel,
   by feeding back the error, sort them by `rank`, and let the 8 x 8 `pattern` pick one. */
#define MIX 32
EXPORT void map_ordered(const Mapping *map, const u8 *pixels, i64 height, i64 width, i64 channels,
                        double strength, const Feedback *feedback, const u8 *rank, const u8 *pattern,
                        u8 *out) {
    Mapper m;
    Span source, wanted;
    u8 picks[SPAN], ranks[SPAN][MIX], by_rank[256];
    start_mapper(&m, map);
    for (int j = 0; j < map->count; j++) by_rank[rank[j]] = map->ids[j];
    for (i64 y = 0; y < height; y++)
        for (i64 start = 0; start < width; start += SPAN) {
            int n = MIN(SPAN, width - start);
            load_span(&m, pixels + (y * width + start) * channels, n, channels, &source);
            f4 owed[SPAN] = {0};
            wanted = source;
            for (int round = 0; round < MIX; round++) {
                match_span(&m, &wanted, n, channels, picks);
                for (int i = 0; i < n; i++) {
                    f4 point = span_point(&source, i);
                    owed[i] = still_owed(feedback, point + owed[i] - map->entries[picks[i]]) * (float)strength;
                    f4 next = point + owed[i];
                    for (int a = 0; a < 4; a++) wanted.axis[a][i] = next[a];
                    ranks[i][round] = rank[picks[i]];
                }
            }
            for (int i = 0; i < n; i++) {
                int place = pattern[y % 8 * 8 + (start + i) % 8] * MIX / 64, chosen = 0;
                for (int bit = 128; bit; bit /= 2) { /* the rank at that place, had we sorted */
                    u8 lower = 0;
                    for (int r = 0; r < MIX; r++) lower += ranks[i][r] < (u8)(chosen | bit);
                    if (lower <= place) chosen |= bit;
                }
                out[y * width + start + i] = by_rank[chosen];
            }
        }
}
