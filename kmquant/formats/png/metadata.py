"""The chunks beside the pixels: those of a new file, and those that a rewrite carries over."""

from collections.abc import Set
from typing import NamedTuple

import deflate
import numpy as np

from kmquant.color.smallest import smallest_profile
from kmquant.formats.orientation import orientation
from kmquant.formats.png.chunks import (
    COLOR_CHUNKS,
    PIXEL_CHUNKS,
    Chunk,
    Contents,
    encode_chunks,
    parse,
)
from kmquant.formats.png.raster import GREY, GREY_ALPHA, PALETTE, Raster
from kmquant.formats.png.read import profile_in
from kmquant.formats.png.text import needed_text
from kmquant.formats.writing import Original
from kmquant.model import Tags

# Not marked safe to copy, yet still true of new pixels.
_STILL_TRUE = COLOR_CHUNKS | {b"tIME", b"sPLT", b"sCAL", b"sTER"}
# These describe the samples, and hold only while those keep their form.
_OF_SAMPLES = {b"sBIT", b"bKGD", b"hIST"}
_INDEX_OF_DATA = b"iDOT"  # Apple's offsets into the image data, which only speed up decoding
_LOST = {
    b"caBX": "signed provenance (caBX)",
    b"dSIG": "digital signature (dSIG)",
    b"gmAP": "gain map",
    b"gdAT": "gain map",
}
_PROFILE_NAME = b"ICC\0\0"  # with its end, and the method of compression
_SAME_BACKGROUND = 4  # levels


class Metadata(NamedTuple):
    """Chunks, by where they go in the file."""

    before_palette: list[Chunk]
    after_palette: list[Chunk]
    after_pixels: list[Chunk]


def bare_profile(icc: bytes | None) -> bytes:
    """The data of an iCCP chunk with no more than decides the colours; empty if nothing does."""
    small = smallest_profile(icc)
    return small and _PROFILE_NAME + bytes(deflate.zlib_compress(small, 12))


def _has_text(iccp: bytes) -> bool:
    """Whether the data of an iCCP chunk holds more than `bare_profile` would."""
    icc = profile_in(iccp)
    return not (icc and iccp.startswith(_PROFILE_NAME) and smallest_profile(icc) == icc)


def bare_exif_of(header: bytes, exif: bytes, *, upright: bool = False) -> bytes:
    """What stays of the data of an eXIf chunk, in a file with this IHDR."""
    from kmquant.formats.exif import needed_exif  # which loads Pillow

    size = int.from_bytes(header[:4]), int.from_bytes(header[4:8])
    return needed_exif(exif, size, has_own_resolution=True, upright=upright)


def of_tags(tags: Tags) -> Metadata:
    """All that a new file says besides its pixels."""
    named = {
        b"cICP": tags.cicp,
        b"mDCV": tags.mastering,
        b"cLLI": tags.light_levels,
        b"iCCP": bare_profile(tags.icc),
        b"gAMA": tags.gamma,
        b"cHRM": tags.primaries,
        b"pHYs": tags.density,
    }
    return Metadata([Chunk(name, data) for name, data in named.items() if data], [], [])


def _is_carried(name: bytes) -> bool:
    return name not in PIXEL_CHUNKS and (name in _STILL_TRUE or name[3:].islower())


def _has_late_exif(source: Contents) -> bool:
    return [name for name in source.firsts if name in (b"IDAT", b"eXIf")] == [b"IDAT", b"eXIf"]


def has_late_orientation(source: Contents) -> bool:
    """Whether the file is turned by an eXIf after its pixels, which only some viewers obey.

    To turn the pixels, or to move or drop that chunk, would change the picture for one side.
    """
    return _has_late_exif(source) and orientation(source.first(b"eXIf")) > 1


def stripped(source: Contents, tags: Tags, *, upright: bool) -> Metadata:
    """These `tags`, and what decides how the source is laid out, where it was.

    That includes its orientation, unless the pixels are now `upright`.
    """
    kept = of_tags(tags)
    exif = source.first(b"eXIf")
    if exif and (exif := bare_exif_of(source.first(b"IHDR"), exif, upright=upright)):
        place = kept.after_pixels if _has_late_exif(source) else kept.before_palette
        place.append(Chunk(b"eXIf", exif))
    kept.before_palette.extend(needed_text(source.chunks))
    return kept


def has_extras(source: Contents) -> bool:
    """Whether `--strip` has anything to remove."""
    if source.spoilt or "iCCP" in source.late:
        return True
    if any(_has_text(bytes(data)) for name, data in source.chunks if name == b"iCCP"):
        return True
    harmless = PIXEL_CHUNKS | COLOR_CHUNKS | _OF_SAMPLES | {b"pHYs"}
    extras = [chunk for chunk in source.chunks if chunk.name not in harmless]
    stays_turned = has_late_orientation(source) or b"acTL" in source.firsts
    needed = stripped(source, Tags(), upright=not stays_turned)
    return extras not in ([], needed.before_palette + needed.after_pixels)


