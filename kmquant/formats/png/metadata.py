"""The chunks that a PNG keeps when it is rewritten in place."""

import re
import zlib

from kmquant.color.profiles import transposed
from kmquant.formats.orientation import orientation, reset
from kmquant.formats.png.chunks import Chunk, decode_chunks
from kmquant.formats.png.read import GREY, GREY_ALPHA
from kmquant.model import Tags

_COLOR = {b"sRGB", b"iCCP", b"gAMA", b"cHRM", b"cICP"}
# Not marked safe to copy, yet still true of the new pixels. bKGD, sBIT and hIST are not.
_STILL_TRUE = _COLOR | {b"tIME", b"sPLT", b"sCAL", b"sTER", b"mDCV", b"cLLI"}
_ORIENTATION = re.compile(rb"(tiff:Orientation(?:=[\"']|>)|^exif:Orientation\0)[2-8]")
_XMP = b"XML:com.adobe.xmp\0"
_MAX_XMP_BYTES = 1 << 24


def _upright(name: bytes, data: bytes, turn: int) -> bytes:
    if name == b"eXIf":
        return reset(data)
    if name == b"pHYs" and turn >= 5:
        return transposed(data) or data
    if name == b"iTXt" and data.startswith(_XMP + b"\1\0\0\0"):  # compressed
        try:
            inflater = zlib.decompressobj()
            text = inflater.decompress(data[len(_XMP) + 4 :], _MAX_XMP_BYTES)
        except zlib.error:
            return data
        packed = zlib.compress(_ORIENTATION.sub(rb"\g<1>1", text))
        return data[: len(_XMP) + 4] + packed if inflater.eof else data
    return _ORIENTATION.sub(rb"\g<1>1", data) if name in (b"iTXt", b"tEXt") else data


def kept_chunks(source: bytes, tags: Tags, *, converted: bool) -> list[Chunk]:
    """The source's metadata, as it applies to upright indexed pixels with these tags.

    `converted` says that the pixels were taken to sRGB.
    """
    chunks = decode_chunks(source)
    kept = [
        Chunk(name, bytes(data))
        for name, data in chunks
        if name in _STILL_TRUE or (name[:1].islower() and name[3:].islower())
    ]
    named = {name: bytes(data) for name, data in kept}
    if chunks[0].data[9] in (GREY, GREY_ALPHA) and b"iCCP" in named:
        kept = [chunk for chunk in kept if chunk.name != b"iCCP"]
        converted |= tags == tags.as_srgb()
    if converted:
        kept = [chunk for chunk in kept if chunk.name not in _COLOR]
    if (turn := orientation(named.get(b"eXIf"))) > 1:
        kept = [Chunk(name, _upright(name, bytes(data), turn)) for name, data in kept]
    return kept
