"""GIF's container: the blocks of a file, parsed and written."""

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from kmquant.color.smallest import smallest_profile
from kmquant.errors import KmquantError
from kmquant.formats.header import damaged

MOST = 65535  # of a side, a delay and a loop count
# What becomes of an image once it has been shown.
KEEP = 1
CLEAR = 2
RESTORE = 3
_EXTENSION, _IMAGE, _TRAILER = b"!,;"
_CONTROL = 0xF9
_TEXT = 0x01
_APPLICATION = 0xFF
PROFILE = b"\x0bICCRGBG1012"
LOOPS = (b"\x0bNETSCAPE2.0\x03\x01", b"\x0bANIMEXTS1.0\x03\x01")
#: A whole application block, which says that the file has been reduced in place.
REDUCED = b"!\xff\x0bKMQUANT 1.0\0"
_BLOCK_START = re.compile(rb"[!,;]|\Z")


class Image(NamedTuple):
    """One stored frame."""

    box: tuple[int, ...]  # left, top, width and height
    colors: bytes  # its own colour table, if it has one
    depth: int  # the LZW code size
    blocks: bytes | memoryview  # the LZW data, cut into blocks
    clear: int | None = None  # the transparent index
    disposal: int = 0
    delay: int = 0  # in hundredths of a second
    interlaced: bool = False

    def encoded(self) -> bytes:
        """The image's block, after a control block if it needs one."""
        flags = self.disposal << 2 | (self.clear is not None)
        control = b""
        if flags or self.delay:
            control = b"!\xf9" + struct.pack("<BBHBB", 4, flags, self.delay, self.clear or 0, 0)
        flags = _table_flags(self.colors) | self.interlaced << 6
        start = b"," + struct.pack("<4HB", *self.box, flags)
        return b"".join([control, start, _padded(self.colors), bytes([self.depth]), self.blocks])


@dataclass
class File:
    """All that a GIF holds."""

    width: int
    height: int
    colors: bytes = b""  # the table of the images that have none
    background: int = 0
    aspect: int = 0
    plays: int = 1  # 0 is for ever
    icc: bytes | None = None
    reduced: bool = False  # whether it has that block, which `--strip` leaves
    metadata: list[bytes] = field(default_factory=list)  # whole blocks that no viewer needs
    images: list[Image] = field(default_factory=list)
    stored: list[memoryview] = field(default_factory=list)  # every block, as it was read
    tail: bytes = b""  # whatever follows the trailer
    notes: tuple[str, ...] = ()

    @property
    def has_extras(self) -> bool:
        """Whether `--strip` has anything to remove."""
        return bool(self.metadata or self.tail) or self.icc != self.bare_profile

    @property
    def bare_profile(self) -> bytes | None:
        return smallest_profile(self.icc) or None

    @property
    def hidden(self) -> bytes:
        """The RGB of the first image's transparent entry, which shows where alpha is ignored."""
        first = self.images[0]
        if first.clear is None:
            return bytes(3)
        return (first.colors or self.colors)[3 * first.clear :][:3].ljust(3, b"\0")

    def head(self) -> bytes:
        """Everything before the first image."""
        if max(self.width, self.height) > MOST:
            raise KmquantError(f"GIF holds at most {MOST} pixels a side")
        screen = (self.width, self.height, 0x70 | _table_flags(self.colors))
        parts = [b"GIF89a", struct.pack("<HH3B", *screen, self.background, self.aspect)]
        parts.append(_padded(self.colors))
        if self.plays != 1:  # GIF counts the plays after the first
            repeats = min(max(self.plays - 1, 0), MOST)
            parts.append(b"!\xff" + LOOPS[0] + struct.pack("<HB", repeats, 0))
        return b"".join([*parts, profile_block(self.icc), REDUCED * self.reduced, *self.metadata])


def table_bits(entries: int) -> int:
    """A colour table has 2 ** this many places."""
    return max((entries - 1).bit_length(), 1)


