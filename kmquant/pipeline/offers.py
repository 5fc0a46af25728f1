"""Which kinds of candidate are tried for a file, beside those on a palette."""

from dataclasses import replace
from functools import partial

from kmquant.analysis.data import sign_of_data
from kmquant.color.icc import is_measurable
from kmquant.errors import MAY_BE_DATA, KmquantError
from kmquant.formats import rewriting
from kmquant.formats.lossless_form import LosslessForm
from kmquant.formats.registry import FORMATS, Format
from kmquant.kernels.pixels import picture_of
from kmquant.lazy import lazy
from kmquant.metrics.report import Measures
from kmquant.pipeline import search
from kmquant.pipeline.candidates import Candidate, Indexed, Recompressed, Source
from kmquant.pipeline.judge import Judge
from kmquant.pipeline.reduced import already_reduced
from kmquant.pipeline.trial import Trials
from kmquant.spool import Data


class Offers:
    """Fills the judge's table for the file `data`."""

    def __init__(self, data: Data, trials: Trials, judge: Judge) -> None:
        self._data = data
        self._trials = trials
        self._judge = judge
        self._source = trials.renderer.source
        self._plan = judge.plan
        self._goal = judge.goal
        #: Why no lossy result was offered, if none was; and a note, where that may surprise.
        self._reason_for_exact: str | None = None
        self.notes: tuple[str, ...] = ()

    def enter_all(self) -> None:
        if self._goal.fallback == "left alone":
            self._enter_for_rewrite()
        elif self._goal.fallback == "handed on":
            self._enter_results()
            self._enter(self._stripped())
            if self._judge.leader is None and not self._goal.offers_lossless:
                self._enter(self._recompressed)  # the last way to hand the picture on
        elif self._goal.aim == "exact":
            self._enter_results()
        else:
            self._enter_lossy()

    def why_none_is_lossy(self) -> str | None:
        """Why no lossy result was offered; None if one was, even if it lost."""
        if self._reason_for_exact:
            return self._reason_for_exact
        if self._goal.aim == "as set" and self._trials.as_set.is_lossless:
            return "every sample could be kept"
        return None

    def _enter(self, candidate: Candidate | None) -> None:
        if candidate is not None:
            self._judge.enter(self._trials.of(lambda: candidate))

    def _enter_lossy(self) -> None:
        """Results on a palette and, if none of them will do, ones without."""
        search.on_palettes(self._trials, self._judge)
        if self._plan.allows_truecolor and self._judge.leader is None:
            search.in_truecolor(self._trials, self._judge)

    def _enter_results(self) -> None:
        """Those that we make ourselves."""
        self._reason_for_exact = self._why_exact()
        if self._reason_for_exact is None:
            self._enter_lossy()
            if self._goal.offers_lossless:
                self._enter(self._recompressed)
        elif self._recompressed:
            self._enter(self._recompressed)
        elif self._goal.aim == "exact" or self._trials.as_set.is_lossless:
            self._judge.enter(self._trials.as_set)

    def _enter_for_rewrite(self) -> None:
        data = bytes(self._data)
        header = self._plan.header
        original = self._plan.original
        assert original is not None
        if rewriting.is_rewritten(header):
            self._enter_results()
        else:
            self._reason_for_exact = "such a file is only stripped"
        self._enter_repacked()
        leader = self._judge.leader
        has_extras = original.strip and rewriting.has_extras(data, header)
        if not has_extras and not self._plan.removes_hidden:
            if leader is None or leader.candidate.data != data:  # or it is in the table already
                self._enter(Source(data, header, len(data), is_untouched=True))
        elif leader is None:
            if not (bare := self._stripped()):
                raise KmquantError("its metadata cannot be removed without changing the picture")
            self._enter(bare)

    def _enter_repacked(self) -> None:
        """What a second run would make of an indexed leader, so that it finds nothing to do.

        A still in a format that holds truecolour needs none: it is written by the lossless coder.
        """
        plan = self._plan
        leader = self._judge.leader
        if leader is None or (plan.format.truecolor and not plan.animated):
            return
        if not isinstance(result := leader.candidate, Indexed):
            return
        form = rewriting.lossless_form(
            bytes(result.data),
            plan.header,
            plan.format,
            plan.settings,
            partial(picture_of, result.image),
            keep_metadata=True,
            keep_hidden=True,
        )
        assert form is not None
        twin = replace(result, name=f"{result.name}, packed harder", packed=form.data)
        self._judge.enter(leader.repacked(twin))

    def _why_exact(self) -> str | None:
        """Why no lossy result may stand in for the source, if none may."""
        plan = self._plan
        goal = self._goal
        if goal.aim == "exact":
            return "--lossless is set"
        can_stay = goal.budget is None and self._recompressed
        reduced = already_reduced(plan, self._source) if can_stay else None
        if reduced and (plan.header.indexed or plan.header.grey):
            return reduced  # whether it is data or not
        if goal.guards_data and (sign := sign_of_data(self._source, deep=plan.header.deep)):
            self.notes = (f"kept its samples, as it {MAY_BE_DATA}: {sign}",)
            return "its samples are kept"
        if reduced:
            return reduced
        if plan.hidden == "kept in place":
            return "a picture lies under alpha 0"
        if goal.score is not None and not is_measurable(next(iter(self._source)).tags):
            return "quality cannot be measured in HDR or unusual colour"
        return None

    def _lossless_as(self, format: Format) -> LosslessForm | None:
        plan = self._plan
        source = self._source
        return rewriting.lossless_form(
            bytes(self._data),
            plan.header,
            format,
            plan.settings,
            lambda: next(iter(source)),
            keep_metadata=bool(plan.original and not plan.original.strip),
            keep_hidden=not plan.removes_hidden,
        )

    @lazy
    def _recompressed(self) -> Recompressed | None:
        """The source's samples in the result's format, if that can hold any."""
        if (form := self._lossless_as(self._plan.format)) is None:
            return None
        return Recompressed(form, self._plan.header.frames, Measures(len(self._data), 0, 3))

    def _recoded(self) -> Candidate | None:
        """The source without its hidden picture, in its own format if we write that."""
        header = self._plan.header
        own = FORMATS[header.kind.lower()] if rewriting.is_rewritten(header) else self._plan.format
        if own.name == self._plan.format.name:  # so it may have been offered as a result already
            return None if self._goal.offers_lossless else self._recompressed
        if (form := self._lossless_as(own)) is None:
            return None
        return Source(form.data, header, len(self._data), name="the source, recoded")

    def _stripped(self) -> Candidate | None:
        """The source without its metadata, if that can be had and is no larger than a result."""
        if self._plan.removes_hidden:  # its coded pixels hold what has to go
            return self._recoded()
        data = bytes(self._data)
        header = self._plan.header
        leader = self._judge.leader
        bare = rewriting.stripped(data, header, leader.size if leader else None)
        if not bare:
            return None
        notes = ("only its metadata was removed",) if self._plan.original else ()
        return Source(bare, header, len(data), notes, name="the source, stripped")
