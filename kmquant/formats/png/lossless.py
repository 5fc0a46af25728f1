"""Writes PNG without changing a sample: the smallest of a few forms and row filters."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from kmquant import tuning
from kmquant.analysis.exact import exactly_indexed, palette_order, renumbered
from kmquant.color.profiles import in_color, transposed
from kmquant.errors import Skipped
from kmquant.formats.header import Header
from kmquant.formats.lossless_form import LosslessForm, Recoded
from kmquant.formats.orientation import orientation, upright
from kmquant.formats.png import hidden, metadata, read
from kmquant.formats.png.chunks import FRAME_CONTROL, Chunk, Contents, parse
from kmquant.formats.png.filtering import (
    GLANCE_BYTES,
    Filtered,
    best_filtered,
    deflated,
    rough_size,
)
from kmquant.formats.png.raster import GREY, GREY_ALPHA, PALETTE, RGB, RGBA, Raster, bit_depth
from kmquant.formats.writing import Original
from kmquant.kernels.measure import count_bytes
from kmquant.lazy import lazy
from kmquant.model import OPAQUE, Picture, U8Array
from kmquant.settings import MAX_COLORS, Effort

_SURVEY_BYTES = 1 << 19
_ROW_STEP = 7
# In IHDR.
_COLOR_TYPE_AT = 9
_INTERLACED_AT = 12


def _is_shaded(indices: U8Array, used: U8Array) -> bool:
    """Whether H x W indices, and the colours that they have `used`, can only be a picture.

    The indices of a mask are its classes, and a game may swap the palette of a sprite. Neither has
    several shades of alpha, or many colours that change from one pixel to the next.
    """
    alphas = used[:, 3]
    if np.count_nonzero((alphas > 0) & (alphas < OPAQUE)) >= tuning.Lossless.soft_alphas:
        return True
    if len(used) <= tuning.Lossless.most_classes:
        return False
    rows = indices[::_ROW_STEP]
    in_runs = np.count_nonzero(rows[:, 1:] == rows[:, :-1])
    return bool(in_runs < tuning.Lossless.most_in_runs * rows[:, 1:].size)


def _in_order(raster: Raster) -> Raster | None:
    """An indexed raster with its entries in our order, unless they are so or must stay."""
    colors = raster.colors
    counts = count_bytes(raster.samples)
    used = np.flatnonzero(counts)
    if used[-1] >= len(colors) or not _is_shaded(raster.samples[..., 0], colors[used]):
        return None
    order = used[palette_order(colors[used])]
    if (np.diff(order[order != 0]) > 0).all():  # the first entry may be the ground
        return None
    indices, colors = renumbered(raster.samples[None, ..., 0].copy(), colors, order)
    return Raster.indexed(indices[0], colors)


def _forms(raster: Raster) -> Iterator[Raster]:
    """Ways to store the same samples, the plainest first. The values of grey stay as they are.

    Colour never becomes a grey type, which some readers, such as Java's, show far lighter.
    """
    samples = raster.samples
    color_type = raster.color_type
    if color_type == PALETTE:
        yield raster._replace(depth=bit_depth(max(len(raster.colors), int(samples.max()) + 1)))
        if in_order := _in_order(raster):
            yield in_order
        return
    if raster.depth != 8 or raster.transparency or color_type in (GREY, GREY_ALPHA):
        yield raster
        return
    if color_type == RGBA and samples[..., 3].min() == OPAQUE:
        samples = np.ascontiguousarray(samples[..., :3])
        color_type = RGB
    if indexed := exactly_indexed(samples[None], MAX_COLORS):
        yield Raster.indexed(indexed[0][0], indexed[1])
    yield raster._replace(samples=samples, color_type=color_type)


class _Source(NamedTuple):
    raster: Raster
    chunks: Callable[[Raster], metadata.Metadata]  # for the form that the samples take
    stored: Contents | None = None  # a file that holds `raster`; its image data may be no larger


def _picture_source(picture: Picture, original: Original | None = None) -> _Source:
    raster = Raster(picture.frames[0], 8, RGBA if picture.frames.shape[3] == 4 else RGB)
    return _Source(raster, lambda form: metadata.for_result(form, picture.tags, original))


def _raster(contents: Contents, decode: Callable[[], Picture]) -> Raster:
    """The stored samples. A plain truecolour file's are its picture's, so are not read twice."""
    depth, color_type = contents.first(b"IHDR")[8:10].ljust(2, b"\0")
    is_plain = depth == 8 and color_type in (RGB, RGBA)
    is_plain &= not contents.firsts.keys() & {b"tRNS", b"PLTE", b"acTL"}
    if not is_plain or orientation(contents.first(b"eXIf")) > 1:
        return read.raster_of(contents)
    return _picture_source(decode()).raster


def _file_source(
    data: bytes, decode: Callable[[], Picture], *, keep_metadata: bool, keep_hidden: bool
) -> _Source:
    """A PNG's still image. Without its metadata, it is turned if all viewers turn it."""
    contents = parse(data)
    raster = _raster(contents, decode)
    tags = read.tags_of(contents)
    stored = contents if keep_hidden else None
    if not keep_hidden:
        raster = hidden.without_hidden(raster)
    if keep_metadata:
        return _Source(raster, partial(metadata.carried_over, contents), stored)
    if raster.color_type not in (GREY, GREY_ALPHA):  # drop the tags that only say sRGB
        tags = in_color(np.zeros((1, 1, 1, 3), np.uint8), tags)[1]
    late = metadata.has_late_orientation(contents)
    turn = 1 if late else orientation(contents.first(b"eXIf"))
    if turn >= 5:
        tags = replace(tags, density=transposed(tags.density))
    raster = raster._replace(samples=upright(raster.samples[None], turn)[0])
    chunks = metadata.stripped(contents, tags, upright=not late)
    return _Source(raster, lambda _: chunks, None if turn > 1 else stored)


