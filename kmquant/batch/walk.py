"""From the paths on a command line to the files that they stand for."""

import os
import stat
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from kmquant.errors import UsageError, cause
from kmquant.files import identity

STREAM = "-"
IMAGE_SUFFIXES = (
    *(
        ".png",
        ".apng",
        ".jpg",
        ".jpeg",
        ".jpe",
        ".jfif",
        ".gif",
        ".webp",
        ".avif",
        ".heic",
        ".heif",
    ),
    *(".bmp", ".tif", ".tiff", ".pnm", ".ppm", ".pgm", ".pbm", ".tga", ".ico"),
)
BUNDLE_SUFFIXES = (".kmq", ".npz")


class Source(NamedTuple):
    path: str
    name: str  # below the directory that was named, which is where it goes in an output directory
    problem: str | None = None
    frames: tuple[str, ...] = ()  # the files of an animation, which `path` then only names


class Selection(NamedTuple):
    """Which files to take. A glob matches a name, a folder or a path, in any letter case."""

    suffixes: tuple[str, ...]
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    #: Whether a settings file lets a path through, and whether that path is a folder.
    allows: Callable[[str, bool], bool] = lambda path, folder: True

    def takes(self, root: str, name: str) -> bool:
        included = not self.include or _matches(root, name, self.include)
        excluded = _matches(root, name, self.exclude)
        return included and not excluded and self.allows(os.path.join(root, name), False)

    def enters(self, root: str, name: str) -> bool:
        excluded = _matches(root, name, self.exclude)
        return not excluded and self.allows(os.path.join(root, name), True)


def _plain(path: str) -> str:
    return os.path.normpath(path).replace(os.sep, "/").lower().strip("/")


def glob_matches(glob: str, path: str, *, anchored: bool) -> bool:
    """Whether `glob` matches whole parts of `path`: its first ones, if `anchored`."""
    from fnmatch import fnmatchcase

    glob = _plain(glob)
    start = "/" if anchored and not glob.startswith("**/") else "*/"
    glob = glob.removeprefix("**/")
    forms = (glob, glob.replace("/**/", "/"))
    return any(fnmatchcase(f"/{_plain(path)}/", f"{start}{form}/*") for form in forms)


def _matches(root: str, name: str, globs: Sequence[str]) -> bool:
    """A glob may match any part of the path below `root`, or spell out `root` as it was typed."""
    prefix = _plain(root) + "/"
    return any(
        glob_matches(glob.removeprefix(prefix), name, anchored=glob.startswith(prefix))
        for glob in map(_plain, globs)
    )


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
            if entry.name.startswith(".") or _is_link(entry):
                continue
            if entry.is_dir():
                if identity(entry.path) != avoid and selection.enters(root, name):
                    folders.append(name)
            elif (
                entry.is_file()
                and name.lower().endswith(selection.suffixes)
                and selection.takes(root, name)
            ):
                yield Source(entry.path, name)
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
            sources = [Source(path, os.path.basename(path))] if selection.takes("", path) else []
        for source in sources:
            folder, name = os.path.split(source.path)
            found.setdefault(os.path.join(os.path.realpath(folder), name), source)
    return list(found.values())
