"""A caller's points, of any size and offset, brought into a safe range without being copied."""

import math

import numpy as np
from numpy.typing import ArrayLike

from kmquant.clustering.points import Weighted
from kmquant.errors import UsageError
from kmquant.kernels.kmeans import Coordinates, Rows
from kmquant.model import F64Array, I64Array

# Data is scaled to this power of two, which leaves the most room for squared differences.
_WORKING_EXPONENT = 400
_LARGEST_EXPONENT = 1023  # of a double; it still lifts the least one to 2 ** -51


def numbers(name: str, values: ArrayLike, ndim: int) -> Coordinates:
    """`values` as an array in single precision if their type fits that, and otherwise in double."""
    try:
        array = np.asarray(values)
        precision = np.float32 if np.can_cast(array.dtype, np.float32) else np.float64
        array = array.astype(precision, order="C", casting="same_kind", copy=False)
    except (TypeError, ValueError) as error:
        raise UsageError(f"{name} must be an array of real numbers") from error
    if array.ndim != ndim or array.size == 0:
        raise UsageError(f"{name} must be a non-empty {ndim}-D array, not of shape {array.shape}")
    return np.require(array, requirements="A")


def column_range(name: str, array: Coordinates) -> F64Array:
    """The least and greatest of each column, which must be finite."""
    joined = max(256 // array.shape[1], 1)  # NumPy is slow on short rows
    whole = len(array) // joined * joined
    wide = array[:whole].reshape(-1, joined * array.shape[1])
    rest = array[whole:]
    ends = [wide.min(axis=0), wide.max(axis=0)] if whole else []
    few = np.concatenate([rest, *(end.reshape(joined, -1) for end in ends)])
    span = np.array([few.min(axis=0), few.max(axis=0)], np.float64)
    if not np.isfinite(span).all():
        raise UsageError(f"{name} must not hold NaN or infinity")
    return span


class Framed(Weighted):
    """Points under a shift and a scale that lose no digit, so sums neither overflow nor cancel.

    The frame also holds the k x d `centres`, if there are any. `data` stays as it was given.
    """

    def __init__(
        self, data: Coordinates, weights: ArrayLike | None, centres: Coordinates | None = None
    ) -> None:
        self.data = data
        self.dims = data.shape[1]
        low, high = column_range("points", data)
        if centres is not None:
            least, greatest = column_range("init", centres)
            low = np.minimum(low, least)
            high = np.maximum(high, greatest)
        # Numbers within a factor of two subtract exactly, and only such ones need to.
        near = np.where(low > 0, high / 2 <= low, (high < 0) & (low / 2 >= high))
        self._origin = np.where(near, low, 0)
        extent = max(abs(high - self._origin).max(), abs(low - self._origin).max())
        self._exponent = min(_WORKING_EXPONENT - math.frexp(extent)[1], _LARGEST_EXPONENT)
        self._factor = math.ldexp(1, self._exponent)
        self._extent = extent * self._factor

        self.weights = np.ones(len(data))
        self._weight_exponent = 0
        if weights is not None:
            mass = numbers("weights", weights, 1).astype(np.float64, copy=False)
            lightest, heaviest = column_range("weights", mass[:, None])[:, 0]
            if len(mass) != len(data) or lightest < 0 or heaviest == 0:
                raise UsageError(
                    "weights must be one for each point, none negative and not all zero"
                )
            self._weight_exponent = 1 - math.frexp(heaviest)[1]
            self.weights = np.ldexp(mass, self._weight_exponent)
        #: Which points were given any weight, however little; None if all were.
        self.weighty = None if weights is None else mass > 0

    def _for_kernels(self) -> Rows:
        return Rows(self.data, self.weights, self._extent, self._origin, self._factor)

    def at(self, chosen: I64Array | slice | int) -> F64Array:
        return self.into(self.data[chosen])

    def into(self, array: Coordinates) -> F64Array:
        shifted: F64Array = np.subtract(array, self._origin, dtype=np.float64)
        shifted *= self._factor
        return shifted

    def out_of(self, array: F64Array) -> F64Array:
        original: F64Array = np.ldexp(array, -self._exponent) + self._origin
        return original

    def wcss(self, error: float) -> float:
        """A weighted sum of squares within the frame, in the caller's units."""
        try:
            return math.ldexp(error, -2 * self._exponent - self._weight_exponent)
        except OverflowError:
            message = "the sum of squares overflows; scale the points or weights down"
            raise UsageError(message) from None
