"""Opening an input, and writing standard output, where `-` may stand for either."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from kmquant.batch.walk import STREAM
from kmquant.errors import KmquantError, UsageError
from kmquant.spool import Data, pieces


@contextmanager
def opened(path: str) -> Iterator[BinaryIO]:
    if path != STREAM:
        with open(path, "rb") as file:
            yield file
    elif sys.stdin is None or sys.stdin.isatty():
        raise KmquantError("nothing is piped to standard input")
    else:
        yield sys.stdin.buffer


def refuse_terminal() -> None:
    if sys.stdout is not None and sys.stdout.isatty():
        raise UsageError("will not write an image to a terminal; redirect it, or use -o FILE")


def write_stdout(data: Data) -> None:
    if sys.stdout is None:
        raise KmquantError("standard output is closed")
    sys.stdout.flush()
    # Past the buffer, where bytes that failed would stay and fail again at the end of the run.
    with open(sys.stdout.fileno(), "wb", buffering=0, closefd=False) as stream:
        for piece in pieces(data):
            view = memoryview(piece)
            while view:  # a write may be partial
                view = view[stream.write(view) :]
