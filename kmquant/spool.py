"""A file's bytes that may be too many for memory."""

import io
import weakref
from collections.abc import Callable, Iterator
from typing import IO

#: Anything longer than this waits in a temporary file.
MEMORY_BYTES = 1 << 24
_PIECE_BYTES = 1 << 20


class Spool:
    """Bytes in a temporary file, which goes when this does. Another process gets plain bytes."""

    def __init__(self, file: IO[bytes]) -> None:
        import threading

        self._file, self._size, self._lock = file, file.seek(0, io.SEEK_END), threading.Lock()
        weakref.finalize(self, file.close)

    def __len__(self) -> int:
        return self._size

    def read(self, start: int, size: int) -> bytes:
        """At most `size` bytes from `start` on."""
        with self._lock:
            self._file.seek(start)
            return self._file.read(size)

    def __bytes__(self) -> bytes:
        return self.read(0, self._size)

    def __reduce__(self) -> tuple[type[bytes], tuple[bytes]]:
        return bytes, (bytes(self),)


Data = bytes | Spool


def spooled(write: Callable[[IO[bytes]], object]) -> Data:
    """What `write` puts into the seekable file that it is given."""
    import tempfile

    spool = tempfile.SpooledTemporaryFile(MEMORY_BYTES)  # noqa: SIM115 - the Spool closes it
    try:
        write(spool)
    finally:
        data = Spool(spool)
    return data if len(data) > MEMORY_BYTES else bytes(data)


def pieces(data: Data) -> Iterator[bytes]:
    """The bytes in order, a few at a time if they are not in memory."""
    if isinstance(data, Spool):
        return (data.read(start, _PIECE_BYTES) for start in range(0, len(data), _PIECE_BYTES))
    return iter([data])
