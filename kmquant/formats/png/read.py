"""Reads PNG and APNG. OpenCV decodes the samples; their meaning is taken from the chunks."""

import io
import struct
import zlib
from collections.abc import Iterator
from fractions import Fraction
from typing import BinaryIO

import deflate
import numpy as np

from kmquant.color.icc import SRGB_PRIMARIES
from kmquant.color.profiles import MAX_PROFILE_BYTES
from kmquant.formats.animation import Disposal, Patch, compose
from kmquant.formats.decoded import Decoded, Frame
from kmquant.formats.header import Header, damaged
from kmquant.formats.orientation import orientation
from kmquant.formats.png.chunks import FRAME_CONTROL, Chunk, decode_chunks, encode_chunks
from kmquant.formats.readers.guard import opencv_decode, to_8_bits
from kmquant.kernels.png import unfilter
from kmquant.model import OPAQUE, Tags, U8Array, pack, unpack
from kmquant.settings import Settings

GREY, RGB, PALETTE, GREY_ALPHA, RGBA = 0, 2, 3, 4, 6
LARGE_PIXELS = 2_000_000
_DISPOSALS: tuple[Disposal, ...] = ("keep", "clear", "restore")


def probe(stream: BinaryIO, kind: str, settings: Settings) -> Header:
    head = stream.read(33)
    if len(head) < 33 or head[8:16] != b"\0\0\0\rIHDR":
        raise damaged("PNG", "no header")
    width, height, depth, color_type = struct.unpack_from(">IIBB", head, 16)
    frames = 1
    while len(start := stream.read(12)) == 12 and start[4:8] != b"IDAT" and start[4:8].isalpha():
        if start[4:8] == b"acTL":
            frames = max(int.from_bytes(start[8:]), 1)
        stream.seek(int.from_bytes(start[:4]), io.SEEK_CUR)
    return Header(kind, width, height, frames, depth == 16, color_type == PALETTE)


def _tags(named: dict[bytes, bytes]) -> Tags:
    def sized(name: bytes, size: int) -> bytes | None:
        return named[name] if len(named.get(name, b"")) == size and any(named[name]) else None

    icc, gamma, primaries = None, sized(b"gAMA", 4), sized(b"cHRM", 32)
    if b"iCCP" in named:
        try:
            packed = named[b"iCCP"].partition(b"\0")[2][1:]
            icc = zlib.decompressobj().decompress(packed, MAX_PROFILE_BYTES)
        except zlib.error:
            icc = None
    if primaries and np.allclose(np.frombuffer(primaries, ">u4") / 1e5, SRGB_PRIMARIES, atol=2e-4):
        primaries = None
    if b"sRGB" in named:
        gamma = primaries = None
    return Tags(icc, gamma, primaries, sized(b"cICP", 4), sized(b"pHYs", 9))


def _large_samples(
    width: int, height: int, channels: int, parts: list[bytes | memoryview]
) -> U8Array:
    """Plain 8-bit colour, in under half the time that OpenCV's libpng and zlib take."""
    try:
        # Decoders tolerate a little data after the last row.
        lines = deflate.zlib_decompress(
            b"".join(parts), height * (width * channels + 1) + (1 << 16)
        )
    except deflate.DeflateError:
        raise damaged("PNG", "bad image data") from None
    samples = unfilter(np.frombuffer(lines, np.uint8), height, width, channels)
    if samples is None:
        raise damaged("PNG", "bad image data")
    return samples


def _samples(header: bytes, named: dict[bytes, bytes], parts: list[bytes | memoryview]) -> U8Array:
    """H x W x 1 to 4 samples of one frame. OpenCV gets a PNG that holds nothing else."""
    width, height, depth, color_type = struct.unpack_from(">IIBB", header)
    plain_color = depth == 8 and color_type in (RGB, RGBA) and header[10:] == bytes(3)
    if plain_color and b"tRNS" not in named and width * height >= LARGE_PIXELS:
        return _large_samples(width, height, 3 if color_type == RGB else 4, parts)
    tables = [Chunk(name, named[name]) for name in (b"PLTE", b"tRNS") if name in named]
    body = [Chunk(b"IDAT", part) for part in parts]
    plain = encode_chunks([Chunk(b"IHDR", header), *tables, *body, Chunk(b"IEND", b"")])
    stored, noise = opencv_decode("PNG", plain)
    if "incorrect data check" in noise:
        raise damaged("PNG", "wrong checksum in the image data")
    samples = to_8_bits(stored) if depth == 16 else stored.astype(np.uint8, copy=False)
    if color_type == GREY_ALPHA:
        return samples[..., 2:]
    if color_type != GREY:
        return samples
    if len(named.get(b"tRNS", b"")) != 2:
        return samples[..., None]
    top = (1 << depth) - 1  # OpenCV ignores a grey colour key, and scales shallow samples
    key = (int.from_bytes(named[b"tRNS"]) & top) * max(255 // top, 1)
    return np.stack([samples, (stored != key) * np.uint8(OPAQUE)], axis=-1)


def _stored_frames(chunks: list[Chunk]) -> list[tuple[tuple[int, ...], list[bytes | memoryview]]]:
    """Each frame's control fields and data. An image before the first fcTL is not a frame."""
    frames: list[tuple[tuple[int, ...], list[bytes | memoryview]]] = []
    for name, data in chunks:
        if name == b"fcTL":
            if len(data) != FRAME_CONTROL.size:
                raise damaged("APNG", "bad frame control")
            frames.append((FRAME_CONTROL.unpack(data), []))
        elif name in (b"IDAT", b"fdAT") and frames:
            frames[-1][1].append(data if name == b"IDAT" else data[4:])
    return frames


def decode(data: bytes, header: Header) -> Decoded:
    chunks = decode_chunks(data)
    named = {n: bytes(d) for n, d in reversed(chunks) if n not in (b"IDAT", b"fdAT")}
    ihdr, tags, turn = named[b"IHDR"], _tags(named), orientation(named.get(b"eXIf"))
    names = [name for name, _ in chunks]
    if b"IDAT" not in names:
        raise damaged("PNG", "no image data")
    if b"acTL" not in names[: names.index(b"IDAT")]:
        parts = [chunk.data for chunk in chunks if chunk.name == b"IDAT"]
        return Decoded([Frame(_samples(ihdr, named, parts))], tags, turn)

    stored = _stored_frames(chunks)
    if len(stored) < header.frames:
        raise damaged("APNG", "frames are missing")

    def patches() -> Iterator[Patch]:
        for (_, width, height, left, top, _, _, disposal, blend), parts in stored:
            if left + width > header.width or top + height > header.height or disposal > 2:
                raise damaged("APNG", "bad frame control")
            samples = _samples(struct.pack(">II", width, height) + ihdr[8:], named, parts)
            if samples.shape[2] <= 2:
                samples = samples[..., [0, 0, *range(samples.shape[2])]]
            rgba = unpack(pack(samples).ravel()).reshape(height, width, 4)
            yield Patch(rgba, left, top, bool(blend), _DISPOSALS[disposal])

    shown = compose(patches(), header.height, header.width)
    if ihdr[9] in (GREY, GREY_ALPHA):
        shown = (frame[..., 2:] for frame in shown)
    delays = (Fraction(control[5], control[6] or 100) for control, _ in stored)
    return Decoded(map(Frame, shown, delays), tags, turn, int.from_bytes(named[b"acTL"][4:8]))
