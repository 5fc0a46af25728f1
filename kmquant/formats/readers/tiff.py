"""Reads TIFF through Pillow, and the two layouts with alpha that Pillow has no mode for."""

import io
import re
import struct
from typing import BinaryIO

import numpy as np
from PIL import Image, TiffImagePlugin
from PIL.TiffImagePlugin import ImageFileDirectory_v2 as Directory
from PIL.TiffImagePlugin import TiffImageFile

from kmquant.color.profiles import cmyk_to_rgb, exif_density, transposed
from kmquant.errors import KmquantError
from kmquant.formats.decoded import Decoded, Frame
from kmquant.formats.header import Header, damaged, unsupported
from kmquant.formats.readers.guard import decoding, to_8_bits
from kmquant.formats.readers.pillow import samples_of
from kmquant.model import OPAQUE, Tags, U8Array
from kmquant.settings import Settings

_SUBFILE_TYPE, _WIDTH, _HEIGHT, _BITS, _COMPRESSION, _PHOTOMETRIC = 254, 256, 257, 258, 259, 262
_SAMPLES, _PLANAR, _PREDICTOR, _TILE_WIDTH, _SUB_IMAGES = 277, 284, 317, 322, 330
_EXTRA_SAMPLES, _SAMPLE_FORMAT = 338, 339
_STORAGE = (_HEIGHT, _COMPRESSION, 273, 278, 279, 323, 324, 325)  # strips and tiles
_GREY, _CMYK = 1, 5
_ORIENTATION, _ICC = 274, 34675


def _directory(stream: BinaryIO, offset: int | None = None) -> Directory:
    """The tags of the first image, or of the one at `offset`."""
    stream.seek(0)
    head = stream.read(16)
    tags = Directory(head if head[2] == 43 else head[:8])
    stream.seek(offset or tags.next)
    tags.load(stream)
    if _WIDTH not in tags or _HEIGHT not in tags:
        raise ValueError("an image directory is missing")
    return tags


def _checked_size(stream: BinaryIO, first_frame: bool) -> tuple[int, int]:
    """The stored width and height. Refuses by name what cannot be read right."""
    first = tags = _directory(stream)
    if 3 in tags.get(_SAMPLE_FORMAT, ()):
        raise KmquantError("floating-point TIFF is not supported")
    if 2 in tags.get(_SAMPLE_FORMAT, ()) or max(tags.get(_BITS, (1,))) > 16:
        raise KmquantError("signed or 32-bit TIFF is not supported")
    stream.seek(8)
    if stream.read(2) == b"CR" or (tags.get(_SUBFILE_TYPE, 0) & 1 and _SUB_IMAGES in tags):
        raise KmquantError("camera raw files are not supported")  # their first image is a preview
    seen = {0}
    while tags.next not in seen and not first_frame:
        seen.add(tags.next)
        tags = _directory(stream, tags.next)
        if not tags.get(_SUBFILE_TYPE, 0) & 5:  # neither a thumbnail nor a mask
            raise KmquantError(
                "multi-page TIFF is not supported; --first-frame takes the first page"
            )
    return int(first[_WIDTH]), int(first[_HEIGHT])


def _open(data: bytes, tags: Directory) -> TiffImageFile:
    before = TiffImagePlugin.READ_LIBTIFF
    # Pillow's own decoder garbles 16-bit planes. The switch is global, and under the guard's lock.
    TiffImagePlugin.READ_LIBTIFF = before or tags.get(_PLANAR) == 2
    try:
        return TiffImageFile(io.BytesIO(data))
    except SyntaxError as error:
        raise unsupported("TIFF", error) from error
    finally:
        TiffImagePlugin.READ_LIBTIFF = before


def _deep_grey(image: TiffImageFile) -> U8Array:
    """12- or 16-bit grey, which Pillow neither scales nor inverts."""
    grey = to_8_bits(np.asarray(image), (1 << image.tag_v2[_BITS][0]) - 1)[..., None]
    return grey if image.tag_v2.get(_PHOTOMETRIC) == _GREY else ~grey


