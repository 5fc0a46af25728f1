"""A palette ready for remapping, and the order in which its entries are written."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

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
from kmquant.settings import MAX_COLORS, Color


class Palette(NamedTuple):
    """Entries, and what the dither needs to know of them."""

    colors: U8Array  # k x 4
    locked: ColorKeys  # source colours that always take their nearest entry, undithered
    error: float = 0.0  # mean squared distance of pixels from their entries, in the working space
    lossless: bool = False


def keys_of(colors: tuple[Color, ...]) -> ColorKeys:
    """The keys of RGBA tuples."""
    return pack(np.array(colors, np.uint8).reshape(-1, 4))


def in_order(keys: ColorKeys) -> U8Array:
    """The distinct colours: translucent first, which keeps PNG's tRNS short, then by luma.

    The order depends on the set alone, so encoding our own output again gives the same bytes.
    """
    colors = unpack(distinct(keys))
    r, g, b, a = colors.T.astype(np.int32)
    return colors[np.lexsort((299 * r + 587 * g + 114 * b, a))]


def imposed(picture: Picture, given: tuple[Color, ...]) -> Palette:
    """A user's palette, in its order, with a transparent entry added if the picture needs one."""
    colors = np.array(given, np.uint8)
    alphas = set(colors[:, 3].tolist())
    alpha = picture.frames[..., 3] if picture.has_alpha else np.array(OPAQUE)
    if OPAQUE not in alphas and (alpha.max() == OPAQUE or (alphas == {0} and alpha.any())):
        raise KmquantError("the palette has no opaque colour for the image's opaque pixels")
    if 0 not in alphas and alpha.min() == 0:
        if len(colors) == MAX_COLORS:
            raise KmquantError("the image has transparency, and 256 colours leave no room for it")
        colors = np.vstack([colors, np.zeros((1, 4), np.uint8)])
    return Palette(colors, distinct(pack(colors)))


def tidied(image: IndexedImage, keep: tuple[Color, ...] = ()) -> IndexedImage:
    """The same pixels on a palette that is in order, with nothing unused but what is kept."""
    keys = pack(image.colors)
    used = count_bytes(image.frames)[: len(keys)] > 0
    colors = in_order(np.concatenate([keys[used], keys_of(keep)]))
    if np.array_equal(colors, image.colors):
        return image
    table = (keys[:, None] == pack(colors)).argmax(axis=1).astype(np.uint8)
    return replace(image, frames=reindexed(image.frames, table), colors=colors)
