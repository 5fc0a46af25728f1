"""Settings, header and format, resolved into the one value that every later stage follows."""

from dataclasses import replace
from typing import Literal, NamedTuple

from kmquant.errors import KmquantError, Skipped, UsageError
from kmquant.formats.header import SEQUENCE, Header
from kmquant.formats.registry import FORMATS, Format
from kmquant.formats.writing import Original
from kmquant.model import OPAQUE
from kmquant.palette.entries import Palette
from kmquant.pipeline.goal import Fallback, Goal, goal_for
from kmquant.recipe import Recipe
from kmquant.settings import PICTURE_EDITS, SPEED_ADVICE, TIME_EDITS, Settings

#: Which pixels become opaque, while the rest become transparent: none (alpha is kept), those at
#: least half opaque, those visible at all, or those over half as opaque as the most opaque.
AlphaCut = Literal["none", "half", "visible", "strong"]
#: What becomes of a picture under alpha 0. It is stuck in a file that is only ever stripped.
HiddenFate = Literal[
    "removed", "crumbs removed", "kept in place", "kept as asked", "kept as data", "stuck"
]


def _names_entries(settings: Settings) -> bool:
    """Whether the settings say what some entries of the palette are to be."""
    return bool(settings.palette or settings.keep or settings.bits or settings.transparent)


class Plan(NamedTuple):
    """Every decision that can be made before the pixels are read."""

    settings: Settings
    header: Header
    format: Format
    recipe: Recipe  # what the settings ask for; a search may try others around it
    goal: Goal
    srgb: bool  # whether the picture is converted to sRGB before it is quantized
    alpha_cut: AlphaCut
    shared: Palette | None = None  # designed for several pictures together
    original: Original | None = None  # the file that the result will replace
    by_scenes: bool = False  # whether each scene of an animation gets a palette of its own
    hidden: HiddenFate | None = None  # set once the pixels are read, if they hide a picture

    @property
    def removes_hidden(self) -> bool:
        """Whether the source hides something that no result may have, not even a lossless one."""
        return self.hidden in ("removed", "crumbs removed")

    @property
    def keeps_hidden(self) -> bool:
        """Whether the colours under alpha 0 stay as they are, however many there are."""
        return self.goal.aim == "exact" or not (self.hidden is None or self.removes_hidden)

    @property
    def animated(self) -> bool:
        return self.header.frames > 1

    @property
    def allows_truecolor(self) -> bool:
        """Whether a score may be reached without a palette: nothing asks for one, or needs one."""
        settings = self.settings
        wants_palette = self.goal.indexed or _names_entries(settings) or settings.min_area
        is_possible = self.format.truecolor and not self.animated and self.shared is None
        return is_possible and self.goal.score is not None and not wants_palette


def require_still(frames: int, what: str) -> None:
    """Refuse more than one frame, since `what` cannot hold them."""
    if frames > 1:
        raise KmquantError(f"{what} cannot hold an animation; --first-frame takes a still")


def is_still(header: Header, settings: Settings) -> bool:
    """Whether the source is a still, and not one frame that the settings take from several."""
    return header.frames == 1 and not (settings.first_frame or settings.is_trimmed)


def make_plan(
    settings: Settings,
    header: Header,
    format: Format,
    *,
    shared: Palette | None = None,
    srgb: bool = False,
    fallback: Fallback = "none",
) -> Plan:
    """The plan for writing the picture with this `header` as `format`.

    With `shared`, the picture is mapped to that palette. `srgb` insists on sRGB colours, as they
    are anyway wherever a user names colours or pictures share them.
    """
    if not format.animation:
        require_still(header.frames, f".{format.name}")
    if settings.speed and is_still(header, settings):
        raise UsageError(f"it is a still: {SPEED_ADVICE}")
    given_alphas = {alpha for *_, alpha in settings.palette}
    has_hard_edges = given_alphas <= {0, OPAQUE} if given_alphas else settings.bits is not None
    binary = format.alpha == "binary" or has_hard_edges
    goal = goal_for(settings, fallback)
    recipe = Recipe.of(settings, format.coder)
    # A recipe that picks its own k is visually lossless, and a floor does not loosen that.
    if goal.leeway and not (recipe.auto and goal.aim == "as set"):
        recipe = recipe._replace(leeway=goal.leeway)
    srgb |= header.kind == SEQUENCE  # each of its files may have tags of its own
    names_colors = _names_entries(settings) or settings.background is not None
    return Plan(
        settings,
        header,
        format,
        recipe,
        goal,
        srgb=srgb or names_colors or shared is not None,
        alpha_cut="half" if binary else "none",
        shared=shared,
        by_scenes=bool(header.frames > 1 and format.animation and format.animation.scenes),
    )


def plan_rewrite(settings: Settings, header: Header, original: Original) -> Plan:
    """The plan for replacing a file, which keeps its format and whatever tags it has.

    Raises `Skipped` for a 16-bit file, unless the user has asked for a loss.
    """
    if header.deep and not settings.asks_for_a_loss:
        raise Skipped("a 16-bit file may be a master or data; -k or --quality reduces it")
    # A kind that we do not write can only be stripped, and then the format plays no part.
    format = FORMATS.get(header.kind.lower(), FORMATS["png"])._replace(color_tags=True)
    return make_plan(settings, header, format, fallback="left alone")._replace(original=original)


def plan_view(settings: Settings, header: Header, alpha_cut: AlphaCut = "none") -> Plan:
    """The plan for showing a picture's colours to a user, who reads them as sRGB."""
    return make_plan(settings, header, FORMATS["png"], srgb=True)._replace(alpha_cut=alpha_cut)


def with_settings(plan: Plan, **changes: object) -> Plan:
    """The plan with other settings for the stages that follow preparation."""
    settings = replace(plan.settings, **changes)  # type: ignore[arg-type]
    return plan._replace(settings=settings, recipe=Recipe.of(settings, plan.format.coder))


def for_prepared(plan: Plan, **changes: object) -> Plan:
    """The plan for pictures that have been prepared already, and so are not edited again."""
    return with_settings(plan, **dict.fromkeys(PICTURE_EDITS + TIME_EDITS) | changes)
