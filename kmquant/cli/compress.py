"""`kmquant compress`."""

import os
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from kmquant.batch import globs, outputs, runner, streams, walk
from kmquant.batch.delivery import Memory, NewFiles
from kmquant.batch.frames import joined, may_move
from kmquant.batch.jobs import image_job, read_image, results_of, start_workers
from kmquant.batch.records import Delivered, with_note
from kmquant.cli import options, picture_options
from kmquant.cli.choices import Choices
from kmquant.cli.declaring import Command, flag, help_all, option
from kmquant.cli.printing import Rewriting, first_few, print_error, remarks_on, report_all
from kmquant.errors import UsageError
from kmquant.formats.header import VIDEOS
from kmquant.formats.registry import FORMATS
from kmquant.settings import PICTURE_EDITS, SPEED_ADVICE, TIME_EDITS, Settings, option_name

if TYPE_CHECKING:
    from kmquant.palette.entries import Palette


def _in_place(
    choices: Choices, entries: list[outputs.Entry], workers: runner.Workers
) -> Iterator[Delivered]:
    from kmquant.batch.cache import Cache, Request
    from kmquant.batch.rewriting import InPlace

    def request_for(path: str) -> Request:
        chosen = choices.of(path)
        return Request(chosen.settings, chosen.values["strip"])

    run = choices.run.values
    detailed = (
        bool(run["as_json"] or run["verbose"] or run["explain"] or run["report"])
        or len(entries) == 1
    )
    cache = None if run["no_cache"] else Cache.of_user(detailed=detailed)
    rules = InPlace(
        request_for,
        check=run["check"],
        cache=cache,
        review=bool(run["report"]),
        explain=run["explain"],
    )
    return runner.run(workers, entries, rules.prepare, rules.finish)


def _shared_palette(
    settings: Settings, entries: list[outputs.Entry], workers: runner.Workers
) -> "Palette | None":
    from kmquant.pipeline import shared

    format = FORMATS[entries[0].format]
    sources = [entry.source for entry in entries]
    measure = partial(shared.measure_part, settings=settings, format=format)
    # A source that fails here is reported when it fails again.
    parts = results_of(workers, sources, measure, settings, failures=[])
    return shared.shared_palette(parts, settings, format)


def _of_video(result: Delivered, *, by_default: bool) -> Delivered:
    record = result.record
    if by_default and record["status"] in ("written", "unchanged"):
        record = with_note(record, "this is an animated PNG; for a GIF, add --format gif")
    return result._replace(record=record, is_from_video=True)


def _new_files(
    choices: Choices, entries: list[outputs.Entry], workers: runner.Workers
) -> Iterator[Delivered]:
    run = choices.run.values
    chosen = {entry: choices.of(entry.source.path) for entry in entries}
    sharing = [entry for entry in entries if chosen[entry].values["shared_palette"]]
    palette = _shared_palette(choices.run.settings, sharing, workers) if len(sharing) > 1 else None

    videos: dict[str, bool] = {}  # for each, whether it became an APNG for want of a format

    def job_for(entry: outputs.Entry) -> runner.Job:
        from kmquant.batch.work import new_file

        values, settings, _ = chosen[entry]
        data, header = read_image(entry.source, settings)
        if header.kind in VIDEOS:
            is_named = values["format"] or outputs.format_of(run["output"] or "")
            videos[entry.source.path] = not is_named and header.frames > 1
        if entry.must_match:
            outputs.require_same_format(header.kind, entry)
        work = partial(
            new_file,
            settings=settings,
            format=FORMATS[entry.format].for_file(entry.output),
            shared=palette if values["shared_palette"] else None,
            scenes=not values["shared_palette"],
            keep_original=entry.original is not None,
            review=bool(run["report"]),
            explain=run["explain"],
        )
        return image_job(work, data, header, settings, scored=bool(entry.original or run["report"]))

    palettes = {
        each.values[name] or "" for each in chosen.values() for name in picture_options.PALETTES
    }
    sources = [entry.source for entry in entries]
    inputs = [*(path for source in sources for path in (source.path, *source.frames)), *palettes]
    memory = None
    # Opening the cache is a tenth of a run on one small file.
    is_batch = len(entries) > 1 or any(map(os.path.isdir, run["inputs"]))
    fills_folder = is_batch and run["output"] and outputs.is_directory(run["output"], run["inputs"])
    may_rerun = fills_folder or run["skip_existing"] or any(entry.original for entry in entries)
    if may_rerun and not run["no_cache"]:
        from kmquant.batch.cache import Cache

        if cache := Cache.of_user():
            memory = Memory(cache, lambda entry: chosen[entry].settings, bool(sharing))
    rules = NewFiles(
        job_for, inputs, force=run["force"], skip_existing=run["skip_existing"], memory=memory
    )
    for result in runner.run(workers, entries, rules.prepare, rules.finish):
        path = result.record["input"]
        yield _of_video(result, by_default=videos[path]) if path in videos else result


def _noting_overruled(choices: Choices, result: Delivered) -> Delivered:
    """The result, with a note on the options that gave way to the file's settings."""
    overruled = choices.of(result.record["input"]).overruled
    if not overruled:
        return result
    names = ", ".join(map(option_name, overruled))
    note = f"{names} had no effect, as the settings keep it lossless"
    return result._replace(record=with_note(result.record, note))


def _warn_of_gaps(choices: Choices, selection: walk.Selection) -> None:
    """Say what the settings were meant to reach, and will not."""
    for table in () if choices.run.values["quiet"] else choices.idle_overrides(selection):
        print_error(f"warning: {table.place}: {', '.join(table.globs)} matches nothing")
    unstripped = [
        path
        for path in selection.ignored
        if choices.of(path).values["strip"] and any(walk.images_in(path))
    ]
    if unstripped:
        print_error(f"warning: not stripped, as .gitignore covers it: {first_few(unstripped)}")


