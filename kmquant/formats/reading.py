"""Any supported file to a `Picture`. The reader is chosen by format, never by trial."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from typing import BinaryIO

from kmquant import progress
from kmquant.color.profiles import in_color, transposed
from kmquant.errors import KmquantError, cause
from kmquant.formats.decoded import Decoded
from kmquant.formats.header import HEAD_BYTES, SEQUENCE, VIDEOS, Header, check_size, identify
from kmquant.formats.orientation import upright
from kmquant.formats.reader import Reader
from kmquant.formats.span import narrowed, wanted
from kmquant.kernels.pixels import without_idle_alpha
from kmquant.model import Picture, Timing, frame_time
from kmquant.replay import Replay
from kmquant.settings import Settings
from kmquant.spool import Data, opened


def reader_of(kind: str) -> Reader:
    """For a kind of image. Only that is loaded, as many bring in Pillow or another library."""
    match kind:
        case "PNG":
            from kmquant.formats.png.codec import READER
        case "JPEG":
            from kmquant.formats.jpeg.codec import READER
        case "GIF":
            from kmquant.formats.gif.codec import READER
        case "WebP":
            from kmquant.formats.webp.codec import READER
        case "AVIF" | "HEIC":
            from kmquant.formats.heif.codec import READER
        case "TIFF":
            from kmquant.formats.tiff.codec import READER
        case "BMP":
            from kmquant.formats.bmp import READER
        case "PNM":
            from kmquant.formats.pnm import READER
        case "ICO":
            from kmquant.formats.ico import READER
        case "TGA":
            from kmquant.formats.tga import READER
        case _:
            raise AssertionError(kind)
    return READER


def probe(stream: BinaryIO, settings: Settings) -> Header:
    """The header of a seekable file, without decoding it. Refuses one that is too large."""
    kind = identify(stream.read(HEAD_BYTES))
    stream.seek(0)
    if settings.is_trimmed and kind not in VIDEOS:
        header = probe(stream, settings.untrimmed())
        stream.seek(0)
        return narrowed(header, pictures(stream.read(), header), settings)
    if kind in VIDEOS:
        from kmquant.formats.video import read as video

        header = video.probe(stream, kind, settings)
    else:
        header = reader_of(kind).probe(stream, kind, settings)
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
        frames = upright(without_idle_alpha(frames), decoded.orientation)
        yield Picture(frames, tags, timing, decoded.notes)


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Say which of a sequence's files a failure is about."""
    try:
        yield
    except (KmquantError, OSError) as error:
        raise KmquantError(f"{name}: {cause(error)}") from error


def _of_sequence(data: Data, header: Header) -> Iterator[Picture]:
    """The frames, each with the tags of its own file."""
    timing = Timing(frame_time(header.fps), 0) if header.frames > 1 else Timing()
    at = 0
    shape = None
    for name, size, own in header.parts[: header.frames]:
        with naming(name):
            picture = decode(data[at : at + size], own)
            if (shape := shape or picture.frames.shape[1:3]) != picture.frames.shape[1:3]:
                raise KmquantError("it is turned another way than the first frame")
        yield replace(picture, timing=timing)
        at += size


def _pictures(data: Data, header: Header) -> Iterator[Picture]:
    if header.skipped:
        from_the_start = header._replace(frames=header.skipped + header.frames, skipped=0)
        return wanted(_pictures(data, from_the_start), header)
    if header.kind == SEQUENCE:
        return _of_sequence(data, header)
    if header.kind in VIDEOS:  # which need not be in memory
        from kmquant.formats.video.read import decode_stream

        return islice(decode_stream(opened(data), header), header.frames)
    return assemble(reader_of(header.kind).decode(bytes(data), header), header.frames)


def pictures(data: Data, header: Header) -> Replay[Picture]:
    """The frames in a file, whose `header` came from `probe`. Each pass decodes them again."""

    def counted() -> Iterator[Picture]:
        progress.start("frames", header.frames)
        for picture in _pictures(data, header):
            progress.step("frames")
            yield picture

    return Replay(counted if header.frames > 1 else lambda: _pictures(data, header))


def decode(data: Data, header: Header) -> Picture:
    """The still in a file, or the first frame of its animation."""
    return next(iter(pictures(data, header)))
