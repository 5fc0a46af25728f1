"""Writes GIF. An animation stores only what changes, and each scene may have its own colours."""

from collections.abc import Iterable
from itertools import chain
from typing import IO

import numpy as np

from kmquant.formats.changes import changes_of
from kmquant.formats.gif.blocks import MOST, File, Image, in_blocks, parse, table_bits
from kmquant.formats.gif.patches import stored
from kmquant.formats.writing import Request
from kmquant.kernels.lzw import lzw_encode
from kmquant.model import IndexedImage, U8Array, pack, with_clear_entry


def _head(image: IndexedImage, colors: U8Array, clear: int | None, request: Request) -> bytes:
    """The start of the file, with the profile and metadata of any file that it replaces.

    An animation that is replaced is marked, so that `--quality` does not reduce it again.
    """
    _, height, width = image.frames.shape
    file = File(width, height, colors[:, :3].tobytes(), clear or 0, plays=image.timing.plays)
    if original := request.original:
        old = parse(original.data)
        file.icc = image.tags.icc
        file.aspect = old.aspect
        file.reduced = len(old.images) > 1
        file.metadata = old.metadata
        if original.strip:
            file.metadata = []
            file.icc = file.bare_profile
    return file.head()


def _end(request: Request) -> bytes:
    original = request.original
    return b";" + (parse(original.data).tail if original and not original.strip else b"")


def write(image: IndexedImage, request: Request) -> bytes:
    """A still, whose entries are all opaque or transparent."""
    indices = image.frames[0]
    colors = image.colors
    unseen = np.flatnonzero(colors[:, 3] == 0).tolist()
    clear = min(unseen, default=None)
    depth = max(table_bits(len(colors)), 2)
    if len(unseen) > 1:  # GIF has one transparent index
        indices = np.where((colors[:, 3] == 0)[indices], np.uint8(unseen[0]), indices)
    head = _head(image, colors, clear, request)
    data = min((lzw_encode(indices, depth, patient=way) for way in (False, True)), key=len)
    block = Image((0, 0, *indices.shape[::-1]), b"", depth, in_blocks(data), clear)
    return head + block.encoded() + _end(request)


def animate(images: Iterable[IndexedImage], request: Request, out: IO[bytes]) -> None:
    """Frames whose delays are whole hundredths. The first palette is the file's own table."""
    rest = iter(images)
    first = next(rest)
    colors, clear = with_clear_entry(first.colors)
    out.write(_head(first, colors, clear, request))
    shared = pack(colors)
    thorough = request.effort == "best"
    for image, change in changes_of(chain([first], rest)):
        delay = min(round(100 * image.timing.delay), MOST)
        planned = image.planned
        block = stored(change, shared, delay, planned=planned, marked=True, thorough=thorough)
        out.write(block.encoded())
    out.write(_end(request))
