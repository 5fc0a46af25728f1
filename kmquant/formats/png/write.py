"""Writes a still PNG."""

import numpy as np

from kmquant.formats.png import metadata
from kmquant.formats.png.chunks import Chunk
from kmquant.formats.png.filtering import best_filtered, deflated
from kmquant.formats.png.image_data import image_data
from kmquant.formats.png.lossless import smallest_file
from kmquant.formats.png.raster import GREY, Raster
from kmquant.formats.writing import Original, Request
from kmquant.model import IndexedImage, Picture, Tags
from kmquant.settings import Effort


def encode(image: IndexedImage, effort: Effort, original: Original | None = None) -> bytes:
    """The image as a PNG, with the metadata of any `original` that it replaces."""
    raster = Raster.indexed(image.frames[0], image.colors)
    if original is None:
        coded = image_data(raster.samples[..., 0], raster.depth, effort)
    else:  # as hard as a second run would try, so that it finds nothing to do
        coded = deflated(best_filtered([raster], effort), effort)
    pixels = [Chunk(b"IDAT", coded)]
    return metadata.assemble(raster, metadata.for_result(raster, image.tags, original), pixels)


def encode_mask(mask: np.typing.NDArray[np.bool_], effort: Effort) -> bytes:
    """A 1-bit grey PNG, white where the H x W mask is set."""
    values = mask.view(np.uint8)
    pixels = [Chunk(b"IDAT", image_data(values, 1, effort))]
    return metadata.assemble(Raster(values[..., None], 1, GREY), metadata.of_tags(Tags()), pixels)


def write(image: IndexedImage, request: Request) -> bytes:
    """The registry's entry point."""
    return encode(image, request.effort, request.original)


def write_truecolor(picture: Picture, request: Request) -> bytes:
    """A still of any number of colours, in the smallest form that holds its samples."""
    return smallest_file(picture, request.effort, request.original)
