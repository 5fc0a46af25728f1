"""Writes PNG without changing a sample: the smallest of a few forms and row filters."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import deflate
import numpy as np

from kmquant.analysis.exact import exactly_indexed
from kmquant.color.profiles import in_color, transposed
from kmquant.formats.orientation import orientation, upright
from kmquant.formats.png import metadata, read
from kmquant.formats.png.chunks import FRAME_CONTROL, Chunk, Contents, parse
from kmquant.formats.png.image_data import zlib_stream
from kmquant.formats.png.raster import GREY, GREY_ALPHA, PALETTE, RGB, RGBA, Raster, bit_depth
from kmquant.kernels.png import filter_costs, filter_rows
from kmquant.lazy import lazy
from kmquant.model import OPAQUE, Picture, Tags, U8Array
from kmquant.settings import MAX_COLORS, Effort

_LEVELS: dict[Effort, int] = {"fast": 6, "default": 11, "best": 12}
_TRIAL_LEVEL = 5
_TRIAL_BYTES = 1 << 21  # of a larger image, only some stretches of rows are tried
_STRETCH = 32  # rows
_SMALL_BYTES = 1 << 16  # up to here every trial is made at the final level
_PAETH = 4


class _Trial(NamedTuple):
    size: int  # of the image data and the tables, as far as the trial tells
    raster: Raster
    filters: U8Array  # for each row


def _forms(raster: Raster, *, has_profile: bool) -> Iterator[Raster]:
    """Ways to store the same samples. Indices stay as they are, and so do the values of grey."""
    samples, color_type = raster.samples, raster.color_type
    if color_type == PALETTE:
        yield raster._replace(depth=bit_depth(max(len(raster.colors), int(samples.max()) + 1)))
        return
    if raster.depth != 8 or raster.transparency or color_type in (GREY, GREY_ALPHA):
        yield raster
        return
    if color_type == RGBA and samples[..., 3].min() == OPAQUE:
        samples, color_type = np.ascontiguousarray(samples[..., :3]), RGB
    if indexed := exactly_indexed(samples[None], MAX_COLORS):
        yield Raster.indexed(indexed[0][0], indexed[1])
    red = samples[..., 0]
    if not has_profile and all(np.array_equal(red, samples[..., other]) for other in (1, 2)):
        yield Raster(samples[..., 2:], 8, GREY if color_type == RGB else GREY_ALPHA)
    else:
        yield raster._replace(samples=samples, color_type=color_type)


def _best_filters(raster: Raster, effort: Effort) -> _Trial:
    rows, step = raster.rows(), raster.samples.shape[2]
    costs = filter_costs(rows, step)
    choices = [np.full(len(rows), same, np.uint8) for same in (0, 1, 2, _PAETH)]
    choices += [costs[..., estimate].argmin(axis=1).astype(np.uint8) for estimate in (0, 1)]
    level = _LEVELS[effort] if rows.size <= _SMALL_BYTES else _TRIAL_LEVEL
    every = -(-rows.size // _TRIAL_BYTES)
    tried = np.arange(len(rows)) // _STRETCH % every == 0
    some, tables = rows[tried], sum(12 + len(chunk.data) for chunk in raster.tables)

    def trial(filters: U8Array) -> _Trial:
        lines = filter_rows(some, step, filters[tried]).reshape(-1).data
        size = len(deflate.deflate_compress(lines, level)) * len(rows) // len(some)
        return _Trial(size + tables, raster, filters)

    return min(map(trial, choices), key=lambda one: one.size)


def _image_data(trial: _Trial, effort: Effort) -> bytes:
    lines = filter_rows(trial.raster.rows(), trial.raster.samples.shape[2], trial.filters)
    if trial.raster.color_type == PALETTE:  # our own coder is made for indices
        return zlib_stream(lines, "default" if effort == "fast" else "best")
    return bytes(deflate.zlib_compress(lines.reshape(-1).data, _LEVELS[effort]))


class LosslessPng:
    """The smallest PNG of one still raster. The search is quick, and `data` is the slow part."""

    def __init__(
        self,
        raster: Raster,
        tags: Tags,
        effort: Effort,
        keep: Contents | None = None,
        stored: Contents | None = None,
    ) -> None:
        """The file gets all the metadata of the PNG `keep`, or else only these `tags`.

        `stored` is a file that holds `raster`, whose image data is taken where it is no larger.
        """
        self._tags, self._effort, self._keep, self._stored = tags, effort, keep, stored
        self._given = raster
        has_profile = bool(tags.icc or (self._keep and self._keep.first(b"iCCP")))
        trials = (_best_filters(form, effort) for form in _forms(raster, has_profile=has_profile))
        self._best = min(trials, key=lambda one: one.size)
        self.raster, self.estimate = self._best.raster, self._best.size

    @classmethod
    def of_picture(cls, picture: Picture, effort: Effort) -> "LosslessPng":
        """For a still picture from any source."""
        raster = Raster(picture.frames[0], 8, RGBA if picture.has_alpha else RGB)
        return cls(raster, picture.tags, effort)

    @classmethod
    def of_file(cls, data: bytes, effort: Effort, *, keep_metadata: bool) -> "LosslessPng":
        """For a PNG's still image. Without its metadata, it is turned upright."""
        contents = parse(data)
        raster, tags = read.raster_of(contents), read.tags_of(contents)
        if keep_metadata:
            return cls(raster, tags, effort, keep=contents, stored=contents)
        if raster.color_type not in (GREY, GREY_ALPHA):  # drop the tags that only say sRGB
            tags = in_color(np.zeros((1, 1, 1, 3), np.uint8), tags)[1]
        turn = orientation(contents.first(b"eXIf"))
        if turn >= 5:
            tags = replace(tags, density=transposed(tags.density))
        raster = raster._replace(samples=upright(raster.samples[None], turn)[0])
        return cls(raster, tags, effort, stored=None if turn > 1 else contents)

    @lazy
    def data(self) -> bytes:
        """The whole file."""
        files = [self._file(self.raster, _image_data(self._best, self._effort))]
        if self._stored and self._stored.first(b"IHDR") == self._given.header.data:
            coded = b"".join(data for name, data in self._stored.chunks if name == b"IDAT")
            files.insert(0, self._file(self._given, coded))
        return min(files, key=len)

    def _file(self, raster: Raster, coded: bytes) -> bytes:
        keep = self._keep
        chunks = metadata.carried_over(keep, raster) if keep else metadata.of_tags(self._tags)
        return metadata.assemble(raster, chunks, [Chunk(b"IDAT", coded)])


