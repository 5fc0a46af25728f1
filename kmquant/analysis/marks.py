"""Finds the marks on a picture's grounds: text, lines and the edges of shapes, but no photo's."""

from typing import NamedTuple

import numpy as np

from kmquant import tuning
from kmquant.analysis.grounds import Grounds
from kmquant.kernels.library import limit
from kmquant.kernels.measure import TILE
from kmquant.kernels.runs import tile_runs
from kmquant.machine import each_band
from kmquant.maps import grown
from kmquant.model import Mask, U8Array


class Tiles(NamedTuple):
    """What each tile of a frame holds."""

    runs: U8Array  # its pixels that equal both neighbours in their row
    ranges: U8Array  # the widest range of any channel

    @classmethod
    def of(cls, frame: U8Array) -> "Tiles":
        parts = each_band(lambda rows: tile_runs(frame[rows]), frame.shape)
        return cls(*(np.concatenate(tiles) for tiles in zip(*parts, strict=True)))


def _spread(mask: Mask, steps: int, within: Mask) -> Mask:
    """A mask of tiles, spread by so many steps along both axes, but only through those `within`."""
    for _ in range(steps):
        mask = grown(grown(mask, down=1) & within, across=1) & within
    return mask


def _count_around(mask: Mask) -> U8Array:
    """For each tile, how many are set within `_PHOTO_REACH` of it."""
    counts = mask.view(np.uint8)
    for _ in range(2):  # down the columns, and then along the rows
        sums = counts.copy()
        for step in range(1, tuning.Marks.photo_reach + 1):
            sums[step:] += counts[:-step]
            sums[:-step] += counts[step:]
        counts = np.ascontiguousarray(sums.T)
    return counts


def _photos(is_ground: Mask, is_soft: Mask) -> Mask:
    """The tiles of the photos in a picture, with their outlines."""
    square = (2 * tuning.Marks.photo_reach + 1) ** 2
    inside = _count_around(~is_ground & is_soft) >= tuning.Marks.least_soft * square
    if not inside.any():
        return inside
    inside &= _count_around(is_ground) <= tuning.Marks.most_ground * square
    # A photo does not spread across the ground, so a caption beside it is no part of it.
    return grown(_spread(inside, 2 * tuning.Marks.photo_reach, ~is_ground), down=1, across=1)


def _by_tile(blocks: Mask, shape: tuple[int, ...]) -> Mask:
    tiles = limit("GROUND_BLOCK") // TILE
    return blocks.repeat(tiles, axis=0).repeat(tiles, axis=1)[: shape[0], : shape[1]]


class Marks(NamedTuple):
    """Which of a frame's tiles are drawn, and which belong to photos among them."""

    drawn: U8Array  # 1 for each that has an edge beside a ground
    photos: Mask


def find_marks(tiles: Tiles, grounds: Grounds) -> Marks:
    """The marks of a frame that has some ground.

    In a noisy drawing, the survey has found the grounds. Anywhere else they must be runs of equal
    pixels, as photos are smooth in places too. The edge where a photo meets a ground is no mark.
    """
    is_ground = tiles.runs >= tuning.Marks.least_run_pixels
    ranges = tiles.ranges
    if grounds.noise:
        is_ground |= _by_tile(grounds.blocks, ranges.shape)
    least_range = tuning.Marks.least_range + tuning.Marks.noise_range * grounds.noise
    is_soft = ranges < tuning.Marks.sharp_range
    if grounds.is_photo:  # its clipped light fades away, and any of its textures may be sharp
        least_range = tuning.Marks.sharp_range
        is_soft = np.ones_like(is_ground)
    reach = tuning.Marks.reach
    edges = grown(is_ground, down=reach, across=reach) & (ranges >= least_range)
    photos = _photos(is_ground, is_soft)
    return Marks((edges & ~photos).view(np.uint8), photos)
