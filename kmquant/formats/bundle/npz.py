"""The .npz bundle: `indices`, `centroids` and `report`, for plain `np.load`."""

import io
import json
import math
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from kmquant.errors import KmquantError
from kmquant.formats.header import check_size, damaged
from kmquant.formats.writing import Request, Writer
from kmquant.metrics.report import Measures, figures
from kmquant.model import OPAQUE, IndexedImage, U8Array
from kmquant.settings import MAX_COLORS

MAGIC = b"PK\x03\x04"
_MAX_REPORT_BYTES = 1 << 20
_MAX_HEADER_BYTES = 10 + 65535  # of a version 1 .npy


def write(image: IndexedImage, request: Request) -> bytes:
    """A still image as an .npz file."""
    report = json.dumps(figures(image.frames.shape, image.colors, request.measures))
    out = io.BytesIO()
    np.savez_compressed(out, indices=image.frames[0], centroids=image.palette, report=report)
    return out.getvalue()


@contextmanager
def _archive(data: bytes) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if not {"indices.npy", "centroids.npy", "report.npy"} <= set(archive.namelist()):
                raise KmquantError("not a kmquant bundle: it lacks indices, centroids or a report")
            yield archive
    except (KmquantError, MemoryError):
        raise
    except Exception as error:  # zipfile, zlib, NumPy and json each raise their own
        raise damaged("bundle", error) from error


def _layout(archive: zipfile.ZipFile, name: str) -> tuple[tuple[int, ...], np.dtype[np.generic]]:
    """An array's shape and type, from its header alone."""
    with archive.open(f"{name}.npy") as member:
        if np.lib.format.read_magic(member) != (1, 0):
            raise ValueError(f"{name} has an unknown header")
        shape, _, dtype = np.lib.format.read_array_header_1_0(member)
    return shape, dtype


def _array(archive: zipfile.ZipFile, name: str) -> np.typing.NDArray[np.generic]:
    with archive.open(f"{name}.npy") as member:
        array = np.lib.format.read_array(member)
        if member.read(1):  # reaching the end also makes zipfile verify the checksum
            raise ValueError(f"{name} is longer than its header says")
    return array


def parse(data: bytes, max_pixels: int | None) -> tuple[tuple[int, ...], U8Array, Measures]:
    """The shape of the indices, the RGBA colours and the measures."""
    with _archive(data) as archive:
        (height, width), index_type = _layout(archive, "indices")
        check_size(width, height, 1, max_pixels)
        (k, channels), color_type = _layout(archive, "centroids")
        if index_type != np.uint8 or color_type != np.uint8:
            raise ValueError("indices and centroids must be uint8")
        if not 1 <= k <= MAX_COLORS or channels not in (3, 4):
            raise ValueError("centroids must be 1 to 256 rows of 3 or 4")
        shape, text_type = _layout(archive, "report")
        if math.prod(shape) * text_type.itemsize > _MAX_REPORT_BYTES:
            raise ValueError("the report is too long")
        colors = np.full((k, 4), OPAQUE, np.uint8)
        colors[:, :channels] = _array(archive, "centroids")
        report = json.loads(_array(archive, "report").item())
        wcss = report["wcss"]
        mse = report["mse"]
        quality = report["quality"]
        counted = round(wcss / mse / (height * width)) if mse else channels
        if wcss < 0 or counted not in (3, 4):
            raise ValueError("the report does not match the indices")
        quality = None if quality is None else float(quality)
        measures = Measures(int(report["input_bytes"]), round(wcss * OPAQUE**2), counted, quality)
    return (1, height, width), colors, measures


def verify(data: bytes, pixels: int) -> None:
    """Check the checksum of the indices, which `parse` does not reach, without holding them."""
    with _archive(data) as archive, archive.open("indices.npy") as member:
        if archive.getinfo("indices.npy").file_size > pixels + _MAX_HEADER_BYTES:
            raise ValueError("indices is longer than its header says")
        while member.read(1 << 20):
            pass


def decode(data: bytes, colors: U8Array) -> IndexedImage:
    """The image of a file that `parse` has accepted."""
    with _archive(data) as archive:
        indices = np.ascontiguousarray(_array(archive, "indices"), np.uint8)
        if indices.max() >= len(colors):
            raise ValueError("an index has no centroid")
    return IndexedImage(indices[None], colors)


WRITER = Writer(write)