def obstacle(source: Contents, *, strip: bool) -> str | None:
    """The name of something in the file that a rewrite would lose, if there is any."""
    names = [name for name, _ in source.chunks]
    if lost := [_LOST[name] for name in names if name in _LOST]:
        return lost[0]
    if source.trailing:
        return f"{source.trailing:,} bytes after IEND"
    if b"acTL" in names and b"IDAT" in names and b"fcTL" not in names[: names.index(b"IDAT")]:
        return "still image, which is not one of the animation's frames"
    if names.count(b"fcTL") > int.from_bytes(source.first(b"acTL")[:4]):
        return "frames beyond those that acTL counts"
    known = PIXEL_CHUNKS | _OF_SAMPLES | {_INDEX_OF_DATA}
    unsafe = [name.decode() for name in names if name not in known and not _is_carried(name)]
    if unsafe and not strip:
        return f"{unsafe[0]} chunk, which is marked as unsafe to copy"
    if source.spoilt and not strip:
        return f"{source.spoilt[0]} chunk, which fails its checksum"
    return None


def as_stored(data: bytes, source: Contents) -> bytes:
    """The file without its orientation, so that it is read as its pixels are stored.

    A rewrite that keeps metadata leaves the pixels that way round. Orientation can be stated in
    EXIF, XMP and text at once, and all of those then stay true.
    """
    if orientation(source.first(b"eXIf")) == 1:
        return data
    chunks = [chunk for chunk in source.chunks if chunk.name != b"eXIf"]
    return encode_chunks([*chunks, Chunk(b"IEND", b"")])


def _background(source: Contents, result: Raster) -> list[Chunk]:
    """The source's bKGD in the result's terms, if the result has that colour."""
    stated = source.first(b"bKGD")
    depth, color_type = source.first(b"IHDR")[8:10]
    if color_type == PALETTE:
        at = 3 * int.from_bytes(stated)
        color = np.frombuffer(source.first(b"PLTE")[at : at + 3 * len(stated)], np.uint8).astype(
            int
        )
    else:
        color = (
            np.frombuffer(stated[: len(stated) // 2 * 2], ">u2").astype(int)
            * 255
            // ((1 << depth) - 1)
        )
    if len(color) not in (1, 3) or color.max() > 255:
        return []
    if result.color_type == PALETTE:
        distances = abs(result.colors[:, :3] - color).max(axis=1)
        data = bytes([distances.argmin()]) if distances.min() <= _SAME_BACKGROUND else b""
    elif result.color_type in (GREY, GREY_ALPHA):
        data = color[:1].astype(">u2").tobytes() if np.ptp(color) == 0 else b""
    else:
        data = np.broadcast_to(color, 3).astype(">u2").tobytes()
    return [Chunk(b"bKGD", data)] if data else []


def carried_over(source: Contents, result: Raster, *, converted: bool = False) -> Metadata:
    """The source's metadata, as it applies to `result`.

    `converted` says that the pixels were taken to sRGB, so that the colour chunks are void.
    """
    header = source.first(b"IHDR")
    same_form = (*header[8:10], source.first(b"PLTE")) == (
        result.depth,
        result.color_type,
        result.palette,
    )
    was_grey, is_grey = (form in (GREY, GREY_ALPHA) for form in (header[9], result.color_type))
    void: Set[bytes] = set()
    if was_grey and not is_grey and b"iCCP" in source.firsts:  # a grey profile cannot stay
        converted = converted or b"cICP" not in source.firsts  # it was applied, unless outranked
        void = {b"iCCP"}
    if converted:
        void = COLOR_CHUNKS
    kept = Metadata([], [] if same_form else _background(source, result), [])
    place = kept.before_palette
    for chunk in source.chunks:
        if chunk.name == b"IDAT":
            place = kept.after_pixels
        elif chunk.name in _OF_SAMPLES:
            if same_form and not converted:
                (place if chunk.name == b"sBIT" else kept.after_palette).append(chunk)
        elif _is_carried(chunk.name) and chunk.name not in void:
            place.append(chunk)
    return kept


def for_result(result: Raster, tags: Tags, original: Original | None) -> Metadata:
    """The metadata of the `original` that `result` replaces, or else just these tags."""
    if original is None:
        return of_tags(tags)
    source = parse(original.data)
    if original.strip:
        return stripped(source, tags, upright=not has_late_orientation(source))
    return carried_over(source, result, converted=original.converted)


def assemble(raster: Raster, metadata: Metadata, pixels: list[Chunk]) -> bytes:
    """A whole file in the form of `raster`, whose image data is in the chunks `pixels`."""
    before, between, after = metadata
    chunks = [raster.header, *before, *raster.tables, *between, *pixels, *after]
    return encode_chunks([*chunks, Chunk(b"IEND", b"")])
