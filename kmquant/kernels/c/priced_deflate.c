/* Error diffusion that chooses indices as deflate will code them.

   Deflate writes a row as literals, which are dear, and as copies of earlier runs, which are cheap.
   Plain diffusion makes noise in which nothing repeats. This dither instead looks, at each step, for
   an earlier run of indices whose colours are close enough to the pixels ahead, and takes it if the
   bits that it saves outweigh the error that it adds. The compressor later finds those copies.

   The runs tried are the adjacent ones (left, and the three above) and recent ones that start with
   similar colours, from a hash table. All are ranked by their first four pixels, and the best few
   are followed to their end. If none pays, the pixel becomes a literal, preferring common entries.
   A long run of a locked colour, or of an entry's own, has no choice to make, and is just filled in. */
#include "abreast.h"
#include "priced.h"
#include "rows.h"

#define REACH (32768 - 256) /* deflate's window, less room for the rows' filter bytes */
#define MAX_COPY 258
#define HASH_BITS 12
#define SURE_BITS 10
#define MOST_FOURS (1 + MAX_PROBES / 4) /* of runs that are ranked: the adjacent ones, and the probes */
#define COPY_MASK 63 /* the low bits of a copy's cost give way to its number, so one MIN finds both */
#define GAP 12   /* pixels of one colour that are worth passing over */
#define MARGIN 3 /* of those, at each end, that a copy may still run through */

typedef struct {
    float copy_bits, distance_bits; /* the cost of a copy, and of each doubling of its distance */
    float slack, error_growth; /* a copied pixel may have these bits' worth of error, plus this
                                  multiple of its nearest entry's */
    float fourth_share;        /* the weight of the fourth pixel when runs are ranked */
    float hope_bits;           /* a run is followed unless it ranks this much worse than literals */
    float rarity;              /* how much of a literal's own code length counts against it */
    float use_prior, use_decay; /* added to each entry's count of uses, and what is kept of that */
    float drawn_price[256], drawn_limit[256]; /* by visibility: a drawn pixel's price, and the most
                                                 squared error that a copy may leave there */
    i32 repricing;              /* pixels between estimates of the code lengths */
    i32 probes, followed;       /* recent runs that are ranked (a multiple of 4), and how many
                                   runs are followed */
} CopySearch;

typedef struct {
    f4 wanted;     /* with the error from the row above */
    f4 give;       /* share of its error that it passes on */
    f4 take;       /* share of its left neighbour's error that it takes */
    float per_bit; /* 1 / price */
    float literal; /* cost in bits of its nearest entry as a literal, error included */
    float worst;   /* the most squared error that a copy may leave here */
    u16 hash;      /* of the run of nearest entries that starts here */
    u8 nearest, locked, last_usable;
} Pixel;

/* What `sure_entry` has found for a colour. */
typedef struct {
    u32 key;
    i16 entry, is_known;
} Sure;

typedef struct {
    u64 starts[MAX_PROBES / 4 << HASH_BITS]; /* for each `run_hash`, recent positions: the low 16 bits
                                                of four in each number, the latest lowest */
    Cache nearest;
    Sure sure[1 << SURE_BITS];
    float neighbours[256][4][NEIGHBOURS], code_lengths[256][NEIGHBOURS], uses[256];
} Memory;

typedef struct {
    float gain; /* bits saved against literals */
    int length, distance;
} Copy;

EXPORT i64 copies_scratch(i64 width) {
    return sizeof(Memory) + (width + 2) * (sizeof(Pixel) + sizeof(f4) + sizeof(u32));
}

INLINE float rough_log2(float x) { return float_bits(x) * (1.0f / (1 << 23)) - 127; }

INLINE u32 run_hash(const u8 *groups, int a, int b, int c) {
    return hash_bits(groups[a] << 16 | groups[b] << 8 | groups[c], HASH_BITS);
}

/* Adds a position to those of one hash, and forgets the oldest. */
INLINE void remember(u64 *starts, int fours, u16 position) {
    for (int f = 0; f < fours; f++) {
        u16 oldest = starts[f] >> 48;
        starts[f] = starts[f] << 16 | position;
        position = oldest;
    }
}

/* How far back four such positions are. A stale one is harmless: its colours will not serve. */
INLINE i4 distances_to(u64 starts, u32 at) {
#if LANES > 4
    i4 positions = (i4)_mm_cvtepu16_epi32(_mm_cvtsi64_si128(starts));
#else
    i4 positions = {(u16)starts, (u16)(starts >> 16), (u16)(starts >> 32), starts >> 48};
#endif
    return ((u16)at - positions) & UINT16_MAX;
}

