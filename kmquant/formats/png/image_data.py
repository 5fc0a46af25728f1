"""Deflates the rows of a PNG."""

import io
from collections.abc import Callable
from typing import Literal

import deflate
import numpy as np

from kmquant import tuning
from kmquant.formats.png.raster import PALETTE, Raster
from kmquant.kernels.deflate import Parsing, deflate_piece
from kmquant.kernels.png import filter_rows
from kmquant.machine import in_threads
from kmquant.model import U8Array
from kmquant.settings import Effort

PIECE_BYTES = 1 << 19
_SEARCHES: dict[str, dict[str, int]] = {
    "fast": {"depth": 4, "long_enough": 8, "joining": 250, "shortenings": 0, "rounds": 0},
    "default": {"depth": 4, "long_enough": 8, "joining": 250, "shortenings": 1, "rounds": 1},
    "thorough": {"depth": 24, "long_enough": 16, "joining": 250, "shortenings": 2, "rounds": 1},
    "best": {"depth": 256, "long_enough": 64, "joining": 0, "shortenings": 6, "rounds": 3},
}
_WINDOW = 1 << 15
_SPAN = 1 << 16
_LEAST_NOISY_BYTES = 1 << 15
_SAMPLE_STEP = 61


Search = Effort | Literal["thorough"]


def _coded(data: U8Array, piece: slice, stride: int, search: Search) -> bytes:
    part = data[piece]
    # A small picture takes little time anyway, and gains the most from a longer search.
    is_small = search == "default" and len(data) < PIECE_BYTES
    parsing = Parsing(stride=stride, span=_SPAN, **_SEARCHES["thorough" if is_small else search])
    changes = part[1::_SAMPLE_STEP] != part[:-1:_SAMPLE_STEP]
    # The thorough parser is a little better at any picture, but slow at a large noisy one.
    noisy = len(part) > _LEAST_NOISY_BYTES and changes.mean() > tuning.Lossless.noisy_share
    return deflate_piece(data, piece, parsing, noisy=noisy and search in ("fast", "default"))


def zlib_stream(rows: U8Array, search: Search, filtered: Callable[[U8Array], U8Array]) -> bytes:
    """The zlib stream of H x N rows, which `filtered` turns into lines of N + 1 bytes.

    Its pieces are filtered and coded on threads, so no filtered copy of the whole is made. They are
    cut by size alone, so the bytes are always the same.
    """
    height = len(rows)
    stride = rows.shape[1] + 1
    count = min(max(height * stride // PIECE_BYTES, 1), height)
    context = -(-_WINDOW // stride) + 1  # rows: those that may be copied, and one for their filter

    def piece(number: int) -> tuple[U8Array, bytes]:
        top = height * number // count
        bottom = height * (number + 1) // count
        start = max(top - context, 0)
        data = filtered(rows[start : bottom + 1]).reshape(-1)  # a row more says that it goes on
        own = slice((top - start) * stride, (bottom - start) * stride)
        return data[own], _coded(data, own, stride, search)

    # It grows in place, where a join would hold all twice.
    stream = io.BytesIO()
    checksum = 1
    stream.write(b"\x78\xda")
    for lines, coded in in_threads(piece, range(count)):
        checksum = deflate.adler32(lines.data, checksum)
        stream.write(coded)
    stream.write(checksum.to_bytes(4))
    return stream.getvalue()


def _unfiltered(rows: U8Array) -> U8Array:
    return filter_rows(rows, 1, np.zeros(len(rows), np.uint8))


def image_data(indices: U8Array, depth: int, effort: Effort) -> bytes:
    """The zlib stream of H x W indices. No row is filtered: differences of indices mean nothing."""
    rows = Raster(indices[..., None], depth, PALETTE).rows()
    return zlib_stream(rows, effort, _unfiltered)
