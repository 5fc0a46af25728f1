"""What a format's `lossless` module gives: a source's own samples in a smaller file."""

from collections.abc import Callable, Iterable
from typing import Protocol

from kmquant.formats.header import Header
from kmquant.lazy import lazy
from kmquant.model import U8Array


class LosslessForm(Protocol):
    """Nothing is worked out until it is asked for."""

    def lower_bounds(self) -> Iterable[float]:
        """Sizes that `data` will hardly be under, the quickest to find first."""

    @property
    def data(self) -> bytes:
        """The whole file."""

    @property
    def size(self) -> tuple[int, int]:
        """The height and width, as stored."""

    @property
    def colors(self) -> U8Array | None:
        """The palette, if there is a single one to report."""


class Recoded:
    """The form of a file whose bytes can be counted only by making it."""

    colors = None

    def __init__(self, make: Callable[[], bytes], header: Header) -> None:
        self._make = make
        self.size = (header.height, header.width)

    def lower_bounds(self) -> Iterable[float]:
        return ()

    @lazy
    def data(self) -> bytes:
        return self._make()
