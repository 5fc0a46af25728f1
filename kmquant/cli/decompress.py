"""`kmquant decompress`."""

from functools import partial
from typing import Any

import click

from kmquant.batch import delivery, outputs, runner, streams, walk
from kmquant.batch.jobs import bundle_job, start_workers
from kmquant.cli import options
from kmquant.cli.declaring import Command
from kmquant.cli.printing import remarks_on, report_all
from kmquant.formats.registry import FORMATS
from kmquant.settings import Settings


@click.command(
    cls=Command,
    epilog="""\b
Examples:
  kmquant decompress photo.kmq                 writes photo.png
  kmquant decompress bundles -o out --format webp""",
)
@options.inputs
@options.destination
@options.effort
@options.max_pixels
@options.selecting
@options.running
def decompress(
    *,
    inputs: tuple[str, ...],
    output: str | None,
    format: str | None,
    force: bool,
    skip_existing: bool,
    include: tuple[str, ...],
    exclude: tuple[str, ...],
    jobs: int | None,
    scheduler: str | None,
    as_json: bool,
    quiet: bool,
    verbose: bool,
    **chosen: Any,
) -> int:
    """Turn .kmq and .npz bundles back into images."""
    from kmquant.batch.cache import Cache
    from kmquant.batch.work import restored

    settings = Settings(**chosen)
    selection = walk.Selection(walk.BUNDLE_SUFFIXES, include, exclude)
    entries = outputs.new_files(inputs, selection, output, lambda _: outputs.Naming(format))

    def job_for(entry: outputs.Entry) -> runner.Job:
        written = FORMATS[entry.format].for_file(entry.output)
        work = partial(restored, settings=settings, format=written)
        return bundle_job(work, entry.source, settings)

    if to_stdout := any(entry.output == walk.STREAM for entry in entries):
        streams.refuse_terminal()
    remarks = remarks_on(selection, [], quiet=quiet)
    cache = Cache.of_user() if skip_existing else None
    rules = delivery.NewFiles(
        job_for,
        [entry.source.path for entry in entries],
        force=force,
        skip_existing=skip_existing,
        memory=delivery.Memory(cache, lambda _: settings) if cache else None,
    )
    with start_workers(len(entries), jobs, scheduler) as workers:
        records = runner.run(workers, entries, rules.prepare, rules.finish)
        return report_all(
            records,
            len(entries),
            as_json=as_json,
            quiet=quiet,
            verbose=verbose,
            image_on_stdout=to_stdout,
            remarks=remarks,
        )
