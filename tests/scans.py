"""Holds what --scan makes of a generated page against the truth."""

import cv2
import numpy as np

from kmquant import quantize
from kmquant.model import pack

WHITE = 0xFFFFFFFF


def near(mask, reach):
    return cv2.dilate(np.uint8(mask), np.ones((2 * reach + 1,) * 2)) > 0


def hue(color):
    return float(cv2.cvtColor(np.float32([[color]]), cv2.COLOR_RGB2HSV)[0, 0, 0])


def contrast(color):
    """Against white, as WCAG has it."""
    linear = ((np.array(color) / 255 + 0.055) / 1.055) ** 2.4
    return 1.05 / (linear @ (0.2126, 0.7152, 0.0722) + 0.05)


class Scan:
    """A page, photographed and scanned, beside the truth."""

    def __init__(self, page, k=None, photo=None, **light):
        self.page = page
        self.result = quantize(page.photo(**light) if photo is None else photo, k, scan=True)
        self.pixels = self.result.to_array()
        self.is_marked = pack(self.pixels) != WHITE

    def core(self, pen):
        """Where this pen is solid, and no other but a marker is near."""
        others = [c for name, c in self.page.cover.items() if name != pen and "marker" not in name]
        return (
            (self.page.cover[pen] > 200) & ~near(np.any(others, axis=0), 2)
            if others
            else (self.page.cover[pen] > 200)
        )

    def lost(self, pen):
        return 1 - near(self.is_marked, 1)[self.core(pen)].mean()

    def entry(self, pen):
        """The colour of most of this pen, and its share."""
        colors, counts = np.unique(
            self.pixels[self.core(pen) & self.is_marked], axis=0, return_counts=True
        )
        return tuple(colors[counts.argmax()].tolist()), counts.max() / counts.sum()

    @property
    def strays(self):
        """The marked pixels that are far from any pen."""
        inked = np.any([np.zeros(self.page.shape), *self.page.cover.values()], axis=0)
        return int((self.is_marked & ~near(inked, 3)).sum())

    @property
    def stops_lost(self):
        return sum(not near(self.is_marked, 1)[stop] for stop in self.page.stops)

    def assert_whole(self, most_lost=0.005, most_strays=0):
        for pen in self.page.cover:
            assert self.lost(pen) <= most_lost, pen
        assert self.stops_lost == 0 and self.strays <= most_strays
