"""Writes the frames of an indexed APNG."""

import struct
from fractions import Fraction

from kmquant.formats.animation import by_replacing, with_clear_entry
from kmquant.formats.png.chunks import FRAME_CONTROL, Chunk
from kmquant.formats.png.image_data import image_data
from kmquant.formats.png.raster import Raster
from kmquant.model import IndexedImage
from kmquant.settings import Effort


def _delay(seconds: Fraction) -> tuple[int, int]:
    """The nearest fraction of two 16-bit numbers."""
    near = min(seconds, Fraction(65535)).limit_denominator(max(65535 // (int(seconds) + 1), 1))
    exact = max(seconds.numerator, seconds.denominator) <= 65535
    return (seconds if exact else near).as_integer_ratio()


def _frames(image: IndexedImage, clear: int | None, effort: Effort) -> list[Chunk]:
    chunks: list[Chunk] = []
    sequence = 0
    for ways, delay in zip(by_replacing(image, clear), image.timing.delays, strict=True):
        coded = [(image_data(way.pixels, 8, effort), way) for way in ways]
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


def animation(image: IndexedImage, effort: Effort) -> tuple[Raster, list[Chunk]]:
    """The raster of the first frame, and the chunks that hold all the frames."""
    colors, clear = with_clear_entry(image.colors)
    raster = Raster.indexed(image.frames[0], colors)._replace(depth=8)  # FFmpeg misplaces less
    control = Chunk(b"acTL", struct.pack(">II", len(image.frames), image.timing.plays))
    return raster, [control, *_frames(image, clear, effort)]
