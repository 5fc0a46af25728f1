"""Deflates the rows of a PNG."""

import deflate
import numpy as np

from kmquant.formats.png.raster import PALETTE, Raster
from kmquant.kernels.deflate import Parsing, deflate_piece
from kmquant.kernels.png import filter_rows
from kmquant.machine import in_threads
from kmquant.model import U8Array
from kmquant.settings import Effort

PIECE_BYTES = 1 << 19
_SEARCHES: dict[Effort, dict[str, int]] = {
    "fast": {"depth": 4, "long_enough": 8, "shortenings": 0, "rounds": 1},
    "default": {"depth": 16, "long_enough": 24, "shortenings": 2, "rounds": 1},
    "best": {"depth": 256, "long_enough": 258, "shortenings": 8, "rounds": 4},
}
_BLOCK_NODES = 1 << 15
_NOISY_SHARE = 0.25  # of bytes that differ from the one before
_SAMPLE_STEP = 61


def zlib_stream(lines: U8Array, effort: Effort) -> bytes:
    """The zlib stream of H x N filtered rows.

    Its pieces are made on threads. They are cut by size alone, so the bytes are always the same.
    """
    data = lines.reshape(-1)
    parsing = Parsing(stride=lines.shape[1], block_nodes=_BLOCK_NODES, **_SEARCHES[effort])

    def coded(piece: slice) -> bytes:
        part = data[piece]
        changes = part[1::_SAMPLE_STEP] != part[:-1:_SAMPLE_STEP]
        # The thorough parser is a little better at any picture, but slow at a large noisy one.
        noisy = effort != "best" and len(part) > _BLOCK_NODES and changes.mean() > _NOISY_SHARE
        return deflate_piece(data, piece, parsing, noisy=noisy)

    count = max(len(data) // PIECE_BYTES, 1)
    pieces = [slice(len(data) * n // count, len(data) * (n + 1) // count) for n in range(count)]
    return b"".join(
        [b"\x78\xda", *in_threads(coded, pieces), deflate.adler32(data.data).to_bytes(4)]
    )


def image_data(indices: U8Array, depth: int, effort: Effort) -> bytes:
    """The zlib stream of H x W indices. No row is filtered: differences of indices mean nothing."""
    rows = Raster(indices[..., None], depth, PALETTE).rows()
    return zlib_stream(filter_rows(rows, 1, np.zeros(len(rows), np.uint8)), effort)