INLINE f4 copy_costs(const CopySearch *s, i4 distances) {
    i4 doublings = ((i4)__builtin_convertvector(distances, f4) >> 23) - 127; /* a float's exponent */
    return s->copy_bits + s->distance_bits * __builtin_convertvector(doublings, f4);
}

/* Follows the run `distance` back for as long as its colours serve, and keeps it if it is best. */
INLINE void follow(const f4 *entries, const Pixel *p, const u8 *out, int room, f4 error, int distance,
                   float cost, Copy *best) {
    float gain = -cost, top = best->gain;
    int length = 0;
    for (int i = 0, from = 0; i < room; i++) {
        int entry = out[from - distance];
        from = from + 1 == distance ? 0 : from + 1; /* a copy that overlaps itself repeats */
        error = (p[i].wanted - entries[entry]) + error * p[i].take;
        float miss = total(error * error);
        if ((miss > p[i].worst) | (entry > p[i].last_usable)) break;
        gain += p[i].literal - miss * p[i].per_bit;
        float whole = i < 2 ? 0 : gain; /* deflate copies at least three */
        length += (i + 1 - length) & -(whole > top);
        top = MAX(top, whole);
    }
    if (length) *best = (Copy){top, length, distance};
}

/* The squared error that each of four runs would leave in the next four pixels. */
INLINE f4 opening_errors(const CopySearch *s, const f4 *entries, const Pixel *p, const u8 *out,
                         f4 error, const i32 *distances) {
    Abreast sums[4 / ABREAST];
    f4 first = p[0].wanted + error * p[0].take;
    for (int c = 0; c < 4; c += ABREAST) {
        const u8 *run = out - distances[c], *other = out - distances[c + ABREAST - 1];
        Abreast miss = abreast(first, first) - abreast(entries[run[0]], entries[other[0]]), sum = miss * miss;
        for (int i = 1; i < 4; i++) {
            Abreast own = abreast(p[i].wanted, p[i].wanted) - abreast(entries[run[i]], entries[other[i]]);
            miss = own + miss * abreast(p[i].take, p[i].take);
            sum += i < 3 ? miss * miss : miss * miss * s->fourth_share;
        }
        sums[c / ABREAST] = sum;
    }
    return totals(sums);
}

/* Ranks the candidates by their first four pixels, which needs no branches, and follows the best.
   `distances` come in so many `fours`, and those that are not from 1 to `reach` are passed over. */
INLINE Copy best_copy(const CopySearch *s, const f4 *entries, const Pixel *p, u8 *out, int room,
                      f4 error, i4 *distances, int fours, int reach) {
    i4 ranks[MOST_FOURS];
    f4 costs[MOST_FOURS];
    out[0] = out[1] = out[2] = out[-1]; /* what a run that overlaps these pixels is ranked by */
#pragma GCC unroll 3
    for (int f = 0; f < fours; f++) {
        i4 usable = (distances[f] > 0) & (distances[f] <= reach);
        distances[f] = (distances[f] & usable) | (1 & ~usable);
        costs[f] = copy_costs(s, distances[f]);
        f4 cost = opening_errors(s, entries, p, out, error, (i32 *)(distances + f)) * p->per_bit + costs[f];
        ranks[f] = ((i4)cost & ~COPY_MASK) | (4 * f + (i4){0, 1, 2, 3}) | (INT32_MAX & ~usable);
    }
    Copy best = {0, 1, 0};
    i64 hopeless = float_bits(p[0].literal + p[1].literal + p[2].literal + p[3].literal + s->hope_bits);
    for (u32 n = s->followed, floor = 0; n && best.length < room; n--) {
        u32 rank = least_from(ranks, fours, floor), c = rank & COPY_MASK;
        if (rank > hopeless) break;
        follow(entries, p, out, room, error, distances[c / 4][c % 4], costs[c / 4][c % 4], &best);
        floor = rank + 1;
    }
    return best;
}

