/* Makes the sizes in sizes.h readable from Python. */
#include "sizes.h"

PUBLISH(BLOCK);
PUBLISH(GROUND_BLOCK);
PUBLISH(MAX_LOCKS);
PUBLISH(NEIGHBOURS);
PUBLISH(MAX_PROBES);
PUBLISH(TILE);
