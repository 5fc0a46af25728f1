"""One typed function for each C kernel. These allocate, and decide nothing."""

import ctypes
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kmquant.kernels.library import call
from kmquant.model import Bytes, Floats, Floats32, Ints, Keys

Labels = NDArray[np.int32]

BLOCK = 32
DIMENSIONS = (3, 4, 5)
MAX_CENTRES = 320
MAX_LOCKS = 1024
NEIGHBOURS = 16
TILE = 4


def _struct(*fields: int | NDArray[np.generic]) -> ctypes.Array[ctypes.c_int64]:
    """A C struct of 64-bit integers and pointers. The caller keeps the arrays alive."""
    values = [field.ctypes.data if isinstance(field, np.ndarray) else field for field in fields]
    return (ctypes.c_int64 * len(values))(*values)


def planar(points: NDArray[np.floating]) -> Floats32:
    """N x d points in the layout of `assign`: a row for each dimension, in whole blocks."""
    planes = np.empty((points.shape[1], -(-len(points) // BLOCK) * BLOCK), np.float32)
    planes[:, : len(points)] = points.T
    planes[:, len(points) :] = points[-1, :, None]
    return planes


def assign(
    planes: Floats32, weights: Floats32, centres: Floats, *, removal: bool
) -> tuple[Labels, Floats32, Floats]:
    """Labels, squared distances, and by cluster: weight, error, removal cost, coordinate sums."""
    (dims, stride), count, k = planes.shape, len(weights), len(centres)
    if dims not in DIMENSIONS or not 0 < k <= MAX_CENTRES:
        raise ValueError(f"no kernel for {k} centres in {dims} dimensions")
    labels, distances = np.empty(stride, np.int32), np.empty(stride, np.float32)
    totals = np.zeros((k, dims + 3))
    rows = np.ascontiguousarray(centres, np.float32)
    call(
        "assign", planes, weights, count, stride, dims, rows, k, removal, labels, distances, totals
    )
    return labels[:count], distances[:count], totals


def scatter(
    planes: Floats32, weights: Floats32, centres: Floats, labels: Labels, chosen: Ints
) -> Floats:
    """The d x d scatter matrix of each chosen cluster about its centre."""
    dims, stride = planes.shape
    slots = np.full(len(centres), -1, np.int32)
    slots[chosen] = np.arange(len(chosen))
    out = np.zeros((len(chosen), dims, dims))
    rows = np.ascontiguousarray(centres, np.float32)
    call("scatter", planes, weights, len(weights), stride, dims, rows, labels, slots, out)
    return out


class Bins:
    """A hash table of at most `capacity` colour bins, told apart by the bits in `mask`."""

    def __init__(self, capacity: int, mask: int) -> None:
        bits = (2 * capacity).bit_length()
        self._slots = np.zeros(1 << bits, np.int32)
        self._keys = np.empty(capacity, np.uint32)
        self._sums = np.empty((capacity, 6), np.int64)
        self._table = _struct(self._slots, self._keys, self._sums, bits, capacity, 0, mask)

    def add_pixels(self, pixels: Bytes, tile_weights: Bytes | None, start: int) -> int:
        """Add pixels from `start` on. Returns the first that found no room, or the pixel count."""
        return call("bin_pixels", self._table, pixels, *pixels.shape, tile_weights, start)

    def add_bins(self, keys: Keys, sums: Ints) -> bool:
        """Add finer bins, and say whether all found room."""
        return call("bin_bins", self._table, keys, sums, len(keys)) == len(keys)

    def contents(self) -> tuple[Keys, Ints]:
        """Keys, and by bin: pixels, weight, and weighted sums of R a, G a, B a and a."""
        used = self._table[5]
        return self._keys[:used], self._sums[:used]


def texture(pixels: Bytes) -> NDArray[np.uint16]:
    """How much grain each 4 x 4 tile has."""
    height, width, channels = pixels.shape
    tiles = np.empty((-(-height // TILE), -(-width // TILE)), np.uint16)
    call("texture", pixels, height, width, channels, np.zeros(4 * (width + 5), np.int16), tiles)
    return tiles


def squared_error(pixels: Bytes, indices: Bytes, colors: Bytes) -> int:
    """Summed squared error of premultiplied RGB and alpha, times 255 squared."""
    return call("squared_error", pixels, indices.size, pixels.shape[-1], indices, colors)


def count_bytes(values: Bytes) -> Ints:
    """`np.bincount` with 256 bins, without its 64-bit copy of the input."""
    totals = np.zeros(256, np.int64)
    call("count_bytes", values, values.size, totals)
    return totals


def to_space(space: Floats32, colors: Bytes) -> Floats32:
    """N x 4 RGBA colours as N x 4 points of a working space (the C struct `Space`)."""
    points = np.empty((len(colors), 4), np.float32)
    call("to_space", space, np.ascontiguousarray(colors), len(colors), points)
    return points


class Mapping(NamedTuple):
    """A palette as the remapping kernels take it: see mapping.h. Each method maps H x W x C."""

    space: Floats32
    entries: Floats32
    ids: Bytes
    opaque: int
    lock_keys: Keys
    lock_entries: Bytes

    def _run(self, kernel: str, pixels: Bytes, *arguments: object) -> Bytes:
        if len(self.lock_keys) > MAX_LOCKS:
            raise ValueError("too many locked colours")
        palette = (self.space, self.entries, self.ids, len(self.ids), self.opaque)
        struct = _struct(*palette, self.lock_keys, self.lock_entries, len(self.lock_keys))
        out = np.empty(pixels.shape[:2], np.uint8)
        call(kernel, struct, pixels, *arguments, out)
        return out

    def nearest(self, pixels: Bytes) -> Bytes:
        height, width, channels = pixels.shape
        return self._run("map_nearest", pixels, height * width, channels)

    def diffused(self, pixels: Bytes, strength: float, limit: float) -> Bytes:
        errors = np.zeros((2, pixels.shape[1] + 2, 4), np.float32)
        return self._run("map_diffused", pixels, *pixels.shape, strength, limit, errors)

    def ordered(
        self, pixels: Bytes, strength: float, limit: float, rank: Bytes, pattern: Bytes
    ) -> Bytes:
        return self._run("map_ordered", pixels, *pixels.shape, strength, limit, rank, pattern)

    def quick(self, pixels: Bytes, levels: Bytes, thrift: Floats32) -> Bytes:
        scratch = np.zeros(call("quick_scratch", pixels.shape[1]), np.uint8)
        return self._run("map_quick", pixels, *pixels.shape, levels, thrift, scratch)

    def thrifty(
        self, pixels: Bytes, levels: Bytes, thrift: Floats32, neighbours: Bytes, groups: Bytes
    ) -> Bytes:
        scratch = np.zeros(call("thrifty_scratch", pixels.shape[1]), np.uint8)
        return self._run(
            "map_thrifty", pixels, *pixels.shape, levels, thrift, neighbours, groups, scratch
        )


def descend(
    source: Bytes | Floats32, curve: Floats32, wanted: list[bool]
) -> tuple[list[Floats32 | None], Floats32]:
    """The wanted XYB planes of H x W x 3 bytes or 3 x H x W linear floats, and the next scale."""
    stored = source.dtype == np.uint8
    height, width = source.shape[:2] if stored else source.shape[1:]
    planes = [np.empty((height, width), np.float32) if want else None for want in wanted]
    half = np.zeros((3, (height + 1) // 2, (width + 1) // 2), np.float32)
    rows = np.zeros((6, width + 16), np.float32)
    call("descend", source, curve if stored else None, height, width, rows, *planes, half)
    return planes, half


def compare_planes(first: Floats32, second: Floats32, taps: Floats32) -> Floats:
    """Means of the SSIM error, added edges and lost edges (row 0), and of their 4th powers."""
    height, width = first.shape
    rows, sums = np.zeros((48, width + 32), np.float32), np.zeros((6, width + 32), np.float32)
    call("compare_planes", first, second, height, width, taps, rows, sums)
    means: Floats = sums[:, :width].astype(np.float64).sum(axis=1).reshape(2, 3) / first.size
    return means


def unfilter(lines: Bytes, height: int, width: int, channels: int) -> Bytes | None:
    """PNG's filtered rows as H x W x 3 or 4 pixels, in the same memory; None if invalid."""
    if lines.size < height * (width * channels + 1):
        return None
    valid = call(
        "unfilter", lines, height, width, channels, np.zeros((3, width * channels + 8), np.uint8)
    )
    return lines[: height * width * channels].reshape(height, width, channels) if valid else None


def lzw_encode(indices: Bytes, depth: int) -> bytes:
    """GIF image data, before it is cut into blocks."""
    out = np.empty(2 * indices.size + 16, np.uint8)
    size = call("lzw_encode", np.ascontiguousarray(indices), indices.size, depth, out)
    return out[:size].tobytes()


def deflate_end(stream: bytes | bytearray) -> tuple[int, int]:
    """The bit offsets at which a valid deflate stream's last block starts and ends."""
    bounds = np.zeros(2, np.int64)
    call("deflate_end", bytes(stream) + bytes(8), bounds)
    return int(bounds[0]), int(bounds[1])


def kmq_encode(symbols: Bytes, colors: Bytes) -> bytes:
    """One band of a bundle. Every symbol is below `len(colors)`."""
    capacity = symbols.size + 64
    while True:
        out, model = np.empty(capacity, np.uint8), np.zeros(call("kmq_scratch"), np.uint8)
        size = call(
            "kmq_encode", symbols, *symbols.shape, colors, len(colors), model, out, capacity
        )
        if size <= capacity:
            return out[:size].tobytes()
        capacity = size


def kmq_decode(data: bytes, height: int, width: int, colors: Bytes) -> Bytes:
    """The symbols of one band. Any bytes decode to some valid symbols."""
    symbols, model = np.empty((height, width), np.uint8), np.zeros(call("kmq_scratch"), np.uint8)
    call("kmq_decode", data, len(data), height, width, colors, len(colors), model, symbols)
    return symbols
