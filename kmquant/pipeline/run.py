"""The one way through the pipeline, and the pure functions from bytes to bytes that take it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple, cast

from kmquant.analysis.stats import Analysis
from kmquant.errors import TargetError
from kmquant.formats import reading, writing
from kmquant.formats.bundle.opening import open_bundle
from kmquant.formats.registry import Format
from kmquant.formats.rewriting import readable_form
from kmquant.metrics.report import Report
from kmquant.model import Picture
from kmquant.pipeline import hidden, reasons, search
from kmquant.pipeline.candidates import Candidate, Indexed, Source
from kmquant.pipeline.checking import check
from kmquant.pipeline.judge import Judge
from kmquant.pipeline.lossless import loses_depth, was_lossless
from kmquant.pipeline.offers import Offers
from kmquant.pipeline.plan import Plan
from kmquant.pipeline.renderer import Renderer
from kmquant.pipeline.trial import Trial, Trials
from kmquant.pipeline.unheeded import unheeded
from kmquant.replay import Replay
from kmquant.settings import Settings
from kmquant.spool import Data


class Result(NamedTuple):
    """A candidate that has won."""

    candidate: Candidate
    lossless: bool
    notes: tuple[str, ...] = ()  # beside its own

    @property
    def report(self) -> Report:
        """The report's fields, apart from its own size."""
        note = "; ".join(dict.fromkeys(self.candidate.notes + self.notes)) or None
        return self.candidate.figures | {"note": note, "lossless": self.lossless}


class Output(NamedTuple):
    """A whole file, and the report on it."""

    data: Data
    report: Report
    kept: str | None = None  # why this is the source's own coded pixels, and not a result
    #: Each frame as it was quantized and as the file shows it, if the two differ at all.
    pairs: Iterator[tuple[Analysis, Picture]] | None = None
    unstripped: str | None = None  # why it has a hidden picture that was to go

    @classmethod
    def of(cls, result: Result) -> "Output":
        data = result.candidate.data
        return cls(data, result.report | {"output_bytes": len(data)})


def _winner(judge: Judge) -> Trial:
    winner = judge.leader
    if winner is None:
        raise TargetError(reasons.why_none_passes(judge, judge.table))
    return winner


def _scored(winner: Trial, judge: Judge) -> Candidate:
    """The winning candidate, with its score in its report if the goal has one."""
    return winner.candidate if judge.goal.score is None else winner.candidate.scored(winner.score)


def choose(source: Iterable[Picture], plan: Plan, input_bytes: int) -> tuple[Indexed, bool]:
    """The best indexed result under `plan`, and whether it is lossless.

    `source` yields one still, or the same frames of an animation on every pass. Its file has
    `input_bytes`.
    """
    source = source if plan.animated else list(source)
    plan = hidden.settled(source, plan)
    judge = Judge(plan)
    search.on_palettes(Trials(Renderer(source, plan, input_bytes)), judge)
    winner = _winner(judge)
    result = cast(Indexed, _scored(winner, judge))
    if notes := hidden.account_of(result, plan).notes:
        result = replace(result, notes=result.notes + notes)
    return result, winner.is_lossless


def _pictures(data: Data, plan: Plan) -> Iterable[Picture]:
    """The frames of a file. A still is decoded once, and only if a candidate needs its pixels."""
    if plan.original:
        data = readable_form(plan.original, plan.header)
    frames = reading.pictures(data, plan.header)
    return frames if plan.animated else Replay(cache(partial(list, frames)))


def compress(data: Data, plan: Plan, log: list[str] | None = None) -> Output:
    """The best file for the source `data`. `log` gains a line for each trial.

    Raises `TargetError` if nothing meets the goal, and `Skipped` if a rewrite would lose something.
    """
    source = _pictures(data, plan)
    plan = hidden.settled(source, plan, data)
    judge = Judge(plan)
    offers = Offers(data, Trials(Renderer(source, plan, len(data))), judge)
    try:
        offers.enter_all()
        winner = _winner(judge)
    except TargetError as miss:
        raise TargetError("; ".join([*offers.notes, str(miss)])) from None
    finally:
        if log is not None:
            log += reasons.log(judge)
    candidate = _scored(winner, judge)
    if plan.original:
        check(candidate, source, plan)
    account = hidden.account_of(candidate, plan)
    idle = unheeded(plan, candidate, offers.why_none_is_lossy())
    notes = offers.notes + account.notes + idle
    if plan.original and loses_depth(candidate, plan):
        notes += ("its 16 bits were reduced to 8",)
    output = Output.of(Result(candidate, winner.is_lossless, notes))
    return output._replace(
        kept=reasons.why_source_won(judge, winner) if isinstance(candidate, Source) else None,
        pairs=winner.pairs() if winner.is_changed else None,
        unstripped=account.warning,
    )


def decompress(data: bytes, settings: Settings, format: Format) -> Output:
    """The bundle `data` as a file of another format."""
    bundle = open_bundle(data, settings.max_pixels)
    request = writing.Request(bundle.measures, settings.effort)
    result = Indexed.of(bundle.decode(), format, request)
    output = Output.of(Result(result, was_lossless(result, bundle.colors)))
    return output._replace(report=output.report | {"input_bytes": len(data)})
