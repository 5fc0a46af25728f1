"""Colour tags: which to keep, and how to reach sRGB where they cannot be kept.

Pillow's Little CMS converts colours. It is imported only then, and not to recognize a profile.
"""

import io
import struct
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Literal

import numpy as np

from kmquant.color.icc import SRGB_CICP, as_profile, through_matrix
from kmquant.kernels.pixels import recolored
from kmquant.machine import bands
from kmquant.model import Picture, Tags, U8Array

if TYPE_CHECKING:
    from PIL import Image, ImageCms

MAX_PROFILE_BYTES = 1 << 24
_SPACES = {b"RGB ": "RGB", b"GRAY": "L", b"CMYK": "CMYK"}


@lru_cache(maxsize=8)
def _transform(icc: bytes, mode: str) -> "ImageCms.ImageCmsTransform | None":
    """To sRGB; None for a broken profile or one of another colour space, as viewers ignore both."""
    if _SPACES.get(icc[16:20]) != mode:
        return None
    from PIL import ImageCms

    # The optimized grey transform is a coarse table, several levels out near black.
    flags = ImageCms.Flags.NOCACHE | (ImageCms.Flags.NOOPTIMIZE if mode == "L" else 0)
    try:
        srgb = ImageCms.createProfile("sRGB")
        source = ImageCms.ImageCmsProfile(io.BytesIO(icc))
        return ImageCms.buildTransform(source, srgb, mode, "RGB", flags=flags)
    except (OSError, ImageCms.PyCMSError):
        return None


def _apply(transform: "ImageCms.ImageCmsTransform", colors: U8Array) -> U8Array:
    from PIL import Image

    return np.asarray(transform.apply(Image.fromarray(colors)))


@lru_cache(maxsize=8)
def _meaning(icc: bytes) -> Literal["srgb", "other", "broken"]:
    """What an RGB picture's profile amounts to, going by what it does to a grid of colours."""
    steps = np.array([0, 8, 24, 64, 112, 160, 208, 255], np.uint8)
    grid = np.stack(np.meshgrid(steps, steps, steps), axis=-1).reshape(-1, 3)
    shown = through_matrix(icc, grid)
    if shown is None:
        if (transform := _transform(icc, "RGB")) is None:
            return "broken"
        shown = _apply(transform, grid[None])[0].astype(np.float64)
    error = np.abs(shown.round() - grid)
    # Versions of the sRGB profile round differently, which shows in a dark channel of a bright hue.
    return "other" if error.mean() > 0.3 or error[grid >= 64].max() > 1 else "srgb"


def cmyk_to_rgb(image: "Image.Image", icc: bytes | None) -> "Image.Image":
    """A CMYK image as sRGB, through its profile if it has a sound one."""
    transform = _transform(icc, "CMYK") if icc else None
    return transform.apply(image) if transform else image.convert("RGB")


def in_color(samples: U8Array, tags: Tags) -> tuple[U8Array, Tags]:
    """Grey (1 or 2 channels) or colour samples as RGB(A), with the tags that still matter."""
    if tags.cicp == SRGB_CICP:  # cICP outranks every other tag
        tags = tags.as_srgb()
    if samples.shape[-1] <= 2:
        ramp = np.arange(256, dtype=np.uint8)
        transform = _transform(tags.icc, "L") if tags.icc and not tags.cicp else None
        tags = tags.as_srgb() if transform else replace(tags, icc=None)
        grey = samples[..., :1]
        if transform:  # an indexed image cannot carry a grey profile
            grey = _apply(transform, ramp[None])[0, :, 1][grey]
        return np.concatenate([grey, grey, grey, samples[..., 1:]], axis=-1), tags
    meaning = tags.icc and _meaning(tags.icc)
    if meaning == "srgb":
        tags = replace(tags.as_srgb(), cicp=tags.cicp)
    return samples, replace(tags, icc=None) if meaning == "broken" else tags


def to_srgb(pixels: U8Array, tags: Tags) -> U8Array:
    """RGB(A) values of any shape, as sRGB. Alpha is untouched."""
    icc = as_profile(tags)
    transform = _transform(icc, "RGB") if icc else None
    if transform is None:
        return pixels
    rows = pixels.reshape(-1, *pixels.shape[-2:])
    out = np.empty(rows.shape, np.uint8)
    for band in bands(*rows.shape[:2]):
        out[band] = recolored(rows[band], lambda colors: _apply(transform, colors[None]))
    return out.reshape(pixels.shape)


def in_srgb(picture: Picture) -> Picture:
    return replace(
        picture, frames=to_srgb(picture.frames, picture.tags), tags=picture.tags.as_srgb()
    )


def density(x: float, y: float, per_metre: float) -> bytes | None:
    """pHYs data for a resolution in some unit, of which a metre holds `per_metre`."""
    values = (x * per_metre, y * per_metre)
    if not all(1 <= value < 2**31 for value in values):
        return None
    return struct.pack(">IIB", *map(round, values), 1)


def scaled_density(old: bytes | None, across: float, down: float) -> bytes | None:
    """pHYs data for a picture that keeps its printed size with so many times the pixels."""
    if old is None or old[8] != 1:  # which states no size
        return old
    x, y, _ = struct.unpack(">IIB", old)
    return density(x * across, y * down, 1)


def transposed(density: bytes | None) -> bytes | None:
    return density and density[4:8] + density[:4] + density[8:]
