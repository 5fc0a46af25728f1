"""One palette for several pictures: each is measured alone, and the measurements are joined."""

from collections.abc import Iterable
from functools import reduce

from kmquant.analysis.stats import ColorStats
from kmquant.formats import reading
from kmquant.formats.header import Header
from kmquant.formats.registry import Format
from kmquant.palette.entries import Palette
from kmquant.pipeline.plan import Plan, make_plan
from kmquant.pipeline.renderer import Renderer
from kmquant.pipeline.still import palette_for
from kmquant.recipe import Recipe
from kmquant.settings import Settings
from kmquant.spool import Data


def measure(data: Data, header: Header, plan: Plan) -> ColorStats:
    """The colour statistics of the file `data`, once it is prepared as `plan` says."""
    return Renderer(reading.pictures(data, header), plan._replace(by_scenes=False), 0).stats


def measure_part(data: Data, header: Header, settings: Settings, format: Format) -> ColorStats:
    """One file's part in a palette that several will share when written as `format`."""
    return measure(data, header, make_plan(settings, header, format, srgb=True))


def joined(parts: Iterable[ColorStats], settings: Settings) -> ColorStats | None:
    """The statistics of all the parts, of which one is held at a time; None if there are none."""
    recipe = Recipe.of(settings)
    rest = iter(parts)
    first = next(rest, None)
    return first and reduce(lambda whole, part: whole.joined(part, recipe), rest, first)


def shared_palette(
    parts: Iterable[ColorStats], settings: Settings, format: Format
) -> Palette | None:
    """The palette for the results of `measure_part`; None if there are none."""
    whole = joined(parts, settings)
    return None if whole is None else palette_for(whole, Recipe.of(settings, format.coder), format)
