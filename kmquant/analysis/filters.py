"""OpenCV's filters and some sums, with plain names and types.

Only those filters are used that work in whole numbers, since others round differently on each CPU.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from kmquant.model import F64Array, I64Array, Mask, U8Array

Numbers = NDArray[np.int32]


def _square(reach: int) -> tuple[int, int]:
    return 2 * reach + 1, 2 * reach + 1


def darkest_within(picture: U8Array, reach: int) -> U8Array:
    """Each channel's least value in the square that reaches so far from each pixel."""
    return np.asarray(cv2.erode(picture, np.ones(_square(reach), np.uint8)), np.uint8)


def lightest_within(picture: U8Array, reach: int) -> U8Array:
    """The same for the greatest value."""
    return np.asarray(cv2.dilate(picture, np.ones(_square(reach), np.uint8)), np.uint8)


def closing(picture: U8Array, reach: int) -> U8Array:
    """Without the dark parts that are up to twice the reach wide."""
    return darkest_within(lightest_within(picture, reach), reach)


def summed_within(picture: U8Array, reach: int) -> NDArray[np.int16]:
    """The same for the sum, which fits for a reach of up to 5."""
    sums = cv2.boxFilter(picture, cv2.CV_16U, _square(reach), normalize=False)
    return np.asarray(sums).view(np.int16)


def blurred(picture: U8Array, sigma: float) -> U8Array:
    return np.asarray(cv2.GaussianBlur(picture, _square(round(2.5 * sigma)), sigma), np.uint8)


def grown(mask: Mask, steps: int) -> Mask:
    return lightest_within(mask.view(np.uint8), steps).view(np.bool_)


def shrunk(mask: Mask, steps: int) -> Mask:
    return darkest_within(mask.view(np.uint8), steps).view(np.bool_)


def opened(mask: Mask, steps: int) -> Mask:
    """Without the parts that are up to twice so many steps wide."""
    return grown(shrunk(mask, steps), steps)


def excess(first: U8Array, second: U8Array) -> U8Array:
    """By how much the first is greater than the second, or 0."""
    return np.asarray(np.maximum(first, second) - second)


def luma(picture: U8Array) -> U8Array:
    return np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), np.uint8)


def numbered(mask: Mask) -> tuple[Numbers, int]:
    """A number from 1 for each set of pixels that touch, or else 0; and how many numbers that is.

    The order of the numbers may depend on the number of threads, so no result may depend on it.
    """
    count, numbers = cv2.connectedComponents(mask.view(np.uint8))
    return np.asarray(numbers, np.int32), count


def nearest_set(mask: Mask) -> Numbers:
    """For each pixel, the place of the nearest that is set, row by row. There must be one."""
    unset = (~mask).view(np.uint8)
    found = cv2.distanceTransformWithLabels(unset, cv2.DIST_L1, 3, labelType=cv2.DIST_LABEL_PIXEL)
    numbers = np.asarray(found[1], np.int32)
    places = np.zeros(np.count_nonzero(mask) + 1, np.int32)
    places[numbers[mask]] = np.flatnonzero(mask)
    return np.asarray(places[numbers])


def cut_by_grid(region: Numbers, at: I64Array, width: int, side: int) -> tuple[Numbers, I64Array]:
    """Cuts regions along a grid of this `side`, given the `region` of the pixels `at` some places.

    Returns the piece of each pixel, and which pixel each piece starts with, in order.
    """
    rows, columns = np.divmod(at, width)
    square = rows // side * width + columns // side
    keys = square << 32 | region
    starts = np.flatnonzero(np.diff(keys, prepend=-1))  # a run of one key is sorted as one
    _, first_run, of_run = np.unique(keys[starts], return_index=True, return_inverse=True)
    order = np.argsort(first_run)
    piece = np.argsort(order).astype(np.int32)[of_run]
    return piece.repeat(np.diff(starts, append=len(at))), starts[first_run[order]]


def per_channel(picture: U8Array) -> tuple[U8Array, U8Array]:
    """The least and the greatest of each pixel's three channels."""
    red, green, blue = (np.asarray(plane, np.uint8) for plane in cv2.split(picture))
    return np.minimum(np.minimum(red, green), blue), np.maximum(np.maximum(red, green), blue)


def share_of(part: U8Array, whole: U8Array) -> U8Array:
    """Their quotient, from 0 to 255; 0 where the whole is. One division rounds alike anywhere."""
    return np.asarray(cv2.divide(part, whole, scale=255), np.uint8)


def where(mask: Mask, chosen: U8Array, others: U8Array) -> U8Array:
    """`np.where` for an H x W mask and H x W x 3 pictures, at which NumPy is slow."""
    return np.asarray(cv2.copyTo(chosen, mask.view(np.uint8), others.copy()), np.uint8)


def median(values: F64Array) -> float:
    """The middle one. `np.median` would import `numpy.ma`, a twentieth of a short run."""
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


def sums_by_group(groups: NDArray[np.integer], values: F64Array, count: int = 0) -> F64Array:
    """For each of at least `count` groups, the sum of its rows of `values`."""
    return np.column_stack([np.bincount(groups, column, count) for column in values.T])


def bridged(colors: U8Array, is_known: Mask) -> U8Array:
    """The known cells, and for each other about the mean of the nearest known ones."""
    if is_known.all() or not is_known.any():
        return colors
    known = where(is_known, colors, np.zeros_like(colors))
    sums = summed_within(known, 2)[::2, ::2]
    counts = summed_within(is_known.view(np.uint8), 2)[::2, ::2]
    coarse = bridged((sums // np.maximum(counts, 1)[..., None]).astype(np.uint8), counts > 0)
    guess = cv2.resize(coarse, None, fx=2, fy=2, interpolation=cv2.INTER_LINEAR_EXACT)
    height, width = is_known.shape
    return where(is_known, colors, np.asarray(guess[:height, :width], np.uint8))
