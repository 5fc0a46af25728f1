"""What lies under alpha 0.

No viewer shows it, but programs use it. A game blends it into the edges of a scaled sprite, or adds
it to the scene, and a shader may take alpha for a mask. It can also be what someone meant to erase.
"""

from dataclasses import replace

import numpy as np

from kmquant import tuning
from kmquant.analysis.nine_patch import nine_patch_colors
from kmquant.kernels.pixels import count_clear
from kmquant.lazy import lazy
from kmquant.maps import grown
from kmquant.model import OPAQUE, ColorKeys, Mask, Picture, U8Array, unpack

_LEAST_VISIBLE = 1 << 24  # of the colours as 0xAABBGGRR


def _grown(mask: Mask, reach: int) -> Mask:
    """The mask, with all that is within `reach` of it along both axes."""
    return grown(mask, down=reach, across=reach)


def _keys_of(frame: U8Array) -> ColorKeys:
    """Unlike `model.pack`, this tells the colours under alpha 0 apart."""
    return np.ascontiguousarray(frame).view("<u4")[..., 0]


class Hidden:
    """The colours under the transparent pixels of an H x W x C frame."""

    def __init__(self, frame: U8Array) -> None:
        self._frame = frame
        self._keys = _keys_of(frame) if frame.shape[2] == 4 else np.zeros((0, 0), np.uint32)
        self._least = int(self._keys.min(initial=_LEAST_VISIBLE))
        #: How many pixels are transparent.
        self.count = self._of_least = 0
        if self._least < _LEAST_VISIBLE:
            self.count, self._of_least = count_clear(self._keys, self._least)

    @lazy
    def _usual(self) -> tuple[int, int]:
        """The colour that most transparent pixels have, if they agree at all, and how many do."""
        if self.count == 0:
            return 0, 0
        if 2 * self._of_least > self.count:
            return self._least, self._of_least
        # A colour that over half of them have is their median.
        median = int(np.partition(self._keys[self._is_clear], self.count // 2)[self.count // 2])
        return median, int(np.count_nonzero(self._keys == median))

    @property
    def _is_clear(self) -> Mask:
        return self._keys < _LEAST_VISIBLE

    @property
    def is_one_color(self) -> bool:
        """Whether all transparent pixels have one colour, as they do if there are none."""
        return self._usual[1] == self.count

    @property
    def usual_color(self) -> int | None:
        """The colour of over half of the transparent pixels as 0xBBGGRR, if there is one."""
        color, count = self._usual
        return color if 2 * count > self.count else None

    @lazy
    def color(self) -> int:
        """The one colour for all of them: the usual one, or else that of the visible edges.

        A scaled sprite gets no dark outline from the latter. A nine-patch's frame has to stay.
        """
        if self.is_one_color:
            return self._usual[0]
        if self._keys[0, 0] < _LEAST_VISIBLE and nine_patch_colors(self._frame) is not None:
            return int(self._keys[0, 0])
        if self.usual_color is not None:
            return self.usual_color
        is_clear = self._is_clear
        edge = unpack(self._keys[_grown(is_clear, 1) & ~is_clear]).astype(np.int64)
        weight = int(edge[:, 3].sum())
        sums = (edge[:, :3] * edge[:, 3:]).sum(axis=0)
        red, green, blue = ((sums + weight // 2) // max(weight, 1)).tolist()
        return int(red | green << 8 | blue << 16)

    @lazy
    def is_picture(self) -> bool:
        """Whether there is more than one colour, apart from crumbs.

        Resizing leaves crumbs here and there along a soft edge, where alpha was rounded to 0. The
        colour that a tool bleeds out of a sprite on purpose covers its whole rim.
        """
        if self.is_one_color or self.usual_color is None:
            return not self.is_one_color
        is_clear = self._is_clear
        alpha = self._frame[..., 3]
        is_other = is_clear & (self._keys != self.usual_color)
        if (is_other & ~_grown(~is_clear & (alpha < OPAQUE), tuning.Hidden.crumb_reach)).any():
            return True
        is_rim = is_clear & _grown(~is_clear, 1)
        return bool(2 * np.count_nonzero(is_other & is_rim) > np.count_nonzero(is_rim))

    @property
    def has_detail(self) -> bool:
        """Whether a picture lies there, in a frame whose lossy coder leaves no colour even."""
        if self.is_one_color:
            return False
        is_far = ~_grown(~self._is_clear, tuning.Hidden.smear)
        green = self._frame[..., 1].astype(np.int16)
        for levels, counts in ((green, is_far), (green.T, is_far.T)):
            is_step = (
                (abs(levels[2:] - levels[:-2]) >= tuning.Hidden.least_detail)
                & counts[2:]
                & counts[:-2]
            )
            if any(
                is_step[start :: tuning.Hidden.block].any()
                for start in range(1, tuning.Hidden.block - 3)
            ):
                return True
        return False


def as_rgb(color: int) -> U8Array:
    """The three samples of 0xBBGGRR."""
    return np.frombuffer(color.to_bytes(3, "little"), np.uint8)


def with_hidden(frames: U8Array, color: int) -> U8Array:
    """... x C pixels with this 0xBBGGRR under alpha 0. They are the same array if they have it."""
    if frames.shape[-1] != 4:
        return frames
    keys = _keys_of(frames)
    is_other = (keys < _LEAST_VISIBLE) & (keys != color)
    if not is_other.any():
        return frames
    return np.where(is_other, np.uint32(color), keys)[..., None].view(np.uint8)


def without_hidden(picture: Picture) -> Picture:
    """A still or a frame, with only one colour under alpha 0."""
    return replace(picture, frames=with_hidden(picture.frames, Hidden(picture.frames[0]).color))
