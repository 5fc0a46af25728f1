"""Reads the formats whose headers Pillow parses: all but PNG and GIF."""

import io
import re
import struct
from fractions import Fraction
from importlib import import_module
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageFile

from kmquant.errors import KmquantError
from kmquant.formats import jpeg
from kmquant.formats.guard import decoding, opencv_decode, to_8_bits
from kmquant.formats.header import Header, damaged
from kmquant.formats.icc import SRGB_CICP
from kmquant.formats.orientation import orientation
from kmquant.formats.profiles import cmyk_to_rgb, density
from kmquant.model import Bytes, Tags, Timing

_PLUGINS = {"JPEG": "Jpeg", "WebP": "WebP", "PNM": "Ppm"}
_PER_METRE = {2: 1 / 0.0254, 3: 100.0}  # by TIFF's resolution unit
_SUBFILE_TYPE, _BITS, _PHOTOMETRIC, _SUB_IMAGES, _SAMPLE_FORMAT = 254, 258, 262, 330, 339
_X_RESOLUTION, _Y_RESOLUTION, _RESOLUTION_UNIT, _ORIENTATION = 282, 283, 296, 274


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


def _check_tiff_samples(stream: BinaryIO) -> None:
    """Name what Pillow would only call an unknown pixel mode, or would misread."""
    from PIL.TiffImagePlugin import ImageFileDirectory_v2

    head = stream.read(16)
    tags = ImageFileDirectory_v2(head if head[2] == 43 else head[:8])
    stream.seek(tags.next)
    tags.load(stream)
    if 3 in tags.get(_SAMPLE_FORMAT, ()):
        raise KmquantError("floating-point TIFF is not supported")
    if 2 in tags.get(_SAMPLE_FORMAT, ()) or max(tags.get(_BITS, (1,))) > 16:
        raise KmquantError("signed or 32-bit TIFF is not supported")
    if head[8:10] == b"CR" or (tags.get(_SUBFILE_TYPE, 0) & 1 and _SUB_IMAGES in tags):
        raise KmquantError("camera raw files are not supported")  # their first image is a preview


def _has_more_pages(image: Image.Image) -> bool:
    """Whether a TIFF holds another image that is not a thumbnail or a mask."""
    for number in range(1, getattr(image, "n_frames", 1)):
        image.seek(number)
        if not image.getexif().get(_SUBFILE_TYPE, 0) & 5:
            return True
    return False


def probe(kind: str, stream: BinaryIO, max_pixels: int, first_frame: bool) -> Header:
    # Opening these two already allocates the image, so Pillow must apply the limit.
    with decoding(kind, max_pixels if kind in ("ICO", "WebP") else None):
        if kind == "JPEG":
            jpeg.check_precision(stream)
        if kind == "TIFF":
            _check_tiff_samples(stream)
        image = _open(kind, stream)
        frames = getattr(image, "n_frames", 1) if kind in ("WebP", "AVIF") else 1
        header = Header(kind, *image.size, frames)
        if kind == "TIFF" and not first_frame and _has_more_pages(image):
            raise KmquantError(
                "multi-page TIFF is not supported; --first-frame takes the first page"
            )
    return header


def _density(kind: str, image: Image.Image) -> bytes | None:
    """The resolution that the file states. Pillow's `dpi` makes one up for JPEG and TIFF."""
    if kind == "BMP" or image.info.get("jfif_unit") in (1, 2):
        x, y = image.info.get("dpi", (0, 0))
        return density(x, y, _PER_METRE[2])
    try:
        exif = image.getexif()
        x, y = float(exif[_X_RESOLUTION]), float(exif[_Y_RESOLUTION])
        return density(x, y, _PER_METRE[exif.get(_RESOLUTION_UNIT, 2)])
    except (KeyError, TypeError, ValueError, SyntaxError, struct.error):
        return None


