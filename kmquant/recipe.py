"""The concrete choices that the palette and dither stages follow for one candidate."""

from typing import Literal, NamedTuple

import numpy as np

from kmquant import tuning
from kmquant.color import space as spaces
from kmquant.settings import FEW_COLORS, MAX_COLORS, Dither, Effort, Settings

#: The keys of `dither.remap.FUNCTIONS`.
DitherFunction = Literal["nearest", "poster", "pens", "diffused", "ordered", "priced"]


class Dithering(NamedTuple):
    """A way from pixels to indices. Other code asks what it does, and never what it is called."""

    function: DitherFunction
    priced: bool = False  # it trades error for bytes, and spares flat areas
    speckles: bool = False  # it keeps tone everywhere, so the worst spot is not held

    @property
    def mixes(self) -> bool:
        """Whether it mixes entries to make the colours between them."""
        return self.priced or self.speckles


NO_DITHER = Dithering("nearest")
_POSTER = Dithering("poster")
_PENS = Dithering("pens")
_DIFFUSION = Dithering("diffused", speckles=True)
#: What each value of `--dither` asks for. `Recipe.dither` is the row that a picture gets.
DITHERS: dict[Dither, Dithering] = {
    "auto": Dithering("priced", priced=True),
    "none": NO_DITHER,
    "diffusion": _DIFFUSION,
    "ordered": Dithering("ordered", speckles=True),
}


class Budget(NamedTuple):
    """How hard each stage tries."""

    bins: int  # of the histogram that the palette is polished on; fewer below 32 colours
    search_bins: int  # for each colour, of the histogram that it is searched on
    rounds: int  # of local search
    steps: int  # of Lloyd's iteration, in each round and in the polish
    refits: int  # rounds of dithering and refitting that design a palette for a plain dither
    probes: int = 0  # earlier runs that the dither considers copying
    followed: int = 0  # how many of the best it follows to their end; 0 is the quick dither


# Dither repays much of a palette's error, so a dithered picture gains less from the search.
_UNDITHERED: dict[Effort, Budget] = {
    "fast": Budget(bins=1 << 14, search_bins=32, rounds=1, steps=3, refits=2),
    "default": Budget(bins=1 << 16, search_bins=96, rounds=14, steps=5, refits=6),
    "best": Budget(bins=1 << 18, search_bins=256, rounds=40, steps=8, refits=12),
}
_POSTERS: dict[Effort, Budget] = {
    "fast": Budget(bins=1 << 13, search_bins=32, rounds=1, steps=3, refits=0),
    "default": Budget(bins=1 << 14, search_bins=96, rounds=8, steps=4, refits=0),
    "best": Budget(bins=1 << 16, search_bins=256, rounds=40, steps=8, refits=0),
}
_DITHERED: dict[Effort, Budget] = {
    "fast": Budget(bins=1 << 13, search_bins=32, rounds=0, steps=1, refits=1),
    "default": Budget(
        bins=1 << 14, search_bins=16, rounds=0, steps=3, refits=6, probes=8, followed=2
    ),
    "best": Budget(
        bins=1 << 17, search_bins=128, rounds=20, steps=6, refits=12, probes=32, followed=12
    ),
}


class Recipe(NamedTuple):
    """One way to quantize. A search tries several, which `pipeline/ladders.py` lists."""

    settings: Settings
    k: int
    perceptual: bool  # the palette is large or dithered, and is designed in the perceptual space
    coder: str = "deflate"  # what will compress the indices, and so prices the dither
    rate_weight: float = 1.0  # scales the error that the dither trades for a byte; 0 trades none
    dither_share: float = 1.0  # of the dither that the settings ask for
    auto: bool = False  # whether to stop short of k colours once more would not show
    leeway: float | None = None  # scales how far drawn things may change colour; None is no limit
    most: int = MAX_COLORS  # entries in all, with those that keeping drawn things adds beyond k
    finer: int = 1  # multiplies the bins that the palette is searched on
    moving: bool = False  # whether it is for the frames of an animation
    rendered: bool = False  # whether it is for a drawing that has no noise
    slack: int = 0  # the levels by which a drawn pixel may always move; 0 unless there is noise

    @classmethod
    def of(cls, settings: Settings, coder: str = "deflate") -> "Recipe":
        """The recipe that the settings ask for, when `coder` will compress the indices."""
        dithered = DITHERS[settings.dither].speckles and settings.dither_strength > 0
        designed = settings.tune == "visual" and not (settings.palette or settings.scan)
        perceptual = designed and (settings.most_colors > FEW_COLORS or dithered)
        auto = perceptual and settings.k is None
        most = settings.most_colors
        return cls(
            settings, most, perceptual, coder, auto=auto, leeway=1 if auto else None, most=most
        )

    @property
    def visual(self) -> bool:
        return self.settings.tune == "visual" and not self.settings.scan

    @property
    def dither_strength(self) -> float:
        return self.settings.dither_strength * self.dither_share

    @property
    def smooths_grain(self) -> bool:
        """Whether a drawing's faint grain is given up for bytes."""
        return (
            self.perceptual and self.dither.priced and self.rate_weight > tuning.Grain.kept_at_price
        )

    @property
    def poster(self) -> bool:
        """Whether it makes flat regions of a few colours that are chosen for the eye."""
        return self.dither is _POSTER

    @property
    def poster_chroma(self) -> float:
        """How much hue counts in a poster, as a share of the most that it does."""
        by_size = float(np.interp(self.k, tuning.Poster.sizes, tuning.Poster.chroma_by_size))
        return min(by_size, tuning.Poster.rendered_chroma) if self.rendered else by_size

    @property
    def space(self) -> spaces.Space:
        """Where distances are measured."""
        if self.perceptual and max(self.settings.bits or [8]) <= tuning.Space.coarse_bits:
            return spaces.perceptual(tuning.Space.coarse_chroma)
        if self.perceptual:
            return spaces.perceptual(tuning.Space.moving_chroma if self.moving else 1)
        if self.poster:
            return spaces.poster(self.poster_chroma)
        given = self.settings.palette and (self.visual or self.dither.mixes)
        return spaces.LUMA if given else spaces.RGB

    @property
    def budget(self) -> Budget:
        if self.poster:
            return _POSTERS[self.settings.effort]
        budget = (_DITHERED if self.perceptual else _UNDITHERED)[self.settings.effort]
        bins = max(budget.bins >> 2, budget.bins * self.settings.most_colors >> 5)
        return budget._replace(bins=min(budget.bins, bins))

    @property
    def dither(self) -> Dithering:
        settings = self.settings
        if settings.scan:
            return _PENS
        may_dither = settings.dither_strength > 0 and not settings.min_area
        asked = DITHERS[settings.dither] if may_dither else NO_DITHER
        # Prices need a palette that was designed for the picture, in the perceptual space.
        if asked.speckles or self.perceptual:
            return asked
        if not self.visual:
            return NO_DITHER
        if settings.palette:
            return _DIFFUSION if asked.priced else NO_DITHER
        return _POSTER
