"""The chunks beside the pixels: those of a new file, and those that a rewrite carries over."""

from typing import NamedTuple

import deflate
import numpy as np

from kmquant.formats.orientation import orientation
from kmquant.formats.png.chunks import COLOR_CHUNKS, PIXEL_CHUNKS, Chunk, Contents, encode_chunks
from kmquant.formats.png.raster import GREY, GREY_ALPHA, PALETTE, Raster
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
_SAME_BACKGROUND = 4  # levels


class Metadata(NamedTuple):
    """Chunks, by where they go in the file."""

    before_palette: list[Chunk]
    after_palette: list[Chunk]
    after_pixels: list[Chunk]


def of_tags(tags: Tags) -> Metadata:
    """All that a new file says besides its pixels."""
    named = {
        b"cICP": tags.cicp,
        b"mDCV": tags.mastering,
        b"cLLI": tags.light_levels,
        b"iCCP": tags.icc and b"ICC\0\0" + deflate.zlib_compress(tags.icc, 9),
        b"gAMA": tags.gamma,
        b"cHRM": tags.primaries,
        b"pHYs": tags.density,
    }
    return Metadata([Chunk(name, data) for name, data in named.items() if data], [], [])


def _is_carried(name: bytes) -> bool:
    return name not in PIXEL_CHUNKS and (name in _STILL_TRUE or name[3:].islower())


def has_extras(source: Contents) -> bool:
    """Whether `--strip` has anything to remove."""
    harmless = PIXEL_CHUNKS | COLOR_CHUNKS | _OF_SAMPLES | {b"pHYs"}
    return bool(source.spoilt or source.firsts.keys() - harmless)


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
    stated, (depth, color_type) = source.first(b"bKGD"), source.first(b"IHDR")[8:10]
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
    grey_profile = header[9] in (GREY, GREY_ALPHA) and b"iCCP" in source.firsts
    if grey_profile and result.color_type == PALETTE:  # it was applied, unless cICP outranks it
        converted = converted or b"cICP" not in source.firsts
    void = (
        COLOR_CHUNKS
        if converted
        else {b"iCCP"}
        if grey_profile and result.color_type == PALETTE
        else set()
    )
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


def assemble(raster: Raster, metadata: Metadata, pixels: list[Chunk]) -> bytes:
    """A whole file in the form of `raster`, whose image data is in the chunks `pixels`."""
    before, between, after = metadata
    chunks = [raster.header, *before, *raster.tables, *between, *pixels, *after]
    return encode_chunks([*chunks, Chunk(b"IEND", b"")])