def _refuse_speed_of_stills(entries: list[outputs.Entry]) -> None:
    """Whoever gives `--speed` for stills alone is thinking of pngquant's."""
    if not any(may_move(entry.source) for entry in entries):
        raise UsageError(SPEED_ADVICE)


@click.command(
    cls=Command,
    epilog="""\b
Examples:
  kmquant compress site --in-place             safe to run twice
  kmquant compress site -o out --quality 70    mirrors a directory
  kmquant compress photo.jpg -k 4              writes photo-k4.png
  kmquant compress clip.mp4 -o clip.gif --from 2 --to 0:12 --max-bytes 1MB""",
)
@options.inputs
@picture_options.colors
@options.destination
@flag(
    "Output",
    "--keep-original",
    help="Hand on the source where the result is larger.",
    new_files_only=True,
    conflicts=("palette", "shared_palette", "first_frame", "bits", *PICTURE_EDITS, *TIME_EDITS),
)
@flag(
    "Output",
    "--in-place",
    help="Rewrite PNG, GIF and lossless WebP files that shrink.",
    scope="command",
    common=True,
)
@flag(
    "Output",
    "--check",
    help="List what --in-place would rewrite; exit 3 if any.",
    scope="run",
    common=True,
)
@flag(
    "Output",
    "--strip",
    help="Drop the metadata and hidden pixels that --in-place keeps.",
    protects=True,
)
@flag(
    "Output",
    "--pictures",
    help="Also reduce files that look like masks, height maps or other data.",
)
@flag(
    "Editing",
    "--scan",
    help="Turn a photo of a page or a board into clean pens on white.",
    new_files_only=True,
)
@options.reading
@picture_options.timing
@options.selecting
@option(
    "Input",
    "--protect",
    help="Folders that --in-place leaves alone, instead of the usual ones; repeatable.",
    multiple=True,
    default=globs.PROTECTED,
    protects=True,
    metavar="GLOB",
)
@flag(
    "Input",
    "--leave-alone",
    help="Pass over files; meant for an override in a settings file.",
    protects=True,
)
@option(
    "Running",
    "--report",
    help="Write a page to review (.html), or a summary (.md).",
    type=click.Path(readable=False),
    metavar="FILE",
    scope="run",
    common=True,
)
@options.running
@options.explain
@option(
    "Running",
    "--config",
    help="Read settings from this file, not the nearest.",
    type=click.Path(readable=False),
    metavar="PATH",
    scope="command",
    conflicts=("no_config",),
)
@option("Running", "--no-config", help="Read no settings file.", is_flag=True, scope="command")
@option(
    "Running",
    "--no-cache",
    help="Neither use nor keep what earlier runs found.",
    is_flag=True,
    scope="run",
)
@help_all
def compress(**_: Any) -> int:
    """Quantize images, directories of them, or - for standard input."""
    choices = Choices(click.get_current_context())
    run = choices.run.values

    def naming_for(path: str) -> outputs.Naming:
        values, settings, _ = choices.of(path)
        tag = "-scan" if settings.scan else f"-k{settings.most_colors}"
        return outputs.Naming(values["format"], tag, values["keep_original"])

    rewriting = run["in_place"] or run["check"]
    selection = choices.selection(obeys_gitignore=rewriting)
    if rewriting:
        entries = outputs.in_place(
            run["inputs"], selection, lambda path: choices.of(path).values["protect"]
        )
    else:
        # From deeper in the stack, this import can straddle the end of a block of CPython's frames,
        # which is then mapped and unmapped over a thousand times: a tenth of a short run.
        import numpy  # noqa: F401

        inputs = (run["inputs"], selection, run["output"])
        animation = None
        if click.get_current_context().params["fps"]:  # a settings file joins nothing
            animation = joined(*inputs)
        entries = outputs.new_files(*inputs, naming_for, animation)
        if click.get_current_context().params["speed"]:
            _refuse_speed_of_stills(entries)

    def is_left_alone(entry: outputs.Entry) -> bool:
        return bool(choices.of(entry.source.path).values["leave_alone"])

    left_alone = [entry for entry in entries if is_left_alone(entry)]
    entries = [entry for entry in entries if not is_left_alone(entry)]
    if to_stdout := any(entry.output == walk.STREAM for entry in entries):
        streams.refuse_terminal()
    _warn_of_gaps(choices, selection)
    review = None
    if run["report"] is not None:
        from kmquant.cli.reviewing import review_of

        review = review_of(click.get_current_context(), choices, selection, entries, left_alone)
    remarks = remarks_on(selection, choices.files_read, quiet=run["quiet"])
    if left_alone:  # which a review lists instead
        paths = [entry.source.path for entry in left_alone]
        remarks.append(f"Passed over what leave-alone covers: {first_few(paths)}.")

    def fix() -> str:
        from kmquant.cli.repeating import Commands

        return Commands(click.get_current_context(), choices, entries).for_run()

    with start_workers(len(entries), run["jobs"], run["scheduler"]) as workers:
        results = (_in_place if rewriting else _new_files)(choices, entries, workers)
        results = map(partial(_noting_overruled, choices), results)
        code = report_all(
            map(review.add, results) if review else results,
            len(entries),
            as_json=run["as_json"],
            quiet=run["quiet"],
            verbose=run["verbose"] or run["explain"],
            image_on_stdout=to_stdout,
            remarks=remarks,
            rewriting=Rewriting(run["check"], fix, selection.svg_sizes) if rewriting else None,
        )
    if review:
        review.write()
    return code
