"""Chooses row filters, and deflates a raster as hard as a rewrite does.

Both depend on the samples alone. So a second run on our own file comes to the very same bytes.
"""

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import deflate
import numpy as np

from kmquant import tuning
from kmquant.formats.png.image_data import zlib_stream
from kmquant.formats.png.raster import PALETTE, Raster
from kmquant.kernels.png import filter_costs, filter_rows
from kmquant.model import U8Array
from kmquant.settings import Effort

_NONE, _SUB, _UP, _AVERAGE, _PAETH = range(5)  # PNG's filters
_BY_ROW = 5  # a further way to filter: each row takes the one that suits it
_LEVELS: dict[Effort, int] = {"fast": 6, "default": 10, "best": 12}
_LARGE_BYTES = 1 << 23
_ICON_BYTES = 1 << 13
_STRETCH = 16  # rows


class _Trial(NamedTuple):
    ways: tuple[int, ...]
    most_bytes: int  # of the rows that are sampled
    level: int  # of deflate


_EVERY_WAY = (_NONE, _SUB, _UP, _AVERAGE, _PAETH, _BY_ROW)
_USUAL = _Trial(_EVERY_WAY, 1 << 18, 5)
_THOROUGH = _Trial(_EVERY_WAY, 1 << 22, 6)
#: The two extremes: no filter, which suits drawings, and Paeth's, for smooth areas.
_ROUGH_WAYS = (_NONE, _PAETH)
GLANCE_BYTES = 1 << 15


class Filtered(NamedTuple):
    """A raster, the way to filter its rows, and roughly the bytes of its image data and tables."""

    size: int
    raster: Raster
    way: int


def _lines(rows: U8Array, step: int, way: int) -> U8Array:
    """The filtered lines of H x N rows whose pixels have `step` bytes."""
    filters = filter_costs(rows, step).argmin(axis=1) if way == _BY_ROW else np.full(len(rows), way)
    return filter_rows(rows, step, filters.astype(np.uint8))


def _tried(forms: list[Raster], trial: _Trial) -> Iterator[Filtered]:
    """Each form in each way, tried on the same stretches of rows from all over the picture."""
    height = len(forms[0].samples)
    whole_bytes = max(form.samples.size * min(form.depth, 8) // 8 for form in forms)
    every = max(min(math.ceil(whole_bytes / trial.most_bytes), height // (2 * _STRETCH)), 1)
    taken = np.arange(height) // _STRETCH % every == every // 2
    for form in forms:
        rows = (form._replace(samples=form.samples[taken]) if every > 1 else form).rows()
        tables = sum(12 + len(chunk.data) for chunk in form.tables)
        for way in trial.ways:
            lines = _lines(rows, form.samples.shape[2], way)
            size = len(deflate.deflate_compress(lines.reshape(-1).data, trial.level))
            yield Filtered(size * height // len(rows) + tables, form, way)


def _least(forms: list[Raster], trial: _Trial) -> Filtered:
    return min(_tried(forms, trial), key=lambda one: one.size)


def rough_size(forms: list[Raster], most_bytes: int) -> int:
    """What the lowest level of deflate makes of the best form, going by so many of its bytes."""
    return _least(forms, _Trial(_ROUGH_WAYS, most_bytes, 1)).size


def _best_of_indexed(form: Raster, effort: Effort) -> Filtered:
    if effort == "best":
        return _least([form], _THOROUGH)
    # The differences of indices seldom mean anything, and a glance shows that.
    plain, filtered = _tried([form], _Trial(_ROUGH_WAYS, GLANCE_BYTES, 1))
    if filtered.size <= tuning.Lossless.hopeless_filter * plain.size:
        return _least([form], _USUAL)
    return plain


def best_filtered(forms: list[Raster], effort: Effort) -> Filtered:
    """The best raster and filters, of some `forms` that hold the same picture.

    If all are indexed, the first stays unless another order of its entries saves enough.
    """
    if any(form.color_type != PALETTE for form in forms):
        return _least(forms, _THOROUGH if effort == "best" else _USUAL)
    first, *others = (_best_of_indexed(form, effort) for form in forms)
    for other in others:
        # Without a filter, the order hardly matters. A glance does not compare with a trial.
        if other.way != _NONE:
            (own,) = _tried([first.raster], _USUAL._replace(ways=(first.way,)))
            if other.size < (1 - tuning.Lossless.worth_an_order) * own.size:
                return other
    return first


def deflated(choice: Filtered, effort: Effort) -> bytes:
    """The zlib stream."""
    rows = choice.raster.rows()
    filtered = partial(_lines, step=choice.raster.samples.shape[2], way=choice.way)
    is_large = rows.size > _LARGE_BYTES and effort != "best"
    is_flat = choice.size <= tuning.Lossless.flat_share * rows.size and effort != "fast"
    # Our own coder is made for plain indices and flat pictures. It also works in pieces, which a
    # large picture needs. libdeflate is better at the rest, and at some icons.
    is_indexed = choice.raster.color_type == PALETTE
    is_ours = is_large or (choice.way == _NONE if is_indexed else is_flat)
    is_worth_both = rows.size <= _ICON_BYTES or (effort == "best" and not is_indexed)
    streams = []
    if is_ours:
        streams.append(zlib_stream(rows, "thorough" if effort == "default" else effort, filtered))
    if not is_ours or is_worth_both:
        lines = filtered(rows).reshape(-1)
        streams.append(bytes(deflate.zlib_compress(lines.data, _LEVELS[effort])))
    return min(streams, key=len)
