"""TGA, through Pillow's own class, which names the cause of an error and has no pixel limit."""

import io
import struct
from typing import BinaryIO

from PIL.TgaImagePlugin import TgaImageFile

from kmquant.formats.decoded import Decoded, Frame
from kmquant.formats.decoding import refusing
from kmquant.formats.header import Header, damaged
from kmquant.formats.pillow_samples import load_whole, samples_of
from kmquant.formats.reader import Reader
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


def strip(data: bytes) -> bytes:
    """The file without its ID field, and whatever follows its pixels."""
    entries, entry_bits, width, height, bits = struct.unpack_from("<HB4xHHB", data, 5)
    id_bytes, has_table, image_type = data[:3]
    pixel_bytes = (bits + 7) // 8
    start = 18 + id_bytes
    at = start + has_table * entries * ((entry_bits + 7) // 8)
    left = width * height
    while left > 0 and image_type & 8:  # run-length packets
        count = (data[at] & 127) + 1
        is_run = data[at] & 128
        at += 1 + pixel_bytes * (1 if is_run else count)
        left -= count
    return b"\0" + data[1:18] + data[start : at + pixel_bytes * max(left, 0)]


READER = Reader(probe, decode, strip)
