"""The alternatives that the judge picks from."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from kmquant.formats import writing
from kmquant.formats.registry import Format
from kmquant.lazy import lazy
from kmquant.metrics.report import Report, figures
from kmquant.model import IndexedImage, U8Array
from kmquant.pipeline.prepare import fitted
from kmquant.spool import Data


class Animation(NamedTuple):
    """What a candidate of several frames has besides its first."""

    images: Iterable[IndexedImage]  # every frame; those of a long one are made again on each pass
    frames: int
    palettes: list[U8Array]  # of each scene
    data: Data


@dataclass(frozen=True, eq=False)
class Candidate:
    """One possible result. A still is encoded when its bytes are first asked for."""

    image: IndexedImage  # with nothing that the format cannot hold
    format: Format
    request: writing.Request
    notes: tuple[str, ...] = ()
    lossless: bool = False  # whether every sample of the source is as it was
    animation: Animation | None = None

    @classmethod
    def of(
        cls,
        image: IndexedImage,
        format: Format,
        request: writing.Request,
        notes: tuple[str, ...] = (),
        *,
        lossless: bool = False,
    ) -> "Candidate":
        """The candidate for any still, which is first fitted to the format."""
        result, changes = fitted(image, format)
        lossless = lossless and np.array_equal(result.colors, image.colors)
        return cls(result, format, request, tuple(dict.fromkeys(notes + changes)), lossless)

    @lazy
    def data(self) -> Data:
        """The whole file."""
        if self.animation:
            return self.animation.data
        return writing.encode(self.image, self.format, self.request)

    @property
    def figures(self) -> Report:
        """The report's fields that need no encoding."""
        shape = (self.animation.frames if self.animation else 1, *self.image.frames.shape[1:])
        return figures(shape, self.colors, self.request.measures)

    @property
    def colors(self) -> U8Array:
        """The k x 4 entries of the palette, or of the largest among several."""
        return max(self.animation.palettes, key=len) if self.animation else self.image.colors

    @property
    def images(self) -> Iterable[IndexedImage]:
        """Each frame."""
        return self.animation.images if self.animation else [self.image]

    def scored(self, score: float) -> "Candidate":
        """The same candidate, with its score in the report."""
        measures = self.request.measures._replace(quality=score)
        return replace(self, request=self.request._replace(measures=measures))
