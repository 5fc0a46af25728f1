"""The .kmq bundle. docs/kmq-format.md is the specification."""

import io
import struct
import zlib
from dataclasses import dataclass

import deflate
import numpy as np

from kmquant.color.profiles import MAX_PROFILE_BYTES
from kmquant.errors import KmquantError
from kmquant.formats.header import check_size, damaged
from kmquant.formats.png import raster
from kmquant.formats.png.image_data import image_data
from kmquant.formats.writing import Request, Writer
from kmquant.kernels.kmq import kmq_decode, kmq_encode
from kmquant.machine import in_threads
from kmquant.metrics.report import Measures
from kmquant.model import OPAQUE, IndexedImage, Tags, U8Array, reindexed
from kmquant.palette.tree import tree_order
from kmquant.settings import Effort

MAGIC = b"\x89KMQ"
VERSION = 1

_HEADER = struct.Struct("<4sBBBBIIQQiHB")
_MODELLED = 0
_DEFLATED = 1
_NO_QUALITY = -(1 << 31)
_BAND_PIXELS = 1 << 18
# By their number in the file: the field of `Tags`, and its size.
_TAGS = (("icc", None), ("gamma", 4), ("primaries", 32), ("cicp", 4), ("density", 9))


@dataclass(frozen=True, eq=False)
class Bundle:
    """A checked file whose indices are still coded."""

    shape: tuple[int, int, int]
    colors: U8Array
    tags: Tags
    measures: Measures
    method: int
    body: bytes


def _bands(height: int, width: int) -> list[slice]:
    count = -(-height * width // _BAND_PIXELS)
    rows = -(-height // count)
    return [slice(top, min(top + rows, height)) for top in range(0, height, rows)]


def _modelled(indices: U8Array, colors: U8Array) -> bytes:
    order = tree_order(colors)
    symbols = reindexed(indices, order.argsort().astype(np.uint8))
    tree = colors[order]
    coded = list(in_threads(lambda rows: kmq_encode(symbols[rows], tree), _bands(*indices.shape)))
    return b"".join([order.tobytes(), *(struct.pack("<I", len(band)) + band for band in coded)])


def _smallest_body(indices: U8Array, colors: U8Array, effort: Effort) -> tuple[int, bytes]:
    """The model nearly always wins, but deflate can on tiny images and on repeated tiles."""
    body = _modelled(indices, colors)
    depth = raster.bit_depth(len(colors))
    if len(body) < 4096 or len(image_data(indices, depth, "fast")) < 1.3 * len(body):
        deflated = image_data(indices, depth, effort)
        if len(deflated) < len(body):
            return _DEFLATED, deflated
    return _MODELLED, body


def write(image: IndexedImage, request: Request) -> bytes:
    """A still image as a .kmq file."""
    indices = image.frames[0]
    colors = image.colors
    measures = request.measures
    height, width = indices.shape
    alphas = raster.alphas(colors)
    method, body = _smallest_body(indices, colors, request.effort)
    tags = []
    for number, (name, size) in enumerate(_TAGS):
        if value := getattr(image.tags, name):
            value = value if size else deflate.zlib_compress(value, 9)
            tags.append(struct.pack("<BI", number, len(value)) + value)
    quality = _NO_QUALITY if measures.quality is None else round(measures.quality * 100)
    layout = (MAGIC, VERSION, method, measures.channels, len(colors) - 1, width, height)
    header = _HEADER.pack(
        *layout, measures.input_bytes, measures.error, quality, len(alphas), len(tags)
    )
    data = b"".join([header, colors[:, :3].tobytes(), alphas, *tags, body])
    return data + struct.pack("<I", deflate.crc32(data))


def _require(condition: object, detail: str) -> None:
    if not condition:
        raise damaged("bundle", detail)


def _take(stream: io.BytesIO, size: int) -> bytes:
    data = stream.read(size)
    _require(len(data) == size, "it ends too soon")
    return data


def _inflate(data: bytes, limit: int) -> bytes:
    inflater = zlib.decompressobj()
    try:
        plain = inflater.decompress(data, limit + 1)
    except zlib.error as error:
        raise damaged("bundle", error) from error
    _require(inflater.eof and len(plain) <= limit and not inflater.unused_data, "bad zlib data")
    return plain


def parse(data: bytes, max_pixels: int | None) -> Bundle:
    """Check a file that starts with `MAGIC`, and read all but its indices."""
    if len(data) > 4 and data[4] > VERSION:
        raise KmquantError(
            f"bundle version {data[4]} needs a newer kmquant; this one reads {VERSION}"
        )
    stream = io.BytesIO(data[:-4])
    fields = _HEADER.unpack(_take(stream, _HEADER.size))
    _, version, method, channels, last, width, height, *stored, quality, alphas, tag_count = fields
    _require(deflate.crc32(data[:-4]) == int.from_bytes(data[-4:], "little"), "wrong checksum")
    check_size(width, height, 1, max_pixels)
    known = version == VERSION and method in (_MODELLED, _DEFLATED) and channels in (3, 4)
    _require(known and alphas <= last + 1, "bad header")
    colors = np.full((last + 1, 4), OPAQUE, np.uint8)
    colors[:, :3] = np.frombuffer(_take(stream, 3 * len(colors)), np.uint8).reshape(-1, 3)
    colors[:alphas, 3] = np.frombuffer(_take(stream, alphas), np.uint8)
    tags = {}
    for _ in range(tag_count):
        number, size = struct.unpack("<BI", _take(stream, 5))
        _require(number < len(_TAGS) and _TAGS[number][1] in (None, size), "bad tag")
        name = _TAGS[number][0]
        value = _take(stream, size)
        _require(name not in tags, "bad tag")
        tags[name] = _inflate(value, MAX_PROFILE_BYTES) if name == "icc" else value
    measures = Measures(
        stored[0], stored[1], channels, None if quality == _NO_QUALITY else quality / 100
    )
    return Bundle((1, height, width), colors, Tags(**tags), measures, method, stream.read())


def _from_model(bundle: Bundle) -> U8Array:
    _, height, width = bundle.shape
    k = len(bundle.colors)
    stream = io.BytesIO(bundle.body)
    order = np.frombuffer(_take(stream, k), np.uint8)
    _require(np.array_equal(np.sort(order), np.arange(k)), "bad palette order")
    coded = [
        (_take(stream, int.from_bytes(_take(stream, 4), "little")), rows.stop - rows.start)
        for rows in _bands(height, width)
    ]
    _require(not stream.read(1), "data after the last band")
    tree = bundle.colors[order]
    return np.concatenate(
        list(in_threads(lambda band: order[kmq_decode(*band, width, tree)], coded))
    )


def _from_deflate(bundle: Bundle) -> U8Array:
    _, height, width = bundle.shape
    depth = raster.bit_depth(len(bundle.colors))
    size = height * (1 + -(-width * depth // 8))
    plain = _inflate(bundle.body, size)
    _require(len(plain) == size, "it ends too soon")
    lines = np.frombuffer(plain, np.uint8).reshape(height, -1)
    indices = raster.unpack_rows(np.ascontiguousarray(lines[:, 1:]), width, depth)[..., 0]
    _require(not lines[:, 0].any() and indices.max() < len(bundle.colors), "bad indices")
    return indices


def decode(bundle: Bundle) -> IndexedImage:
    indices = _from_model(bundle) if bundle.method == _MODELLED else _from_deflate(bundle)
    return IndexedImage(indices[None], bundle.colors, bundle.tags)


WRITER = Writer(write)
