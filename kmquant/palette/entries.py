"""A palette ready for remapping, and the order in which its entries are written."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kmquant.analysis.exact import palette_order, renumbered
from kmquant.kernels.measure import count_bytes
from kmquant.model import (
    ColorKeys,
    IndexedImage,
    U8Array,
    distinct,
    pack,
    unpack,
)
from kmquant.palette.display import Display
from kmquant.settings import Color


class Palette(NamedTuple):
    """Entries, and what the dither needs to know of them."""

    colors: U8Array  # k x 4
    locked: ColorKeys  # source colours that always take their nearest entry, undithered
    error: float = 0.0  # mean squared distance of pixels from their entries, in the working space
    holds_all: bool = False  # whether it has every colour of the source
    for_drawing: bool = False  # whether the source is drawn, and not mostly a photo
    display: Display | None = None  # of a given palette alone


def keys_of(colors: tuple[Color, ...]) -> ColorKeys:
    """The keys of RGBA tuples."""
    return pack(np.array(colors, np.uint8).reshape(-1, 4))


def in_order(keys: ColorKeys, hidden: U8Array) -> U8Array:
    """The distinct colours as k x 4 entries, of which a transparent one has the RGB `hidden`."""
    colors = unpack(distinct(keys))
    colors[colors[:, 3] == 0, :3] = hidden
    return colors[palette_order(colors)]


def tidied(image: IndexedImage, keep: ColorKeys) -> IndexedImage:
    """The same pixels on a palette with no unused entry, unless that is one to `keep`.

    The result takes over the indices of `image`, which is of no use afterwards.
    """
    used = count_bytes(image.frames)[: len(image.colors)] > 0
    used |= (pack(image.colors)[:, None] == keep).any(axis=1)
    order = palette_order(image.colors)
    frames, colors = renumbered(image.frames, image.colors, order[used[order]])
    return replace(image, frames=frames, colors=colors)
