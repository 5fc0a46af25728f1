"""What a result has to achieve. Only this module asks what the user said they want."""

from typing import Literal, NamedTuple

from kmquant.analysis.drawn import INK_LEEWAY
from kmquant.settings import DEFAULT_FLOOR, Settings

#: What becomes of a source that no result beats: nothing, so the input fails; it is handed on
#: without its metadata; or it stays where it is.
Fallback = Literal["none", "handed on", "left alone"]
#: What to look for: the settings' own result, unless it misses the score; the smallest that reaches
#: the score; the best that fits the budget; or one that changes no sample.
Aim = Literal["as set", "smallest", "best fit", "exact"]

#: To meet a size, drawn things may move three times as far. Beyond that, inks would merge.
LEEWAY_FOR_SIZE = 3 * INK_LEEWAY


class Goal(NamedTuple):
    """All that the judge and the searches need to know of the user's wishes."""

    aim: Aim
    score: float | None  # the least SSIMULACRA2 score
    leeway: float | None  # how far drawn things may change colour, if not as the recipe has it
    budget: int | None  # in bytes
    fallback: Fallback
    indexed: bool  # whether the user gave a number of colours, and so wants a palette
    #: Whether the user named no colours, score or size, and the source could stay as it is. Then
    #: no loss is excused for being the best that could be done.
    unasked: bool
    #: Whether a source that does not look like a picture may be data, whose samples have to stay.
    suspects_data: bool

    @property
    def guards_data(self) -> bool:
        """Whether such a source gets no lossy result."""
        return self.fallback != "none" and self.suspects_data

    @property
    def offers_lossless(self) -> bool:
        """Whether the source's own samples, recompressed, compete with the lossy results."""
        return self.fallback != "none" and not self.indexed and self.budget is None


def goal_for(settings: Settings, fallback: Fallback = "none") -> Goal:
    """The goal of these settings. A result that may stand in for its source has a floor."""
    indexed = settings.k is not None
    floor = settings.min_quality
    stands_in = fallback != "none"
    if floor is None and stands_in and not indexed and settings.quality is None:
        floor = DEFAULT_FLOOR
    score = max((each for each in (settings.quality, floor) if each is not None), default=None)
    leeway = None if score is None else INK_LEEWAY * (1 + max(70 - score, 0) / 40)
    aim: Aim = "as set"
    if settings.lossless:
        aim = "exact"
    elif settings.max_bytes is not None:
        aim = "best fit"
        leeway = INK_LEEWAY  # a low floor is no reason to let inks stray
    elif settings.quality is not None:
        aim = "smallest"
    unasked = stands_in and not indexed and aim == "as set"
    suspects_data = not (indexed or settings.pictures)
    return Goal(aim, score, leeway, settings.max_bytes, fallback, indexed, unasked, suspects_data)