def _table_flags(colors: bytes) -> int:
    return 0x80 | table_bits(len(colors) // 3) - 1 if colors else 0


def _padded(colors: bytes) -> bytes:
    return colors and colors.ljust(3 << table_bits(len(colors) // 3), b"\0")


def in_blocks(data: bytes) -> bytes:
    """The data cut into blocks that each start with their length."""
    parts = (data[start : start + 255] for start in range(0, len(data), 255))
    return b"".join(bytes([len(part)]) + part for part in parts) + b"\0"


def _starts(data: bytes | memoryview, at: int) -> Iterator[int]:
    """Where each block of a row starts, the closing empty one included."""
    while data[at]:
        yield at
        at += data[at] + 1
    yield at


def contents(blocks: bytes | memoryview) -> bytes:
    """The inverse of `in_blocks`."""
    return b"".join(blocks[at + 1 : at + 1 + blocks[at]] for at in _starts(blocks, 0))


def profile_block(icc: bytes | None) -> bytes:
    """Browsers ignore it, so it is only for a file that had one."""
    return b"!\xff" + PROFILE + in_blocks(icc) if icc else b""


def _color_table(data: bytes, at: int, flags: int) -> bytes:
    return data[at : at + (6 << (flags & 7))] if flags & 0x80 else b""


def _image(data: bytes, at: int, control: bytes) -> tuple[Image, int]:
    """The image that starts here, and where it ends."""
    *box, layout = struct.unpack_from("<4HB", data, at + 1)
    flags, delay, index = struct.unpack("<BHB", control or bytes(4))
    colors = _color_table(data, at + 10, layout)
    at += 11 + len(colors)
    end = max(_starts(data, at)) + 1
    clear = index if flags & 1 else None
    stored = (tuple(box), colors, data[at - 1], memoryview(data)[at:end])
    return Image(*stored, clear, flags >> 2 & 7, delay, bool(layout & 0x40)), end


def _read_blocks(data: bytes, at: int, file: File) -> None:
    control = b""
    while at < len(data) and data[at] != _TRAILER:  # some writers leave the trailer out
        start = at
        if data[at] == _IMAGE:
            image, at = _image(data, at, control)
            file.images.append(image)
            control = b""
        elif data[at] == _EXTENSION:
            at = max(_starts(data, at + 2)) + 1
            label = data[start + 1]
            body = data[start + 2 : at]
            if label == _CONTROL:
                control = body[1:5] if body[0] >= 4 else b""
            elif label == _APPLICATION and body.startswith(LOOPS):
                repeats = int.from_bytes(body[14:16], "little")
                file.plays = repeats and repeats + 1
            elif label == _APPLICATION and body.startswith(PROFILE):
                file.icc = contents(body[len(PROFILE) :]) or None
            elif data[start:at] == REDUCED:
                file.reduced = True
            else:
                file.metadata.append(data[start:at])
                control = b"" if label == _TEXT else control
        else:
            found = _BLOCK_START.search(data, at)
            at = found.start() if found else len(data)
            if any(data[start:at]):  # zeros are padding
                # Browsers stop here, which loses nothing unless another frame was to come.
                if control or b"!\xf9\x04" in data[start:]:
                    raise damaged("GIF", "unknown block")
                file.notes = ("stray bytes after the last frame",)
                at = start - 1
                break
            continue
        file.stored.append(memoryview(data)[start:at])
    if control:
        raise damaged("GIF", "it ends too soon")
    file.tail = data[at + 1 :]


def parse(data: bytes) -> File:
    """The blocks of a file, with the screen grown to hold the first image, as browsers grow it."""
    try:
        width, height, flags, background, aspect = struct.unpack_from("<HH3B", data, 6)
        file = File(width, height, _color_table(data, 13, flags), background, aspect)
        _read_blocks(data, 13 + len(file.colors), file)
        left, top, width, height = file.images[0].box
    except (IndexError, struct.error):
        raise damaged("GIF", "it ends too soon") from None
    file.width = max(file.width, left + width)
    file.height = max(file.height, top + height)
    return file
