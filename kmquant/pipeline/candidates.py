"""The alternatives that the judge picks from. It sees each only as a `Candidate`."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from kmquant.formats import writing
from kmquant.formats.header import Header
from kmquant.formats.lossless_form import LosslessForm
from kmquant.formats.registry import Format
from kmquant.kernels.pixels import picture_of
from kmquant.lazy import lazy
from kmquant.metrics.report import Measures, Report, figures
from kmquant.model import IndexedImage, Picture, U8Array
from kmquant.pipeline.prepare import fitted
from kmquant.spool import Data


class Candidate(ABC):
    """One possible result. It is encoded only when its `data` is first asked for."""

    name: str  # for the log
    notes: tuple[str, ...] = ()
    is_untouched: bool = False  # whether it is the very file that a result would replace

    @abstractmethod
    def encode(self) -> Data:
        """The whole file."""

    @property
    @abstractmethod
    def figures(self) -> Report:
        """The report's fields, apart from its own size."""

    @property
    @abstractmethod
    def shown_frames(self) -> Iterable[Picture] | None:
        """What its file is to show, or None if that is coded from the source's own samples."""

    @property
    def is_changed(self) -> bool:
        """Whether it may show anything other than the source does, and so has to be measured."""
        return self.shown_frames is not None

    @property
    def is_bulky(self) -> bool:
        """Whether it takes too much memory to be kept once it has lost."""
        return False

    @property
    def wears_down(self) -> bool:
        """Whether a run on its file would take a further loss."""
        return False

    @lazy
    def data(self) -> Data:
        return self.encode()

    def is_surely_over(self, size: float) -> bool:
        """Whether its file can be told to have more bytes than that, without being encoded."""
        return False

    def scored(self, score: float) -> "Candidate":
        """The same candidate, with its score in the report."""
        return self


def in_words(colors: int) -> str:
    """A number of colours, as the name of a candidate starts."""
    return "1 colour" if colors == 1 else f"{colors} colours"


class Animation(NamedTuple):
    """What a candidate of several frames has besides its first."""

    images: Iterable[IndexedImage]  # every frame; those of a long one are made again on each pass
    frames: int
    palettes: list[U8Array]  # of each scene


@dataclass(eq=False, repr=False)
class Indexed(Candidate):
    """A palette, and an index for each pixel."""

    image: IndexedImage  # with nothing that the format cannot hold
    format: Format
    request: writing.Request
    notes: tuple[str, ...] = ()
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
    ) -> "Indexed":
        """The candidate for any still, which is first fitted to the format."""
        result, changes = fitted(image, format)
        return cls(result, format, request, tuple(dict.fromkeys(notes + changes)))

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
    def is_changed(self) -> bool:
        return self.request.measures.error > 0

    @property
    def is_bulky(self) -> bool:
        return self.animation is not None

    def scored(self, score: float) -> "Indexed":
        request = self.request._replace(measures=self.request.measures._replace(quality=score))
        # A bundle stores its score. Any other file need not be made again.
        packed = None if self.format.stores_report else self.data
        return replace(self, request=request, packed=packed)


@dataclass(eq=False, repr=False)
class Recompressed(Candidate):
    """The source's own samples in a smaller file, which need not be indexed."""

    form: LosslessForm
    frames: int
    measures: Measures
    notes: tuple[str, ...] = ()
    name: str = "lossless"

    def encode(self) -> Data:
        return self.form.data

    def is_surely_over(self, size: float) -> bool:
        return any(bound > size for bound in self.form.lower_bounds())

    @property
    def shown_frames(self) -> None:
        return None

    @property
    def figures(self) -> Report:
        return figures((self.frames, *self.form.size), self.form.colors, self.measures)

    def scored(self, score: float) -> "Recompressed":
        return replace(self, measures=self.measures._replace(quality=score))


@dataclass(eq=False, repr=False)
class Source(Candidate):
    """The source's own coded pixels, with or without its metadata."""

    file: bytes
    header: Header
    input_bytes: int
    notes: tuple[str, ...] = ()
    name: str = "the source"
    is_untouched: bool = False

    def encode(self) -> Data:
        return self.file

    @property
    def shown_frames(self) -> None:
        return None

    @property
    def figures(self) -> Report:
        shape = self.header.frames, self.header.height, self.header.width
        return figures(shape, None, Measures(self.input_bytes, 0, 3))
