"""The judge: holds candidates to their source, and picks the one that the user asked for."""

from collections.abc import Iterable, Iterator

from kmquant.analysis.drawn import SOUND, limits
from kmquant.color.profiles import in_srgb
from kmquant.errors import KmquantError, TargetError
from kmquant.lazy import lazy
from kmquant.metrics.verdict import Reference, spot_error
from kmquant.model import Picture
from kmquant.pipeline.candidates import Candidate
from kmquant.pipeline.renderer import Renderer
from kmquant.pipeline.scoring import in_batches

#: To meet a size, drawn things may move three times as far. Beyond that, inks would merge.
LEEWAY_FOR_SIZE = 3 * SOUND
#: A source is kept ready for scoring, from one candidate to the next, up to this many pixels.
_READY_PIXELS = 3_000_000


class Judge:
    """Weighs the candidates of one renderer.

    A score is a mean, which hides a small thing gone wrong. So a candidate must also hold its
    worst spot: text, lines and flat areas stay within their tolerance of their colour.
    """

    def __init__(self, renderer: Renderer) -> None:
        self._renderer, self._plan = renderer, renderer.plan
        settings = self._plan.settings
        wanted = [value for value in (settings.quality, self._plan.floor) if value is not None]
        #: The least score that passes, if any is asked for.
        self.quality = max(wanted, default=None)
        self._scores: dict[Candidate, float] = {}
        self._spots: dict[Candidate, float] = {}
        self._references: dict[int, Reference] = {}

    @lazy
    def has_drawing(self) -> bool:
        """Whether there is any worst spot to hold."""
        return any(analysis.visibility is not None for analysis in self._renderer.analyses)

    def _reference(self, number: int, source: Picture) -> Reference:
        if reference := self._references.get(number):
            return reference
        try:
            reference = Reference(in_srgb(source).frames)
        except KmquantError as error:
            raise TargetError("quality cannot be measured in HDR or unusual colour") from error
        if number == 0 or (number + 1) * source.frames[..., 0].size <= _READY_PIXELS:
            self._references[number] = reference
        return reference

    def _pairs(self, candidate: Candidate) -> Iterator[tuple[Picture, Picture]]:
        """Each frame of the source and of the candidate. A whole pass also finds its worst spot."""
        worst, allowed = 0.0, limits(self._plan.settings.tuning, SOUND)
        for analysis, image in zip(self._renderer.analyses, candidate.images, strict=True):
            picture, visibility, shown = analysis.picture, analysis.visibility, image.shown()
            if visibility is not None and candidate not in self._spots:
                source = (picture if image.tags == picture.tags else in_srgb(picture)).frames
                worst = max(worst, spot_error(source[0], shown.frames[0], visibility, allowed))
            yield picture, shown
        self._spots.setdefault(candidate, worst)

    def score(self, candidate: Candidate) -> float:
        """The candidate's worst SSIMULACRA2 score, over all frames and grounds."""
        if candidate.request.measures.error == 0:
            return 100.0
        if candidate not in self._scores:
            self._scores[candidate] = min(
                self._reference(number, source).score(in_srgb(result).frames)
                for number, source, result in in_batches(self._pairs(candidate))
            )
        return self._scores[candidate]

    def spot(self, candidate: Candidate) -> float:
        """The most that anything drawn has changed colour, in multiples of its tolerance."""
        if candidate not in self._spots and self.has_drawing:
            for _ in self._pairs(candidate):
                pass
        return self._spots.get(candidate, 0)

    def holds(self, candidate: Candidate, leeway: float | None = None) -> bool:
        """Whether the worst spot is within the plan's leeway, or the one given."""
        plan, settings = self._plan, self._plan.settings
        leeway = leeway or plan.recipe.leeway
        if not leeway or settings.palette or settings.dither in ("diffusion", "ordered"):
            return True  # the user has asked for other colours, or for speckles
        if self.spot(candidate) <= max(leeway / SOUND, 1):
            return True
        # Where even all the colours allowed cannot hold it, as close as they come is enough,
        # unless the source itself can be had instead.
        has_fallback = plan.for_source and settings.k is None and not settings.has_target
        return not has_fallback and self.spot(candidate) <= self.spot(self._renderer.plain)

    def passes(self, candidate: Candidate) -> bool:
        """Whether the candidate reaches the quality, and holds its worst spot."""
        return self.quality is None or (
            self.holds(candidate) and self.score(candidate) >= self.quality
        )

    def _fitting(self, offered: list[Candidate], budget: int) -> Candidate:
        for leeway in (None, LEEWAY_FOR_SIZE):
            for one in offered:
                if len(one.data) <= budget and self.holds(one, leeway):
                    return one
        sound = [one for one in offered if self.holds(one, LEEWAY_FOR_SIZE)] or offered
        least = min(len(one.data) for one in sound)
        what = "size that keeps its colours apart" if self.has_drawing else "size"
        raise TargetError(
            f"nothing fits in {budget:,} bytes; the smallest {what} is {least:,} bytes"
        )

    def pick(self, candidates: Iterable[Candidate]) -> Candidate:
        """The winner among candidates that come best-looking first.

        For a size it is the first that fits, and otherwise the smallest that passes. Raises
        `TargetError` if there is none.
        """
        offered, budget = [*candidates], self._plan.settings.max_bytes
        if budget is not None:
            offered = [self._fitting(offered, budget)]
        if self.quality is None:
            return offered[0]
        if budget is None:
            passing = [one for one in offered if self.passes(one)]
        else:
            passing = [one for one in offered if self.score(one) >= self.quality]
        if not passing:
            most = max(map(self.score, offered))
            why = (
                "text or lines would change colour"
                if most >= self.quality
                else f"the best score is {most:.2f}"
            )
            raise TargetError(f"quality {self.quality:g} is out of reach; {why}")
        best = min(passing, key=lambda one: len(one.data)) if len(passing) > 1 else passing[0]
        return best.scored(self.score(best))
