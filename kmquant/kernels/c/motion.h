/* How free a pixel of an animation is to keep what the screen already shows. */
#pragma once

#define STAYS 0 /* it must: the source is as it was, or nearly */
#define STIRS 1 /* it may, at a price: the source differs by no more than grain would hide */
#define MOVES 2 /* it is drawn afresh, so that nothing that has gone can leave a ghost */
