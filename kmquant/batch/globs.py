"""Globs, as `--include`, `--exclude`, `--protect` and a settings file write them.

A glob is matched token by token, keeping every place in the name that the tokens so far can reach.
Nothing is tried twice, so the time is linear in the glob whatever stars it holds. A set of places
is a number, whose bit n stands for the place before letter n.
"""

import fnmatch
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache

from kmquant.batch.links import is_within

#: Folders whose images a program reads or compares, so that no rewrite is safe there.
PROTECTED = (
    *("__*snapshots__", "*-snapshots", "snapshots", "__screenshots__"),
    *("golden", "goldens", "baseline", "baselines", "baseline_images", "bitmaps_reference"),
    *("testdata", "node_modules", "site-packages", "src-tauri/icons"),
)
_TOKEN = re.compile(r"(?:^|(?<=/))\*\*/|\*+|\[!?\]?[^\]/]*\]|\?|[^*?[]+|.", re.DOTALL)
_WILDCARD = re.compile(r"[*?[]")


@lru_cache(maxsize=4096)
def comparable(path: str) -> str:
    """A path or a glob without what should not matter: case, accents' form, and the locale."""
    text = os.fsencode(os.path.normpath(path)).decode("utf-8", "surrogateescape")
    if not text.isascii():
        text = unicodedata.normalize("NFC", text)
    return text.replace(os.sep, "/").lower().strip("/")


class _Name:
    """A path between two slashes, and the places of its letters."""

    def __init__(self, path: str) -> None:
        self.text = f"/{comparable(path)}/"
        self.everywhere = (1 << len(self.text)) - 1
        self.places: dict[str, int] = {}
        for place, letter in enumerate(self.text):
            self.places[letter] = self.places.get(letter, 0) | 1 << place
        self.slashes = self.places["/"]

    def _after_letters(self, letters: str, places: int) -> int:
        for letter in letters:
            places = (places & self.places.get(letter, 0)) << 1
        return places

    def after(self, token: str, places: int) -> int:
        """Where `token` can end, if it starts at one of the `places`."""
        if token[0] == "*":
            first = places & -places
            onwards = -first & self.everywhere
            if token == "**/":  # any number of folders, or none at all
                return places | (onwards & self.slashes) << 1
            return onwards
        if token == "?":
            return (places & self.everywhere) << 1
        ends = self._after_letters(token, places)
        if token[0] == "[":  # a set of letters, which also stands for itself, as in app/[slug]
            for letter, own_places in self.places.items():
                if fnmatch.fnmatchcase(letter, token):
                    ends |= (places & own_places) << 1
        return ends


_name_of = lru_cache(maxsize=64)(_Name)


class _Glob:
    def __init__(self, glob: str) -> None:
        self._tokens: list[str] = _TOKEN.findall(comparable(glob))
        plain = [token for token in self._tokens if not _WILDCARD.match(token)]
        self._longest_plain = max(plain, key=len, default="")

    def ends(self, name: _Name, *, anchored: bool) -> int:
        """The slashes at which a match of whole parts ends: of the first parts, if `anchored`."""
        if self._longest_plain not in name.text:
            return 0
        places = (1 if anchored else name.slashes) << 1
        for token in self._tokens:
            places = name.after(token, places)
        return places & name.slashes


_glob_of = cache(_Glob)


def glob_matches(glob: str, path: str, *, anchored: bool) -> bool:
    """Whether `glob` matches whole parts of `path`: its first ones, if `anchored`."""
    return _glob_of(glob).ends(_name_of(path), anchored=anchored) != 0


def _matches_last_parts(glob: str, path: str) -> bool:
    name = _name_of(path)
    return _glob_of(glob).ends(name, anchored=False).bit_length() == len(name.text)


class GlobLists:
    """Numbered lists of a settings file's globs.

    A glob with a slash starts at that file's folder, and one without matches at any depth.
    """

    def __init__(self, lists: Iterable[Sequence[str]]) -> None:
        # Each glob is filed under a part that it spells out, if it has one, and is tried only on
        # names with that part. So thousands of overrides for single files cost no more than one.
        self._by_part: dict[str, list[tuple[int, _Glob, bool]]] = defaultdict(list)
        for number, globs in enumerate(lists):
            for glob in globs:
                plain = [part for part in comparable(glob).split("/") if not _WILDCARD.search(part)]
                anchored = "/" in glob.rstrip("/")
                self._by_part[plain[-1] if plain else ""].append((number, _Glob(glob), anchored))

    def matching(self, paths: Iterable[str]) -> set[int]:
        """The numbers of the lists that match any of these paths, which start at that folder."""
        if not self._by_part:
            return set()
        return {
            number
            for name in map(_name_of, paths)
            for part in set(name.text.split("/"))  # of which one is empty
            for number, glob, anchored in self._by_part.get(part, ())
            if glob.ends(name, anchored=anchored)
        }


def protected_folder(folder: str, globs: Iterable[str], chosen: Iterable[str]) -> str | None:
    """The name of a folder at or above `folder` that one of the `globs` matches, if there is any.

    A folder does not count if one of the `chosen` folders is within it: the user went there.
    All paths are absolute.
    """
    while folder != os.path.dirname(folder):
        if any(is_within(each, folder) for each in chosen):
            return None
        for glob in filter(None, globs):
            if _matches_last_parts(glob, folder):
                depth = comparable(glob).count("/") + 1
                return "/".join(folder.split(os.sep)[-depth:])
        folder = os.path.dirname(folder)
    return None
