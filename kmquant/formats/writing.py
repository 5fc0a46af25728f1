"""An indexed image to the bytes of any format."""

from dataclasses import replace

import numpy as np

from kmquant.errors import KmquantError
from kmquant.formats import png_write
from kmquant.formats.profiles import to_srgb
from kmquant.model import OPAQUE, IndexedImage
from kmquant.report import Measures
from kmquant.settings import BUNDLE_FORMATS, Effort

ALPHA_CUT = "alpha was cut at half"


def check_still(frames: int, what: str) -> None:
    if frames > 1:
        raise KmquantError(f"{what} cannot hold an animation; --first-frame takes a still")


def fitted(image: IndexedImage, format: str) -> IndexedImage:
    """The image with only what the format can carry: sRGB without tags, and GIF's hard alpha."""
    if format not in ("gif", "npz"):
        return image
    colors = to_srgb(image.colors, image.tags).copy()
    if format == "gif":
        colors[:, 3] = np.where(colors[:, 3] >= 128, OPAQUE, 0)
    return replace(image, colors=colors, tags=image.tags.as_srgb())


def encode(image: IndexedImage, measures: Measures, format: str, effort: Effort) -> bytes:
    """Writers other than PNG's load on demand: imports are most of a short run."""
    image = fitted(image, format)
    if format in BUNDLE_FORMATS:
        from kmquant.formats import kmq, npz

        check_still(len(image.frames), "a bundle")
        return (
            kmq.encode(image, measures, effort) if format == "kmq" else npz.encode(image, measures)
        )
    if format != "png":
        from kmquant.formats import gif_write, webp_write

        return gif_write.encode(image) if format == "gif" else webp_write.encode(image, effort)
    return png_write.encode(image, effort)
