"""What least squares gives away but people notice: stray hues, and accents."""

import numpy as np

from kmquant import tuning
from kmquant.analysis.histogram import Histogram
from kmquant.clustering.lloyd import relax
from kmquant.clustering.points import Points, squared_distances
from kmquant.clustering.search import local_search, remove_cheapest
from kmquant.color.space import RGB, Space
from kmquant.model import F64Array
from kmquant.recipe import Recipe


def favor_stray_hues(points: Points, centres: F64Array, pinned: int, recipe: Recipe) -> F64Array:
    """As many centres, with some moved to the perceptual `points` whose hue was served worst.

    Least squares weighs a colour by its area, so it gives green eyes the olive of their
    surroundings. A dither repays an error of lightness, but cannot mix a hue that lies outside the
    palette. So the search goes on for a round, with weights that rise steeply with that error.
    """
    found = points.assign(centres)
    _, red_green, blue_yellow = (points.coordinates - centres[found.labels]).T
    usual = found.error / points.weights.sum() + tuning.Prices.invisible_error
    strayed = (np.square(red_green) + np.square(blue_yellow)) / (tuning.Accents.stray_hue * usual)
    favored = Points(points.coordinates, points.weights * (1 + np.square(strayed)), in_order=True)
    return local_search(favored, centres, rounds=1, steps=2, pinned=pinned)


def _find_accents(
    points: Points, bins: Histogram, centres: F64Array, space: Space, most: int
) -> F64Array:
    """The means of small groups of pixels that no centre comes close to, the furthest first.

    Closeness is judged in RGB, since the perceptual space puts vivid yellow near pale yellow.
    """
    colors = RGB.mean_points(bins.means)
    labels = points.assign(centres).labels
    entries = RGB.points(space.colors(centres)).T.take(labels, axis=1)
    errors = np.square(colors.T - entries).sum(axis=0)
    far = errors > tuning.Accents.distance**2
    strays = colors[far]
    places = points.coordinates[far]
    sizes = bins.counts[far]
    errors = errors[far]
    accents: list[F64Array] = []
    for _ in range(8 * most):
        if len(accents) == most or not sizes.any():
            break
        seed = (np.minimum(sizes, 2) * errors).argmax()
        from_seed = squared_distances(strays, strays[seed])
        group = sizes * (from_seed < errors / 4)
        if group.sum() >= tuning.Accents.least_pixels:
            accents.append((places * group[:, None]).sum(axis=0) / group.sum())
            group = sizes * (from_seed < errors)
        sizes = sizes - group
    return np.reshape(accents, (-1, centres.shape[1]))


def rescue_accents(
    points: Points, bins: Histogram, centres: F64Array, pinned: int, recipe: Recipe, spare: int = 0
) -> F64Array:
    """Give accents a centre each: one of `spare` more, or else in place of the least useful."""
    most = min(recipe.k // tuning.Accents.entries_each, (len(centres) - pinned) // 2 + spare)
    if most == 0:
        return centres
    accents = _find_accents(points, bins, centres, recipe.space, most)
    if len(accents) == 0:
        return centres
    # An accent that k-means found by itself is cheap to lose, and must not pay for these.
    found = points.assign(centres, removal=True)
    lone = found.removal_costs > found.weights * (tuning.Accents.distance / 2) ** 2
    lone &= found.weights < found.weights.mean() / 8
    lone = lone[pinned:]
    free = centres[pinned:]
    accents = accents[: spare + np.count_nonzero(~lone)]
    held = np.concatenate([centres[:pinned], accents, free[lone]])
    grown = np.concatenate([held, free[~lone]])
    trimmed = remove_cheapest(points, grown, max(len(accents) - spare, 0), len(held))
    return relax(points, trimmed, 3, len(held))
