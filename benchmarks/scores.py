"""Perceptual scores of results, as a colour-managed viewer shows them."""

import io
import math
import shutil
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageCms

from benchmarks.common import run
from kmquant.machine import cores
from kmquant.metrics.ssimulacra2 import score as ssimulacra2

_LEAST_SIDE = 8  # of Butteraugli
_DENSE_WIDTH = 1800  # from which a page shows a picture at half its size


class Scores(NamedTuple):
    ssimulacra2: float
    worst_spot: float  # Butteraugli's maximum
    norm: float  # and its 3-norm


def _as_viewed(path, ground):
    image = Image.open(path)
    icc = image.info.get("icc_profile")
    rgba = image.convert("RGBA")
    if icc and icc[16:20] == b"RGB ":
        rgba = ImageCms.profileToProfile(rgba, io.BytesIO(icc), ImageCms.createProfile("sRGB"))
    under = Image.new("RGBA", rgba.size, (ground,) * 3)
    return np.array(Image.alpha_composite(under, rgba).convert("RGB"))


def scores(inputs, results, sources, *, ground=128, butteraugli=True, as_shown=False):
    """Of each source's namesake in the folder `results`, over the grey `ground`.

    With `as_shown`, Butteraugli sees a dense screen's picture at half its size.
    """
    folder = inputs.empty("viewed")

    def score(source):
        pair = _as_viewed(source, ground), _as_viewed(results / source.name, ground)
        if np.array_equal(*pair):
            return Scores(100, 0, 0)
        distances = math.nan, math.nan
        if butteraugli and shutil.which("butteraugli_main"):
            paths = [folder / f"{source.name}-{side}.ppm" for side in "ab"]
            scale = 2 if as_shown and pair[0].shape[1] >= _DENSE_WIDTH else 1
            for whole, path in zip(pair, paths, strict=True):
                pixels = np.array(Image.fromarray(whole).reduce(scale))
                margins = [(0, max(_LEAST_SIDE - side, 0)) for side in pixels.shape[:2]]
                Image.fromarray(np.pad(pixels, [*margins, (0, 0)], "edge")).save(path)
            words = run("butteraugli_main", *paths).stdout.split()
            distances = float(words[0]), float(words[-1])
        return Scores(ssimulacra2(pair[0], pair[1]), *distances)

    with ThreadPoolExecutor(cores()) as pool:
        return list(pool.map(score, sources))
