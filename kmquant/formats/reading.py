"""Any supported file to a `Picture`. The reader is chosen by format, never by trial."""

import io
from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module
from itertools import islice
from typing import BinaryIO, Protocol, cast

from kmquant.color.profiles import in_color, transposed
from kmquant.formats.decoded import Decoded
from kmquant.formats.header import HEAD_BYTES, SEQUENCE, VIDEOS, Header, check_size, identify
from kmquant.formats.orientation import upright
from kmquant.formats.readers import MODULES
from kmquant.model import Picture, Timing
from kmquant.replay import Replay
from kmquant.settings import Settings
from kmquant.spool import Data, opened


class Reader(Protocol):
    """A module that reads one or more formats."""

    def probe(self, stream: BinaryIO, kind: str, settings: Settings) -> Header: ...

    def decode(self, data: bytes, header: Header) -> Decoded: ...


def _reader(kind: str) -> Reader:
    """Loaded on demand: imports are most of a short run."""
    own = {"PNG": "png.read", "GIF": "gif.read"} | dict.fromkeys(VIDEOS, "video")
    name = own.get(kind) or f"readers.{MODULES[kind]}"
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


def assemble(decoded: Decoded, count: int) -> Iterator[Picture]:
    """The upright colour picture of each of a reader's first `count` frames."""
    for frame in islice(decoded.frames, count):
        frames, tags = in_color(frame.samples[None], decoded.tags)
        if decoded.orientation >= 5:
            tags = replace(tags, density=transposed(tags.density))
        timing = Timing(frame.delay, decoded.plays) if count > 1 else Timing()
        yield Picture(upright(frames, decoded.orientation), tags, timing, decoded.notes)


def _pictures(data: Data, header: Header) -> Iterator[Picture]:
    if header.kind == SEQUENCE:
        from kmquant.formats import sequence

        return sequence.pictures(data, header)
    if header.kind in VIDEOS:  # which need not be in memory
        from kmquant.formats import video

        return assemble(video.decode_stream(opened(data), header), header.frames)
    return assemble(_reader(header.kind).decode(bytes(data), header), header.frames)


def pictures(data: Data, header: Header) -> Replay[Picture]:
    """The frames in a file, whose `header` came from `probe`. Each pass decodes them again."""
    return Replay(lambda: _pictures(data, header))


def decode(data: Data, header: Header) -> Picture:
    """The still in a file, or the first frame of its animation."""
    return next(iter(pictures(data, header)))
