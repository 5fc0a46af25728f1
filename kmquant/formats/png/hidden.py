"""What a PNG's stored samples hold under alpha 0."""

from collections.abc import Iterator

import numpy as np

from kmquant.analysis.hidden import Hidden, as_rgb
from kmquant.formats.png import read
from kmquant.formats.png.chunks import parse
from kmquant.formats.png.raster import CHANNELS, GREY_ALPHA, PALETTE, RGBA, Raster
from kmquant.kernels.pixels import renumber
from kmquant.model import U8Array


def in_stored_frames(data: bytes) -> Iterator[Hidden]:
    """For each frame of an APNG. Drawn over the others, it would lose what it hides."""
    contents = parse(data)
    for frame in read.stored_frames(contents):
        yield Hidden(read.in_rgb(read.raster_of(contents, frame)))


def _with_one_clear_entry(raster: Raster, color: U8Array) -> Raster:
    """The indices would still show the picture, if only the entries' colours were made equal."""
    colors = raster.colors
    clear = np.flatnonzero(colors[:, 3] == 0)
    table = np.arange(256, dtype=np.uint8)
    table[clear] = clear[:1]
    colors[clear, :3] = color
    return raster._replace(samples=renumber(raster.samples, table), palette=colors[:, :3].tobytes())


def without_hidden(raster: Raster) -> Raster:
    """The raster with one colour under alpha 0, and every visible sample as it was."""
    if raster.color_type not in (PALETTE, GREY_ALPHA, RGBA):  # a colour key is one colour
        return raster
    pixels = read.in_rgb(raster)
    color = as_rgb(Hidden(pixels).color)
    if raster.color_type == PALETTE:
        return _with_one_clear_entry(raster, color)
    stored = np.repeat([*color[: CHANNELS[raster.color_type] - 1], 0], raster.depth // 8)
    samples = raster.samples.copy()
    samples[pixels[..., 3] == 0] = stored
    return raster._replace(samples=samples)
