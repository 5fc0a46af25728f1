/* GIF's LZW coder keeps a table of the strings of indices seen so far. It writes the code of the
   longest one that the input goes on with, and adds that string plus the next index to the table.
   Codes widen as the table grows, and a clear code starts it afresh. */
#pragma once
#include "common.h"

#define CODES 4096
/* The strings that fit beside 256 indices and the two control codes. A coder that always clears
   after this many parses its input in the same way however the indices are numbered. */
#define STRINGS (CODES - 258)
