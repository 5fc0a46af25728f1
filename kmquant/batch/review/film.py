"""Holds all the frames of a source and its result, in bounded memory."""

import math
from fractions import Fraction
from typing import NamedTuple

from PIL import Image

from kmquant.model import Picture

_MOST_PIXELS = 12_000_000  # in all frames of one side
_MOST_SIDE = 16_383  # WebP's
_LEAST_AREA = 40_000  # an animation loses frames rather than become smaller than this


class Frame(NamedTuple):
    before: Image.Image
    after: Image.Image
    seconds: Fraction


def _scaled(frame: Frame, size: tuple[int, int]) -> Frame:
    before, after = (side.resize(size, Image.Resampling.BOX) for side in frame[:2])
    return Frame(before, after, frame.seconds)


def _thinned(frames: list[Frame], step: int) -> list[Frame]:
    """One frame in so many, each shown for as long as those that it stands for."""
    groups = (frames[start : start + step] for start in range(0, len(frames), step))
    return [
        group[0]._replace(seconds=sum((each.seconds for each in group), Fraction(0)))
        for group in groups
    ]


def _within(size: tuple[int, int], area: float) -> tuple[int, int]:
    """The largest size of the same shape with at most this area, and no larger than it was."""
    width, height = size
    scale = min(math.sqrt(area / (width * height)), _MOST_SIDE / max(size), 1)
    return max(round(width * scale), 1), max(round(height * scale), 1)


class Film:
    """Frames are added in turn. When there are too many pixels, they are scaled or thinned."""

    def __init__(self) -> None:
        self.frames: list[Frame] = []
        self.step = 1  # one frame in so many is held
        self.size = self.full_size = 0, 0  # until the first frame is added
        self._seen = 0

    @property
    def is_exact(self) -> bool:
        return self.size == self.full_size and self.step == 1

    def add(self, before: Picture, after: Picture) -> None:
        if not self.frames:
            _, height, width, _ = after.frames.shape
            self.full_size = width, height
            self.size = _within(self.full_size, _MOST_PIXELS)
        seconds = after.timing.shown_for
        if self._seen % self.step:
            last = self.frames[-1]
            self.frames[-1] = last._replace(seconds=last.seconds + seconds)
        else:
            frame = Frame(
                Image.fromarray(before.frames[0]), Image.fromarray(after.frames[0]), seconds
            )
            self.frames.append(_scaled(frame, self.size))
        self._seen += 1
        area = math.prod(self.size)
        if len(self.frames) == 1 or len(self.frames) * area <= _MOST_PIXELS:
            return
        if area >= 2 * _LEAST_AREA:
            self.size = _within(self.full_size, area / 2)
            self.frames = [_scaled(frame, self.size) for frame in self.frames]
        else:
            self.step *= 2
            self.frames = _thinned(self.frames, 2)

    def reduced(self, area: int, pixels: int) -> tuple[list[Frame], int]:
        """The frames with at most `area` pixels each and about `pixels` in all, and their step."""
        area = min(area, max(pixels // len(self.frames), _LEAST_AREA), math.prod(self.size))
        size = _within(self.full_size, area)
        step = math.ceil(len(self.frames) * area / pixels)
        return [_scaled(frame, size) for frame in _thinned(self.frames, step)], step * self.step
