"""The binding of deflate_parse.c and deflate_noisy.c: deflate for the rows of a picture."""

from ctypes import POINTER, Structure

import numpy as np

from kmquant.kernels.library import SCRATCH, U8, Int, Kernel
from kmquant.model import U8Array

_WINDOW = 1 << 15


class Parsing(Structure):
    """How hard to search; deflate_parse.c describes the fields."""

    _fields_ = (
        ("stride", Int),
        ("depth", Int),
        ("long_enough", Int),
        ("joining", Int),
        ("shortenings", Int),
        ("rounds", Int),
        ("span", Int),
    )


_scratch = Kernel("deflate_scratch", Int, Int, returns=Int)
_deflate = Kernel("deflate_rows", U8, Int, Int, Int, POINTER(Parsing), SCRATCH, U8, returns=Int)
_noisy_scratch = Kernel("deflate_noisy_scratch", returns=Int)
_deflate_noisy = Kernel("deflate_noisy", U8, Int, Int, Int, Int, Int, SCRATCH, U8, returns=Int)


def deflate_piece(data: U8Array, piece: slice, parsing: Parsing, *, noisy: bool) -> bytes:
    """The deflate blocks for a piece of N bytes. Consecutive pieces join into one stream.

    A `noisy` piece goes to the parser that only heeds the stride and the rounds, at least 1.
    """
    before = min(piece.start, _WINDOW)
    size = piece.stop - piece.start
    out = np.empty(size + size // 8 + 1024, np.uint8)
    seen = data[piece.start - before : piece.stop]
    given = seen, before, len(seen), piece.stop == len(data)
    if noisy:
        scratch = np.zeros(_noisy_scratch(), np.uint8)
        written = _deflate_noisy(*given, parsing.stride, max(parsing.rounds, 1), scratch, out)
    else:
        written = _deflate(*given, parsing, np.empty(_scratch(size, parsing.span), np.uint8), out)
    return out[:written].tobytes()
