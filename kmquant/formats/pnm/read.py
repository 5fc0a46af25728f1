"""Reads PNM with Pillow's own class, which names the cause of an error and has no pixel limit."""

import io
from typing import BinaryIO

import numpy as np
from PIL.ImageFile import ImageFile
from PIL.PpmImagePlugin import PpmImageFile

from kmquant.formats.decoded import Decoded, Frame
from kmquant.formats.decoding import refusing, to_8_bits
from kmquant.formats.header import Header
from kmquant.formats.pillow_samples import load_whole, samples_of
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
    shape, maximum = (image.height, image.width, len(image.getbands())), arguments[1]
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
