"""Whole frames from the patches that an animation stores."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

import numpy as np

from kmquant.analysis.hidden import with_hidden
from kmquant.model import OPAQUE, U8Array

Disposal = Literal["keep", "clear", "restore"]


class Patch(NamedTuple):
    """One stored frame."""

    pixels: U8Array  # H x W x 4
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
    above = top[soft].astype(np.int32)
    below = area[soft].astype(np.int32)
    front = above[:, 3:] * OPAQUE
    back = below[:, 3:] * (OPAQUE - above[:, 3:])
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


def hiding(frames: Iterator[U8Array], color: int) -> Iterator[U8Array]:
    """Frames that have zeros under alpha 0, with the file's own 0xBBGGRR there instead."""
    return (with_hidden(frame, color) for frame in frames) if color else frames
