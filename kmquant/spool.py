"""A file's bytes that may be too many for memory."""

import io
import os
import threading
import weakref
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate
from typing import IO, Any, BinaryIO

#: Anything longer than this waits in a temporary file.
MEMORY_BYTES = 1 << 24
_PIECE_BYTES = 1 << 20


class Spool:
    """Bytes that stay on disk until a slice is asked for. Another process gets plain bytes."""

    def __init__(self, size: int, read: Callable[[int, int], bytes]) -> None:
        """`read` takes a start and a length."""
        self._size = size
        self._read = read

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, part: slice) -> bytes:
        start, stop, _ = part.indices(self._size)
        return self._read(start, stop - start) if stop > start else b""

    def __bytes__(self) -> bytes:
        return self[:]

    def __reduce__(self) -> tuple[type[bytes], tuple[bytes]]:
        return bytes, (self[:],)


Data = bytes | Spool


def spooled(write: Callable[[IO[bytes]], object]) -> Data:
    """What `write` puts into the seekable file that it is given."""
    import tempfile

    file = tempfile.SpooledTemporaryFile(MEMORY_BYTES)  # noqa: SIM115
    lock = threading.Lock()

    def read(start: int, size: int) -> bytes:
        with lock:
            file.seek(start)
            return file.read(size)

    weakref.finalize(read, file.close)
    write(file)
    size = file.seek(0, io.SEEK_END)
    return Spool(size, read) if size > MEMORY_BYTES else read(0, size)


def of_stream(stream: IO[bytes]) -> Data:
    """The rest of a stream."""
    start = stream.read(MEMORY_BYTES)
    if len(start) < MEMORY_BYTES:
        return start

    def copy(out: IO[bytes]) -> None:
        out.write(start)
        for piece in iter(partial(stream.read, _PIECE_BYTES), b""):
            out.write(piece)

    return spooled(copy)


def of_files(paths: Sequence[str]) -> tuple[Spool, list[int]]:
    """Some files, one after another, and their sizes."""
    sizes = [os.path.getsize(path) for path in paths]
    starts = [0, *accumulate(sizes)]

    def read(start: int, size: int) -> bytes:
        parts = []
        number = bisect_right(starts, start) - 1
        while starts[number] < start + size:
            with open(paths[number], "rb") as file:
                skipped = max(start - starts[number], 0)
                file.seek(skipped)
                parts.append(file.read(min(start + size - starts[number], sizes[number]) - skipped))
            number += 1
        return b"".join(parts)

    return Spool(starts[-1], read), sizes


def pieces(data: Data) -> Iterator[bytes]:
    """The bytes in order, a few at a time if they are not in memory."""
    if isinstance(data, bytes):
        return iter([data])
    return (data[start : start + _PIECE_BYTES] for start in range(0, len(data), _PIECE_BYTES))


class _Reader(io.RawIOBase):
    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self._at = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = max((0, self._at, len(self._spool))[whence] + offset, 0)
        return self._at

    def readinto(self, buffer: Any) -> int:
        part = self._spool[self._at : self._at + len(buffer)]
        buffer[: len(part)] = part
        self._at += len(part)
        return len(part)


def opened(data: Data) -> BinaryIO:
    """The bytes as a seekable file."""
    if isinstance(data, bytes):
        return io.BytesIO(data)
    return io.BufferedReader(_Reader(data), _PIECE_BYTES)
