/* Points in any number of dimensions, as rows of doubles that are padded to whole groups of four.
   Sums always run in those four lanes, so that they do not depend on the vector width. */
#pragma once
#include "sizes.h"

typedef double d4 __attribute__((vector_size(32), aligned(8), may_alias));

#define LANE_SUM(v) (((v)[0] + (v)[2]) + ((v)[1] + (v)[3]))

/* Adds up `term`, which names the group as g. Long rows run four sums, so that none waits for another. */
#define SUM_OF_GROUPS(groups, term)                                  \
    ({                                                               \
        i64 g = 0;                                                   \
        d4 sum = term;                                               \
        if (g++, groups >= 4) {                                      \
            d4 more[3];                                              \
            for (int n = 0; n < 3; n++, g++) more[n] = term;         \
            while (g + 4 <= groups) {                                \
                sum += term, g++;                                    \
                for (int n = 0; n < 3; n++, g++) more[n] += term;    \
            }                                                        \
            sum = (sum + more[0]) + (more[1] + more[2]);             \
        }                                                            \
        for (; g < groups; g++) sum += term;                         \
        LANE_SUM(sum);                                               \
    })

INLINE double squared_distance(const d4 *a, const d4 *b, i64 groups) {
    return SUM_OF_GROUPS(groups, (a[g] - b[g]) * (a[g] - b[g]));
}
