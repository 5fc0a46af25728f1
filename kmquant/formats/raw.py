"""Writes .raw: the indices alone. The report has the size and the palette."""

from kmquant.formats.packed_rows import packed_rows
from kmquant.formats.png.raster import bit_depth
from kmquant.formats.writing import Request, Writer
from kmquant.model import IndexedImage


def write(image: IndexedImage, request: Request) -> bytes:
    """The rows from the top down, at the least of 1, 2, 4 and 8 bits that holds the palette."""
    return packed_rows(image.frames[0], bit_depth(len(image.colors))).tobytes()


WRITER = Writer(write)
