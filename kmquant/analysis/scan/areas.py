"""Tells apart the wide dark areas of a picture whose strokes are gone: shadows, desk and shapes.

A soft shadow has no edge, and so is part of the paper. A desk lies along the border of the picture.
A hard shadow is grey, and comes from outside. Anything else is a shape. All of this is by cell.
"""

from typing import NamedTuple

import numpy as np

from kmquant import tuning
from kmquant.analysis.filters import (
    Numbers,
    bridged,
    darkest_within,
    excess,
    grown,
    lightest_within,
    luma,
    opened,
    per_channel,
    share_of,
    shrunk,
)
from kmquant.analysis.scan.regions import Regions
from kmquant.model import Mask, U8Array


class Areas(NamedTuple):
    is_main: Mask  # the paper that has most of the writing
    is_desk: Mask
    is_shape: Mask  # with a margin


def is_grey(taken: U8Array) -> Mask:
    """Whether these shares of the RGB light are as alike as a shadow's."""
    least, most = per_channel(taken)
    return np.asarray(
        most - least <= np.maximum(most, tuning.Areas.least_taken) // tuning.Areas.shadow_cast
    )


def without_light_writing(picture: U8Array) -> U8Array:
    return lightest_within(
        darkest_within(picture, tuning.Areas.light_stroke), tuning.Areas.light_stroke
    )


def _main(areas: Regions, under: U8Array, writing: Numbers) -> Mask:
    """The area that is largest, whitest and has the most writing."""
    whiteness = areas.sums(per_channel(under)[0]) / np.maximum(areas.sizes, 1)
    worth = areas.sizes * (areas.sums(writing) + 1) * (whiteness * whiteness * whiteness + 1)
    return areas.cells(worth == worth.max())


def _near_light_writing(seen: U8Array, is_main: Mask) -> Mask:
    grey = luma(seen)
    is_light = excess(grey, without_light_writing(grey)) > tuning.Areas.light_writing
    return grown(
        is_light & ~grown(is_main, tuning.Areas.half_edge),
        tuning.Areas.light_stroke + tuning.Areas.gap,
    )


def _desks(mask: Mask, may_be_banner: Mask) -> Mask:
    """The regions along the border. A dark banner with a light title is none, unless all round."""
    regions = Regions(mask)
    sides = regions.sides_reached()
    if (sides[1:] < 2).all():
        return np.zeros_like(mask)
    is_along = (sides >= 2) & (regions.on_border() >= tuning.Areas.along_border)
    is_around = (sides >= 3) & regions.have(0.5, opened(mask, tuning.Areas.wide_desk))
    is_banner = (sides < 4) & regions.have(tuning.Areas.near_light_writing, may_be_banner)
    return regions.cells((is_along | is_around) & ~is_banner)


def _touch(areas: Regions, is_desk: Mask) -> Mask:
    return np.asarray(
        areas.sums(grown(is_desk, 2 * (tuning.Areas.half_edge + tuning.Areas.gap))) > 0
    )


def _come_from_outside(areas: Regions, is_desk: Mask) -> Mask:
    return np.asarray((areas.sides_reached() > 0) | _touch(areas, is_desk))


def _whole_desk(is_desk: Mask, under: U8Array, is_other: Mask) -> Mask:
    """The desk, with those other cells of its colour that a grain or a crack has cut off."""
    desk = bridged(under, is_desk)
    _, change = per_channel(np.maximum(desk, under) - np.minimum(desk, under))
    alike = Regions(
        is_other & (change < luma(desk) // tuning.Areas.desk_grain + tuning.Areas.dark_grain)
    )
    return is_desk | alike.cells(_touch(alike, is_desk))


def _shadows(areas: Regions, taken: U8Array, writing: Numbers, is_main: Mask, desk: Mask) -> Mask:
    """What is grey and comes from outside the page, unless it is black and has no writing on it."""
    is_neutral = is_grey(taken) & ~is_main
    _, depth = per_channel(taken)
    is_wide = opened(depth > tuning.Areas.least_taken, tuning.Areas.finger)
    is_shallow = is_neutral & (
        depth < np.where(is_wide, tuning.Areas.deepest_shadow, tuning.Areas.deepest_narrow)
    )
    shallows = Regions(opened(is_shallow, 1))
    is_shadow = shallows.cells(_come_from_outside(shallows, desk))
    is_written_on = areas.have(0.5, is_neutral) & areas.have(tuning.Areas.written, writing > 0)
    is_deep = areas.cells(is_written_on & _come_from_outside(areas, desk))
    return is_shadow | (grown(is_deep, tuning.Areas.gap + tuning.Areas.half_edge) & is_neutral)


def _taken(under: U8Array, is_ground: Mask) -> U8Array:
    """The share of the nearest ground's RGB light that each cell lacks."""
    ground = bridged(under, is_ground)
    return share_of(excess(ground, under), ground)


def find_areas(seen: U8Array, under: U8Array, is_edge: Mask, writing: Numbers) -> Areas:
    """`under` is what is `seen` without its strokes, which have this amount of `writing`."""
    is_plain = ~grown(is_edge, tuning.Areas.gap)
    areas = Regions(is_plain)
    is_main = grown(_main(areas, under, writing), tuning.Areas.gap) & ~is_edge
    taken = _taken(under, is_main)
    _, depth = per_channel(taken)
    is_dark = (depth > tuning.Areas.least_taken) & ~is_main

    if not shrunk(is_dark, 1).any():
        return Areas(is_main, is_desk=np.zeros_like(is_dark), is_shape=np.zeros_like(is_dark))

    may_be_banner = _near_light_writing(seen, is_main) & (depth > tuning.Areas.banner)
    is_desk = grown(_desks(is_plain & ~is_main, may_be_banner), tuning.Areas.gap) & is_dark
    # A desk with a strong grain has edges all over, and so no area between them.
    is_desk |= _desks(is_dark & ~is_desk, may_be_banner)
    if is_desk.any():  # which may be a shadow over half of the page, with shapes of its own
        is_desk = _whole_desk(is_desk, under, is_dark)
        taken = _taken(under, is_main | is_desk)

    is_core = is_dark & ~is_desk & ~_shadows(areas, taken, writing, is_main, is_desk)
    is_shape = grown(shrunk(is_core, 1), tuning.Areas.half_edge + tuning.Areas.gap) & ~is_desk
    return Areas(is_main, is_desk, is_shape)
