"""From the paths on a command line to the files that they stand for."""

import contextlib
import os
import stat
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from kmquant.batch.gitignore import Ignores
from kmquant.batch.globs import comparable, glob_matches
from kmquant.batch.links import names_from, routes_to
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
        *,
        obeys_gitignore: bool = False,
    ) -> None:
        """`allows` says whether the settings files let a path through."""
        self.suffixes = suffixes
        self._include = include
        self._exclude = exclude
        self._allows = allows
        self.obeys_gitignore = obeys_gitignore
        self.unmatched = list(exclude)  # the excludes that have matched nothing so far
        self.passed_over = 0  # files that a walk saw, and did not take
        self.left_out: list[str] = []  # the images and folders that it did not take, for any reason
        self.ignored: list[str] = []  # those of them that only a .gitignore kept out
        self.svg_sizes: list[int] = []  # of the SVGs that it passed over only for their kind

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
        if any(glob_matches(spelt_out, route, anchored=True) for route in routes_to(path)):
            return True
    if comparable(glob).startswith(comparable(root) + "/"):
        return glob_matches(glob, path, anchored=True)
    # A walk follows no link, but the way to a file that was named may hold some.
    is_linked = not root and len(routes_to(path)) > 1
    names = [name, *names_from(os.getcwd(), path)] if is_linked else [name]
    return any(glob_matches(glob, each, anchored=False) for each in names)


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


def _is_wanted(entry: os.DirEntry[str], root: str, name: str, selection: Selection) -> bool:
    """Whether a walk of `root` takes this file, or enters this folder, if git has no say."""
    if selection.is_excluded(root, name) or entry.name.startswith(".") or _is_link(entry):
        return False
    if entry.is_dir():
        return selection.enters(entry.path)
    if name.lower().endswith(".svg") and selection.takes(root, name):
        with contextlib.suppress(OSError):  # it was removed during the walk
            selection.svg_sizes.append(entry.stat().st_size)
    is_image = entry.is_file() and name.lower().endswith(selection.suffixes)
    return is_image and selection.takes(root, name)


def _walk(root: str, selection: Selection, avoid: tuple[int, int] | None) -> Iterator[Source]:
    pending: list[tuple[str, Ignores | None]] = [("", None)]  # each with its parent's rules
    while pending:
        folder, ignores = pending.pop()
        try:
            with os.scandir(os.path.join(root, folder)) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
            if ignores:
                ignores = ignores.within(os.path.basename(folder))
            elif selection.obeys_gitignore:
                ignores = Ignores.of_named(root)
        except OSError as error:
            unread = error.filename or os.path.join(root, folder)
            yield Source(unread, folder, cause(error))
            continue
        folders = []
        for entry in entries:
            name = os.path.join(folder, entry.name)
            is_folder = entry.is_dir(follow_symlinks=False)
            is_wanted = _is_wanted(entry, root, name, selection)
            if is_wanted and ignores and ignores.cover(entry.name, is_folder=is_folder):
                selection.ignored.append(entry.path)
                selection.left_out.append(entry.path)
            elif is_wanted and not is_folder:
                yield Source(entry.path, name)
            elif is_wanted and identity(entry.path) != avoid:
                folders.append((name, ignores))
            else:
                selection.passed_over += not is_folder
                if is_folder or name.lower().endswith(selection.suffixes):
                    selection.left_out.append(entry.path)
        pending += reversed(folders)


def images_in(path: str) -> Iterator[str]:
    """An image itself, or those that a walk would find in a folder if nothing were excluded."""
    if not os.path.isdir(path):
        return iter([path])
    return (source.path for source in _walk(path, Selection(IMAGE_SUFFIXES), None))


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
            is_taken = not selection.is_excluded("", path) and selection.takes("", path)
            sources = [Source(path, os.path.basename(path))] if is_taken else []
        for source in sources:
            folder, name = os.path.split(source.path)
            found.setdefault(os.path.join(os.path.realpath(folder), name), source)
    if selection.ignored:
        named = set(map(os.path.realpath, paths))
        selection.ignored = [one for one in selection.ignored if os.path.realpath(one) not in named]
    return list(found.values())
