/* Points in any number of dimensions, as rows of doubles that are padded to whole groups of four.
   Sums always run in those four lanes, so that they do not depend on the vector width. */
#pragma once
#include "sizes.h"

typedef double d4 __attribute__((vector_size(32), aligned(8), may_alias));

#define LANE_SUM(v) (((v)[0] + (v)[2]) + ((v)[1] + (v)[3]))

INLINE double squared_distance(const d4 *a, const d4 *b, i64 groups) {
    d4 sum = (a[0] - b[0]) * (a[0] - b[0]);
    for (i64 g = 1; g < groups; g++) sum += (a[g] - b[g]) * (a[g] - b[g]);
    return LANE_SUM(sum);
}
