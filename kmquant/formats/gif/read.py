"""Reads GIF as browsers show it. Pillow decodes the LZW data."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import BinaryIO

import numpy as np
from PIL import Image

from kmquant.formats.animation import Disposal, Patch, compose
from kmquant.formats.decoded import Decoded, Frame
from kmquant.formats.header import Header, check_size, damaged
from kmquant.formats.readers.guard import decoding
from kmquant.model import OPAQUE, Tags
from kmquant.settings import Settings

_DISPOSALS: dict[int, Disposal] = {2: "clear", 3: "restore"}
PROFILE = b"\x0bICCRGBG1012"
_LOOPS = (b"\x0bNETSCAPE2.0\x03\x01", b"\x0bANIMEXTS1.0\x03\x01")


@dataclass(frozen=True)
class _Frame:
    box: tuple[int, ...]  # left, top, width, height
    interlaced: bool
    colors: bytes
    control: bytes  # flags, delay and transparent index
    data: bytes  # the code size, then blocks


@dataclass
class _File:
    width: int
    height: int
    plays: int = 1
    icc: bytes | None = None
    frames: list[_Frame] = field(default_factory=list)
    metadata: list[bytes] = field(default_factory=list)


def _color_table(data: bytes, at: int, flags: int) -> bytes:
    return data[at : at + (6 << (flags & 7))] if flags & 0x80 else b""


def _block_contents(data: bytes, at: int) -> Iterator[bytes]:
    while data[at]:
        yield data[at + 1 : at + 1 + data[at]]
        at += data[at] + 1


def _past_blocks(data: bytes, at: int) -> int:
    while data[at]:
        at += data[at] + 1
    return at + 1


def _parse(data: bytes) -> _File:
    try:
        file = _File(*struct.unpack_from("<HH", data, 6))
        shared, control = _color_table(data, 13, data[10]), bytes(4)
        at = 13 + len(shared)
        while at < len(data) and data[at] != 0x3B:  # some writers leave this trailer out
            start = at
            if data[at] == 0x2C:
                *box, flags = struct.unpack_from("<4HB", data, at + 1)
                colors = _color_table(data, at + 10, flags)
                start += 10 + len(colors)
                at = _past_blocks(data, start + 1)
                frame = _Frame(
                    tuple(box), bool(flags & 0x40), colors or shared, control, data[start:at]
                )
                file.frames.append(frame)
                control = bytes(4)
            elif data[at] == 0x21:
                at = _past_blocks(data, at + 2)
                label, body = data[start + 1], data[start + 2 : at]
                if label == 0xF9 and body[0] == 4:
                    control = body[1:5]
                elif label == 0xFF and body.startswith(_LOOPS):
                    repeats = int.from_bytes(body[14:16], "little")
                    file.plays = repeats and repeats + 1
                elif label == 0xFF and body.startswith(PROFILE):
                    file.icc = b"".join(_block_contents(body, len(PROFILE)))
                elif label in (0xFE, 0xFF):
                    file.metadata.append(data[start:at])
            elif data[at] == 0:  # padding
                at += 1
            else:
                raise damaged("GIF", "unknown block")
        left, top, width, height = file.frames[0].box
    except (IndexError, struct.error):
        raise damaged("GIF", "it ends too soon") from None
    file.width, file.height = max(file.width, left + width), max(file.height, top + height)
    return file


def probe(stream: BinaryIO, kind: str, settings: Settings) -> Header:
    width, height = struct.unpack("<HH", stream.read(10).ljust(10, b"\0")[6:])
    check_size(width or 1, height or 1, 1, settings.max_pixels)
    stream.seek(0)
    file = _parse(stream.read())
    # A frame may overhang the canvas, and is decoded whole.
    for frame in file.frames:
        check_size(frame.box[2] or 1, frame.box[3] or 1, 1, settings.max_pixels)
    return Header(kind, file.width, file.height, len(file.frames), indexed=True)


def metadata(data: bytes) -> bytes:
    """The comment and application blocks, other than the loop count and the profile."""
    return b"".join(_parse(data).metadata)


def _patches(file: _File) -> Iterator[Patch]:
    for frame in file.frames:
        (left, top, width, height), (flags, _, _, clear) = frame.box, frame.control
        if not frame.colors:
            raise damaged("GIF", "no colour table")
        with decoding("GIF"):
            lzw = (frame.data[1:], "gif", frame.data[0], frame.interlaced)
            indices = np.asarray(Image.frombytes("P", (width, height), *lzw))
        colors = np.full((256, 4), OPAQUE, np.uint8)
        colors[:, :3] = np.frombuffer(frame.colors.ljust(768, b"\0"), np.uint8).reshape(-1, 3)
        if flags & 1:
            colors[clear] = 0
        yield Patch(colors[indices], left, top, True, _DISPOSALS.get(flags >> 2 & 7, "keep"))


def decode(data: bytes, header: Header) -> Decoded:
    file = _parse(data)
    shown = compose(_patches(file), file.height, file.width)
    delays = (Fraction(int.from_bytes(frame.control[1:3], "little"), 100) for frame in file.frames)
    return Decoded(map(Frame, shown, delays), Tags(icc=file.icc or None), plays=file.plays)
