"""Checks that a JPEG holds every pixel, and rebuilds it from what a decoder needs.

libjpeg makes up missing pixels, and tells of that and of harmless quirks alike only by printing
the first of them. The rebuilt stream has neither, so it prints nothing.
"""

import io
import re
import struct
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from kmquant.errors import KmquantError
from kmquant.formats.header import damaged, unsupported
from kmquant.kernels import jpeg as kernel

_HUFFMAN = 0xC4
_CONDITIONING = 0xCC
_END = 0xD9
_SCAN = 0xDA
_QUANTIZATION = 0xDB
_RESTARTS = 0xDD
JFIF = 0xE0
EXIF = 0xE1
ICC = 0xE2
ADOBE = 0xEE
PROFILE_PREFIX = b"ICC_PROFILE\0"
_FRAMES = set(range(0xC0, 0xD0)) - {_HUFFMAN, 0xC8, _CONDITIONING}
_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd9-\xfe]")  # restart markers lie within scans
_MAX_SIDE = 65500
_MAX_SCANS = 500
_UNSENT = -1
_MISSING = "part of the picture is missing"


class FrameHeader(NamedTuple):
    """A JPEG's size and coding process."""

    width: int
    height: int
    sampling: dict[int, tuple[int, int]]  # across and down, by the component's place
    names: bytes  # what scans call each component
    progressive: bool
    arithmetic: bool

    def units(self, components: list[int]) -> int:
        """How many units (MCUs) a scan of these components has."""
        across, down = self.sampling[components[0]] if len(components) == 1 else (1, 1)
        most_across, most_down = map(max, zip(*self.sampling.values(), strict=True))
        return int(
            -self.width * across // (8 * most_across) * (-self.height * down // (8 * most_down))
        )


class Checked(NamedTuple):
    """A JPEG with every pixel there."""

    stream: bytes  # with no metadata and no quirks
    frame: FrameHeader
    metadata: list[tuple[int, bytes]]  # the marker and content of each application segment
    notes: tuple[str, ...]
    coded: list[bytes | memoryview]  # the tables and scans in `stream`
    end: int  # of the last block in the file; a little early if its scan has spare bytes within


def segment(marker: int, body: bytes) -> bytes:
    return struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body


class _Segments:
    """Iterates over markers and their content. Whoever reads a scan moves `at` past it."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.at = 2
        self.strays = False  # whether any bytes belong to no segment
        self.closed = False  # whether the closing marker was reached

    def __iter__(self) -> Iterator[tuple[int, bytes]]:
        while found := _MARKER.search(self.data, self.at):
            self.strays |= bool(self.data[self.at : found.start()].strip(b"\xff"))
            marker = found[0][1]
            start = found.end()
            self.closed = marker == _END
            self.at = start + max(int.from_bytes(self.data[start : start + 2]), 2)
            if self.closed or self.at > len(self.data):
                return
            yield marker, self.data[start + 2 : self.at]


def _frame_header(marker: int, body: bytes) -> FrameHeader:
    precision, height, width, count = struct.unpack_from(">BHHB", body)
    sampling = dict(enumerate(divmod(factors, 16) for factors in body[7::3]))
    if len(body) != 6 + 3 * count or not {*sum(sampling.values(), ())} <= {1, 2, 3, 4}:
        raise damaged("JPEG", "the frame header is wrong")
    if precision != 8:
        raise KmquantError(f"{precision}-bit JPEG is not supported")
    for is_beyond_us, what in (
        (marker & 7 > 2, "lossless or hierarchical coding"),
        (count not in (1, 3, 4), f"{count} components"),
        (not height, "the height is given after the picture"),
        (max(width, height) > _MAX_SIDE, f"over {_MAX_SIDE} pixels a side"),
    ):
        if is_beyond_us:
            raise unsupported("JPEG", what)
    return FrameHeader(width, height, sampling, body[6::3], marker & 7 == 2, marker > 0xC8)


def frame_header(data: bytes) -> FrameHeader | None:
    """The frame header of a file that starts with `data`, if it lies within that."""
    return next((_frame_header(*found) for found in _Segments(data) if found[0] in _FRAMES), None)


def _huffman_tables(body: bytes) -> Iterator[tuple[int, bytes]]:
    """Each table in a segment, under a number that is 16 or more for AC coefficients."""
    at = 0
    while at < len(body):
        start = at + 1
        at = at + 17 + sum(body[at + 1 : at + 17])
        yield body[start - 1], body[start:at]


@cache
def _usual_tables() -> dict[int, bytes]:
    """The standard's example tables, which video frames leave out and libjpeg writes by default."""
    from PIL import Image

    file = io.BytesIO()
    Image.new("RGB", (1, 1)).save(file, "JPEG")
    sample = file.getvalue()
    bodies = [body for marker, body in _Segments(sample) if marker == _HUFFMAN]
    return dict(_huffman_tables(b"".join(bodies)))