def _needs_widening(tags: Directory) -> bool:
    """Whether this is CMYK with alpha, or 16-bit grey with alpha."""
    layout = tags.get(_PHOTOMETRIC), tags.get(_SAMPLES), tags.get(_BITS, (1,))[0]
    has_alpha = tags.get(_EXTRA_SAMPLES) in ((1,), (2,))
    return has_alpha and layout in ((_CMYK, 5, 8), (_CMYK, 5, 16), (_GREY, 2, 16))


def _as_grey(data: bytes, tags: Directory) -> bytes:
    """The file with a new directory, which calls every sample a grey pixel of its own."""
    count, order = tags[_SAMPLES], "<" if data[:2] == b"II" else ">"
    fields = {tag: tags[tag] for tag in _STORAGE if tag in tags}
    fields |= {tag: tags[tag] * count for tag in (_WIDTH, _TILE_WIDTH) if tag in tags}
    fields |= {_BITS: tags[_BITS][0], _PHOTOMETRIC: _GREY}
    body, entries = bytearray(data), struct.pack(f"{order}H", len(fields))
    for tag, value in sorted(fields.items()):
        values = np.array(value, f"{order}u4", ndmin=1)
        entries += struct.pack(
            f"{order}HHII", tag, 4, len(values), values[0] if len(values) == 1 else len(body)
        )
        body += values.tobytes()
    body[2:8] = struct.pack(f"{order}HI", 42, len(body))
    return bytes(body + entries + bytes(4))


def _read_widened(data: bytes, tags: Directory) -> U8Array:
    """H x W x 2 or 4 samples, as stored, of a file that `_needs_widening`."""
    if tags.get(_PLANAR, 1) != 1 or tags.get(_COMPRESSION) == 7:
        raise KmquantError("planar or JPEG-coded TIFF of this kind, with alpha, is not supported")
    stored = np.array(TiffImageFile(io.BytesIO(_as_grey(data, tags))))
    stored = stored.reshape(tags[_HEIGHT], tags[_WIDTH], tags[_SAMPLES])
    if tags.get(_PREDICTOR) == 2 and tags.get(_COMPRESSION, 1) not in (1, 32773):
        step = tags.get(_TILE_WIDTH, tags[_WIDTH])
        for left in range(0, tags[_WIDTH], step):  # each pixel is the difference from the last
            tile = stored[:, left : left + step]
            tile[...] = tile.cumsum(axis=1, dtype=f"u{stored.itemsize}")
    samples = stored if stored.itemsize == 1 else to_8_bits(stored)
    color, alpha = samples[..., :-1], samples[..., -1:]
    if tags[_EXTRA_SAMPLES] == (1,):  # premultiplied
        color = np.minimum(color * np.uint16(OPAQUE) // np.maximum(alpha, 1), 255).astype(np.uint8)
    if tags[_PHOTOMETRIC] == _CMYK:
        inks = Image.frombytes("CMYK", color.shape[1::-1], color.tobytes())
        color = np.asarray(cmyk_to_rgb(inks, tags.get(_ICC)))
    return np.concatenate([color, alpha], axis=-1)


def probe(stream: BinaryIO, kind: str, settings: Settings) -> Header:
    with decoding("TIFF"):
        return Header(kind, *_checked_size(stream, settings.first_frame))


def decode(data: bytes, header: Header) -> Decoded:
    with decoding("TIFF") as printed:
        tags = _directory(io.BytesIO(data))
        resolution, turn = exif_density(tags), tags.get(_ORIENTATION, 1)
        turn = turn if turn in range(1, 9) else 1
        if _needs_widening(tags):
            samples = _read_widened(data, tags)
        else:  # Pillow turns the image upright itself
            image = _open(data, tags)
            samples = _deep_grey(image) if image.mode.startswith("I") else samples_of(image)
            resolution, turn = transposed(resolution) if turn >= 5 else resolution, 1
        if complaint := re.search("(Bad code word|Premature EO|Corrupt JPEG).*", printed()):
            raise damaged("TIFF", complaint[0])
    return Decoded([Frame(samples)], Tags(icc=tags.get(_ICC) or None, density=resolution), turn)
