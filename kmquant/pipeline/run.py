"""The one way through the pipeline, and the pure functions from bytes to bytes that take it."""

from collections.abc import Iterable
from functools import cache, partial
from typing import TYPE_CHECKING, NamedTuple

from kmquant.errors import Skipped, TargetError
from kmquant.formats import reading, writing
from kmquant.formats.header import Header
from kmquant.formats.registry import Format
from kmquant.metrics.report import Report
from kmquant.model import Picture
from kmquant.palette.entries import Palette
from kmquant.pipeline.candidates import Candidate
from kmquant.pipeline.plan import Plan, make_plan, plan_rewrite
from kmquant.pipeline.renderer import Renderer
from kmquant.replay import Replay
from kmquant.settings import Settings
from kmquant.spool import Data

if TYPE_CHECKING:
    from kmquant.pipeline.lossless import Recompressed

#: A lossy result must be this much smaller than the lossless one to stand in for its source.
_LEAST_GAIN = 0.1
_ESTIMATE_ERROR = 0.25  # the most by which a lossless file comes in under its estimate, in practice


class Output(NamedTuple):
    """A whole file, and the report on it."""

    data: Data
    report: Report

    @classmethod
    def of(cls, winner: "Candidate | Recompressed") -> "Output":
        note = "; ".join(winner.notes) or None
        rest = {"output_bytes": len(winner.data), "note": note, "lossless": winner.lossless}
        return cls(winner.data, winner.figures | rest)


def choose(source: Iterable[Picture], plan: Plan, input_bytes: int) -> Candidate:
    """The best indexed result under `plan`, for a source whose file has `input_bytes`.

    `source` is a list of one still, or yields the same frames of an animation on every pass.
    """
    renderer, settings = Renderer(source, plan, input_bytes), plan.settings
    if settings.lossless and not renderer.plain.lossless:
        raise TargetError(f"an indexed .{plan.format.name} cannot hold this picture without loss")
    if plan.floor is None and not settings.has_target:
        return renderer.plain
    from kmquant.pipeline import search
    from kmquant.pipeline.judge import Judge

    judge = Judge(renderer)
    if settings.max_bytes is not None:
        try:
            return judge.pick(search.near_size(renderer, settings.max_bytes))
        except TargetError:
            if not (plan.recipe.outlines and judge.has_drawing):
                raise
        # What stood in the way may be only the outline of a photo, which has no inks to merge.
        return choose(
            source, plan._replace(recipe=plan.recipe._replace(outlines=False)), input_bytes
        )
    assert judge.quality is not None
    find = search.above_floor if settings.quality is None else search.near_quality
    return judge.pick(find(renderer, judge, judge.quality))


def _best_file(data: Data, readable: Data, plan: Plan) -> "Candidate | Recompressed":
    """The winner for the file `data`, whose picture is decoded from `readable`.

    Recompressing it without loss is a candidate where that is asked for, and wherever the result
    stands in for its source.
    """
    settings, source = plan.settings, reading.pictures(readable, plan.header)
    if not (settings.lossless or plan.for_source):
        return choose(source, plan, len(data))
    from kmquant.pipeline.lossless import Recompressed, must_stay_exact

    source = source if plan.animated else Replay(cache(partial(list, source)))
    if not Recompressed.is_possible(plan) or settings.max_bytes is not None:
        return choose(source, plan, len(data))
    data = bytes(data)
    lossless = Recompressed(data, plan)
    if settings.lossless or must_stay_exact(data, plan, source):
        return lossless
    if settings.k is not None or settings.has_target:
        return choose(source, plan, len(data))
    try:
        lossy = choose(source, plan, len(data))
    except TargetError as miss:
        if plan.original is None and lossless.estimate * (1 - _ESTIMATE_ERROR) > len(data):
            raise Skipped(str(miss)) from None
        return lossless
    needed = len(lossy.data) / (1 - _LEAST_GAIN)
    surely_larger = needed < lossless.estimate * (1 - _ESTIMATE_ERROR)
    return lossy if surely_larger or needed <= len(lossless.data) else lossless


def compress(
    data: Data,
    header: Header,
    settings: Settings,
    format: Format,
    shared: Palette | None = None,
    *,
    scenes: bool = True,
    for_source: bool = False,
) -> Output:
    """The file `data`, with this `header`, as a new file; on the `shared` palette if given.

    Without `scenes`, an animation has one palette throughout.
    `for_source` says that the result will stand in for the source, and must not damage it. Then
    `Skipped` or `TargetError` means that the source is better handed on as it is.
    """
    plan = make_plan(settings, header, format, shared=shared, for_source=for_source)
    plan = plan if scenes else plan._replace(by_scenes=False)
    return Output.of(_best_file(data, data, plan))


def rewrite(data: bytes, header: Header, settings: Settings, *, strip: bool) -> Output:
    """A PNG or GIF in its own format, with its metadata unless `strip` is set.

    Raises `Skipped` if the file is best left alone. Rewriting the result changes no byte.
    """
    from kmquant.pipeline.lossless import Recompressed
    from kmquant.pipeline.rewriting import readable_form, require_gain

    original = writing.Original(data, strip)
    readable = readable_form(original, header)
    plan = plan_rewrite(settings, header, original)
    winner = _best_file(data, readable, plan)
    output = Output.of(winner)
    if isinstance(winner, Candidate):  # do now what a second run would do: recompress it
        made = bytes(winner.data)
        again = plan._replace(original=writing.Original(made, strip=False))
        packed = min(made, Recompressed(made, again).data, key=len)
        output = Output(packed, output.report | {"output_bytes": len(packed)})
    require_gain(original, header, bytes(output.data))
    return output


def decompress(data: bytes, settings: Settings, format: Format) -> Output:
    """The bundle `data` as a file of another format."""
    from kmquant.formats.bundle.opening import open_bundle

    bundle = open_bundle(data, settings.max_pixels)
    request = writing.Request(bundle.measures, settings.effort)
    lossless = bundle.measures.error == 0 and bool(bundle.colors[:, 3].all())
    output = Output.of(Candidate.of(bundle.decode(), format, request, lossless=lossless))
    return output._replace(report=output.report | {"input_bytes": len(data)})
