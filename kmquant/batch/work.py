"""What a worker makes of one file's bytes. This is the module that loads the pipeline."""

from kmquant.batch.runner import Made
from kmquant.errors import KmquantError, Skipped, TargetError, UsageError
from kmquant.formats.header import Header
from kmquant.formats.registry import Format
from kmquant.palette.entries import Palette
from kmquant.pipeline import run
from kmquant.settings import Settings


def _result_or_source(data: bytes, header: Header, settings: Settings, format: Format) -> Made:
    """The result or, if it is larger or off target, the source without its metadata."""
    from kmquant.formats.stripping import stripped

    bare = stripped(data, header)
    try:
        result = run.compress(data, header, settings, format, for_source=True)
    except (Skipped, TargetError) as miss:
        if settings.max_bytes is not None and len(bare or data) > settings.max_bytes:
            raise
        if bare is not None:
            return Made(bare, {}, kept=str(miss))
        try:
            exact = Settings(lossless=True, effort=settings.effort, max_pixels=settings.max_pixels)
            result = run.compress(data, header, exact, format)
        except (Skipped, TargetError, UsageError):
            raise KmquantError(f"{miss}, and the source's metadata cannot be removed") from None
        if len(result.data) > (settings.max_bytes or len(result.data)):
            raise miss from None
    if bare is not None and len(result.data) > len(bare):
        return Made(bare, {}, kept=f"the result would be larger ({len(result.data):,} bytes)")
    if bare is None and len(result.data) > len(data):
        why = f"the original was not kept, as this {header.kind}'s metadata cannot be removed"
        result.report["note"] = "; ".join(filter(None, (result.report["note"], why)))
    return Made(result.data, result.report)


def new_file(
    data: bytes,
    header: Header,
    settings: Settings,
    format: Format,
    *,
    shared: Palette | None = None,
    keep_original: bool = False,
    review: bool = False,
) -> Made:
    """The file `data`, with this `header`, as `format`; on the `shared` palette if given.

    With `keep_original` the source may stand in for the result. `review` adds a look at it.
    """
    if keep_original:
        made = _result_or_source(data, header, settings, format)
    else:
        result = run.compress(data, header, settings, format, shared)
        made = Made(result.data, result.report)
    return made


def rewritten(
    data: bytes, header: Header, settings: Settings, *, strip: bool, review: bool = False
) -> Made:
    """What would replace the file `data`, which has this `header`. `review` adds a look at it."""
    result = run.rewrite(data, header, settings, strip=strip)
    return Made(result.data, result.report)


def restored(data: bytes, settings: Settings, format: Format) -> Made:
    """The bundle `data` as `format`."""
    result = run.decompress(data, settings, format)
    return Made(result.data, result.report)
