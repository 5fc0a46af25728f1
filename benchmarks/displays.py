"""Given palettes, against Pillow's Floyd-Steinberg."""

from statistics import fmean

import cv2
import numpy as np
from PIL import Image, ImageColor, ImageOps

import kmquant
from benchmarks.common import heading, row

_SIX_INKS = "#000", "#fff", "#f00", "#ff0", "#00f", "#0f0"
_COLORS = np.uint8([ImageColor.getrgb(color) for color in _SIX_INKS])
_PANEL = 800, 480
_FAR = 2.5  # the sigma of a blur that mixes the dots
_NEAR = 0.8  # and of one that leaves them in sight


def _ours(image):
    return kmquant.quantize(np.array(image), palette=_SIX_INKS).indices


def _pillows(image):
    palette = Image.new("P", (1, 1))
    palette.putpalette(_COLORS.tobytes())
    return np.array(image.quantize(palette=palette))


def _cielab(pixels, sigma):
    blurred = cv2.GaussianBlur(np.float32(pixels) / 255, (0, 0), sigma)
    return cv2.cvtColor(blurred, cv2.COLOR_RGB2Lab)


def _figures(dither, image):
    grey = image.convert("L").convert("RGB")
    result = _COLORS[dither(image)]
    far, near = (_cielab(result, sigma) - _cielab(image, sigma) for sigma in (_FAR, _NEAR))
    grain = near - far
    return (
        100 * np.mean(dither(grey) > 1),
        np.linalg.norm(far, axis=2).mean(),
        np.hypot(grain[..., 1], grain[..., 2]).mean(),
        abs(grain[..., 0]).mean(),
    )


def against_pillow(inputs):
    images = [ImageOps.fit(Image.open(path).convert("RGB"), _PANEL) for path in inputs.photos]
    heading("tool", "coloured dots in a grey copy", "error", "grain of hue", "grain of lightness")
    for name, dither in ("Pillow", _pillows), ("kmquant", _ours):
        columns = zip(*(_figures(dither, image) for image in images), strict=True)
        dots, *errors = map(fmean, columns)
        row(name, f"{dots:.1f}%", *(f"{error:.1f}" for error in errors))
