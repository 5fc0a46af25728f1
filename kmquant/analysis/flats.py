"""Finds flat areas (grounds, inks, panels), whose colours should come out exact."""

import math
from dataclasses import dataclass

import numpy as np

from kmquant.model import ColorKeys, F64Array, U8Array, pack, unpack

_SAMPLES = 1 << 14
_MOST = 256
_RAMP_STEP = 4  # levels between neighbouring bands of a gradient
_RAMP_BANDS = 10
_PANEL_SHARE = 1 / 16  # too wide for a band
_LEAST_SHARE = 1 / 1024
_LEAST_PIXELS = 8


@dataclass(frozen=True, eq=False)
class FlatAreas:
    """Colours and the pixels that each covers flatly, the largest first."""

    keys: ColorKeys
    areas: F64Array

    @classmethod
    def tally(cls, keys: ColorKeys, areas: F64Array) -> "FlatAreas":
        distinct, which = np.unique(keys, return_inverse=True)
        totals = np.bincount(which, areas, len(distinct)).astype(np.float64)
        order = np.argsort(-totals, kind="stable")[:_MOST]
        return cls(distinct[order], totals[order])

    def __add__(self, other: "FlatAreas") -> "FlatAreas":
        keys = np.concatenate([self.keys, other.keys])
        return self.tally(keys, np.concatenate([self.areas, other.areas]))

    def solid(self, visible: float) -> "FlatAreas":
        """Those that are large among `visible` pixels, and are not bands of a slow gradient.

        A band is one of a long chain of similar colours and comparable areas. Making it exact
        would only take entries, and dither, from the rest of the gradient.
        """
        large = self.areas >= max(visible * _LEAST_SHARE, _LEAST_PIXELS)
        if not large.any():
            return NONE
        steps = np.maximum.reduce(
            [np.abs(c[:, None] - c) for c in unpack(self.keys).T.astype(np.int16)]
        )
        comparable = self.areas >= self.areas[:, None] / 4
        links = ((steps <= _RAMP_STEP) & comparable & comparable.T).astype(np.float32)
        chains = links[large]
        for _ in range(_RAMP_BANDS - 2):
            chains = np.minimum(chains @ links, 1)  # small whole numbers, so exact on any BLAS
        panel = (chains.sum(axis=1) < _RAMP_BANDS) | (self.areas[large] >= visible * _PANEL_SHARE)
        return FlatAreas(self.keys[large][panel], self.areas[large][panel])


NONE = FlatAreas(np.zeros(0, np.uint32), np.zeros(0))


def find_flats(frame: U8Array) -> FlatAreas:
    """Sample the frame for 3 x 3 squares whose corners and middle have one visible colour."""
    height, width = frame.shape[:2]
    if min(height, width) < 3:
        return NONE
    step = math.isqrt(height * width // _SAMPLES) | 1  # odd, so as not to beat with a grid
    ys, xs = np.arange(0, height - 2, step), np.arange(0, width - 2, step)
    pixels = frame.reshape(-1, frame.shape[2])
    green = frame[: height - 2 : step, : width - 2 : step, 1] == frame[2::step, 2::step, 1]
    places = (ys[:, None] * width + xs)[green]
    keys = pack(pixels.take(places, axis=0))
    for offset in (2 * width + 2, 2, width + 1, 2 * width):
        same = (pack(pixels.take(places + offset, axis=0)) == keys) & (keys != 0)
        places, keys = places[same], keys[same]
    return FlatAreas.tally(keys, np.full(len(keys), height * width / green.size))
