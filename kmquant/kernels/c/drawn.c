/* Tells the parts of text, lines and panels, and measures how well a result keeps them.

   How much an error shows depends on how many neighbours are like the pixel, and so will share its
   error, and on the light around it: a faint line on a flat ground shows every level, and a black
   line on white hardly any. Each drawn pixel gets one byte for this, its visibility. */
#include "excess.h"
#include "rows.h"

typedef u8 Four __attribute__((vector_size(16), aligned(1), may_alias)); /* four keys */

typedef struct {
    float by_support[2][9]; /* by the number of like neighbours; the second row is for long runs */
    float by_light[32][32]; /* by the pixel's luma and by the mean around it, each over 8 */
    i64 alike;              /* the most levels by which a like neighbour differs in any channel */
    i64 long_run;           /* equal pixels in a row or a column that make a long run */
    i64 solid;              /* the fewest like neighbours of a solid pixel */
    i64 stroke;             /* the fewest pixels, of eight, that a stroke stands out from */
} Sight;

INLINE int is_between(int own, int a, int b, int margin) {
    return (own > MIN(a, b) + margin) & (own < MAX(a, b) - margin);
}

enum { REACH = 2, ROWS = 2 * REACH + 1 };

/* The last few rows of a picture as keys and as lumas, with their ends repeated. */
typedef struct {
    u32 *keys[ROWS], *lumas[ROWS]; /* from the top; the row in hand is number REACH */
} Window;

static void move_down(Window *w, const u8 *pixels, i64 width, i64 channels) {
    u32 *restrict keys = w->keys[0], *restrict lumas = w->lumas[0];
    for (int row = 1; row < ROWS; row++) {
        w->keys[row - 1] = w->keys[row];
        w->lumas[row - 1] = w->lumas[row];
    }
    w->keys[ROWS - 1] = keys;
    w->lumas[ROWS - 1] = lumas;
    row_keys(pixels, width, channels, 0, keys);
    for (int x = 1; x <= REACH; x++) {
        keys[-x] = keys[0];
        keys[width - 1 + x] = keys[width - 1];
    }
    for (i64 x = -REACH; x < width + REACH; x++)
        lumas[x] = (5 * CHANNEL_OF(keys[x], 0) + 10 * CHANNEL_OF(keys[x], 1) + CHANNEL_OF(keys[x], 2)) / 16;
}

INLINE i4 four_lumas(const Window *w, i64 x, int dx, int dy) {
    i4 lumas;
    return memcpy(&lumas, w->lumas[REACH + dy] + x + dx, sizeof lumas), lumas;
}

/* What the four pixels from `x` on have around them. */
typedef struct {
    i4 support;    /* like neighbours, of eight */
    i4 light;      /* the sum of the lumas of the 3 x 3 square */
    i4 stands_out; /* of eight pixels at REACH, how many are far lighter; or far darker, if more are */
} Around;

INLINE Around look_around(const Window *w, i64 x, int alike) {
    Around around = {.support = {-1, -1, -1, -1}};
    Four own = *(const Four *)(w->keys[REACH] + x);
    i4 luma = four_lumas(w, x, 0, 0), lighter = {0}, darker = {0};
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) {
            Four other = *(const Four *)(w->keys[REACH + dy] + x + dx);
            Four below = (Four)(own < other), gap = ((own - other) ^ below) - below;
            around.support -= (i4)(gap > (u8)alike) == 0; /* a true comparison is -1 */
            around.light += four_lumas(w, x, dx, dy);
            i4 step = four_lumas(w, x, REACH * dx, REACH * dy) - luma;
            lighter -= step > 2 * alike;
            darker -= step < -2 * alike;
        }
    around.stands_out = lighter + ((darker - lighter) & (darker > lighter));
    return around;
}

INLINE int part_of(const Sight *sight, const Window *w, i64 x, int support, int stands_out) {
    const u32 *luma = w->lumas[REACH] + x;
    int is_edge = is_between(*luma, luma[-1], luma[1], sight->alike) |
                  is_between(*luma, w->lumas[REACH - 1][x], w->lumas[REACH + 1][x], sight->alike);
    if (is_edge || !support) return EDGE;
    if (support >= sight->solid) return SOLID;
    return stands_out >= sight->stroke ? STROKE : RIM;
}

/* Writes the visibility of each pixel in a tile that `drawn` marks; `out` starts as zeros.
   `work` holds 11 * (width + 8) zeros. */
EXPORT void pixel_visibility(const u8 *pixels, i64 height, i64 width, i64 channels, const u8 *drawn,
                             const Sight *sight, u32 *work, u8 *restrict out) {
    i64 across = (width + TILE - 1) / TILE, stride = width + 8, enough = sight->long_run;
    u32 *restrict down = work + 2 * ROWS * stride; /* equal pixels above, in each column */
    Window w;
    for (int row = 0; row < ROWS; row++)
        w.keys[row] = work + row * stride + REACH, w.lumas[row] = w.keys[row] + ROWS * stride;
    for (i64 y = 1 - ROWS; y < height; y++) {
        move_down(&w, pixels + MIN(MAX(y + REACH, 0), height - 1) * width * channels, width, channels);
        if (y < 0) continue;
        const u32 *middle = w.keys[REACH], *below = w.keys[REACH + 1], *luma = w.lumas[REACH];
        for (i64 x = 0, start = 0, end = 0; x < width; x += TILE) {
            if (!drawn[y / TILE * across + x / TILE]) continue;
            Around around = look_around(&w, x, sight->alike);
            if (end < x) /* the run may have started in tiles that were passed over */
                for (start = x; start > 0 && start > x - enough && middle[start - 1] == middle[x];) start--;
            end = MIN(x + TILE, width);
            for (i64 i = x; i < end; i++) {
                start = middle[i] == middle[i - 1] ? start : i;
                int support = around.support[i - x];
                int light = ALPHA_OF(middle[i]) == 255 ? around.light[i - x] / 9 : (int)luma[i];
                float shows = sight->by_support[MAX(i - start, down[i]) + 1 >= enough][support];
                int level = shows * sight->by_light[luma[i] / 8][light / 8];
                out[y * width + i] = visibility_of(level, part_of(sight, &w, i, support, around.stands_out[i - x]));
            }
        }
        for (i64 x = 0; x < width; x++) down[x] = below[x] == middle[x] ? down[x] + 1 : 0;
    }
}

