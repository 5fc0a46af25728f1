/* Error diffusion that chooses indices as a .kmq bundle will code them.

   The bundle's own model runs along with the dither, and so knows what each entry would cost at the
   next pixel. Of the entries near the wanted colour, the pixel takes the one with the least squared
   error plus priced bits. An entry's cost is that of its path down the model's tree, so the search
   shares the steps that paths share, and leaves a branch once nothing in it can win. */
#include "kmq.h"
#include "priced.h"

typedef struct {
    Model model;
    Cache nearest;
    float near_axes[256][4][NEIGHBOURS];
    i32 near_symbols[256][NEIGHBOURS], near_entries[256][NEIGHBOURS];
    float bits[1025]; /* of a bit whose odds are so many 1024ths */
} Memory;

typedef struct {
    Memory *memory;
    const Context *context;
    const i32 *symbols;        /* of the entries in question */
    float errors[NEIGHBOURS];  /* their squared errors, in bits */
    float least;               /* the cost of the best so far */
    int best;
} Search;

EXPORT i64 kmq_dither_scratch(i64 width) { return sizeof(Memory) + (width + 2) * sizeof(f4); }

INLINE float least_error(const Search *s, int low, int high) {
    i32 least = float_bits(FAR);
    float result;
    for (int n = 0; n < NEIGHBOURS; n++) {
        i32 error = ((s->symbols[n] >= low) & (s->symbols[n] < high)) ? float_bits(s->errors[n]) : INT32_MAX;
        least = MIN(least, error);
    }
    return memcpy(&result, &least, 4), result;
}

/* Searches below a place that `spent` bits lead to, where the least error is `error`. */
static void search(Search *s, Place at, float spent, float error) {
    while (spent + error < s->least) {
        if (at.high - at.low == 1) {
            s->least = spent + error;
            s->best = at.low;
            return;
        }
        u32 *cells[INPUTS];
        half_cells(&s->memory->model, s->context, &at, cells);
        int odds = (odds_of(&s->memory->model, cells) + 16) >> 5, middle = (at.low + at.high) / 2;
        float bits[2] = {s->memory->bits[1024 - odds], s->memory->bits[odds]};
        float errors[2] = {least_error(s, at.low, middle), least_error(s, middle, at.high)};
        int first = bits[1] + errors[1] < bits[0] + errors[0];
        if (spent + bits[!first] + errors[!first] < s->least) {
            Place likelier = at;
            enter_half(&likelier, first);
            search(s, likelier, spent + bits[first], errors[first]);
            first = !first;
        }
        enter_half(&at, first);
        spent += bits[first];
        error = errors[first];
    }
}

INLINE int cheapest_symbol(Memory *memory, const Context *context, int k, int nearest, int usable,
                           f4 wanted, float price) {
    Search s = {memory, context, memory->near_symbols[nearest], .least = FAR, .best = -1};
    for (int n = 0; n < NEIGHBOURS; n++) {
        float error = 0;
        for (int a = 0; a < 4; a++) {
            float step = memory->near_axes[nearest][a][n] - wanted[a];
            error += step * step;
        }
        s.errors[n] = memory->near_entries[nearest][n] < usable ? error / price : FAR;
    }
    Place root = root_of(&memory->model, context, k);
    float spent = 0;
    if (context->flat) {
        u32 *cells[INPUTS];
        run_cells(&memory->model, context, &root, cells);
        int odds = (odds_of(&memory->model, cells) + 16) >> 5, same = context->n[0];
        s.least = least_error(&s, same, same + 1) + memory->bits[odds];
        s.best = same;
        spent = memory->bits[1024 - odds];
    }
    search(&s, root, spent, least_error(&s, 0, k));
    return s.best;
}

/* `symbols` gives the model's symbol for each of the mapping's entries, and `palette` the RGBA colour
   of each of the k symbols. `bits` holds the 1025 costs of a bit, by its odds. `levels` and
   `neighbours` are as for map_copies, and `scratch` is kmq_dither_scratch(width) zero bytes. */
EXPORT void map_kmq(const Mapping *map, const u8 *pixels, i64 height, i64 width, i64 channels,
                    const u8 *levels, const Prices *prices, const u8 *neighbours, const u8 *symbols,
                    const u8 *palette, i64 k, const float *bits, void *scratch, u8 *out) {
    Mapper m;
    Span span;
    Coder unused = {.high = UINT32_MAX};
    Memory *memory = scratch;
    f4 *errors = (f4 *)(memory + 1) + 1;
    u8 entry_of[256];
    start_mapper(&m, map);
    start_model(&memory->model, palette, k);
    memcpy(memory->bits, bits, sizeof memory->bits);
    for (int j = 0; j < map->count; j++) {
        entry_of[symbols[j]] = j;
        for (int n = 0; n < NEIGHBOURS; n++) {
            int other = neighbours[j * NEIGHBOURS + n];
            memory->near_entries[j][n] = other;
            memory->near_symbols[j][n] = symbols[other];
            for (int a = 0; a < 4; a++) memory->near_axes[j][a][n] = map->entries[other][a];
        }
    }
    for (i64 y = 0; y < height; y++) {
        const u8 *tiles = levels + y / TILE * ((width + TILE - 1) / TILE);
        f4 above_left = {0};
        for (i64 x = 0; x < width; x++) {
            int i = x % SPAN, level = tiles[x / TILE], symbol;
            if (!i) load_span(&m, pixels + (y * width + x) * channels, MIN(SPAN, width - x), channels, &span);
            Context context;
            find_context(&memory->model, out + y * width + x, x, y, width, palette, &context);
            f4 wanted = errors[x + 1] * prices->spread[1] + errors[x] * prices->spread[2] + above_left * prices->spread[3];
            wanted = (wanted + span_point(&span, i)) + errors[x - 1] * prices->spread[0];
            above_left = errors[x];
            errors[x] = (f4){0};
            if (span.locked[i] >= 0) {
                symbol = symbols[span.locked[i]];
            } else {
                int nearest = roughly_nearest(&m, memory->nearest, wanted, prices->per_cell, span.usable[i]);
                symbol = cheapest_symbol(memory, &context, k, nearest, span.usable[i], wanted, prices->price[level]);
                errors[x] = clamp_colour(wanted - map->entries[entry_of[symbol]], prices->limit) * prices->strength[level];
            }
            out[y * width + x] = code_symbol(0, &memory->model, &unused, &context, k, symbol);
        }
    }
    for (i64 i = 0; i < height * width; i++) out[i] = map->ids[entry_of[out[i]]];
}
