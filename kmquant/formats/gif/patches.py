"""Stores one frame's change in the fewest bytes: which table, and which pixels to leave alone."""

from collections.abc import Iterator

import numpy as np

from kmquant.formats.changes import Change
from kmquant.formats.gif.blocks import CLEAR, KEEP, Image, in_blocks, table_bits
from kmquant.kernels.lzw import few_colors, lzw_encode, places
from kmquant.model import Box, ColorKeys, Mask, unpack

# Below this many pixels, the narrower codes of a frame's own table may repay its bytes.
_SMALL = 1 << 16


class TooManyColors(Exception):
    """No one table holds all that changes in a frame."""


def _count(mask: Mask) -> int:
    return int(np.count_nonzero(mask))


def table_bytes(table: ColorKeys) -> bytes:
    """The colour table for these keys."""
    return unpack(table)[:, :3].tobytes()


def _codings(
    keys: ColorKeys, drawn: Mask, table: ColorKeys, *, exact: bool, thorough: bool
) -> Iterator[tuple[bytes, int, int | None]]:
    """LZW data, code size and transparent index for each way to store a box with one table.

    The `drawn` pixels must be written as themselves. If `exact`, all others are left transparent.
    """
    found = places(keys, table)
    own = found.astype(np.uint8)
    needed = drawn & (keys != 0)
    if found.min(where=needed, initial=0) < 0:
        return
    used = np.zeros(257, bool)
    used[own[needed]] = True
    # Any index that the frame does not draw can be the transparent one.
    clear = int(used.argmin())
    if clear < 1 << table_bits(len(table)):
        depth = max(table_bits(max(int(np.flatnonzero(used).max(initial=0)), clear) + 1), 2)
        sparse = np.where(needed, own, np.uint8(clear))
        yield lzw_encode(sparse, depth, patient=not exact), depth, clear
        if not exact and not needed.all():
            either = np.where((found >= 0) & (found < 1 << depth) & (keys != 0), own, sparse)
            yield lzw_encode(sparse, depth, either, patient=True), depth, clear
            if thorough:
                yield lzw_encode(either, depth, sparse, patient=True), depth, clear
                yield lzw_encode(either, depth, patient=True), depth, clear
        if thorough:
            yield lzw_encode(sparse, depth), depth, clear
    if (found >= 0).all() and keys.all() and (thorough or used[: len(table)].all()):
        depth = max(table_bits(int(own.max()) + 1), 2)
        for patient in (True, False):
            yield lzw_encode(own, depth, patient=patient), depth, None


def stored(
    change: Change,
    shared: ColorKeys,
    delay: int,
    *,
    still: bool = False,
    planned: tuple[Box, Mask] | None = None,
    marked: bool = False,
    thorough: bool = False,
) -> Image:
    """The smallest image that makes the change, on the file's `shared` table or on its own.

    It shows for `delay` hundredths of a second, and is the file's only one if `still`. `planned` is
    a box and the pixels in it that a dither meant to be drawn. `marked` insists on a transparent
    index where one can be had, and `thorough` tries more ways.
    """
    if planned and (
        change.wipe or _count(change.changed[planned[0]] & planned[1]) < _count(change.changed)
    ):
        planned = None  # the canvas is not what the dither took it for
    box, drawn = planned or (change.box, change.changed[change.box])
    keys = change.keys[box]
    corner = (box[1].start, box[0].start, *keys.shape[::-1])
    images = list[Image]()
    disposal = CLEAR if change.wipe else KEEP
    if still:
        disposal = 0

    def attempt(table: ColorKeys, own: bytes) -> None:
        ways = _codings(keys, drawn, table, exact=planned is not None, thorough=thorough)
        for data, depth, clear in ways:
            images.append(Image(corner, own, depth, in_blocks(data), clear, disposal, delay))

    attempt(shared, b"")
    if thorough or not images or keys.size < _SMALL:
        least = few_colors(keys[drawn & (keys != 0)])
        # With a table of all that the box shows, the frame needs no transparent index.
        whole = few_colors(keys) if thorough or least is None or len(least) == 256 else None
        tables = [] if least is None else [np.append(least, np.uint32(0))[:256]]
        for table in tables + ([] if whole is None else [whole]):
            if not images or table_bits(len(table)) < max(image.depth for image in images):
                attempt(table, table_bytes(table))
    if not images:
        raise TooManyColors
    if marked or change.wipe:  # some players clear to a colour unless there is such an index
        images = [image for image in images if image.clear is not None] or images
    return min(images, key=lambda image: (len(image.encoded()), image.clear is not None))
