"""Writes indexed PNG."""

import numpy as np

from kmquant.formats.png import metadata
from kmquant.formats.png.chunks import Chunk, parse
from kmquant.formats.png.image_data import image_data
from kmquant.formats.png.raster import GREY, Raster
from kmquant.formats.writing import Original, Request
from kmquant.model import IndexedImage, Tags
from kmquant.settings import Effort


def metadata_for(raster: Raster, tags: Tags, original: Original | None) -> metadata.Metadata:
    """The metadata of the `original` that `raster` replaces, or else just these tags."""
    if original is None or original.strip:
        return metadata.of_tags(tags)
    return metadata.carried_over(parse(original.data), raster, converted=original.converted)


def encode(image: IndexedImage, effort: Effort, original: Original | None = None) -> bytes:
    """The image as a PNG, with the metadata of any `original` that it replaces."""
    raster = Raster.indexed(image.frames[0], image.colors)
    pixels = [Chunk(b"IDAT", image_data(image.frames[0], raster.depth, effort))]
    return metadata.assemble(raster, metadata_for(raster, image.tags, original), pixels)


def encode_mask(mask: np.typing.NDArray[np.bool_], effort: Effort) -> bytes:
    """A 1-bit grey PNG, white where the H x W mask is set."""
    values = mask.view(np.uint8)
    pixels = [Chunk(b"IDAT", image_data(values, 1, effort))]
    return metadata.assemble(Raster(values[..., None], 1, GREY), metadata.of_tags(Tags()), pixels)


def write(image: IndexedImage, request: Request) -> bytes:
    """The registry's entry point."""
    return encode(image, request.effort, request.original)
