"""Measures a result's frames against those of its source."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, count, islice
from typing import NamedTuple

import numpy as np

from kmquant import tuning
from kmquant.analysis.drawn import INK_LEEWAY, limits
from kmquant.analysis.stats import Analysis
from kmquant.color.profiles import in_srgb
from kmquant.metrics import spots
from kmquant.metrics.score import worst_score
from kmquant.metrics.ssimulacra2 import LEAST_SIDE
from kmquant.model import OPAQUE, F32Array, Picture


def _stacked(pictures: tuple[Picture, ...]) -> Picture:
    if len(pictures) == 1:
        return pictures[0]
    frames = np.full((len(pictures), *pictures[0].frames.shape[1:3], 4), OPAQUE, np.uint8)
    for frame, picture in zip(frames, pictures, strict=True):
        frame[..., : picture.frames.shape[3]] = picture.frames[0]
    return replace(pictures[0], frames=frames)


def scores_by_batch(pairs: Iterator[tuple[Picture, Picture]]) -> dict[int, float]:
    """The scores of a result's frames, each paired with its source's, by the number of a batch.

    A batch is one frame, or several if they are too small for the metric. One that only repeats
    the batch before it is passed over.
    """
    first = next(pairs)
    size = math.prod(math.ceil(LEAST_SIDE / side) for side in first[0].frames.shape[1:3])
    rest = chain([first], pairs)
    last = None
    scores = {}
    for number in count():
        if not (batch := [*islice(rest, size)]):
            break
        source, result = map(_stacked, zip(*batch, strict=True))
        if not (last and all(map(np.array_equal, last, (source.frames, result.frames)))):
            scores[number] = worst_score(source, result)
        last = source.frames, result.frames
    return scores


class Spots(NamedTuple):
    """How far a frame of a result is beyond what may change. An excess of 1 is just allowed."""

    tiles: F32Array  # the excess of each
    drawn: float  # the greatest that is due to text, a line or a panel


def spots_in(analysis: Analysis, shown: Picture, *, patches: bool) -> Spots:
    """Those of one frame of a result, given the analysis of its source.

    Without `patches`, only what is drawn counts.
    """
    source = analysis.picture
    if shown.tags != source.tags:
        source = in_srgb(source)
    pair = source.frames[0], shown.frames[0]
    tiles = np.zeros(analysis.levels.shape, np.float32)
    if analysis.visibility is not None:
        tiles = spots.of_marks(*pair, analysis.visibility, limits(INK_LEEWAY, analysis.slack))
    drawn = float(tiles.max())
    if patches:
        seen = spots.of_patches(*pair, dense=analysis.is_dense)
        if analysis.photos is not None:
            seen[analysis.photos] /= tuning.Spot.in_photos
        np.maximum(tiles, seen, out=tiles)
    return Spots(tiles, drawn)
