"""Windows icons. The largest image is read, which is a PNG or a bitmap with a mask."""

import io
import struct
from typing import BinaryIO

from PIL.BmpImagePlugin import DibImageFile
from PIL.IcoImagePlugin import IcoFile

from kmquant.formats.decoded import Decoded, Frame
from kmquant.formats.decoding import refusing
from kmquant.formats.header import Header, damaged
from kmquant.formats.pillow_samples import samples_of
from kmquant.formats.png import read as png
from kmquant.formats.png.chunks import SIGNATURE
from kmquant.formats.png.strip import strip as strip_png
from kmquant.formats.reader import Reader
from kmquant.model import Tags
from kmquant.settings import Settings


def _largest(stream: BinaryIO) -> bytes:
    """The file from its largest image on. The directory's own sizes are often wrong."""
    stream.seek(IcoFile(stream).entry[0].offset)
    return stream.read()


def probe(stream: BinaryIO, kind: str, settings: Settings) -> Header:
    """The size of the largest image in `stream`."""
    with refusing(kind):
        image = _largest(stream)
        if image.startswith(b"\x89PNG"):
            return Header(kind, *struct.unpack_from(">II", image, 16))
        width, with_mask = DibImageFile(io.BytesIO(image)).size
        return Header(kind, width, with_mask // 2)


def decode(data: bytes, header: Header) -> Decoded:
    """The largest image in the ICO file `data`."""
    with refusing("ICO"):
        image = _largest(io.BytesIO(data))
        icons = IcoFile(io.BytesIO(data))
        if len(image) < icons.entry[0].size:
            raise damaged("ICO", "part of the picture is missing")
        if image.startswith(b"\x89PNG"):
            image = image[: icons.entry[0].size]
            return png.decode(
                image, png.probe(io.BytesIO(image), "PNG", Settings())._replace(frames=1)
            )
        return Decoded([Frame(samples_of(icons.frame(0)))], Tags())


def strip(data: bytes) -> bytes:
    """The file with its PNG images stripped. Every size stays, as a viewer picks among them."""
    directory = [data[:6]]
    images = []
    at = 6 + 16 * data[4]
    for entry, size, offset in struct.iter_unpack("<8sII", data[6:at]):
        image = data[offset : offset + size]
        if image.startswith(SIGNATURE):
            image = strip_png(image)
        images.append(image)
        directory.append(struct.pack("<8sII", entry, len(image), at))
        at += len(image)
    return b"".join(directory + images)


READER = Reader(probe, decode, strip)
