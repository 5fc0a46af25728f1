"""The figures of one result."""

import math
from typing import Any, NamedTuple

import numpy as np

from kmquant.kernels.measure import squared_error
from kmquant.machine import each_band
from kmquant.model import OPAQUE, IndexedImage, Picture, U8Array, to_hex

Report = dict[str, Any]


class Measures(NamedTuple):
    """The figures that cannot be derived from a result alone."""

    input_bytes: int
    error: int  # WCSS times 255 squared, which makes premultiplied errors whole
    channels: int  # 4 if the source has transparency, else 3
    quality: float | None = None

    @classmethod
    def of(cls, picture: Picture, image: IndexedImage, input_bytes: int) -> "Measures":
        """The error of `image` against `picture`, whose file has `input_bytes`."""
        *_, width, channels = picture.frames.shape
        pixels = picture.frames.reshape(-1, width, channels)
        indices = image.frames.reshape(-1, width)
        parts = each_band(
            lambda rows: squared_error(pixels[rows], indices[rows], image.colors), indices.shape
        )
        return cls(input_bytes, sum(parts), channels)

    @classmethod
    def between(cls, source: Picture, result: Picture, input_bytes: int) -> "Measures":
        """The same for a still that is not indexed, and has the alpha of its source."""
        before = source.frames[0]
        after = result.frames[0]

        def error(rows: slice) -> int:
            misses = before[rows, :, :3].astype(np.int32) - after[rows, :, :3]
            squares = np.einsum("ijk,ijk->ij", misses, misses)
            if not source.has_alpha:
                return int(squares.sum(dtype=np.int64)) * OPAQUE**2
            return int((squares * np.square(before[rows, :, 3], dtype=np.int64)).sum())

        return cls(input_bytes, sum(each_band(error, before.shape)), before.shape[2])


def figures(shape: tuple[int, ...], colors: U8Array | None, measures: Measures) -> Report:
    """The report's fields for F x H x W indices, apart from paths, status and its own size."""
    frames, height, width = shape
    n = frames * height * width
    of_palette: Report = dict.fromkeys(("k", "palette", "ratio", "packed_ratio"))
    if colors is not None:
        k = len(colors)
        packed = 24 * n / (n * (k - 1).bit_length() + 24 * k)
        of_palette = {
            "k": k,
            "palette": to_hex(colors),
            "ratio": 3 * n / (n + 3 * k),
            "packed_ratio": packed,
        }
    whole, rest = divmod(measures.error, OPAQUE**2)
    wcss = measures.error / OPAQUE**2 if rest else whole
    mse = wcss / (n * measures.channels)
    return {
        "width": width,
        "height": height,
        "frames": frames,
        "pixels": n,
        **of_palette,
        "input_bytes": measures.input_bytes,
        "wcss": wcss,
        "mse": mse,
        "psnr": round(10 * math.log10(255**2 / mse), 10) if mse else None,
        "quality": measures.quality,
    }
