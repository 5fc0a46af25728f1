"""Any supported file to a `Picture`. The reader is chosen by format, never by trial."""

import io
from dataclasses import replace
from importlib import import_module
from typing import BinaryIO, Protocol, cast

from kmquant.formats.header import HEAD_BYTES, Header, check_size, identify
from kmquant.formats.orientation import upright
from kmquant.formats.profiles import in_color, transposed
from kmquant.model import Bytes, Picture, Tags, Timing
from kmquant.settings import Settings


class Reader(Protocol):
    """A module that reads one or more formats."""

    def probe(self, stream: BinaryIO, kind: str, settings: Settings) -> Header: ...

    def decode(self, data: bytes, header: Header) -> tuple[Bytes, Tags, Timing, int]:
        """F x H x W x 1 to 4 samples, their tags, timing and EXIF orientation."""


def _reader(kind: str) -> Reader:
    """Loaded on demand: imports are most of a short run."""
    name = {"PNG": "png_read", "GIF": "gif_read", "TIFF": "tiff_read"}.get(kind, "pillow_read")
    return cast(Reader, import_module(f"kmquant.formats.{name}"))


def probe(stream: BinaryIO, settings: Settings) -> Header:
    """The header of a seekable file, without decoding it. Refuses one that is too large."""
    kind = identify(stream.read(HEAD_BYTES))
    stream.seek(0)
    header = _reader(kind).probe(stream, kind, settings)
    if settings.first_frame:
        header = header._replace(frames=1)
    check_size(header.width, header.height, header.frames, settings.max_pixels)
    return header


def load(file: BinaryIO, settings: Settings) -> tuple[bytes, Header]:
    """A file's bytes and header. Where it can seek, a refusal comes before the rest is read."""
    stream = file if file.seekable() and file.tell() == 0 else io.BytesIO(file.read())
    header = probe(stream, settings)
    stream.seek(0)
    return stream.read(), header


def decode(data: bytes, header: Header) -> Picture:
    samples, tags, timing, turn = _reader(header.kind).decode(data, header)
    frames, tags = in_color(samples, tags)
    if turn >= 5:
        tags = replace(tags, density=transposed(tags.density))
    return Picture(upright(frames, turn), tags, timing if len(frames) > 1 else Timing())
