"""`kmquant compress`."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from kmquant.batch import outputs, runner, streams, walk
from kmquant.batch.jobs import image_job, read_image, results_of, start_workers
from kmquant.batch.records import Delivered
from kmquant.cli import options, picture_options
from kmquant.cli.choices import Choices
from kmquant.cli.options import flag, option
from kmquant.cli.printing import report_all
from kmquant.errors import UsageError
from kmquant.formats.registry import FORMATS
from kmquant.settings import Settings

if TYPE_CHECKING:
    from kmquant.palette.entries import Palette

#: What `--help` describes. It only names the other options.
_COMMON = (
    *("--colors", "--quality", "--lossless", "--max-bytes", "--palette", "--effort", "--output"),
    *("--format", "--force", "--in-place", "--check", "--resize", "--fps", "--exclude"),
    *("--report", "--json", "--verbose"),
)
#: The parameters that this module deals with. Every other one goes into `Settings`.
_OWN = {
    *("inputs", "shared_palette", "output", "format", "force", "skip_existing", "keep_original"),
    *("in_place", "check", "strip", "include", "exclude", "jobs", "scheduler", "as_json", "quiet"),
    *("verbose", "report", "config", "no_config", "no_cache"),
}
# Each option on the left cannot be combined with those on the right.
_REWRITING = (
    *("output", "format", "resize", "palette", "shared_palette", "max_bytes", "first_frame"),
    *("keep_original", "skip_existing", "fps", "bits", "transparent"),
)
_CONFLICTS = {
    "in_place": _REWRITING,
    "check": _REWRITING,
    "shared_palette": ("palette", "lossless", "quality", "max_bytes", "skip_existing"),
    "keep_original": ("resize", "palette", "shared_palette", "first_frame", "fps", "bits"),
}


def _settle(values: dict[str, Any]) -> Settings:
    """The settings for these values of every parameter. Raises if they cannot be combined."""
    names = {
        name for name, value in values.items() if value is not False and value not in (None, ())
    }
    for name in sorted(names & _CONFLICTS.keys()):
        for other in sorted(names.intersection(_CONFLICTS[name])):
            raise UsageError(f"--{name} cannot be combined with --{other}".replace("_", "-"))
    return picture_options.settings_from(**{n: v for n, v in values.items() if n not in _OWN})


def _in_place(
    choices: Choices, entries: list[outputs.Entry], workers: runner.Workers
) -> Iterator[Delivered]:
    from kmquant.batch.cache import Cache
    from kmquant.batch.rewriting import InPlace, Request

    def request_for(path: str) -> Request:
        chosen = choices.of(path)
        return Request(chosen.settings, chosen.values["strip"])

    run = choices.run.values
    detailed = bool(run["as_json"] or run["verbose"] or run["report"]) or len(entries) == 1
    cache = None if run["no_cache"] else Cache.of_user(detailed=detailed)
    rules = InPlace(request_for, check=run["check"], cache=cache, review=bool(run["report"]))
    return runner.run(workers, entries, rules.prepare, rules.finish)


def _shared_palette(
    settings: Settings, entries: list[outputs.Entry], workers: runner.Workers
) -> "Palette | None":
    from kmquant.pipeline import shared

    format, sources = FORMATS[entries[0].format], [entry.source for entry in entries]
    measure = partial(shared.measure_part, settings=settings, format=format)
    # A source that fails here is reported when it fails again.
    parts = results_of(workers, sources, measure, settings, failures=[])
    return shared.shared_palette(parts, settings, format)


def _new_files(
    choices: Choices, entries: list[outputs.Entry], workers: runner.Workers
) -> Iterator[Delivered]:
    from kmquant.batch.delivery import NewFiles

    run, chosen = choices.run.values, {entry: choices.of(entry.source.path) for entry in entries}
    sharing = [entry for entry in entries if chosen[entry].values["shared_palette"]]
    palette = _shared_palette(choices.run.settings, sharing, workers) if len(sharing) > 1 else None

    def job_for(entry: outputs.Entry) -> runner.Job:
        from kmquant.batch.work import new_file

        values, settings = chosen[entry]
        data, header = read_image(entry.source, settings)
        if entry.must_match:
            outputs.require_same_format(header.kind, entry)
        work = partial(
            new_file,
            settings=settings,
            format=FORMATS[entry.format],
            shared=palette if values["shared_palette"] else None,
            scenes=not values["shared_palette"],
            keep_original=entry.original is not None,
            review=bool(run["report"]),
        )
        return image_job(work, data, header, settings, scored=bool(entry.original or run["report"]))

    palettes = {each.values["palette"] or "" for each in chosen.values()}
    sources = [entry.source for entry in entries]
    inputs = [*(path for source in sources for path in (source.path, *source.frames)), *palettes]
    rules = NewFiles(job_for, inputs, force=run["force"], skip_existing=run["skip_existing"])
    return runner.run(workers, entries, rules.prepare, rules.finish)


@click.command(
    cls=options.Command,
    common=_COMMON,
    epilog="""\b
