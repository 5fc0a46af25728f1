"""Reads TGA with Pillow's own class, which names the cause of an error and has no pixel limit."""

import io
from typing import BinaryIO

from PIL.TgaImagePlugin import TgaImageFile

from kmquant.formats.decoded import Decoded, Frame
from kmquant.formats.decoding import refusing
from kmquant.formats.header import Header, damaged
from kmquant.formats.pillow_samples import load_whole, samples_of
from kmquant.model import Tags
from kmquant.settings import Settings


def probe(stream: BinaryIO, kind: str, settings: Settings) -> Header:
    with refusing(kind):
        image = TgaImageFile(stream)
        if not image.tile:
            raise damaged(kind)
        return Header(kind, *image.size)


def decode(data: bytes, header: Header) -> Decoded:
    with refusing(header.kind):
        image = TgaImageFile(io.BytesIO(data))
        load_whole(image)
        return Decoded([Frame(samples_of(image))], Tags())
