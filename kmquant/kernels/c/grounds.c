/* Looks for a ground in each block of a picture: one colour that much of the block is close to.

   "Close" grows with the block's contrast, as JPEG's ringing does, so noise does not hide a ground.
   Only every third row is read, which is enough to tell. */
#include "rows.h"

enum { ROW_STEP = 3, SAMPLES = (GROUND_BLOCK + ROW_STEP - 1) / ROW_STEP * GROUND_BLOCK };

/* What is found in a block, in this order. */
enum {
    CONTRAST, /* the widest range of any channel */
    SEEN,     /* samples */
    GROUND,   /* those of them that are close to the ground */
    TRIOS,    /* three of those side by side */
    ROUGH,    /* the trios that bend by more than rounding could make a gradient */
    BENDS,    /* the sum of their bends */
    FINDINGS
};

typedef struct {
    u8 channel[4][SAMPLES];
    int count, width;
} Samples;

INLINE u8 levels_apart(const Samples *s, int first, int second) {
    u8 most = 0;
    for (int c = 0; c < 4; c++) {
        u8 a = s->channel[c][first], b = s->channel[c][second], step = MAX(a, b) - MIN(a, b);
        most = MAX(most, step);
    }
    return most;
}

/* The most that any channel's slope changes at a sample. */
INLINE i16 bend_at(const Samples *s, int i) {
    i16 most = 0;
    for (int c = 0; c < 4; c++) {
        i16 bend = s->channel[c][i - 1] + s->channel[c][i + 1] - 2 * s->channel[c][i];
        most = MAX(most, (i16)ABS(bend));
    }
    return most;
}

/* Returns whether the block is all one colour. */
INLINE int read_block(const int channels, const u8 *corner, i64 stride, int height, int width, Samples *s) {
    u32 keys[SAMPLES], unlike = 0;
    int count = 0;
    for (int y = 0; y < height; y += ROW_STEP, count += width) row_keys(corner + y * stride, width, channels, 0, keys + count);
    s->count = count;
    s->width = width;
    for (int i = 0; i < count; i++) unlike |= keys[i] ^ keys[0];
    for (int c = 0; c < 4 && unlike; c++)
        for (int i = 0; i < count; i++) s->channel[c][i] = CHANNEL_OF(keys[i], c);
    return !unlike;
}

/* What `survey_block` would find in a block of one colour. */
static void survey_flat(const Samples *s, i32 *found) {
    memset(found, 0, FINDINGS * sizeof *found);
    found[SEEN] = found[GROUND] = s->count;
    found[TRIOS] = s->count / s->width * MAX(s->width - 2, 0);
}

static int contrast_of(const Samples *s) {
    int contrast = 0;
    for (int c = 0; c < 4; c++) {
        u8 low = 255, high = 0;
        for (int i = 0; i < s->count; i++) {
            low = MIN(low, s->channel[c][i]);
            high = MAX(high, s->channel[c][i]);
        }
        contrast = MAX(contrast, high - low);
    }
    return contrast;
}

/* The ground is the best of seven samples: the corners, the middle, and halfway up each side. */
static void survey_block(const Samples *s, const u8 *tolerances, i32 *found) {
    int contrast = contrast_of(s), middle_row = s->count / s->width / 2 * s->width, last = s->width - 1;
    const int tried[] = {0, last, middle_row, middle_row + last / 2, middle_row + last, s->count - s->width, s->count - 1};
    u8 tolerance = tolerances[contrast], is_ground[SAMPLES];
    int ground = 0;
    u16 most = 0;
    for (int t = 0; t < 7 && most < s->count; t++) {
        u16 close = 0;
        for (int i = 0; i < s->count; i++) close += levels_apart(s, i, tried[t]) <= tolerance;
        if (close > most) {
            most = close;
            ground = tried[t];
        }
    }
    for (int i = 0; i < s->count; i++) is_ground[i] = levels_apart(s, i, ground) <= tolerance;

    u8 is_trio[SAMPLES];
    for (int i = 0; i < s->count - 2; i++) is_trio[i] = is_ground[i] & is_ground[i + 1] & is_ground[i + 2];
    for (int end = s->width; end <= s->count; end += s->width) is_trio[end - 1] = is_trio[MAX(end - 2, 0)] = 0;
    u16 trios = 0, rough = 0;
    u32 bends = 0;
    for (int i = 0; i < s->count - 2; i++) {
        i16 bend = bend_at(s, i + 1), is_rough = is_trio[i] & (bend > 1);
        trios += is_trio[i];
        rough += is_rough;
        bends += bend * is_rough;
    }
    found[CONTRAST] = contrast;
    found[SEEN] = s->count;
    found[GROUND] = most;
    found[TRIOS] = trios;
    found[ROUGH] = rough;
    found[BENDS] = bends;
}

/* Writes FINDINGS numbers for each block. `tolerances` says what is close, for each contrast. */
EXPORT void survey_blocks(const u8 *pixels, i64 height, i64 width, i64 channels, const u8 *tolerances,
                          i32 *found) {
    Samples samples;
    for (i64 top = 0; top < height; top += GROUND_BLOCK)
        for (i64 left = 0; left < width; left += GROUND_BLOCK, found += FINDINGS) {
            const u8 *corner = pixels + (top * width + left) * channels;
            int rows = MIN(GROUND_BLOCK, height - top), columns = MIN(GROUND_BLOCK, width - left);
            if (read_block(channels, corner, channels * width, rows, columns, &samples)) survey_flat(&samples, found);
            else survey_block(&samples, tolerances, found);
        }
}
