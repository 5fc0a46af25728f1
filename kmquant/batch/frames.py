"""Which inputs `--fps` joins into one animation, and in what order."""

import os
import re
from collections.abc import Sequence

from kmquant.batch.walk import STREAM, Selection, Source, gather
from kmquant.errors import KmquantError
from kmquant.files import identity
from kmquant.formats.header import HEAD_BYTES, VIDEOS, identify


def _natural(path: str) -> tuple[list[str | int], str]:
    """A key that puts 2 before 10."""
    parts = re.split(r"([0-9]+)", path.casefold())
    return [int(part) if number % 2 else part for number, part in enumerate(parts)], path


def _is_video(path: str) -> bool:
    if not os.path.isfile(path):
        return False
    try:
        with open(path, "rb") as file:
            return identify(file.read(HEAD_BYTES)) in VIDEOS
    except (KmquantError, OSError):  # the job will report it
        return False


def joined(paths: Sequence[str], selection: Selection, output: str | None) -> Source | None:
    """The one source that several images or a directory make; None for any other inputs."""
    one_file = len(paths) == 1 and not os.path.isdir(paths[0])
    if one_file or STREAM in paths or any(map(_is_video, paths)):
        return None
    found = gather(paths, selection, output)
    kinds = [os.path.splitext(source.path)[1].lower() for source in found]
    # An earlier result may lie among the frames, and is not one of them.
    frames = [
        source.path
        for source, kind in zip(found, kinds, strict=True)
        if not (output and identity(source.path) == identity(output) and kinds.count(kind) == 1)
    ]
    frames.sort(key=_natural)
    path = min(paths, key=_natural)
    path = (
        os.path.normpath(path)
        if os.path.basename(os.path.normpath(path)).strip(".")
        else os.path.abspath(path)
    )
    problem = next((source.problem for source in found if source.problem), None)
    problem = problem or (None if frames else "there are no images to make frames of")
    return Source(path, os.path.basename(path), problem, tuple(frames))
