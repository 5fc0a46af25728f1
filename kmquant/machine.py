"""The cores and memory that this process may use, and threads over fixed bands of rows."""

import math
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import accumulate
from typing import Protocol, TypeVar, cast

T = TypeVar("T")
R = TypeVar("R")

BAND_PIXELS = 1 << 20
# The numbers of two settings in glibc's malloc.h.
_TRIM_THRESHOLD = -1
_MMAP_THRESHOLD = -3
_MOST_KEPT_BLOCK = 32 << 20
_thread_limit: int | None = None


def _text_of(path: str) -> str:
    with open(path, encoding="utf-8", errors="surrogateescape") as file:
        return file.read()


def _cgroup_numbers(controller: str, *names: str) -> Iterator[list[int]]:
    """The limits that these control files set, in this process's cgroup and those above it."""
    try:
        lines = _text_of("/proc/self/cgroup").splitlines()
    except OSError:
        return
    for _, controllers, path in (line.split(":", 2) for line in lines):
        if controller in controllers.split(","):
            for level in accumulate(f"{name}/" for name in path.rstrip("/").split("/")):
                folder = f"/sys/fs/cgroup/{controller}{level}"
                try:
                    numbers = [int(n) for name in names for n in _text_of(folder + name).split()]
                except (OSError, ValueError):  # no such file, or "max"
                    continue
                if min(numbers) > 0:
                    yield numbers


@cache  # reading the files takes longer than many a round of work on threads
def _core_quotas() -> tuple[int, ...]:
    """The cores that each enclosing container allows."""
    quotas = [
        *_cgroup_numbers("", "cpu.max"),
        *_cgroup_numbers("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us"),
    ]
    return tuple(math.ceil(quota / period) for quota, period in quotas)


def cores() -> int:
    """Cores available, within the affinity mask and any container quota."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([count or 1, *_core_quotas()])


def memory() -> int:
    """Bytes of memory available, within any container limit."""
    try:
        free = int(_text_of("/proc/meminfo").split("MemAvailable:")[1].split()[0]) << 10
    except (OSError, IndexError):
        # This is not Linux, or it is one that does not say, such as WSL 1. Count on half of what
        # is fitted, or on 4 GiB.
        known = hasattr(os, "sysconf")
        free = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2 if known else 4 << 30
    limits = [
        *_cgroup_numbers("", "memory.max"),
        *_cgroup_numbers("memory", "memory.limit_in_bytes"),
    ]
    return min([free, *(limit for (limit,) in limits)])


def keep_freed_memory() -> None:
    """Have glibc keep what one picture frees for the next, so the system need not clear it again.

    That is a twentieth of the work on screenshots. It is only for a process that is our own.
    """
    if sys.platform != "linux":
        return
    import ctypes

    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):  # musl has none
        mallopt(_MMAP_THRESHOLD, _MOST_KEPT_BLOCK)
        mallopt(_TRIM_THRESHOLD, 2 * _MOST_KEPT_BLOCK)


def limit_threads(count: int | None) -> None:
    """Use at most this many threads on one image; None means one a core."""
    global _thread_limit
    _thread_limit = count


def bands(height: int, width: int, pixels: int = BAND_PIXELS) -> list[slice]:
    """Rows in near-equal bands that start on multiples of 8.

    They depend on the size alone, so results do not depend on the number of threads.
    """
    rows = math.ceil(height / math.ceil(height * width / pixels) / 8) * 8
    return [slice(top, min(top + rows, height)) for top in range(0, height, rows)]


class Threads(Protocol):
    """A `map` over one sequence, with its results in order."""

    def __call__(self, work: Callable[[T], R], items: Sequence[T], /) -> Iterator[R]: ...


@contextmanager
def thread_pool(most: int) -> Iterator[Threads]:
    """A `map` on up to `most` threads, for work that comes in many short rounds."""
    count = min(most, _thread_limit or cores()) if most > 1 else 1
    if count == 1:
        yield cast(Threads, map)
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(count) as pool:
        yield pool.map


def in_threads(work: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    """`map(work, items)`, on threads if there are several items."""
    with thread_pool(len(items)) as threads:
        yield from threads(work, items)


def each_band(
    work: Callable[[slice], R], shape: tuple[int, ...], pixels: int = BAND_PIXELS
) -> list[R]:
    """Run `work` on every band of an image of this shape."""
    return list(in_threads(work, bands(shape[0], shape[1], pixels)))
