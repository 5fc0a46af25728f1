"""Finds and reads a settings file, whose keys are a command's long options."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import click

from kmquant import files
from kmquant.batch.walk import glob_matches
from kmquant.cli.mistakes import FROM_PNGQUANT, quality_range
from kmquant.errors import UsageError, cause

Values = dict[str, Any]  # by the names of the command's parameters

# A file that came with a clone must not decide what is overwritten, or where pictures are sent.
_FORBIDDEN = {"in_place", "force", "output", "scheduler", "config", "no_config", "help_all"}
_FOR_THE_WHOLE_RUN = {
    *("check", "skip_existing", "shared_palette", "include", "exclude", "jobs", "report"),
    *("no_cache", "as_json", "quiet", "verbose"),
}


class Table(NamedTuple):
    """Some settings, and where they stand."""

    place: str  # for messages
    values: Values
    keys: dict[str, str]  # as they were written, by parameter name
    globs: Sequence[str] = ()  # the files of an override


class Config(NamedTuple):
    folder: str
    base: Table
    overrides: list[Table]

    def matches(self, globs: Sequence[str], path: str) -> bool:
        """Whether a glob matches `path`, however that was typed and wherever the command runs.

        A glob with a slash starts at this file's folder, and one without matches at any depth.
        """
        if not globs:
            return False
        try:
            name = os.path.relpath(os.path.realpath(path), self.folder)
            if name.startswith(os.pardir + os.sep):  # perhaps behind a link that leads outside
                name = os.path.relpath(path, self.folder)
        except ValueError:  # on another drive
            name = path
        return any(glob_matches(glob, name, anchored="/" in glob.rstrip("/")) for glob in globs)


def _value(option: click.Option, value: object, folder: str) -> Any:
    """What the command line would make of `value`. A path starts at the file's `folder`."""
    if option.is_flag:
        if not isinstance(value, bool):
            raise click.BadParameter(f"{value!r} is not true or false")
        return value
    items = value if isinstance(value, list) else [value]
    if any(isinstance(item, bool) or not isinstance(item, str | int | float) for item in items):
        raise click.BadParameter(f"it needs a value such as {option.opts[-1]} takes")
    words = [str(item) for item in items]
    if any("\0" in word for word in words):
        raise click.BadParameter("it holds a null character")
    if not option.multiple:
        words = [",".join(words)]
        beside = os.path.join(folder, words[0])
        if isinstance(option.type, click.Path) or (
            option.name == "palette" and os.path.isfile(beside)
        ):
            words = [beside]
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


def _table(written: Values, place: str, folder: str, globs: Sequence[str] = ()) -> Table:
    options = {
        name[2:]: parameter
        for parameter in click.get_current_context().command.params
        if isinstance(parameter, click.Option)
        for name in parameter.opts
        if name.startswith("--")
    }
    table = Table(place, {}, {}, globs)
    for key, value in written.items():
        try:
            if key not in options:
                raise click.BadParameter(_unknown(key, list(options)))
            name = options[key].name or key
            if name in _FORBIDDEN:
                raise click.BadParameter("only the command line can set it")
            if globs and name in _FOR_THE_WHOLE_RUN:
                raise click.BadParameter("it holds for the whole run, so no override can set it")
            table.values[name], table.keys[name] = _value(options[key], value, folder), key
        except click.BadParameter as error:
            raise UsageError(f"{place}: {key}: {error.message}") from None
    return table


def _override(written: Values, place: str, folder: str) -> Table:
    globs = written.pop("files", None)
    globs = [globs] if isinstance(globs, str) else globs
    if not (isinstance(globs, list) and globs and all(isinstance(g, str) and g for g in globs)):
        raise UsageError(f'{place}: files: it needs a list of globs, such as ["art/icons/*"]')
    return _table(written, place, folder, globs)


def _read(path: str) -> Config | None:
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
    if not shared and (written is None or not all(isinstance(v, dict) for v in whole.values())):
        written = whole
    if written is None:
        return None
    if not isinstance(written, dict):
        raise UsageError(f"{path}: tool.kmquant: it must be a table")
    overrides, folder = written.pop("overrides", []), os.path.realpath(os.path.dirname(path))
    if not isinstance(overrides, list) or not all(isinstance(each, dict) for each in overrides):
        raise UsageError(f"{path}: overrides: each needs a heading in double brackets")
    return Config(
        folder,
        _table(written, path, folder),
        [_override(each, f"{path}: override {n}", folder) for n, each in enumerate(overrides, 1)],
    )


def load(path: str | None) -> Config | None:
    """The settings at `path` or, without one, the nearest from the working directory upwards."""
    if path is not None:
        if (config := _read(path)) is None:
            raise UsageError(f"{path}: it has no [tool.kmquant] table")
        return config
    try:
        folder, below = os.getcwd(), None
    except FileNotFoundError:  # the working directory was removed
        return None
    while folder != below:
        for name in ("kmquant.toml", "pyproject.toml"):
            if os.path.isfile(path := os.path.join(folder, name)) and (config := _read(path)):
                return config
        folder, below = os.path.dirname(folder), folder
    return None
