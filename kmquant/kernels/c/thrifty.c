/* Error diffusion that chooses indices as deflate will code them. At each step it takes either one
   literal or a copy of an earlier run, whichever has the least squared error plus priced bits;
   diffusion then repays what the cheaper choice got wrong. */
#include "thrift.h"

#define REACH (32768 - 256) /* deflate's window, less room for the rows' filter bytes */
#define MAX_COPY 258
#define HASH_BITS 12
#define BUCKET 32
#define ADJACENT 4
#define NEIGHBOURS 16

typedef struct {
    f4 wanted;     /* with the error from the row above */
    f4 give;       /* share of its error that it passes on */
    f4 take;       /* share of its left neighbour's error that it takes */
    float per_bit; /* 1 / price */
    float literal; /* cost in bits of its nearest entry as a literal, error included */
    float worst;   /* the most squared error that a copy may leave here */
    u8 nearest, locked, last_usable, spare;
} Pixel;

typedef struct {
    i32 starts[1 << HASH_BITS][BUCKET]; /* recent positions, by the groups of their three entries */
    Cache nearest;
    u8 newest[1 << HASH_BITS];
    float neighbours[256][4][NEIGHBOURS], code_lengths[256][NEIGHBOURS], uses[256];
} Memory;

typedef struct {
    float gain; /* bits saved against literals */
    int length, distance;
} Copy;

EXPORT i64 thrifty_scratch(i64 width) {
    return sizeof(Memory) + (width + 2) * (sizeof(Pixel) + sizeof(f4));
}

INLINE float rough_log2(float x) { return float_bits(x) * (1.0f / (1 << 23)) - 127; }

INLINE u32 run_hash(const u8 *groups, int a, int b, int c) {
    return hash_bits(groups[a] << 16 | groups[b] << 8 | groups[c], HASH_BITS);
}

INLINE float copy_cost(const Thrift *t, int distance) {
    return t->copy_bits + t->distance_bits * (31 - __builtin_clz(distance));
}

