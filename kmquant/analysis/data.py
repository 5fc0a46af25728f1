"""Tells pictures from files whose pixels are data, which a program will read and nobody will see.

No list of the kinds of data would be complete. So this asks instead whether the colours, and the
steps between neighbouring pixels, are those of a picture. Data is often stored beside or below its
photo, so the surest questions are also put to each half.
"""

from collections.abc import Iterable
from itertools import chain
from math import isqrt

import numpy as np

from kmquant import tuning
from kmquant.analysis.exact import distinct_colors
from kmquant.analysis.hidden import Hidden
from kmquant.kernels.steps import Steps, total
from kmquant.model import OPAQUE, Mask, Picture, U8Array, distinct, pack, unpack
from kmquant.settings import MAX_COLORS

_SAMPLES = 1 << 13  # pixels whose colours are sampled from a frame
_STEPS = 1 << 15  # that are sampled from a frame, along each axis

# The signs that may come of alpha alone.
_NO_SHAPE = "its alpha varies, but cuts out no shape"
_ALL_CLEAR = "all its colours lie under alpha 0"
_RAMPS = "it is made of straight ramps, as distance fields and look-up tables are"

#: The quarters that make up the top, bottom, left and right half.
_HALVES = (0, 1), (2, 3), (0, 2), (1, 3)
_WHOLE = slice(None), slice(None)


