"""The colours that a given palette can mix, and the curve that fits a picture's tones to them."""

import numpy as np

from kmquant import tuning
from kmquant.color.space import LumaSpace
from kmquant.kernels.gamut import SIDES, Gamut
from kmquant.model import OPAQUE, F64Array, I64Array, Mask, U8Array

#: Luma, red less luma and blue less luma, as gamut.c has them.
AXES = LumaSpace(1)
_LEVELS = np.arange(256.0)
_SAME_CORNER = 0.1  # levels


def luma_counts(pixels: U8Array) -> I64Array:
    """How many of the opaque ones among N x 4 pixels have each of the 256 lumas."""
    lumas = AXES.points(pixels[pixels[:, 3] == OPAQUE])[:, 0]
    return np.bincount(np.rint(lumas).astype(np.int64), minlength=256)


def _tones(counts: I64Array, darkest: float, lightest: float) -> F64Array:
    """What each luma becomes, so that a picture with these `luma_counts` lies in the range.

    Only an end that sticks out is pressed in, with a stretch of the tones next to it. If the two
    stretches would meet, all tones are scaled alike.
    """
    total = counts.cumsum()
    strays = tuning.Given.stray_tones * total[-1]
    low = min(float(total.searchsorted(strays, "right")), darkest)
    high = max(float(total.searchsorted(total[-1] - strays)), lightest)
    toe = darkest + tuning.Given.knee * (darkest - low)
    shoulder = lightest - tuning.Given.knee * (high - lightest)
    kept = [toe, shoulder] if toe < shoulder else []
    moves = np.interp(
        _LEVELS, [low, *kept, high], [darkest - low, *np.zeros(len(kept)), lightest - high]
    )
    return np.asarray(_LEVELS + moves)


def _directions() -> list[tuple[int, int]]:
    """Evenly around a square, anticlockwise. Sines would round differently on each system."""
    reach = SIDES // 8
    directions = [(reach, up) for up in range(-reach, reach)]
    while len(directions) < SIDES:
        across, up = directions[-2 * reach]
        directions.append((-up, across))
    return directions


def _ridge(lumas: F64Array, heights: F64Array) -> list[int]:
    """The numbers of the points on the upper side of their convex hull, from dark to light."""
    x, y = lumas.tolist(), heights.tolist()
    ridge = list[int]()
    for new in np.lexsort((-heights, lumas)).tolist():
        if ridge and x[ridge[-1]] == x[new]:
            continue
        while len(ridge) > 1:
            first, middle = ridge[-2:]
            rise = (y[middle] - y[first]) * (x[new] - x[first])
            if rise > (y[new] - y[first]) * (x[middle] - x[first]):
                break
            ridge.pop()
        ridge.append(new)
    return ridge


def _corners(points: F64Array) -> F64Array:
    """256 x SIDES x 2: at each luma, the mix of the `points` that goes furthest each way."""
    lumas, reds, blues = points.T[:3]
    corners = np.empty((256, SIDES, 2))
    for side, (across, up) in enumerate(_directions()):
        ridge = _ridge(lumas, across * reds + up * blues)
        corners[:, side, 0] = np.interp(_LEVELS, lumas[ridge], reds[ridge])
        corners[:, side, 1] = np.interp(_LEVELS, lumas[ridge], blues[ridge])
    return corners


def _mixes_of(entries: U8Array) -> Gamut:
    """The gamut of k x 4 opaque `entries`, which changes no colour that lies within it."""
    points = AXES.points(entries)
    corners = _corners(points)
    is_new = abs(corners - np.roll(corners, 1, axis=1)).max(axis=2) > _SAME_CORNER
    new_ones_first = np.argsort(~is_new, axis=1, kind="stable")
    gamut = Gamut(darkest=points[:, 0].min(), lightest=points[:, 0].max())
    np.asarray(gamut.tones)[:] = _LEVELS
    np.asarray(gamut.corners)[:] = np.take_along_axis(corners, new_ones_first[..., None], axis=1)
    np.asarray(gamut.counts)[:] = np.maximum(is_new.sum(axis=1), 1)
    return gamut


def are_grey(colors: U8Array) -> Mask:
    """Which of k x 4 colours the eye would take for a display's black, white or greys."""
    chromas = np.square(AXES.points(colors)[:, 1:3]).sum(axis=1)
    return np.asarray(chromas <= tuning.Given.grey_chroma**2)


def gamut_of(entries: U8Array, is_grey: Mask, counts: I64Array | None) -> Gamut:
    """That of k x 4 opaque `entries`. With a picture's `luma_counts`, its tones are fitted too.

    Greys become what the grey entries can mix, so that no coloured dots correct a tinted white.
    """
    gamut = _mixes_of(entries)
    if counts is not None:
        np.asarray(gamut.tones)[:] = _tones(counts, gamut.darkest, gamut.lightest)
    if is_grey.any():
        greys = np.column_stack([*[_LEVELS] * 3, np.full(256, OPAQUE)]).astype(np.uint8)
        _mixes_of(entries[is_grey]).fit(greys)
        np.asarray(gamut.tints)[:] = AXES.points(greys)[:, 1:3]
    return gamut
