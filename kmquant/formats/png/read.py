"""Reads PNG and APNG as browsers show them."""

import struct
import zlib
from collections.abc import Iterator
from fractions import Fraction
from typing import BinaryIO

from kmquant.analysis.hidden import Hidden
from kmquant.color.icc import are_srgb_primaries
from kmquant.color.profiles import MAX_PROFILE_BYTES
from kmquant.formats.animation import Disposal, Patch, compose, hiding
from kmquant.formats.decoded import Decoded, Frame, as_played
from kmquant.formats.header import Header, damaged, unsupported
from kmquant.formats.orientation import orientation
from kmquant.formats.png.chunks import FRAME_CONTROL, Contents, parse, walk
from kmquant.formats.png.raster import GREY, GREY_ALPHA, PALETTE, Raster, read_raster
from kmquant.model import Tags, U8Array, pack, unpack
from kmquant.settings import Settings

#: An animation frame's control fields, and the parts of its zlib stream.
StoredFrame = tuple[tuple[int, ...], list[bytes | memoryview]]


def probe(stream: BinaryIO, kind: str, settings: Settings) -> Header:
    """The header of the PNG that `stream` is at the start of."""
    head = stream.read(33)
    if head[12:16] == b"CgBI":
        raise unsupported(
            "PNG", "it is in Apple's CgBI form; `pngcrush -revert-iphone-optimizations` undoes that"
        )
    if len(head) < 33 or head[8:16] != b"\0\0\0\rIHDR":
        raise damaged("PNG", "no header")
    width, height, depth, color_type = struct.unpack_from(">IIBB", head, 16)
    frames = 1
    for name, _, _ in walk(stream):
        if name == b"IDAT" or not name.isalpha():
            break
        if name == b"acTL" and len(count := stream.read(4)) == 4:
            frames = max(int.from_bytes(count), 1)
    indexed = color_type == PALETTE
    grey = color_type in (GREY, GREY_ALPHA)
    return Header(kind, width, height, frames, depth == 16, indexed, grey)


def profile_in(chunk: bytes) -> bytes | None:
    """The profile in an iCCP chunk's data, if it can be unpacked."""
    packed = chunk.partition(b"\0")[2][1:]
    try:
        return zlib.decompressobj().decompress(packed, MAX_PROFILE_BYTES) or None
    except zlib.error:
        return None


def tags_of(contents: Contents) -> Tags:
    """The colour tags and the resolution."""

    def sized(name: bytes, size: int) -> bytes | None:
        data = contents.first(name)
        return data if len(data) == size and any(data) else None

    icc = profile_in(contents.first(b"iCCP"))
    gamma = sized(b"gAMA", 4)
    primaries = sized(b"cHRM", 32)
    cicp = sized(b"cICP", 4)
    # Beside gAMA even sRGB's primaries matter, as Chromium then takes a gamma of 2.2 at its word.
    if primaries and not gamma and are_srgb_primaries(primaries):
        primaries = None
    if contents.first(b"sRGB"):
        gamma = primaries = None
    hdr = (sized(b"mDCV", 24), sized(b"cLLI", 8)) if cicp else ()
    return Tags(icc, gamma, primaries, cicp, sized(b"pHYs", 9), *hdr)


def raster_of(contents: Contents, frame: StoredFrame | None = None) -> Raster:
    """The stored samples of the still image, or of one of `stored_frames`."""
    header = contents.first(b"IHDR")
    if len(header) != 13:
        raise damaged("PNG", "no header")
    parts = frame[1] if frame else [data for name, data in contents.chunks if name == b"IDAT"]
    if frame:
        header = struct.pack(">II", *frame[0][1:3]) + header[8:]
    return read_raster(header, contents.first(b"PLTE"), contents.first(b"tRNS"), parts)


def stored_frames(contents: Contents) -> list[StoredFrame]:
    """An animation's frames; none for a still. An image before the first fcTL is not a frame."""
    frames: list[StoredFrame] = []
    for name, data in contents.chunks if contents.first(b"acTL") else ():
        if name == b"fcTL":
            if len(data) != FRAME_CONTROL.size:
                raise damaged("APNG", "bad frame control")
            frames.append((FRAME_CONTROL.unpack(data), []))
        elif name in (b"IDAT", b"fdAT") and frames:
            frames[-1][1].append(data if name == b"IDAT" else data[4:])
    return frames


def in_rgb(raster: Raster) -> U8Array:
    """The H x W x 3 or 4 pixels of a raster of any colour type."""
    samples = raster.shown()
    return samples[..., [0, 0, *range(samples.shape[2])]] if samples.shape[2] <= 2 else samples


def _animation(contents: Contents, stored: list[StoredFrame], header: Header) -> Iterator[Frame]:
    disposals: tuple[Disposal, ...] = ("keep", "clear", "restore")

    def patch(frame: StoredFrame) -> Patch:
        _, width, height, left, top, _, _, disposal, blend = frame[0]
        if left + width > header.width or top + height > header.height or disposal > 2:
            raise damaged("APNG", "bad frame control")
        samples = in_rgb(raster_of(contents, frame))
        rgba = unpack(pack(samples).ravel()).reshape(height, width, 4)
        return Patch(rgba, left, top, bool(blend), disposals[disposal])

    grey = contents.first(b"IHDR")[9] in (GREY, GREY_ALPHA)
    shown = compose(map(patch, stored), header.height, header.width)
    shown = hiding(shown, Hidden(in_rgb(raster_of(contents, stored[0]))).color)
    for canvas, (control, _) in zip(shown, stored, strict=True):
        delay = as_played(Fraction(control[5], control[6] or 100))
        yield Frame(canvas[..., 2:] if grey else canvas, delay)


def oddities(contents: Contents) -> tuple[str, ...]:
    """Notes on what is wrong with a file, though its pixels are whole."""
    notes = [f"ignored {name}, which fails its checksum" for name in contents.spoilt]
    notes += [f"ignored {name}, which comes after the pixels" for name in contents.late]
    if contents.trailing is None:
        notes.append("the closing IEND is missing")
    if (extra := len(stored_frames(contents)) - int.from_bytes(contents.first(b"acTL")[:4])) > 0:
        notes.append(f"ignored {extra} frames beyond those that acTL counts")
    return tuple(dict.fromkeys(notes))[:4]


def decode(data: bytes, header: Header) -> Decoded:
    """The frames of the file `data`, whose `header` came from `probe`."""
    contents = parse(data)
    tags = tags_of(contents)
    turn = orientation(contents.first(b"eXIf"))
    if not (control := contents.first(b"acTL")):
        frames = [Frame(raster_of(contents).shown())]
        return Decoded(frames, tags, turn, notes=oddities(contents))
    stored = stored_frames(contents)
    if len(stored) < header.frames:
        raise damaged("APNG", "frames are missing")
    shown = _animation(contents, stored[: header.frames], header)
    return Decoded(shown, tags, turn, int.from_bytes(control[4:8]), oddities(contents))
