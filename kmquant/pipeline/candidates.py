"""The alternatives that the judge picks from. It sees each only as a `Candidate`."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from kmquant.formats import writing
from kmquant.formats.header import Header
from kmquant.formats.registry import Format
from kmquant.kernels.pixels import picture_of
from kmquant.lazy import lazy
from kmquant.metrics.report import Measures, Report, figures
from kmquant.model import IndexedImage, Picture, U8Array
from kmquant.pipeline.prepare import fitted
from kmquant.spool import Data

if TYPE_CHECKING:
    from kmquant.formats.rewriting import LosslessForm


class Candidate(ABC):
    """One possible result. It is encoded only when its `data` is first asked for."""

    name: str  # for the log
    notes: tuple[str, ...] = ()
    lossless: bool = True  # whether every sample of the source is as it was
    #: The share by which an earlier candidate has to be smaller, in order to stay ahead.
    head_start: float = 0
    is_made: bool = False  # whether its bytes exist from the start

    @abstractmethod
    def encode(self) -> Data:
        """The whole file."""

    @property
    @abstractmethod
    def figures(self) -> Report:
        """The report's fields, apart from its own size."""

    @lazy
    def data(self) -> Data:
        return self.encode()

    def is_over(self, size: float) -> bool:
        """Whether the file has more bytes than that. It is not encoded if an estimate can tell."""
        return len(self.data) > size

    @property
    def shown_frames(self) -> Iterable[Picture] | None:
        """What its file is to show, or None if it was made of the source's own samples."""
        return None

    @property
    def changed_frames(self) -> Iterable[Picture] | None:
        """What it shows, or None if that is just what the source shows."""
        return None

    def scored(self, score: float) -> "Candidate":
        """The same candidate, with its score in the report."""
        return self


class Animation(NamedTuple):
    """What a candidate of several frames has besides its first."""

    images: Iterable[IndexedImage]  # every frame; those of a long one are made again on each pass
    frames: int
    palettes: list[U8Array]  # of each scene


@dataclass(frozen=True, eq=False)
class Indexed(Candidate):
    """A palette, and an index for each pixel."""

    image: IndexedImage  # with nothing that the format cannot hold
    format: Format
    request: writing.Request
    notes: tuple[str, ...] = ()
    lossless: bool = False  # whether every sample of the source is as it was
    animation: Animation | None = None
    name: str = "indexed"
    packed: Data | None = None  # the file, if it has been made already

    @classmethod
    def of(
        cls,
        image: IndexedImage,
        format: Format,
        request: writing.Request,
        notes: tuple[str, ...] = (),
        *,
        lossless: bool = False,
    ) -> "Indexed":
        """The candidate for any still, which is first fitted to the format."""
        result, changes = fitted(image, format)
        lossless = lossless and np.array_equal(result.colors, image.colors)
        return cls(result, format, request, tuple(dict.fromkeys(notes + changes)), lossless)

    def encode(self) -> Data:
        return self.packed or writing.encode(self.image, self.format, self.request)

    @property
    def figures(self) -> Report:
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

    @property
    def shown_frames(self) -> Iterable[Picture]:
        return map(picture_of, self.images)

    @property
    def changed_frames(self) -> Iterable[Picture] | None:
        return self.shown_frames if self.request.measures.error else None

    def scored(self, score: float) -> "Indexed":
        request = self.request._replace(measures=self.request.measures._replace(quality=score))
        # A bundle stores its score. Any other file need not be made again.
        packed = None if self.format.stores_report else self.data
        return replace(self, request=request, packed=packed)


@dataclass(frozen=True, eq=False)
class Recompressed(Candidate):
    """The source's own samples in a smaller file, which need not be indexed."""

    form: "LosslessForm"
    frames: int
    measures: Measures
    notes: tuple[str, ...] = ()
    head_start: float = 0
    name: str = "lossless"

    def encode(self) -> Data:
        return self.form.data

    def is_over(self, size: float) -> bool:
        return any(bound > size for bound in self.form.lower_bounds()) or len(self.data) > size

    @property
    def figures(self) -> Report:
        return figures((self.frames, *self.form.size), self.form.colors, self.measures)

    def scored(self, score: float) -> "Recompressed":
        return replace(self, measures=self.measures._replace(quality=score))


@dataclass(frozen=True, eq=False)
class Source(Candidate):
    """The source's own coded pixels, with or without its metadata."""

    file: bytes
    header: Header
    input_bytes: int
    notes: tuple[str, ...] = ()
    head_start: float = 0
    name: str = "the source"
    is_made: bool = True

    def encode(self) -> Data:
        return self.file

    @property
    def figures(self) -> Report:
        shape = self.header.frames, self.header.height, self.header.width
        return figures(shape, None, Measures(self.input_bytes, 0, 3))
