"""The options of `compress` for each file: the command line, then overrides, then other settings.

A setting that cannot be combined with a stronger one gives way to it, unless it is a protection.
Each option says what it conflicts with and whether it protects, so this module need not know what
they mean.
"""

import os
from typing import NamedTuple

import click
from click.core import ParameterSource

from kmquant.batch import outputs, walk
from kmquant.batch.links import is_within
from kmquant.cli import config
from kmquant.cli.config import Config, Table, Values
from kmquant.cli.declaring import Option
from kmquant.cli.picture_options import settings_from
from kmquant.errors import KmquantError
from kmquant.settings import Settings, conflict, is_set


class Chosen(NamedTuple):
    values: Values  # of every parameter
    settings: Settings
    overruled: tuple[str, ...] = ()  # the stronger options that gave way to a protection


def _implied(given: Values) -> Values:
    """What the command line says without an option of that name."""
    inputs = given["inputs"]
    output = given.get("output")
    implied = Values()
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
        self._by_tables: dict[tuple[tuple[str, ...], ...], Chosen] = {}
        self._by_path: dict[str, Chosen] = {}
        self._matched: set[str] = set()  # the places of the overrides that have matched something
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
        return [file.base.place for file in self._finder.read]

    def _rivals(self, name: str, value: object, others: Values) -> list[str]:
        """The names of those of the `others` that this option cannot be combined with."""
        if name not in self._options:
            return []
        option = self._options[name]
        return [
            other
            for other, other_value in others.items()
            if other in self._options and option.clashes(value, self._options[other], other_value)
        ]

    def _first_conflict(self, values: Values) -> tuple[str, str] | None:
        earlier = Values()
        for name, value in values.items():
            if rivals := self._rivals(name, value, earlier):
                return name, rivals[0]
            earlier[name] = value
        return None

    def _merged(self, firm: Values, tables: list[Table]) -> Values:
        """The `firm` values, and each of the tables' that nothing stronger rules out."""
        taken = dict(firm)
        for table in tables:
            for name, value in table.values.items():
                if name not in taken and not self._rivals(name, value, taken):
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

    def _tables(self, file: Config, path: str) -> list[Table]:
        """Those of a file's tables that apply to `path`, the strongest first."""
        overrides = [] if path == walk.STREAM else file.overrides_for(path)
        self._matched.update(table.place for table in overrides)
        return [*overrides, file.base]

    def _for_tables(self, nearest: list[Table], farther: list[Table]) -> Chosen:
        """The options under the nearest file's tables, and the protections of those above it.

        A protection is as the strongest table that names it has it. Something stronger undoes it
        only by naming it too, or by asking for another picture, as a crop does.
        """
        firm = dict(self._settled)
        named = set(self._given)
        overruled = list[str]()
        for number, table in enumerate(nearest + farther):
            for name, value in table.values.items():
                if not self._options[name].protects or name in named:
                    continue
                named.add(name)
                rivals = self._rivals(name, value, self._merged(self._given, nearest[:number]))
                if all(self._options[rival].gives_way for rival in rivals):
                    overruled += rivals
                    for rival in self._rivals(name, value, firm):
                        firm[rival] = () if self._options[rival].multiple else None
                    firm[name] = value
        return self._chosen(firm, nearest)._replace(overruled=tuple(overruled))

    def of(self, path: str) -> Chosen:
        """The options for the source at `path`."""
        if path not in self._by_path:
            by_file = [self._tables(file, path) for file in self._finder.governing(path)]
            key = tuple(tuple(table.place for table in tables) for tables in by_file)
            if key not in self._by_tables:
                nearest, *others = by_file or [[]]
                farther = [table for tables in others for table in tables]
                self._by_tables[key] = self._for_tables(nearest, farther)
            self._by_path[path] = self._by_tables[key]
        return self._by_path[path]

    def file_that_sets(self, name: str, path: str) -> str | None:
        """The settings file that decides a protection of `path`; None if the command line does."""
        for file in () if name in self._given else self._finder.governing(path):
            if any(name in table.values for table in self._tables(file, path)):
                return file.base.place
        return None

    def _allows(self, path: str, is_folder: bool) -> bool:
        """What any settings file above a path excludes stays excluded."""
        files = self._finder.governing(path)
        if any(file.excludes(path) for file in files):
            return False
        return is_folder or not files or "include" in self._given or files[0].includes(path)

    def selection(self, *, obeys_gitignore: bool) -> walk.Selection:
        """Which files to take."""
        include = self._all["include"]
        exclude = self._all["exclude"]
        return walk.Selection(
            walk.IMAGE_SUFFIXES, include, exclude, self._allows, obeys_gitignore=obeys_gitignore
        )

    def idle_overrides(self, selection: walk.Selection) -> list[Table]:
        """The overrides that matched nothing, in the files whose whole folder was walked.

        Call this once every source has been asked for. An override is not idle if it is for an
        image that the walk passed over.
        """
        walked = [os.path.realpath(path) for path in self._given["inputs"] if os.path.isdir(path)]
        idle: list[Table] = []
        for file in self._finder.read:
            if not any(is_within(file.folder, folder) for folder in walked):
                continue
            unmatched = {table.place for table in file.overrides} - self._matched
            unseen = (image for path in selection.left_out for image in walk.images_in(path))
            while unmatched and (image := next(unseen, None)):
                unmatched -= {table.place for table in file.overrides_for(image)}
            idle += [table for table in file.overrides if table.place in unmatched]
        return idle
