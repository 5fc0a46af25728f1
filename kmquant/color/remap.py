"""From pixels to indices: nearest, or with one of three dithers."""

import math
from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np

from kmquant.clustering.core import cluster
from kmquant.clustering.points import KernelPoints, squared_distances
from kmquant.color import look, texture
from kmquant.color.palette import Palette
from kmquant.color.recipe import Method, Recipe
from kmquant.color.space import Space
from kmquant.color.survey import Subject
from kmquant.kernels.binding import NEIGHBOURS, TILE, Mapping
from kmquant.machine import bands, in_threads
from kmquant.model import OPAQUE, Bytes, Floats32, pack, unpack

BandMapper = Callable[[int, slice], Bytes]

# Rows above a band that are dithered and thrown away, so that its first row is like any other.
_RUN_UP = 2 * TILE
# The error that black and white can leave. Any more comes from a colour that cannot be mixed.
_ERROR_LIMIT = 128.0


def mapping(palette: Palette, space: Space) -> Mapping:
    """The palette for the kernels. Of equal entries, the first is used."""
    keys, solid = pack(palette.colors), palette.colors[:, 3] == OPAQUE
    ids = np.sort(np.unique(keys, return_index=True)[1])
    ids = ids[np.argsort(~solid[ids], kind="stable")]
    entries = space.points(palette.colors[ids])
    distances = squared_distances(space.points(unpack(palette.locked))[:, None], entries)
    distances[(palette.locked >> 24 == OPAQUE)[:, None] & ~solid[ids]] = np.inf
    distances[palette.locked[:, None] == keys[ids]] = -1
    return Mapping(
        space.packed,
        entries.astype(np.float32),
        ids.astype(np.uint8),
        int(np.count_nonzero(solid[ids])),
        palette.locked,
        distances.argmin(axis=1).astype(np.uint8),
    )


def _neighbours(entries: Floats32) -> Bytes:
    """For each entry, the closest ones, itself among them."""
    distances = sum(np.square(axis[:, None] - axis) for axis in entries.T)
    ranked = np.sort(
        np.asarray(distances).view(np.int32) & ~255 | np.arange(len(entries), dtype=np.int32)
    )
    closest = ranked[:, np.arange(NEIGHBOURS) % len(entries)] & 255
    return np.ascontiguousarray(closest, np.uint8)


def _groups(entries: Floats32) -> Bytes:
    """A label for each entry, shared by a few similar ones."""
    points = KernelPoints(entries.astype(np.float64), np.ones(len(entries)))
    count = math.ceil(len(entries) / look.GROUP)
    return points.assign(cluster(points, count, rounds=0, steps=1)).labels.astype(np.uint8)


def _thrift(palette: Palette, recipe: Recipe) -> Floats32:
    """The C struct `Thrift`."""
    error = palette.error + look.UNSEEN_ERROR
    thrift = max(recipe.thrift, 1e-3)  # above 1 it spares smooth areas, which would streak
    price = texture.blend(
        look.SMOOTH_PRICE * min(thrift, 1), look.GRAINY_PRICE * thrift, look.PRICE_KNEE
    )
    strength = np.empty((256, 4))
    strength[:] = texture.blend(look.SMOOTH_STRENGTH, look.GRAINY_STRENGTH, look.PRICE_KNEE)[
        :, None
    ]
    strength[:, 1:3] = look.CHROMA_STRENGTH
    strength *= palette.error / (palette.error + look.CALM)
    strength[0] = look.GLASSY_STRENGTH * palette.error / (palette.error + look.GLASSY_CALM)
    fields = [
        *price * error,
        *strength.ravel() * recipe.settings.dither_strength,
        *(share / sum(look.SPREAD) for share in look.SPREAD),
        look.LIMIT * math.sqrt(error),
        look.SLACK,
        max(round(math.log2(len(palette.colors)), 3) + look.LITERAL_BITS, 1),
        look.COPY_BITS,
        look.DISTANCE_BITS,
        look.RARITY,
        min(1 / (look.CELL * math.sqrt(error)), 4),
        recipe.work.probes,
        recipe.work.followed,
    ]
    return np.array(fields, np.float32)


def _bayer() -> Bytes:
    pattern = np.zeros((1, 1), np.uint8)
    while len(pattern) < 8:
        pattern = np.block([[4 * pattern, 4 * pattern + 2], [4 * pattern + 3, 4 * pattern + 1]])
    return pattern


def _band_mapper(subject: Subject, palette: Palette, recipe: Recipe, method: Method) -> BandMapper:
    """A function from a frame's number and some of its rows to their indices."""
    frames, table = subject.picture.frames, mapping(palette, recipe.space)
    strength = recipe.settings.dither_strength
    if method == "none":
        return lambda number, rows: table.nearest(frames[number, rows])
    if method == "diffusion":
        return lambda number, rows: table.diffused(frames[number, rows], strength, _ERROR_LIMIT)
    if method == "ordered":
        luma = (palette.colors[table.ids].astype(np.int32) * [299, 587, 114, 1000]).sum(axis=1)
        rank = luma.argsort(kind="stable").argsort().astype(np.uint8)
        options = (strength, 2 * _ERROR_LIMIT, rank, _bayer())
        return lambda number, rows: table.ordered(frames[number, rows], *options)

    levels, thrift = subject.levels, _thrift(palette, recipe)
    kernel = partial(table.quick, thrift=thrift)
    if recipe.work.followed:
        similar = {"neighbours": _neighbours(table.entries), "groups": _groups(table.entries)}
        kernel = partial(table.thrifty, thrift=thrift, **similar)

    def dither(number: int, rows: slice) -> Bytes:
        top = max(rows.start - _RUN_UP, 0)
        band = kernel(frames[number, top : rows.stop], levels[number][top // TILE :])
        return band[rows.start - top :]

    return dither


def remap(subject: Subject, palette: Palette, recipe: Recipe) -> Bytes:
    """F x H x W indices. A pixel that stands still keeps its index, so dither cannot flicker."""
    frames = subject.picture.frames
    method: Method = "none" if palette.lossless else recipe.method
    indices, mapper = (
        np.empty(frames.shape[:3], np.uint8),
        _band_mapper(subject, palette, recipe, method),
    )
    # Plain diffusion runs in one piece: on a coarse palette, the joins of bands would show.
    pieces = [slice(None)] if method == "diffusion" else bands(*frames.shape[1:3])
    parts = [(number, rows) for number in range(len(frames)) for rows in pieces]
    for part, band in zip(parts, in_threads(lambda part: mapper(*part), parts), strict=True):
        indices[part] = band
    if len(frames) > 1:
        for number, (before, now) in enumerate(pairwise(map(pack, frames)), 1):
            np.copyto(indices[number], indices[number - 1], where=now == before)
    return indices
