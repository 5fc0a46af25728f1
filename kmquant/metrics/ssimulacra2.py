"""SSIMULACRA2 (Jon Sneyers, 2022): 100 is identical, 70 high quality, 50 medium."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import cast

import numpy as np

from kmquant.color.space import SRGB_TO_LINEAR
from kmquant.kernels.score import (
    Level,
    cells_of,
    compare_planes,
    pyramid_level,
    size_of,
    survey_cells,
)
from kmquant.machine import bands, in_threads
from kmquant.maps import grown, pooled
from kmquant.model import OPAQUE, F32Array, F64Array, Mask, U8Array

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
_CELLS_IN_REACH = 3  # above or below, of the blur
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


class _Scale:
    """One scale of two pictures. Only cells within the blur's reach of a change have any error."""

    def __init__(
        self, number: int, size: tuple[int, int], differs: Mask, is_translucent: Mask, rows: slice
    ) -> None:
        """The errors of these `rows` count. They start on a whole cell."""
        self._number = number
        self._width = size[1]
        self._is_translucent = is_translucent
        counts = grown(differs, down=_CELLS_IN_REACH, across=1)
        counts[: rows.start // 2] = counts[(rows.stop + 1) // 2 :] = False
        self._sees_ground = counts & grown(is_translucent, down=_CELLS_IN_REACH, across=1)
        self._sees_none = counts & ~self._sees_ground
        self._opaque_sums: F64Array | None = None
        #: Both pictures at the next scale, over the last ground.
        self.halves = list(np.empty((2, 3, (size[0] + 1) // 2, (size[1] + 1) // 2), np.float32))

    def errors(self, pair: Sequence[Level], ground: int) -> F64Array:
        """Their sums over a grey `ground`, in the shape of the weights.

        After the first ground, only what lets it through is worked on again.
        """
        is_first = self._opaque_sums is None
        parts = [self._sees_ground, self._sees_none] if is_first else [self._sees_ground]
        blurred = [grown(part, down=_CELLS_IN_REACH) for part in parts]
        convert = partial(
            pyramid_level,
            ground=ground,
            curve=SRGB_TO_LINEAR,
            wanted=_WANTED[self._number],
            converted=grown(blurred[0] | blurred[-1], across=1),
            halved=self._is_translucent | is_first,
        )
        before, after = map(convert, pair, self.halves)
        sums = np.zeros((len(parts), *_WEIGHTS.shape))
        for plane, (old, new) in enumerate(zip(before, after, strict=True)):
            for own, part, around in zip(sums, parts, blurred, strict=True):
                if old is not None and new is not None and part.any():
                    found = compare_planes(old, new, self._width, part, around, _TAPS)
                    own[plane * _SCALES + self._number] = found
        if self._opaque_sums is None:
            self._opaque_sums = sums[1]
        return np.asarray(sums[0] + self._opaque_sums)


def _compare(
    pair: Sequence[Level], numbers: range, grounds: Sequence[int], rows: slice
) -> Iterator[tuple[F64Array, list[F32Array]]]:
    """For each ground, the summed errors of some `rows` at these scales.

    Each comes with those rows of both pictures at the next scale.
    """
    first, second = pair
    size = size_of(first)
    if first.dtype == np.uint8:
        differs, is_translucent = survey_cells(cast(U8Array, first), cast(U8Array, second))
    else:
        differs = np.ones(cells_of(*size), bool)
        is_translucent = ~differs
    scales = []
    for number in numbers:
        scales.append(_Scale(number, size, differs, is_translucent, rows))
        size = size_of(scales[-1].halves[0])
        differs = pooled(differs)
        is_translucent = pooled(is_translucent)
        rows = slice(rows.start // 2, (rows.stop + 1) // 2)
    for ground in grounds:
        sums = np.zeros(_WEIGHTS.shape)
        levels = pair
        for scale in scales:
            sums += scale.errors(levels, ground)
            levels = scale.halves
        yield sums, [half[:, rows].copy() for half in scales[-1].halves]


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
        return list(_compare(strips, range(_FINE_SCALES), grounds, own))

    cuts = bands(height, width, max(_STRIP_PIXELS, _LEAST_STRIP_ROWS * width))
    by_strip = list(in_threads(fine, cuts))
    scores = []
    for number, ground in enumerate(grounds):
        sums, smaller = zip(*(strip[number] for strip in by_strip), strict=True)
        small = [np.concatenate(parts, axis=1) for parts in zip(*smaller, strict=True)]
        rows = slice(0, small[0].shape[1])
        ((coarse, _),) = _compare(small, range(_FINE_SCALES, _SCALES), [ground], rows)
        scores.append(_score_of(sum(sums, coarse), height, width))
    return min(scores)


def score(original: U8Array, result: U8Array, ground: int = 128) -> float:
    """The score of one sRGB picture against another, on a grey `ground`."""
    return lowest_score(original, result, [ground])
