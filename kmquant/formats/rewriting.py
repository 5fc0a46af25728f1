"""What may stand in for a file of any kind: its lossless form, or itself without metadata.

Each kind's own `Reader` does the work.
"""

import io
import struct
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Literal

import deflate

from kmquant.analysis.hidden import Hidden, with_hidden, without_hidden
from kmquant.color.smallest import smallest_profile
from kmquant.errors import KmquantError, Skipped
from kmquant.formats import reading
from kmquant.formats.header import VIDEOS, Header
from kmquant.formats.kinds import KINDS
from kmquant.formats.lossless_form import LosslessForm
from kmquant.formats.reader import Rewriter
from kmquant.formats.registry import Format
from kmquant.formats.writing import Original, writer_of
from kmquant.model import Picture, Timing
from kmquant.settings import MAX_FRAME_PIXELS, Settings
from kmquant.spool import Data


def is_rewritten(header: Header) -> bool:
    """Whether a result in the file's own format may replace it. If not, it is at most stripped."""
    return header.kind in KINDS and KINDS[header.kind].rewritten and not header.unlike_rewritten


def _rewriter(header: Header) -> Rewriter:
    rewriter = reading.reader_of(header.kind).rewriter
    assert rewriter is not None
    return rewriter


def readable_form(original: Original, header: Header) -> bytes:
    """The bytes to decode for a change in place. Raises `Skipped` if one would lose something.

    The file's kind is one that is `rewritten` or `stripped_in_place`.
    """
    kind = KINDS[header.kind]
    if is_rewritten(header):
        return _rewriter(header).readable_form(original)
    if header.unlike_rewritten and not original.strip:
        raise Skipped(f"{header.unlike_rewritten} {kind.name} is not rewritten in place")
    if lost := reading.reader_of(kind.name).obstacle(original.data):
        raise Skipped(f"its metadata stays, as stripping would lose its {lost}")
    return original.data


def turn_left(original: Original, header: Header) -> int:
    """The EXIF orientation in which viewers show the pixels of the `readable_form`."""
    return _rewriter(header).turn_left(original) if is_rewritten(header) else 1


def has_extras(data: bytes, header: Header) -> bool:
    """Whether `--strip` has anything to remove from a file that has a `readable_form`."""
    if is_rewritten(header):
        return _rewriter(header).has_extras(data)
    return reading.reader_of(header.kind).strip(data) != data


def hidden_in(
    data: Data, header: Header, pictures: Iterable[Picture]
) -> Literal["picture", "crumbs"] | None:
    """What the file, which has these frames, holds under alpha 0 besides one colour."""
    kind = KINDS.get(header.kind)
    is_animated = header.frames > 1
    if kind is None or not kind.can_hide or (is_animated and header.kind in VIDEOS):
        return None  # such a video or sequence never stands in for a result
    if is_animated and is_rewritten(header) and (stored := _rewriter(header).hidden_in_frames):
        frames = stored(bytes(data))
    else:
        frames = (Hidden(picture.frames[0]) for picture in pictures)
    if kind.lossy or header.unlike_rewritten:
        return "picture" if any(one.has_detail for one in frames) else None
    are_pictures = {one.is_picture for one in frames if not one.is_one_color}
    if True in are_pictures:
        return "picture"
    return "crumbs" if are_pictures else None


def lossless_form(
    data: bytes,
    header: Header,
    format: Format,
    settings: Settings,
    decode: Callable[[], Picture],
    *,
    keep_metadata: bool,
    keep_hidden: bool,
) -> LosslessForm | None:
    """The file's own samples as `format`; None unless that holds all that such a file may have.

    `decode` gives its picture, which the other candidates need too. Without `keep_hidden`, only
    one colour stays under alpha 0.
    """
    form: LosslessForm | None = None
    if is_rewritten(header) and format.name == header.kind.lower():
        if not settings.first_frame:
            form = _rewriter(header).of_file(
                data,
                header,
                settings.effort,
                decode,
                keep_metadata=keep_metadata,
                keep_hidden=keep_hidden,
            )
    elif (truecolor := writer_of(format).truecolor) and header.frames == 1 and not header.deep:
        picture = decode if keep_hidden else lambda: without_hidden(decode())
        form = truecolor.lossless_form(picture, settings.effort)
    return form


def _fingerprint(picture: Picture) -> tuple[object, ...]:
    """Equal for pictures with the same samples, colour and timing."""
    tags = picture.tags
    samples = picture.frames
    color = replace(tags, density=None, icc=smallest_profile(tags.icc))
    # Frames are drawn over each other, so what an animation hides depends on how it is stored.
    if picture.has_alpha and picture.timing != Timing():
        samples = with_hidden(samples, 0)
    return color, picture.timing, samples.shape, deflate.crc32(samples.reshape(-1).data)


def are_alike(found: Iterable[Picture], meant: Iterable[Picture]) -> bool:
    """Whether two rows of frames are the same. They are read in turn, so only one is held."""
    return list(map(_fingerprint, found)) == list(map(_fingerprint, meant))


def _shows_the_same(bare: bytes, data: bytes, header: Header) -> bool:
    settings = Settings(max_pixels=max(header.pixels, MAX_FRAME_PIXELS))
    found = reading.pictures(*reading.load(io.BytesIO(bare), settings))
    return are_alike(found, reading.pictures(data, header))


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
        bare = reading.reader_of(header.kind).strip(data)
        if bare is None or len(bare) > (most_bytes or len(bare)):
            return None
        return bare if bare == data or _shows_the_same(bare, data, header) else None
    except (KmquantError, LookupError, ValueError, RecursionError, struct.error):
        return None
