"""Whole frames from stored patches, and patches from whole frames."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kmquant.model import OPAQUE, IndexedImage, U8Array

Mask = NDArray[np.bool_]
Box = tuple[slice, slice]
Disposal = Literal["keep", "clear", "restore"]


class Patch(NamedTuple):
    """RGBA pixels when read, and indices when written."""

    pixels: U8Array
    left: int
    top: int
    blend: bool  # drawn over the canvas, rather than replacing it
    disposal: Disposal = "keep"


def _draw_over(area: U8Array, top: U8Array) -> None:
    alpha = top[..., 3]
    np.copyto(area.view("<u4")[..., 0], top.view("<u4")[..., 0], where=alpha == OPAQUE)
    soft = (alpha > 0) & (alpha < OPAQUE)
    if not soft.any():
        return
    above, below = top[soft].astype(np.int32), area[soft].astype(np.int32)
    front, back = above[:, 3:] * OPAQUE, below[:, 3:] * (OPAQUE - above[:, 3:])
    both = front + back
    rgb = (above[:, :3] * front + below[:, :3] * back + both // 2) // both
    area[soft] = np.hstack([rgb, (both + OPAQUE // 2) // OPAQUE])


def compose(patches: Iterable[Patch], height: int, width: int) -> Iterator[U8Array]:
    """Each H x W x 4 frame as a browser shows it, on a canvas that starts transparent."""
    canvas = np.zeros((height, width, 4), np.uint8)
    for patch in patches:
        rows, columns = patch.pixels.shape[:2]
        area = canvas[patch.top : patch.top + rows, patch.left : patch.left + columns]
        pixels = np.ascontiguousarray(patch.pixels[: area.shape[0], : area.shape[1]])
        before = area.copy() if patch.disposal == "restore" else 0
        if patch.blend:
            _draw_over(area, pixels)
        else:
            area[...] = pixels
        yield canvas.copy()
        if patch.disposal != "keep":
            area[...] = before


def bounding_box(mask: Mask, align: int = 1) -> Box:
    """The box around what is set, from a multiple of `align`. Of nothing, the first pixel."""
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    if len(rows) == 0:
        return slice(0, 1), slice(0, 1)
    top, left = (int(first) // align * align for first in (rows[0], columns[0]))
    return slice(top, int(rows[-1]) + 1), slice(left, int(columns[-1]) + 1)


def with_clear_entry(colors: U8Array) -> tuple[U8Array, int | None]:
    """A transparent entry to mark unchanged pixels, added if there is none and there is room."""
    clear = np.flatnonzero(colors[:, 3] == 0)
    if len(clear):
        return colors, int(clear[0])
    if len(colors) == 256:
        return colors, None
    return np.vstack([colors, np.zeros((1, 4), np.uint8)]), len(colors)


def _ways(frame: U8Array, box: Box, changed: Mask, solid: Mask, clear: int | None) -> list[Patch]:
    """The box as it is and, where all that changes is opaque, with the rest left transparent."""
    pixels, changed, corner = frame[box], changed[box], (box[1].start, box[0].start)
    ways = [Patch(pixels, *corner, blend=False)]
    if clear is not None and solid[pixels[changed]].all():
        ways.append(Patch(np.where(changed, pixels, np.uint8(clear)), *corner, blend=True))
    return ways


def by_replacing(image: IndexedImage, clear: int | None) -> Iterator[list[Patch]]:
    """For each frame, the ways to store it with no disposal. The writer keeps the smallest."""
    yield [Patch(image.frames[0], 0, 0, blend=False)]
    for before, frame in pairwise(image.frames):
        changed = frame != before
        yield _ways(frame, bounding_box(changed), changed, image.colors[:, 3] == OPAQUE, clear)


def by_drawing(
    frames: U8Array, colors: U8Array, clear: int | None, align: int = 1
) -> Iterator[list[Patch]]:
    """The same, for players that can only draw over the canvas: GIF's, and some of WebP's.

    Where a pixel must become less opaque, the frame before covers it and is then cleared.
    """
    solid, shows = colors[:, 3] == OPAQUE, colors[:, 3] > 0
    soft, canvas = shows & ~solid, None
    for number, frame in enumerate(frames):
        after = frames[(number + 1) % len(frames)]  # some players do not clear the canvas to loop
        fading = (after != frame) & ~solid[after]
        stuck = (fading & shows[frame]) | soft[frame] if fading.any() else fading
        changed = np.ones(frame.shape, bool) if canvas is None else frame != canvas
        box, wipe = bounding_box(changed | stuck, align), bool(stuck.any())
        ways = _ways(frame, box, changed, solid, None if canvas is None else clear)
        if len(ways) > 1 and soft[frame[box]].any():  # drawn twice, they would darken
            del ways[0]
        yield [way._replace(disposal="clear" if wipe else "keep") for way in ways]
        canvas = frame.copy()
        if wipe:
            canvas[box] = clear
