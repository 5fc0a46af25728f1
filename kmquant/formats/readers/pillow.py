"""Reads the formats whose headers Pillow parses: all but PNG, GIF and TIFF."""

import io
import re
import struct
from collections.abc import Iterator
from fractions import Fraction
from importlib import import_module
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageFile

from kmquant.color.profiles import cmyk_to_rgb, density, exif_density
from kmquant.errors import KmquantError
from kmquant.formats.decoded import Decoded, Frame
from kmquant.formats.header import Header
from kmquant.formats.orientation import orientation
from kmquant.formats.readers import jpeg
from kmquant.formats.readers.guard import decoding, opencv_decode, to_8_bits
from kmquant.model import Tags, U8Array
from kmquant.settings import Settings

_PLUGINS = {"JPEG": "Jpeg", "WebP": "WebP", "PNM": "Ppm"}


def _open(kind: str, stream: BinaryIO) -> ImageFile.ImageFile:
    """With the format's own class, whose errors name the cause and which skips a JPEG's extras."""
    stream.seek(0)
    if kind == "HEIC":
        try:
            from pi_heif import HeifImageFile
        except ImportError:
            raise KmquantError("reading HEIC needs the extra kmquant[heic]") from None
        image: ImageFile.ImageFile = HeifImageFile(stream)
    else:
        name = _PLUGINS.get(kind, kind.title())
        image = getattr(import_module(f"PIL.{name}ImagePlugin"), f"{name}ImageFile")(stream)
    return image


def probe(stream: BinaryIO, kind: str, settings: Settings) -> Header:
    # Opening these two already allocates the image, so Pillow must apply the limit.
    with decoding(kind, settings.max_frame_pixels if kind in ("ICO", "WebP") else None):
        if kind == "JPEG":
            jpeg.check_precision(stream)
        image = _open(kind, stream)
        frames = getattr(image, "n_frames", 1) if kind in ("WebP", "AVIF") else 1
        return Header(kind, *image.size, frames)


def _density(kind: str, image: Image.Image) -> bytes | None:
    """The resolution that the file states. Pillow's `dpi` makes one up for JPEG."""
    if kind == "BMP" or image.info.get("jfif_unit") in (1, 2):
        x, y = image.info.get("dpi", (0, 0))
        return density(x, y, 1 / 0.0254)
    try:
        return exif_density(image.getexif())
    except (ValueError, SyntaxError, struct.error):  # broken EXIF does not spoil the picture
        return None


def _cicp(data: bytes) -> bytes | None:
    """The colour code points of an AVIF or HEIC file, which Pillow hides.

    The picture's own box comes first; later ones describe its alpha or an HDR gain map.
    """
    box = re.search(rb"colrnclx\0(.)\0(.)", data[: data.find(b"mdat")], re.DOTALL)
    if not box:
        return None
    gamut, transfer = box[1][0], box[2][0]
    return bytes([1 if gamut == 2 else gamut, 13 if transfer in (1, 2, 6) else transfer, 0, 1])


def _bmp_profile(data: bytes) -> bytes | None:
    """The profile that a version 5 header embeds, which Pillow passes over."""
    if data[14] != 124 or data[70:74] != b"DEBM":
        return None
    offset, size = struct.unpack_from("<II", data, 126)
    return data[14 + offset : 14 + offset + size] or None


def _deep_pnm(image: ImageFile.ImageFile, data: bytes) -> U8Array:
    """Binary samples with an unusual maximum, which Pillow would scale one by one in Python."""
    _, _, offset, arguments = image.tile[0]
    assert isinstance(arguments, tuple)
    shape, maximum = (image.height, image.width, len(image.getbands())), arguments[1]
    stored = np.frombuffer(data, ">u2" if maximum > 255 else "u1", int(np.prod(shape)), offset)
    return to_8_bits(stored.reshape(shape), maximum)


def samples_of(image: Image.Image) -> U8Array:
    """H x W x 1 to 4 samples of the current frame."""
    if image.mode.startswith("I"):  # `convert` would clip these to white
        return to_8_bits(np.asarray(image))[..., None]
    if image.mode == "CMYK":
        image = cmyk_to_rgb(image, image.info.get("icc_profile"))
    mode = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
    mode += "A" * image.has_transparency_data
    return np.atleast_3d(np.asarray(image if image.mode == mode else image.convert(mode)))


def _animation(kind: str, image: Image.Image, count: int) -> Iterator[Frame]:
    for number in range(count):
        with decoding(kind):
            image.seek(number)
            frame = Frame(np.asarray(image.convert("RGBA")), Fraction(image.info["duration"], 1000))
        yield frame


def decode(data: bytes, header: Header) -> Decoded:
    kind = header.kind
    data = jpeg.without_junk(data) if kind == "JPEG" else data
    with decoding(kind):
        image = _open(kind, io.BytesIO(data))
        icc = _bmp_profile(data) if kind == "BMP" else image.info.get("icc_profile") or None
        resolution = _density(kind, image)
        cicp = _cicp(data) if kind in ("AVIF", "HEIC") and not icc else None
        turn = 1 if kind == "HEIC" else orientation(image.info.get("exif"))  # libheif applies it
        tags = Tags(icc=icc, cicp=cicp, density=resolution)
        if header.frames > 1:
            frames = _animation(kind, image, header.frames)
            return Decoded(frames, tags, turn, image.info.get("loop", 0))
        if kind == "JPEG" or (kind == "WebP" and getattr(image, "n_frames", 1) == 1):
            decoded, noise = opencv_decode(kind, data)
            jpeg.check_warnings(noise, data)
            stored = np.atleast_3d(decoded.view(np.uint8))
            # OpenCV knows nothing of a CMYK profile.
            samples = samples_of(image) if image.mode == "CMYK" else stored
        elif kind == "PNM" and image.tile[0].codec_name == "ppm":
            samples = _deep_pnm(image, data)
        else:
            samples = samples_of(image)
    return Decoded([Frame(samples)], tags, turn)