Examples:
  kmquant compress site --in-place             safe to run twice
  kmquant compress site -o out --quality 70    mirrors a directory
  kmquant compress photo.jpg -k 4              writes photo-k4.png
  kmquant compress clip.mp4 -o clip.gif --fps 10 --resize 480x""",
)
@options.inputs
@picture_options.colors
@options.destination
@flag("Output", "--keep-original", help="Hand on the source where the result is larger.")
@flag("Output", "--in-place", help="Rewrite PNG and GIF files that get smaller.")
@flag("Output", "--check", help="List what --in-place would rewrite; exit 3 if any.")
@flag("Output", "--strip", help="Drop the metadata that --in-place keeps.")
@options.reading
@option(
    "Input",
    "--fps",
    help="Frames a second: joins images into an animation, or thins a video.",
    type=float,
    metavar="N",
)
@options.selecting
@option(
    "Running",
    "--report",
    help="Write a page to review (.html), or a summary (.md).",
    type=click.Path(readable=False),
    metavar="FILE",
)
@options.running
@option(
    "Running",
    "--config",
    help="Read settings from this file, not the nearest.",
    type=click.Path(readable=False),
    metavar="PATH",
)
@option("Running", "--no-config", help="Read no settings file.", is_flag=True)
@option("Running", "--no-cache", help="Neither use nor keep what earlier runs found.", is_flag=True)
@options.help_all
def compress(**_: Any) -> int:
    """Quantize images, directories of them, or - for standard input."""
    choices = Choices(click.get_current_context(), _settle)
    run = choices.run.values

    def naming_for(path: str) -> outputs.Naming:
        values, settings = choices.of(path)
        return outputs.Naming(
            values["format"], f"-k{settings.most_colors}", values["keep_original"]
        )

    if rewriting := run["in_place"] or run["check"]:
        entries = outputs.in_place(run["inputs"], choices.selection())
    else:
        inputs, animation = (run["inputs"], choices.selection(), run["output"]), None
        if click.get_current_context().params["fps"]:  # a settings file joins nothing
            from kmquant.batch.frames import joined

            animation = joined(*inputs)
        entries = outputs.new_files(*inputs, naming_for, animation)
    if to_stdout := any(entry.output == walk.STREAM for entry in entries):
        streams.refuse_terminal()
    review = None
    if run["report"] is not None:
        from kmquant.batch.review.collecting import Review

        review = Review(run["report"], entries, force=run["force"])

    with start_workers(len(entries), run["jobs"], run["scheduler"]) as workers:
        results = (_in_place if rewriting else _new_files)(choices, entries, workers)
        code = report_all(
            map(review.add, results) if review else results,
            len(entries),
            as_json=run["as_json"],
            quiet=run["quiet"],
            verbose=run["verbose"],
            image_on_stdout=to_stdout,
        )
    if review:
        review.write()
    return code
