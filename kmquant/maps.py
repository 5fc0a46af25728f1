"""Small maps of a picture, with a flag or a number from 0 up for each of its tiles or cells."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Value = TypeVar("Value", np.bool_, np.float32)


def grown(values: NDArray[Value], *, down: int = 0, across: int = 0) -> NDArray[Value]:
    """For each place, the greatest of those up to so many above or below it, and beside it."""
    height, width = values.shape
    # With a margin of zeros at each row's end, one long line holds them all, which is far quicker.
    wide = np.zeros((height, width + across), values.dtype)
    wide[:, :width] = values
    line = wide.reshape(-1)
    for gap, steps in ((width + across, down), (1, across)):
        before = line.copy() if steps else line
        for step in range(gap, gap * steps + 1, gap):
            np.maximum(line[step:], before[:-step], out=line[step:])
            np.maximum(line[:-step], before[step:], out=line[:-step])
    return np.ascontiguousarray(wide[:, :width])


def pooled(values: NDArray[Value]) -> NDArray[Value]:
    """The greatest of each 2 x 2 places."""
    for _ in range(2):  # down the columns, and then along the rows
        pairs = values[::2].copy(order="K")
        whole = pairs[: len(values) // 2]
        np.maximum(whole, values[1::2], out=whole)
        values = pairs.T
    return values
