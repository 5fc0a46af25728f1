"""Whether a picture is drawn, and how noisy its grounds are.

Wherever a drawing has contrast, about half of the pixels nearby are still close to one colour: its
ground. That holds for a JPEG of a logo and for a photo of a page. In a photo of anything else it is
the exception, even along a clipped sky.
"""

from typing import NamedTuple

import numpy as np

from kmquant import tuning
from kmquant.analysis.flats import FlatAreas, ground_area
from kmquant.kernels.grounds import Blocks, survey_blocks
from kmquant.kernels.library import limit
from kmquant.machine import bands, in_threads
from kmquant.model import Mask, U8Array

_BLOCKS_AT_ONCE = 1 << 10


class Grounds(NamedTuple):
    """What a survey of a picture's blocks finds."""

    blocks: Mask  # whether each block has a ground
    is_drawing: bool  # whether most of those with contrast do
    is_clean: bool  # whether those grounds are flat or smooth, as a computer draws them
    are_flat: bool  # whether much of it is exactly one colour, or any of it is transparent
    noise: int  # the levels between neighbours there, in a drawing that is not clean; otherwise 0

    @property
    def is_rendered(self) -> bool:
        """Whether it is a drawing that no camera or lossy coder has touched."""
        return self.is_drawing and self.is_clean

    @property
    def is_photographed(self) -> bool:
        """Whether it is a drawing that is noisy all over, as a scan is, and not only at edges."""
        return self.noise > 0 and not self.are_flat

    @property
    def is_photo(self) -> bool:
        """Whether it is mostly a photo. A busy chart is no drawing either, but it is clean."""
        return not (self.is_drawing or self.is_clean)


def _surveyed(frame: U8Array) -> Blocks:
    side = limit("GROUND_BLOCK")
    down, across = (-(-length // side) for length in frame.shape[:2])
    strips = [frame[side * r.start : side * r.stop] for r in bands(down, across, _BLOCKS_AT_ONCE)]
    contrasts = np.arange(256, dtype=np.uint8)
    tolerances = np.maximum(
        contrasts // tuning.Grounds.contrast_per_level, tuning.Grounds.least_tolerance
    )
    parts = in_threads(lambda strip: survey_blocks(strip, tolerances), strips)
    return Blocks(*map(np.concatenate, zip(*parts, strict=True)))


def _are_flat(frame: U8Array, flats: FlatAreas) -> bool:
    pixels: int = frame.shape[0] * frame.shape[1]
    if frame.shape[2] == 4:
        return True
    return ground_area(frame, flats.solid(pixels)) >= tuning.Grounds.least_flat_share * pixels


def find_grounds(frame: U8Array, flats: FlatAreas) -> Grounds:
    """The grounds of an H x W x C frame that has these `flats`."""
    blocks = _surveyed(frame)
    has_ground = blocks.ground >= tuning.Grounds.least_ground * blocks.seen
    has_contrast = blocks.contrast >= tuning.Grounds.least_contrast
    is_marked = has_contrast & has_ground
    is_drawing = bool(is_marked.sum() >= tuning.Grounds.least_on_ground * has_contrast.sum() > 0)
    trios, rough, bends = (
        int(sums[is_marked].sum()) for sums in (blocks.trios, blocks.rough, blocks.bends)
    )
    # A busy wallpaper can outweigh the windows in front of it, but leaves their own blocks smooth.
    is_smooth = is_marked & (blocks.rough < tuning.Grounds.most_rough / 2 * blocks.trios)
    is_mostly_smooth = bool(2 * is_smooth.sum() > is_marked.sum())
    is_clean = rough < tuning.Grounds.most_rough * trios or (is_drawing and is_mostly_smooth)
    are_flat = _are_flat(frame, flats)
    if not has_contrast.any():  # the blocks say nothing, but faint lines may lie on a flat ground
        is_clean = are_flat
    noise = (
        round(bends / max(tuning.Grounds.bend_steps * rough, 1))
        if is_drawing and not is_clean
        else 0
    )
    if (
        are_flat and noise <= tuning.Grounds.grain
    ):  # it is a clean drawing in front of a picture, as on a desktop
        noise = 0
    return Grounds(has_ground, is_drawing, is_clean, are_flat, noise)
