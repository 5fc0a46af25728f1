"""Time and memory as pixels and files multiply."""

import math

import cv2
from PIL import Image

from benchmarks.common import KMQUANT, heading, row, time_and_peak


def by_pixels(inputs):
    """Tiles one photo, so that every size has the same kind of content."""
    tile = cv2.imread(str(inputs.photos[0]))
    source = inputs.scratch / "tiled.jpg"
    heading("megapixels", "seconds", "per megapixel", "peak MiB", "per megapixel")
    for megapixels in (2.4, 24, 240):
        height = round(math.sqrt(megapixels * 1e6 / 1.5))
        width = round(height * 1.5)
        grown = cv2.copyMakeBorder(
            tile,
            0,
            max(height - tile.shape[0], 0),
            0,
            max(width - tile.shape[1], 0),
            cv2.BORDER_REFLECT,
        )
        cv2.imwrite(str(source), grown[:height, :width])
        del grown
        seconds, peak = time_and_peak(KMQUANT, "compress", source, "-o", inputs.empty("out"), "-q")
        row(
            megapixels,
            f"{seconds:.2f}",
            f"{seconds / megapixels:.3f}",
            f"{peak:.0f}",
            f"{peak / megapixels:.1f}",
        )


def by_files(inputs):
    icons = []
    for number, path in enumerate(inputs.graphics or inputs.photos):
        icons.append(inputs.scratch / f"icon-{number}.png")
        Image.open(path).convert("RGBA").resize((32, 32)).save(icons[-1])
    heading("32 x 32 icons", "seconds", "ms a file", "peak MiB of the largest process")
    for count in (1000, 10_000):
        folder = inputs.repeated(icons, count)
        seconds, peak = time_and_peak(KMQUANT, "compress", folder, "-o", inputs.empty("out"), "-q")
        row(f"{count:,}", f"{seconds:.1f}", f"{seconds / count * 1e3:.1f}", f"{peak:.0f}")
