"""What `.gitignore` files cover. git cannot bring such a file back, so a rewrite leaves it alone.

pathspec translates each line. This module puts the lines to one entry of a folder at a time, as
git does, and never runs git.
"""

import codecs
import os
import re
from typing import NamedTuple

from kmquant import files

_STAR = "[^/]*"  # as pathspec translates it
#: pathspec's patterns also match all that is in a folder, and git's only the entry itself. So both
#: the line and the path are given this ending, which no name has.
_END = "\0"
#: A name that only a rule for everything in a folder matches.
_ANY_NAME = "\x01"


class _Rule(NamedTuple):
    """One line."""

    pattern: re.Pattern[str]  # for a path from its file's folder, with `_END` after it
    ignores: bool  # False for a line that starts with "!"
    only_folders: bool


def _without_backtracking(regex: str) -> str:
    """The same pattern, in which letters between two stars are only looked for once.

    Their first place is as good as any, and trying all would take for ever with many stars.
    """
    first, *rest = regex.split(_STAR)
    for number, piece in enumerate(rest, 1):
        is_between_stars = number < len(rest) and "/" not in piece.replace("[^/]", "")
        first += f"(?>{_STAR}?{piece})" if is_between_stars else _STAR + piece
    return first


def _rule(line: str) -> _Rule | None:
    """None for a comment, and for a line that makes no sense, which git passes over too."""
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    line = re.sub(r"(?<![\\ ]) +$", "", line)
    glob = line.removesuffix("/")
    if glob.endswith("/**"):
        glob += "/*"
    try:
        _, ignores = GitIgnoreSpecPattern.pattern_to_regex(line)
        regex, _ = GitIgnoreSpecPattern.pattern_to_regex(glob + _END)
        if ignores is None or regex is None:
            return None
        return _Rule(re.compile(_without_backtracking(regex)), ignores, line.endswith("/"))
    except (ValueError, re.error):
        return None


def _rules_in(folder: str) -> list[_Rule]:
    """The lines of the folder's .gitignore, the strongest first."""
    path = os.path.join(folder, ".gitignore")
    if not os.path.isfile(path):
        return []
    lines = files.read(path).removeprefix(codecs.BOM_UTF8).splitlines()
    return [rule for line in reversed(lines) if (rule := _rule(os.fsdecode(line)))]


class _File(NamedTuple):
    """One .gitignore, as seen from a folder at or below its own."""

    rules: list[_Rule]
    way_down: str = ""  # from its own folder, with a slash at the end


def _is_repository(folder: str) -> bool:
    return os.path.lexists(os.path.join(folder, ".git"))


class Ignores:
    """The rules that hold in one folder."""

    def __init__(self, folder: str, above: list[_File]) -> None:
        """`above` has the files of the folders above it, the nearest first."""
        self._folder = folder
        self._files = [] if _is_repository(folder) else above
        if rules := _rules_in(folder):
            self._files = [_File(rules), *self._files]

    @classmethod
    def _of(cls, folder: str) -> "Ignores":
        parent, name = os.path.split(folder)
        if not name or _is_repository(folder):
            return cls(folder, [])
        outer = cls._of(parent)
        if outer.cover(name, is_folder=True):
            return cls(folder, [])  # the user has gone into a folder that is ignored
        return outer.within(name)

    @classmethod
    def of_named(cls, folder: str) -> "Ignores":
        """For a folder that the user named, and so wants to have even if git ignores it.

        That may be written as `dist/`, as `dist/*`, or as `*` in the folder itself. But at the top
        of a project, `*` only opens a list of exceptions.
        """
        is_top = _is_repository(folder) or os.path.normpath(folder) == os.curdir
        folder = os.path.realpath(folder)
        ignores = cls._of(folder)
        if ignores._cover_all():
            outer = None if _is_repository(folder) else cls._of(os.path.dirname(folder))
            if not (outer and outer._cover_all()):
                ignores._files = [file for file in ignores._files if is_top and not file.way_down]
        return ignores

    def _cover_all(self) -> bool:
        return self.cover(_ANY_NAME, is_folder=False)

    def within(self, name: str) -> "Ignores":
        """The rules in a folder of this one."""
        above = [_File(rules, f"{way_down}{name}/") for rules, way_down in self._files]
        return Ignores(os.path.join(self._folder, name), above)

    def cover(self, name: str, *, is_folder: bool) -> bool:
        """Whether git ignores this entry of the folder."""
        for rules, way_down in self._files:
            path = way_down + name + _END
            for rule in rules:
                if (is_folder or not rule.only_folders) and rule.pattern.search(path):
                    return rule.ignores
        return False
