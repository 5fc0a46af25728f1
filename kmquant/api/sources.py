"""The things that a caller may hand over as an image."""

import io
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Any, BinaryIO, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from kmquant.errors import UsageError
from kmquant.formats import reading
from kmquant.formats.decoded import Decoded, Frame
from kmquant.formats.header import ARRAY, Header, check_size
from kmquant.formats.span import narrowed, wanted
from kmquant.model import Picture, Tags, frame_time
from kmquant.replay import Replay
from kmquant.settings import Settings

File = str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes]
_ROUNDING = 0.4 / 255  # by which arithmetic may leave a float image outside its range


class Source(NamedTuple):
    """An image, ready for the pipeline."""

    pictures: Iterable[Picture]  # a still, or the frames of an animation
    header: Header
    size: int  # in bytes: of its file, or else of its pixels


@contextmanager
def opened(file: File) -> Iterator[BinaryIO]:
    """A path, a file's content or an open file, as a binary stream. An open file stays open."""
    if isinstance(file, str | os.PathLike):
        with open(file, "rb") as stream:
            yield stream
    elif isinstance(file, bytes | bytearray | memoryview):
        yield io.BytesIO(file)
    elif not hasattr(file, "read") or not isinstance(file.read(0), bytes):
        raise UsageError("a file must be a path, bytes, or a file opened in binary mode")
    else:  # an upload or a response may have nothing but `read`
        yield (
            cast(BinaryIO, file) if isinstance(file, io.BufferedIOBase) else io.BytesIO(file.read())
        )


def _in_levels(image: Any) -> NDArray[Any]:
    """The array of an image, with any fractions from 0 to 1 brought to levels from 0 to 255."""
    try:
        array = np.asarray(image)
    except ValueError:
        raise UsageError("the rows of an image must all have one length") from None
    if array.dtype.kind != "f" or not array.size or not array.ndim:
        return array
    low = float(array.min())
    high = float(array.max())
    if not -_ROUNDING <= low <= high <= 1 + _ROUNDING:
        raise UsageError(
            f"a float image must lie within 0 to 1, and this runs from {low:g} to {high:g}; "
            "divide levels by 255, and clip any overshoot"
        )
    levels = np.multiply(array, 255, dtype=np.float32)
    return np.asarray(np.rint(levels, out=levels), np.uint8)


def _from_array(image: Any, settings: Settings) -> Source:
    array = _in_levels(image)
    frames = array if array.ndim == 4 else np.atleast_3d(array)[None]
    if array.dtype.kind in "iu" and array.dtype != np.uint8 and array.ndim > 1:
        raise UsageError(f"an image of whole numbers must be uint8, not {array.dtype}")
    if array.dtype != np.uint8 or array.ndim not in (2, 3, 4) or not 1 <= frames.shape[3] <= 4:
        raise UsageError(
            "an image must be a file, a Pillow image, or a uint8 or float array: H x W (grey), "
            "H x W x 3 (RGB), H x W x 4 (RGBA), or F x H x W x C for an animation"
        )
    if not array.size:
        raise UsageError("the image has no pixels")
    count, height, width, _ = frames[: 1 if settings.first_frame else None].shape
    if count > 1 and settings.fps is None:
        raise UsageError("an array of frames needs `fps`")
    check_size(width, height, count, settings.max_pixels)
    delay = frame_time(settings.fps or 1)
    decoded = Decoded([Frame(frame, delay) for frame in frames], Tags(), plays=0)
    pictures = Replay(lambda: reading.assemble(decoded, count))
    return Source(
        pictures, Header(ARRAY, width, height, count, fps=settings.fps or 0), array.nbytes
    )


def _trimmed(source: Source, settings: Settings) -> Source:
    """The part of frames in memory that `start` and `end` name."""
    if not settings.is_trimmed:
        return source
    header = narrowed(source.header, source.pictures, settings)
    return Source(Replay(lambda: wanted(source.pictures, header)), header, source.size)


def read(image: Any, settings: Settings) -> Source:
    """The picture in a `File`, a Pillow image or an array, within the limits of `settings`."""
    pillow = sys.modules.get("PIL.Image")  # whoever holds such an image has imported it
    if pillow and isinstance(image, pillow.Image):
        from kmquant.api import pillow_images

        if (data := pillow_images.untouched_file(image)) is None:
            pictures, header = pillow_images.read(image, settings.untrimmed())
            size = sum(picture.frames.nbytes for picture in pictures)
            return _trimmed(Source(pictures, header, size), settings)
        image = data
    if isinstance(image, str | os.PathLike | bytes | bytearray | memoryview) or hasattr(
        image, "read"
    ):
        with opened(image) as stream:
            data, header = reading.load(stream, settings)
        return Source(reading.pictures(data, header), header, len(data))
    return _trimmed(_from_array(image, settings.untrimmed()), settings)
