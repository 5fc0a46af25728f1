"""Tells a review what only the command line knows: its own words, and the settings files."""

import os
import tomllib
from collections.abc import Sequence
from functools import cache

import click

from kmquant import files
from kmquant.batch.outputs import Entry
from kmquant.batch.review.advice import Adviser, Mode, SettingsFile
from kmquant.batch.review.collecting import Review
from kmquant.batch.walk import Selection
from kmquant.cli.choices import Choices
from kmquant.cli.config import Finder
from kmquant.cli.declaring import Option
from kmquant.cli.printing import remarks_on
from kmquant.cli.repeating import Commands, typed_options, words_of


def _rivals_of_lossless(context: click.Context) -> list[str]:
    """The typed options that would undo `lossless = true`."""
    (lossless,) = (each for each in context.command.params if each.name == "lossless")
    assert isinstance(lossless, Option)

    def undoes(option: Option, value: object) -> bool:
        if option is lossless:
            return not value
        return lossless.clashes(True, option, value) and not option.gives_way

    return [
        next(words_of(option, context.params[name]))
        for name, option in typed_options(context).items()
        if undoes(option, context.params[name])
    ]


def _caveat(context: click.Context) -> str:
    """What on the command line would make pasted lines useless."""
    if context.params["no_config"]:
        return "Lines pasted into a settings file have no effect until you drop --no-config."
    sentences = []
    if rivals := _rivals_of_lossless(context):
        sentences.append(
            f"To keep a file lossless, first move {' and '.join(rivals)} from the command into the "
            "settings file, because in the command it wins over the lines that you paste."
        )
    if "leave_alone" in typed_options(context) and not context.params["leave_alone"]:
        sentences.append("To leave a file alone, first drop --no-leave-alone from the command.")
    return " ".join(sentences)


def _relative(path: str) -> str:
    """A review may be shared, so it does not say where on the disk the run was."""
    try:
        return os.path.relpath(path)
    except (ValueError, OSError):  # on another drive, or in a removed directory
        return os.path.basename(path)


@cache
def _described(path: str, folder: str) -> SettingsFile:
    name = _relative(path)
    table = "overrides"
    try:
        text = files.read(path).decode("utf-8-sig")
        tools = tomllib.loads(text).get("tool")
        if isinstance(tools, dict) and "kmquant" in tools:
            table = "tool.kmquant.overrides"
        tomllib.loads(f"{text}\n[[{table}]]")
    except OSError:  # it was removed during the run
        return SettingsFile(name, folder)
    except ValueError:
        return SettingsFile(name, folder, table, "inline")
    return SettingsFile(name, folder, table, "open")


def review_of(
    context: click.Context,
    choices: Choices,
    selection: Selection,
    entries: Sequence[Entry],
    left_alone: Sequence[Entry],
) -> Review:
    """The review of the run of `compress` that `context` belongs to, and of what it skips."""
    run = choices.run.values
    commands = Commands(context, choices, entries)
    finder = Finder(run["config"], run["no_config"], check=lambda file: None)

    def settings_for(path: str) -> SettingsFile:
        if governing := finder.governing(path):
            return _described(governing[0].base.place, governing[0].folder)
        return SettingsFile("kmquant.toml", os.path.realpath(os.curdir))

    writing: Mode = "in place" if run["in_place"] else "new files"
    adviser = Adviser(
        "check" if run["check"] else writing,
        commands.for_run(),
        settings_for,
        commands.review_alone,
        _caveat(context),
        remarks_on(selection, [*map(_relative, choices.files_read)], quiet=True),
    )
    is_named = context.params["report"] is not None
    everything = [*entries, *left_alone]
    review = Review(run["report"], everything, adviser, force=run["force"], is_named=is_named)
    for entry in left_alone:
        file = choices.file_that_sets("leave_alone", entry.source.path)
        review.add_left_alone(entry.source.path, _relative(file) if file else "the command")
    return review