/* Follows the run `distance` back for as long as its colours serve, and keeps it if it is best. */
INLINE void follow(const Thrift *t, const f4 *entries, const Pixel *p, const u8 *out, int room,
                   f4 error, int distance, Copy *best) {
    float gain = -copy_cost(t, distance), top = best->gain;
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

/* Ranks the candidates by their first four pixels, which needs no branches, and follows the best. */
INLINE Copy best_copy(const Thrift *t, const f4 *entries, const Pixel *p, const u8 *out, int room,
                      f4 error, const i32 *distances, int count) {
    i32 ranks[ADJACENT + BUCKET];
    f4 first = p[0].wanted + error * p[0].take;
    for (int c = 0; c < count; c++) {
        const u8 *run = out - distances[c];
        int step = distances[c] > 3;
        f4 miss = first - entries[run[0]], sum = miss * miss;
        for (int i = 1; i < 4; i++) {
            miss = (p[i].wanted - entries[run[i * step]]) + miss * p[i].take;
            sum += i < 3 ? miss * miss : miss * miss * 0.5f;
        }
        float cost = total(sum) * p->per_bit + copy_cost(t, distances[c]);
        ranks[c] = (float_bits(cost) & ~63) | c;
    }
    Copy best = {0, 1, 0};
    i32 hopeless = float_bits(p[0].literal + p[1].literal + p[2].literal + p[3].literal + 4);
    for (int n = t->followed; n && best.length < room; n--) {
        i32 rank = INT32_MAX;
        for (int c = 0; c < count; c++) rank = MIN(rank, ranks[c]);
        if (rank > hopeless) break;
        ranks[rank & 63] = INT32_MAX;
        follow(t, entries, p, out, room, error, distances[rank & 63], &best);
    }
    return best;
}

INLINE void prepare_row(const Mapper *m, const Thrift *t, u64 *cache, const u8 *pixels, i64 width,
                        i64 channels, const u8 *levels, const f4 *errors, Pixel *row) {
    Span span;
    for (i64 start = 0; start < width; start += SPAN) {
        int n = MIN(SPAN, width - start);
        load_span(m, pixels + start * channels, n, channels, &span);
        for (int i = 0; i < n; i++) {
            Pixel *p = row + start + i;
            if (span.locked[i] >= 0) {
                *p = (Pixel){.wanted = m->map.entries[span.locked[i]], .literal = t->literal_bits,
                             .per_bit = 1 / t->price[0], .nearest = span.locked[i], .locked = 1,
                             .last_usable = span.locked[i]};
                continue;
            }
            const f4 *above = errors + start + i;
            f4 wanted = above[1] * t->spread[1] + above[0] * t->spread[2] + above[-1] * t->spread[3];
            wanted += span_point(&span, i);
            int level = levels[(start + i) >> 2];
            int nearest = roughly_nearest(m, cache, wanted, t->per_cell, span.usable[i]);
            f4 miss = wanted - m->map.entries[nearest];
            float distance = total(miss * miss), price = t->price[level];
            p->wanted = wanted;
            p->give = t->strength[level];
            p->per_bit = 1 / price;
            p->literal = t->literal_bits + distance * p->per_bit;
            p->worst = 2 * distance + t->slack * price;
            p->take = p->give * t->spread[0];
            p->nearest = nearest, p->locked = 0, p->last_usable = span.usable[i] - 1;
        }
    }
}

/* Estimates each literal's code length from its recent use, and lets that use fade. */
static void price_literals(const Thrift *t, Memory *memory, const u8 *neighbours, int count) {
    float lengths[256];
    for (int j = 0; j < count; j++) {
        lengths[j] = t->rarity * (24 - rough_log2(memory->uses[j] + 8));
        memory->uses[j] *= 0.875f;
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

/* `levels` has one texture level for each 4 x 4 tile. For each entry, `neighbours` lists the closest
   entries, and `groups` a number that it shares with those that can stand in for it.
   `scratch` is thrifty_scratch(width) zero bytes. */
EXPORT void map_thrifty(const Mapping *map, const u8 *pixels, i64 height, i64 width, i64 channels,
                        const u8 *levels, const Thrift *thrift, const u8 *neighbours,
                        const u8 *groups, void *scratch, u8 *out) {
    Mapper m;
    start_mapper(&m, map);
    const Thrift local = *thrift, *t = &local; /* a copy, which stores to `out` cannot alias */
    Memory *memory = scratch;
    Pixel *row = (Pixel *)(memory + 1);
    f4 *errors = (f4 *)(row + width + 2) + 1;
    const f4 *entries = map->entries;
    for (int j = 0; j < map->count; j++)
        for (int a = 0; a < 4; a++)
            for (int n = 0; n < NEIGHBOURS; n++)
                memory->neighbours[j][a][n] = entries[neighbours[j * NEIGHBOURS + n]][a];
    const i32 adjacent[ADJACENT] = {1, width, width - 1, width + 1};
    const int probes = t->probes;

    for (i64 y = 0, hashed = 0, priced = -4096; y < height; y++) {
        const u8 *source = pixels + y * width * channels, *tiles = levels + y / 4 * ((width + 3) / 4);
        prepare_row(&m, t, memory->nearest, source, width, channels, tiles, errors, row);
        f4 error = {0};
        for (i64 x = 0; x < width;) {
            i64 at = y * width + x;
            if (at - priced >= 4096) price_literals(t, memory, neighbours, map->count), priced = at;
            const Pixel *p = row + x;
            int room = MIN(width - x, MAX_COPY), reach = MIN(at, REACH), count = 0;
            Copy copy = {0, 1, 0};
            if (room >= 4) {
                i32 distances[ADJACENT + BUCKET];
                for (int i = 0; i < ADJACENT; i++)
                    distances[count] = adjacent[i], count += adjacent[i] <= reach;
                u32 hash = run_hash(groups, p[0].nearest, p[1].nearest, p[2].nearest);
                for (int i = 0; i < probes; i++) {
                    distances[count] = at - memory->starts[hash][(u8)(memory->newest[hash] - i) % BUCKET];
                    count += (u32)(distances[count] - 1) < (u32)reach;
                }
                copy = best_copy(t, entries, p, out + at, room, error, distances, count);
            }
            if (!copy.distance) memory->uses[out[at] = best_literal(memory, neighbours, p, error)]++;
            for (int i = 0; i < copy.length; i++) {
                int entry = out[at + i] = out[at + i - copy.distance];
                error = clamp_colour((p[i].wanted - entries[entry]) + error * p[i].take, t->limit);
                errors[x + i] = error * p[i].give;
            }
            x += copy.length;
            for (; probes && hashed + 2 < at + copy.length; hashed++) {
                u32 hash = run_hash(groups, out[hashed], out[hashed + 1], out[hashed + 2]);
                memory->starts[hash][++memory->newest[hash] % BUCKET] = hashed;
            }
        }
    }
    for (i64 i = 0; i < height * width; i++) out[i] = map->ids[out[i]];
}