/* `excess_of` for `count` pairs of pixels; 0 where the visibility is 0. */
EXPORT void excesses(const Limits *limits, const u8 *source, i64 source_channels, const u8 *result,
                     i64 result_channels, const u8 *visibility, i64 count, float *out) {
    for (i64 i = 0; i < count; i++) {
        u32 a = pixel_key(source + i * source_channels, source_channels);
        u32 b = pixel_key(result + i * result_channels, result_channels);
        out[i] = a == b || !visibility[i] ? 0 : excess_of(limits, a, b, visibility[i]);
    }
}

/* Picks colours in order, passing over each that is within its limits of an earlier pick; an opaque
   colour counts only opaque picks. Returns how many it picked, which is at most `most`. */
EXPORT i64 cover(const Limits *limits, const u8 *rgba, const u8 *visibility, i64 count, i64 most,
                 i64 *picks) {
    i64 picked = 0;
    for (i64 i = 0; i < count && picked < most; i++) {
        u32 key = pixel_key(rgba + 4 * i, 4);
        i64 j = picked;
        while (j--) {
            u32 other = pixel_key(rgba + 4 * picks[j], 4);
            if ((ALPHA_OF(key) < 255 || ALPHA_OF(other) == 255) && excess_of(limits, key, other, visibility[i]) <= 1) break;
        }
        if (j < 0) picks[picked++] = i;
    }
    return picked;
}

#define MEMO_BITS 11

/* What a search of the palette found for one colour at one visibility. */
typedef struct {
    u32 key;
    float least; /* no entry leaves a smaller excess */
    i16 entry;   /* the first that leaves just that, or -1 if it is only a bound */
    u8 visibility;
} Closest;

/* A palette as floats, with one row for each channel. Entries that are not opaque lie FAR away. */
typedef float Opaque[3][256];

/* Looks for the entry that leaves the least excess, among those that leave less than `bound`. */
INLINE Closest closest_entry(const Limits *limits, u32 key, u8 visibility, const u8 *palette, i64 k,
                             const Opaque opaque, float bound) {
    Closest best = {key, bound, -1, visibility};
    float levels = is_ink(visibility) ? limits->ink : limits->edge;
    for (i64 first = 0; first < k; first += LANES) {
        /* For an opaque pixel, most entries are ruled out by how far one channel would move. */
        vf moves = splat(0);
        for (int c = 0; c < 3 && ALPHA_OF(key) == 255; c++) {
            vf move = AT(opaque[c] + first) - (float)CHANNEL_OF(key, c);
            moves = vmax(moves, vmax(move, -move));
        }
        for (u32 near = at_most(moves, splat(best.least * levels + 1)); near; near &= near - 1) {
            i64 j = first + __builtin_ctz(near);
            float excess = j < k ? excess_of(limits, key, pixel_key(palette + 4 * j, 4), visibility) : FAR;
            if (excess < best.least) {
                best.least = excess;
                best.entry = j;
            }
        }
    }
    return best;
}

/* Gives each drawn pixel that its entry leaves beyond its limits the entry that leaves it closest,
   if that is within them or halves the excess: a smaller gain is not worth undoing the dither.
   `palette` holds `k` RGBA colours, of which an opaque pixel may take only the opaque. */
EXPORT void mend(const Limits *limits, const u8 *pixels, i64 channels, const u8 *visibility, i64 count,
                 const u8 *palette, i64 k, u8 *indices) {
    Closest memo[1 << MEMO_BITS] = {{0}}; /* a drawing repeats its colours */
    float bounds[256];
    excess_per_level(limits, bounds);
    Opaque opaque;
    for (int j = 0; j < 256; j++)
        for (int c = 0; c < 3; c++) opaque[c][j] = j < k && palette[4 * j + 3] == 255 ? palette[4 * j + c] : FAR;
    for (i64 i = 0; i < count; i++) {
        while (i + 8 < count && !eight_at(visibility + i)) i += 8;
        if (!visibility[i]) continue;
        u32 key = pixel_key(pixels + i * channels, channels), own = pixel_key(palette + 4 * indices[i], 4);
        if (key == own || excess_at_most(bounds, key, own, visibility[i]) <= 1) continue;
        float excess = excess_of(limits, key, own, visibility[i]);
        if (excess <= 1) continue;
        float worthwhile = MAX(excess / 2, 1);
        Closest *found = memo + hash_bits(key ^ (u32)visibility[i] << 24, MEMO_BITS);
        int is_known = found->key == key && found->visibility == visibility[i];
        if (!is_known || (found->entry < 0 && found->least < worthwhile))
            *found = closest_entry(limits, key, visibility[i], palette, k, opaque, worthwhile);
        if (found->least < worthwhile) indices[i] = found->entry;
    }
}
