"""Sets the frames of a result beside those of its source, as the metric needs them."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, count, islice

import numpy as np

from kmquant.metrics.ssimulacra2 import LEAST_SIDE
from kmquant.model import OPAQUE, Picture


def _stacked(pictures: tuple[Picture, ...]) -> Picture:
    if len(pictures) == 1:
        return pictures[0]
    frames = np.full((len(pictures), *pictures[0].frames.shape[1:3], 4), OPAQUE, np.uint8)
    for frame, picture in zip(frames, pictures, strict=True):
        frame[..., : picture.frames.shape[3]] = picture.frames[0]
    return replace(pictures[0], frames=frames)


def in_batches(
    pairs: Iterator[tuple[Picture, Picture]],
) -> Iterator[tuple[int, Picture, Picture]]:
    """The pairs of a source's and a result's frames, all of one size, as numbered pictures.

    Frames that are too small for the metric come several to a picture. A pair that only repeats the
    one before it is passed over.
    """
    first, last = next(pairs), None
    size = math.prod(math.ceil(LEAST_SIDE / side) for side in first[0].frames.shape[1:3])
    rest = chain([first], pairs)
    for number in count():
        if not (batch := [*islice(rest, size)]):
            return
        source, result = map(_stacked, zip(*batch, strict=True))
        if not (last and all(map(np.array_equal, last, (source.frames, result.frames)))):
            yield number, source, result
        last = source.frames, result.frames
