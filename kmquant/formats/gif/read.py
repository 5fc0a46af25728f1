"""Reads GIF as browsers show it."""

import struct
from collections.abc import Iterator
from fractions import Fraction
from typing import BinaryIO

import numpy as np

from kmquant.errors import KmquantError
from kmquant.formats.animation import Disposal, Patch, compose, hiding
from kmquant.formats.decoded import Decoded, Frame, as_played
from kmquant.formats.gif.blocks import File, Image, contents, parse
from kmquant.formats.header import Header, check_size, damaged
from kmquant.kernels.lzw import lzw_decode
from kmquant.model import OPAQUE, Tags, U8Array, reindexed
from kmquant.settings import MAX_TOTAL_PIXELS, Settings

# Early writers set the third bit for "restore", and browsers follow them.
_DISPOSALS: dict[int, Disposal] = {2: "clear", 3: "restore", 4: "restore"}


def probe(stream: BinaryIO, kind: str, settings: Settings) -> Header:
    width, height = struct.unpack("<HH", stream.read(10).ljust(10, b"\0")[6:])
    check_size(width or 1, height or 1, 1, settings.max_pixels)
    stream.seek(0)
    file = parse(stream.read())
    # An image may overhang the screen, and is decoded whole.
    sizes = [image.box[2:] for image in file.images[: 1 if settings.first_frame else None]]
    for width, height in sizes:
        check_size(width or 1, height or 1, 1, settings.max_pixels)
    limit = settings.max_pixels or MAX_TOTAL_PIXELS
    if (stored := sum(width * height for width, height in sizes)) > limit:
        raise KmquantError(
            f"its frames hold {stored:,} pixels, over the limit of {limit:,}; see --max-pixels"
        )
    header = Header(kind, file.width, file.height, len(file.images), indexed=True)
    return header._replace(takes_one_loss=header.frames > 1 and not file.reduced)


def indices_of(image: Image) -> U8Array:
    """The H x W indices of a stored frame, from top to bottom."""
    _, _, width, height = image.box
    stored = lzw_decode(contents(image.blocks), image.depth, width * height)
    if stored is None:
        raise damaged("GIF", "pixels are missing")
    rows = stored.reshape(height, width)
    if not image.interlaced:
        return rows
    order = np.r_[0:height:8, 4:height:8, 2:height:4, 1:height:2]
    return np.asarray(rows[order.argsort()], np.uint8)


def _patch(image: Image, file: File) -> Patch:
    if not (table := image.colors or file.colors):
        raise damaged("GIF", "no colour table")
    colors = np.full((256, 4), OPAQUE, np.uint8)
    colors[:, :3] = np.frombuffer(table.ljust(768, b"\0"), np.uint8).reshape(-1, 3)
    if image.clear is not None:
        colors[image.clear] = 0
    left, top, _, _ = image.box
    seen = indices_of(image)[: max(file.height - top, 0), : max(file.width - left, 0)]
    pixels = reindexed(seen, colors) if seen.size else colors[seen]
    return Patch(pixels, left, top, True, _DISPOSALS.get(image.disposal, "keep"))


def shown(file: File) -> Iterator[U8Array]:
    """Each frame as H x W x 4 pixels, of which the transparent ones are all zeros."""
    return compose((_patch(image, file) for image in file.images), file.height, file.width)


def decode(data: bytes, header: Header) -> Decoded:
    file = parse(data)
    delays = (as_played(Fraction(image.delay, 100)) for image in file.images)
    frames = map(Frame, hiding(shown(file), int.from_bytes(file.hidden, "little")), delays)
    return Decoded(frames, Tags(icc=file.icc), plays=file.plays, notes=file.notes)
