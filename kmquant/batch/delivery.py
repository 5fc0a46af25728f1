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
    from kmquant.batch.cache import Cache, Known
    from kmquant.settings import Settings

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


class Memory(NamedTuple):
    """Remembers what is written and what of, so that a later run knows whether it is current."""

    cache: "Cache"
    settings_for: Callable[[Entry], "Settings"]
    shares_palette: bool = False

    def origin(self, entry: Entry) -> bytes:
        """A hash of the source's contents as they are now, and of what is asked for it."""
        from kmquant.batch.cache import Request, origin_of

        settings = Request(self.settings_for(entry)).spelt_out()
        terms = settings, entry.format, entry.original is not None, self.shares_palette
        return origin_of(entry.source.frames or [entry.source.path], repr(terms))


class NewFiles:
    """Results go to new files, or to standard output."""

    def __init__(
        self,
        make_job: Callable[[Entry], Job],
        inputs: Iterable[str],
        *,
        force: bool,
        skip_existing: bool,
        memory: Memory | None = None,
    ) -> None:
        self._memory = memory
        self._make_job = make_job
        self._inputs = identities(inputs)
        self._force = force
        self._skip_existing = skip_existing
        # These are of the jobs in flight.
        self._read: dict[str, files.Version | None] = {}
        self._origins: dict[str, bytes] = {}

    def _is_output(self, path: str) -> bool:
        return os.path.isfile(path) and files.identity(path) not in self._inputs

    def _up_to_date(self, entry: Entry) -> Skip | None:
        """Times decide only for an output that the cache does not know, as a move keeps them."""
        source = entry.source.path
        outputs = [
            path for path in (entry.output, entry.original) if path and self._is_output(path)
        ]
        if memory := self._memory:
            known = {path: one for path in outputs if (one := memory.cache.output(path, source))}
            for path, one in known.items():
                if one.origin and one.origin == memory.origin(entry):
                    memory.cache.renew_output(one)
                    return Skip("the output is up to date", path)
            if known:
                return None
        newest = max(map(os.path.getmtime, [source, *entry.source.frames]))
        newer = (path for path in outputs if os.path.getmtime(path) >= newest)
        return next((Skip("the output is newer", path) for path in newer), None)

    def prepare(self, entry: Entry) -> Job | Skip:
        source = entry.source.path
        regular = source != STREAM and os.path.isfile(source)
        can_rerun = (regular or entry.source.frames) and entry.output != STREAM
        if self._skip_existing and can_rerun and (skip := self._up_to_date(entry)):
            return skip
        self._read[source] = files.version(source) if regular else None
        job = self._make_job(entry)
        if self._memory and can_rerun:
            self._origins[source] = self._memory.origin(entry)
        return job

    def _known(self, path: str, source: str) -> "Known | None":
        """What is remembered of a plain file that an earlier run made, if nobody has changed it."""
        if self._memory is None or not self._is_output(path) or os.path.islink(path):
            return None
        return self._memory.cache.output(path, source)

    def _is_made_of(self, path: str, source: str) -> bool:
        known = self._known(path, source)
        return known is not None and known.origin is not None

    def _may_renew(self, path: str, source: str) -> bool:
        """Whether it is our output of `source`, or one whose name has passed to `source`.

        The name passes from a.jpg to a.png if a.jpg is gone, or gets another name in this run.
        """
        known = self._known(path, source)
        if known is None or known.origin is not None:
            return known is not None
        stems = {os.path.splitext(one)[0] for one in (known.last_source, os.path.realpath(source))}
        former = files.identity(known.last_source)
        return len(stems) == 1 and (former is None or former in self._inputs)

    def _remove_twin(self, twin: str, source: str) -> bool:
        """Remove what an earlier run made of `source` under its other name, and nothing else."""
        try:
            # A mere copy of the source carries all its metadata, and nothing is lost with it.
            ours = not os.path.islink(twin) and (
                self._is_made_of(twin, source)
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
        origin = self._origins.pop(source, None)
        if isinstance(outcome, Skip):
            return Delivered(record(source, "skipped", **outcome._asdict()))
        if isinstance(outcome, Failure):
            return Delivered(record(source, "failed", reason=outcome.reason), log=outcome.log)
        path = entry.output
        twin = entry.original or entry.output
        path, twin = (twin, path) if outcome.kept else (path, twin)
        report = outcome.report
        try:
            # An output of the old contents would pass for current.
            guard = partial(require_version, source, version if path != STREAM else None)
            force = self._force or (self._skip_existing and self._may_renew(path, source))
            changed = write(path, outcome.data, self._inputs, force=force, guard=guard)
            status = "written" if changed else "unchanged"
            if self._skip_existing and not changed:
                with contextlib.suppress(OSError):
                    os.utime(path)  # or it would stay older than its source, and be made every time
            if self._memory and origin and os.path.isfile(path):
                self._memory.cache.note_output(path, source, origin)
            if path != twin and self._is_output(twin):
                removed = self._remove_twin(twin, source)
                note = f"removed {twin}" if removed else f"left {twin}, which may not be kmquant's"
                report = with_note(report, note)
                changed |= removed
        except KmquantError as error:
            return Delivered(record(source, "failed", reason=str(error)))
        if outcome.kept:
            status = "skipped"
            reason = f"kept the original: {outcome.kept}"
            report = report | {"reason": reason}
        made = record(source, status, report, output=path)
        return Delivered(made, changed, outcome.look, outcome.log, outcome.unstripped)
