"""Reads AVIF through Pillow and HEIC through pillow-heif. The two share a container."""

import io
from typing import Any, BinaryIO

from PIL import Image
from PIL.AvifImagePlugin import AvifImageFile

from kmquant.errors import KmquantError
from kmquant.formats.decoded import Decoded, Frame
from kmquant.formats.decoding import refusing
from kmquant.formats.header import Header, check_decoded_size, check_size
from kmquant.formats.heif.container import Container
from kmquant.formats.orientation import orientation
from kmquant.formats.pillow_samples import frames_of, samples_of
from kmquant.formats.tiff.tags import exif_density
from kmquant.model import Tags
from kmquant.settings import Settings


class _Unlimited:
    """Pillow's AVIF decoder without its limit on pixels, which ours has taken the place of."""

    def __init__(self, decoder: Any) -> None:
        self._decoder = decoder

    def get_frame(self, number: int, limit: int | None = None) -> Any:
        no_limit = () if limit is None else (0,)  # before version 13, it takes none
        return self._decoder.get_frame(number, *no_limit)


def _open_heic(data: bytes) -> Any:
    """The primary image, not yet decoded. libheif crops it and turns it upright."""
    try:
        from pillow_heif import open_heif
    except ImportError:
        raise KmquantError("reading HEIC needs the extra kmquant[heic]") from None
    file = open_heif(io.BytesIO(data))
    return file[file.primary_index]


def probe(stream: BinaryIO, kind: str, settings: Settings) -> Header:
    """The size, after any crop, and the number of frames of the file in `stream`."""
    data = stream.read()
    with refusing(kind):
        container = Container(data)
        for width, height, count in container.coded_sizes():
            check_decoded_size(width, height, count, settings.max_pixels)
        if kind == "HEIC":
            width, height = _open_heic(data).size
            return Header(kind, width, height, deep=container.is_deep())
        image = AvifImageFile(io.BytesIO(data))
        frames = 1 if settings.first_frame else image.n_frames
        check_size(*image.size, frames, settings.max_pixels)
        rows, columns = container.crop(*image.size) or (
            slice(0, image.height),
            slice(0, image.width),
        )
        return Header(
            kind, columns.stop - columns.start, rows.stop - rows.start, frames, container.is_deep()
        )


def _tags(info: dict[Any, Any], container: Container) -> Tags:
    icc = info.get("icc_profile") or None
    return Tags(
        icc=icc, cicp=None if icc else container.cicp(), density=exif_density(info.get("exif"))
    )


def decode(data: bytes, header: Header) -> Decoded:
    """The main picture or the animation in the file `data`."""
    with refusing(header.kind):
        container = Container(data)
        if header.kind == "HEIC":
            heic = _open_heic(data)
            pixels = heic.data  # decoding may correct the size
            still = Image.frombytes(heic.mode, heic.size, pixels, "raw", heic.mode, heic.stride)
            return Decoded([Frame(samples_of(still))], _tags(heic.info, container))
        image = AvifImageFile(io.BytesIO(data))
        image._decoder = _Unlimited(image._decoder)
        crop = container.crop(*image.size)
        is_still = header.frames == 1
        frames = (
            [Frame(samples_of(image))]
            if is_still
            else frames_of("AVIF", image, range(header.frames))
        )
        return Decoded(
            (Frame(samples[crop or ...], delay) for samples, delay in frames),
            _tags(image.info, container),
            orientation(image.info.get("exif")),
            container.plays(),
            () if crop else ("the AVIF's crop is invalid, and was ignored",),
        )
