"""PBM, PGM and PPM, through Pillow's own class, which names the cause of an error."""

import io
import re
from typing import BinaryIO

import numpy as np
from PIL.ImageFile import ImageFile
from PIL.PpmImagePlugin import PpmImageFile

from kmquant.formats.decoded import Decoded, Frame
from kmquant.formats.decoding import refusing, to_8_bits
from kmquant.formats.header import Header
from kmquant.formats.pillow_samples import load_whole, samples_of
from kmquant.formats.reader import Reader
from kmquant.model import Tags, U8Array
from kmquant.settings import Settings


def probe(stream: BinaryIO, kind: str, settings: Settings) -> Header:
    """The size of the file in `stream`."""
    with refusing(kind):
        image = PpmImageFile(stream)
        _, _, _, arguments = image.tile[0]  # they end in any unusual maximum
        maximum = arguments[-1] if isinstance(arguments, tuple) else None
        deep = image.mode == "I" or (isinstance(maximum, int) and maximum > 255)
        return Header(kind, *image.size, deep=deep)


def _deep_pnm(image: ImageFile, data: bytes) -> U8Array:
    """Binary samples with an unusual maximum, which Pillow would scale one by one in Python."""
    _, _, offset, arguments = image.tile[0]
    assert isinstance(arguments, tuple)
    shape = (image.height, image.width, len(image.getbands()))
    maximum = arguments[1]
    stored = np.frombuffer(data, ">u2" if maximum > 255 else "u1", int(np.prod(shape)), offset)
    return to_8_bits(stored.reshape(shape), maximum)


def decode(data: bytes, header: Header) -> Decoded:
    """The picture in the file `data`."""
    with refusing(header.kind):
        image = PpmImageFile(io.BytesIO(data))
        if image.tile[0].codec_name == "ppm":
            return Decoded([Frame(_deep_pnm(image, data))], Tags())
        load_whole(image)
        return Decoded([Frame(samples_of(image))], Tags())


def strip(data: bytes) -> bytes | None:
    """The file's first picture, without comments."""
    kind = data[1] - ord("0")
    is_bitmap = kind in (1, 4)
    number = rb"(?:\s|#[^\r\n]*+)++(\d+)"  # after any spaces and comments
    found = re.match(rb"P." + number * (2 if is_bitmap else 3) + rb"\s", data)
    if not found:
        return None
    width, height, *top = map(int, found.groups())
    head = b"P%d\n%d %d\n" % (kind, width, height) + b"".join(b"%d\n" % n for n in top)
    samples = data[found.end() :]
    if kind <= 3:  # written out as text
        uncommented = re.sub(rb"#[^\r\n]*", b"", samples)
        return head + re.split(rb"[^\d\s]", uncommented, maxsplit=1)[0]
    if is_bitmap:
        return head + samples[: (width + 7) // 8 * height]
    channels = 3 if kind == 6 else 1
    sample_bytes = 2 if top[0] > 255 else 1
    return head + samples[: width * height * channels * sample_bytes]


READER = Reader(probe, decode, strip)
