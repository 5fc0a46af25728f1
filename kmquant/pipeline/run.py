"""The one way through the pipeline, and the pure functions from bytes to bytes that take it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from kmquant.errors import TargetError
from kmquant.formats import reading, writing
from kmquant.formats.registry import Format
from kmquant.metrics.report import Report
from kmquant.model import Picture
from kmquant.pipeline import hidden, offers
from kmquant.pipeline.candidates import Candidate, Indexed, Source
from kmquant.pipeline.judge import Judge
from kmquant.pipeline.plan import Plan
from kmquant.pipeline.renderer import Renderer
from kmquant.pipeline.unheeded import unheeded
from kmquant.replay import Replay
from kmquant.settings import Settings
from kmquant.spool import Data


class Output(NamedTuple):
    """A whole file, and the report on it."""

    data: Data
    report: Report
    kept: str | None = None  # why this is the source's own coded pixels, and not a result
    #: Each frame as it was quantized and as the file shows it, if the two differ at all.
    pairs: Iterator[tuple[Picture, Picture]] | None = None
    unstripped: str | None = None  # why it has a hidden picture that was to go

    @classmethod
    def of(cls, winner: Candidate, notes: tuple[str, ...] = ()) -> "Output":
        note = "; ".join(dict.fromkeys(winner.notes + notes)) or None
        rest = {"output_bytes": len(winner.data), "note": note, "lossless": winner.lossless}
        return cls(winner.data, winner.figures | rest)


def _renderer(source: Iterable[Picture], plan: Plan, input_bytes: int) -> Renderer:
    if plan.animated and plan.goal.aim == "best fit":
        from kmquant.pipeline.budget import renderer_within

        return renderer_within(source, plan, input_bytes)
    return Renderer(source, plan, input_bytes)


def choose(source: Iterable[Picture], plan: Plan, input_bytes: int) -> Indexed:
    """The best indexed result under `plan`, for a source whose file has `input_bytes`.

    `source` yields one still, or the same frames of an animation on every pass.
    """
    source = source if plan.animated else list(source)
    renderer = _renderer(source, hidden.settled(source, plan), input_bytes)
    judge = Judge(renderer)
    winner = judge.pick(offers.indexed(renderer, judge))
    notes = hidden.account_of(winner, renderer.plan).notes
    return replace(winner, notes=winner.notes + notes) if notes else winner


def _pictures(data: Data, plan: Plan) -> Iterable[Picture]:
    """The frames of a file. A still is decoded once, and only if a candidate needs its pixels."""
    if plan.original:
        from kmquant.formats.rewriting import readable_form

        data = readable_form(plan.original, plan.header)
    frames = reading.pictures(data, plan.header)
    return frames if plan.animated else Replay(cache(partial(list, frames)))


def _pairs(renderer: Renderer, shown: Iterable[Picture]) -> Iterator[tuple[Picture, Picture]]:
    for analysis, picture in zip(renderer.analyses, shown, strict=True):
        yield analysis.picture, picture


def compress(data: Data, plan: Plan, log: list[str] | None = None) -> Output:
    """The best file for the source `data`. `log` gains a line for each candidate.

    Raises `TargetError` if nothing meets the goal, and `Skipped` if a rewrite would lose something.
    """
    source = _pictures(data, plan)
    plan = hidden.settled(source, plan, data)
    renderer = _renderer(source, plan, len(data))
    judge = Judge(renderer, logged=log is not None)
    offered = offers.Offers(data, renderer, judge)
    try:
        winner = judge.pick(offered)
    except TargetError as miss:
        raise TargetError("; ".join([*offered.notes, str(miss)])) from None
    finally:
        if log is not None:
            log += judge.log()
    if plan.original:
        from kmquant.pipeline.checking import check

        check(winner, source, plan)
    kept = judge.why_no_result() if isinstance(winner, Source) else None
    account = hidden.account_of(winner, plan)
    notes = offered.notes + account.notes + unheeded(plan, winner, offered.why_exact)
    shown = winner.changed_frames
    pairs = None if shown is None else _pairs(renderer, shown)
    output = Output.of(winner, notes)
    if plan.removes_hidden:
        output.report["lossless"] = False
    return output._replace(kept=kept, pairs=pairs, unstripped=account.warning)


def decompress(data: bytes, settings: Settings, format: Format) -> Output:
    """The bundle `data` as a file of another format."""
    from kmquant.formats.bundle.opening import open_bundle

    bundle = open_bundle(data, settings.max_pixels)
    request = writing.Request(bundle.measures, settings.effort)
    lossless = bundle.measures.error == 0 and bool(bundle.colors[:, 3].all())
    output = Output.of(Indexed.of(bundle.decode(), format, request, lossless=lossless))
    return output._replace(report=output.report | {"input_bytes": len(data)})