def _cicp(data: bytes) -> bytes | None:
    """The colour code points of an AVIF or HEIC file, which Pillow hides."""
    for box in re.finditer(rb"colrnclx\0(.)\0(.)", data[: data.find(b"mdat")], re.DOTALL):
        gamut, transfer = box[1][0], box[2][0]
        gamut, transfer = 1 if gamut == 2 else gamut, 13 if transfer in (1, 2, 6) else transfer
        if (cicp := bytes([gamut, transfer, 0, 1])) != SRGB_CICP:
            return cicp
    return None


def _deep_pnm(image: ImageFile.ImageFile, data: bytes) -> Bytes:
    """Binary samples with an unusual maximum, which Pillow would scale one by one in Python."""
    _, _, offset, arguments = image.tile[0]
    assert isinstance(arguments, tuple)
    shape, maximum = (image.height, image.width, len(image.getbands())), arguments[1]
    stored = np.frombuffer(data, ">u2" if maximum > 255 else "u1", int(np.prod(shape)), offset)
    return to_8_bits(stored.reshape(shape), maximum)


def _samples(kind: str, image: Image.Image) -> Bytes:
    """H x W x 1 to 4 samples of the current frame."""
    if image.mode.startswith("I"):  # `convert` would clip these to white
        tags = image.getexif() if kind == "TIFF" else Image.Exif()
        bits = int(np.max(tags.get(_BITS, 16)))
        grey = to_8_bits(np.asarray(image), (1 << bits) - 1)[..., None]
        return ~grey if tags.get(_PHOTOMETRIC) == 0 else grey
    if image.mode == "CMYK":
        image = cmyk_to_rgb(image, image.info.get("icc_profile"))
    mode = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
    mode += "A" * image.has_transparency_data
    return np.atleast_3d(np.asarray(image if image.mode == mode else image.convert(mode)))


def _animation(image: Image.Image, count: int) -> tuple[Bytes, Timing]:
    frames, delays = np.empty((count, image.height, image.width, 4), np.uint8), []
    for number in range(count):
        image.seek(number)
        frames[number] = np.asarray(image.convert("RGBA"))
        delays.append(Fraction(image.info["duration"], 1000))
    return frames, Timing(tuple(delays), image.info.get("loop", 0))


def decode(data: bytes, header: Header) -> tuple[Bytes, Tags, Timing, int]:
    """F x H x W x 1 to 4 samples, their tags, timing and orientation."""
    kind, timing = header.kind, Timing()
    data = jpeg.without_junk(data) if kind == "JPEG" else data
    with decoding(kind) as printed:
        image = _open(kind, io.BytesIO(data))
        icc, resolution = image.info.get("icc_profile") or None, _density(kind, image)
        cicp = _cicp(data) if kind in ("AVIF", "HEIC") and not icc else None
        # Pillow turns TIFF upright itself, as libheif does HEIC.
        turn = 1 if kind in ("TIFF", "HEIC") else orientation(image.info.get("exif"))
        if kind == "TIFF" and resolution and image.getexif().get(_ORIENTATION, 1) >= 5:
            resolution = resolution[4:8] + resolution[:4] + resolution[8:]
        if header.frames > 1:
            frames, timing = _animation(image, header.frames)
        elif kind == "JPEG" or (kind == "WebP" and getattr(image, "n_frames", 1) == 1):
            decoded, noise = opencv_decode(kind, data)
            jpeg.check_warnings(noise, data)
            stored = np.atleast_3d(decoded.view(np.uint8))
            # OpenCV knows nothing of a CMYK profile.
            frames = (_samples(kind, image) if image.mode == "CMYK" else stored)[None]
        elif kind == "PNM" and image.tile[0].codec_name == "ppm":
            frames = _deep_pnm(image, data)[None]
        else:
            frames = _samples(kind, image)[None]
        if kind == "TIFF" and re.search("Fax.*(Bad code|Premature)|Corrupt JPEG", printed()):
            raise damaged(kind, printed().splitlines()[0])
    return frames, Tags(icc=icc, cicp=cicp, density=resolution), timing, turn
