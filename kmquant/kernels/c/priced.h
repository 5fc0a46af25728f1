/* What the dithers that trade error for bytes share.

   Each makes the choice with the least squared error plus `price` times the bits that it will take
   in the file. Error diffusion then repays what a cheap choice got wrong. The price follows the
   texture: errors hide in grain, so a bit is dear there, and nearly free where the picture is smooth. */
#pragma once
#include "mapping.h"

#define CACHE_BITS 15

typedef u64 Cache[1 << CACHE_BITS]; /* cell << ENTRY_BITS | entry */

typedef struct {
    float price[256];   /* squared error worth one bit, by texture level */
    f4 strength[256];   /* share of the error passed on along each axis, likewise */
    float spread[4];    /* the error's split: right, below left, below, below right */
    float limit;        /* the most error passed on, on each axis */
    float literal_bits; /* what an index that is not copied is taken to cost */
    float per_cell;     /* cells of the nearest-entry cache in one unit; at most 4 */
} Prices;

INLINE float total(f4 v) {
    v += (f4){v[2], v[3], v[0], v[1]};
    return v[0] + v[1];
}

/* A small cube of the working space, and its place in the cache. */
typedef struct {
    u64 key, *slot;
} Cell;

INLINE i4 cell_numbers(f4 point, float per_cell) { return __builtin_convertvector(point * per_cell + 4096.5f, i4); }

INLINE Cell cell_of(const Mapper *m, u64 *cache, f4 point, float per_cell, int usable) {
    typedef u64 Halves __attribute__((vector_size(16)));
    Halves numbers = (Halves)cell_numbers(point, per_cell); /* four of 13 bits each */
    u64 pairs = numbers[0] | numbers[1] << 13;
    u64 key = (u64)(usable > m->map.opaque) << 52 | pairs >> 32 << 26 | (u32)pairs;
    return (Cell){key, cache + (key * 0x9e3779b97f4a7c15u >> (64 - CACHE_BITS))};
}

/* The entry nearest to the middle of the point's cell, which the cache usually knows. */
INLINE int nearest_in(const Mapper *m, Cell cell, f4 point, float per_cell, int usable) {
    if (*cell.slot >> ENTRY_BITS != cell.key) {
        f4 middle = __builtin_convertvector(cell_numbers(point, per_cell) - 4096, f4) / per_cell;
        *cell.slot = cell.key << ENTRY_BITS | cheapest(m->all.axis[0], MAX_CENTRES, 0, usable, middle);
    }
    return *cell.slot & ENTRY_MASK;
}

INLINE int roughly_nearest(const Mapper *m, u64 *cache, f4 point, float per_cell, int usable) {
    return nearest_in(m, cell_of(m, cache, point, per_cell, usable), point, per_cell, usable);
}
