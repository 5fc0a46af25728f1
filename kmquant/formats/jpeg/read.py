"""Reads JPEG, once `jpeg_stream` has found every pixel there."""

import struct
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from kmquant.color.profiles import cmyk_to_rgb, density
from kmquant.formats.decoded import Decoded, Frame
from kmquant.formats.decoding import opencv_decode, refusing
from kmquant.formats.header import Header, damaged
from kmquant.formats.jpeg import stream as jpeg_stream
from kmquant.formats.orientation import EXIF_PREFIX, orientation
from kmquant.formats.tiff.tags import exif_density
from kmquant.kernels.pixels import packed_in_place
from kmquant.model import Tags, U8Array
from kmquant.settings import Settings

if TYPE_CHECKING:
    from PIL import Image

#: OpenCV holds the pixels twice while it decodes. So Pillow takes a larger photo, unless it is
#: progressive: then either holds all its coefficients, and Pillow's pixels are the wider.
_OPENCV_PIXELS = 12_500_000
_REFUSED = "the decoder refuses its tables or its sampling"


def probe(stream: BinaryIO, kind: str, settings: Settings) -> Header:
    """The size of the JPEG in `stream`, of which little more than the metadata is read."""
    head = b""
    while more := stream.read(max(len(head), 1 << 16)):
        head += more
        with refusing(kind):
            if frame := jpeg_stream.frame_header(head):
                return Header(kind, frame.width, frame.height)
    raise damaged(kind, "it has no frame header")


def _contents(jpeg: jpeg_stream.Checked, marker: int, name: bytes) -> list[bytes]:
    """What follows `name` in each of the segments that start with it."""
    return [
        body[len(name) :] for at, body in jpeg.metadata if at == marker and body.startswith(name)
    ]


def profile_in(jpeg: jpeg_stream.Checked) -> tuple[bytes | None, tuple[str, ...]]:
    """The ICC profile, which is stored in numbered pieces, or a note if they do not add up."""
    pieces = sorted(set(_contents(jpeg, jpeg_stream.ICC, jpeg_stream.PROFILE_PREFIX)))
    if any(piece[1:2] != bytes([len(pieces) % 256]) for piece in pieces):
        return None, ("the colour profile is incomplete, and was ignored",)
    return b"".join(piece[2:] for piece in pieces) or None, ()


def _density(jpeg: jpeg_stream.Checked, exif: bytes) -> bytes | None:
    for jfif in _contents(jpeg, jpeg_stream.JFIF, b"JFIF\0"):
        unit, x, y = struct.unpack_from(">BHH", jfif.ljust(7, b"\0"), 2)
        if unit in (1, 2):
            return density(x, y, 1 / 0.0254 if unit == 1 else 100)
    return exif_density(exif)


def _decode_into(image: "Image.Image", jpeg: jpeg_stream.Checked, layout: str) -> None:
    """Fills the image's own memory. `frombytes` would first copy one that lies in an array."""
    from PIL import Image

    decoder = Image._getdecoder(image.mode, "jpeg", (layout, ""))
    decoder.setimage(image.im, (0, 0, *image.size))
    wants_more, error = decoder.decode(jpeg.stream)
    if wants_more >= 0 or error:
        raise damaged("JPEG", _REFUSED)


def _rgb(jpeg: jpeg_stream.Checked, size: tuple[int, int]) -> U8Array:
    """The pixels, decoded straight into an array, so that a large photo is never held twice."""
    from PIL import Image

    padded = np.empty((size[1], size[0], 4), np.uint8)
    _decode_into(Image.frombuffer("RGBX", size, padded, "raw", "RGBX", 0, 1), jpeg, "RGB")
    return packed_in_place(padded)


def _samples(jpeg: jpeg_stream.Checked, icc: bytes | None) -> U8Array:
    size = (jpeg.frame.width, jpeg.frame.height)
    channels = len(jpeg.frame.names)
    opencv_is_lean = jpeg.frame.progressive or size[0] * size[1] <= _OPENCV_PIXELS
    # OpenCV knows nothing of a CMYK profile, and would print about a stream that was not walked.
    if channels < 4 and not jpeg.frame.arithmetic and opencv_is_lean:
        if (samples := opencv_decode(jpeg.stream, channels)) is None:
            raise damaged("JPEG", _REFUSED)
        return samples
    if channels == 3:
        return _rgb(jpeg, size)
    from PIL import Image

    mode, layout = {1: ("L", "L"), 4: ("CMYK", "CMYK;I")}[channels]
    image = Image.new(mode, size)
    _decode_into(image, jpeg, layout)
    return np.atleast_3d(np.asarray(cmyk_to_rgb(image, icc) if channels == 4 else image))


def decode(data: bytes, header: Header) -> Decoded:
    """The first picture in the JPEG file `data`."""
    with refusing("JPEG"):
        jpeg = jpeg_stream.check(data)
        icc, notes = profile_in(jpeg)
        exif = next(iter(_contents(jpeg, jpeg_stream.EXIF, EXIF_PREFIX)), b"")
        tags = Tags(icc=icc, density=_density(jpeg, exif))
        return Decoded(
            [Frame(_samples(jpeg, icc))], tags, orientation(exif), notes=jpeg.notes + notes
        )
