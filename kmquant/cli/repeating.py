"""The command that is running, spelt out again with changes, for a user to paste."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

import click
from click.core import ParameterSource

from kmquant.batch.globs import protected_folder
from kmquant.batch.outputs import Entry
from kmquant.batch.review.quoting import command_line
from kmquant.batch.walk import STREAM
from kmquant.cli.choices import Choices
from kmquant.cli.declaring import Option

#: No result depends on these, and a cluster's address may hold a password.
_NEVER_REPEATED = ("report", "scheduler")
_MODES = ("check", "in_place")
_OF_MANY_FILES = ("include", "exclude", "output", "skip_existing")


def typed_options(context: click.Context) -> dict[str, Option]:
    return {
        each.name: each
        for each in context.command.params
        if isinstance(each, Option)
        and each.name
        and context.get_parameter_source(each.name) is ParameterSource.COMMANDLINE
    }


def words_of(option: Option, value: Any) -> Iterator[str]:
    if option.is_flag:
        yield (option.opts if value else option.secondary_opts)[-1]
        return
    for each in value if option.multiple else [value]:
        yield from (option.opts[0], each)


class Commands:
    """Variations on the command that is running, made of the values as they were typed."""

    def __init__(self, context: click.Context, choices: Choices, entries: Sequence[Entry]) -> None:
        arguments = list(context.meta["arguments"])
        self._values, _, _ = context.command.make_parser(context).parse_args(arguments)
        self._options = typed_options(context)
        self._run = choices.run.values
        self._of = choices.of
        self._entries = {entry.source.path: entry for entry in entries}

    def _line(self, inputs: Sequence[str], without: Sequence[str], *more: str) -> str:
        words = ["kmquant", "compress"]
        words += [f"./{p}" if p.startswith("-") and p != STREAM else p for p in inputs]
        for name, option in self._options.items():
            if name not in (*_NEVER_REPEATED, *without):
                words += words_of(option, self._values[name])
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
