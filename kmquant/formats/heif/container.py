"""What the boxes of an AVIF or HEIC file say that its decoders do not pass on."""

import math
import struct
from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction

from kmquant.formats.boxes import within

#: The bytes that come before the boxes within a box.
_PREAMBLE = {b"meta": 4, b"iref": 4, b"stsd": 8, b"av01": 78}
Box = tuple[bytes, memoryview]


def _boxes(data: memoryview) -> Iterator[Box]:
    return ((name, data[start:end]) for name, start, end in within(data))


def _find(data: memoryview, path: bytes) -> Iterator[memoryview]:
    """The content of every box at a path such as `meta/iprp`."""
    wanted, _, rest = path.partition(b"/")
    for name, body in _boxes(data):
        if name == wanted:
            inner = body[_PREAMBLE.get(name, 0) :]
            yield from _find(inner, rest) if rest else [inner]


class Container:
    """The properties of a file's main picture: its primary item, or an AVIF's animation."""

    def __init__(self, data: bytes) -> None:
        self._file = file = memoryview(data)
        listed = [box for body in _find(file, b"meta/iprp/ipco") for box in _boxes(body)]
        self._items: dict[int, list[Box]] = defaultdict(list)
        for table in _find(file, b"meta/iprp/ipma"):
            at = 8
            id_size = 4 if table[0] else 2
            index_size = 1 + table[3] % 2
            for _ in range(int.from_bytes(table[4:8])):
                item = int.from_bytes(table[at : at + id_size])
                count = table[at + id_size]
                at += id_size + 1
                for _ in range(count):  # from 1, and the top bit marks a property as essential
                    index = int.from_bytes(table[at : at + index_size]) % (1 << 8 * index_size - 1)
                    self._items[item] += listed[index - 1 : index]
                    at += index_size
        self._primary = int.from_bytes(next(_find(file, b"meta/pitm"), file[:0])[4:])
        track = next(_find(file, b"moov/trak/mdia/minf/stbl/stsd/av01"), None)
        is_track = track is not None and data[8:12] != b"avif"
        self._properties = list(_boxes(track)) if track and is_track else self._items[self._primary]

    def coded_sizes(self) -> Iterator[tuple[int, int, int]]:
        """The width, height and number of what is decoded: the uncropped picture, and its tiles."""
        parts = {self._primary: 1}
        for name, body in (box for meta in _find(self._file, b"meta") for box in _boxes(meta)):
            size = 4 if name == b"iref" and body[0] else 2
            for link in _find(body[4:], b"dimg") if name == b"iref" else ():
                if int.from_bytes(link[:size]) == self._primary:
                    tiles = [
                        int.from_bytes(link[at : at + size])
                        for at in range(size + 2, len(link), size)
                    ]
                    parts |= dict.fromkeys(tiles, len(tiles))
        for item, count in parts.items():
            for name, body in self._items[item]:
                if name == b"ispe":
                    width, height = struct.unpack_from(">II", body, 4)
                    yield width, height, count

    def is_deep(self) -> bool:
        """Whether samples have over 8 bits."""
        return max(dict(self._items[self._primary]).get(b"pixi", b"")[5:], default=8) > 8

    def cicp(self) -> bytes | None:
        """The colour code points, as the data of PNG's cICP chunk."""
        for name, body in self._properties:
            if name == b"colr" and bytes(body[:4]) == b"nclx":
                gamut = body[5]
                transfer = body[7]
                return bytes(
                    [1 if gamut == 2 else gamut, 13 if transfer in (1, 2, 6) else transfer, 0, 1]
                )
        return None

    def crop(self, width: int, height: int) -> tuple[slice, slice] | None:
        """The rows and columns to show of a picture of this size; None if they are invalid."""
        clap = dict(self._properties).get(b"clap")
        if clap is None:
            return slice(0, height), slice(0, width)
        numbers = struct.unpack_from(">4IiIiI", clap)
        if not all(numbers[1::2]):
            return None
        across, down, right, lower = map(Fraction, numbers[::2], numbers[1::2])
        spans = []
        for whole, size, off_centre in ((height, down, lower), (width, across, right)):
            start = math.floor((whole - size) / 2 + off_centre)
            if start < 0 or not start < start + round(size) <= whole:
                return None
            spans.append(slice(start, start + round(size)))
        return spans[0], spans[1]

    def plays(self) -> int:
        """How often an animation plays; 0 is for ever, as browsers take one with no edit list."""
        for track in _find(self._file, b"moov/trak"):
            for edits, header in zip(
                _find(track, b"edts/elst"), _find(track, b"tkhd"), strict=False
            ):
                if not edits[3] & 1:  # the flag for repeating
                    return 1
                once = int.from_bytes(edits[8:16] if edits[0] else edits[8:12])
                whole = int.from_bytes(header[28:36] if header[0] else header[20:24], signed=True)
                plays = -(-whole // once) if once else 0
                return plays if 0 < plays < 1 << 31 else 0
        return 0
