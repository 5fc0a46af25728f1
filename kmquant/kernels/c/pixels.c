/* Plain passes over pixels, at which NumPy is slow because a pixel has so few bytes. */
#include "rows.h"

EXPORT void renumber(const u8 *indices, i64 count, const u8 *table, u8 *out) {
    look_up_bytes(indices, count, table, out);
}

/* Writes the RGB of RGBA pixels, and returns whether all are opaque. If not, it may stop early.
   `out` has a byte to spare, and may be `pixels` too. */
EXPORT i64 drop_alpha(const u8 *pixels, i64 count, u8 *out) {
    u32 all = ALPHA_MASK;
    for (i64 start = 0; start < count && all == ALPHA_MASK; start += 256)
        for (i64 i = start; i < MIN(start + 256, count); i++) {
            u32 pixel;
            memcpy(&pixel, pixels + 4 * i, 4);
            memcpy(out + 3 * i, &pixel, 4);
            all &= pixel;
        }
    return all == ALPHA_MASK;
}

/* Looks at 3 x 3 squares `step` apart. Of each whose corners and middle have one visible colour it
   writes that colour, and it returns how many there were. */
EXPORT i64 flat_squares(const u8 *pixels, i64 height, i64 width, i64 channels, i64 step, u32 *keys) {
    const i64 others[4] = {2 * width + 2, 2, width + 1, 2 * width};
    i64 count = 0;
    for (i64 y = 0; y + 2 < height; y += step)
        for (i64 x = 0; x + 2 < width; x += step) {
            const u8 *corner = pixels + (y * width + x) * channels;
            u32 key = pixel_key(corner, channels);
            int same = 0;
            while (same < 4 && pixel_key(corner + others[same] * channels, channels) == key) same++;
            keys[count] = key;
            count += same == 4 && key;
        }
    return count;
}
