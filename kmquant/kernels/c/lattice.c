/* Rounds a picture's samples to multiples of one step, for a file that has no palette.

   PNG and WebP store each sample as its difference from a neighbour, and here those differences are
   a few small multiples of the step. Error diffusion keeps the tone. Blue and red are rounded first,
   so that green can make up the brightness that they miss. */
#include "excess.h"
#include "rows.h"

#define FLAT_BITS 16

typedef struct {
    i64 step;
    float strength;      /* the share of the error that is passed on */
    float pull[3];       /* towards the value that PNG's Paeth filter guesses, in steps */
    float brightness[3]; /* how much of a channel's error green makes up */
    i64 long_run;        /* so many equal pixels in a row stay as they are */
    i64 smooth_level;    /* so do tiles of no more texture, in which the rounding would be all the grain */
} Lattice;

INLINE int paeth(int left, int up, int corner) {
    int to_left = ABS(up - corner), to_up = ABS(left - corner), to_corner = ABS(left + up - 2 * corner);
    return ((to_left <= to_up) & (to_left <= to_corner)) ? left : to_up <= to_corner ? up : corner;
}

/* The multiple below or above `wanted`. 255 counts as one, so that white stays white. */
INLINE int rounded(float wanted, int step, int guess, float pull) {
    wanted = MIN(MAX(wanted, 0), 255);
    int low = (int)(wanted / step) * step, high = MIN(low + step, 255);
    float bias = guess >= high ? pull : guess <= low ? -pull : 0;
    return wanted - low > (0.5f - bias) * (high - low) ? high : low;
}

/* A drawn pixel takes no error and passes none on. It stays as it is if rounding would show. */
INLINE void round_drawn(const Limits *limits, int step, u32 key, int visibility, u8 *out) {
    u32 near = key & 0xff000000;
    for (int c = 0; c < 3; c++) near |= (u32)rounded(CHANNEL_OF(key, c), step, 0, 0) << 8 * c;
    if (excess_of(limits, key, near, visibility) > 1) return;
    for (int c = 0; c < 3; c++) out[c] = CHANNEL_OF(near, c);
}

/* `out` starts as a copy of `pixels`. Alpha does not change, nor do transparent pixels, long runs
   and the `flat_count` colours in `flats`. `levels` has each tile's texture, and `visibility` may be NULL.
   `work` is 9 * (width + 2) zeros. */
EXPORT void round_to_lattice(const Lattice *lattice, const Limits *limits, const u8 *pixels, i64 height,
                             i64 width, i64 channels, const u8 *levels, const u8 *visibility, const u32 *flats,
                             i64 flat_count, float *work, u8 *out) {
    static const int order[] = {2, 0, 1};
    const Lattice t = *lattice;
    u8 may_be_flat[1 << FLAT_BITS] = {0};
    for (i64 i = 0; i < flat_count; i++) may_be_flat[hash_bits(flats[i], FLAT_BITS)] = 1;
    u32 *keys = (u32 *)(work + 8 * (width + 2));
    for (i64 y = 0, row = width * channels; y < height; y++) {
        f4 *here = (f4 *)work + y % 2 * (width + 2) + 1, *below = (f4 *)work + (y + 1) % 2 * (width + 2) + 1;
        memset(below - 1, 0, (width + 2) * sizeof *below);
        row_keys(pixels + y * row, width, channels, 0, keys);
        for (i64 x = 0, end = 0; x < width; x++) {
            if (x >= end && (end = run_end(keys, x, width)) - x >= t.long_run) {
                x = end - 1;
                continue;
            }
            u32 key = keys[x];
            int stays = !key || levels[y / TILE * ((width + TILE - 1) / TILE) + x / TILE] <= t.smooth_level;
            for (i64 i = 0; may_be_flat[hash_bits(key, FLAT_BITS)] && !stays && i < flat_count; i++) stays = flats[i] == key;
            if (stays) continue;
            u8 *own = out + y * row + x * channels;
            if (visibility && visibility[y * width + x]) {
                round_drawn(limits, t.step, key, visibility[y * width + x], own);
                continue;
            }
            int is_grey = own[0] == own[1] && own[1] == own[2];
            f4 wanted = (f4){own[0], own[1], own[2], 0} + here[x];
            float dimmed = 0;
            for (int i = is_grey ? 2 : 0; i < 3; i++) {
                int c = order[i];
                int guess = paeth(x ? own[c - channels] : 0, y ? own[c - row] : 0, x && y ? own[c - row - channels] : 0);
                own[c] = rounded(wanted[c] + (c == 1 ? dimmed : 0), t.step, guess, t.pull[c]);
                dimmed += (wanted[c] - own[c]) * t.brightness[c];
            }
            if (is_grey) {
                own[0] = own[2] = own[1];
                wanted[0] = wanted[2] = wanted[1];
            }
            f4 error = (wanted - (f4){own[0], own[1], own[2], 0}) * (t.strength / 16);
            here[x + 1] += 7 * error;
            below[x - 1] += 3 * error;
            below[x] += 5 * error;
            below[x + 1] += error;
        }
    }
}
