"""Finds flat areas (grounds, inks, panels), whose colours should come out exact."""

import math
from dataclasses import dataclass

import numpy as np

from kmquant import tuning
from kmquant.kernels.pixels import flat_squares
from kmquant.model import ColorKeys, F64Array, U8Array, pack, unpack

_SAMPLES = 1 << 14
_MOST = 256


@dataclass(frozen=True, eq=False, repr=False)
class FlatAreas:
    """Colours and the pixels that each covers flatly, the largest first."""

    keys: ColorKeys
    areas: F64Array

    @classmethod
    def largest(cls, keys: ColorKeys, areas: F64Array) -> "FlatAreas":
        order = np.argsort(-areas, kind="stable")[:_MOST]
        return cls(keys[order], areas[order])

    @classmethod
    def tally(cls, keys: ColorKeys, areas: F64Array) -> "FlatAreas":
        distinct, which = np.unique(keys, return_inverse=True)
        return cls.largest(distinct, np.bincount(which, areas, len(distinct)).astype(np.float64))

    def __add__(self, other: "FlatAreas") -> "FlatAreas":
        keys = np.concatenate([self.keys, other.keys])
        return self.tally(keys, np.concatenate([self.areas, other.areas]))

    def solid(self, visible: float) -> "FlatAreas":
        """Those that are large among `visible` pixels, and are not bands of a slow gradient.

        A band is one of a long chain of similar colours and comparable areas. Making it exact
        would only take entries, and dither, from the rest of the gradient.
        """
        large = self.areas >= visible * tuning.Flats.least_share
        if not large.any():
            return NONE
        steps = np.maximum.reduce(
            [np.abs(c[:, None] - c) for c in unpack(self.keys).T.astype(np.int16)]
        )
        comparable = self.areas >= self.areas[:, None] / 4
        links = ((steps <= tuning.Flats.ramp_step) & comparable & comparable.T).astype(np.float32)
        chains = links[large]
        for _ in range(tuning.Flats.ramp_bands - 2):
            longer = np.minimum(chains @ links, 1)  # small whole numbers, so exact on any BLAS
            if longer.sum() == chains.sum():
                break
            chains = longer
        panel = chains.sum(axis=1) < tuning.Flats.ramp_bands
        return FlatAreas(self.keys[large][panel], self.areas[large][panel])


NONE = FlatAreas(np.zeros(0, np.uint32), np.zeros(0))


def sampling_step(frame: U8Array, samples: int = _SAMPLES) -> int:
    """The step along both axes that gives roughly so many `samples`.

    It is odd, so as not to beat with a grid.
    """
    return math.isqrt(frame.shape[0] * frame.shape[1] // samples) | 1


def sampled(frame: U8Array, step: int) -> U8Array:
    """A copy of every `step`th pixel along both axes. NumPy is slow to copy them byte by byte."""
    whole = np.ascontiguousarray(frame).view(f"V{frame.shape[2]}")
    return whole[::step, ::step].copy().view(np.uint8)


def ground_area(frame: U8Array, flats: FlatAreas) -> float:
    """How many pixels of the frame's `flats` are a ground that things may be drawn on.

    A dither leaves flat patches too, wherever a photo comes close to an entry. But each is small,
    and most pixels of its colour are scattered around it.
    """
    pixels = frame.shape[0] * frame.shape[1]
    step = sampling_step(frame)
    if len(flats.keys) == 0:
        return 0
    sample = np.sort(pack(sampled(frame, step)), axis=None)
    found = sample.searchsorted(flats.keys, "right") - sample.searchsorted(flats.keys, "left")
    everywhere = found * (pixels / sample.size)
    return float(flats.areas[flats.areas >= tuning.Flats.least_flat_use * everywhere].sum())


def find_flats(frame: U8Array) -> FlatAreas:
    """Sample the frame for 3 x 3 squares whose corners and middle have one visible colour."""
    height, width = frame.shape[:2]
    if min(height, width) < 3:
        return NONE
    keys, seen = flat_squares(np.ascontiguousarray(frame), sampling_step(frame))
    distinct, counts = np.unique(keys, return_counts=True)
    return FlatAreas.largest(distinct, counts * (height * width / seen))
