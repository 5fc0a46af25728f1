"""Recompresses a GIF so that every frame shows exactly what it did, for as long."""

import contextlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from kmquant.formats.changes import Change, changes
from kmquant.formats.gif.blocks import CLEAR, RESTORE, File, Image, in_blocks, parse, table_bits
from kmquant.formats.gif.patches import TooManyColors, stored, table_bytes
from kmquant.formats.gif.read import indices_of, shown
from kmquant.formats.header import Header
from kmquant.formats.lossless_form import LosslessForm, Recoded
from kmquant.formats.writing import Original
from kmquant.kernels.lzw import few_colors, lzw_encode
from kmquant.model import ColorKeys
from kmquant.settings import Effort


def _changes(file: File) -> Iterator[Change]:
    return changes(frame.view("<u4")[..., 0] for frame in shown(file))


def _is_disputed(file: File) -> bool:
    """Whether players differ on what the file shows, so that only its own frames can stand for it.

    Where no frame has drawn, or an opaque one was cleared, browsers show nothing and others show
    the background colour. Nor do they agree on disposals that the standard leaves undefined.
    """
    first = file.images[0]
    followed = file.images[:-1]
    if first.box != (0, 0, file.width, file.height):
        return True
    if any(image.disposal > RESTORE for image in followed):
        return True
    removed = [image for image in followed if image.disposal == CLEAR]
    removed += [image for image in followed[:1] if image.disposal == RESTORE]
    # Some players give the whole screen transparency only if the first frame has it.
    if not removed or all(image.clear is not None for image in [first, *removed]):
        return False
    return not all(frame[..., 3].all() for frame in shown(file))


def _shared_table(file: File) -> tuple[ColorKeys, bool]:
    """The table for the whole file, and whether any frame has transparency.

    The colours that most frames draw come first, where their codes are narrowest.
    """
    uses = Counter[int]()
    transparent = False
    spare = False
    for change in _changes(file):
        keys = change.keys[change.box]
        changed = change.changed[change.box]
        colors = few_colors(keys[changed & (keys != 0)])
        if colors is None:
            raise TooManyColors
        # A table of 256 serves the frames that came to it first; the rest bring their own.
        if len(uses.keys() | colors.tolist()) <= 256:
            uses.update(colors.tolist())
        transparent |= not change.keys.all()
        spare |= len(colors) == len(uses) and not (changed.all() and keys.all())
    ranked = sorted(uses, key=lambda key: (-uses[key], key))
    if spare or transparent:
        ranked.append(0)
    return np.array(ranked[:256], np.uint32), transparent


def _redrawn(file: File) -> File:
    """The file made anew from what it shows, whatever way that was stored."""
    table, transparent = _shared_table(file)
    colors = bytearray(table_bytes(table))
    first = file.images[0]
    hidden = file.hidden if transparent else bytes(3)
    still = len(file.images) == 1
    if table[-1] == 0:
        colors[-3:] = hidden

    def images() -> Iterator[Image]:
        for change, old in zip(_changes(file), file.images, strict=True):
            new = stored(change, table, old.delay, still=still, marked=transparent, thorough=True)
            if new.colors and new.clear is not None and old is first:
                at = 3 * new.clear
                own = new.colors[:at] + hidden + new.colors[at + 3 :]
                new = new._replace(colors=own)
            yield new

    return replace(file, colors=bytes(colors), background=len(table) - 1, images=list(images()))


def _recoded(image: Image) -> Image:
    """The same stored frame, coded afresh."""
    indices = indices_of(image)
    if indices.size == 0:
        return image
    depth = max(table_bits(max(int(indices.max()), image.clear or 0) + 1), 2)
    data = min((lzw_encode(indices, depth, patient=way) for way in (True, False)), key=len)
    return image._replace(depth=depth, blocks=in_blocks(data), interlaced=False)


def _remade(file: File) -> File:
    """The file redrawn if every player would show the same, and otherwise only recoded."""
    # Restoring an old frame can change more colours than one table holds.
    with contextlib.suppress(TooManyColors):
        if not _is_disputed(file) and not _is_disputed(redrawn := _redrawn(file)):
            return redrawn
    return replace(file, images=[_recoded(image) for image in file.images])


def _encoded(file: File) -> bytes:
    return b"".join([file.head(), *map(Image.encoded, file.images), b";", file.tail])


def recompress(data: bytes, *, strip: bool) -> bytes:
    """The GIF `data` in fewer bytes, or else as it is. Doing it again changes nothing.

    Every frame keeps its pixels and its stored delay, and the file its loop count and its profile.
    `strip` drops comments, application data and any bytes after the end.
    """
    file = parse(data)
    if strip and file.has_extras:
        file = replace(file, metadata=[], tail=b"", icc=file.bare_profile)
        data = _encoded(file)
    return min(data, _encoded(_remade(file)), key=len)


def of_file(
    data: bytes,
    header: Header,
    effort: Effort,
    decode: object,
    *,
    keep_metadata: bool,
    keep_hidden: bool,
) -> LosslessForm:
    return Recoded(lambda: recompress(data, strip=not keep_metadata), header)


def readable_form(original: Original) -> bytes:
    """A rewrite can carry over all that a GIF holds."""
    return original.data


def has_extras(data: bytes) -> bool:
    return parse(data).has_extras
