"""Deflates the indices of a PNG."""

import numpy as np

from kmquant.formats.png import zlib_stream
from kmquant.formats.png.raster import PALETTE, Raster
from kmquant.kernels.png import filter_rows
from kmquant.model import U8Array
from kmquant.settings import Effort

# libdeflate levels, for photos and for graphics. Its near-optimal parser, from level 10, saves
# about 4% in six times the time; small or repetitive images can afford that.
_LEVELS: dict[Effort, tuple[int, int]] = {"fast": (2, 6), "default": (6, 10), "best": (12, 12)}
_SMALL_PIXELS = 1 << 17
_SCREEN_BYTES = 1 << 21
_REPETITIVE = 7  # times smaller when deflated


def image_data(indices: U8Array, depth: int, effort: Effort) -> bytes:
    """The zlib stream of H x W indices. No row is filtered: differences of indices mean nothing."""
    rows = Raster(indices[..., None], depth, PALETTE).rows()
    lines = filter_rows(rows, 1, np.zeros(len(rows), np.uint8)).reshape(-1).data
    level, higher = _LEVELS[effort]
    if indices.size > _SMALL_PIXELS and level < higher:
        data = zlib_stream.compress(lines, level)
        screenshot = depth == 8 and len(data) * _REPETITIVE < len(lines) <= _SCREEN_BYTES
        if not screenshot:
            return data
    return zlib_stream.compress(lines, higher)
