"""A caller's Pillow image, read as its file would be."""

import struct
from collections.abc import Iterator

import numpy as np
from PIL import Image

from kmquant.color.icc import SRGB_PRIMARIES
from kmquant.color.profiles import density
from kmquant.errors import KmquantError, UsageError
from kmquant.formats import reading
from kmquant.formats.decoded import Decoded, Frame
from kmquant.formats.decoding import refusing
from kmquant.formats.header import HEAD_BYTES, Header, check_size, is_image
from kmquant.formats.orientation import orientation
from kmquant.formats.pillow_samples import frames_of, samples_of
from kmquant.formats.tiff.tags import exif_density
from kmquant.model import Picture, Tags, U8Array
from kmquant.settings import Settings

_ANIMATED = ("GIF", "PNG", "WEBP", "AVIF", "FLI")  # other formats' frames are pages or previews
_OWN = ("PNG", "JPEG", "MPO", "GIF", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "PPM", "TGA")


def untouched_file(image: Image.Image) -> bytes | None:
    """The file that `image` was opened from, if its pixels were never loaded, and so not edited.

    The file says more than Pillow keeps of it, such as 16-bit samples, a crop and cICP.
    """
    file = getattr(image, "fp", None)
    is_reduced = bool(getattr(image, "decoderconfig", ()))  # by `draft`
    is_loaded = getattr(image, "_im", True) is not None or not image.format
    if not is_loaded and (file is None or getattr(file, "closed", False)):
        raise UsageError("the Pillow image's file was closed before its pixels were loaded")
    if file is None or image.format not in _OWN or is_loaded or is_reduced or image.tell():
        return None
    place = file.tell()
    file.seek(0)
    data: bytes = file.read()
    file.seek(place)
    return data if is_image(data[:HEAD_BYTES]) else None


def _samples(image: Image.Image) -> U8Array:
    """H x W x 1 to 4 samples. Modes `I` and `F` state no range, so the values must show it."""
    if image.mode == "F" or (image.mode == "I" and not image.format):
        values = np.asarray(image)[..., None]
        ranges = (1, 255) if image.mode == "F" else (255, 65535)
        top = next((top for top in ranges if values.min() >= 0 and values.max() <= top), None)
        if top is None:
            raise UsageError(
                f"a Pillow image of mode {image.mode} must lie within 0 to {ranges[1]}"
            )
        return np.asarray((values * (255 / top)).round(), np.uint8)
    return samples_of(image)


def _tags(image: Image.Image) -> Tags:
    info = image.info
    gamma = None
    primaries = None
    if "gamma" in info and "srgb" not in info and abs(info["gamma"] - 0.45455) > 0.001:
        gamma = round(info["gamma"] * 1e5).to_bytes(4)
    points = info.get("chromaticity", ())
    if (
        len(points) == 8
        and "srgb" not in info
        and not np.allclose(points, SRGB_PRIMARIES, atol=1e-3)
    ):
        primaries = struct.pack(">8I", *(round(value * 1e5) for value in points))
    resolution = exif_density(info.get("exif"))
    # Pillow makes up 72 dpi for a JPEG, and 1 for a TIFF, that states none.
    if (
        "dpi" in info
        and info.get("jfif_unit", "exif" not in info or not resolution)
        and info["dpi"][0] > 1
    ):
        resolution = density(float(info["dpi"][0]), float(info["dpi"][1]), 1 / 0.0254)
    return Tags(info.get("icc_profile") or None, gamma, primaries, density=resolution)


def _animation(image: Image.Image, numbers: range) -> Iterator[Frame]:
    size = image.size
    for frame in frames_of(str(image.format), image, numbers):
        if frame.samples.shape[1::-1] != size:
            raise UsageError(
                "the Pillow image's frames differ in size; pass `image.copy()` for one"
            )
        yield frame


def read(image: Image.Image, settings: Settings) -> tuple[list[Picture], Header]:
    """Each upright frame. The image is left on the frame that it was on."""
    kind = image.format or "image"
    place = image.tell()
    if not image.width or not image.height:
        raise UsageError("the image has no pixels")
    with refusing(kind):
        count = getattr(image, "n_frames", 1) if kind in (*_ANIMATED, "TIFF") else 1
        if kind == "TIFF" and count > 1 and not settings.first_frame:
            raise KmquantError(
                "multi-page TIFF is not supported; first_frame=True takes the first page"
            )
        start = int(bool(image.info.get("default_image")))  # an APNG's poster is not a frame
        numbers = range(start, count)[: 1 if settings.first_frame else None]
        check_size(image.width, image.height, len(numbers), settings.max_pixels)
        try:
            if count > 1:
                image.seek(start)
            image.load()  # which turns a TIFF upright
            plays = image.info.get("loop", 1)
            plays += kind == "GIF" and image.info.get("loop", 0) > 0  # GIF counts repeats
            frames = _animation(image, numbers) if len(numbers) > 1 else [Frame(_samples(image))]
            decoded = Decoded(frames, _tags(image), orientation(image.info.get("exif")), plays)
            header = Header(kind, *image.size, len(numbers), deep=image.mode[0] in "IF")
            return [*reading.assemble(decoded, len(numbers))], header
        finally:
            if count > 1:
                image.seek(place)
