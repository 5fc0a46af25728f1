"""Chooses row filters, and deflates a raster as hard as a rewrite does.

Both depend on the samples alone. So a second run on our own file comes to the very same bytes.
"""

from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

import deflate
import numpy as np

from kmquant.formats.png.image_data import zlib_stream
from kmquant.formats.png.raster import PALETTE, Raster
from kmquant.kernels.png import filter_costs, filter_rows
from kmquant.model import U8Array
from kmquant.settings import Effort

_NONE, _SUB, _UP, _AVERAGE, _PAETH = range(5)
_MAGNITUDES, _PAIRS = 5, 6  # each row takes the filter with the least of these costs
_LEVELS: dict[Effort, int] = {"fast": 6, "default": 11, "best": 12}
_LARGE_BYTES = 1 << 23
_FLAT_SHARE = 0.12  # of its bytes, to which a flat picture compresses
_STRETCH = 16  # rows
#: The bytes of rows that are sampled, and the level at which they are tried.
_GLANCE, _TRIAL, _WHOLE_TRIAL = (1 << 15, 1), (1 << 18, 5), (1 << 22, 6)
_TINY_BYTES = 1 << 13  # up to here every trial is made at the final level
_HOPEFUL = 1.15  # times the best size at a glance, within which a choice gets a real trial


class Filtered(NamedTuple):
    """A raster, the way to filter its rows, and roughly the bytes of its image data and tables."""

    size: int
    raster: Raster
    way: int


def _in_each_way(rows: U8Array, step: int, ways: list[int]) -> Iterator[U8Array]:
    """The filtered lines of H x N rows whose pixels have `step` bytes, for each of the `ways`."""
    costs = cache(partial(filter_costs, rows, step))
    for way in ways:
        filters = np.full(len(rows), way)
        if way > _PAETH:
            filters = costs()[..., way - _MAGNITUDES].argmin(axis=1)
        yield filter_rows(rows, step, filters.astype(np.uint8))


def _lines(rows: U8Array, step: int, way: int) -> U8Array:
    return next(_in_each_way(rows, step, [way]))


def _tried(raster: Raster, ways: list[int], most_bytes: int, level: int) -> list[Filtered]:
    """Each of the `ways`, tried on stretches of rows from all over the picture."""
    height, width, step = raster.samples.shape
    every = -(-height * width * step * min(raster.depth, 8) // (8 * most_bytes))
    every = min(every, max(height // (2 * _STRETCH), 1))
    taken = np.arange(height) // _STRETCH % every == every // 2
    rows = (raster._replace(samples=raster.samples[taken]) if every > 1 else raster).rows()
    tables = sum(12 + len(chunk.data) for chunk in raster.tables)
    sizes = (
        len(deflate.deflate_compress(lines.reshape(-1).data, level))
        for lines in _in_each_way(rows, step, ways)
    )
    return [
        Filtered(size * height // len(rows) + tables, raster, way)
        for size, way in zip(sizes, ways, strict=True)
    ]


def glance(raster: Raster) -> list[Filtered]:
    """The two extremes, roughly: no filter, which suits drawings, and Paeth's, for smooth areas."""
    return _tried(raster, [_NONE, _PAETH], *_GLANCE)


def best_filtered(glanced: list[Filtered], effort: Effort) -> Filtered:
    """The best raster and filters, after a glance at each of some that hold the same picture."""
    forms = [one.raster for one in glanced if one.way == _NONE]
    is_tiny = max(form.samples.size for form in forms) <= _TINY_BYTES
    tries_all = is_tiny or effort == "best"
    hope = _HOPEFUL * min(one.size for one in glanced)
    hopeful = [one for one in glanced if one.size <= hope or tries_all]
    if len(hopeful) == 1 and hopeful[0].way == _NONE and hopeful[0].raster.color_type == PALETTE:
        return hopeful[0]
    trial = _WHOLE_TRIAL if effort == "best" else _TRIAL
    trial = (_TINY_BYTES, _LEVELS[effort]) if is_tiny else trial
    found = []
    for form in forms:
        ways = [one.way for one in hopeful if one.raster is form]
        if _PAETH in ways:
            ways += [_SUB, _UP, _AVERAGE, _PAIRS, _MAGNITUDES]
        found += _tried(form, ways, *trial) if ways else []
    return min(found, key=lambda one: one.size)


def deflated(choice: Filtered, effort: Effort) -> bytes:
    """The zlib stream."""
    rows = choice.raster.rows()
    filtered = partial(_lines, step=choice.raster.samples.shape[2], way=choice.way)
    is_large = rows.size > _LARGE_BYTES and effort != "best"
    is_flat = choice.size <= _FLAT_SHARE * rows.size and effort != "fast"
    # Our own coder is made for indices and flat pictures. It also works in pieces, which a large
    # picture needs. libdeflate is a little better at the rest.
    is_ours = choice.raster.color_type == PALETTE or is_large or is_flat
    streams = []
    if is_ours:
        streams.append(zlib_stream(rows, "thorough" if effort == "default" else effort, filtered))
    if not is_ours or (effort == "best" and choice.raster.color_type != PALETTE):
        lines = filtered(rows).reshape(-1)
        streams.append(bytes(deflate.zlib_compress(lines.data, _LEVELS[effort])))
    return min(streams, key=len)
