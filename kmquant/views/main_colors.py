"""The main colours of some pictures, and their shares."""

import numpy as np

from kmquant import tuning
from kmquant.analysis.flats import FlatAreas
from kmquant.analysis.stats import ColorStats
from kmquant.clustering.points import Points
from kmquant.errors import KmquantError
from kmquant.formats.header import Header
from kmquant.model import I64Array, U8Array, unpack
from kmquant.palette.design import design
from kmquant.pipeline import shared
from kmquant.pipeline.plan import plan_view
from kmquant.recipe import Recipe
from kmquant.settings import Settings
from kmquant.spool import Data


def _first_of_each(colors: U8Array) -> I64Array:
    """For each of N x 4 colours, the number of the first that is the same ink."""
    same = (
        abs(colors[:, None].astype(np.int16) - colors).max(axis=2, initial=0)
        <= tuning.Inks.same_ink
    )
    firsts = np.arange(len(colors))
    for number in range(len(colors)):
        firsts[number] = (same[number] & (firsts == np.arange(len(colors)))).argmax()
    return firsts


def measure(data: Data, header: Header, settings: Settings) -> ColorStats:
    """The colours of a file's more opaque pixels: a faint shadow is no main colour."""
    return shared.measure(data, header, plan_view(settings, header, "strong"))


def main_colors(whole: ColorStats, settings: Settings) -> tuple[U8Array, list[float]]:
    """Up to k opaque colours, the most used first, and the share of the pixels that each takes."""
    bins = whole.visible
    recipe = Recipe.of(settings)._replace(rendered=whole.rendered)
    if len(bins.keys) == 0:
        raise KmquantError("every pixel is transparent")
    exact = None if whole.colors is None else whole.colors[whole.colors != 0]
    flats = whole.flats
    kinds = _first_of_each(unpack(flats.keys))
    flats = FlatAreas.tally(flats.keys[kinds], flats.areas)
    colors = design(
        ColorStats(bins, flats, exact, rendered=whole.rendered, slack=whole.slack), recipe
    ).colors
    points = Points(recipe.space.mean_points(bins.means), bins.counts.astype(np.float64))
    counts = points.assign(recipe.space.points(colors)).weights
    order = np.argsort(-counts, kind="stable")
    if recipe.visual:  # shades that nobody could tell apart are listed as the most used of them
        colors = colors[order]
        counts = np.bincount(_first_of_each(colors), counts[order]).astype(np.float64)
        order = np.argsort(-counts, kind="stable")
    order = order[: np.count_nonzero(counts)]
    return colors[order], (counts[order] / counts.sum()).tolist()
