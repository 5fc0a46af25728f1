"""What a format gives to be read. Each has a `READER`, which `reading.reader_of` finds."""

from collections.abc import Callable, Iterable
from typing import BinaryIO, NamedTuple, Protocol

from kmquant.analysis.hidden import Hidden
from kmquant.formats.decoded import Decoded
from kmquant.formats.header import Header
from kmquant.formats.lossless_form import LosslessForm
from kmquant.formats.writing import Original
from kmquant.model import Picture
from kmquant.settings import Effort, Settings


class _OfFile(Protocol):
    def __call__(
        self,
        data: bytes,
        header: Header,
        effort: Effort,
        decode: Callable[[], Picture],
        *,
        keep_metadata: bool,
        keep_hidden: bool,
    ) -> LosslessForm: ...


class Rewriter(NamedTuple):
    """For a kind that is `rewritten` in place."""

    of_file: _OfFile  # the file's own samples, coded afresh
    readable_form: Callable[[Original], bytes]  # raises `Skipped` if a rewrite would lose something
    has_extras: Callable[[bytes], bool]  # whether `--strip` has anything to remove
    #: What each stored frame of an animation has under alpha 0, if that can be a picture.
    hidden_in_frames: Callable[[bytes], Iterable[Hidden]] | None = None
    #: The EXIF orientation that viewers obey, and that `readable_form` leaves to them.
    turn_left: Callable[[Original], int] = lambda _: 1


class Reader(NamedTuple):
    probe: Callable[[BinaryIO, str, Settings], Header]  # given the name of the file's kind
    decode: Callable[[bytes, Header], Decoded]
    strip: Callable[[bytes], bytes | None]  # the file without metadata, if that can be had
    #: For a kind that is `stripped_in_place`: what stripping would lose, if anything.
    obstacle: Callable[[bytes], str | None] = lambda _: None
    rewriter: Rewriter | None = None
