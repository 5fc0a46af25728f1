"""`kmquant palette`."""

import os
import sys
from functools import partial
from typing import Any

import click

from kmquant.batch import delivery, streams, walk
from kmquant.batch.jobs import results_of, start_workers
from kmquant.batch.runner import Failure
from kmquant.cli import options
from kmquant.cli.declaring import Command, option
from kmquant.cli.printing import print_error, remarks_on, say, swatch
from kmquant.errors import KmquantError, UsageError
from kmquant.settings import Settings

_FORMATS = ("hex", "css", "gpl", "pal", "json", "png")


def _format(output: str, format: str | None) -> str:
    if output == "-":
        return format or "text"
    named = os.path.splitext(output)[1][1:].lower()
    if named in _FORMATS and format not in (None, named):
        raise UsageError(f"--format {format} contradicts the extension of {output}")
    if not format and named not in (*_FORMATS, "txt"):
        raise UsageError(f"give --format, or an extension of .{', .'.join(_FORMATS)}")
    return format or named.replace("txt", "hex")


@click.command(
    cls=Command,
    epilog="""\b
Examples:
  kmquant palette photo.jpg -k 5
  kmquant palette sprites -k 32 -o game.gpl""",
)
@options.inputs
@options.colors(8)
@options.clustering
@options.output("A file, in the format of its extension.", default="-")
@option(
    "Output",
    "--format",
    help=f"{', '.join(_FORMATS)}.",
    type=click.Choice(_FORMATS),
    metavar="NAME",
)
@options.force
@options.reading
@options.selecting
@options.jobs
def palette(
    *,
    inputs: tuple[str, ...],
    output: str,
    format: str | None,
    force: bool,
    include: tuple[str, ...],
    exclude: tuple[str, ...],
    jobs: int | None,
    **chosen: Any,
) -> int:
    """Print the main colours of images, the most used first."""
    from kmquant.formats.palette_files import write as palette_write
    from kmquant.pipeline.shared import joined
    from kmquant.views import main_colors

    settings = Settings(**chosen)
    format = _format(output, format)
    if (output, format) == (walk.STREAM, "png"):
        streams.refuse_terminal()
    selection = walk.Selection(walk.IMAGE_SUFFIXES, include, exclude)
    sources = walk.gather(inputs, selection)
    remarks_on(selection, [], quiet=False)
    failures: list[tuple[walk.Source, Failure]] = []
    with start_workers(len(sources), jobs) as workers:
        measure = partial(main_colors.measure, settings=settings)
        whole = joined(results_of(workers, sources, measure, settings, failures), settings)
    for source, failure in failures:
        print_error(f"{source.path}: {failure.reason}")
    if whole is None:
        if not failures:
            raise KmquantError(f"{', '.join(inputs)}: no images found")
        return 1
    try:
        data = palette_write.encode(*main_colors.main_colors(whole, settings), format)
    except KmquantError as error:
        raise KmquantError(f"{', '.join(inputs)}: {error}") from error
    if format == "text":
        for line in data.decode().splitlines():
            say(f"{swatch(line[:7], sys.stdout)} {line}".lstrip(), sys.stdout)
    else:
        delivery.write(output, data, delivery.identities(s.path for s in sources), force=force)
    return 1 if failures else 0
