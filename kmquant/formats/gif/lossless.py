"""Recompresses a GIF so that every frame shows exactly what it did, for as long."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from kmquant.formats.changes import Change, changes
from kmquant.formats.gif.blocks import File, Image, in_blocks, parse, table_bits
from kmquant.formats.gif.patches import TooManyColors, stored, table_bytes
from kmquant.formats.gif.read import indices_of, shown
from kmquant.kernels.lzw import few_colors, lzw_encode
from kmquant.model import ColorKeys


def _changes(file: File) -> Iterator[Change]:
    steps = changes(frame.view("<u4")[..., 0] for frame in shown(file))
    left, top, width, height = file.images[0].box
    if width and height:  # the first frame need cover no more than it did
        yield next(steps)._replace(box=(slice(top, top + height), slice(left, left + width)))
    yield from steps


def _shared_table(file: File) -> tuple[ColorKeys, bool]:
    """The table for the whole file, and whether any frame has transparency.

    The colours that most frames draw come first, where their codes are narrowest.
    """
    uses, transparent, spare = Counter[int](), False, False
    for change in _changes(file):
        keys, changed = change.keys[change.box], change.changed[change.box]
        colors = few_colors(keys[changed & (keys != 0)])
        if colors is None:
            raise TooManyColors
        # A table of 256 serves the frames that came to it first; the rest bring their own.
        if len(uses.keys() | colors.tolist()) <= 256:
            uses.update(colors.tolist())
        transparent |= not change.keys.all()
        spare |= len(colors) == len(uses) and not (changed.all() and keys.all())
    ranked = sorted(uses, key=lambda key: (-uses[key], key))
    return np.array((ranked + [0] * (spare or transparent))[:256], np.uint32), transparent


def _redrawn(file: File) -> tuple[File, Iterator[Image]]:
    """The file made anew from what it shows, whatever way that was stored."""
    table, transparent = _shared_table(file)
    colors, first = bytearray(table_bytes(table)), file.images[0]
    hidden, still = b"", len(file.images) == 1
    if transparent and first.clear is not None:  # it shows where a program ignores transparency
        hidden = (first.colors or file.colors)[3 * first.clear :][:3]
    if table[-1] == 0:
        colors[-3:] = hidden.ljust(3, b"\0")

    def images() -> Iterator[Image]:
        for change, old in zip(_changes(file), file.images, strict=True):
            new = stored(change, table, old.delay, still=still, marked=transparent, thorough=True)
            if new.colors and new.clear is not None and old is first:
                at = 3 * new.clear
                own = new.colors[:at] + hidden.ljust(3, b"\0") + new.colors[at + 3 :]
                new = new._replace(colors=own)
            yield new

    return replace(file, colors=bytes(colors), background=len(table) - 1), images()


def _recoded(image: Image) -> Image:
    """The same stored frame, coded afresh."""
    indices = indices_of(image)
    if indices.size == 0:
        return image
    depth = max(table_bits(max(int(indices.max()), image.clear or 0) + 1), 2)
    data = min((lzw_encode(indices, depth, patient=way) for way in (True, False)), key=len)
    return image._replace(depth=depth, blocks=in_blocks(data), interlaced=False)


def recompress(data: bytes, *, strip: bool) -> bytes:
    """The GIF `data` in fewer bytes, or else as it is. Doing it again changes nothing.

    Every frame keeps its pixels and its stored delay, and the file its loop count, its profile and
    any bytes after its end. `strip` drops comments and application data.
    """
    file = parse(data)
    stripped = strip and bool(file.metadata)
    file = replace(file, metadata=[]) if strip else file

    def joined(head: File, images: Iterator[Image]) -> bytes:
        return b"".join([head.head(), *map(Image.encoded, images), b";", file.tail])

    ways = [joined(file, iter(file.images)) if stripped else data]
    try:
        ways.append(joined(*_redrawn(file)))
    except TooManyColors:  # restoring an old frame can change more colours than one table holds
        ways.append(joined(file, map(_recoded, file.images)))
    return min(ways, key=len)
