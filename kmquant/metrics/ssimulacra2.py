"""SSIMULACRA2 (Jon Sneyers, 2022): 100 is identical, 70 high quality, 50 medium."""

import math
from collections.abc import Iterator

import numpy as np

from kmquant.color.space import SRGB_TO_LINEAR
from kmquant.kernels.score import compare_planes, pyramid_level
from kmquant.model import OPAQUE, F32Array, U8Array

# The metric's published weights. A row for each scale of X, then of Y, then of B: the 1-norms of
# the SSIM error, added edges and lost edges, and then their 4-norms.
_WEIGHTS = np.array([
    [0, 0.000737661, 0, 0, 0.000779348, 0],
    [0, 0.000437116, 0, 1.10417, 0.000662848, 0.000152316],
    [0, 0.00164064, 0, 1.84225, 11.4412, 0],
    [0.000798911, 0.000176816, 0, 1.87876, 10.9491, 0],
    [0.000728935, 0.967794, 0, 0.000140034, 0.998177, 0.000319498],
    [0.000455099, 0, 0, 0.00136488, 0, 0],
    [0, 0, 0, 7.46689, 0, 17.4458],
    [0.00062356, 0, 0, 6.68368, 0.000377244, 1.02789],
    [225.205, 0, 0, 19.2132, 0.00114015, 0.00123776],
    [176.393, 0, 0, 24.433, 0.285208, 0.000448544],
    [0, 0, 0, 34.7791, 44.8356, 0],
    [0, 0, 0, 0, 0, 0],
    [0, 0.000868056, 0, 0, 0, 0],
    [0, 0.000531319, 0, 0.000165338, 0, 0],
    [0, 0, 0, 0.000417917, 0.00172908, 0],
    [0.0020827, 0, 0, 8.82698, 23.1924, 0],
    [95.108, 0.986398, 0.983438, 0.00122864, 171.267, 0.980786],
    [0, 0, 0, 0.000513006, 0, 0.000108541],
])  # fmt: skip
_NEGLIGIBLE = 0.001  # a plane with no greater weight moves the score by about a hundredth
_SCALES = 6
#: From this side up the reference uses all six scales, as it halves any image of 8 pixels or more.
#: With fewer scales its weights land on the wrong planes, and a blank icon scores well.
LEAST_SIDE = 113
_BELL = [math.exp(-offset * offset / (2 * 1.5**2)) for offset in range(6)]
_TAPS = (np.array(_BELL) / (2 * sum(_BELL) - 1)).astype(np.float32)


def over(pixels: U8Array, ground: int) -> U8Array:
    """RGB as it shows on a grey ground."""
    if pixels.shape[-1] == 3:
        return pixels
    alpha = pixels[..., 3:].astype(np.uint16)
    return np.asarray(
        (pixels[..., :3] * alpha + ground * (OPAQUE - alpha) + 127) // OPAQUE, np.uint8
    )


def _large_enough(rgb: U8Array, side: int) -> U8Array:
    """Mirror a small image, or fold a strip, until both its sides reach `side`."""
    while min(rgb.shape[:2]) < side:
        short = int(rgb.shape[1] < rgb.shape[0])
        length, parts = rgb.shape[1 - short], [rgb, np.flip(rgb, short)]
        if length >= 4 * side:
            half = np.arange((length + 1) // 2)
            parts = [
                rgb.take(half, 1 - short),
                np.flip(rgb.take(length - 1 - half, 1 - short), short),
            ]
        rgb = np.concatenate(parts, short)
    return rgb


def _planes(rgb: U8Array) -> Iterator[tuple[F32Array, list[float]]]:
    """Each plane that counts, with its weights."""
    source: U8Array | F32Array = np.ascontiguousarray(_large_enough(rgb, LEAST_SIDE))
    for scale in range(_SCALES):
        weights = _WEIGHTS[scale::_SCALES].tolist()
        wanted = [max(row) > _NEGLIGIBLE for row in weights]
        planes, source = pyramid_level(source, SRGB_TO_LINEAR, wanted)
        yield from ((p, row) for p, row in zip(planes, weights, strict=True) if p is not None)


class Scorer:
    """Scores H x W x 3 sRGB images against one original."""

    def __init__(self, original: U8Array) -> None:
        self._original = [plane for plane, _ in _planes(original)]

    def score(self, rgb: U8Array) -> float:
        total = 0.0
        for original, (plane, weights) in zip(self._original, _planes(rgb), strict=True):
            means, powers = compare_planes(original, plane, _TAPS)
            total += float((np.append(means, np.sqrt(np.sqrt(powers))) * weights).sum())
        total *= 0.9562382616834844
        total *= 2.326765642916932 - total * (0.020884521182843837 - total * 6.248496625763138e-05)
        return round(100 - 10 * math.pow(total, 0.6276336467831387), 2)