class _Scans:
    """Checks a frame's scans in turn, and tracks what they have sent."""

    def __init__(self, frame: FrameHeader) -> None:
        self.frame = frame
        self.count = 0
        self.notes = list[str]()
        #: For each coefficient of each component, how many of its low bits are yet to come.
        self.lacking = np.full((len(frame.names), 64), _UNSENT)
        self._nonzero = [
            np.zeros(frame.units([c]) if frame.progressive else 0, np.uint64)
            for c in frame.sampling
        ]

    def _components(self, names: bytes) -> list[int]:
        places: list[int] = []
        for name in names:  # some writers give every component the same name
            free = {c for c, own in enumerate(self.frame.names) if own == name} - set(places)
            if not free:
                raise damaged("JPEG", "a scan header is wrong")
            places.append(min(free))
        return places

    def _record(self, components: list[int], first: int, last: int, bits: int) -> None:
        before, after = divmod(bits, 16)
        if (
            not first <= last < 64
            or (first and len(components) > 1)
            or before not in (0, after + 1)
        ):
            raise damaged("JPEG", "a scan header is wrong")
        if (self.lacking[components, first : last + 1] != (before or _UNSENT)).any() or (
            first and self.lacking[components[0], 0] == _UNSENT
        ):
            raise damaged("JPEG", "a scan is missing or repeated")
        self.lacking[components, first : last + 1] = after
        self.count += 1
        if self.count > _MAX_SCANS:
            raise unsupported("JPEG", f"over {_MAX_SCANS} scans")

    def read(
        self, header: bytes, file: _Segments, tables: dict[int, bytes], interval: int
    ) -> list[bytes | memoryview]:
        """The scan with this `header`, rebuilt. Its data is next in `file`."""
        components = self._components(header[1:-3:2])
        band = header[-3:]
        if not self.frame.progressive and band != b"\0\x3f\0":
            self.notes.append("a JPEG scan header has wrong fields, which decoders ignore")
            band = b"\0\x3f\0"
        self._record(components, *band)
        units = self.frame.units(components)
        rebuilt = segment(_SCAN, header[:-3] + band)
        if self.frame.arithmetic:
            return [rebuilt, self._arithmetic(file, -(-units // (interval or units)))]
        codes: list[bytes] = []
        for component, choice in zip(components, header[2:-3:2], strict=True):
            across, down = self.frame.sampling[component] if len(components) > 1 else (1, 1)
            pair = (choice >> 4, 16 + choice % 16)
            codes += [tables.get(n) or _usual_tables().get(n, b"") for n in pair] * across * down
        if len(codes) > 2 * kernel.MAX_BLOCKS:
            raise unsupported("JPEG", "its chroma sampling")
        scan = kernel.JpegScan(
            units, interval or units, len(codes) // 2, *band[:2], band[2] >> 4, file.at
        )
        fault, body = kernel.walk_scan(file.data, scan, codes, self._nonzero[components[0]])
        # A camera that leaves spare bytes does so throughout, and a few look like damage by chance.
        if fault != kernel.WHOLE or 2 * scan.doubtful > scan.spare:
            raise damaged("JPEG", _MISSING if fault == kernel.RAN_OUT else "its pixels are garbled")
        file.at = scan.at
        file.strays |= scan.spare > 0
        return [rebuilt, body]

    def _arithmetic(self, file: _Segments, intervals: int) -> bytes:
        """Any bytes are valid arithmetic code, so only the markers around them can be checked."""
        end = _MARKER.search(file.data, file.at)
        body = file.data[file.at : end.start()] if end else b""
        if not end or len(re.findall(rb"\xff[\xd0-\xd7]", body)) < intervals - 1:
            raise damaged("JPEG", _MISSING)
        self.notes.append("an arithmetic-coded JPEG cannot be checked for damage")
        file.at = end.start()
        return body


def _color_hints(metadata: list[tuple[int, bytes]], components: int) -> Iterator[bytes]:
    """The two segments from which libjpeg tells the colour space, with values that it knows."""
    for marker, body in metadata:
        if marker == JFIF and body.startswith(b"JFIF\0") and len(body) >= 14:
            yield segment(JFIF, b"JFIF\0\1\1\0\0\1\0\1\0\0")
        elif marker == ADOBE and body.startswith(b"Adobe") and len(body) >= 12:
            yield segment(ADOBE, body[:11] + bytes([body[11] and (2 if components == 4 else 1)]))


def check(data: bytes) -> Checked:
    """Refuse the JPEG file `data` unless every pixel is there. Call this within `refusing`."""
    file = _Segments(data)
    scans = None
    interval = 0
    end = 0
    parts: list[bytes | memoryview] = []
    tables: dict[int, bytes] = {}
    metadata: list[tuple[int, bytes]] = []
    for marker, body in file:
        if scans and not scans.lacking.any():
            file.closed = data.find(b"\xff\xd9", file.at) >= 0
            break
        if marker in _FRAMES and not scans:
            scans = _Scans(_frame_header(marker, body))
            parts.append(segment(marker, body))
        elif marker == _SCAN and scans:
            start = file.at
            parts += scans.read(body, file, tables, interval)
            end = start + len(parts[-1])
        elif marker in (_HUFFMAN, _CONDITIONING, _QUANTIZATION, _RESTARTS):
            tables.update(_huffman_tables(body) if marker == _HUFFMAN else ())
            interval = int.from_bytes(body[:2]) if marker == _RESTARTS else interval
            parts.append(segment(marker, body))
        elif marker >= JFIF and not (scans and scans.count):
            metadata.append((marker, body))
    if not scans or _UNSENT in scans.lacking[:, 0] or (scans.lacking.any() and not file.closed):
        raise damaged("JPEG", _MISSING)
    oddities = {
        "the JPEG has spare bytes before a marker": file.strays,
        "the JPEG lacks its closing marker": not file.closed,
        "the progressive JPEG ends before its finest detail": scans.lacking.any(),
    }
    notes = dict.fromkeys(scans.notes + [note for note, found in oddities.items() if found])
    hints = _color_hints(metadata, len(scans.frame.names))
    stream = b"".join([b"\xff\xd8", *hints, *parts, b"\xff\xd9"])
    return Checked(stream, scans.frame, metadata, tuple(notes), parts, end)
