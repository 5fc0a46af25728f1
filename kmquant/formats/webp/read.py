"""Reads WebP: a still through OpenCV, and an animation through Pillow."""

import io
import struct
from collections.abc import Iterator
from typing import BinaryIO

from kmquant.formats.decoded import Decoded, Frame
from kmquant.formats.decoding import opencv_decode, refusing
from kmquant.formats.header import Header, damaged
from kmquant.formats.orientation import orientation
from kmquant.formats.tiff.tags import exif_density
from kmquant.formats.webp.chunks import FIRST, announces_profile, canvas_size, stated_end, walk
from kmquant.model import Tags
from kmquant.settings import Settings

_PICTURE = (b"VP8X", b"ANIM", b"ANMF", b"ALPH", b"VP8 ", b"VP8L")
_HAS_ALPHA = 0x10
_IS_ANIMATED = 0x02
_LEAST_BYTES = 32  # OpenCV prints an error for a shorter file, even a valid one


def _chunks(stream: BinaryIO) -> Iterator[tuple[bytes, slice]]:
    """The name and place of each whole chunk. Refuses a file that is cut within its picture."""
    stream.seek(0)
    stated = stated_end(stream.read(8))
    end = stream.seek(0, io.SEEK_END)
    name = b""
    reached = FIRST
    for name, place in walk(stream, FIRST, min(stated, end)):
        if place.stop > end:
            is_cut = name in _PICTURE
            break
        yield name, place
        reached = place.stop + place.stop % 2
    else:  # after a frame of an animation, what is lost may be more frames
        is_cut = name == b"ANMF" and reached < stated
    if is_cut:
        raise damaged("WebP", "part of the picture is missing")


def probe(stream: BinaryIO, kind: str, settings: Settings) -> Header:
    """The size and number of frames of the WebP in `stream`."""
    names = [name for name, _ in _chunks(stream)]
    if not {b"ANMF", b"VP8 ", b"VP8L"} & set(names):
        raise damaged(kind, "it holds no picture")
    stream.seek(0)
    start = stream.read(30).ljust(30, b"\0")
    head = start[20:]  # of the first chunk's data
    if names[0] == b"VP8X":
        width, height = canvas_size(start)
    elif names[0] == b"VP8L":
        width, height = (
            1 + (int.from_bytes(head[1:5], "little") >> at) % (1 << 14) for at in (0, 14)
        )
    elif names[0] == b"VP8 ":
        width, height = (side % (1 << 14) for side in struct.unpack_from("<HH", head, 6))
    else:
        raise damaged(kind, "it starts with an unknown chunk")
    unlike = ""
    if b"ANMF" in names:
        unlike = "animated"
    elif b"VP8 " in names:
        unlike = "lossy"
    return Header(kind, width, height, names.count(b"ANMF") or 1, unlike_rewritten=unlike)


def _bare(data: bytes, chunks: list[tuple[bytes, slice]]) -> bytes:
    """The file with only its picture, so that no decoder can stumble on the rest."""
    body = bytearray(b"WEBP")
    for name, place in chunks:
        if name in _PICTURE:
            body += memoryview(data)[place.start - 8 : place.stop]
            body += bytes(len(body) % 2)
    if body[4:8] == b"VP8X":
        body[12] &= _HAS_ALPHA | _IS_ANIMATED
    return (b"RIFF" + struct.pack("<I", len(body)) + body).ljust(_LEAST_BYTES, b"\0")


def decode(data: bytes, header: Header) -> Decoded:
    """The frames of the WebP file `data`."""
    chunks = list(_chunks(io.BytesIO(data)))
    first = dict(reversed(chunks))
    icc, exif = (data[first.get(name, slice(0))] for name in (b"ICCP", b"EXIF"))
    icc = icc if announces_profile(data) else b""
    tags = Tags(icc=icc or None, density=exif_density(exif))
    turn = orientation(exif)
    is_cut = stated_end(data) > len(data)
    notes = ("the WebP is cut short after its picture",) if is_cut else ()
    with refusing("WebP"):
        bare = _bare(data, chunks)
        if b"ANMF" in first or (b"VP8X" in first and bare[20] & _IS_ANIMATED):
            from PIL.WebPImagePlugin import WebPImageFile

            from kmquant.formats.pillow_samples import frames_of

            image = WebPImageFile(io.BytesIO(bare))
            frames = frames_of("WebP", image, range(header.frames))
            return Decoded(frames, tags, turn, image.info["loop"], notes)
        samples = opencv_decode(bare, 4)
    if samples is None:
        raise damaged("WebP")
    return Decoded([Frame(samples)], tags, turn, notes=notes)
