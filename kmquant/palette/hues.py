"""Weights by which a small area of a hue of its own can win an entry."""

import numpy as np

from kmquant import tuning
from kmquant.model import F64Array


def favoring_rare_hues(coordinates: F64Array, weights: F64Array, cell: float) -> F64Array:
    """The N `weights` of N x 3 points, raised where few others have the same two opponent axes.

    Least squares spends entries on area, and so on many shades of a sky. People name hues. All
    greys share one hue, so a white glint or a black border gains nothing. The sum stays the same.
    """
    cells = np.rint(coordinates[:, 1:] / cell).astype(np.int64)
    rows, columns = (cells - cells.min(axis=0)).T
    down = rows.max() + 1
    across = columns.max() + 1
    shares = np.bincount(rows * across + columns, weights, down * across) / weights.sum()
    # A blur keeps the weights from jumping at the sides of cells.
    shares = np.pad(shares.reshape(down, across), 1)
    shares = (shares[:-2] + 2 * shares[1:-1] + shares[2:]) / 4
    shares = (shares[:, :-2] + 2 * shares[:, 1:-1] + shares[:, 2:]) / 4
    # The power is -3/16. It is made of square roots, as `pow` varies by CPU.
    fourth_roots = np.sqrt(np.sqrt(shares + tuning.Poster.rarest_hue))
    boosts = np.sqrt(np.sqrt(fourth_roots)) / fourth_roots
    raised = weights * boosts[rows, columns]
    return np.asarray(raised * (weights.sum() / raised.sum()))
