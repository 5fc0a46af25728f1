"""One animation from several stills: files, or images in a row on a pipe."""

import io
from collections.abc import Sequence
from typing import BinaryIO

from kmquant import spool
from kmquant.errors import KmquantError
from kmquant.formats import reading, rows
from kmquant.formats.header import SEQUENCE, VIDEOS, Header, check_size
from kmquant.formats.span import narrowed
from kmquant.settings import Settings
from kmquant.spool import Data


def _header(data: Data, names: Sequence[str], sizes: list[int], settings: Settings) -> Header:
    assert settings.fps is not None
    if settings.is_trimmed:
        header = _header(data, names, sizes, settings.untrimmed())
        return narrowed(header, reading.pictures(data, header), settings)
    parts = list[tuple[str, int, Header]]()
    at = 0
    for name, size in zip(names[: 1 if settings.first_frame else None], sizes, strict=False):
        with reading.naming(name):
            own = reading.probe(io.BytesIO(data[at : at + size]), settings)
            first = parts[0][2] if parts else own
            if own.frames > 1:
                raise KmquantError("a frame must be a still, and this is an animation")
            if (own.width, own.height) != (first.width, first.height):
                raise KmquantError(
                    f"it is {own.width} x {own.height}, and the first frame is "
                    f"{first.width} x {first.height}"
                )
        check_size(first.width, first.height, len(parts) + 1, settings.max_pixels)
        parts.append((name, size, own))
        at += size
    deep = any(own.deep for _, _, own in parts)
    header = Header(SEQUENCE, first.width, first.height, len(parts), deep)
    return header._replace(parts=tuple(parts), fps=settings.fps)


def of_files(paths: Sequence[str], settings: Settings) -> tuple[Data, Header]:
    """The files at `paths`, in that order, as frames at `settings.fps`. They stay on disk."""
    data, sizes = spool.of_files(paths)
    return data, _header(data, paths, sizes, settings)


def of_stream(stream: BinaryIO, settings: Settings) -> tuple[Data, Header]:
    """All that comes down a pipe: one file, or images in a row as frames at `settings.fps`."""
    data = spool.of_stream(stream)
    sizes = rows.sizes(data)
    if len(sizes) > 1 and not settings.untrimmed().first_frame:
        if settings.fps is None:
            otherwise = "" if settings.is_trimmed else ", or --first-frame"
            raise KmquantError(
                f"{len(sizes)} images in a row need --fps N to be an animation{otherwise}"
            )
        names = [f"image {number + 1}" for number in range(len(sizes))]
        return data, _header(data, names, sizes, settings)
    if data[:4] == b"\x89PNG" or len(sizes) > 1:
        data = rows.counted(data[: sizes[0]])
    header = reading.probe(spool.opened(data), settings)
    return data if header.kind in VIDEOS else bytes(data), header