class _Still:
    """The smallest PNG of one still raster. The search is quick, and `data` is the slow part."""

    def __init__(self, load: Callable[[], _Source], effort: Effort) -> None:
        self._load = load
        self._effort = effort

    @lazy
    def _source(self) -> _Source:
        return self._load()

    @lazy
    def _forms(self) -> list[Raster]:
        return list(_forms(self._source.raster))

    @lazy
    def _best(self) -> Filtered:
        return best_filtered(self._forms, self._effort)

    def lower_bounds(self) -> Iterator[float]:
        glanced = rough_size(self._forms, GLANCE_BYTES)
        if stored := self._source.stored:  # a glance may have seen only the busiest rows
            glanced = min(glanced, sum(len(chunk.data) for chunk in stored.chunks))
        yield tuning.Lossless.least_of_glance * glanced
        yield tuning.Lossless.least_of_survey * rough_size(self._forms, _SURVEY_BYTES)

    @property
    def size(self) -> tuple[int, int]:
        height, width, _ = self._source.raster.samples.shape
        return height, width

    @property
    def colors(self) -> U8Array | None:
        raster = self._best.raster
        return raster.colors if raster.color_type == PALETTE else None

    @lazy
    def data(self) -> bytes:
        given, _, stored = self._source
        files = [self._file(self._best.raster, deflated(self._best, self._effort))]
        if stored and not stored.first(b"IHDR")[_INTERLACED_AT]:
            coded = b"".join(data for name, data in stored.chunks if name == b"IDAT")
            given = given._replace(color_type=stored.first(b"IHDR")[_COLOR_TYPE_AT])
            files.insert(0, self._file(given, coded))
        return min(files, key=len)

    def _file(self, raster: Raster, coded: bytes) -> bytes:
        return metadata.assemble(raster, self._source.chunks(raster), [Chunk(b"IDAT", coded)])


def _animation(data: bytes, effort: Effort, *, keep_metadata: bool, keep_hidden: bool) -> bytes:
    """An APNG with the same stored frames, each compressed afresh."""
    contents = parse(data)

    def raster_of(frame: read.StoredFrame | None) -> Raster:
        raster = read.raster_of(contents, frame)
        return raster if keep_hidden else hidden.without_hidden(raster)

    pixels = [Chunk(b"acTL", contents.first(b"acTL"))]
    sequence = 0
    first = raster_of(None)
    for frame in read.stored_frames(contents)[: int.from_bytes(pixels[0].data[:4])]:
        coded = deflated(best_filtered([raster_of(frame)], effort), effort)
        pixels.append(Chunk(b"fcTL", FRAME_CONTROL.pack(sequence, *frame[0][1:])))
        pixels.append(
            Chunk(b"fdAT", (sequence + 1).to_bytes(4) + coded)
            if sequence
            else Chunk(b"IDAT", coded)
        )
        sequence += 2 if sequence else 1
    if keep_metadata:
        return metadata.assemble(first, metadata.carried_over(contents, first), pixels)
    chunks = metadata.stripped(contents, read.tags_of(contents), upright=False)
    return metadata.assemble(first, chunks, pixels)


def of_picture(decode: Callable[[], Picture], effort: Effort) -> LosslessForm:
    """For a still picture from a source of another kind."""
    return _Still(lambda: _picture_source(decode()), effort)


def smallest_file(picture: Picture, effort: Effort, original: Original | None) -> bytes:
    """A still picture, with the metadata of any `original` that it replaces."""
    return _Still(partial(_picture_source, picture, original), effort).data


def of_file(
    data: bytes,
    header: Header,
    effort: Effort,
    decode: Callable[[], Picture],
    *,
    keep_metadata: bool,
    keep_hidden: bool,
) -> LosslessForm:
    """For a PNG or an APNG."""
    keeping = {"keep_metadata": keep_metadata, "keep_hidden": keep_hidden}
    if header.frames > 1:
        return Recoded(partial(_animation, data, effort, **keeping), header)
    return _Still(partial(_file_source, data, decode, **keeping), effort)


def readable_form(original: Original) -> bytes:
    """The file, turned only if the rewrite will turn it. Raises `Skipped` at an obstacle."""
    contents = parse(original.data)
    if lost := metadata.obstacle(contents, strip=original.strip):
        raise Skipped(f"a rewrite would lose its {lost}")
    if _is_turned(original, contents):
        return original.data
    return metadata.as_stored(original.data, contents)


def _is_turned(original: Original, contents: Contents) -> bool:
    """Whether a rewrite stores the pixels upright."""
    return original.strip and not metadata.has_late_orientation(contents)


def turn_left(original: Original) -> int:
    contents = parse(original.data)
    return 1 if _is_turned(original, contents) else orientation(contents.first(b"eXIf"))


def has_extras(data: bytes) -> bool:
    return metadata.has_extras(parse(data))
