"""What must be drawn to get from each frame to the next, for players that draw over a canvas."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from kmquant.model import Box, ColorKeys, IndexedImage, Mask, bounding_box, pack, reindexed, unpack

SOLID = 0xFF000000  # the least key of an opaque colour


class Change(NamedTuple):
    """One frame, against the canvas that it is drawn on."""

    keys: ColorKeys  # H x W: all that the frame shows
    changed: Mask  # H x W: where the canvas shows something else
    box: Box  # around what changes, and what must be cleared afterwards
    wipe: bool  # whether the box is cleared once the frame has been shown


def changes(frames: Iterable[ColorKeys], align: int = 1) -> Iterator[Change]:
    """The change for each of some H x W frames, in boxes that start on multiples of `align`.

    Drawing cannot make a pixel less opaque. Where one must become so, the frame before covers it,
    and is then cleared.
    """
    rest = iter(frames)
    canvas = None
    first = frame = next(rest)
    for after in chain(rest, [first]):  # some players do not clear the canvas to loop
        changed = np.ones(frame.shape, bool) if canvas is None else frame != canvas
        stuck = None
        if after.min() < SOLID and (fading := (after != frame) & (after < SOLID)).any():
            stuck = (frame != 0) & (fading | (frame < SOLID))
        wipe = stuck is not None and bool(stuck.any())
        box = bounding_box(changed if stuck is None else changed | stuck, align)
        yield Change(frame, changed, box, wipe)
        canvas = frame.copy() if wipe else frame
        if wipe:
            canvas[box] = 0
        frame = after


def changes_of(
    images: Iterable[IndexedImage], align: int = 1
) -> Iterator[tuple[IndexedImage, Change]]:
    """Each of some indexed frames, whose palettes may differ, with its change."""
    waiting: deque[IndexedImage] = deque()

    def keys(image: IndexedImage) -> ColorKeys:
        waiting.append(image)
        return reindexed(image.frames[0], unpack(pack(image.colors))).view("<u4")[..., 0]

    return ((waiting.popleft(), change) for change in changes(map(keys, images), align))