def recompress_animation(data: bytes, effort: Effort, *, keep_metadata: bool) -> bytes:
    """An APNG with the same stored frames, each compressed afresh."""
    contents = parse(data)
    pixels, sequence, first = [Chunk(b"acTL", contents.first(b"acTL"))], 0, read.raster_of(contents)
    for frame in read.stored_frames(contents)[: int.from_bytes(pixels[0].data[:4])]:
        coded = _image_data(_best_filters(read.raster_of(contents, frame), effort), effort)
        pixels.append(Chunk(b"fcTL", FRAME_CONTROL.pack(sequence, *frame[0][1:])))
        pixels.append(
            Chunk(b"fdAT", (sequence + 1).to_bytes(4) + coded)
            if sequence
            else Chunk(b"IDAT", coded)
        )
        sequence += 2 if sequence else 1
    if keep_metadata:
        return metadata.assemble(first, metadata.carried_over(contents, first), pixels)
    chunks = metadata.of_tags(read.tags_of(contents))
    if (turn := orientation(contents.first(b"eXIf"))) > 1:  # EXIF that holds nothing else
        exif = b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0" + bytes([turn]) + bytes(6)
        chunks.before_palette.append(Chunk(b"eXIf", exif))
    return metadata.assemble(first, chunks, pixels)
