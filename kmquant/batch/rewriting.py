"""Results that replace their sources: `--in-place`, and `--check`, which only says so."""

import os
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from kmquant import files
from kmquant.batch.cache import Cache
from kmquant.batch.delivery import Skip, SourceChanged, require_version
from kmquant.batch.jobs import image_job, read_image
from kmquant.batch.outputs import Entry
from kmquant.batch.records import Delivered, record
from kmquant.batch.runner import Failure, Job, Made
from kmquant.errors import KmquantError, cause
from kmquant.formats.header import HEAD_BYTES, identify
from kmquant.settings import Settings

_MOST_CACHED_BYTES = 64 << 20  # a larger file is not read until its header has been checked


class Request(NamedTuple):
    """All that decides a rewrite, apart from the file's contents."""

    settings: Settings
    strip: bool = False


class InPlace:
    """Results replace their sources. With `check`, nothing is written.

    `request_for` takes a source's path. With `review`, each result comes with a look at it.
    """

    def __init__(
        self,
        request_for: Callable[[str], Request],
        *,
        check: bool,
        cache: Cache | None = None,
        review: bool = False,
    ) -> None:
        self._request_for, self._check, self._cache = request_for, check, cache
        self._review = review
        self._read: dict[str, tuple[files.Version, bytes]] = {}  # of jobs in flight

    def prepare(self, entry: Entry) -> Job | Skip | Delivered:
        path = entry.source.path
        if entry.source.problem:
            raise KmquantError(entry.source.problem)
        version, request = files.version(path), self._request_for(path)
        if not os.path.isfile(path):
            raise KmquantError("not a regular file")
        with open(path, "rb") as file:
            kind = identify(file.read(HEAD_BYTES))
        if kind not in ("PNG", "GIF"):
            return Skip(f"only PNG and GIF are rewritten in place, and this is {kind}")
        cache = self._cache if os.path.getsize(path) <= _MOST_CACHED_BYTES else None
        if cache and (known := cache.recall(files.read(path), request)):
            output = path if known["status"] == "unchanged" else None
            return Delivered(record(path, known["status"], known, output=output))
        data, header = read_image(entry.source, request.settings)
        self._read[path] = version, bytes(data)
        from kmquant.batch.work import rewritten

        work = partial(rewritten, **request._asdict(), review=self._review)
        return image_job(work, data, header, request.settings, scored=True)

    def _replace(self, path: str, version: files.Version, source: bytes, result: bytes) -> None:
        def guard() -> None:
            # A save within one tick of the file system's clock shows only in the contents.
            if not files.holds(path, source):
                raise SourceChanged
            require_version(path, version)

        require_version(path, version)
        if not os.access(path, os.W_OK):
            raise KmquantError("permission denied")
        files.replace(path, result, guard)

    def finish(self, entry: Entry, outcome: Made | Failure | Skip | Delivered) -> Delivered:
        if isinstance(outcome, Delivered):
            return outcome
        path = entry.source.path
        version, source = self._read.pop(path, (None, b""))
        if isinstance(outcome, Failure) and not outcome.off_target:
            return Delivered(record(path, "failed", reason=outcome.reason))
        if not isinstance(outcome, Made):
            idle = record(path, "skipped", reason=outcome.reason, input_bytes=len(source) or None)
        elif outcome.data == source:
            idle = record(path, "unchanged", outcome.report, output=path)
        else:
            assert version is not None
            try:
                if not self._check:
                    self._replace(path, version, source, bytes(outcome.data))
            except (KmquantError, OSError) as error:
                return Delivered(record(path, "failed", reason=cause(error)))
            if self._cache and not self._check:  # rewriting a result changes no byte
                self._cache.remember(bytes(outcome.data), self._request_for(path), None)
            status = "would-write" if self._check else "written"
            return Delivered(record(path, status, outcome.report, output=path), True, outcome.look)
        if self._cache and source:
            self._cache.remember(source, self._request_for(path), idle)
        return Delivered(idle)