def _quarters(height: int, width: int) -> list[tuple[slice, slice]]:
    """Windows on the top left, top right, bottom left and bottom right."""
    rows = slice(height // 2), slice(height // 2, None)
    columns = slice(width // 2), slice(width // 2, None)
    return [(row, column) for row in rows for column in columns]


def _sides(height: int, width: int) -> list[tuple[slice, slice]]:
    """Windows on the four halves that stop short of the middle, where a photo may reach over."""
    rows = height * 9 // 20
    columns = width * 9 // 20
    everything = slice(None)
    return [
        (slice(rows), everything),
        (slice(height - rows, None), everything),
        (everything, slice(columns)),
        (everything, slice(width - columns, None)),
    ]


def _holds_directions(pixels: U8Array) -> bool:
    """Whether these N x C colours are surface directions.

    They are if nearly all are vectors of unit length. The blues of a sky can come close by chance,
    so colours that all lean to one side have to be exact. Some tools do not normalise them. Then
    all point out of the surface, on average straight out, and none is white.
    """
    vectors = unpack(distinct(pack(pixels[:, :3])))[:, :3] / 127.5 - 1
    is_one_sided = vectors[:, 0].min() > 0.1 or vectors[:, 0].max() < -0.1
    misses = abs(np.sqrt(np.square(vectors).sum(axis=1)) - 1)
    if np.mean(misses < (0.02 if is_one_sided else 0.06)) > 0.9:
        return True
    x, y, z = (pixels[:, channel].mean() / 127.5 - 1 for channel in range(3))
    if max(abs(x), abs(y)) >= 0.1 or z <= 0.6 or np.mean(pixels[:, 2] > 127) <= 0.99:
        return False
    return bool(np.mean(pixels[:, :3].min(axis=1) > 240) < 2 * tuning.Data.rare)


def _grid_step(frame: U8Array) -> int:
    """The step along both axes that samples an H x W x C frame. It is odd, as tiles seldom are."""
    return (isqrt(frame[..., 0].size // _SAMPLES) + 1) | 1


def _dents(alpha: U8Array) -> Mask:
    """Where H x W alpha is less than it is somewhere on both sides, along a row or a column."""
    dents = np.zeros(alpha.shape, bool)
    for lines, found in ((alpha, dents), (alpha.T, dents.T)):
        before = np.maximum.accumulate(lines)
        after = np.maximum.accumulate(lines[::-1])[::-1]
        found |= lines < np.minimum(before, after)
    return dents


def _alpha_is_a_map(frame: U8Array) -> bool:
    """Whether the alpha of an H x W x C frame varies, and yet cuts out no shape.

    The soft edge of a shape runs through many levels. And a shape leaves some pixels clear or, like
    a window with its shadow, is mostly opaque and only fades outwards.
    """
    if frame.shape[2] < 4:
        return False
    inside = slice(tuning.Data.border, -tuning.Data.border, _grid_step(frame))
    alpha = frame[inside, inside, 3]
    levels = alpha[alpha > 0].astype(np.int16)
    if len(levels) == 0:
        return False
    offsets = abs(levels - np.bincount(levels).argmax())
    unusual = offsets[offsets > 0]
    if (
        len(unusual) > tuning.Data.rare * len(levels)
        and np.mean(unusual <= tuning.Data.narrow_alpha) > tuning.Data.nearly_all
    ):
        return True
    if np.mean(alpha == 0) >= tuning.Data.rare:
        return False
    if np.mean(alpha == OPAQUE) <= 0.5:  # every pixel counts, as a message may be short
        whole = frame[..., 3]
        return bool(whole.min(where=whole > 0, initial=OPAQUE) < whole.max())
    dents = _dents(alpha) & (alpha > 0)
    in_areas = dents[:-1, :-1] & dents[1:, :-1] & dents[:-1, 1:]  # a thin seam is none
    return bool(np.count_nonzero(in_areas) > tuning.Data.rare * alpha.size)


def _colors_fill_patches(frame: U8Array) -> bool:
    """Whether nearly every colour in some half of an H x W x C frame fills a patch somewhere.

    A pixel is in a patch if its colour goes on both sideways and up or down. That says nothing of
    a frame that fits a palette, since every colour of an undithered GIF is flat somewhere.
    """
    every = _grid_step(frame)
    before = slice(0, -2, every)
    at = slice(1, -1, every)
    after = slice(2, None, every)
    keys = pack(frame[at, at])
    goes_sideways = (keys == pack(frame[at, before])) | (keys == pack(frame[at, after]))
    goes_up_or_down = (keys == pack(frame[before, at])) | (keys == pack(frame[after, at]))
    is_in_patch = goes_sideways & goes_up_or_down
    for window in _sides(*keys.shape):
        colors = len(distinct(keys[window].ravel()))
        in_patches = len(distinct(keys[window][is_in_patch[window]]))
        if colors > tuning.Data.few_colors and in_patches > tuning.Data.most_in_patches * colors:
            return distinct_colors(frame, MAX_COLORS) is None  # last, as it may read every pixel
    return False


def _is_artwork(frame: U8Array) -> bool:
    """Whether an H x W x C frame is a logo or an icon: plain shapes, which alpha cuts out softly.

    Its few colours were picked by hand, so their channels need not behave as light does.
    """
    if frame.shape[2] < 4:
        return False
    rows = frame[:: _grid_step(frame)].astype(np.int16)
    alpha = rows[..., 3]
    is_clear = alpha == 0
    beside_clear = np.maximum(alpha[:, 1:], alpha[:, :-1])[is_clear[:, 1:] != is_clear[:, :-1]]
    if 2 * np.count_nonzero(beside_clear < OPAQUE) <= len(beside_clear):
        return False
    steps = abs(np.diff(rows[..., :3], axis=1)).max(axis=2)
    weights = np.minimum(alpha[:, 1:], alpha[:, :-1])
    plain = weights[(steps == 0) | (weights < alpha.max())].sum()  # an edge's colour is rounded
    return bool(plain > tuning.Data.least_plain * weights.sum()) and not Hidden(frame).is_picture


def _has_one_steepness(frame: U8Array, stride: int) -> bool:
    """Whether the slopes of an H x W x C frame, over twice `stride` pixels, are those of a table.

    Each channel of a distance field or a look-up table climbs about as fast everywhere. A shadow
    or an enlarged photo has straight slopes too, but of every steepness.
    """
    if min(frame.shape[:2]) <= 2 * stride:
        return True  # it is a single ramp
    height, width, channels = frame.shape
    pixels = frame.reshape(-1, channels)
    rows = stride * width
    at = np.arange(rows, height * width - rows, height * width // _STEPS | 1)
    around = pixels[at + np.array([-stride, stride, -rows, rows, 0])[:, None]].astype(np.int32)
    left, right, up, down, middle = around
    slopes = np.sqrt(np.square(right - left) + np.square(down - up))
    bends = np.maximum(abs(left + right - 2 * middle), abs(up + down - 2 * middle))
    is_unclipped = (around.min(axis=0) > 0) & (around.max(axis=0) < OPAQUE)
    climbs = np.minimum(slopes, tuning.Data.longest_step / 2) * is_unclipped
    is_ramp = (slopes >= tuning.Data.steep) & (2 * bends <= slopes)
    alike = 0.0
    for channel, on_ramp in enumerate(is_ramp.T):
        steep = slopes[on_ramp, channel] + 1
        order = np.argsort(steep, kind="stable")
        below = np.append(0, np.cumsum(climbs[on_ramp, channel][order]))
        ends = np.searchsorted(steep[order], steep[order] * tuning.Data.like_slope)
        alike += np.max(below[ends] - below[:-1], initial=0)
    return bool(alike > tuning.Data.most_equally_steep * climbs.sum())


def _sign_in_colors(frame: U8Array) -> str | None:
    """What is unlike a picture in the colours of an H x W x C frame."""
    pixels = frame.reshape(-1, frame.shape[2])
    sample = pixels[:: len(pixels) // _SAMPLES | 1]
    shown = sample[sample[:, -1] > 0] if frame.shape[2] == 4 else sample[:0]
    # The slopes of a surface can rise and fall together, and would then pass for shading.
    if _holds_directions(sample) or (len(shown) and _holds_directions(shown)):
        return "its colours are directions, as in a normal map"
    if _alpha_is_a_map(frame):
        return _NO_SHAPE
    hidden = Hidden(frame)
    if hidden.count == len(pixels) and not hidden.is_one_color:
        return _ALL_CLEAR
    if _colors_fill_patches(frame):
        return "half or more of it is flat patches, as in a mask or a depth map"
    return None


def _is_in_light(steps: Steps, least: float) -> bool:
    """Whether this share of the steps is of white light, or else they are of a coloured one.

    That makes some channels faint, but they still rise and fall with the strongest.
    """
    if steps.in_light >= least * steps.length:
        return True
    products = np.asarray(steps.products)
    strengths = np.sqrt(products.diagonal())
    strongest = strengths.argmax()
    in_step = tuning.Data.least_correlation * strengths[strongest] * strengths
    return bool((products[strongest] > in_step).all())


def _channels_vary_apart(whole: Steps, halves: list[Steps]) -> bool:
    busy = [half for half in halves if half.length > tuning.Data.least_in_a_half * whole.length]
    if not all(_is_in_light(half, tuning.Data.least_in_light_in_a_half) for half in busy):
        return True
    return not _is_in_light(whole, tuning.Data.least_in_light)


def _has_ramps(steps: Steps, strides: Steps) -> bool:
    is_partly_apart = steps.in_light < tuning.Data.partly_in_light * steps.length
    most = tuning.Data.most_on_ramps_if_apart if is_partly_apart else tuning.Data.most_on_ramps
    return bool(
        steps.on_ramps > most * steps.climb
        or strides.on_ramps > tuning.Data.most_on_long_ramps * strides.climb
    )


def _sign_in_channels(whole: Steps, quarters: list[Steps]) -> str | None:
    """How the channels differ from those of things in a light."""
    halves = [total([quarters[first], quarters[second]]) for first, second in _HALVES]
    if _channels_vary_apart(whole, halves):
        return "its channels vary apart, unlike a picture's"
    if min(whole.moves) == 0 < whole.length:
        return "one of its channels never changes, unlike a picture's"
    return None


def _has_narrow_range(frame: U8Array) -> bool:
    """Whether each channel of an H x W x C frame spans few levels, but for a few hot pixels."""
    every = _grid_step(frame)
    levels = np.sort(frame[::every, ::every, :3].reshape(-1, 3), axis=0)
    spared = len(levels) // 1000
    return bool((levels[-1 - spared] - levels[spared]).max() <= tuning.Data.narrow_range)


def sign_of_data(pictures: Iterable[Picture], *, deep: bool = False) -> str | None:
    """What is unlike a picture in these frames, in words for a report; None if nothing is.

    If `deep`, they are the high bytes of 16-bit samples.
    """
    frames = (picture.frames[0] for picture in pictures)
    first = next(frames)
    if deep and _has_narrow_range(first):
        return "its 16-bit samples use only a small part of their range"
    if sign := _sign_in_colors(first):
        return sign
    strides, *quarters = (
        Steps(longest=tuning.Data.longest_step, steep=tuning.Data.steep) for _ in range(5)
    )
    for frame in chain([first], frames):
        every = frame[..., 0].size // _STEPS | 1
        strides.add(frame, _WHOLE, tuning.Data.stride, every)
        for steps, window in zip(quarters, _quarters(*frame.shape[:2]), strict=True):
            steps.add(frame, window, 1, every)
    whole = total(quarters)
    if (sign := _sign_in_channels(whole, quarters)) and not _is_artwork(first):
        return sign
    if whole.lone > tuning.Data.most_lone * whole.length:
        return "it is all flat patches with hard edges, as a mask is"
    if _has_ramps(whole, strides) and any(_has_one_steepness(first, n) for n in (1, 3)):
        return _RAMPS
    return None


def hides_data(pictures: Iterable[Picture]) -> bool:
    """Whether these frames are data, of which what lies under alpha 0 is a part.

    A plain drawing can pass for data. If words were erased from it, then with them it does not.
    """
    sign = sign_of_data(pictures)
    if sign is None or sign in (_NO_SHAPE, _ALL_CLEAR, _RAMPS):
        return sign is not None
    return sign_of_data(Picture(picture.frames[..., :3]) for picture in pictures) is not None
