"""From the paths on a command line to the files that they stand for."""

import os
import stat
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from kmquant.batch.globs import comparable, glob_matches
from kmquant.errors import UsageError, cause
from kmquant.files import identity
from kmquant.formats.kinds import KINDS

STREAM = "-"
IMAGE_SUFFIXES = tuple(suffix for kind in KINDS.values() for suffix in kind.suffixes)
BUNDLE_SUFFIXES = (".kmq", ".npz")


class Source(NamedTuple):
    path: str
    name: str  # below the directory that was named, which is where it goes in an output directory
    problem: str | None = None
    frames: tuple[str, ...] = ()  # the files of an animation, which `path` then only names


class Selection:
    """Which files to take. It also notes what it passed over, for the summary."""

    def __init__(
        self,
        suffixes: tuple[str, ...],
        include: Sequence[str] = (),
        exclude: Sequence[str] = (),
        allows: Callable[[str, bool], bool] = lambda path, is_folder: True,
    ) -> None:
        """`allows` says whether the settings files let a path through."""
        self.suffixes, self._include, self._exclude = suffixes, include, exclude
        self._allows = allows
        self.unmatched = list(exclude)  # the excludes that have matched nothing so far
        self.passed_over = 0  # files that a walk saw, and did not take

    def is_excluded(self, root: str, name: str) -> bool:
        matching = [glob for glob in self._exclude if _matches(glob, root, name)]
        self.unmatched = [glob for glob in self.unmatched if glob not in matching]
        return bool(matching)

    def takes(self, root: str, name: str) -> bool:
        """Whether a file that is not excluded is wanted."""
        included = not self._include or any(_matches(glob, root, name) for glob in self._include)
        return included and self._allows(os.path.join(root, name), False)

    def enters(self, folder: str) -> bool:
        """Whether a folder that is not excluded is wanted."""
        return self._allows(folder, True)


def _matches(glob: str, root: str, name: str) -> bool:
    """A glob may match any part of the path below `root`, or spell out the path from its start."""
    path = os.path.join(root, name)
    # It may lead to the same place as the input by another way.
    if "/" in comparable(glob) and not glob.startswith("*"):
        spelt_out = os.path.abspath(glob)
        for form in (os.path.abspath(path), os.path.realpath(path)):
            if glob_matches(spelt_out, form, anchored=True):
                return True
    if comparable(glob).startswith(comparable(root) + "/"):
        return glob_matches(glob, path, anchored=True)
    return glob_matches(glob, name, anchored=False)


def expanded(pattern: str) -> list[str]:
    """The paths that a POSIX shell would make of an input. A name that exists stands for itself."""
    import glob

    if os.path.lexists(pattern):
        return [pattern]
    pattern = os.path.expanduser(pattern)
    return sorted(glob.glob(pattern, recursive=True)) or [pattern]


def _is_link(entry: os.DirEntry[str]) -> bool:
    """Whether it is a symbolic link or, on Windows, a junction."""
    if sys.platform == "win32":
        return entry.stat(follow_symlinks=False).st_reparse_tag in (
            stat.IO_REPARSE_TAG_SYMLINK,
            stat.IO_REPARSE_TAG_MOUNT_POINT,
        )
    return entry.is_symlink()


def _walk(root: str, selection: Selection, avoid: tuple[int, int] | None) -> Iterator[Source]:
    pending = [""]
    while pending:
        folder = pending.pop()
        try:
            with os.scandir(os.path.join(root, folder)) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            yield Source(os.path.join(root, folder), folder, cause(error))
            continue
        folders = []
        for entry in entries:
            name = os.path.join(folder, entry.name)
            is_wanted = not (
                selection.is_excluded(root, name) or entry.name.startswith(".") or _is_link(entry)
            )
            if entry.is_dir(follow_symlinks=False):
                if is_wanted and identity(entry.path) != avoid and selection.enters(entry.path):
                    folders.append(name)
            elif (
                is_wanted
                and entry.is_file()
                and name.lower().endswith(selection.suffixes)
                and selection.takes(root, name)
            ):
                yield Source(entry.path, name)
            else:
                selection.passed_over += 1
        pending += reversed(folders)


def gather(paths: Sequence[str], selection: Selection, output: str | None = None) -> list[Source]:
    """Each file once, in the order given, and by name within a directory."""
    if STREAM in paths:
        if len(paths) > 1:
            raise UsageError("standard input (-) cannot be combined with other inputs")
        return [Source(STREAM, "stdin")]
    found: dict[str, Source] = {}
    for path in paths:
        if os.path.isdir(path):
            sources = list(_walk(path, selection, identity(output) if output else None))
        else:
            names = [path, os.readlink(path)] if os.path.islink(path) else [path]
            is_excluded = any(selection.is_excluded("", name) for name in names)
            is_taken = not is_excluded and selection.takes("", path)
            sources = [Source(path, os.path.basename(path))] if is_taken else []
        for source in sources:
            folder, name = os.path.split(source.path)
            found.setdefault(os.path.join(os.path.realpath(folder), name), source)
    return list(found.values())