INLINE void prepare_row(const Mapper *m, const Prices *t, const CopySearch *s, u64 *cache,
                        const u8 *pixels, i64 first, i64 end, i64 channels, const u8 *levels,
                        const u8 *visibility, const u8 *groups, const f4 *errors, Pixel *row) {
    Span span;
    Cell cells[SPAN];
    for (i64 start = first; start < end; start += SPAN) {
        int n = MIN(SPAN, end - start);
        load_span(m, pixels + start * channels, n, channels, &span);
        for (int i = 0; i < n; i++) { /* a pass of its own, so that the cache is fetched in time */
            const f4 *above = errors + start + i;
            f4 wanted = above[1] * t->spread[1] + above[0] * t->spread[2] + above[-1] * t->spread[3];
            row[start + i].wanted = wanted += span_point(&span, i);
            cells[i] = cell_of(m, cache, wanted, t->per_cell, span.usable[i]);
            __builtin_prefetch(cells[i].slot);
        }
        for (int i = 0; i < n; i++) {
            Pixel *p = row + start + i;
            if (span.locked[i] >= 0) {
                *p = (Pixel){.wanted = m->map.entries[span.locked[i]], .literal = t->literal_bits,
                             .per_bit = 1 / t->price[0], .nearest = span.locked[i], .locked = 1,
                             .last_usable = span.locked[i]};
                continue;
            }
            int level = levels[(start + i) >> 2];
            int nearest = nearest_in(m, cells[i], p->wanted, t->per_cell, span.usable[i]);
            f4 miss = p->wanted - m->map.entries[nearest];
            float distance = total(miss * miss), price = t->price[level];
            int drawn = visibility ? visibility[start + i] : 0;
            price = drawn ? s->drawn_price[drawn] : price;
            p->give = t->strength[level];
            p->per_bit = 1 / price;
            p->literal = t->literal_bits + distance * p->per_bit;
            p->worst = s->error_growth * distance + s->slack * price;
            if (drawn) p->worst = MAX(distance, s->drawn_limit[drawn]);
            p->take = p->give * t->spread[0];
            p->nearest = nearest;
            p->locked = 0;
            p->last_usable = span.usable[i] - 1;
        }
    }
    for (Pixel *p = row + first; p + 2 < row + end; p++)
        p->hash = run_hash(groups, p[0].nearest, p[1].nearest, p[2].nearest);
}

/* Estimates each literal's code length from its recent use, and lets that use fade. */
static void price_literals(const CopySearch *s, Memory *memory, const u8 *neighbours, int count) {
    float lengths[256];
    for (int j = 0; j < count; j++) {
        /* Only differences between lengths matter; no count reaches 2^24, so they stay positive. */
        lengths[j] = s->rarity * (24 - rough_log2(memory->uses[j] + s->use_prior));
        memory->uses[j] *= s->use_decay;
    }
    for (int j = 0; j < count; j++)
        for (int n = 0; n < NEIGHBOURS; n++)
            memory->code_lengths[j][n] = lengths[neighbours[j * NEIGHBOURS + n]];
}

INLINE int best_literal(Memory *memory, const u8 *neighbours, const Pixel *p, f4 error) {
    if (p->locked) return p->nearest;
    float surcharge[NEIGHBOURS], price = 1 / p->per_bit;
    for (int n = 0; n < NEIGHBOURS; n++) surcharge[n] = memory->code_lengths[p->nearest][n] * price;
    int n = cheapest(memory->neighbours[p->nearest][0], NEIGHBOURS, surcharge, NEIGHBOURS,
                     p->wanted + error * p->take);
    int entry = neighbours[p->nearest * NEIGHBOURS + n];
    return entry <= p->last_usable ? entry : p->nearest;
}

typedef struct {
    i64 start, end;
    int entry;
} Gap;

/* The entry that a pixel is locked to, or that has its very colour; or else -1. */
static int sure_entry(const Mapper *m, const u8 *pixel, i64 channels) {
    Span span;
    load_span(m, pixel, 1, channels, &span);
    if (span.locked[0] >= 0) return span.locked[0];
    int entry = cheapest(m->all.axis[0], MAX_CENTRES, 0, span.usable[0], span_point(&span, 0));
    f4 miss = span_point(&span, 0) - m->map.entries[entry];
    return total(miss * miss) == 0 ? entry : -1;
}

/* The next stretch from `x` on that can be passed over; an empty one at the row's end if none. */
INLINE Gap next_gap(const Mapper *m, Sure *known, const u32 *keys, i64 x, i64 width) {
    for (i64 end; m->map.locks && x < width; x = end) {
        end = run_end(keys, x, width);
        if (end - x < GAP) continue;
        Sure *sure = known + hash_bits(keys[x], SURE_BITS);
        if (!sure->is_known || sure->key != keys[x]) *sure = (Sure){keys[x], sure_entry(m, (const u8 *)(keys + x), 4), 1};
        if (sure->entry >= 0) return (Gap){x ? x + MARGIN : 0, end < width ? end - MARGIN : end, sure->entry};
    }
    return (Gap){width, width, 0};
}

