"""How dark each pixel is beside its ground, and what writing and noise are like on this page."""

from typing import NamedTuple

import numpy as np

from kmquant import tuning
from kmquant.analysis.filters import (
    blurred,
    darkest_within,
    excess,
    lightest_within,
    luma,
    median,
    per_channel,
    share_of,
)
from kmquant.analysis.scan.cells import Cells
from kmquant.analysis.scan.paper import Paper
from kmquant.kernels.measure import count_bytes
from kmquant.model import F64Array, I64Array, U8Array

_STEP = 3  # pixels between those that are surveyed


class Writing(NamedTuple):
    """What most of a page's ink is like."""

    darkness: int  # at the middle of a stroke
    width: float  # of a stroke, in pixels
    scale: float  # how wide its edges are, over those in a sharp photo

    @property
    def is_soft(self) -> bool:
        """Whether it is as blurred as what shows through."""
        return self.scale > tuning.Darkness.blurred_by_paper


#: A page with no writing of its own is held against a black pen.
NO_WRITING = Writing(255, 4, 1)


class Darkness(NamedTuple):
    """The share of its ground's light that each pixel lacks, from 0 to 255."""

    pixels: U8Array  # H x W
    noise: float  # the most that bare paper reaches
    writing: Writing


def darkness_on(ground: U8Array, picture: U8Array, dimmest: int) -> U8Array:
    """Halfway from luma to the channel that loses most: luma is sharper, but hardly sees yellow."""
    lacking = share_of(excess(ground, picture), np.maximum(ground, np.full_like(ground, dimmest)))
    _, most = per_channel(lacking)
    return np.asarray(most - (most - luma(lacking)) // 2, np.uint8)


class _Survey(NamedTuple):
    """Some of the pixels."""

    paper: I64Array  # how many have each darkness, of those far from ink
    desk: I64Array  # the same on the desk
    inked: U8Array  # 3 x N: darkness, the peak nearby, and the steepest step over two pixels


def _survey(darkness: U8Array, is_desk: U8Array) -> _Survey:
    smooth = blurred(darkness, 0.7)
    slope = excess(lightest_within(smooth, 1), darkest_within(smooth, 1))
    peak = lightest_within(smooth, 5)
    floor = darkest_within(smooth, 3)
    planes = smooth, peak, floor, lightest_within(slope, 1), is_desk
    own, peak, floor, slope, is_desk = (plane[::_STEP, ::_STEP].ravel() for plane in planes)
    is_page = is_desk == 0
    is_solid = floor > peak - peak // 3  # the inside of a shape says nothing of the writing
    inked = np.flatnonzero(
        is_page & (peak > tuning.Darkness.faintest) & (own > peak // 3) & ~is_solid
    )
    return _Survey(
        count_bytes(own[is_page & (peak < tuning.Darkness.shows_through)][None]),
        count_bytes(own[~is_page][None]),
        np.array([own[inked], peak[inked], slope[inked]]),
    )


def _quantile(counts: I64Array | F64Array, share: float) -> float:
    """From the count at each level. It lies between levels, as noise may span only a few."""
    below = np.cumsum(counts)
    wanted = share * float(below[-1])
    level = int(np.searchsorted(below, wanted))
    return level + 0.5 - (float(below[level]) - wanted) / max(float(counts[level]), 1)


def _main_writing(own: U8Array, peak: U8Array, slope: U8Array) -> Writing:
    """From a survey's inked pixels. Dark marks count for far more than faint ones."""
    is_edge = own < peak - peak // 3
    if not is_edge.any():
        return NO_WRITING
    usual = int(_quantile(np.bincount(peak[is_edge], minlength=256) * np.arange(256) ** 3, 0.5))
    is_main = is_edge & (peak >= usual)
    edges = peak[is_main] / np.maximum(slope[is_main] / 2, 1)
    scale = float(np.clip(median(edges) / tuning.Darkness.sharp_edge, *tuning.Darkness.scales))
    is_inside = (peak > usual // 2) & (own > peak // 2)
    is_rim = is_inside & (excess(own, slope // 2) <= peak // 2)  # a pixel on, it is outside
    writing = Writing(usual, 2 * int(is_inside.sum()) / max(int(is_rim.sum()), 1), scale)
    return NO_WRITING if usual < tuning.Darkness.blank and writing.is_soft else writing


def _noise(counts: list[I64Array]) -> float:
    """The most darkness that a ground reaches, from these counts of its pixels at each level."""
    total = np.sum(counts, axis=0)
    middle = _quantile(total, 0.5)
    return middle + tuning.Darkness.noise_reach * (middle - _quantile(total, 0.25))


def measure_darkness(frame: U8Array, cells: Cells, paper: Paper) -> Darkness:
    """The darkness of an H x W x 3 page with dark writing."""
    pixels = np.empty(frame.shape[:2], np.uint8)
    is_desk = paper.is_desk.view(np.uint8)

    def surveyed(rows: slice) -> _Survey:
        pixels[rows] = darkness_on(cells.spread(paper.ground, rows), frame[rows], paper.dimmest)
        return _survey(pixels[rows], cells.spread(is_desk, rows, smooth=False))

    surveys = cells.each_band(surveyed)
    noise = _noise([survey.paper for survey in surveys])
    # A desk has a grain. What may be taken for one, such as a page in shadow, has none.
    desk_noise = _noise([survey.desk for survey in surveys])
    grain = min(round(tuning.Darkness.grain * (desk_noise - noise)), 255)

    def remove_grain(rows: slice) -> None:
        pixels[rows] = excess(pixels[rows], cells.spread(is_desk * grain, rows, smooth=False))

    if desk_noise > 2 * max(noise, 1):
        cells.each_band(remove_grain)
    inked = np.concatenate([survey.inked for survey in surveys], axis=1)
    return Darkness(pixels, noise, _main_writing(*inked))
