"""From Pillow's images to samples."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np
from PIL import Image, ImageFile

from kmquant.color.profiles import cmyk_to_rgb
from kmquant.formats.decoded import Frame, as_played
from kmquant.formats.decoding import refusing, to_8_bits
from kmquant.model import U8Array


def load_whole(image: ImageFile.ImageFile) -> None:
    """Decode a file, and raise if it is cut short, even where the host lets Pillow pass that."""
    file = image.fp
    assert file is not None

    def read(size: int) -> bytes:
        if data := file.read(size):
            return data
        raise ValueError("part of the picture is missing")

    image.load_read = read  # type: ignore[attr-defined]
    image.load()


def samples_of(image: Image.Image) -> U8Array:
    """H x W x 1 to 4 samples of the current frame. Modes `I` and `I;16` run to 65535."""
    if image.mode.startswith("I"):  # `convert` would clip these to white
        stored = np.asarray(image)[..., None]
        if (key := image.info.get("transparency")) is None:
            return to_8_bits(stored)
        return np.dstack([to_8_bits(stored), (stored != key) * np.uint8(255)])
    if image.mode == "CMYK":
        image = cmyk_to_rgb(image, image.info.get("icc_profile"))
    mode = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
    if image.has_transparency_data:
        mode += "A"
    return np.atleast_3d(np.asarray(image if image.mode == mode else image.convert(mode)))


def frames_of(kind: str, image: Image.Image, numbers: range) -> Iterator[Frame]:
    """These frames of an animation of this `kind`, as RGBA, each decoded when it is asked for."""
    for number in numbers:
        with refusing(kind):
            image.seek(number)
            samples = np.asarray(image.convert("RGBA"))
            milliseconds = Fraction(image.info.get("duration", 0)).limit_denominator(65535)
        yield Frame(samples, as_played(milliseconds / 1000))
