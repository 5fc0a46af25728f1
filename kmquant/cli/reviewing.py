"""Tells a review what only the command line knows: its own words, and the settings files."""

import os
import sys
import tomllib
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import click
from click.core import ParameterSource

from kmquant import files
from kmquant.batch.globs import protected_folder
from kmquant.batch.outputs import Entry
from kmquant.batch.review.advice import Adviser, Mode, SettingsFile
from kmquant.batch.review.collecting import Review
from kmquant.batch.review.quoting import command_line
from kmquant.batch.walk import STREAM, Selection
from kmquant.cli.choices import Choices
from kmquant.cli.config import Finder
from kmquant.cli.declaring import Option
from kmquant.cli.printing import remarks_on

#: No result depends on these, and a cluster's address may hold a password.
_NEVER_REPEATED = ("report", "scheduler")
_MODES = ("check", "in_place")
_OF_MANY_FILES = ("include", "exclude", "output", "skip_existing")


def _typed_options(context: click.Context) -> dict[str, Option]:
    return {
        each.name: each
        for each in context.command.params
        if isinstance(each, Option)
        and each.name
        and context.get_parameter_source(each.name) is ParameterSource.COMMANDLINE
    }


def _words(option: Option, value: Any) -> Iterator[str]:
    if option.is_flag:
        yield (option.opts if value else option.secondary_opts)[-1]
        return
    for each in value if option.multiple else [value]:
        yield from (option.opts[0], each)


class _Commands:
    """Variations on the command that is running, made of the values as they were typed."""

    def __init__(self, context: click.Context, choices: Choices, entries: Sequence[Entry]) -> None:
        arguments = sys.argv[sys.argv.index("compress") + 1 :]
        self._values, _, _ = context.command.make_parser(context).parse_args(arguments)
        self._options = _typed_options(context)
        self._run = choices.run.values
        self._of = choices.of
        self._entries = {entry.source.path: entry for entry in entries}

    def _line(self, inputs: Sequence[str], without: Sequence[str], *more: str) -> str:
        words = ["kmquant", "compress"]
        words += [f"./{p}" if p.startswith("-") and p != STREAM else p for p in inputs]
        for name, option in self._options.items():
            if name not in (*_NEVER_REPEATED, *without):
                words += _words(option, self._values[name])
        return command_line([*words, *more])

    def for_run(self) -> str:
        if self._run["check"]:
            return self._line(self._values["inputs"], _MODES, "--in-place")
        return self._line(self._values["inputs"], ())

    def review_alone(self, path: str) -> str | None:
        entry = self._entries[path]
        report = ("--report", "review-one.html")
        if self._run["check"]:
            # The run took this file, so its folder was named. On its own it may be protected.
            folder = os.path.dirname(os.path.abspath(path))
            globs = self._of(path).values["protect"]
            is_protected = protected_folder(folder, globs, [os.getcwd()]) is not None
            without = (*_MODES, *_OF_MANY_FILES, "protect")
            needs_none = is_protected or "protect" in self._options
            unprotect = ["--protect="] if needs_none else []
            return self._line([path], without, *unprotect, "--check", *report)
        is_gone = self._run["in_place"] or STREAM in (path, entry.output)
        if is_gone or self._run["shared_palette"] or entry.source.frames:
            return None
        # A source that may be handed on under its own name needs a folder to go to.
        output = os.path.dirname(entry.output) or os.curdir if entry.original else entry.output
        again = ["--no-skip-existing"] if self._run["skip_existing"] else []
        return self._line([path], _OF_MANY_FILES, "-o", output, *again, *report)


def _rivals_of_lossless(context: click.Context) -> list[str]:
    """The typed options that would undo `lossless = true`."""
    (lossless,) = (each for each in context.command.params if each.name == "lossless")
    assert isinstance(lossless, Option)

    def undoes(option: Option, value: object) -> bool:
        if option is lossless:
            return not value
        return lossless.clashes(True, option, value) and not option.gives_way

    return [
        next(_words(option, context.params[name]))
        for name, option in _typed_options(context).items()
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
    if "leave_alone" in _typed_options(context) and not context.params["leave_alone"]:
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
    context: click.Context, choices: Choices, selection: Selection, entries: Sequence[Entry]
) -> Review:
    """The review of the run of `compress` that `context` belongs to."""
    run = choices.run.values
    commands = _Commands(context, choices, entries)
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
    return Review(run["report"], entries, adviser, force=run["force"], is_named=is_named)
