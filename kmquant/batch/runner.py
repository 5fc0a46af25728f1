"""Feeds jobs to workers within bounds on count and memory, and yields results in input order.

A job is a pure function of bytes that are already read. Only this process touches files, so a
worker that dies can leave nothing behind, and needs no shared disk.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

from kmquant.batch.records import Look, Record
from kmquant.errors import Skipped, TargetError, cause
from kmquant.spool import Data

Item = TypeVar("Item")
Result = TypeVar("Result")
Work = Callable[[], object]

_RESULTS_HELD = 8  # for each slot, while an earlier job is still running


class Job(NamedTuple):
    function: Callable[[Any], object]  # must pickle
    source: Data
    memory: int

    def run(self) -> object:
        return self.function(self.source)


class Made(NamedTuple):
    """A whole file, and the report on it."""

    data: Data
    report: Record
    kept: str | None = None  # why this is the source, handed on, and not a result
    look: Look | None = None


class Failure(NamedTuple):
    reason: str
    off_target: bool = False  # the input is sound, and may stand in for a result


def attempt(work: Work) -> Any:
    """What the work returns, or a `Failure`: no one file may stop a run."""
    try:
        return work()
    except Exception as error:
        return Failure(cause(error), isinstance(error, TargetError | Skipped))


class Workers(Protocol):
    @property
    def slots(self) -> int:
        """How many jobs may be in flight."""

    @property
    def memory(self) -> int:
        """The bytes that they may need together."""

    def submit(self, ticket: int, work: Work) -> None: ...

    def collect(self) -> tuple[int, object]:
        """Wait for any one job, and return its ticket and what `attempt` made of it."""

    def close(self) -> None: ...


def run(
    workers: Workers,
    items: Sequence[Item],
    prepare: Callable[[Item], object],
    finish: Callable[[Item, Any], Result],
) -> Iterator[Result]:
    """`prepare` makes each item a `Job`, or its outcome at once; `finish` takes each outcome."""
    running: dict[int, int] = {}  # memory, by ticket
    finished: dict[int, Result] = {}
    arrived: list[tuple[int, object]] = []
    waiting: Job | None = None
    started = yielded = 0
    while yielded < len(items):
        while started < min(len(items), yielded + _RESULTS_HELD * workers.slots):
            job = waiting or attempt(lambda: prepare(items[started]))  # noqa: B023
            if not isinstance(job, Job):
                arrived.append((started, job))
            elif running and (
                len(running) >= workers.slots or sum(running.values()) + job.memory > workers.memory
            ):
                waiting = job
                break
            else:
                workers.submit(started, job.run)
                running[started] = job.memory
            waiting = job = None
            started += 1
        # Results are written only now, when the workers have their next jobs.
        if not arrived:
            arrived.append(workers.collect())
            del running[arrived[0][0]]
            continue
        while arrived:
            ticket, outcome = arrived.pop(0)
            finished[ticket] = finish(items[ticket], outcome)
        while yielded in finished:
            yield finished.pop(yielded)
            yielded += 1