/* `map_copies`, with its probes in so many `fours`. */
INLINE void map_with(const int fours, const Mapping *map, const u8 *pixels, i64 height, i64 width,
                     i64 channels, const u8 *levels, const u8 *visibility, const Prices *prices,
                     const CopySearch *search, const u8 *neighbours, const u8 *groups, void *scratch, u8 *out) {
    Mapper m;
    start_mapper(&m, map);
    const Prices own_prices = *prices, *t = &own_prices; /* copies, which `out` cannot alias */
    const CopySearch own_search = *search, *s = &own_search;
    Memory *memory = scratch;
    Pixel *row = (Pixel *)(memory + 1);
    f4 *errors = (f4 *)(row + width + 2) + 1;
    u32 *keys = (u32 *)(errors + width + 1);
    const f4 *entries = map->entries;
    for (int j = 0; j < map->count; j++)
        for (int a = 0; a < 4; a++)
            for (int n = 0; n < NEIGHBOURS; n++)
                memory->neighbours[j][a][n] = entries[neighbours[j * NEIGHBOURS + n]][a];
    const i4 adjacent = {1, width, width - 1, width + 1};

    for (i64 y = 0, hashed = 0, priced = -s->repricing; y < height; y++) {
        const u8 *source = pixels + y * width * channels, *tiles = levels + y / 4 * ((width + 3) / 4);
        if (map->locks) row_keys(source, width, channels, 0, keys);
        f4 error = {0};
        Gap gap = {0, 0, 0};
        for (i64 x = 0; x < width;) {
            i64 at = y * width + x;
            if (x == gap.start) {
                memset(out + at, gap.entry, gap.end - x);
                memset(errors + x, 0, (gap.end - x) * sizeof *errors);
                if (gap.end > x) hashed = y * width + gap.end;
                priced += gap.end - x; /* a gap says nothing of the literals */
                x = gap.end;
                gap = next_gap(&m, memory->sure, keys, x, width);
                prepare_row(&m, t, s, memory->nearest, source, x, gap.start, channels, tiles,
                            visibility ? visibility + y * width : 0, groups, errors, row);
                continue;
            }
            if (at - priced >= s->repricing) {
                price_literals(s, memory, neighbours, map->count);
                priced = at;
            }
            const Pixel *p = row + x;
            int room = MIN(gap.start - x, MAX_COPY), reach = MIN(at, REACH);
            Copy copy = {0, 1, 0};
            if (room >= 4 && at) {
                i4 distances[MOST_FOURS];
                distances[0] = adjacent;
                for (int f = 0; f < fours; f++) distances[1 + f] = distances_to(memory->starts[p->hash * fours + f], at);
                copy = best_copy(s, entries, p, out + at, room, error, distances, 1 + fours, reach);
            }
            if (!copy.distance) memory->uses[out[at] = best_literal(memory, neighbours, p, error)]++;
            for (int i = 0; i < copy.length; i++) {
                int entry = out[at + i] = out[at + i - copy.distance];
                error = clamp_colour((p[i].wanted - entries[entry]) + error * p[i].take, t->limit);
                errors[x + i] = error * p[i].give;
            }
            x += copy.length;
            for (; hashed + 2 < at + copy.length; hashed++)
                remember(memory->starts + fours * run_hash(groups, out[hashed], out[hashed + 1], out[hashed + 2]), fours, hashed);
        }
    }
    look_up_bytes(out, height * width, map->ids, out);
}

/* `levels` has one texture level for each 4 x 4 tile, and `visibility`, unless it is NULL, that
   of each drawn pixel. For each entry, `neighbours` lists the closest
   entries, and `groups` a number that it shares with those that can stand in for it.
   `scratch` is copies_scratch(width) zero bytes. */
EXPORT void map_copies(const Mapping *map, const u8 *pixels, i64 height, i64 width, i64 channels,
                        const u8 *levels, const u8 *visibility, const Prices *prices,
                        const CopySearch *search, const u8 *neighbours, const u8 *groups, void *scratch, u8 *out) {
#define MAP_WITH(fours) \
    map_with(fours, map, pixels, height, width, channels, levels, visibility, prices, search, neighbours, groups, scratch, out)
    if (search->probes == 8) MAP_WITH(2); /* the usual numbers, for which the loops are unrolled */
    else if (search->probes == 4) MAP_WITH(1);
    else MAP_WITH(search->probes / 4);
}
