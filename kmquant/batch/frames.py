"""Which inputs `--fps` joins into one animation, and in what order."""

import os
import re
from collections.abc import Sequence
from itertools import groupby

from kmquant.batch.walk import STREAM, Selection, Source, gather
from kmquant.errors import KmquantError
from kmquant.files import identity
from kmquant.formats.header import HEAD_BYTES, VIDEOS, identify
from kmquant.settings import Settings


def _natural(path: str) -> tuple[list[str | int], str]:
    """A key that puts 2 before 10."""
    parts = re.split(r"([0-9]+)", path.casefold())
    return [int(part) if number % 2 else part for number, part in enumerate(parts)], path


def _letters_and_digits(path: str) -> str:
    return "".join(filter(str.isalnum, path.casefold()))


def _looks_globbed(paths: Sequence[str]) -> bool:
    """Whether a shell could have listed them: each once, in the alphabetical order of a locale."""
    orders = (str, str.casefold, _letters_and_digits)
    is_sorted = any(list(paths) == sorted(paths, key=order) for order in orders)
    return is_sorted and len(set(paths)) == len(paths)


def _in_playing_order(paths: Sequence[str]) -> list[str]:
    """The paths as they were listed, except that in what a glob gave, 2 comes before 10."""
    if _looks_globbed(paths):
        return sorted(paths, key=_natural)
    ordered = []
    # One of several globs shows as a row of names that differ only in their numbers.
    for _, alike in groupby(paths, lambda path: re.sub(r"[0-9]+", "0", path)):
        row = list(alike)
        ordered += sorted(row, key=_natural) if _looks_globbed(row) else row
    return ordered


def _is_video(path: str) -> bool:
    if not os.path.isfile(path):
        return False
    try:
        with open(path, "rb") as file:
            return identify(file.read(HEAD_BYTES)) in VIDEOS
    except (KmquantError, OSError):  # the job will report it
        return False


def may_move(source: Source) -> bool:
    """Whether it is anything but a file that is known to hold a still."""
    from kmquant.formats.reading import probe

    if source.frames or not os.path.isfile(source.path) or _is_video(source.path):
        return True
    try:
        with open(source.path, "rb") as file:
            return probe(file, Settings()).frames > 1
    except (KmquantError, OSError):  # the job will report it
        return True


def joined(paths: Sequence[str], selection: Selection, output: str | None) -> Source | None:
    """The one source that several images or a directory make; None for any other inputs."""
    one_file = len(paths) == 1 and not os.path.isdir(paths[0])
    if one_file or STREAM in paths or any(map(_is_video, paths)):
        return None
    found = [
        source
        for path in _in_playing_order(paths)
        for source in sorted(gather([path], selection, output), key=lambda one: _natural(one.path))
    ]
    kinds = [os.path.splitext(source.path)[1].lower() for source in found]
    # An earlier result may lie among the frames, and is not one of them.
    frames = [
        source.path
        for source, kind in zip(found, kinds, strict=True)
        if not (output and identity(source.path) == identity(output) and kinds.count(kind) == 1)
    ]
    path = min(paths, key=_natural)
    path = (
        os.path.normpath(path)
        if os.path.basename(os.path.normpath(path)).strip(".")
        else os.path.abspath(path)
    )
    problem = next((source.problem for source in found if source.problem), None)
    problem = problem or (None if frames else "there are no images to make frames of")
    return Source(path, os.path.basename(path), problem, tuple(frames))
