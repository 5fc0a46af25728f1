/* A drawn pixel's visibility is one byte, and 0 for any other pixel. Its high bits say how much an
   error shows there. Its flag says that the pixel is ink: the core of a stroke or a panel, and not
   part of an anti-aliased edge. The flag is worth only 1 in 255, so the whole byte serves as a weight. */
#pragma once
#include "common.h"

enum { SHOWS_MASK = 0xfe, INK_FLAG = 0x01 };

INLINE int visibility_of(int shows, int ink) { return (shows & SHOWS_MASK) | (ink ? INK_FLAG : 0); }
INLINE int is_ink(int visibility) { return visibility & INK_FLAG; }
