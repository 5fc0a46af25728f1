"""Workers on a Dask cluster. The scheduler runs a lost worker's jobs again elsewhere."""

import logging
import pickle
import time
from collections.abc import Callable
from typing import Any

from distributed import Client, KilledWorker, wait

import kmquant
from kmquant import machine
from kmquant.batch.runner import Failure, Work
from kmquant.errors import KmquantError, cause

_CONNECT_SECONDS = 5
_NO_WORKER_SECONDS = 60
_POLL_SECONDS = 2


def _remote(version: str) -> Callable[[bytes | None], Any]:
    """A closure pickles by value, so it still runs where kmquant differs or is absent."""

    def run(job: bytes | None) -> Any:
        try:
            from kmquant import __version__ as found
        except ImportError:
            return "a Dask worker does not have kmquant installed"
        if found != version:
            return f"a Dask worker has kmquant version {found}, and this is {version}"
        if job is None:
            return None
        from kmquant.batch.runner import attempt
        from kmquant.machine import limit_threads

        limit_threads(1)  # Dask already runs a job on each core
        return pickle.dumps(attempt(pickle.loads(job)))

    return run


class Cluster:
    def __init__(self, address: str, jobs: int | None) -> None:
        logging.disable(logging.CRITICAL)  # Dask logs tracebacks for what we report in a line
        self._address = address
        self._run = _remote(kmquant.__version__)
        self._tickets: dict[Any, int] = {}
        try:
            self._client: Any = Client(address, timeout=_CONNECT_SECONDS)  # type: ignore[no-untyped-call]
        except Exception as error:
            raise KmquantError(f"cannot reach the Dask scheduler at {address}") from error
        self._last_seen = time.monotonic()
        try:
            while not self._threads():
                time.sleep(0.2)
            for problem in self._client.run(self._run, None, on_error="ignore").values():
                if problem:
                    raise KmquantError(problem)
        except BaseException:
            self.close()
            raise
        self._jobs = jobs
        self.slots = jobs or 2 * max(self._threads(), 1)
        self.memory = machine.memory()

    def _threads(self) -> int:
        """The cluster's threads now. Raises if it is gone, or has long had none."""
        try:
            threads = (
                sum(self._client.nthreads().values()) if self._client.status == "running" else None
            )
        except Exception:
            threads = None
        if threads is None:
            raise KmquantError(f"lost the Dask scheduler at {self._address}")
        if threads:
            self._last_seen = time.monotonic()
        elif time.monotonic() - self._last_seen > _NO_WORKER_SECONDS:
            raise KmquantError(f"the Dask scheduler at {self._address} has no workers")
        return int(threads)

    def submit(self, ticket: int, work: Work) -> None:
        # The bytes travel inside the task, not scattered, so that no worker holds the only copy.
        self._last_seen = time.monotonic()
        if self._client.status != "running":
            self._threads()
        self._tickets[self._client.submit(self._run, pickle.dumps(work), pure=False)] = ticket

    def collect(self) -> tuple[int, object]:
        while True:
            try:
                future = wait(list(self._tickets), _POLL_SECONDS, "FIRST_COMPLETED").done.pop()  # type: ignore[no-untyped-call]
                answer = future.result(_POLL_SECONDS)
            except TimeoutError:
                self.slots = self._jobs or 2 * max(self._threads(), 1)
                self._threads()
                continue
            except KilledWorker:
                return self._tickets.pop(future), Failure("every Dask worker that tried it died")
            except BaseException as error:
                if isinstance(error, KeyboardInterrupt | SystemExit):
                    raise
                self._threads()
                raise KmquantError(f"the Dask cluster failed: {cause(error)}") from error
            if isinstance(answer, str):  # from a worker that joined later
                raise KmquantError(answer)
            return self._tickets.pop(future), pickle.loads(answer)

    def close(self) -> None:
        self._tickets.clear()
        try:
            self._client.close(timeout=_POLL_SECONDS)
        except Exception:  # it is already gone
            return
