"""The judge: scores candidates against their source, and picks the one that the user asked for."""

from collections.abc import Iterable
from functools import cached_property

from kmquant.color.profiles import in_srgb, to_srgb
from kmquant.errors import TargetError
from kmquant.metrics.ssimulacra2 import Scorer, over
from kmquant.model import Picture, reindexed
from kmquant.pipeline.candidates import Candidate
from kmquant.settings import Settings

_GROUNDS = (128, 26, 230)  # any one ground hides the edges of artwork in its own colour


class Judge:
    """Holds candidates for one picture to the quality or the size that the settings name."""

    def __init__(self, picture: Picture, settings: Settings) -> None:
        self._picture, self._settings = picture, settings
        self._scores: dict[Candidate, float] = {}

    @cached_property
    def _scorers(self) -> dict[tuple[int, int], Scorer]:
        has_alpha = self._picture.has_alpha  # then soft edges, which are fine detail, must count
        return {
            (number, ground): Scorer(over(frame, ground), all_scales=has_alpha)
            for number, frame in enumerate(in_srgb(self._picture).frames)
            for ground in (_GROUNDS if has_alpha else _GROUNDS[:1])
        }

    def score(self, candidate: Candidate) -> float:
        """The candidate's worst SSIMULACRA2 score, over all frames and grounds."""
        if candidate not in self._scores:
            image = candidate.image
            colors = to_srgb(image.colors, image.tags)
            self._scores[candidate] = min(
                scorer.score(reindexed(image.frames[number], over(colors, ground)))
                for (number, ground), scorer in self._scorers.items()
            )
        return self._scores[candidate]

    def pick(self, candidates: Iterable[Candidate]) -> Candidate:
        """The winner among candidates that come best-looking first.

        For a quality it is the smallest that reaches it, and for a size the first that fits.
        Raises `TargetError` if there is none.
        """
        quality, budget, offered = self._settings.quality, self._settings.max_bytes, [*candidates]
        if quality is not None:
            passing = [one for one in offered if self.score(one) >= quality]
            if not passing:
                most = max(self._scores.values())
                raise TargetError(
                    f"quality {quality:g} is out of reach; the best score is {most:.2f}"
                )
            best = min(passing, key=lambda one: len(one.data)) if len(passing) > 1 else passing[0]
            return best.scored(self.score(best))
        if budget is not None:
            fitting = [one for one in offered if len(one.data) <= budget]
            if not fitting:
                least = min(len(one.data) for one in offered)
                raise TargetError(
                    f"nothing fits in {budget:,} bytes; the smallest size is {least:,} bytes"
                )
            return fitting[0]
        return offered[0]
