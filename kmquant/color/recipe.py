"""Turns settings into the concrete choices that the stages follow."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from kmquant.color import space as spaces
from kmquant.settings import FEW_COLORS, Effort, Settings

Method = Literal["none", "thrifty", "diffusion", "ordered"]


class Work(NamedTuple):
    """How hard each stage tries."""

    bins: int  # of the histogram that the palette is polished on; fewer below 32 colours
    search_bins: int  # for each colour, of the histogram that it is searched on
    rounds: int  # of local search
    steps: int  # of Lloyd's iteration, in each round and in the polish
    probes: int  # earlier runs that the dither considers copying
    followed: int  # how many of the best it follows to their end; 0 is the quick dither


# Dither repays much of a palette's error, so a dithered picture gains less from the search.
_FLAT: dict[Effort, Work] = {
    "fast": Work(1 << 14, 32, 1, 3, 0, 0),
    "default": Work(1 << 16, 96, 14, 5, 0, 0),
    "best": Work(1 << 18, 256, 40, 8, 0, 0),
}
_DITHERED: dict[Effort, Work] = {
    "fast": Work(1 << 13, 32, 0, 1, 0, 0),
    "default": Work(1 << 15, 16, 2, 3, 8, 2),
    "best": Work(1 << 17, 128, 20, 6, 32, 12),
}


@dataclass(frozen=True)
class Recipe:
    """`thrift` scales the error that the dither will trade for a byte; 0 trades none."""

    settings: Settings
    k: int
    perceptual: bool
    thrift: float = 1.0

    @classmethod
    def of(cls, settings: Settings) -> "Recipe":
        # With few colours a perceptual space spends them on lightness, and the picture looks dull.
        perceptual = settings.tune == "visual" and settings.k > FEW_COLORS and not settings.palette
        return cls(settings, settings.k, perceptual)

    @property
    def visual(self) -> bool:
        return self.settings.tune == "visual"

    @property
    def space(self) -> spaces.Space:
        return spaces.PERCEPTUAL if self.perceptual else spaces.RGB

    @property
    def work(self) -> Work:
        work = (_DITHERED if self.perceptual else _FLAT)[self.settings.effort]
        return work._replace(
            bins=min(work.bins, max(work.bins >> 2, work.bins * self.settings.k >> 5))
        )

    @property
    def method(self) -> Method:
        settings = self.settings
        if settings.dither_strength == 0:
            return "none"
        if settings.dither != "auto":
            return settings.dither
        if self.visual and settings.palette:
            return "diffusion"
        return "thrifty" if self.perceptual else "none"
