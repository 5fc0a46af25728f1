/* A drawn pixel's visibility is one byte, and 0 for any other pixel. Its high bits say how much an
   error shows there, and its two low bits what the pixel is:

   EDGE    a blend of the colours on its two sides, or a lone speck;
   RIM     ink that has few neighbours like it, at a corner or in the ringing beside an edge;
   STROKE  the middle of a thin line, which is lighter or darker than most of what is around it;
   SOLID   of a ground or a shape, with many neighbours like it.

   Those bits are worth only 3 in 255, so the whole byte serves as a weight. */
#pragma once
#include "common.h"

enum { SHOWS_MASK = 0xfc, LEAST_SHOWS = 4, PART_MASK = 0x03 };
enum { EDGE = 0, RIM = 1, STROKE = 2, SOLID = 3 };

INLINE int visibility_of(int shows, int part) { return (MIN(MAX(shows, LEAST_SHOWS), 255) & SHOWS_MASK) | part; }
INLINE int is_ink(int visibility) { return (visibility & PART_MASK) != EDGE; }
INLINE int is_solid(int visibility) { return (visibility & PART_MASK) == SOLID; }

/* The visibility that stands for two: it shows as much as either, and is as solid. */
INLINE u8 most_visible(u8 a, u8 b) {
    u8 shows = MAX(a, b) & SHOWS_MASK, part_a = a & PART_MASK, part_b = b & PART_MASK;
    return shows | MAX(part_a, part_b);
}
