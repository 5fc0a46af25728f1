"""Finds and reads a settings file, whose keys are a command's long options."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import click

from kmquant import files
from kmquant.batch.globs import GlobLists, protected_folder
from kmquant.batch.links import is_within, names_from, routes_to
from kmquant.batch.walk import STREAM
from kmquant.cli.declaring import Option
from kmquant.cli.mistakes import FROM_PNGQUANT, quality_range
from kmquant.cli.picture_options import PALETTES
from kmquant.errors import UsageError, cause

Values = dict[str, Any]  # by the names of the command's parameters
_INSTALLED = ("node_modules", "site-packages")


class Table(NamedTuple):
    """Some settings, and where they stand."""

    place: str  # for messages
    values: Values
    keys: dict[str, str]  # as they were written, by parameter name
    globs: Sequence[str] = ()  # the files of an override

    def refusal(self, name: str, why: object) -> UsageError:
        return UsageError(f"{self.place}: {self.keys[name]}: {why}")


class _Origin(NamedTuple):
    """Where a settings file is, and whether the user pointed to it."""

    folder: str
    is_named: bool


class Config:
    """One settings file. Its globs match a path however that was typed, and wherever from."""

    def __init__(self, folder: str, base: Table, overrides: list[Table]) -> None:
        self.folder = folder
        self.base = base
        self.overrides = overrides
        self._overridden = GlobLists(table.globs for table in overrides)
        self._excluded = GlobLists([base.values.get("exclude", ())])
        self._included = GlobLists([base.values.get("include", ())])

    def overrides_for(self, path: str) -> list[Table]:
        """The overrides that match a file or folder, the strongest first."""
        numbers = self._overridden.matching(names_from(self.folder, path))
        return [self.overrides[number] for number in sorted(numbers, reverse=True)]

    def excludes(self, path: str) -> bool:
        return bool(self._excluded.matching(names_from(self.folder, path)))

    def includes(self, path: str) -> bool:
        if not self.base.values.get("include"):
            return True
        return bool(self._included.matching(names_from(self.folder, path)))


def _as_on_the_command_line(text: str) -> str:
    """TOML is UTF-8 in any locale, while Python reads names and arguments by the locale."""
    return os.fsdecode(text.encode())


def _path(written: str, origin: _Origin) -> str:
    """A path from the file's folder.

    A file that was only found may have come with a clone, so it cannot reach beyond that folder,
    nor into a hidden one such as `.git`.
    """
    path = os.path.join(origin.folder, written)
    for form in () if origin.is_named else (os.path.abspath(path), os.path.realpath(path)):
        if not is_within(form, origin.folder):
            raise click.BadParameter(f"{written} leads out of this file's folder")
        if any(part.startswith(".") for part in form[len(origin.folder) :].split(os.sep)):
            raise click.BadParameter(f"{written} leads to a hidden file or folder")
    return path


def _palette(written: str, origin: _Origin) -> str:
    """A list of colours in a form that no file has for its name, or else a path."""
    from kmquant.color.names import as_color, tokens

    if not os.path.isfile(os.path.join(origin.folder, written)):
        try:
            return "".join(f"#{bytes(as_color(word)).hex()}," for word in tokens(written))
        except UsageError as error:
            _path(written, origin)
            raise click.BadParameter(f"there is no such file, and {error}") from None
    return _path(written, origin)


def _value(option: click.Option, value: object, origin: _Origin) -> Any:
    """What the command line would make of `value`."""
    if option.is_flag:
        if not isinstance(value, bool):
            raise click.BadParameter(f"{value!r} is not true or false")
        return value
    items = value if isinstance(value, list) else [value]
    if any(isinstance(item, bool) or not isinstance(item, str | int | float) for item in items):
        raise click.BadParameter(f"it needs a value such as {option.opts[-1]} takes")
    words = [_as_on_the_command_line(str(item)) for item in items]
    if any("\0" in word for word in words):
        raise click.BadParameter("it holds a null character")
    if not option.multiple:
        words = [",".join(words)]
        if isinstance(option.type, click.Path):
            words = [_path(words[0], origin)]
        if option.name in PALETTES:
            words = [_palette(words[0], origin)]
        if option.name == "quality" and (advice := quality_range(words[0])):
            raise click.BadParameter(advice)
    return option.type_cast_value(
        click.get_current_context(), words if option.multiple else words[0]
    )


def _unknown(key: str, known: list[str]) -> str:
    from difflib import get_close_matches

    if f"--{key}" in FROM_PNGQUANT:
        return f"it is pngquant's; use {FROM_PNGQUANT[f'--{key}']}"
    return "no such setting" + "".join(
        f"; did you mean {k}?" for k in get_close_matches(key, known, 1)
    )


def _table(written: Values, place: str, origin: _Origin, globs: Sequence[str] = ()) -> Table:
    options = {
        name[2:]: parameter
        for parameter in click.get_current_context().command.params
        if isinstance(parameter, Option)
        for name in parameter.opts
        if name.startswith("--")
    }
    table = Table(place, {}, {}, globs)
    for key, value in written.items():
        try:
            if key not in options:
                raise click.BadParameter(_unknown(key, list(options)))
            name = options[key].name or key
            if options[key].scope == "command":
                raise click.BadParameter("only the command line can set it")
            if globs and options[key].scope == "run":
                raise click.BadParameter("it holds for the whole run, so no override can set it")
            table.values[name] = _value(options[key], value, origin)
            table.keys[name] = key
        except click.BadParameter as error:
            raise UsageError(f"{place}: {key}: {error.message}") from None
    return table


def _override(written: Values, place: str, origin: _Origin) -> Table:
    globs = written.pop("files", None)
    globs = [globs] if isinstance(globs, str) else globs
    if not (isinstance(globs, list) and globs and all(isinstance(g, str) and g for g in globs)):
        raise UsageError(f'{place}: files: it needs a list of globs, such as ["art/icons/*"]')
    return _table(written, place, origin, [*map(_as_on_the_command_line, globs)])


def _read(path: str, *, is_named: bool) -> Config | None:
    """None for a pyproject.toml that says nothing of kmquant."""
    shared = os.path.basename(path) == "pyproject.toml"
    try:
        data = files.read(path)
        if shared and b"kmquant" not in data:
            return None
        import tomllib

        whole = tomllib.loads(data.decode("utf-8-sig"))
    except OSError as error:
        raise UsageError(f"{path}: {cause(error)}") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path}: not UTF-8 text") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path}: not valid TOML: {error}") from None
    written = whole["tool"].get("kmquant") if isinstance(whole.get("tool"), dict) else None
    # A file of our own needs no heading. If it has one, no setting may stand outside it unseen.
    if not shared and written is None:
        written = whole
    for key in () if shared or written is whole else whole:
        if key in ("overrides", "kmquant") or not isinstance(whole[key], dict):
            raise UsageError(f"{path}: {key}: it has to stand under tool.kmquant, as the rest does")
    if written is None:
        return None
    if not isinstance(written, dict):
        raise UsageError(f"{path}: tool.kmquant: it must be a table")
    overrides = written.pop("overrides", [])
    folder = os.path.realpath(os.path.dirname(path))
    if not isinstance(overrides, list) or not all(isinstance(each, dict) for each in overrides):
        raise UsageError(f"{path}: overrides: each needs a heading in double brackets")
    origin = _Origin(folder, is_named)
    return Config(
        folder,
        _table(written, path, origin),
        [_override(each, f"{path}: override {n}", origin) for n, each in enumerate(overrides, 1)],
    )


class Finder:
    """Reads each settings file once, when a path below it is first met."""

    def __init__(self, named: str | None, disabled: bool, check: Callable[[Config], None]) -> None:
        """A `named` file is the only one, and there is none if `disabled`. Each goes to `check`."""
        self._check = check
        self._searches = named is None and not disabled
        self._above: dict[str, list[Config]] = {}
        self._named: list[Config] = []
        self._by_identity: dict[object, list[Config]] = {}
        if named is not None:
            self._named = self._load(named, is_named=True)
            if not self._named:
                raise UsageError(f"{named}: it has no [tool.kmquant] table")

    @property
    def read(self) -> list[Config]:
        """The files that have been read so far."""
        return [file for found in self._by_identity.values() for file in found]

    def _load(self, path: str, *, is_named: bool = False) -> list[Config]:
        if not (is_named or os.path.isfile(path)):
            return []
        # Links can lead to one folder by several ways.
        folder, name = os.path.split(path)
        identity = os.path.realpath(folder), name
        if identity not in self._by_identity:
            file = _read(path, is_named=is_named)
            if file:
                self._check(file)
            self._by_identity[identity] = [file] if file else []
        return self._by_identity[identity]

    def _from(self, folder: str) -> list[Config]:
        """The files in an absolute `folder` and above it, the nearest first."""
        if folder not in self._above:
            own: list[Config] = []
            # An installed package's settings are its authors' business, and may be anything.
            if not protected_folder(folder, _INSTALLED, [os.getcwd()]):
                own = self._load(os.path.join(folder, "kmquant.toml"))
                own = own or self._load(os.path.join(folder, "pyproject.toml"))
            parent = os.path.dirname(folder)
            self._above[folder] = own + (self._from(parent) if parent != folder else [])
        return self._above[folder]

    def _above_all(self, folders: Iterable[str]) -> list[Config]:
        """The files above each of these folders in turn; if none, the working directory's.

        A file that is above several of them comes after all that are nearer.
        """
        if not self._searches:
            return self._named
        try:
            found = [file for folder in folders for file in self._from(os.path.abspath(folder))]
            return [*reversed(dict.fromkeys(reversed(found)))] or self._from(os.getcwd())
        except FileNotFoundError:  # the working directory was removed
            return []

    def governing(self, path: str) -> list[Config]:
        """The files above a file or folder, the nearest first.

        A link into a repository does not escape its settings, and nor does one out of it.
        """
        try:
            return self._above_all(map(os.path.dirname, routes_to(path)))
        except FileNotFoundError:  # the working directory was removed
            return self._named

    def for_run(self, inputs: Sequence[str]) -> Config | None:
        """The nearest file above all of these files and folders, or the working directory's."""
        try:
            folders = [
                p if p != STREAM and os.path.isdir(p) else os.path.dirname(p) for p in inputs
            ]
            shared = os.path.commonpath([*map(os.path.abspath, folders)])
        except (ValueError, FileNotFoundError):  # on several drives, or in a removed directory
            shared = os.curdir
        return next(iter(self._above_all([shared])), None)
