"""Feeds jobs to workers within bounds on count and memory, and yields results in input order.

A job is a pure function of bytes that are already read. Only this process touches files, so a
worker that dies can leave nothing behind, and needs no shared disk.
"""

import pickle
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

from kmquant import progress
from kmquant.batch.records import Look, Record
from kmquant.errors import Skipped, TargetError, Unsupported, cause
from kmquant.spool import Data

Item = TypeVar("Item")
Result = TypeVar("Result")
Work = Callable[[], object]

_RESULTS_HELD = 32  # for each slot, while an earlier job is still running
_REMEMBERED_BYTES = 32 << 20  # of results, for later files with the same contents
_OUTCOME_BYTES = 20_000  # what a report may add to a result


class Job(NamedTuple):
    function: Callable[[Any], object]  # must pickle
    source: Data
    memory: int

    def run(self) -> object:
        return self.function(self.source)

    def fingerprint(self) -> bytes | None:
        """Equal for jobs that would give the same outcome; None for a source that is on disk."""
        import hashlib

        if not isinstance(self.source, bytes):
            return None
        return (
            hashlib.sha256(pickle.dumps(self.function)).digest()
            + hashlib.sha256(self.source).digest()
        )


class Made(NamedTuple):
    """A whole file, and the report on it."""

    data: Data
    report: Record
    kept: str | None = None  # why this is the source, handed on, and not a result
    look: Look | None = None
    log: tuple[str, ...] = ()  # a line for each candidate
    unstripped: str | None = None  # why it has a picture under alpha 0 that was to go

    @property
    def weight(self) -> int:
        """About how many bytes it holds."""
        return len(self.data) + _OUTCOME_BYTES + (self.look.weight if self.look else 0)


class Failure(NamedTuple):
    reason: str
    off_target: bool = False  # the input is sound, and in place is just left alone
    log: tuple[str, ...] = ()


def attempt(work: Work) -> Any:
    """What the work returns, or a `Failure`: no one file may stop a run."""
    try:
        return work()
    except Exception as error:
        return Failure(cause(error), isinstance(error, TargetError | Skipped | Unsupported))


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


class _Twins:
    """Lets jobs with equal bytes and settings share one outcome."""

    def __init__(self) -> None:
        self._waiting: dict[bytes, list[int]] = {}  # tickets, the first of which is running
        self._keys: dict[int, bytes] = {}
        self._done: dict[bytes, Made] = {}  # the oldest first
        self._held = 0

    def known(self, key: bytes | None) -> Made | None:
        return self._done.get(key) if key else None

    def join(self, key: bytes | None, ticket: int) -> bool:
        """Whether a job with this fingerprint is running. If so, `ticket` shares its outcome."""
        if key not in self._waiting:
            return False
        self._waiting[key].append(ticket)
        return True

    def start(self, key: bytes | None, ticket: int) -> None:
        if key:
            self._waiting[key] = [ticket]
            self._keys[ticket] = key

    def finish(self, ticket: int, outcome: object) -> list[int]:
        """The tickets that this outcome is for."""
        if (key := self._keys.pop(ticket, None)) is None:
            return [ticket]
        if isinstance(outcome, Made):
            self._done[key] = outcome
            self._held += outcome.weight
            while self._held > _REMEMBERED_BYTES:
                self._held -= self._done.pop(next(iter(self._done))).weight
        return self._waiting.pop(key)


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
    twins = _Twins()
    key = None
    started = yielded = 0
    progress.start("files", len(items))
    while yielded < len(items):
        while started < min(len(items), yielded + _RESULTS_HELD * workers.slots):
            job = waiting or attempt(lambda: prepare(items[started]))  # noqa: B023
            if job is not waiting:
                key = job.fingerprint() if isinstance(job, Job) and len(items) > 1 else None
            if not isinstance(job, Job) or twins.known(key):
                arrived.append((started, twins.known(key) or job))
            elif not twins.join(key, started):
                is_full = sum(running.values()) + job.memory > workers.memory
                if running and (is_full or len(running) >= workers.slots):
                    waiting = job
                    break
                workers.submit(started, job.run)
                running[started] = job.memory
                twins.start(key, started)
            waiting = job = None
            started += 1
        # Results are written only now, when the workers have their next jobs.
        if not arrived:
            ticket, outcome = workers.collect()
            del running[ticket]
            arrived += [(each, outcome) for each in twins.finish(ticket, outcome)]
            continue
        while arrived:
            ticket, outcome = arrived.pop(0)
            finished[ticket] = finish(items[ticket], outcome)
            progress.step("files")
        while yielded in finished:
            yield finished.pop(yielded)
            yielded += 1
