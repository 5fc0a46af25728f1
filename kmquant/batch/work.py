"""What a worker makes of one file's bytes. This is the module that loads the pipeline."""

from kmquant.batch.records import with_note
from kmquant.batch.runner import Made
from kmquant.errors import KmquantError, Skipped, TargetError
from kmquant.formats.header import Header
from kmquant.formats.registry import FORMATS, Format
from kmquant.palette.entries import Palette
from kmquant.pipeline import run
from kmquant.settings import Settings
from kmquant.spool import Data


def _looked_at(made: Made, data: Data, header: Header, settings: Settings, format: Format) -> Made:
    from kmquant.batch.review.looking import look

    return made._replace(look=look(data, header, settings, format, made.data, made.report))


def _lossless(data: bytes, header: Header, settings: Settings, format: Format) -> run.Output | None:
    exact = Settings(lossless=True, effort=settings.effort, max_pixels=settings.max_pixels)
    try:
        return run.compress(data, header, exact, format)
    except (Skipped, TargetError):
        return None


def _result_or_source(data: bytes, header: Header, settings: Settings, format: Format) -> Made:
    """The result or, if it is larger or off target, the source without its metadata."""
    from kmquant.formats.stripping import stripped

    stuck = f"this {header.kind}'s metadata cannot be removed"
    try:
        result = run.compress(data, header, settings, format, for_source=True)
    except (Skipped, TargetError) as miss:
        if bare := stripped(data, header, settings.max_bytes):
            return Made(bare, {}, kept=str(miss))
        if settings.max_bytes is not None:
            raise
        if not (exact := _lossless(data, header, settings, format)):
            raise KmquantError(f"{miss}, and {stuck}") from None
        result = exact
    else:
        if bare := stripped(data, header, len(result.data) - 1):
            return Made(bare, {}, kept=f"the result would be larger ({len(result.data):,} bytes)")
    if len(result.data) <= len(data):
        return Made(result.data, result.report)
    return Made(result.data, with_note(result.report, f"the original was not kept, as {stuck}"))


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
) -> Made:
    """The file `data`, with this `header`, as `format`; on the `shared` palette if given.

    Without `scenes`, an animation has one palette throughout.
    With `keep_original` the source may stand in for the result. `review` adds a look at it.
    """
    if keep_original:
        made = _result_or_source(bytes(data), header, settings, format)
    else:
        result = run.compress(data, header, settings, format, shared, scenes=scenes)
        made = Made(result.data, result.report)
    return _looked_at(made, data, header, settings, format) if review and not made.kept else made


def rewritten(
    data: bytes, header: Header, settings: Settings, *, strip: bool, review: bool = False
) -> Made:
    """What would replace the file `data`, which has this `header`. `review` adds a look at it."""
    result = run.rewrite(data, header, settings, strip=strip)
    made, format = Made(result.data, result.report), FORMATS[header.kind.lower()]
    return _looked_at(made, data, header, settings, format) if review else made


def restored(data: bytes, settings: Settings, format: Format) -> Made:
    """The bundle `data` as `format`."""
    result = run.decompress(data, settings, format)
    return Made(result.data, result.report)
