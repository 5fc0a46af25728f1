/* Joins each small region of an indexed picture to the neighbour that it is most like.

   A region is the pixels of one label that touch by their sides. Regions are the trees of a
   union-find, and each also keeps a ring of its pixels. Only small regions are walked, in rounds whose
   limit doubles, so the time grows with the logarithm of the least area. */
#include "common.h"

typedef struct {
    i32 *parent;  /* of a root, minus its region's size */
    i32 *next;    /* in the ring */
    i32 *members; /* of the region in hand, listed apart, as joining changes the ring */
    u8 *labels;
    const u8 *pixels, *palette;
    i64 count, width, channels;
} Regions;

INLINE i32 root_of(const Regions *r, i32 at) {
    for (i32 up; (up = r->parent[at]) >= 0; at = up)
        if (r->parent[up] >= 0) r->parent[at] = r->parent[up];
    return at;
}

/* The earlier root stays the root, so a region is known by its first pixel. */
INLINE void join(const Regions *r, i32 a, i32 b) {
    a = root_of(r, a);
    b = root_of(r, b);
    if (a == b) return;
    i32 root = MIN(a, b), other = MAX(a, b), after = r->next[root];
    r->parent[root] += r->parent[other];
    r->parent[other] = root;
    r->next[root] = r->next[other];
    r->next[other] = after;
}

/* Writes the up to four pixels that touch one, and returns how many there are. */
INLINE int neighbours_of(const Regions *r, i32 at, i32 found[4]) {
    int count = 0;
    i32 x = at % (i32)r->width;
    if (x > 0) found[count++] = at - 1;
    if (x < r->width - 1) found[count++] = at + 1;
    if (at >= r->width) found[count++] = at - r->width;
    if (at + r->width < r->count) found[count++] = at + r->width;
    return count;
}

/* Adds a colour, premultiplied and times 255, to `sums`. */
INLINE void add_colour(const u8 *colour, i64 channels, i64 sums[4]) {
    int alpha = channels == 4 ? colour[3] : 255;
    for (int c = 0; c < 3; c++) sums[c] += colour[c] * alpha;
    sums[3] += alpha * 255;
}

/* The label beside a region whose entry is nearest to the mean of the region's source pixels.
   An opaque region stays opaque if it can. Ties go to the lower label. */
static int most_alike(const Regions *r, i32 root) {
    u64 beside[4] = {0};
    i64 sums[4] = {0}, least = INT64_MAX;
    i32 at = root, around[4];
    do {
        add_colour(r->pixels + at * r->channels, r->channels, sums);
        for (int n = neighbours_of(r, at, around); n--;) beside[r->labels[around[n]] / 64] |= 1ull << r->labels[around[n]] % 64;
    } while ((at = r->next[at]) != root);

    int own = r->labels[root], best = own;
    for (int word = 0; word < 4; word++)
        for (u64 bits = beside[word]; bits; bits &= bits - 1) {
            int label = 64 * word + __builtin_ctzll(bits);
            i64 entry[4] = {0}, cost = (i64)(r->palette[4 * own + 3] == 255 && r->palette[4 * label + 3] < 255) << 40;
            add_colour(r->palette + 4 * label, 4, entry);
            for (int c = 0; c < 4; c++) {
                i64 step = entry[c] - sums[c] / -r->parent[root];
                cost += step * step;
            }
            if (label != own && cost < least) {
                least = cost;
                best = label;
            }
        }
    return best;
}

/* Gives a region this label, and joins it to every neighbour that has it. */
static void relabel(const Regions *r, i32 root, int label) {
    i32 size = -r->parent[root], around[4];
    for (i32 i = 0, at = root; i < size; i++, at = r->next[at]) {
        r->members[i] = at;
        r->labels[at] = label;
    }
    for (i32 i = 0; i < size; i++)
        for (int n = neighbours_of(r, r->members[i], around); n--;)
            if (r->labels[around[n]] == label) join(r, r->members[i], around[n]);
}

/* Changes the `labels` until no region has fewer than `least` pixels, which is at most all of them.
   The smallest go first: those of one pixel, then of up to 2, 4 and so on, each from the top.
   `palette` is RGBA, and `work` holds 2 * height * width + least numbers. */
EXPORT void join_small_regions(const u8 *pixels, i64 height, i64 width, i64 channels, const u8 *palette,
                               i64 least, i32 *work, u8 *labels) {
    i64 count = height * width;
    const Regions r = {work, work + count, work + 2 * count, labels, pixels, palette, count, width, channels};
    for (i64 y = 0, at = 0; y < height; y++)
        for (i64 x = 0; x < width; x++, at++) {
            r.parent[at] = -1;
            r.next[at] = at;
            int as_left = x && labels[at] == labels[at - 1], as_above = y && labels[at] == labels[at - width];
            if (as_left) join(&r, at, at - 1);
            if (as_above && !(as_left && labels[at] == labels[at - width - 1])) join(&r, at, at - width);
        }
    for (i64 limit = 1; limit < 2 * (least - 1); limit *= 2)
        for (i64 at = 0, most = MIN(limit, least - 1); at < count; at++)
            while (r.parent[at] < 0 && -r.parent[at] <= most) relabel(&r, at, most_alike(&r, at));
}
