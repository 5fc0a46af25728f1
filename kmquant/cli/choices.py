"""The options of `compress` for each file: the command line, then overrides, then other settings.

A setting that cannot be combined with a stronger one gives way to it. Each option says what it
conflicts with, so this module need not know what they mean.
"""

from typing import NamedTuple

import click
from click.core import ParameterSource

from kmquant.batch import outputs, walk
from kmquant.cli import config
from kmquant.cli.config import Config, Table, Values
from kmquant.cli.options import Option
from kmquant.cli.picture_options import settings_from
from kmquant.errors import KmquantError
from kmquant.settings import Settings, conflict, is_set


class Chosen(NamedTuple):
    values: Values  # of every parameter
    settings: Settings


def _implied(given: Values) -> Values:
    """What the command line says without an option of that name."""
    inputs, output, implied = given["inputs"], given.get("output"), Values()
    if given.get("in_place"):
        implied["check"] = False
    if given.get("verbose") or given.get("explain"):
        implied["quiet"] = False
    if output is None and walk.STREAM not in inputs:
        implied["keep_original"] = False
    if output and outputs.format_of(output) and not outputs.is_directory(output, []):
        implied |= {"format": None, "keep_original": False}
    return implied


class Choices:
    """For the command of `context`."""

    def __init__(self, context: click.Context) -> None:
        self._options = {p.name: p for p in context.command.params if isinstance(p, Option)}
        self._all = context.params
        given = {
            name: value
            for name, value in self._all.items()
            if context.get_parameter_source(name) is ParameterSource.COMMANDLINE
        }
        if found := self._first_conflict(given):
            raise conflict(*found)
        self._given = _implied(given) | given
        self._finder = config.Finder(
            given.get("config"), given.get("no_config", False), self._check
        )
        self._by_tables: dict[tuple[str, ...], Chosen] = {}
        own = self._finder.for_run(given["inputs"])
        #: For the run as a whole.
        self.run = self._chosen(self._given, [own.base] if own else [])
        self._settled = {
            name: value
            for name, value in self.run.values.items()
            if name in self._given or self._options[name].scope != "file"
        }

    @property
    def files_read(self) -> list[str]:
        """The settings files that have had a say so far."""
        return self._finder.read

    def _rival(self, name: str, value: object, others: Values) -> str | None:
        """The name of one of the `others` that this option cannot be combined with."""
        for other, other_value in others.items():
            if name in self._options and other in self._options:
                if self._options[name].rules_out(value, other, other_value):
                    return other
                if self._options[other].rules_out(other_value, name, value):
                    return other
        return None

    def _first_conflict(self, values: Values) -> tuple[str, str] | None:
        earlier = Values()
        for name, value in values.items():
            if rival := self._rival(name, value, earlier):
                return name, rival
            earlier[name] = value
        return None

    def _merged(self, firm: Values, tables: list[Table]) -> Values:
        """The `firm` values, and each of the tables' that nothing stronger rules out."""
        taken = dict(firm)
        for table in tables:
            for name, value in table.values.items():
                if name not in taken and not self._rival(name, value, taken):
                    taken[name] = value
        for name in taken.keys() - firm.keys():
            needed = self._options[name].needs(taken[name])
            if needed and not is_set(taken.get(needed)):
                del taken[name]
        return taken

    def _chosen(self, firm: Values, tables: list[Table]) -> Chosen:
        values = self._all | self._merged(firm, tables)
        return Chosen(values, settings_from(values))

    def _check(self, file: Config) -> None:
        """Refuse a table that is wrong in itself, whatever the command line and the files."""
        for table in (file.base, *file.overrides):
            for name, value in table.values.items():
                alone = {name: value}
                if needed := self._options[name].needs(value):
                    alone[needed] = (file.base.values | table.values).get(needed)
                try:
                    settings_from(alone)
                except KmquantError as error:
                    raise table.refusal(name, error) from None
            if found := self._first_conflict(table.values):
                raise table.refusal(found[0], conflict(*found))

    @staticmethod
    def _tables(file: Config, path: str) -> list[Table]:
        """Those of a file's tables that apply to the source at `path`, the strongest first."""
        if path == walk.STREAM:
            return [file.base]
        matching = [table for table in file.overrides if file.matches(table.globs, path)]
        return [*reversed(matching), file.base]

    def of(self, path: str) -> Chosen:
        """The options for the source at `path`."""
        file = next(iter(self._finder.governing(path)), None)
        tables = self._tables(file, path) if file else []
        key = tuple(table.place for table in tables)
        if key not in self._by_tables:
            self._by_tables[key] = self._chosen(self._settled, tables)
        return self._by_tables[key]

    def leaves_alone(self, path: str) -> bool:
        """As with an exclude, a nearer settings file does not undo this by saying nothing."""
        tables = [one for file in self._finder.governing(path) for one in self._tables(file, path)]
        return bool(self._merged(self._given, tables).get("leave_alone"))

    def _allows(self, path: str, is_folder: bool) -> bool:
        """What any settings file above a path excludes stays excluded."""
        files = self._finder.governing(path)
        if any(file.matches(file.base.values.get("exclude", ()), path) for file in files):
            return False
        if is_folder or not files or "include" in self._given:
            return True
        include = files[0].base.values.get("include")
        return not include or files[0].matches(include, path)

    def selection(self) -> walk.Selection:
        """Which files to take."""
        include, exclude = self._all["include"], self._all["exclude"]
        return walk.Selection(walk.IMAGE_SUFFIXES, include, exclude, self._allows)
