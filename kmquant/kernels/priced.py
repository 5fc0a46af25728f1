"""The binding of the priced_*.c kernels: dithers that trade error for bytes."""

import math
from ctypes import POINTER, Structure, c_float, c_int32

import numpy as np

from kmquant.kernels.library import F32, OPTIONAL_U8, SCRATCH, U8, Int, Kernel, limit
from kmquant.kernels.mapping import PIXELS, Mapping
from kmquant.model import U8Array


class Prices(Structure):
    """What a bit is worth, and how error spreads; priced.h describes the fields."""

    _fields_ = (
        ("price", c_float * 256),
        ("strength", c_float * 4 * 256),
        ("spread", c_float * 4),
        ("limit", c_float),
        ("literal_bits", c_float),
        ("per_cell", c_float),
    )


class CopySearch(Structure):
    """How earlier runs are weighed against literals; priced_deflate.c describes the fields."""

    _fields_ = (
        ("copy_bits", c_float),
        ("distance_bits", c_float),
        ("slack", c_float),
        ("error_growth", c_float),
        ("fourth_share", c_float),
        ("hope_bits", c_float),
        ("rarity", c_float),
        ("use_prior", c_float),
        ("use_decay", c_float),
        ("drawn_price", c_float * 256),
        ("drawn_limit", c_float * 256),
        ("repricing", c_int32),
        ("probes", c_int32),
        ("followed", c_int32),
    )


_quick_scratch = Kernel("quick_scratch", Int, returns=Int)
_map_quick = Kernel("map_quick", *PIXELS, U8, POINTER(Prices), SCRATCH, U8)
_copies_scratch = Kernel("copies_scratch", Int, returns=Int)
_map_copies = Kernel(
    "map_copies",
    *PIXELS,
    U8,
    OPTIONAL_U8,
    POINTER(Prices),
    POINTER(CopySearch),
    U8,
    U8,
    SCRATCH,
    U8,
)
_kmq_scratch = Kernel("kmq_dither_scratch", Int, returns=Int)
_map_kmq = Kernel("map_kmq", *PIXELS, U8, POINTER(Prices), U8, U8, U8, Int, F32, SCRATCH, U8)


def quick(mapping: Mapping, pixels: U8Array, levels: U8Array, prices: Prices) -> U8Array:
    """H x W indices for H x W x C pixels, whose tiles have these texture `levels`."""
    scratch = np.zeros(_quick_scratch(pixels.shape[1]), np.uint8)
    return mapping.run(_map_quick, pixels, levels, prices, scratch)


def with_copies(
    mapping: Mapping,
    pixels: U8Array,
    levels: U8Array,
    visibility: U8Array | None,
    prices: Prices,
    search: CopySearch,
    neighbours: U8Array,
    groups: U8Array,
) -> U8Array:
    """As `quick`, but searching for earlier runs to copy.

    For each of the mapping's k points, `neighbours` lists the NEIGHBOURS closest, and `groups`
    holds a number that it shares with those that can stand in for it. `visibility` is H x W.
    """
    if search.probes > limit("MAX_PROBES"):
        raise ValueError("too many probes")
    if search.probes % 4:
        raise ValueError("the probes must come in fours")
    scratch = np.zeros(_copies_scratch(pixels.shape[1]), np.uint8)
    return mapping.run(
        _map_copies, pixels, levels, visibility, prices, search, neighbours, groups, scratch
    )


def for_model(
    mapping: Mapping,
    pixels: U8Array,
    levels: U8Array,
    prices: Prices,
    neighbours: U8Array,
    symbols: U8Array,
    colors: U8Array,
) -> U8Array:
    """As `with_copies`, but priced by the model of a .kmq bundle.

    `symbols` holds the model's symbol for each of the mapping's points, and `colors` is k x 4, in
    the order of the symbols.
    """
    bits = np.array([round(10 - math.log2(odds or 0.25), 3) for odds in range(1025)], np.float32)
    scratch = np.zeros(_kmq_scratch(pixels.shape[1]), np.uint8)
    model = symbols, colors, len(colors), bits
    return mapping.run(_map_kmq, pixels, levels, prices, neighbours, *model, scratch)
