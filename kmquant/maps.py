"""Small maps of a picture, which have a flag or a number for each of its tiles or cells."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Value = TypeVar("Value", np.bool_, np.float32)


def grown(values: NDArray[Value], *, down: int = 0, across: int = 0) -> NDArray[Value]:
    """For each place, the greatest of those up to so many above or below it, and beside it."""
    values = values.copy()
    for lines, steps in ((values, down), (values.T, across)):
        before = lines.copy(order="K") if steps else lines
        for step in range(1, steps + 1):
            np.maximum(lines[step:], before[:-step], out=lines[step:])
            np.maximum(lines[:-step], before[step:], out=lines[:-step])
    return values


def pooled(values: NDArray[Value]) -> NDArray[Value]:
    """The greatest of each 2 x 2 places."""
    for _ in range(2):  # down the columns, and then along the rows
        pairs = values[::2].copy(order="K")
        whole = pairs[: len(values) // 2]
        np.maximum(whole, values[1::2], out=whole)
        values = pairs.T
    return values
