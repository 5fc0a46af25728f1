"""The binding of labels.c and blends.c: labels in which each pixel looks at its neighbours."""

from ctypes import POINTER, Structure, c_float, c_int32, c_uint8

import numpy as np

from kmquant.kernels.library import U8, Int, Kernel
from kmquant.kernels.mapping import PIXELS, Mapping
from kmquant.model import Mask, U8Array


class Voting(Structure):
    """How the neighbours of a pixel vote for their own labels; labels.c describes the fields."""

    _fields_ = (
        ("votes", c_uint8 * 7 * 3),
        ("sweeps", c_int32),
        ("votes_per_error", c_float),
        ("packed", c_int32),
        ("new_byte", c_int32),
        ("new_copy", c_int32),
    )


class Blending(Structure):
    """How a blend is told from another colour; blends.c describes the fields."""

    _fields_ = (
        ("chroma", c_float),
        ("dilution", c_float),
        ("overshoot", c_float),
        ("usual", c_float),
        ("faint", c_float),
        ("loosely", c_float),
        ("closely", c_float),
        ("softness", c_int32),
    )


_label_regions = Kernel("label_regions", *PIXELS, POINTER(Voting), U8, U8)
_label_blends = Kernel(
    "label_blends", POINTER(Blending), U8, Int, Int, Int, U8, U8, U8, Int, Int, Int, U8
)


def label_regions(table: Mapping, pixels: U8Array, voting: Voting) -> U8Array:
    """H x W indices for H x W x C pixels: one of the two nearest entries, as neighbours vote."""
    height, width, _ = pixels.shape
    work = np.empty(3 * (height + 1) * width, np.uint8)
    return table.run(_label_regions, pixels, voting, work)


def label_blends(
    pixels: U8Array,
    visibility: U8Array,
    colors: U8Array,
    is_shade: Mask,
    blending: Blending,
    rows: slice,
    labels: U8Array,
) -> None:
    """Change the H x W `labels` into k x 4 `colors` of the strokes and edges in some `rows`."""
    if not pixels.shape[:-1] == labels.shape == visibility.shape or len(is_shade) != len(colors):
        raise ValueError("the pictures or the palettes differ in size")
    top, bottom, _ = rows.indices(len(labels))
    palette = colors, is_shade.view(np.uint8), len(colors)
    _label_blends(blending, pixels, *pixels.shape, visibility, *palette, top, bottom, labels)
