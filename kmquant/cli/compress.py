"""`kmquant compress`."""

from functools import partial
from typing import Any

import click

from kmquant.cli import options, picture_options
from kmquant.cli.options import flag
from kmquant.cli.printing import report_all
from kmquant.errors import UsageError
from kmquant.formats.registry import FORMATS

# Each option on the left cannot be combined with those on the right.
_REWRITING = (
    *("output", "format", "resize", "palette", "shared_palette", "max_bytes", "first_frame"),
    *("keep_original", "skip_existing"),
)
_CONFLICTS = {
    "in_place": _REWRITING,
    "check": _REWRITING,
    "shared_palette": ("palette", "quality", "max_bytes", "skip_existing"),
    "keep_original": ("resize", "palette", "shared_palette", "first_frame"),
}


def _refuse_conflicts(given: dict[str, Any]) -> None:
    names = {name for name, value in given.items() if value is not None and value is not False}
    for name in sorted(names & _CONFLICTS.keys()):
        for other in sorted(names.intersection(_CONFLICTS[name])):
            raise UsageError(f"--{name} cannot be combined with --{other}".replace("_", "-"))


@click.command(
    cls=options.Command,
    epilog="""\b
Examples:
  kmquant compress photo.jpg -k 4              writes photo-k4.png
  kmquant compress photo.jpg -k 16 -o a.kmq    a compact bundle
  kmquant compress site -o out --quality 70    mirrors a directory
  kmquant compress site --in-place             safe to run twice""",
)
@options.inputs
@picture_options.colors
@options.destination
@flag("Output", "--keep-original", help="Hand on the source where the result is larger.")
@flag("Output", "--in-place", help="Rewrite PNG and GIF files that get smaller.")
@flag("Output", "--check", help="List what --in-place would rewrite; exit 3 if any.")
@flag("Output", "--strip", help="Drop the metadata that --in-place keeps.")
@picture_options.reading
@options.selecting
@options.running
def compress(
    *,
    inputs: tuple[str, ...],
    shared_palette: bool,
    output: str | None,
    format: str | None,
    force: bool,
    skip_existing: bool,
    keep_original: bool,
    in_place: bool,
    check: bool,
    strip: bool,
    include: tuple[str, ...],
    exclude: tuple[str, ...],
    jobs: int | None,
    scheduler: str | None,
    as_json: bool,
    quiet: bool,
    **chosen: Any,
) -> int:
    """Quantize images, directories of them, or - for standard input."""
    _refuse_conflicts(click.get_current_context().params)
    from kmquant.batch import delivery, outputs, runner, streams, walk
    from kmquant.batch.jobs import image_job, read_image, results_of, start_workers
    from kmquant.pipeline import run

    settings, selection = (
        picture_options.settings_from(**chosen),
        walk.Selection(walk.IMAGE_SUFFIXES, include, exclude),
    )
    if in_place or check:
        planned = outputs.in_place(inputs, selection)
    else:
        tag = f"-k{settings.most_colors}"
        planned = outputs.new_files(
            inputs, selection, output, format, tag=tag, keep_original=keep_original
        )
    sources = [entry.source for entry in planned.entries]
    if to_stdout := any(entry.output == walk.STREAM for entry in planned.entries):
        streams.refuse_terminal()

    with start_workers(len(sources), jobs, scheduler) as workers:
        rules: delivery.InPlace | delivery.NewFiles
        if in_place or check:
            rules = delivery.InPlace(settings, strip=strip, check=check)
        else:
            written, palette = FORMATS[planned.format], None
            if shared_palette and len(sources) > 1:
                from kmquant.pipeline import shared

                # A source that fails here is reported when it fails again.
                measure = partial(shared.measure_part, settings=settings, format=written)
                parts = results_of(workers, sources, measure, settings, failures=[])
                palette = shared.shared_palette(parts, settings, written)
            work = partial(
                run.compress,
                settings=settings,
                format=written,
                shared=palette,
                for_source=keep_original,
            )
            rules = delivery.NewFiles(
                lambda source: image_job(work, *read_image(source, settings), settings),
                [*(source.path for source in sources), chosen["palette"] or ""],
                force=force,
                skip_existing=skip_existing,
                skip_off_target=settings.quality is not None,
            )
        records = runner.run(workers, planned.entries, rules.prepare, rules.finish)
        return report_all(
            records, len(sources), as_json=as_json, quiet=quiet, image_on_stdout=to_stdout
        )
