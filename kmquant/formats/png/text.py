"""EXIF and XMP in text chunks. Browsers ignore an orientation there; Pillow and Exiv2 obey it."""

import io
import zlib

from kmquant.formats.orientation import EXIF_PREFIX, bare_exif, orientation, states_orientation
from kmquant.formats.png.chunks import Chunk, walk
from kmquant.formats.xmp import needed_xmp

_XMP = b"XML:com.adobe.xmp"
#: From before eXIf existed: a name, a length and the EXIF in hexadecimal, each on a new line.
_RAW_EXIF = (b"Raw profile type exif", b"Raw profile type APP1")
_RAW_XMP = b"Raw profile type xmp"
_MOST_BYTES = 1 << 22


def _first_text(chunks: list[Chunk], *keywords: bytes) -> tuple[bytes, bytes]:
    """The keyword and text of the first chunk with one of these keywords, or nothing."""
    for name, data in chunks:
        if name not in (b"tEXt", b"zTXt", b"iTXt"):
            continue
        keyword, _, text = bytes(data).partition(b"\0")
        if keyword not in keywords:
            continue
        if name == b"zTXt":
            return keyword, _inflated(text[1:])
        if name == b"iTXt":  # a flag, a method, a language and a translated keyword come first
            body = text[2:].split(b"\0", 2)[-1]
            return keyword, _inflated(body) if text.startswith(b"\1") else body
        return keyword, text
    return b"", b""


def _inflated(packed: bytes) -> bytes:
    try:
        return zlib.decompressobj().decompress(packed, _MOST_BYTES)
    except zlib.error:
        return b""


def _from_hexadecimal(text: bytes) -> bytes:
    try:
        return bytes.fromhex(text.split(b"\n", 3)[-1].decode())
    except ValueError:
        return b""


def packed_metadata(data: bytes) -> list[bytes]:
    """The EXIF and XMP that the text of the PNG file `data` holds, unpacked."""
    chunks = [
        Chunk(name, memoryview(data)[start:end]) for name, start, end in walk(io.BytesIO(data))
    ]
    in_hexadecimal = [_first_text(chunks, keyword)[1] for keyword in (*_RAW_EXIF, _RAW_XMP)]
    return [_first_text(chunks, _XMP)[1], *map(_from_hexadecimal, in_hexadecimal)]


def needed_text(chunks: list[Chunk]) -> list[Chunk]:
    """A chunk of the same kind with the orientation alone, if text is what turns the file."""
    if any(name == b"eXIf" and states_orientation(bytes(data)) for name, data in chunks):
        return []
    keyword, text = _first_text(chunks, *_RAW_EXIF)
    exif = _from_hexadecimal(text)
    if (turn := orientation(exif)) > 1:
        bare = EXIF_PREFIX + bare_exif(turn)
        kind = keyword.split()[-1]
        lines = b"\n%s\n%8d\n%s\n" % (kind, len(bare), bare.hex().encode())
        return [Chunk(b"tEXt", keyword + b"\0" + lines)]
    if xmp := needed_xmp(_first_text(chunks, _XMP)[1], exif):
        return [Chunk(b"iTXt", _XMP + bytes(5) + xmp)]
    return []
