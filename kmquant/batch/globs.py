"""Globs, as `--include`, `--exclude`, `--protect` and a settings file write them."""

import fnmatch
import os
import re
from collections.abc import Iterable
from functools import cache

#: Folders whose images a program reads or compares, so that no rewrite is safe there.
PROTECTED = (
    *("__*snapshots__", "*-snapshots", "snapshots", "__screenshots__"),
    *("golden", "goldens", "baseline", "baselines", "baseline_images", "bitmaps_reference"),
    *("testdata", "node_modules", "site-packages", "src-tauri/icons"),
)


def comparable(path: str) -> str:
    """A path or a glob without what should not matter: case, accents' form, and the locale."""
    text = os.fsencode(os.path.normpath(path)).decode("utf-8", "surrogateescape")
    if not text.isascii():
        import unicodedata

        text = unicodedata.normalize("NFC", text)
    return text.replace(os.sep, "/").lower().strip("/")


@cache
def _pattern(glob: str) -> str:
    """A `comparable` glob as a regular expression."""
    parts = []
    for token in re.findall(r"(?:^|(?<=/))\*\*/|\*+|\[!?\]?[^\]/]*\]|.", glob, re.DOTALL):
        if token == "**/":  # which may stand for no folder at all
            parts.append("(?:.*/)?")
        elif token[0] in "*?":
            parts.append("." if token == "?" else ".*")
        elif len(token) > 1:  # a set of letters, which also stands for itself, as in app/[slug]
            parts.append(f"(?:{fnmatch.translate(token)[:-2]}|{re.escape(token)})")
        else:
            parts.append(re.escape(token))
    return "".join(parts)


def _matches(glob: str, path: str, before: str, after: str) -> bool:
    pattern = f"{before}{_pattern(comparable(glob))}/{after}"
    return re.fullmatch(pattern, f"/{comparable(path)}/", re.DOTALL) is not None


def glob_matches(glob: str, path: str, *, anchored: bool) -> bool:
    """Whether `glob` matches whole parts of `path`: its first ones, if `anchored`."""
    return _matches(glob, path, "/" if anchored else ".*/", ".*")


def name_from(folder: str, path: str) -> str:
    """The name by which the globs of a settings file in `folder` know the file at `path`."""
    try:
        name = os.path.relpath(os.path.realpath(path), folder)
        if name.startswith(os.pardir + os.sep):  # perhaps behind a link that leads outside
            return os.path.relpath(path, folder)
    except ValueError:  # on another drive
        return path
    return name


def is_within(path: str, folder: str) -> bool:
    """Whether one absolute path is the other, or lies below it."""
    return os.path.join(os.path.normcase(path), "").startswith(
        os.path.join(os.path.normcase(folder), "")
    )


def protected_folder(folder: str, globs: Iterable[str], chosen: Iterable[str]) -> str | None:
    """The name of a folder at or above `folder` that one of the `globs` matches, if there is any.

    A folder does not count if one of the `chosen` folders is within it: the user went there.
    All paths are absolute.
    """
    while folder != os.path.dirname(folder):
        if any(is_within(each, folder) for each in chosen):
            return None
        for glob in filter(None, globs):
            if _matches(glob, folder, ".*/", ""):
                depth = comparable(glob).count("/") + 1
                return "/".join(folder.split(os.sep)[-depth:])
        folder = os.path.dirname(folder)
    return None
