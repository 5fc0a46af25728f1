"""Reads MP4, MOV, WebM, MKV and AVI with OpenCV.

FFmpeg, inside it, is handed an open stream that starts as one of those containers, and never a
name. So it has no playlist to follow, and no device or address to open.
"""

import io
import math
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from typing import BinaryIO

import cv2
import numpy as np

from kmquant.formats.decoded import Decoded, Frame
from kmquant.formats.header import Header, check_size, damaged, unsupported
from kmquant.model import Tags, U8Array
from kmquant.settings import Settings

_THREADS = 2  # each holds frames of its own
_USUAL_RATE = 25.0
_NO_VIDEO = "it has no video that can be decoded"
# A recording may end on a frame that is held. Any less than this is only sound that runs on.
_SOUND_OVERHANG = Fraction(1, 4)
_JITTER = Fraction(1, 500)  # of times that are stated in milliseconds
_SEGMENT = b"\x18\x53\x80\x67"  # Matroska's outermost element after its header


def _boxes(stream: BinaryIO, at: int, end: int) -> Iterator[tuple[bytes, int, int]]:
    """The name of each MP4 box in a row, and where its contents start and end."""
    while at < end:
        stream.seek(at)
        box = stream.read(16)
        long = box.startswith(b"\0\0\0\1")
        length = int.from_bytes(box[8:] if long else box[:4])
        if length < 8 or not box[4:8].isalnum():
            return
        yield box[4:8], at + (16 if long else 8), at + length
        at += length


def _stated_size(stream: BinaryIO, kind: str, size: int) -> int:
    """How long the container says that the file is; 0 if it was written to a pipe, and cannot."""
    stream.seek(0)
    head = stream.read(256)
    if kind == "AVI":
        stated = int.from_bytes(head[4:8], "little")
        return 0 if stated == 0xFFFFFFFF else stated + 8
    if kind == "Matroska":
        field = head.partition(_SEGMENT)[2]
        width = 9 - int.from_bytes(field[:1]).bit_length()  # the first set bit says how wide
        stated = int.from_bytes(field[:width]) & (unknown := (1 << 7 * width) - 1)
        return 0 if stated == unknown else len(head) - len(field) + width + stated
    return max((end for _, _, end in _boxes(stream, 0, size)), default=0)


def _stated_seconds(stream: BinaryIO) -> Fraction:
    """How long an MP4 or MOV file says that it plays; 0 if it does not say."""
    for name, start, end in _boxes(stream, 0, stream.seek(0, io.SEEK_END)):
        for inner, at, _ in _boxes(stream, start, end) if name == b"moov" else ():
            if inner == b"mvhd":
                stream.seek(at)
                fields = stream.read(32).ljust(32, b"\0")
                per_second, ticks = struct.unpack_from(">20xIQ" if fields[0] else ">12xII", fields)
                known = per_second and ticks not in (2**32 - 1, 2**64 - 1)
                return Fraction(ticks, per_second) if known else Fraction(0)
    return Fraction(0)


@contextmanager
def _opened(stream: BinaryIO, kind: str) -> Iterator[cv2.VideoCapture]:
    stream.seek(0)
    options = [cv2.CAP_PROP_N_THREADS, _THREADS]
    capture = cv2.VideoCapture(stream, cv2.CAP_FFMPEG, options)  # type: ignore[call-overload]
    try:
        if not capture.isOpened():
            raise unsupported(kind, _NO_VIDEO)
        yield capture
    finally:
        capture.release()


def _rate(capture: cv2.VideoCapture) -> Fraction:
    rate = capture.get(cv2.CAP_PROP_FPS)
    return Fraction(rate if 0 < rate < math.inf else _USUAL_RATE).limit_denominator(1001)


def _shown_size(capture: cv2.VideoCapture) -> tuple[int, int]:
    """The upright width and height, in square pixels."""
    width, height = capture.get(cv2.CAP_PROP_FRAME_WIDTH), capture.get(cv2.CAP_PROP_FRAME_HEIGHT)
    wide, high = capture.get(cv2.CAP_PROP_SAR_NUM), capture.get(cv2.CAP_PROP_SAR_DEN)
    stretch = wide / high if min(wide, high) > 0 else 1
    if capture.get(cv2.CAP_PROP_ORIENTATION_META) % 180 == 90:
        return int(width), math.ceil(height * stretch - 0.5)
    return math.ceil(width * stretch - 0.5), int(height)


def probe(stream: BinaryIO, kind: str, settings: Settings) -> Header:
    """The frames are counted without being decoded, since containers only estimate them."""
    size, count = stream.seek(0, io.SEEK_END), 0
    if _stated_size(stream, kind, size) > size:
        raise damaged(kind, "it ends too soon")
    with _opened(stream, kind) as capture:
        width, height = _shown_size(capture)
        capture.set(cv2.CAP_PROP_FORMAT, -1)
        while not (count and settings.first_frame) and capture.grab():
            check_size(width, height, count := count + 1, settings.max_pixels)
    if not count:
        raise unsupported(kind, _NO_VIDEO)
    return Header(kind, width, height, count)


def _pixels(bgr: U8Array, header: Header) -> U8Array:
    rgb, size = cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB), (header.width, header.height)
    if rgb.shape[1::-1] != size:
        rgb = cv2.resize(rgb, size, interpolation=cv2.INTER_CUBIC)
    return np.asarray(rgb, np.uint8)


def _frames(stream: BinaryIO, header: Header) -> Iterator[Frame]:
    """Each frame shows until the next one's time, so the rate may vary."""
    end = _stated_seconds(stream) if header.kind == "MP4" else None
    with _opened(stream, header.kind) as capture:
        usual, held, since = 1 / _rate(capture), None, Fraction(0)
        if end is None:  # in the other containers, the count is worked out from the length
            end = int(capture.get(cv2.CAP_PROP_FRAME_COUNT)) * usual
        briefest = None
        while (found := capture.read())[0]:
            time = Fraction(capture.get(cv2.CAP_PROP_POS_MSEC) / 1000).limit_denominator(90_000)
            if held is not None:
                time = time if time > since else since + usual  # an AVI's last frames have none
                briefest = min(briefest or time - since, time - since)
                yield Frame(held, time - since)
            held, since = _pixels(np.asarray(found[1], np.uint8), header), time
        # OpenCV stops alike at the end and at a frame that it cannot decode.
        if any(capture.grab() for _ in range(header.frames)):
            raise damaged(header.kind, "a frame cannot be decoded")
        if held is None:
            raise unsupported(header.kind, _NO_VIDEO)
        usual = max(usual, briefest or usual)  # a browser's recording claims 1000 frames a second
        left = end - since
        stated = 0 < left < usual - _JITTER or left > usual + _SOUND_OVERHANG
        yield Frame(held, left if stated else usual)


def decode_stream(stream: BinaryIO, header: Header) -> Decoded:
    """The frames of a seekable file, which stays open while they are read. They loop for ever."""
    return Decoded(_frames(stream, header), Tags(), plays=0)
