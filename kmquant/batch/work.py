"""What a worker makes of one file's bytes. This is the module that loads the pipeline."""

from kmquant.batch.records import with_note
from kmquant.batch.runner import Failure, Made, attempt
from kmquant.formats.header import Header
from kmquant.formats.registry import Format
from kmquant.formats.rewriting import turn_left
from kmquant.formats.writing import Original
from kmquant.palette.entries import Palette
from kmquant.pipeline import run
from kmquant.pipeline.plan import Plan, make_plan, plan_rewrite
from kmquant.settings import Settings
from kmquant.spool import Data


def _made(data: Data, plan: Plan, *, review: bool, explain: bool) -> Made | Failure:
    log: list[str] = []
    output: run.Output | Failure = attempt(
        lambda: run.compress(data, plan, log if explain else None)
    )
    if isinstance(output, Failure):
        return output._replace(log=tuple(log))
    made = Made(
        output.data, output.report, output.kept, log=tuple(log), unstripped=output.unstripped
    )
    if not review or output.pairs is None:
        return made
    from kmquant.batch.review.looking import look, look_at_scan

    if plan.settings.scan:
        return made._replace(look=look_at_scan(output.pairs))
    turn = turn_left(plan.original, plan.header) if plan.original else 1
    return made._replace(look=look(output.pairs, turn))


def new_file(
    data: Data,
    header: Header,
    settings: Settings,
    format: Format,
    *,
    shared: Palette | None = None,
    scenes: bool = True,
    keep_original: bool = False,
    review: bool = False,
    explain: bool = False,
) -> Made | Failure:
    """The file `data`, with this `header`, as `format`; on the `shared` palette if given.

    Without `scenes`, an animation has one palette throughout. With `keep_original` the source may
    stand in for the result. `review` adds a look at it, and `explain` a log of the candidates.
    """
    plan = make_plan(
        settings, header, format, shared=shared, fallback="handed on" if keep_original else "none"
    )
    plan = plan._replace(by_scenes=plan.by_scenes and scenes)
    made = _made(data, plan, review=review, explain=explain)
    if keep_original and isinstance(made, Made) and not made.kept and len(made.data) > len(data):
        note = f"the original was not kept, as this {header.kind} has metadata or hidden pixels"
        return made._replace(report=with_note(made.report, note))
    return made


def rewritten(
    data: bytes,
    header: Header,
    settings: Settings,
    *,
    strip: bool,
    review: bool = False,
    explain: bool = False,
) -> Made | Failure:
    """What would replace the file `data`, which has this `header`. A second run changes nothing."""
    plan = plan_rewrite(settings, header, Original(data, strip))
    return _made(data, plan, review=review, explain=explain)


def restored(data: bytes, settings: Settings, format: Format) -> Made:
    """The bundle `data` as `format`."""
    output = run.decompress(data, settings, format)
    return Made(output.data, output.report)
