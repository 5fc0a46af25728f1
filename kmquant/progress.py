"""Where a long job has got to. The pipeline notes it, and a terminal's status line reads it."""

from collections import Counter

#: How many of each kind of thing have been done, and of how many if that is known.
done: Counter[str] = Counter()
totals: dict[str, int] = {}


def start(kind: str, total: int) -> None:
    done[kind] = 0
    totals[kind] = total


def step(kind: str) -> None:
    done[kind] += 1
