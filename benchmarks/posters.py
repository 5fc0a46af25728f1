"""Up to 16 undithered colours: against textbook k-means for looks, and pngquant for the rest."""

from functools import partial
from statistics import fmean
from typing import NamedTuple

import cv2
import numpy as np
import oxipng
from PIL import Image

from benchmarks.common import geometric_mean, heading, ours, pngquant, row, side_by_side

_SECTORS = 12
_LEAST_CHROMA = 30
_LEAST_SHARE = 0.002
_LOST_CHROMA = 0.6
_DIRECTORY_FILES = 100


class Errors(NamedTuple):
    distance: float  # the mean, in CIELAB
    squared: float  # the mean, in RGB
    hues_lost: int


def _pixels(path):
    return np.asarray(Image.open(path).convert("RGB"), np.float32).reshape(-1, 3)


def _lab(pixels):
    return cv2.cvtColor(pixels[None] / 255, cv2.COLOR_RGB2Lab)[0]


def _hues_lost(before, after):
    """The well-filled sectors of CIELAB's hue in which most pixels lose most of their colour."""
    chroma = np.hypot(before[:, 1], before[:, 2])
    is_vivid = chroma > _LEAST_CHROMA
    turns = np.arctan2(before[:, 2], before[:, 1]) / (2 * np.pi)
    sectors = np.floor(turns * _SECTORS).astype(int) % _SECTORS
    has_moved = np.linalg.norm((after - before)[:, 1:], axis=1) > _LOST_CHROMA * chroma
    vivid = np.bincount(sectors[is_vivid], minlength=_SECTORS)
    moved = np.bincount(sectors[is_vivid & has_moved], minlength=_SECTORS)
    return np.count_nonzero((vivid >= _LEAST_SHARE * len(before)) & (moved > vivid / 2))


def _errors(source, results):
    before = _pixels(source)
    after = _pixels(results / source.name)
    lab_before = _lab(before)
    lab_after = _lab(after)
    return Errors(
        np.linalg.norm(lab_after - lab_before, axis=1).mean(),
        np.square(after - before).mean(),
        _hues_lost(lab_before, lab_after),
    )


def looks(inputs):
    photos = inputs.photos
    folder = inputs.photos[0].parent
    titles = "CIELAB distance", "on the worst photo", "hues lost", "squared RGB error"
    heading("k", *titles, "bytes / pngquant and oxipng's", "in total")
    for k in (4, 8, 16):
        results = ours(inputs, folder, "-k", k, "--tune", "mse")
        textbook = [_errors(photo, results) for photo in photos]
        results = ours(inputs, folder, "-k", k)
        own = [_errors(photo, results) for photo in photos]
        pairs = list(zip(own, textbook, strict=True))
        distances = [one.distance / other.distance for one, other in pairs]
        squared = fmean(one.squared / other.squared for one, other in pairs)
        lost, lost_by_textbook = (sum(one.hues_lost for one in each) for each in (own, textbook))

        sizes = np.array([(results / photo.name).stat().st_size for photo in photos])
        peer = pngquant(inputs, folder, "--nofs", k)
        theirs = [len(oxipng.optimize_from_memory((peer / p.name).read_bytes())) for p in photos]
        row(
            k,
            f"{fmean(distances):.3f}",
            f"{max(distances):.2f}",
            f"{lost / max(lost_by_textbook, 1):.2f} ({lost} to {lost_by_textbook})",
            f"{squared:.2f}",
            f"{geometric_mean(sizes / theirs):.3f}",
            f"{sizes.sum() / sum(theirs):.3f}",
        )


def speed(inputs):
    works = {f"{_DIRECTORY_FILES} photos": inputs.repeated(inputs.photos, _DIRECTORY_FILES)}
    works |= {f"{np.prod(Image.open(path).size) / 1e6:.0f} MP": path for path in inputs.large}
    heading("work", "`pngquant --nofs 4`", "`kmquant compress -k 4`", "faster by")
    for name, source in works.items():
        peer, own = side_by_side(
            partial(pngquant, inputs, source, "--nofs", 4),
            partial(ours, inputs, source, "-k", 4),
            repeats=5,
        )
        row(name, f"{peer:.2f} s", f"{own:.2f} s", f"{peer / own:.1f}")
