"""The options of `compress` for each file: the command line, then overrides, then other settings.

A setting that cannot be combined with a stronger one gives way to it. That is found by trying the
combination, so this module need not know what the options mean.
"""

from collections.abc import Callable
from typing import NamedTuple

import click
from click.core import ParameterSource

from kmquant.batch import outputs, walk
from kmquant.cli import config
from kmquant.cli.config import Table, Values
from kmquant.errors import KmquantError, UsageError
from kmquant.settings import Settings


class Chosen(NamedTuple):
    values: Values  # of every parameter
    settings: Settings


class Choices:
    """For the command of `context`. `settle` makes settings of every value, or raises."""

    def __init__(self, context: click.Context, settle: Callable[[Values], Settings]) -> None:
        self._all, self._settle = context.params, settle
        given = {
            name: value
            for name, value in self._all.items()
            if context.get_parameter_source(name) is ParameterSource.COMMANDLINE
        }
        if "config" in given and given.get("no_config"):
            raise UsageError("--config cannot be combined with --no-config")
        self._config = None if given.get("no_config") else config.load(given.get("config"))
        self._given, self._by_overrides = (
            given | self._implied(given),
            dict[tuple[int, ...], Chosen](),
        )
        self._base = self._config.base.values if self._config else {}
        if self._config:
            self._defaults = _defaults(context)
            for table in (self._config.base, *self._config.overrides):
                self._check(table)
        #: For the run as a whole, and for each file that no override matches.
        self.run = self._merged(self._all, self._given, self._base)
        self._given |= {mode: self.run.values[mode] for mode in ("in_place", "check")}

    @staticmethod
    def _implied(given: Values) -> Values:
        """What the command line says without an option of that name."""
        inputs, output, implied = given["inputs"], given.get("output"), Values()
        if given.get("in_place"):
            implied["check"] = False
        if given.get("verbose"):
            implied["quiet"] = False
        if output is None and walk.STREAM not in inputs:
            implied["keep_original"] = False
        if output and outputs.format_of(output) and not outputs.is_directory(output, []):
            implied |= {"format": None, "keep_original": False}
        return {name: value for name, value in implied.items() if name not in given}

    def _try(self, values: Values) -> Chosen | KmquantError:
        try:
            return Chosen(values, self._settle(values))
        except KmquantError as error:
            return error

    def _fitting(self, start: Values, wanted: Values) -> Values:
        """As much of `wanted` as can be combined with `start`, the first keys first."""
        taken = Values()
        for _ in range(2):  # an option may need one that comes after it
            for name, value in wanted.items():
                if isinstance(self._try(start | taken | {name: value}), Chosen):
                    taken[name] = value
        return taken

    def _merged(self, defaults: Values, firm: Values, *weaker: Values) -> Chosen:
        wanted = Values()
        for layer in weaker:
            wanted |= {n: value for n, value in layer.items() if n not in firm and n not in wanted}
        start = defaults | firm
        chosen = self._try(start | wanted)
        if wanted and not isinstance(chosen, Chosen):
            chosen = self._try(start | self._fitting(start, wanted))
        if not isinstance(chosen, Chosen):
            raise chosen
        return chosen

    def _check(self, table: Table) -> None:
        """Refuse a table that is wrong in itself, whatever the command line and the files."""
        try:
            self._merged(self._defaults, table.values, self._base)
        except KmquantError:
            fitting = self._fitting(self._defaults, table.values)
            name = next(name for name in table.values if name not in fitting)
            error = self._try(self._defaults | fitting | {name: table.values[name]})
            raise UsageError(f"{table.place}: {table.keys[name]}: {error}") from None

    def of(self, path: str) -> Chosen:
        """The options for the source at `path`."""
        if not self._config or path == walk.STREAM:
            return self.run
        tables, matches = self._config.overrides, self._config.matches
        found = tuple(n for n, table in enumerate(tables) if matches(table.globs, path))
        if found and found not in self._by_overrides:
            layers = [tables[n].values for n in reversed(found)]
            self._by_overrides[found] = self._merged(self._all, self._given, *layers, self._base)
        return self._by_overrides.get(found, self.run)

    def selection(self) -> walk.Selection:
        """Which files to take. What the settings file excludes stays excluded."""
        selection = walk.Selection(walk.IMAGE_SUFFIXES, self._all["include"], self._all["exclude"])
        if not self._config:
            return selection
        include = () if "include" in self._given else self._base.get("include", ())
        exclude, matches = self._base.get("exclude", ()), self._config.matches

        def allows(path: str, folder: bool) -> bool:
            return (folder or not include or matches(include, path)) and not matches(exclude, path)

        return selection._replace(allows=allows)


def _defaults(context: click.Context) -> Values:
    """Every parameter's value where the command line names only an input."""
    return context.command.make_context(context.info_name, [walk.STREAM]).params
