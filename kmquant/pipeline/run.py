"""The one way through the pipeline, and the pure functions from bytes to bytes that take it."""

from typing import NamedTuple

from kmquant.analysis.histogram import distinct_colors
from kmquant.formats import reading, writing
from kmquant.formats.bundle.opening import open_bundle
from kmquant.formats.header import Header
from kmquant.formats.registry import Format
from kmquant.metrics.report import Report
from kmquant.model import Picture
from kmquant.palette.entries import Palette
from kmquant.pipeline.candidates import Candidate, Renderer
from kmquant.pipeline.judge import Judge
from kmquant.pipeline.plan import Plan, make_plan, plan_rewrite, with_settings
from kmquant.settings import Settings


class Output(NamedTuple):
    """A whole file, and the report on it."""

    data: bytes
    report: Report

    @classmethod
    def of(cls, winner: Candidate) -> "Output":
        note = "; ".join(winner.notes) or None
        figures = winner.figures | {"lossless": winner.figures["psnr"] is None}
        return cls(winner.data, figures | {"output_bytes": len(winner.data), "note": note})


def choose(picture: Picture, plan: Plan, input_bytes: int) -> Candidate:
    """The best result under `plan` for a picture whose file has `input_bytes`."""
    renderer, settings = Renderer(picture, plan, input_bytes), plan.settings
    judge = Judge(renderer.picture, settings)
    if settings.quality is not None:
        from kmquant.pipeline.search import near_quality

        return judge.pick(near_quality(renderer, judge, settings.quality))
    if settings.max_bytes is not None:
        from kmquant.pipeline.search import near_size

        return judge.pick(near_size(renderer, settings.max_bytes))
    return judge.pick([renderer.render(plan.recipe)])


def compress(
    data: bytes,
    header: Header,
    settings: Settings,
    format: Format,
    shared: Palette | None = None,
    *,
    for_source: bool = False,
) -> Output:
    """The file `data`, with this `header`, as a new file; on the `shared` palette if given."""
    plan = make_plan(settings, header, format, shared=shared)
    return Output.of(choose(reading.decode(data, header), plan, len(data)))


def rewrite(data: bytes, header: Header, settings: Settings, *, strip: bool) -> Output:
    """A PNG or GIF in its own format, with its metadata unless `strip` is set.

    Rewriting the result changes no byte.
    """
    plan = plan_rewrite(settings, header, writing.Original(data, strip))
    picture = reading.decode(data, header)
    if header.indexed and distinct_colors(picture.frames, settings.most_colors) is not None:
        # Perhaps our own result: quantizing it again would degrade it on every run.
        plan = with_settings(plan, quality=None, keep=())._replace(srgb=False)
        if settings.keep:  # nor may it lose an entry that was kept though unused
            report = Output.of(choose(picture, plan, len(data))).report
            return Output(data, report | {"output_bytes": len(data)})
    return Output.of(choose(picture, plan, len(data)))


def decompress(data: bytes, settings: Settings, format: Format) -> Output:
    """The bundle `data` as a file of another format."""
    bundle = open_bundle(data, settings.max_pixels)
    request = writing.Request(bundle.measures, settings.effort)
    output = Output.of(Candidate.of(bundle.decode(), format, request))
    return output._replace(report=output.report | {"input_bytes": len(data)})
