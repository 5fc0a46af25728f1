"""Which candidates are put before the judge, and in what order. On a tie, the earlier one wins."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from kmquant.analysis.data import sign_of_data
from kmquant.color.icc import is_measurable
from kmquant.errors import KmquantError
from kmquant.formats.registry import FORMATS, Format
from kmquant.kernels.pixels import picture_of
from kmquant.lazy import lazy
from kmquant.metrics.report import Measures
from kmquant.pipeline.candidates import Candidate, Indexed, Recompressed, Source
from kmquant.pipeline.judge import Judge
from kmquant.pipeline.renderer import Renderer
from kmquant.spool import Data

if TYPE_CHECKING:
    from kmquant.formats.rewriting import LosslessForm

#: A smaller saving is not worth a rewrite, or every upgrade would fail every `--check`.
_WORTH_A_REWRITE = 0.02
#: A loss that nobody asked for must save this share of the lossless file.
_WORTH_A_LOSS = 0.1


def indexed(renderer: Renderer, judge: Judge) -> Iterable[Indexed]:
    """The results on a palette, which are all that the library offers."""
    goal = renderer.plan.goal
    if goal.aim == "exact" or (goal.score is None and goal.budget is None):
        return [renderer.as_set]
    from kmquant.pipeline import search

    return search.for_goal(renderer, judge)


class Offers:
    """The candidates for one file."""

    def __init__(self, data: Data, renderer: Renderer, judge: Judge) -> None:
        self._data, self._renderer, self._judge = data, renderer, judge
        self._plan, self._goal = renderer.plan, renderer.plan.goal
        #: Why no lossy result was offered, if none was; and a note, where that may surprise.
        self.why_exact: str | None = None
        self.notes: tuple[str, ...] = ()

    def _lossless_as(self, format: Format) -> "LosslessForm | None":
        from kmquant.formats.rewriting import lossless_form

        plan, pictures = self._plan, self._renderer.source
        keep_metadata = bool(plan.original and not plan.original.strip)
        return lossless_form(
            bytes(self._data),
            plan.header,
            format,
            plan.settings,
            lambda: next(iter(pictures)),
            keep_metadata=keep_metadata,
            keep_hidden=not plan.removes_hidden,
        )

    @lazy
    def _lossless_form(self) -> "LosslessForm | None":
        return self._lossless_as(self._plan.format)

    def _recompressed(self) -> list[Recompressed]:
        """The source's samples in the result's format, if that can hold any."""
        if (form := self._lossless_form) is None:
            return []
        frames, measures = self._plan.header.frames, Measures(len(self._data), 0, 3)
        # A file that may be our own result takes no further loss for a small gain.
        is_doubtful = self._goal.unasked or self._plan.header.takes_one_loss
        return [Recompressed(form, frames, measures, self.notes, _WORTH_A_LOSS * is_doubtful)]

    def _why_exact(self) -> str | None:
        """Why no lossy result may stand in for the source, if none may."""
        from kmquant.pipeline.reduced import already_reduced

        goal, pictures = self._goal, self._renderer.source
        if goal.aim == "exact":
            return "--lossless is set"
        can_stay = goal.budget is None and self._recompressed()
        reduced = already_reduced(self._plan, pictures) if can_stay else None
        if reduced and (self._plan.header.indexed or self._plan.header.grey):
            return reduced  # whether it is data or not
        if goal.guards_data and (sign := sign_of_data(pictures)):
            self.notes = (f"kept its samples, as it may be data: {sign}",)
            return "its samples are kept"
        if reduced:
            return reduced
        if self._plan.hidden == "kept in place":
            return "a picture lies under alpha 0"
        if goal.score is not None and not is_measurable(next(iter(pictures)).tags):
            return "quality cannot be measured in HDR or unusual colour"
        return None

    def _repacked(self, winner: Indexed) -> Indexed:
        """What a second run would make of the winner, so that it finds nothing to do.

        A still in a format that holds truecolour needs none: it is written by the lossless coder.
        """
        from kmquant.formats.rewriting import lossless_form

        plan, data = self._plan, bytes(winner.data)
        decode = partial(picture_of, winner.image)
        form = lossless_form(
            data,
            plan.header,
            plan.format,
            plan.settings,
            decode,
            keep_metadata=True,
            keep_hidden=True,
        )
        assert form is not None
        twin = replace(winner, name=f"{winner.name}, packed harder", packed=form.data)
        if known := self._judge.scores.known.get(winner):
            self._judge.scores.known[twin] = known
        return twin

    def _recoded(self) -> Sequence[Candidate]:
        """The source without its hidden picture, in its own format if we write that."""
        from kmquant.formats.rewriting import is_rewritten

        header = self._plan.header
        own = FORMATS[header.kind.lower()] if is_rewritten(header) else self._plan.format
        if own.name == self._plan.format.name:  # so it may have been offered as a result already
            return [] if self._goal.offers_lossless else self._recompressed()
        form = self._lossless_as(own)
        return (
            [Source(form.data, header, len(self._data), name="the source, recoded")] if form else []
        )

    def _stripped(self) -> Sequence[Candidate]:
        """The source without its metadata, if that can be had and could still win."""
        from kmquant.formats.rewriting import stripped

        if self._plan.removes_hidden:  # its coded pixels hold what has to go
            return self._recoded()
        data, header, leader = bytes(self._data), self._plan.header, self._judge.leader
        bare = stripped(data, header, None if leader is None else len(leader.data))
        notes = ("only its metadata was removed",) if self._plan.original else ()
        return [Source(bare, header, len(data), notes, name="the source, stripped")] if bare else []

    def _lossy(self) -> Iterator[Candidate]:
        """Results on a palette and, if none of them will do, one without."""
        yield from indexed(self._renderer, self._judge)
        if self._judge.leader is None and self._plan.allows_truecolor:
            from kmquant.pipeline import truecolor

            yield from truecolor.coarsest(self._renderer, self._judge)

    def _made(self) -> Iterator[Candidate]:
        """The results that we make ourselves."""
        self.why_exact = self._why_exact()
        if self.why_exact is None:
            yield from self._lossy()
            if self._goal.offers_lossless:
                yield from self._recompressed()
        elif recompressed := self._recompressed():
            yield from recompressed
        elif self._goal.aim == "exact" or self._renderer.as_set.lossless:
            yield self._renderer.as_set

    def _in_place(self) -> Iterator[Candidate]:
        from kmquant.formats import rewriting

        data, header, original = bytes(self._data), self._plan.header, self._plan.original
        assert original is not None
        if rewriting.is_rewritten(header):
            yield from self._made()
        else:
            self.why_exact = "such a file is only stripped"
        leader = self._judge.leader
        if isinstance(leader, Indexed) and (leader.animation or not self._plan.format.truecolor):
            yield self._repacked(leader)
        has_to_change = original.strip and rewriting.has_extras(data, header)
        if not has_to_change and not self._plan.removes_hidden:
            yield Source(data, header, len(data), head_start=_WORTH_A_REWRITE)
        elif self._judge.leader is None:
            if not (bare := self._stripped()):
                raise KmquantError("its metadata cannot be removed without changing the picture")
            yield from bare

    def __iter__(self) -> Iterator[Candidate]:
        if self._goal.fallback == "left alone":
            yield from self._in_place()
        elif self._goal.fallback == "handed on":
            yield from self._made()
            yield from self._stripped()
            if self._judge.leader is None and not self._goal.offers_lossless:
                yield from self._recompressed()  # the last way to hand the picture on
        elif self._goal.aim == "exact":
            yield from self._made()
        else:
            yield from self._lossy()
