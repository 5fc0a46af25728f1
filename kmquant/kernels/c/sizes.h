/* The sizes that both the kernels and their callers must know. They are stated here alone:
   sizes.c publishes them, and Python reads them from the library. */
#pragma once
#include "common.h"

#define BLOCK 32        /* points whose nearest centres are searched together */
#define GROUND_BLOCK 32 /* pixels along the side of a square in which a ground is looked for */
#define MAX_CENTRES 320 /* 256, and those that local search adds for a while */
#define MAX_DIMS 5     /* of the points that nearest.h searches */
#define MAX_LOCKS 1024 /* colours that are tied to one entry */
#define NEIGHBOURS 16  /* entries that a priced dither weighs for one pixel */
#define MAX_PROBES 32  /* earlier runs that it remembers for one context */
#define SCORE_CELL 16  /* pixels across the two rows that a score works on, or passes over */
#define TILE 4         /* pixels along the side of a square that has one texture level */

#define PUBLISH(name) EXPORT const i64 limit_##name = name
