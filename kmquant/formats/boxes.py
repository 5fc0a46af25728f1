"""The container of AVIF and HEIC: boxes, which may hold boxes."""

from collections.abc import Iterator


def within(data: memoryview) -> Iterator[tuple[bytes, int, int]]:
    """The name of each box in a row, and where it says that its contents start and end.

    A damaged box may end before it starts, or after the data does.
    """
    at = 0
    while at < len(data):
        head = bytes(data[at : at + 16])
        size = int.from_bytes(head[:4])
        start = at + 8
        if size == 1:  # the true size follows, in 64 bits
            size = int.from_bytes(head[8:])
            start = at + 16
        stop = at + size if size else len(data)
        yield head[4:8], start, stop
        at = max(start, stop)
