"""Decodes a TIFF's samples through Pillow, including the layouts that Pillow has no mode for."""

import io
import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from PIL.TiffImagePlugin import TiffImageFile

from kmquant.color.profiles import cmyk_to_rgb
from kmquant.formats.decoding import to_8_bits
from kmquant.formats.header import unsupported
from kmquant.formats.pillow_samples import load_whole, samples_of
from kmquant.formats.tiff.tags import Directory, Tag
from kmquant.model import OPAQUE, U8Array

_GREY = 1
_CMYK = 5
_LAB = 8
_PLAIN = 1
_JPEG = 7
_PACKBITS = 32773
_PREMULTIPLIED = 1
#: What Pillow lacks, as the colour model, the samples in a pixel, and their bits.
_LACKING = {
    (_GREY, 2, 16),
    (_CMYK, 5, 8),
    (_CMYK, 5, 16),
    (_LAB, 3, 16),
    (_LAB, 4, 8),
    (_LAB, 4, 16),
}


class _StoredImage(TiffImageFile):
    """The samples as they are stored, with no turning and no pixel limit but ours."""

    @property
    def _tile_size(self) -> tuple[int, int]:
        """The size before turning. Pillow applies its limit to this while it is still 0 x 0."""
        return self.size

    @_tile_size.setter
    def _tile_size(self, size: tuple[int, int] | None) -> None:
        pass

    def getexif(self) -> Image.Exif:
        """Pillow would turn the picture by this, and warn of its flaws."""
        return Image.Exif()

    def _setup(self) -> None:
        tags = self.tag_v2
        tags.pop(Tag.ORIENTATION, None)
        # Pillow garbles uncompressed 16-bit planes. For any other coding it calls libtiff, which
        # goes by the file's own tags.
        if tags.get(Tag.COMPRESSION, _PLAIN) == _PLAIN and tags.get(Tag.PLANAR) == 2:
            tags[Tag.COMPRESSION] = _PACKBITS
        super()._setup()

    def load_prepare(self) -> None:
        self.im = Image.new(self.mode, self.size, None).im


def _as_grey(data: bytes, tags: Directory) -> bytes:
    """The file with a new directory, which calls every sample a grey pixel of its own."""
    storage = (Tag.HEIGHT, Tag.COMPRESSION, Tag.STRIP_OFFSETS, Tag.STRIP_ROWS, Tag.STRIP_SIZES)
    storage_in_tiles = (Tag.TILE_HEIGHT, Tag.TILE_OFFSETS, Tag.TILE_SIZES, Tag.FILL_ORDER)
    fields: dict[int, Any] = {t: tags.values(t) for t in (*storage, *storage_in_tiles) if t in tags}
    for tag in filter(tags.__contains__, (Tag.WIDTH, Tag.TILE_WIDTH)):
        fields[tag] = tags.number(tag) * tags.number(Tag.SAMPLES)
    fields |= {Tag.BITS: tags.number(Tag.BITS), Tag.PHOTOMETRIC: _GREY}
    order = "<" if data[:2] == b"II" else ">"
    body = bytearray(data)
    entries = struct.pack(f"{order}H", len(fields))
    for tag, value in sorted(fields.items()):
        values = np.array(value, f"{order}u4", ndmin=1)
        entries += struct.pack(
            f"{order}HHII", tag, 4, len(values), values[0] if len(values) == 1 else len(body)
        )
        body += values.tobytes()
    body[2:8] = struct.pack(f"{order}HI", 42, len(body))
    return bytes(body + entries + bytes(4))


def _any_layout(data: bytes, tags: Directory) -> NDArray[Any]:
    """H x W x C samples of 8 or 16 bits, whatever they mean."""
    coding = tags.number(Tag.COMPRESSION, _PLAIN)
    width = tags.number(Tag.WIDTH)
    if tags.number(Tag.PLANAR) == 2 or coding == _JPEG:
        raise unsupported("TIFF", "these samples in separate planes, or coded as JPEG")
    image = _StoredImage(io.BytesIO(_as_grey(data, tags)))
    load_whole(image)
    stored = np.array(image).reshape(image.height, width, -1)
    if tags.number(Tag.PREDICTOR) == 2 and coding not in (_PLAIN, _PACKBITS):
        step = tags.number(Tag.TILE_WIDTH) or width
        for left in range(0, width, step):  # each pixel is the difference from the last
            tile = stored[:, left : left + step]
            tile[...] = tile.cumsum(axis=1, dtype=f"u{stored.itemsize}")
    return stored


def _in_color(stored: NDArray[Any], tags: Directory) -> U8Array:
    """Grey, CMYK or Lab samples, perhaps with alpha, as grey or RGB with that alpha."""
    model = tags.number(Tag.PHOTOMETRIC)
    extra = tags.number(Tag.EXTRA_SAMPLES)
    samples = stored if stored.itemsize == 1 else to_8_bits(stored)
    if model == _LAB and stored.itemsize == 2:  # a and b are signed
        samples[..., 1:3] = (
            (stored[..., 1:3].astype(np.int16) / 256).round().clip(-128, 127).astype(np.int8)
        )
    color, alpha = np.dsplit(samples, [{_GREY: 1, _LAB: 3, _CMYK: 4}[model]])
    if extra == _PREMULTIPLIED and model != _LAB:
        color = np.minimum(color * np.uint16(OPAQUE) // np.maximum(alpha, 1), 255).astype(np.uint8)
    if model != _GREY:
        image = Image.frombytes(
            "LAB" if model == _LAB else "CMYK", color.shape[1::-1], color.tobytes()
        )
        color = samples_of(
            image if model == _LAB else cmyk_to_rgb(image, tags.values(Tag.ICC).tobytes())
        )
    return np.dstack([color, alpha]) if extra else color


def decode(data: bytes, tags: Directory) -> U8Array:
    """H x W x 1 to 4 samples of the file `data`, whose first directory is `tags`."""
    model, count, bits = (tags.number(tag, 1) for tag in (Tag.PHOTOMETRIC, Tag.SAMPLES, Tag.BITS))
    if (model, count, bits) in _LACKING:
        return _in_color(_any_layout(data, tags), tags)
    try:
        image = _StoredImage(io.BytesIO(data))
    except SyntaxError as error:
        raise unsupported(
            "TIFF", f"{count} samples of {bits} bits in colour model {model}"
        ) from error
    load_whole(image)
    if image.mode.startswith("I"):  # 12- or 16-bit grey, which Pillow neither scales nor inverts
        grey = to_8_bits(np.asarray(image), (1 << bits) - 1)[..., None]
        return grey if model == _GREY else ~grey
    return samples_of(image)
