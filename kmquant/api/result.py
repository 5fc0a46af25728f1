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
from kmquant.formats.registry import FORMATS, format_named
from kmquant.metrics.report import Report
from kmquant.model import OPAQUE, IndexedImage, U8Array, reindexed
from kmquant.pipeline.candidates import Candidate
from kmquant.pipeline.plan import require_still

if TYPE_CHECKING:
    from PIL import Image


@dataclass(frozen=True, eq=False)
class QuantizedImage:
    """An index for each pixel, and a palette. `quantize` and `load` make these."""

    _result: Candidate

    @property
    def _image(self) -> IndexedImage:
        return self._result.image

    @property
    def indices(self) -> U8Array:
        """H x W uint8, or F x H x W for an animation."""
        return self._image.frames if self._image.animated else self._image.frames[0]

    @property
    def palette(self) -> U8Array:
        """k x 3 uint8 RGB, or k x 4 RGBA if any entry is not opaque."""
        return self._image.palette

    @property
    def report(self) -> Report:
        """The figures that `kmquant compress --json` prints, with `note` and `lossless`."""
        result = self._result
        return result.figures | {
            "note": "; ".join(result.notes) or None,
            "lossless": result.lossless,
        }

    def to_array(self) -> U8Array:
        """The pixels: `palette[indices]`."""
        return reindexed(self.indices, np.ascontiguousarray(self.palette))

    def to_bytes(self, format: str | None = None) -> bytes:
        """A whole file in `format`, such as "png"; by default, the one it was designed for."""
        result = self._result
        wanted = result.format if format is None else format_named(format)
        if wanted == result.format:
            return result.data
        if not wanted.animation:
            require_still(len(result.image.frames), f".{wanted.name}")
        return Candidate.of(result.image, wanted, result.request).data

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
            files.write_new(Path(path), self.to_bytes(format), force=True)
        elif isinstance(path, io.TextIOBase) or not hasattr(path, "write"):
            raise UsageError("save needs a path, or a file opened in binary mode")
        else:
            path.write(self.to_bytes(format))

    def to_pil(self) -> "Image.Image":
        """A Pillow image of mode P. An animation has every frame: save it with `save_all=True`.

        Its `info` has the transparency, colour profile and resolution.
        """
        from PIL import Image, PngImagePlugin

        source = self._image
        if source.animated:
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
        return f"<QuantizedImage of shape {self.indices.shape} in {len(self.palette)} colours>"
