"""What may stand in for a file of any kind: its lossless form, or itself without metadata.

Each kind's folder does the work, and `kinds.py` says what a folder has.
"""

import io
import struct
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module

import numpy as np

from kmquant.errors import KmquantError, Skipped
from kmquant.formats import reading
from kmquant.formats.header import VIDEOS, Header
from kmquant.formats.kinds import KINDS
from kmquant.formats.lossless_form import LosslessForm
from kmquant.formats.registry import Format
from kmquant.formats.writing import Original
from kmquant.model import Picture
from kmquant.settings import MAX_FRAME_PIXELS, Settings

__all__ = [
    "LosslessForm",
    "has_extras",
    "is_rewritten",
    "lossless_form",
    "readable_form",
    "stripped",
]


def is_rewritten(header: Header) -> bool:
    """Whether a result in the file's own format may replace it. If not, it is at most stripped."""
    return header.kind in KINDS and KINDS[header.kind].rewritten and not header.unlike_rewritten


def readable_form(original: Original, header: Header) -> bytes:
    """The bytes to decode for a change in place. Raises `Skipped` if one would lose something.

    The file's kind is one that is `rewritten` or `stripped_in_place`.
    """
    if header.deep:
        raise Skipped("a 16-bit file may be a master or data")
    kind = KINDS[header.kind]
    if is_rewritten(header):
        readable: bytes = kind.module("lossless").readable_form(original)
        return readable
    if header.unlike_rewritten and not original.strip:
        raise Skipped(f"{header.unlike_rewritten} {kind.name} is not rewritten in place")
    if lost := kind.module("strip").obstacle(original.data):
        raise Skipped(f"its metadata stays, as stripping would lose its {lost}")
    return original.data


def has_extras(data: bytes, header: Header) -> bool:
    """Whether `--strip` has anything to remove from a file that has a `readable_form`."""
    kind = KINDS[header.kind]
    if is_rewritten(header):
        return bool(kind.module("lossless").has_extras(data))
    return bool(kind.module("strip").strip(data) != data)


def lossless_form(
    data: bytes,
    header: Header,
    format: Format,
    settings: Settings,
    decode: Callable[[], Picture],
    *,
    keep_metadata: bool,
) -> LosslessForm | None:
    """The file's own samples as `format`; None unless that holds all that such a file may have.

    `decode` gives its picture, which the other candidates need too.
    """
    form: LosslessForm | None = None
    if is_rewritten(header) and format.name == header.kind.lower():
        if not settings.first_frame:
            own = KINDS[header.kind].module("lossless")
            form = own.of_file(data, header, settings.effort, decode, keep_metadata=keep_metadata)
    elif format.truecolor and header.frames == 1 and not header.deep:
        other = import_module(f"kmquant.formats.{format.name}.lossless")
        form = other.of_picture(decode, settings.effort)
    return form


def _shows_the_same(bare: bytes, data: bytes, header: Header) -> bool:
    settings = Settings(max_pixels=max(header.pixels, MAX_FRAME_PIXELS))
    pairs = zip(
        reading.pictures(*reading.load(io.BytesIO(bare), settings)),
        reading.pictures(data, header),
        strict=True,
    )
    return all(
        replace(new.tags, density=None) == replace(old.tags, density=None)
        and new.timing == old.timing
        and np.array_equal(new.frames, old.frames)
        for new, old in pairs
    )


def stripped(data: bytes, header: Header, most_bytes: int | None = None) -> bytes | None:
    """The file with its coded pixels untouched, and nothing about people, places or tools.

    Each format has a list of what a viewer needs, and all else goes: also thumbnails, further
    pictures and bytes after the end. Orientation and colour stay. A second pass changes nothing.

    None if that would take more than `most_bytes`, or does not decode to the same picture. So a
    file of an unforeseen kind is refused and never spoiled.
    """
    if header.kind not in KINDS or header.kind in VIDEOS:
        return None
    try:
        bare: bytes | None = KINDS[header.kind].module("strip").strip(data)
        if bare is None or len(bare) > (most_bytes or len(bare)):
            return None
        return bare if bare == data or _shows_the_same(bare, data, header) else None
    except (KmquantError, LookupError, ValueError, RecursionError, struct.error):
        return None
