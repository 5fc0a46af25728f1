"""Results as new files: the rules for skipping an input, and for writing what was made of it."""

import contextlib
import os
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from kmquant import files
from kmquant.batch.outputs import Entry
from kmquant.batch.records import Delivered, record, with_note
from kmquant.batch.runner import Failure, Job, Made
from kmquant.batch.streams import write_stdout
from kmquant.batch.walk import STREAM
from kmquant.errors import KmquantError, cause
from kmquant.spool import Data

if TYPE_CHECKING:
    from kmquant.batch.cache import Cache

Identities = set[tuple[int, int] | None]


class Skip(NamedTuple):
    reason: str
    output: str | None = None


class SourceChanged(KmquantError):
    def __init__(self) -> None:
        super().__init__("it changed while it was being compressed")


def require_version(path: str, version: files.Version | None) -> None:
    """Raise if the source at `path` is no longer at `version`; None stands for a stream."""
    try:
        same = version is None or files.version(path) == version
    except FileNotFoundError:
        same = False
    if not same:
        raise SourceChanged


def write(
    path: str, data: Data, inputs: Identities, *, force: bool, guard: files.Guard = lambda: None
) -> bool:
    """Write to a file that is none of `inputs`, or to `-`. Returns False if nothing changed."""
    try:
        if path == STREAM:
            write_stdout(data)
            return True
        if os.path.isfile(path) and files.identity(path) in inputs:
            raise KmquantError("is also an input")
        return files.write_new(path, data, force=force, guard=guard)
    except SourceChanged:
        raise
    except (KmquantError, OSError) as error:
        name = "standard output" if path == STREAM else f"output {path}"
        raise KmquantError(f"{name}: {cause(error)}") from error


def identities(paths: Iterable[str]) -> Identities:
    return {files.identity(0 if path == STREAM else path) for path in paths}


class NewFiles:
    """Results go to new files, or to standard output."""

    def __init__(
        self,
        make_job: Callable[[Entry], Job],
        inputs: Iterable[str],
        *,
        force: bool,
        skip_existing: bool,
        cache: "Cache | None" = None,
    ) -> None:
        """The `cache` remembers what is written, so that a later run knows it for ours."""
        self._cache = cache
        self._make_job, self._inputs = make_job, identities(inputs)
        self._force, self._skip_existing = force, skip_existing
        self._read: dict[str, files.Version | None] = {}  # of jobs in flight

    def _is_output(self, path: str) -> bool:
        return os.path.isfile(path) and files.identity(path) not in self._inputs

    def prepare(self, entry: Entry) -> Job | Skip:
        source = entry.source.path
        regular = source != STREAM and os.path.isfile(source)
        if self._skip_existing and (regular or entry.source.frames) and entry.output != STREAM:
            newest = max(map(os.path.getmtime, [source, *entry.source.frames]))
            for path in filter(None, (entry.output, entry.original)):
                if self._is_output(path) and os.path.getmtime(path) >= newest:
                    if self._cache:
                        self._cache.renew_output(path, source)
                    return Skip("the output is newer", path)
        self._read[source] = files.version(source) if regular else None
        return self._make_job(entry)

    def _is_ours(self, path: str, source: str) -> bool:
        """Whether an earlier run made this file of `source`, and nobody has changed it since."""
        return self._cache is not None and self._is_output(path) and self._cache.made(path, source)

    def _remove_twin(self, twin: str, source: str) -> bool:
        """Remove what an earlier run made of `source` under its other name, and nothing else."""
        try:
            # A mere copy of the source carries all its metadata, and nothing is lost with it.
            ours = not os.path.islink(twin) and (
                self._is_ours(twin, source)
                or (self._force and files.holds(twin, files.read(source)))
            )
            if ours:
                os.unlink(twin)
        except OSError as error:
            raise KmquantError(f"output {twin}: {cause(error)}") from error
        return ours

    def finish(self, entry: Entry, outcome: Made | Failure | Skip) -> Delivered:
        source = entry.source.path
        version = self._read.pop(source, None)
        if isinstance(outcome, Skip):
            return Delivered(record(source, "skipped", **outcome._asdict()))
        if isinstance(outcome, Failure):
            return Delivered(record(source, "failed", reason=outcome.reason), log=outcome.log)
        path, twin = entry.output, entry.original or entry.output
        path, twin = (twin, path) if outcome.kept else (path, twin)
        report = outcome.report
        try:
            # An output of the old contents would be newer than its source, and so pass for current.
            guard = partial(require_version, source, version if path != STREAM else None)
            force = self._force or (self._skip_existing and self._is_ours(path, source))
            changed = write(path, outcome.data, self._inputs, force=force, guard=guard)
            status = "written" if changed else "unchanged"
            if self._skip_existing and not changed:
                with contextlib.suppress(OSError):
                    os.utime(path)  # or it would stay older than its source, and be made every time
            if self._cache and source != STREAM and path != STREAM and os.path.isfile(path):
                self._cache.note_output(path, source)
            if path != twin and self._is_output(twin):
                removed = self._remove_twin(twin, source)
                note = f"removed {twin}" if removed else f"left {twin}, which may not be kmquant's"
                report = with_note(report, note)
                changed |= removed
        except KmquantError as error:
            return Delivered(record(source, "failed", reason=str(error)))
        if outcome.kept:
            status, reason = "skipped", f"kept the original: {outcome.kept}"
            report = report | {"reason": reason}
        return Delivered(
            record(source, status, report, output=path), changed, outcome.look, outcome.log
        )
