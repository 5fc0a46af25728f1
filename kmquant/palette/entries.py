"""A palette ready for remapping, and the order in which its entries are written."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kmquant.analysis.exact import palette_order
from kmquant.errors import KmquantError
from kmquant.kernels.measure import count_bytes
from kmquant.model import (
    OPAQUE,
    ColorKeys,
    IndexedImage,
    Picture,
    U8Array,
    distinct,
    pack,
    reindexed,
    unpack,
)
from kmquant.palette.grid import on_grid
from kmquant.settings import MAX_COLORS, Bits, Color


class Palette(NamedTuple):
    """Entries, and what the dither needs to know of them."""

    colors: U8Array  # k x 4
    locked: ColorKeys  # source colours that always take their nearest entry, undithered
    error: float = 0.0  # mean squared distance of pixels from their entries, in the working space
    lossless: bool = False


def keys_of(colors: tuple[Color, ...]) -> ColorKeys:
    """The keys of RGBA tuples."""
    return pack(np.array(colors, np.uint8).reshape(-1, 4))


def in_order(keys: ColorKeys, hidden: U8Array) -> U8Array:
    """The distinct colours as k x 4 entries, of which a transparent one has the RGB `hidden`."""
    colors = unpack(distinct(keys))
    colors[colors[:, 3] == 0, :3] = hidden
    return colors[palette_order(colors)]


def imposed(picture: Picture, given: tuple[Color, ...], bits: Bits | None) -> Palette:
    """A user's palette, in its order, with a transparent entry added if the picture needs one."""
    colors = on_grid(np.array(given, np.uint8), bits)
    alphas = set(colors[:, 3].tolist())
    alpha = picture.frames[..., 3] if picture.has_alpha else np.array(OPAQUE)
    if OPAQUE not in alphas and (alpha.max() == OPAQUE or (alphas == {0} and alpha.any())):
        raise KmquantError("the palette has no opaque colour for the image's opaque pixels")
    if 0 not in alphas and alpha.min() == 0:
        if len(colors) == MAX_COLORS:
            raise KmquantError("the image has transparency, and 256 colours leave no room for it")
        colors = np.vstack([colors, np.zeros((1, 4), np.uint8)])
    return Palette(colors, distinct(pack(colors)))


def tidied(image: IndexedImage, keep: ColorKeys) -> IndexedImage:
    """The same pixels on a palette with no unused entry, unless that is one to `keep`."""
    used = count_bytes(image.frames)[: len(image.colors)] > 0
    used |= (pack(image.colors)[:, None] == keep).any(axis=1)
    if used.all():
        return image
    table = (np.cumsum(used) - 1).astype(np.uint8)
    return replace(image, frames=reindexed(image.frames, table), colors=image.colors[used])
