"""Any supported file to a `Picture`. The reader is chosen by format, never by trial."""

import io
from dataclasses import replace
from typing import BinaryIO

from kmquant.formats import gif_read, pillow_read, png_read, tiff
from kmquant.formats.header import HEAD_BYTES, Header, check_size, identify
from kmquant.formats.orientation import upright
from kmquant.formats.profiles import in_color, transposed
from kmquant.model import Picture, Timing
from kmquant.settings import Settings


def probe(stream: BinaryIO, settings: Settings) -> Header:
    """The header of a seekable file, without decoding it. Refuses one that is too large."""
    kind = identify(stream.read(HEAD_BYTES))
    stream.seek(0)
    if kind == "PNG":
        header = png_read.probe(stream)
    elif kind == "GIF":
        header = gif_read.probe(stream, settings.max_pixels)
    elif kind == "TIFF":
        header = tiff.probe(stream, settings.first_frame)
    else:
        header = pillow_read.probe(kind, stream, settings.max_pixels)
    if settings.first_frame:
        header = replace(header, frames=1)
    check_size(header.width, header.height, header.frames, settings.max_pixels)
    return header


def load(file: BinaryIO, settings: Settings) -> tuple[bytes, Header]:
    """A file's bytes and header. Where it can seek, a refusal comes before the rest is read."""
    stream = file if file.seekable() and file.tell() == 0 else io.BytesIO(file.read())
    header = probe(stream, settings)
    stream.seek(0)
    return stream.read(), header


def decode(data: bytes, header: Header) -> Picture:
    readers = {"PNG": png_read.decode, "GIF": gif_read.decode, "TIFF": tiff.decode}
    samples, tags, timing, turn = readers.get(header.kind, pillow_read.decode)(data, header)
    frames, tags = in_color(samples, tags)
    if turn >= 5:
        tags = replace(tags, density=transposed(tags.density))
    return Picture(upright(frames, turn), tags, timing if len(frames) > 1 else Timing())
