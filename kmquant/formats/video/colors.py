"""A decoded frame as sRGB.

FFmpeg's scaler only unpacks rare layouts. Its quick conversion to RGB differs between processors,
and its exact ones either turn white into 253 or take longer than decoding does.
"""

import re
from typing import NamedTuple

import av
import numpy as np
from av.video.codeccontext import VideoCodecContext
from av.video.reformatter import ColorRange, Interpolation

from kmquant.color import video
from kmquant.formats.decoding import to_8_bits
from kmquant.formats.header import unsupported
from kmquant.kernels.video import Plane, planes_to_rgb, top_code
from kmquant.model import U8Array

_PLANAR = re.compile(r"(yuv[aj]?4\d\dp|gbra?p|gray)(\d+le)?")
_EXACT = Interpolation.POINT | Interpolation.ACCURATE_RND | Interpolation.BITEXACT
_HD_ROWS = 720
_UNTAGGED = (video.GBR, video.UNSPECIFIED, 3)  # 3 is reserved, and 0 is also a field left empty
_TAGGED_BY_CONTAINER = ("vp8", "vp9")  # the stream has too few bits to say it all


class Colors(NamedTuple):
    """Colour tags, as code points of ITU-T H.273. None is a tag that is missing."""

    matrix: int | None
    primaries: int | None
    transfer: int | None
    full_range: bool | None

    @classmethod
    def of(cls, source: av.VideoFrame | VideoCodecContext) -> "Colors":
        codes = (source.colorspace, source.color_primaries, source.color_trc)
        matrix, primaries, transfer = (None if code in _UNTAGGED else code for code in codes)
        ranges: dict[int, bool] = {ColorRange.MPEG: False, ColorRange.JPEG: True}
        return cls(matrix, primaries, transfer, ranges.get(source.color_range))

    def before(self, other: "Colors") -> "Colors":
        """These tags, and the other's where one is missing."""
        return Colors._make(b if a is None else a for a, b in zip(self, other, strict=True))


def _planes(frame: av.VideoFrame) -> list[Plane]:
    """The planes of a planar frame, without a copy."""
    across, down = (
        (256 // part).bit_length() - 1
        for part in (frame.format.chroma_width(256), frame.format.chroma_height(256))
    )
    planes = []
    for number, plane in enumerate(frame.planes):
        rows = np.asarray(memoryview(plane)).reshape(plane.height, -1)
        planes.append(Plane(rows, across, down) if number in (1, 2) else Plane(rows))
    return planes


def _unpacked(frame: av.VideoFrame) -> list[U8Array]:
    """The red, green, blue and alpha of a frame in any RGB layout, each from 0 to 255."""
    rgba = np.asarray(frame.to_ndarray(format="rgba", interpolation=_EXACT, threads=1))
    channels = [rgba[..., channel].astype(np.uint8) for channel in range(4)]
    # FFmpeg may fill a shallow sample up with zeros, which makes 248 of a white of 5 bits.
    for channel, component in enumerate(frame.format.components if frame.format.is_rgb else ()):
        if component.bits < 8:
            stored = channels[channel] >> 8 - component.bits
            channels[channel] = to_8_bits(stored, (1 << component.bits) - 1)
    return channels


class Converter:
    """Converts the frames of one track. It is made before the decoder changes the track's tags."""

    def __init__(self, context: VideoCodecContext, kind: str, height: int) -> None:
        self._stated = Colors.of(context)
        self._kind = kind
        self._container_wins = context.name in _TAGGED_BY_CONTAINER
        self._is_hd = height >= _HD_ROWS

    def colors(self, frame: av.VideoFrame) -> Colors:
        own = Colors.of(frame)
        return self._stated.before(own) if self._container_wins else own.before(self._stated)

    def _usual_matrix(self, colors: Colors) -> int:
        """The matrix of a video that states none. A full range, stated alone, means JPEG's."""
        is_like_jpeg = colors.full_range and not (colors.primaries or colors.transfer)
        return video.BT709 if self._is_hd and not is_like_jpeg else video.BT601

    def _samples(self, frame: av.VideoFrame, colors: Colors) -> tuple[list[Plane], int, int, bool]:
        """Three or four planes, their bits, their matrix, and whether their range is full."""
        layout = frame.format
        is_rgb = layout.is_rgb or len(layout.components) < 3
        if not _PLANAR.fullmatch(layout.name) or any(p.line_size < 0 for p in frame.planes):
            if is_rgb:
                red, green, blue, alpha = map(Plane, _unpacked(frame))
                return [green, blue, red, alpha], 8, video.GBR, True
            frame = frame.reformat(format="yuva444p16le", interpolation=_EXACT, threads=1)
        planes = _planes(frame)
        bits = frame.format.components[0].bits
        if len(planes) == 1:
            return planes * 3, bits, video.GREY, colors.full_range is not False
        if is_rgb:
            return planes, bits, video.GBR, True
        return planes, bits, colors.matrix or self._usual_matrix(colors), bool(colors.full_range)

    def srgb(self, frame: av.VideoFrame) -> U8Array:
        """H x W x 3 or 4 pixels."""
        colors = self.colors(frame)
        planes, bits, matrix, full_range = self._samples(frame, colors)
        if matrix not in video.MATRICES:
            name = "ICtCp" if matrix == 14 else f"matrix {matrix}"
            raise unsupported(self._kind, f"its colours are coded with {name}")
        light = video.to_srgb(colors.primaries or video.BT709, colors.transfer or video.BT709)
        to_codes = video.to_codes(matrix, full_range, bits, top_code(light))
        return planes_to_rgb(planes, bits, (frame.width, frame.height), to_codes, light)
