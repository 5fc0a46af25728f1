"""Settings, header and format, resolved into the one value that every later stage follows."""

from dataclasses import replace
from typing import Literal, NamedTuple

from kmquant.analysis.drawn import SOUND
from kmquant.errors import KmquantError
from kmquant.formats.header import SEQUENCE, Header
from kmquant.formats.registry import FORMATS, Format
from kmquant.formats.writing import Original
from kmquant.model import OPAQUE
from kmquant.palette.entries import Palette
from kmquant.recipe import Recipe
from kmquant.settings import DEFAULT_FLOOR, Settings

#: Which pixels become opaque, while the rest become transparent: none (alpha is kept), those at
#: least half opaque, those visible at all, or those over half as opaque as the most opaque.
AlphaCut = Literal["none", "half", "visible", "strong"]


class Plan(NamedTuple):
    """Every decision that can be made before the pixels are read."""

    settings: Settings
    header: Header
    format: Format
    recipe: Recipe  # what the settings ask for; a search may try others around it
    srgb: bool  # whether the picture is converted to sRGB before it is quantized
    alpha_cut: AlphaCut
    floor: float | None = None  # the least score that a lossy result may have
    for_source: bool = False  # the result stands in for its source, where nobody will look at it
    shared: Palette | None = None  # designed for several pictures together
    original: Original | None = None  # the file that the result will replace
    by_scenes: bool = False  # whether each scene of an animation gets a palette of its own

    @property
    def animated(self) -> bool:
        return self.header.frames > 1


def require_still(frames: int, what: str) -> None:
    """Refuse more than one frame, since `what` cannot hold them."""
    if frames > 1:
        raise KmquantError(f"{what} cannot hold an animation; --first-frame takes a still")


def _leeway(quality: float | None) -> float:
    """How far drawn things may change colour at this quality: more, below 70."""
    return SOUND if quality is None else SOUND * (1 + max(70 - quality, 0) / 40)


def make_plan(
    settings: Settings,
    header: Header,
    format: Format,
    *,
    shared: Palette | None = None,
    srgb: bool = False,
    for_source: bool = False,
) -> Plan:
    """The plan for writing the picture with this `header` as `format`.

    With `shared`, the picture is mapped to that palette. `srgb` insists on sRGB colours, as they
    are anyway wherever a user names colours or pictures share them.
    `for_source` sets a floor, unless the settings say what the user wants.
    """
    if not format.animation:
        require_still(header.frames, f".{format.name}")
    given_alphas = {alpha for *_, alpha in settings.palette}
    binary = format.alpha == "binary" or (given_alphas and given_alphas <= {0, OPAQUE})
    floor, recipe = settings.min_quality, Recipe.of(settings, format.coder)
    if floor is None and for_source and settings.k is None and not settings.has_target:
        floor = DEFAULT_FLOOR
    if settings.has_target or (floor is not None and not recipe.auto):
        recipe = recipe._replace(leeway=_leeway(settings.quality if floor is None else floor))
    srgb |= header.kind == SEQUENCE  # each of its files may have tags of its own
    return Plan(
        settings,
        header,
        format,
        recipe,
        srgb=srgb or bool(settings.palette or settings.keep or settings.bits) or shared is not None,
        alpha_cut="half" if binary else "none",
        floor=floor,
        for_source=for_source,
        shared=shared,
        by_scenes=bool(header.frames > 1 and format.animation and format.animation.scenes),
    )


def plan_rewrite(settings: Settings, header: Header, original: Original) -> Plan:
    """The plan for replacing a PNG or GIF, which keeps its format and whatever tags it has."""
    format = FORMATS[header.kind.lower()]._replace(color_tags=True)
    return make_plan(settings, header, format, for_source=True)._replace(original=original)


def plan_view(settings: Settings, header: Header, alpha_cut: AlphaCut = "none") -> Plan:
    """The plan for showing a picture's colours to a user, who reads them as sRGB."""
    return make_plan(settings, header, FORMATS["png"], srgb=True)._replace(alpha_cut=alpha_cut)


def with_settings(plan: Plan, **changes: object) -> Plan:
    """The plan with other settings for the stages that follow preparation."""
    settings = replace(plan.settings, **changes)  # type: ignore[arg-type]
    return plan._replace(settings=settings, recipe=Recipe.of(settings, plan.format.coder))
