"""Writes indexed PNG and APNG."""

import struct
from fractions import Fraction

import deflate
import numpy as np

from kmquant.formats.animation import by_replacing, with_clear_entry
from kmquant.formats.png import zlib_stream
from kmquant.formats.png.chunks import FRAME_CONTROL, Chunk, encode_chunks
from kmquant.formats.writing import Request
from kmquant.model import OPAQUE, IndexedImage, Tags, U8Array
from kmquant.settings import Effort

# libdeflate levels, for photos and for graphics. Its near-optimal parser, from level 10, saves
# about 4% in six times the time; small or repetitive images can afford that.
_LEVELS: dict[Effort, tuple[int, int]] = {"fast": (2, 6), "default": (6, 10), "best": (12, 12)}
_SMALL_PIXELS = 1 << 17
_SCREEN_BYTES = 1 << 21
_REPETITIVE = 7  # times smaller when deflated


def bit_depth(k: int) -> int:
    return next(depth for depth in (1, 2, 4, 8) if k <= 1 << depth)


def scanlines(indices: U8Array, depth: int) -> memoryview:
    """Packed rows, each after filter type 0: differences between indices mean nothing."""
    (height, width), per_byte = indices.shape, 8 // depth
    lines = np.zeros((height, 1 + -(-width // per_byte)), np.uint8)
    if depth == 8:
        lines[:, 1:] = indices
    else:
        for place in range(per_byte):
            part = indices[:, place::per_byte]
            lines[:, 1 : 1 + part.shape[1]] |= part << (8 - depth * (place + 1))
    return lines.reshape(-1).data


def image_data(indices: U8Array, depth: int, effort: Effort) -> bytes:
    lines, (level, higher) = scanlines(indices, depth), _LEVELS[effort]
    if indices.size > _SMALL_PIXELS and level < higher:
        data = zlib_stream.compress(lines, level)
        screenshot = depth == 8 and len(data) * _REPETITIVE < len(lines) <= _SCREEN_BYTES
        if not screenshot:
            return data
    return zlib_stream.compress(lines, higher)


def alphas(colors: U8Array) -> bytes:
    """The entries' alphas, up to the last that is not opaque."""
    return colors[:, 3].tobytes().rstrip(bytes([OPAQUE]))


def tag_chunks(tags: Tags) -> dict[bytes, bytes]:
    icc = tags.icc and b"ICC\0\0" + deflate.zlib_compress(tags.icc, 9)
    named = {
        b"cICP": tags.cicp,
        b"iCCP": icc,
        b"gAMA": tags.gamma,
        b"cHRM": tags.primaries,
        b"pHYs": tags.density,
    }
    return {name: data for name, data in named.items() if data}


def _delay(seconds: Fraction) -> tuple[int, int]:
    """The nearest fraction of two 16-bit numbers."""
    near = min(seconds, Fraction(65535)).limit_denominator(max(65535 // (int(seconds) + 1), 1))
    exact = max(seconds.numerator, seconds.denominator) <= 65535
    return (seconds if exact else near).as_integer_ratio()


def _frames(image: IndexedImage, clear: int | None, depth: int, effort: Effort) -> list[Chunk]:
    chunks: list[Chunk] = []
    sequence = 0
    for ways, delay in zip(by_replacing(image, clear), image.timing.delays, strict=True):
        coded = [(image_data(way.pixels, depth, effort), way) for way in ways]
        data, patch = min(coded, key=lambda pair: len(pair[0]))
        box = (*patch.pixels.shape[::-1], patch.left, patch.top)
        chunks.append(
            Chunk(b"fcTL", FRAME_CONTROL.pack(sequence, *box, *_delay(delay), 0, patch.blend))
        )
        chunks.append(
            Chunk(b"fdAT", (sequence + 1).to_bytes(4) + data) if sequence else Chunk(b"IDAT", data)
        )
        sequence += 2 if sequence else 1
    return chunks


def encode(image: IndexedImage, effort: Effort, metadata: list[Chunk] | None = None) -> bytes:
    """`metadata`, if given, is written in place of the image's tags."""
    count, height, width = image.frames.shape
    colors, clear = with_clear_entry(image.colors) if image.animated else (image.colors, None)
    depth = 8 if image.animated else bit_depth(len(colors))  # FFmpeg misplaces shallower frames
    if metadata is None:
        metadata = [Chunk(*item) for item in tag_chunks(image.tags).items()]
    chunks = [Chunk(b"IHDR", struct.pack(">II5B", width, height, depth, 3, 0, 0, 0)), *metadata]
    if image.animated:
        chunks.append(Chunk(b"acTL", struct.pack(">II", count, image.timing.plays)))
    chunks.append(Chunk(b"PLTE", colors[:, :3].tobytes()))
    if alphas(colors):
        chunks.append(Chunk(b"tRNS", alphas(colors)))
    if image.animated:
        chunks += _frames(image, clear, depth, effort)
    else:
        chunks.append(Chunk(b"IDAT", image_data(image.frames[0], depth, effort)))
    return encode_chunks([*chunks, Chunk(b"IEND", b"")])


def encode_mask(mask: np.typing.NDArray[np.bool_], effort: Effort) -> bytes:
    """A 1-bit grey PNG, white where the mask is set."""
    header = struct.pack(">II5B", *mask.shape[::-1], 1, 0, 0, 0, 0)
    data = image_data(mask.view(np.uint8), 1, effort)
    return encode_chunks([Chunk(b"IHDR", header), Chunk(b"IDAT", data), Chunk(b"IEND", b"")])


def write(image: IndexedImage, request: Request) -> bytes:
    """The image as a PNG or APNG, with the metadata of any file that it replaces."""
    original, metadata = request.original, None
    if original and not original.strip:
        from kmquant.formats.png.metadata import kept_chunks

        metadata = kept_chunks(original.data, image.tags, converted=original.converted)
    return encode(image, request.effort, metadata)
