"""Writes a still WebP without changing a sample."""

from collections.abc import Callable, Iterator
from functools import partial

from kmquant import tuning
from kmquant.analysis.exact import exactly_indexed
from kmquant.analysis.hidden import without_hidden
from kmquant.errors import Skipped
from kmquant.formats import reading
from kmquant.formats.header import Header
from kmquant.formats.lossless_form import LosslessForm
from kmquant.formats.orientation import orientation
from kmquant.formats.webp import container, strip
from kmquant.formats.webp.chunks import stated_end
from kmquant.formats.webp.write import bitstream
from kmquant.formats.writing import Original
from kmquant.lazy import lazy
from kmquant.model import Picture, U8Array
from kmquant.settings import MAX_COLORS, Effort


class _Still:
    """One picture, coded afresh unless the `original` that holds it did better."""

    def __init__(
        self,
        decode: Callable[[], Picture],
        effort: Effort,
        original: Original | None = None,
        *,
        is_changed: bool = False,
    ) -> None:
        """If the picture `is_changed`, the original serves only for its metadata."""
        self._decode = decode
        self._effort = effort
        self._original = original
        self._is_changed = is_changed

    @lazy
    def _picture(self) -> Picture:
        return self._decode()

    @lazy
    def _quick_size(self) -> int:
        return len(bitstream(self._picture.frames[0], "fast"))

    def lower_bounds(self) -> Iterator[float]:
        """A quick pass comes close for a photo, but may be several times out for a drawing."""
        if self._original is None and self._effort != "fast" and self.colors is None:
            height, width = self.size
            if self._quick_size > height * width / 2:
                yield tuning.Lossless.least_of_quick_webp * self._quick_size

    @property
    def size(self) -> tuple[int, int]:
        _, height, width, _ = self._picture.frames.shape
        return height, width

    @lazy
    def colors(self) -> U8Array | None:
        indexed = exactly_indexed(self._picture.frames, MAX_COLORS)
        return indexed[1] if indexed else None

    @lazy
    def data(self) -> bytes:
        stored = (
            container.chunks_of(self._original.data)
            if self._original and not self._is_changed
            else []
        )
        ways = [data for name, data in stored if name == b"VP8L"][:1]
        ways.append(bitstream(self._picture.frames[0], self._effort))
        return container.still(min(ways, key=len), self._picture.tags, self._original)


def _as_stored(data: bytes) -> bytes:
    """The file without its orientation, so that it is read as its pixels are stored."""
    return container.file_of([one for one in container.chunks_of(data) if one[0] != b"EXIF"])


def of_picture(decode: Callable[[], Picture], effort: Effort) -> LosslessForm:
    """For a still picture from any other source."""
    return _Still(decode, effort)


def of_file(
    data: bytes,
    header: Header,
    effort: Effort,
    decode: Callable[[], Picture],
    *,
    keep_metadata: bool,
    keep_hidden: bool,
) -> LosslessForm:
    """For a lossless still."""
    if orientation(dict(container.chunks_of(data)).get(b"EXIF")) > 1:
        decode = partial(reading.decode, _as_stored(data), header)
    original = Original(data, strip=not keep_metadata)
    if keep_hidden:
        return _Still(decode, effort, original)
    return _Still(lambda: without_hidden(decode()), effort, original, is_changed=True)


def readable_form(original: Original) -> bytes:
    """The file, which a rewrite never turns. Raises `Skipped` at an obstacle."""
    if lost := strip.obstacle(original.data):
        raise Skipped(f"a rewrite would lose its {lost}")
    spare = len(original.data) - stated_end(original.data)
    if spare > 0 and not original.strip:
        raise Skipped(f"a rewrite would lose its {spare:,} bytes after the picture")
    if spare < 0 and not original.strip:
        raise Skipped("a rewrite would hide that its metadata is cut short")
    return _as_stored(original.data)


def has_extras(data: bytes) -> bool:
    return strip.strip(data) != data
