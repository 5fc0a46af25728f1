"""BMP. Pillow undoes run-length coding, but knows only a few of the masks for channels.

It is written uncompressed and indexed, in its plainest form, which is all that most firmware reads.
"""

import io
import struct
from typing import BinaryIO, NamedTuple

import numpy as np

from kmquant.color.profiles import density
from kmquant.errors import KmquantError
from kmquant.formats.decoded import Decoded, Frame
from kmquant.formats.decoding import refusing, to_8_bits
from kmquant.formats.header import Header, damaged, unsupported
from kmquant.formats.packed_rows import packed_rows
from kmquant.formats.reader import Reader
from kmquant.formats.writing import Request, Writer
from kmquant.model import IndexedImage, Tags, U8Array, reindexed
from kmquant.settings import Settings

_PLAIN = 0
_RUNS = (1, 2)
_MASKED = 3
_MASKED_WITH_ALPHA = 6
# Versions of the header, which its size tells apart.
_OLDEST = 12
_OS2 = 64
_WITH_PROFILE = 124


class _Layout(NamedTuple):
    start: int  # of the pixels
    version: int
    width: int
    height: int  # negative if the top row comes first
    bits: int
    coding: int = _PLAIN
    x_density: int = 0
    y_density: int = 0
    entries: int = 0
    important: int = 0


def _layout(data: bytes) -> _Layout:
    form = "<IIHH2xH" if data[14] == _OLDEST else "<IIii2xHI4xiiII"
    layout = _Layout(*struct.unpack_from(form, data, 10))
    if layout.bits not in (1, 2, 4, 8, 16, 24, 32) or layout.coding not in (
        (_PLAIN, *_RUNS)
        if layout.bits <= 8 or layout.version == _OS2
        else (_PLAIN, _MASKED, _MASKED_WITH_ALPHA)
    ):
        raise unsupported("BMP", f"{layout.bits} bits a pixel with compression {layout.coding}")
    return layout


def probe(stream: BinaryIO, kind: str, settings: Settings) -> Header:
    """The size of the BMP in `stream`."""
    with refusing(kind):
        layout = _layout(stream.read(54))
    return Header(kind, layout.width, abs(layout.height))


def color_table(data: bytes) -> U8Array | None:
    """The N x 3 RGB entries of the BMP file `data`, if it is indexed."""
    layout = _layout(data)
    if layout.bits > 8:
        return None
    start = 14 + layout.version
    size = 3 if layout.version == _OLDEST else 4
    count = min(layout.entries or 256, 1 << layout.bits)
    count = min(count, (layout.start - start) // size) if layout.start > start else count
    return np.frombuffer(data, np.uint8, count * size, start).reshape(-1, size)[:, 2::-1]


def important_colors(data: bytes) -> int:
    """How many of the first entries the BMP file `data` needs; 0 if it does not say."""
    return _layout(data).important


def _through_masks(rows: U8Array, layout: _Layout, data: bytes) -> U8Array:
    """H x W x 3 or 4 samples from pixels of 16 or 32 bits."""
    masks = [0x7C00, 0x3E0, 0x1F] if layout.bits == 16 else [0xFF0000, 0xFF00, 0xFF]
    if layout.coding != _PLAIN:
        masks = list(struct.unpack_from("<3I", data, 54))
    if layout.coding == _MASKED_WITH_ALPHA or layout.version in (56, 108, _WITH_PROFILE):
        masks += struct.unpack_from("<I", data, 66)
    pixels = rows.view(f"<u{layout.bits // 8}")[:, : layout.width]
    channels = []
    for mask in masks:
        mask &= (1 << layout.bits) - 1
        shift = max((mask & -mask).bit_length() - 1, mask.bit_length() - 16, 0)
        channels.append(to_8_bits((pixels & mask) >> shift, mask >> shift or 1))
    # Browsers take an alpha of 0 throughout as none, since many writers leave it so.
    return np.dstack(channels if channels[-1].any() else channels[:3])


def _samples(data: bytes) -> U8Array:
    layout = _layout(data)
    table = color_table(data)
    if layout.coding in _RUNS:
        from PIL.BmpImagePlugin import BmpImageFile

        from kmquant.formats.pillow_samples import samples_of

        return samples_of(BmpImageFile(io.BytesIO(data)))
    width = layout.width
    height = abs(layout.height)
    bits = layout.bits
    start = layout.start
    stride = (width * bits + 31) // 32 * 4
    if table is not None and start <= 14 + layout.version:  # the writer forgot its own table
        start = 14 + layout.version + len(table) * (3 if layout.version == _OLDEST else 4)
    body = data[start : start + height * stride]
    if len(body) < (height - 1) * stride + (width * bits + 7) // 8:
        raise damaged("BMP", "part of the picture is missing")
    rows = np.frombuffer(body.ljust(height * stride, b"\0"), np.uint8).reshape(height, stride)
    rows = rows[::-1] if layout.height > 0 else rows
    if table is not None:
        shifts = np.arange(8 - bits, -1, -bits).astype(np.uint8)
        indices = (rows[..., None] >> shifts & np.uint8((1 << bits) - 1)).reshape(height, -1)[
            :, :width
        ]
        return reindexed(indices, np.pad(table, ((0, 256 - len(table)), (0, 0))))
    if bits == 24:
        return rows[:, : 3 * width].reshape(height, width, 3)[..., ::-1]
    return _through_masks(rows, layout, data)


def decode(data: bytes, header: Header) -> Decoded:
    """The picture in the BMP file `data`."""
    with refusing("BMP"):
        layout = _layout(data)
        icc = None
        if layout.version == _WITH_PROFILE and data[70:74] == b"DEBM":
            offset, size = struct.unpack_from("<II", data, 126)
            icc = data[14 + offset : 14 + offset + size] or None
        tags = Tags(icc=icc, density=density(layout.x_density, layout.y_density, 1))
        return Decoded([Frame(_samples(data))], tags)


def strip(data: bytes) -> bytes | None:
    """The file without whatever follows its stated end."""
    if data[14] == _WITH_PROFILE and data[70:74] == b"KNIL":  # it names a profile by its path
        return None
    return data[: int.from_bytes(data[2:6], "little") or None]


_HEADERS = struct.Struct("<2sI4xI IiiHHIIiiII")


def write(image: IndexedImage, request: Request) -> bytes:
    """A still at the least depth of 1, 4 or 8 bits, with every index and colour as it is.

    BMP's entries have no alpha, so a transparent one is stored as its colour alone.
    """
    (indices,) = image.frames
    _, height, width = image.frames.shape
    depth = next(bits for bits in (1, 4, 8) if len(image.colors) <= 1 << bits)
    table = np.zeros((1 << depth, 4), np.uint8)  # whole, since firmware often counts on that
    table[: len(image.colors), :3] = image.colors[:, 2::-1]
    start = _HEADERS.size + table.size
    stride = (width * depth + 31) // 32 * 4
    if start + height * stride >= 1 << 32:
        raise KmquantError("BMP holds at most 4 GiB")
    rows = packed_rows(indices[::-1], depth, stride)  # the bottom row comes first
    x, y, in_metres = struct.unpack(">iiB", image.tags.density or bytes(9))
    resolution = (x, y) if in_metres == 1 else (0, 0)
    # The count of "important" colours tells the palette from its padding.
    layout = (40, width, height, 1, depth, 0, rows.size, *resolution, len(table), len(image.colors))
    return b"".join(
        [_HEADERS.pack(b"BM", start + rows.size, start, *layout), table.data, rows.data]
    )


READER = Reader(probe, decode, strip)
WRITER = Writer(write)
