"""One row of the judge's table: a candidate, with its bytes, its score and its worst spot."""

from collections.abc import Callable, Iterator
from copy import copy
from functools import partial

from kmquant import progress
from kmquant.analysis.emphasis import emphasis_for
from kmquant.analysis.stats import Analysis
from kmquant.color.icc import is_measurable
from kmquant.errors import TargetError
from kmquant.lazy import lazy
from kmquant.model import F32Array, Picture
from kmquant.pipeline.candidates import Candidate, Indexed
from kmquant.pipeline.lossless import is_lossless
from kmquant.pipeline.renderer import Renderer
from kmquant.pipeline.scoring import Spots, scores_by_batch, spots_in
from kmquant.recipe import Recipe


class Trial:
    """Each figure is worked out when it is first read, since most trials lose on one of them."""

    def __init__(
        self, make: Callable[[], Candidate], renderer: Renderer, as_set: "Trial | None" = None
    ) -> None:
        """`renderer` has the source. Without `as_set`, this is that trial itself."""
        self.renderer = renderer
        self._as_set = as_set
        self._make = make
        self._candidate: Candidate | None = None
        self._scores: dict[int, float] | None = None
        self._spot: float | None = None
        #: Those of its last frame, once its worst spot has been found.
        self.spots: Spots | None = None
        self._size: int | None = None
        self._still: list[Picture] | None = None  # what it shows, kept from its spot to its score
        self._surely_over = 0.0  # the most bytes that an estimate has shown it to exceed

    @property
    def as_set(self) -> "Trial":
        """The trial of the plan's own recipe, which may be this one."""
        return self._as_set or self

    @property
    def candidate(self) -> Candidate:
        if self._candidate is None:
            self._candidate = self._make()
        return self._candidate

    def release(self) -> None:
        """Let go of a bulky candidate. It is made again if another figure is wanted."""
        self._still = None
        if self._candidate and self._candidate.is_bulky:
            self._candidate = None

    def repacked(self, candidate: Candidate) -> "Trial":
        """The trial of another file that shows the same."""
        twin = Trial(lambda: candidate, self.renderer, self._as_set)
        twin._scores = self._scores
        twin._spot = self._spot
        twin.spots = self.spots
        return twin

    @lazy
    def name(self) -> str:
        return self.candidate.name

    @property
    def size(self) -> int:
        """The bytes of its file."""
        if self._size is None:
            self._size = len(self.candidate.data)
        return self._size

    def is_over(self, size: float) -> bool:
        """Whether its file has more bytes than that. It is not encoded if an estimate can tell."""
        if self._size is None:
            if size > self._surely_over and self.candidate.is_surely_over(size):
                self._surely_over = size
            if size <= self._surely_over:
                return True
        return self.size > size

    @lazy
    def pixels(self) -> int:
        """In all frames."""
        return int(self.candidate.figures["pixels"])

    @lazy
    def is_changed(self) -> bool:
        """Whether it shows anything other than its source does."""
        return self.candidate.is_changed

    @lazy
    def is_lossless(self) -> bool:
        return is_lossless(self.candidate, self.renderer.source, self.renderer.plan)

    @lazy
    def is_untouched(self) -> bool:
        """Whether it is the very file that would be replaced."""
        return self.candidate.is_untouched

    @lazy
    def wears_down(self) -> bool:
        """Whether a run on its file would take a further loss."""
        return self.candidate.wears_down

    @property
    def is_measured(self) -> bool:
        """Whether its frames have been compared with the source's yet."""
        return self._spot is not None

    @property
    def is_measurable(self) -> bool:
        """Whether it has a score. No changed picture in HDR or unusual colour has."""
        return not self.is_changed or is_measurable(self.renderer.tags)

    @property
    def scores(self) -> dict[int, float]:
        """The SSIMULACRA2 score of each batch of its frames, as `scores_by_batch` gives them."""
        if not self.is_changed:
            return {0: 100.0}
        if not self.is_measurable:
            raise TargetError("quality cannot be measured in HDR or unusual colour")
        if self._scores is None:
            progress.step("candidates")
            self._scores = scores_by_batch(self._finding_the_spot())
            self._still = None
        return self._scores

    @property
    def score(self) -> float:
        """That of its worst frame."""
        return min(self.scores.values())

    @property
    def spot(self) -> float:
        """Its worst spot, in multiples of what keeps every ink. A photo has none."""
        if not (self.is_changed and self.renderer.has_drawing):
            return 0
        plan = self.renderer.plan
        if self._spot is None and plan.animated and plan.goal.score is not None:
            _ = self.scores  # making the frames again would cost as much as scoring them now
        if self._spot is None:
            for _ in self._finding_the_spot():
                pass
        assert self._spot is not None
        return self._spot

    def pairs(self) -> Iterator[tuple[Analysis, Picture]]:
        """Each frame of a changed result, after the analysis of its source."""
        frames = self._still or self.candidate.shown_frames
        assert frames is not None
        if not self.renderer.plan.animated:
            frames = self._still = list(frames)
        yield from zip(self.renderer.analyses, frames, strict=True)

    def _finding_the_spot(self) -> Iterator[tuple[Picture, Picture]]:
        """Each frame of the source with the result's. The worst spot is found on the way."""
        unasked = self.renderer.plan.goal.unasked
        worst = self._spot or 0
        for analysis, shown in self.pairs():
            if self._spot is None and analysis.visibility is not None:
                patches = unasked and not analysis.grounds.is_photographed
                self.spots = spots_in(analysis, shown, patches=patches)
                worst = max(worst, float(self.spots.tiles.max()))
            yield analysis.picture, shown
        self._spot = worst


class Trials:
    """The trials of one source. Each recipe is rendered once."""

    def __init__(self, renderer: Renderer) -> None:
        self.renderer = renderer
        recipe = renderer.plan.recipe
        self.as_set = Trial(partial(renderer.render, recipe), renderer)
        self._by_recipe = {recipe: self.as_set}
        self._emphasis: F32Array | None = None

    def mending(self, failed: Trial) -> "Trials":
        """Trials of the same still, with more weight on the spots of one that has `failed`."""
        assert failed.spots is not None
        others = copy(self)
        others._by_recipe = {}
        others._emphasis = emphasis_for(failed.spots.tiles, self._emphasis)
        return others

    def retouched(self, failed: Trial) -> Trial | None:
        """A trial that has `failed`, with bits spent on its spots; None if that cannot help."""
        assert failed.spots is not None and isinstance(failed.candidate, Indexed)
        candidate = self.renderer.retouched(failed.candidate, failed.spots.tiles)
        return self.of(lambda: candidate) if candidate else None

    def of(self, make: Callable[[], Candidate]) -> Trial:
        """The trial of any candidate for this source."""
        return Trial(make, self.renderer, self.as_set)

    def by(self, recipe: Recipe) -> Trial:
        if recipe not in self._by_recipe:
            self._by_recipe[recipe] = self.of(partial(self.renderer.render, recipe, self._emphasis))
        return self._by_recipe[recipe]
