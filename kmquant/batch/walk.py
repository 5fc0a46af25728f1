"""From the paths on a command line to the files that they stand for."""

import os
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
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


class Selection(NamedTuple):
    """Which files to take. A glob matches a name, a folder or a path, in any letter case."""

    suffixes: tuple[str, ...]
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()

    def takes(self, root: str, name: str) -> bool:
        included = not self.include or _matches(root, name, self.include)
        return included and not _matches(root, name, self.exclude)


def _matches(root: str, name: str, globs: Sequence[str]) -> bool:
    """A glob may match any part of the path below `root`, or spell out `root` as it was typed."""

    def plain(path: str) -> str:
        return os.path.normpath(path).replace(os.sep, "/").lower().strip("/")

    for glob in map(plain, globs):
        start = "/" if glob.startswith(plain(root) + "/") else "*/"
        glob = glob.removeprefix(plain(root) + "/")
        start, glob = "*/" if glob.startswith("**/") else start, glob.removeprefix("**/")
        forms = (glob, glob.replace("/**/", "/"))
        if any(fnmatchcase(f"/{plain(name)}/", f"{start}{form}/*") for form in forms):
            return True
    return False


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
            if entry.name.startswith(".") or entry.is_symlink():
                continue
            if entry.is_dir():
                if identity(entry.path) != avoid and not _matches(root, name, selection.exclude):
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
