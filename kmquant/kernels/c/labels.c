/* Labels for a picture of few, unmixed colours, in which each pixel looks at its neighbours.

   A pixel takes one of its two nearest entries. Its neighbours vote for their own, so that grain
   makes no specks and outlines are smooth. Then stretches of each row copy the row above, where
   that costs little, as any coder stores a copy in fewer bits. All costs are counted in votes. */
#include "mapping.h"
#include "rows.h"

enum { ALONG = 3 };  /* the columns that a pixel's neighbours reach; they reach one row */
enum { FIRM = 127 }; /* a lead that nothing overturns */
enum { NEVER = 1 << 11 };

typedef struct {
    u8 votes[3][2 * ALONG + 1]; /* of each neighbour, by its place; they total less than FIRM */
    i32 sweeps;
    float votes_per_error; /* the votes that outweigh a unit of squared distance */
    i32 packed;            /* labels in a byte of the file: 2, 4 or 8 */
    i32 new_byte;          /* the cost of a byte that repeats neither its left nor the one above */
    i32 new_copy;          /* the cost of starting to copy the row above */
} Voting;

/* For each pixel, its two nearest entries, and the votes by which the first leads. */
typedef struct {
    u8 *first, *second, *lead;
} Choices;

INLINE Choices choices_at(Choices all, i64 at) { return (Choices){all.first + at, all.second + at, all.lead + at}; }

/* An entry's number rides in the low bits of its distance, as in `cheapest`. Where there are only
   three `channels`, every pixel is opaque. */
INLINE void two_nearest(const int channels, const Mapping *map, const Span *span, int count, float votes_per_error,
                        Choices out) {
    i32 best[SPAN], next[SPAN];
    for (int i = 0; i < count; i++) best[i] = next[i] = float_bits(FAR);
    for (int j = 0; j < (channels == 3 ? map->opaque : map->count); j++) {
        f4 entry = map->entries[j];
        for (int i = 0; i < count; i++) {
            float distance = 0;
            for (int a = 0; a < channels; a++) distance += (span->axis[a][i] - entry[a]) * (span->axis[a][i] - entry[a]);
            i32 bits = channels == 3 || j < span->usable[i] ? (float_bits(distance) & ~ENTRY_MASK) | j : float_bits(FAR);
            i32 loser = MAX(best[i], bits);
            best[i] = MIN(best[i], bits);
            next[i] = MIN(next[i], loser);
        }
    }
    u8 *restrict first = out.first, *restrict second = out.second, *restrict lead = out.lead;
    for (int i = 0; i < count; i++) {
        float votes = (bits_float(next[i] & ~ENTRY_MASK) - bits_float(best[i] & ~ENTRY_MASK)) * votes_per_error;
        int is_locked = span->locked[i] >= 0;
        first[i] = is_locked ? span->locked[i] : best[i] & ENTRY_MASK;
        second[i] = next[i] & ENTRY_MASK;
        lead[i] = is_locked ? FIRM : (int)MIN(votes, FIRM);
    }
}

/* Adds the `votes` of one neighbour of each pixel in a row: for its second entry, or against it. */
INLINE void count_votes(const u8 *restrict neighbours, const u8 *restrict first, const u8 *restrict second,
                        i64 width, int8_t votes, int8_t *restrict tally) {
    for (i64 x = 0; x < width; x++)
        tally[x] += (neighbours[x] == second[x] ? votes : 0) - (neighbours[x] == first[x] ? votes : 0);
}

/* Relabels row `y` by the votes around it. Nothing votes from outside the picture. */
static void vote_in_row(const Voting *voting, Choices row, i64 y, i64 height, i64 width, int8_t *restrict tally,
                        u8 *labels) {
    memset(tally, 0, width);
    for (i64 dy = MAX(-1, -y); dy <= 1 && y + dy < height; dy++)
        for (i64 dx = -ALONG; dx <= ALONG; dx++) {
            i64 x = MAX(-dx, 0), votes = voting->votes[1 + dy][ALONG + dx];
            if (votes) count_votes(labels + dy * width + x + dx, row.first + x, row.second + x, width - ABS(dx), votes, tally + x);
        }
    for (i64 x = 0; x < width; x++) {
        u8 first = row.first[x], second = row.second[x];
        labels[x] = tally[x] > (int8_t)row.lead[x] ? second : first;
    }
}

/* Finds the cheapest way to mix a row's own bytes with stretches of the row above, and takes it. */
INLINE void copy_in_row(const int packed, const Voting *voting, Choices row, i64 width, u8 *work, u8 *labels) {
    const u8 *above = labels - width;
    i64 bytes = width / packed;
    i16 *restrict extra = (i16 *)work; /* what copying adds to each pixel's cost */
    u8 *restrict came_from = work + 2 * width; /* bit 0: to a byte's own labels, from a copy; bit 1: to a copy */
    for (i64 x = 0; x < width; x++) {
        u8 first = row.first[x], second = row.second[x], lead = row.lead[x];
        i16 as_above = ((above[x] == second) & (lead < FIRM)) ? lead : NEVER;
        extra[x] = (above[x] == first ? 0 : as_above) - (labels[x] == first ? 0 : lead);
    }
    i32 behind = voting->new_copy; /* the best way that ends in a copy, less the best that does not */
    for (i64 b = 0; b < bytes; b++) {
        i32 copy = 0, is_new = b && memcmp(labels + b * packed, labels + (b - 1) * packed, packed);
        for (int i = 0; i < packed; i++) copy += extra[b * packed + i];
        came_from[b] = (behind <= 0) | (behind < voting->new_copy) << 1;
        behind = MIN(MAX(behind, 0), voting->new_copy) + copy - (is_new ? voting->new_byte : 0);
    }
    for (i64 b = bytes - 1, is_copy = behind < 0; b >= 0; is_copy = came_from[b--] >> is_copy & 1)
        memmove(labels + b * packed, (is_copy ? above : labels) + b * packed, packed);
}

/* Each sweep goes down the rows, so a pixel sees the new labels above it and the old ones elsewhere.
   `work` holds 3 * (height + 1) * width bytes. */
EXPORT void label_regions(const Mapping *map, const u8 *pixels, i64 height, i64 width, i64 channels,
                          const Voting *voting, u8 *work, u8 *out) {
    i64 count = height * width;
    u8 *planes = work + 3 * width;
    Choices choices = {planes, planes + count, planes + 2 * count};
    Mapper m;
    Span span;
    start_mapper(&m, map);
    for (i64 at = 0; at < count; at += SPAN) {
        int n = MIN(SPAN, count - at);
        load_span(&m, pixels + at * channels, n, channels, &span);
        if (channels == 3) two_nearest(3, map, &span, n, voting->votes_per_error, choices_at(choices, at));
        else two_nearest(4, map, &span, n, voting->votes_per_error, choices_at(choices, at));
    }
    memcpy(out, choices.first, count);
    for (int sweep = 0; sweep < voting->sweeps; sweep++)
        for (i64 y = 0; y < height; y++)
            vote_in_row(voting, choices_at(choices, y * width), y, height, width, (int8_t *)work, out + y * width);
    for (i64 at = width; at < count; at += width) {
        Choices row = choices_at(choices, at);
        if (voting->packed == 8) copy_in_row(8, voting, row, width, work, out + at);
        else if (voting->packed == 4) copy_in_row(4, voting, row, width, work, out + at);
        else copy_in_row(2, voting, row, width, work, out + at);
    }
    look_up_bytes(out, count, map->ids, out);
}
