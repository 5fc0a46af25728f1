"""How many pens there are, and what each is like."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kmquant import tuning
from kmquant.analysis.filters import cut_by_grid, numbered, summed_within, sums_by_group, where
from kmquant.analysis.scan.labels import crossing_among, labelled
from kmquant.clustering.points import Points
from kmquant.clustering.start import cluster
from kmquant.color.pens import greyest_between, places
from kmquant.model import F64Array, I64Array, U8Array

_MOST_PENS = 16


class Marks(NamedTuple):
    """Strokes or tints, by cell."""

    cover: U8Array  # how much of the cell they cover, to 255
    strength: U8Array  # the darkness at their middle
    seen: U8Array  # RGB
    ground: U8Array  # and what that would be without them


class Pens(NamedTuple):
    """All but the first have a row for each pen."""

    labels: U8Array  # by cell: its pen, from 1, or 0 where there is no mark
    taken: F64Array  # the shares of the RGB light that it takes from a cell
    strength: F64Array  # its darkness, to 1


def _means(groups: NDArray[Any], values: F64Array, weights: F64Array) -> F64Array:
    """For each group, the weighted mean of its rows of `values`."""
    sums = sums_by_group(groups, values * weights[:, None])
    return np.asarray(sums / np.bincount(groups, weights)[:, None])


def _taken(marks: Marks, at: I64Array) -> F64Array:
    """N x 3: the light that marks take about each cell. Fringes on their two sides cancel out."""
    is_marked = marks.cover > 0
    nothing = np.zeros_like(marks.seen)
    ground, seen = (
        summed_within(where(is_marked, colors, nothing), 1).reshape(-1, 3).take(at, axis=0)
        for colors in (marks.ground, marks.seen)
    )
    lacking = ground - seen
    light = np.maximum(ground, tuning.Paper.dimmest)
    # A JPEG may give a thin black stroke the colour of its ground: each channel then lacks alike.
    return greyest_between(lacking / light, lacking / light.mean(axis=1, keepdims=True))


def _separations(points: F64Array, weights: F64Array, group: I64Array) -> F64Array:
    """For each two groups, their distance over the sum of their spreads along it."""
    centres = _means(group, points, weights)
    offsets = points - centres[group]
    products = (offsets[:, :, None] * offsets[:, None, :]).reshape(len(points), -1)
    covariances = _means(group, products, weights).reshape(-1, 1, 3, 3)
    steps = centres - centres[:, None]
    squares = np.maximum(np.square(steps).sum(axis=2), 1e-18)
    variances = (steps[..., :, None] * covariances * steps[..., None, :]).sum(axis=(2, 3)) / squares
    least = tuning.PenColors.alike / tuning.Pens.apart / 2
    spreads = np.sqrt(np.maximum(variances, 0) + least * least)
    spreads = np.minimum(spreads, 2 * least)  # or a third pen could bridge two
    return np.asarray(np.sqrt(squares) / (spreads + spreads.T))


def _grouped(points: F64Array, weights: F64Array) -> I64Array:
    """A group for each point: too many clusters, joined until a gap lies between any two."""
    weighted = Points(points, weights)
    group = weighted.assign(cluster(weighted, _MOST_PENS, rounds=1)).labels.astype(np.int64)
    while True:
        _, group = np.unique(group, return_inverse=True)
        apart = _separations(points, weights, group)
        np.fill_diagonal(apart, np.inf)
        if apart.min() >= tuning.Pens.apart:
            return group
        first, second = np.unravel_index(apart.argmin(), apart.shape)
        group[group == second] = first


def find_pens(marks: Marks, main_darkness: int) -> Pens:
    """The pens that made these marks. They are found from pieces, as one cell says too little."""
    is_marked = marks.cover > 0
    at = np.flatnonzero(is_marked)
    if len(at) == 0:
        return Pens(np.zeros_like(marks.cover), np.zeros((0, 3)), np.zeros(0))
    cover = marks.cover.take(at) / 255
    inks = np.column_stack([_taken(marks, at), marks.strength.take(at) / 255])
    points = places(inks[:, :3], inks[:, 3])

    piece, _ = cut_by_grid(
        numbered(is_marked)[0].take(at), at, is_marked.shape[1], tuning.Pens.piece
    )
    piece_inks = _means(piece, inks, cover)
    strength = piece_inks[:, 3]
    piece_points = places(piece_inks[:, :3], strength)
    variance = _means(piece, np.square(points - piece_points[piece]), cover).sum(axis=1)
    weights = np.bincount(piece, cover) * strength / np.square(1 + variance / tuning.Pens.pure**2)

    group = _grouped(piece_points, weights)
    # A few faint specks, or the fringe of a desk, make no pen of their own.
    worth = np.bincount(group, weights * np.square(np.minimum(strength * 255 / main_darkness, 1)))
    kept = np.argsort(-worth, kind="stable")[
        : max(np.count_nonzero(worth >= tuning.Pens.least_pen), 1)
    ]
    centres, pens = (_means(group, values, weights)[kept] for values in (piece_points, piece_inks))
    while True:
        labels = labelled(marks.cover, at, points, centres)
        crossing = crossing_among(labels, len(centres))
        if crossing is None:
            return Pens(labels, pens[:, :3], pens[:, 3])
        centres = np.delete(centres, crossing, axis=0)
        pens = np.delete(pens, crossing, axis=0)
