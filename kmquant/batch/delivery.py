"""What becomes of each input: the rules for skipping it, and for writing its result."""

import os
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from kmquant import files
from kmquant.batch.jobs import image_job, read_image
from kmquant.batch.outputs import Entry
from kmquant.batch.runner import Failure, Job
from kmquant.batch.streams import write_stdout
from kmquant.batch.walk import STREAM, Source
from kmquant.errors import KmquantError, cause
from kmquant.formats.header import HEAD_BYTES, identify
from kmquant.metrics.report import Report
from kmquant.pipeline.run import Output, rewrite
from kmquant.settings import Settings

FIELDS = (
    *("input", "output", "status", "reason", "width", "height", "frames", "pixels", "k", "palette"),
    *(
        "ratio",
        "packed_ratio",
        "input_bytes",
        "output_bytes",
        "wcss",
        "mse",
        "psnr",
        "quality",
        "note",
        "lossless",
    ),
)


class Skip(NamedTuple):
    reason: str
    output: str | None = None


Outcome = Output | Failure | Skip


def record(input: str, status: str, report: Report | None = None, **fields: object) -> Report:
    """A report with every field, null where it does not apply."""
    return dict.fromkeys(FIELDS) | (report or {}) | {"input": input, "status": status} | fields


def write(path: str, data: bytes, inputs: set[tuple[int, int] | None], *, force: bool) -> bool:
    """Write to a file that is none of `inputs`, or to `-`. Returns False if nothing changed."""
    try:
        if path == STREAM:
            write_stdout(data)
            return True
        if os.path.isfile(path) and files.identity(path) in inputs:
            raise KmquantError("is also an input")
        return files.write_new(Path(path), data, force=force)
    except (KmquantError, OSError) as error:
        name = "standard output" if path == STREAM else f"output {path}"
        raise KmquantError(f"{name}: {cause(error)}") from error


def identities(paths: Iterable[str]) -> set[tuple[int, int] | None]:
    return {files.identity(0 if path == STREAM else path) for path in paths}


class NewFiles:
    """Results go to new files, or to standard output."""

    def __init__(
        self,
        make_job: Callable[[Source], Job],
        inputs: Iterable[str],
        *,
        force: bool,
        skip_existing: bool,
        skip_off_target: bool = False,
    ) -> None:
        self._make_job, self._inputs = make_job, identities(inputs)
        self._force, self._skip_existing, self._skip_off_target = (
            force,
            skip_existing,
            skip_off_target,
        )
        self._sources: dict[str, bytes] = {}  # of jobs in flight that may be handed on

    def prepare(self, entry: Entry) -> Job | Skip:
        if self._skip_existing and STREAM not in (entry.source.path, entry.output):
            for path in filter(None, (entry.output, entry.original)):
                made = os.path.isfile(path) and files.identity(path) not in self._inputs
                if made and os.path.getmtime(path) >= os.path.getmtime(entry.source.path):
                    return Skip("the output is newer", path)
        job = self._make_job(entry.source)
        if entry.original:
            self._sources[entry.source.path] = job.source
        return job

    def finish(self, entry: Entry, outcome: Outcome) -> Report:
        path, source = entry.source.path, self._sources.pop(entry.source.path, b"")
        if isinstance(outcome, Skip):
            return record(path, "skipped", reason=outcome.reason, output=outcome.output)
        try:
            if isinstance(outcome, Failure):
                if not (entry.original and outcome.off_target and self._skip_off_target):
                    raise KmquantError(outcome.reason)
                reason = outcome.reason
            elif entry.original and len(outcome.data) > len(source):
                reason = f"the result would be larger ({len(outcome.data):,} bytes)"
            else:
                changed = write(entry.output, outcome.data, self._inputs, force=self._force)
                status = "written" if changed else "unchanged"
                return record(path, status, outcome.report, output=entry.output)
            write(entry.original, source, self._inputs, force=self._force)
        except KmquantError as error:
            return record(path, "failed", reason=str(error))
        sizes = {"input_bytes": len(source), "output_bytes": len(source)}
        return record(
            path, "skipped", sizes, reason=f"kept the original: {reason}", output=entry.original
        )


def _version(path: str) -> tuple[int, int, int]:
    status = os.stat(path)
    return status.st_ino, status.st_size, status.st_mtime_ns


class InPlace:
    """Results replace their sources, if they are smaller. With `check`, nothing is written."""

    def __init__(self, settings: Settings, *, strip: bool, check: bool) -> None:
        self._settings, self._check = settings, check
        self._work = partial(rewrite, settings=settings, strip=strip)
        self._read: dict[str, tuple[tuple[int, int, int], bytes]] = {}  # of jobs in flight

    def prepare(self, entry: Entry) -> Job | Skip:
        path = entry.source.path
        if entry.source.problem:
            raise KmquantError(entry.source.problem)
        version = _version(path)
        if not os.path.isfile(path):
            raise KmquantError("not a regular file")
        with open(path, "rb") as file:
            kind = identify(file.read(HEAD_BYTES))
        if kind not in ("PNG", "GIF"):
            return Skip(f"only PNG and GIF are rewritten in place, and this is {kind}")
        data, header = read_image(entry.source, self._settings)
        if header.deep:
            return Skip("a 16-bit file may be a master or data")
        self._read[path] = version, data
        return image_job(self._work, data, header, self._settings)

    def finish(self, entry: Entry, outcome: Outcome) -> Report:
        path = entry.source.path
        version, source = self._read.pop(path, (None, b""))
        if not isinstance(outcome, Output):
            failed = isinstance(outcome, Failure) and not outcome.off_target
            return record(path, "failed" if failed else "skipped", reason=outcome.reason)
        if outcome.data == source:
            return record(path, "unchanged", outcome.report, output=path)
        if len(outcome.data) >= len(source):
            reason = f"the result would not be smaller ({len(outcome.data):,} bytes)"
            return record(path, "skipped", reason=reason, input_bytes=len(source))
        if self._check:
            return record(path, "would-write", outcome.report, output=path)
        try:
            if _version(path) != version:
                raise KmquantError("it changed while it was being compressed")
            if not os.access(path, os.W_OK):
                raise KmquantError("permission denied")
            files.replace(Path(path), outcome.data)
        except (KmquantError, OSError) as error:
            return record(path, "failed", reason=cause(error))
        return record(path, "written", outcome.report, output=path)
