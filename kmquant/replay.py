"""Frames that can be gone through again without all being held."""

from collections.abc import Callable, Iterable, Iterator
from typing import Generic, TypeVar

T = TypeVar("T")


class Replay(Generic[T]):
    """What `make` yields, made afresh for each pass."""

    def __init__(
        self, make: Callable[[], Iterable[T]], size: Callable[[T], int] | None = None, room: int = 0
    ) -> None:
        """After one whole pass the items are held instead, if their `size`s are within `room`."""
        self._make = make
        self._size = size
        self._room = room

    def __iter__(self) -> Iterator[T]:
        size = self._size
        total = 0
        kept = list[T]()
        for item in self._make():
            if size and (total := total + size(item)) > self._room:
                size = self._size = None
                kept.clear()
            elif size:
                kept.append(item)
            yield item
        if size:
            self._make = lambda: kept
            self._size = None
