"""SSIMULACRA2 (Jon Sneyers, 2022): 100 is identical, 70 high quality, 50 medium."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from kmquant.color.space import SRGB_TO_LINEAR
from kmquant.kernels.score import compare_planes, pyramid_level
from kmquant.machine import bands, in_threads
from kmquant.model import OPAQUE, F32Array, F64Array, U8Array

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
_WANTED = (_WEIGHTS.max(axis=1) > _NEGLIGIBLE).reshape(3, _SCALES).T.tolist()  # by scale and plane
# The finest scales are compared a strip at a time, so that only an eighth-size picture is held.
_FINE_SCALES = 3
_OVERLAP = 24  # rows: the blur's reach at the last of those scales, as a multiple of 8
_STRIP_PIXELS = 1 << 20
_LEAST_STRIP_ROWS = 256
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
        length = rgb.shape[1 - short]
        parts = [rgb, np.flip(rgb, short)]
        if length >= 4 * side:
            half = np.arange((length + 1) // 2)
            parts = [
                rgb.take(half, 1 - short),
                np.flip(rgb.take(length - 1 - half, 1 - short), short),
            ]
        rgb = np.concatenate(parts, short)
    return rgb


Level = U8Array | F32Array  # a picture at some scale, as `pyramid_level` takes it


def _compare(
    pair: Sequence[Level], scales: range, ground: int, rows: slice
) -> tuple[F64Array, list[F32Array]]:
    """The summed errors of some `rows` at these scales, in the shape of the weights.

    Also returns those rows of both pictures at the next scale.
    """
    sums = np.zeros(_WEIGHTS.shape)
    for scale in scales:
        (before, first), (after, second) = (
            pyramid_level(level, ground, SRGB_TO_LINEAR, _WANTED[scale]) for level in pair
        )
        for plane, (old, new) in enumerate(zip(before, after, strict=True)):
            if old is not None and new is not None:
                sums[plane * _SCALES + scale] = compare_planes(old, new, rows, _TAPS)
        pair = (first, second)
        rows = slice(rows.start // 2, (rows.stop + 1) // 2)
    return sums, [first[:, rows].copy(), second[:, rows].copy()]


def _score_of(sums: F64Array, height: int, width: int) -> float:
    pixels = [-(-height >> scale) * -(-width >> scale) for scale in range(_SCALES)]
    means = sums / np.array(pixels * 3)[:, None]
    norms = np.hstack([means[:, :3], np.sqrt(np.sqrt(means[:, 3:]))])
    total = math.fsum((norms * _WEIGHTS).flat) * 0.9562382616834844
    total *= 2.326765642916932 - total * (0.020884521182843837 - total * 6.248496625763138e-05)
    return round(100 - 10 * math.pow(total, 0.6276336467831387), 2)


def lowest_score(
    original: U8Array,
    result: U8Array,
    grounds: Sequence[int],
    to_srgb: Callable[[U8Array], U8Array] = np.ascontiguousarray,
) -> float:
    """The lowest score of one H x W x 3 or 4 picture against another, on these grey `grounds`.

    `to_srgb` is applied to a strip of each at a time.
    """
    pair = _large_enough(original, LEAST_SIDE), _large_enough(result, LEAST_SIDE)
    height, width, _ = pair[0].shape

    def fine(rows: slice) -> list[tuple[F64Array, list[F32Array]]]:
        top = max(rows.start - _OVERLAP, 0)
        strips = [to_srgb(picture[top : rows.stop + _OVERLAP]) for picture in pair]
        own = slice(rows.start - top, rows.stop - top)
        return [_compare(strips, range(_FINE_SCALES), ground, own) for ground in grounds]

    cuts = bands(height, width, max(_STRIP_PIXELS, _LEAST_STRIP_ROWS * width))
    by_strip = list(in_threads(fine, cuts))
    scores = []
    for number, ground in enumerate(grounds):
        sums, smaller = zip(*(strip[number] for strip in by_strip), strict=True)
        small = [np.concatenate(parts, axis=1) for parts in zip(*smaller, strict=True)]
        rows = slice(0, small[0].shape[1])
        coarse, _ = _compare(small, range(_FINE_SCALES, _SCALES), ground, rows)
        scores.append(_score_of(sum(sums, coarse), height, width))
    return min(scores)


def score(original: U8Array, result: U8Array, ground: int = 128) -> float:
    """The score of one sRGB picture against another, on a grey `ground`."""
    return lowest_score(original, result, [ground])
