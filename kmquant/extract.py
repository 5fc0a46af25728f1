"""The main colours of some pictures, and their shares."""

import numpy as np

from kmquant.clustering.points import KernelPoints
from kmquant.color.design import design
from kmquant.color.recipe import Recipe
from kmquant.color.survey import Subject, Survey
from kmquant.errors import KmquantError
from kmquant.formats import reading
from kmquant.formats.header import Header
from kmquant.model import Bytes
from kmquant.pipeline import prepare
from kmquant.settings import Settings


def survey(data: bytes, header: Header, settings: Settings) -> Survey:
    """Of pixels over half as opaque as the most opaque: a faint shadow is no main colour."""
    picture = prepare(reading.decode(data, header), settings, "png", srgb=True)
    if picture.has_alpha:
        picture = picture.with_alpha_cut(int(picture.frames[..., 3].max()) // 2 + 1)
    return Subject(picture, Recipe.of(settings)).survey


def main_colors(whole: Survey, settings: Settings) -> tuple[Bytes, list[float]]:
    """Up to k opaque colours, the most used first, and the share of the pixels that each takes."""
    bins, recipe = whole.visible, Recipe.of(settings)
    if len(bins.keys) == 0:
        raise KmquantError("every pixel is transparent")
    exact = None if whole.colors is None else whole.colors[whole.colors != 0]
    colors = design(Survey(bins, whole.flats, exact), recipe).colors
    points = KernelPoints(recipe.space.mean_points(bins.means), bins.counts.astype(np.float64))
    counts = points.assign(recipe.space.points(colors)).weights
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    return colors[order], (counts[order] / counts.sum()).tolist()
