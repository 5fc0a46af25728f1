/* From pixels to working-space points, and from points to their nearest entries.

   A stored colour goes through a curve and, in the perceptual space, through cone responses, a cube
   root and opponent axes. It is then scaled by its opacity, so that faint colours count for little. */
#include "mapping.h"

INLINE void mix_axes(const float matrix[3][3], float bias, int count, Span *span) {
    float m[3][3];
    memcpy(m, matrix, sizeof m);
    for (int i = 0; i < count; i += LANES) {
        vf c[3] = {AT(span->axis[0] + i), AT(span->axis[1] + i), AT(span->axis[2] + i)};
        for (int a = 0; a < 3; a++) AT(span->axis[a] + i) = m[a][0] * c[0] + m[a][1] * c[1] + m[a][2] * c[2] + bias;
    }
}

INLINE void crowd_chroma(float crowding, int count, Span *span) {
    for (int i = 0; i < count; i++) {
        float a = span->axis[1][i], b = span->axis[2][i];
        float scale = 1 / __builtin_sqrtf(1 + __builtin_sqrtf(a * a + b * b) * crowding);
        span->axis[1][i] = a * scale;
        span->axis[2][i] = b * scale;
    }
}

/* Each step is a loop of its own, so that the processor overlaps the long chains of the cube roots. */
static void convert_span(const Space *restrict s, const u8 *pixels, int count, i64 channels, Span *restrict span) {
    int padded = (count + BLOCK - 1) / BLOCK * BLOCK;
    for (int i = 0; i < count; i++)
        for (int a = 0; a < 3; a++) span->axis[a][i] = s->curve[pixels[i * channels + a]];
    for (int i = 0; i < count; i++) span->axis[3][i] = channels == 4 ? pixels[4 * i + 3] : 255;
    for (int i = count; i < padded; i++)
        for (int a = 0; a < 4; a++) span->axis[a][i] = span->axis[a][count - 1];
    if (s->has_cones) {
        mix_axes(s->cones, s->bias, padded, span);
        for (int a = 0; a < 3; a++)
            for (int i = 0; i < padded; i += LANES) AT(span->axis[a] + i) = cube_root(AT(span->axis[a] + i));
    }
    if (s->has_opponents) mix_axes(s->opponents, 0, padded, span);
    if (s->crowding) crowd_chroma(s->crowding, padded, span);
    for (int i = 0; i < padded; i += LANES) {
        vf opacity = AT(span->axis[3] + i) / 255.0f;
        for (int a = 0; a < 3; a++) AT(span->axis[a] + i) = (AT(span->axis[a] + i) - s->grey[a]) * opacity;
        AT(span->axis[3] + i) = opacity * s->alpha;
    }
}

EXPORT void to_space(const Space *space, const u8 *rgba, i64 count, f4 *points) {
    Span span;
    for (i64 start = 0; start < count; start += SPAN) {
        int n = MIN(SPAN, count - start);
        convert_span(space, rgba + start * 4, n, 4, &span);
        for (int i = 0; i < n; i++) points[start + i] = span_point(&span, i);
    }
}

void start_mapper(Mapper *m, const Mapping *map) {
    m->map = *map;
    load_centres(&m->all, (const float *)map->entries, map->count, 4, 4);
    load_centres(&m->opaque, (const float *)map->entries, map->opaque, 4, 4);
    memset(m->entry, -1, sizeof m->entry);
    for (i64 i = 0; i < map->locks; i++) {
        u32 slot = lock_slot(m, map->lock_keys[i]);
        m->keys[slot] = map->lock_keys[i];
        m->entry[slot] = map->lock_entries[i];
    }
}

void load_span(const Mapper *m, const u8 *pixels, int count, i64 channels, Span *span) {
    convert_span(m->map.space, pixels, count, channels, span);
    for (int i = 0; i < count; i++)
        span->usable[i] = channels == 3 || pixels[i * 4 + 3] == 255 ? m->map.opaque : m->map.count;
    if (!m->map.locks) memset(span->locked, -1, sizeof span->locked);
    else
        for (int i = 0; i < count; i++)
            span->locked[i] = m->entry[lock_slot(m, pixel_key(pixels + i * channels, channels))];
}

/* The nearest usable entry of each pixel that is not locked. */
void match_span(const Mapper *m, const Span *span, int count, i64 channels, u8 *entries) {
    for (int start = 0; start < count; start += BLOCK) {
        int n = MIN(BLOCK, count - start), any_solid = 0, any_soft = 0;
        for (int i = start; i < start + n; i++) {
            int open = span->locked[i] < 0, soft = span->usable[i] > m->map.opaque;
            any_solid |= open & !soft;
            any_soft |= open & soft;
        }
        Found found[2];
        const float *points = span->axis[0] + start;
        if (any_solid && channels == 3) find_nearest(&m->opaque, points, SPAN, 3, 0, found);
        if (any_solid && channels == 4) find_nearest(&m->opaque, points, SPAN, 4, 0, found);
        if (any_soft) find_nearest(&m->all, points, SPAN, 4, 0, found + 1);
        for (int i = 0; i < n; i++) {
            const Found *f = found + (span->usable[start + i] > m->map.opaque);
            int locked = span->locked[start + i];
            entries[start + i] = locked < 0 ? f->label[i] : locked;
        }
    }
}

EXPORT void map_nearest(const Mapping *map, const u8 *pixels, i64 height, i64 width, i64 channels,
                        u8 *out) {
    i64 count = height * width;
    Mapper m;
    Span span;
    start_mapper(&m, map);
    for (i64 start = 0; start < count; start += SPAN) {
        int n = MIN(SPAN, count - start);
        load_span(&m, pixels + start * channels, n, channels, &span);
        match_span(&m, &span, n, channels, out + start);
        for (int i = 0; i < n; i++) out[start + i] = map->ids[out[start + i]];
    }
}
