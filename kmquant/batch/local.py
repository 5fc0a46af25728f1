"""Workers on this machine."""

import signal
import sys
import threading
from typing import TYPE_CHECKING

from kmquant import machine
from kmquant.batch.runner import Failure, Work, attempt

if TYPE_CHECKING:
    from multiprocessing.connection import Connection
    from multiprocessing.process import BaseProcess

_WORKER_MEMORY = 64 << 20  # before it has an image


class OneThread:
    """For a single input. The main thread only waits, so Ctrl-C never waits for a decoder."""

    slots = 1
    memory = 0

    def __init__(self, threads: int | None) -> None:
        machine.limit_threads(threads)
        self._results: list[tuple[int, object]] = []

    def submit(self, ticket: int, work: Work) -> None:
        self._thread = threading.Thread(
            target=lambda: self._results.append((ticket, attempt(work))), daemon=True
        )
        self._thread.start()

    def collect(self) -> tuple[int, object]:
        while self._thread.is_alive():
            self._thread.join(0.1)  # on Windows, Ctrl-C cannot break into a wait
        return self._results.pop()

    def close(self) -> None:
        machine.limit_threads(None)


def _serve(pipe: "Connection", inherited: list["Connection"], threads: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    for other in inherited:  # or the parent's death would not close our pipe
        other.close()
    machine.limit_threads(threads)
    try:
        while True:
            pipe.send(attempt(pipe.recv()))
    except (EOFError, OSError, MemoryError):
        return


class Processes:
    """Each has one job at a time, so a death is pinned on one file and the rest go on."""

    def __init__(self, count: int, threads: int) -> None:
        import multiprocessing

        available = machine.memory()
        self.slots = max(min(count, available // (2 * _WORKER_MEMORY)), 1)
        self.memory = available - (self.slots + 1) * _WORKER_MEMORY
        # A fork starts with NumPy and OpenCV loaded; macOS cannot fork safely.
        self._context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        self._threads = threads
        self._processes: dict[Connection, BaseProcess] = {}
        self._busy: dict[Connection, int] = {}

    def _idle(self) -> "Connection":
        for pipe, process in list(self._processes.items()):
            if pipe not in self._busy:
                if process.is_alive():
                    return pipe
                self._bury(pipe)
        ours, theirs = self._context.Pipe()
        arguments = (theirs, [ours, *self._processes], self._threads)
        process = self._context.Process(target=_serve, args=arguments, daemon=True)  # type: ignore[attr-defined]
        process.start()
        self._processes[ours] = process
        theirs.close()
        return ours

    def _bury(self, pipe: "Connection") -> int | None:
        process = self._processes.pop(pipe)
        process.kill()
        process.join()
        pipe.close()
        return process.exitcode

    def submit(self, ticket: int, work: Work) -> None:
        pipe = self._idle()
        self._busy[pipe] = ticket
        try:
            pipe.send(work)
        except (OSError, MemoryError):  # `collect` will find it dead
            self._processes[pipe].kill()

    def collect(self) -> tuple[int, object]:
        from multiprocessing.connection import wait

        ready = wait(list(self._busy))
        pipe = next(pipe for pipe in self._busy if pipe in ready)
        ticket = self._busy.pop(pipe)
        try:
            return ticket, pipe.recv()
        except (EOFError, OSError):
            code = self._bury(pipe) or 0
            how = signal.strsignal(-code) if code < 0 else f"exit code {code}"
            return ticket, Failure(f"the worker died ({how})")

    def close(self) -> None:
        for pipe in list(self._processes):
            self._bury(pipe)
