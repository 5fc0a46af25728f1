"""PNG's samples as they are stored, and the image data that holds them."""

import struct
import zlib
from collections.abc import Sequence
from typing import NamedTuple

import deflate
import numpy as np

from kmquant.formats.header import damaged
from kmquant.formats.packed_rows import packed_rows
from kmquant.formats.png.chunks import Chunk
from kmquant.kernels.pixels import looked_up
from kmquant.kernels.png import unfilter
from kmquant.machine import bands
from kmquant.model import OPAQUE, U8Array, reindexed

GREY = 0
RGB = 2
PALETTE = 3
GREY_ALPHA = 4
RGBA = 6
CHANNELS = {GREY: 1, RGB: 3, PALETTE: 1, GREY_ALPHA: 2, RGBA: 4}
_DEPTHS = {GREY: (1, 2, 4, 8, 16), PALETTE: (1, 2, 4, 8)}
# Adam7 interlacing: the left, top, and steps across and down of each pass.
_PASSES = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4),
           (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2)]  # fmt: skip
_SURPLUS = 1 << 16  # bytes after the last row that are inflated in order to reach the checksum


class Raster(NamedTuple):
    """One image's stored samples, with the chunks that give them their meaning."""

    samples: U8Array  # H x W x bytes of a pixel: one for each sample, or two at depth 16
    depth: int
    color_type: int
    palette: bytes = b""  # PLTE
    transparency: bytes = b""  # tRNS

    @classmethod
    def indexed(cls, indices: U8Array, colors: U8Array) -> "Raster":
        """Of H x W indices into k x 4 colours, at the least depth."""
        palette = colors[:, :3].tobytes()
        return cls(indices[..., None], bit_depth(len(colors)), PALETTE, palette, alphas(colors))

    @property
    def header(self) -> Chunk:
        height, width, _ = self.samples.shape
        fields = (width, height, self.depth, self.color_type, 0, 0, 0)
        return Chunk(b"IHDR", struct.pack(">II5B", *fields))

    @property
    def tables(self) -> list[Chunk]:
        both = Chunk(b"PLTE", self.palette), Chunk(b"tRNS", self.transparency)
        return [chunk for chunk in both if chunk.data]

    @property
    def colors(self) -> U8Array:
        """The palette, as k x 4 RGBA."""
        rgb = np.frombuffer(self.palette, np.uint8).reshape(-1, 3)
        alpha = self.transparency[: len(rgb)].ljust(len(rgb), bytes([OPAQUE]))
        return np.column_stack([rgb, np.frombuffer(alpha, np.uint8)])

    def rows(self) -> U8Array:
        """H rows of packed samples, not yet filtered."""
        if self.depth >= 8:
            return np.ascontiguousarray(self.samples).reshape(len(self.samples), -1)
        return packed_rows(self.samples[..., 0], self.depth)

    def shown(self) -> U8Array:
        """H x W x 1 to 4 samples of 8 bits, with any palette and colour key applied."""
        if self.color_type == PALETTE:
            table = np.tile(np.array([0, 0, 0, OPAQUE], np.uint8), (256, 1))  # as browsers show
            table[: len(self.colors)] = self.colors
            return looked_up(self.samples[..., 0], table)
        top = (1 << self.depth) - 1
        samples = self.samples
        values = samples.view(">u2") if self.depth == 16 else samples
        if self.depth != 8:
            scale = ((np.arange(top + 1) * 255 + top // 2) // top).astype(np.uint8)
            samples = np.concatenate([scale[values[rows]] for rows in bands(*values.shape[:2])])
        if self.color_type in (GREY, RGB) and len(self.transparency) == 2 * values.shape[2]:
            key = np.frombuffer(self.transparency, ">u2") & top
            return np.dstack([samples, (values != key).any(axis=2) * np.uint8(OPAQUE)])
        return samples


def bit_depth(k: int) -> int:
    """The least depth whose indices reach k entries."""
    return next(depth for depth in (1, 2, 4, 8) if k <= 1 << depth)


def alphas(colors: U8Array) -> bytes:
    """The alphas of k x 4 colours, up to the last that is not opaque."""
    return colors[:, 3].tobytes().rstrip(bytes([OPAQUE]))


def unpack_rows(rows: U8Array, width: int, depth: int) -> U8Array:
    """H rows of packed samples as H x `width` x bytes of a pixel."""
    if depth >= 8:
        return rows.reshape(len(rows), width, -1)
    shifts = np.arange(8 - depth, -1, -depth, dtype=np.uint8)
    table = np.arange(256, dtype=np.uint8)[:, None] >> shifts & (1 << depth) - 1
    samples = reindexed(rows, table.astype(np.uint8)).reshape(len(rows), -1, 1)
    return np.ascontiguousarray(samples[:, :width])


def _inflate(stream: bytes | memoryview, size: int) -> U8Array:
    """The first `size` bytes of a zlib stream, which may go on or lack its checksum."""
    try:
        plain = deflate.zlib_decompress(stream, size + _SURPLUS)
    except deflate.DeflateError:  # libdeflate is faster, but it only takes a perfect stream
        try:
            plain = bytearray(zlib.decompressobj().decompress(stream, size + _SURPLUS))
        except zlib.error as error:
            checksum = "data check" in str(error)
            cause = "wrong checksum in the image data" if checksum else "bad image data"
            raise damaged("PNG", cause) from None
    if len(plain) < size:
        raise damaged("PNG", "it ends too soon")
    return np.frombuffer(plain, np.uint8, size)


def read_raster(
    header: bytes, palette: bytes, transparency: bytes, parts: Sequence[bytes | memoryview]
) -> Raster:
    """The raster with this IHDR, PLTE and tRNS data, whose zlib stream is cut into `parts`."""
    width, height, depth, color_type, *methods, interlaced = struct.unpack(">II5B", header)
    known = color_type in CHANNELS and depth in _DEPTHS.get(color_type, (8, 16))
    if not known or any(methods) or interlaced > 1 or min(width, height) < 1:
        raise damaged("PNG", "bad header")
    if color_type == PALETTE and len(palette) < 3:
        raise damaged("PNG", "no palette")
    bits = depth * CHANNELS[color_type]
    passes = []
    for left, top, across, down in _PASSES if interlaced else [(0, 0, 1, 1)]:
        columns = len(range(left, width, across))
        rows = len(range(top, height, down))
        if columns and rows:
            place = slice(top, None, down), slice(left, None, across)
            passes.append((place, columns, rows, 1 + -(-columns * bits // 8)))
    stream = parts[0] if len(parts) == 1 else b"".join(parts)
    plain = _inflate(stream, sum(rows * size for *_, rows, size in passes))
    del stream
    step = max(bits // 8, 1)
    samples = np.empty((height, width, step) if interlaced else 0, np.uint8)
    for place, columns, rows, size in passes:
        packed = unfilter(plain[: rows * size].reshape(rows, size), step)
        plain = plain[rows * size :]
        if packed is None:
            raise damaged("PNG", "bad image data")
        if interlaced:
            samples[place] = unpack_rows(packed, columns, depth)
        else:
            samples = unpack_rows(packed, columns, depth)
    return Raster(
        samples, depth, color_type, palette[: min(len(palette) // 3, 256) * 3], transparency
    )
