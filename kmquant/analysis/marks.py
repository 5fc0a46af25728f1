"""Finds the marks on a picture's grounds: text, lines and the edges of shapes, but no photo's."""

import numpy as np

from kmquant import tuning
from kmquant.analysis.grounds import Grounds
from kmquant.kernels.library import limit
from kmquant.kernels.measure import TILE
from kmquant.kernels.runs import tile_runs
from kmquant.machine import each_band
from kmquant.model import Mask, U8Array


def _grown(mask: Mask, steps: int, within: Mask | None = None) -> Mask:
    """A mask of tiles, spread by so many steps along both axes, but only to those `within`."""
    mask = mask.copy()
    for side in (mask, mask.T) * steps:
        before = side.copy(order="K")
        side[1:] |= before[:-1]
        side[:-1] |= before[1:]
        if within is not None:
            mask &= within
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
    return _grown(_grown(inside, 2 * tuning.Marks.photo_reach, within=~is_ground), 1)


def _runs_and_ranges(frame: U8Array) -> tuple[Mask, U8Array]:
    """For each tile, whether it has runs of equal pixels, and the widest range of any channel."""
    parts = each_band(lambda rows: tile_runs(frame[rows]), frame.shape)
    runs, ranges = (np.concatenate(tiles) for tiles in zip(*parts, strict=True))
    return runs >= tuning.Marks.least_run_pixels, ranges


def _by_tile(blocks: Mask, shape: tuple[int, ...]) -> Mask:
    tiles = limit("GROUND_BLOCK") // TILE
    return blocks.repeat(tiles, axis=0).repeat(tiles, axis=1)[: shape[0], : shape[1]]


def marked_tiles(frame: U8Array, grounds: Grounds) -> U8Array | None:
    """1 for each tile of an H x W x C frame that has an edge beside a ground; None if it has none.

    In a noisy drawing, the survey has found the grounds. Anywhere else they must be runs of equal
    pixels, as photos are smooth in places too. The edge where a photo meets a ground is no mark.
    """
    if not (grounds.noise or grounds.are_flat):
        return None
    is_ground, ranges = _runs_and_ranges(frame)
    if grounds.noise:
        is_ground |= _by_tile(grounds.blocks, ranges.shape)
    least_range = tuning.Marks.least_range + tuning.Marks.noise_range * grounds.noise
    is_soft = ranges < tuning.Marks.sharp_range
    if grounds.is_photo:  # its clipped light fades away, and any of its textures may be sharp
        least_range = tuning.Marks.sharp_range
        is_soft = np.ones_like(is_ground)
    edges = _grown(is_ground, tuning.Marks.reach) & (ranges >= least_range)
    marked: U8Array = (edges & ~_photos(is_ground, is_soft)).view(np.uint8)
    return marked
