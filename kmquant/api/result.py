"""What `quantize` and `load` return."""

import io
import os
import struct
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from kmquant import files
from kmquant.color.icc import as_profile
from kmquant.errors import KmquantError, UsageError
from kmquant.formats.header import ARRAY, Header
from kmquant.formats.registry import FORMATS, format_named
from kmquant.kernels.pixels import picture_of
from kmquant.lazy import lazy
from kmquant.metrics.report import Report
from kmquant.model import OPAQUE, IndexedImage, U8Array, reindexed
from kmquant.pipeline.candidates import Indexed
from kmquant.pipeline.plan import make_plan
from kmquant.pipeline.run import Result, choose
from kmquant.replay import Replay
from kmquant.settings import MAX_COLORS, Settings
from kmquant.spool import Data, pieces

if TYPE_CHECKING:
    from PIL import Image


@dataclass(frozen=True, eq=False)
class QuantizedImage:
    """An index for each pixel, and a palette. `quantize` and `load` make these."""

    _result: Indexed
    _lossless: bool

    @property
    def _image(self) -> IndexedImage:
        return self._result.image

    @property
    def _palettes(self) -> list[U8Array]:
        return self._result.animation.palettes if self._result.animation else [self._image.colors]

    @property
    def _shape(self) -> tuple[int, ...]:
        animation = self._result.animation
        size = self._image.frames.shape[1:]
        return (animation.frames, *size) if animation else size

    @lazy
    def indices(self) -> NDArray[np.uint8 | np.uint16 | np.uint32]:
        """H x W uint8, or F x H x W for an animation; wider if `palette` has over 256 entries."""
        if not self._result.animation:
            return np.asarray(self._image.frames[0])
        indices = np.empty(self._shape, np.min_scalar_type(len(self.palette) - 1))
        start = 0
        colors = self._image.colors
        for frame, image in zip(indices, self._result.images, strict=True):
            if not np.array_equal(image.colors, colors):
                start = start + len(colors)
                colors = image.colors
            frame[...] = image.frames[0]
            frame += start
        return indices

    @property
    def palette(self) -> U8Array:
        """k x 3 uint8 RGB, or k x 4 RGBA if any entry is not opaque. Scenes' are joined."""
        colors = np.concatenate(self._palettes)
        return colors if colors[:, 3].min() < OPAQUE else colors[:, :3]

    @property
    def report(self) -> Report:
        """The figures that `kmquant compress --json` prints, with `note` and `lossless`."""
        return Result(self._result, self._lossless).report

    def to_array(self) -> U8Array:
        """The pixels: `palette[indices]`."""
        return reindexed(self.indices, np.ascontiguousarray(self.palette))

    def _data(self, format: str | None, path: str = "") -> Data:
        result = self._result
        wanted = (result.format if format is None else format_named(format)).for_file(path)
        if wanted == result.format:
            return result.data
        if not result.animation:
            return Indexed.of(result.image, wanted, result.request).data
        # Another format may need other delays, or one palette for all the scenes.
        frames, height, width = self._shape
        settings = Settings(
            k=MAX_COLORS, effort=result.request.effort, max_pixels=frames * height * width
        )
        plan = make_plan(settings, Header(ARRAY, width, height, frames), wanted)
        converted, _ = choose(Replay(lambda: map(picture_of, result.images)), plan, 0)
        return converted.data

    def to_bytes(self, format: str | None = None) -> bytes:
        """A whole file in `format`, such as "png"; by default, the one it was designed for."""
        return bytes(self._data(format))

    def save(self, path: str | os.PathLike[str] | IO[bytes], format: str | None = None) -> None:
        """Write to a binary file, which stays open, or atomically replace the file at a path.

        Without `format`, the extension names it. An open file that has no known extension gets the
        format that the image was designed for.
        """
        name = path if isinstance(path, str | os.PathLike) else getattr(path, "name", "")
        extension = Path(name).suffix[1:].lower() if isinstance(name, str | os.PathLike) else ""
        format = extension if format is None and extension in FORMATS else format
        if isinstance(path, str | os.PathLike):
            if format is None:
                raise UsageError(f"give a format, or an extension of .{', .'.join(FORMATS)}")
            files.write_new(Path(path), self._data(format, os.fspath(path)), force=True)
        elif isinstance(path, io.TextIOBase) or not hasattr(path, "write"):
            raise UsageError("save needs a path, or a file opened in binary mode")
        else:
            for piece in pieces(self._data(format)):
                path.write(piece)

    def to_pil(self) -> "Image.Image":
        """A Pillow image of mode P. An animation has every frame: save it with `save_all=True`.

        Its `info` has the transparency, colour profile and resolution.
        """
        from PIL import Image, PngImagePlugin

        source = self._image
        if self._result.animation:
            return PngImagePlugin.PngImageFile(io.BytesIO(self.to_bytes("png")))
        image = Image.frombytes("P", self.indices.shape[::-1], self.indices.tobytes())
        image.putpalette(source.colors[:, :3].tobytes())
        alphas = source.colors[:, 3].tobytes()
        if source.has_alpha:  # Pillow's GIF writer understands only an index
            is_keyed = alphas.replace(bytes([OPAQUE]), b"") == b"\0"
            image.info["transparency"] = alphas.index(0) if is_keyed else alphas
        with suppress(KmquantError):  # no profile can state HDR
            if icc := as_profile(source.tags):
                image.info["icc_profile"] = icc
        x, y, in_metres = struct.unpack(">IIB", source.tags.density or bytes(9))
        if in_metres == 1:
            image.info["dpi"] = (x * 0.0254, y * 0.0254)
        return image

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("the pixels are made from the indices, so they are always a copy")
        return np.asarray(self.to_array(), dtype)

    def _repr_png_(self) -> bytes:
        """What a notebook shows."""
        return self.to_bytes("png")

    def __repr__(self) -> str:
        return f"<QuantizedImage of shape {self._shape} in {len(self.palette)} colours>"
