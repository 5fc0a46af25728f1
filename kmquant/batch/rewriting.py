"""Results that replace their sources: `--in-place`, and `--check`, which only says so."""

import os
from collections.abc import Callable
from functools import partial

from kmquant import files
from kmquant.batch.cache import Cache, Request
from kmquant.batch.delivery import Skip, SourceChanged, require_version
from kmquant.batch.jobs import image_job, read_image
from kmquant.batch.outputs import Entry
from kmquant.batch.records import Delivered, record
from kmquant.batch.runner import Failure, Job, Made
from kmquant.errors import KmquantError, Unsupported, cause
from kmquant.formats.header import HEAD_BYTES, identify
from kmquant.formats.kinds import KINDS

_MOST_CACHED_BYTES = 64 << 20  # a larger file is not read until its header has been checked
_WITH_A_PLACE_FOR_GPS = (".tif", ".tiff", ".avif", ".heic", ".heif")


def _never_rewritten(path: str, request: Request) -> str | None:
    """Why files of this one's kind are left alone, if they are.

    A file whose kind cannot be told is a failure only if its name promises one that is rewritten.
    """
    kinds = {
        kind.name: kind.suffixes
        for kind in KINDS.values()
        if kind.rewritten or (request.strip and kind.stripped_in_place)
    }
    try:
        with open(path, "rb") as file:
            kind = identify(file.read(HEAD_BYTES))
    except (KmquantError, OSError) as error:
        if any(path.lower().endswith(suffixes) for suffixes in kinds.values()):
            raise
        return cause(error)
    if kind in kinds:
        return None
    *others, last = (row.name for row in KINDS.values() if row.rewritten)
    return f"only {', '.join(others)} and {last} are rewritten in place, and this is {kind}"


class InPlace:
    """Results replace their sources. With `check`, nothing is written.

    `request_for` takes a source's path. With `review`, each result comes with a look at it, and
    with `explain`, with a log of its candidates.
    """

    def __init__(
        self,
        request_for: Callable[[str], Request],
        *,
        check: bool,
        cache: Cache | None = None,
        review: bool = False,
        explain: bool = False,
    ) -> None:
        self._request_for, self._check, self._cache = request_for, check, cache
        self._review, self._explain = review, explain
        self._read: dict[str, tuple[files.Version, bytes]] = {}  # of jobs in flight

    def prepare(self, entry: Entry) -> Job | Skip | Delivered:
        path = entry.source.path
        if entry.source.problem:
            raise KmquantError(entry.source.problem)
        version, request = files.version(path), self._request_for(path)
        if not os.path.isfile(path):
            raise KmquantError("not a regular file")
        if entry.protected_by:
            return Skip(f"programs read the files in {entry.protected_by}; see --protect")
        if reason := _never_rewritten(path, request):
            return Skip(reason)
        cache = self._cache if os.path.getsize(path) <= _MOST_CACHED_BYTES else None
        if cache and not self._explain and (known := cache.recall(files.read(path), request)):
            output = path if known["status"] == "unchanged" else None
            return Delivered(record(path, known["status"], known, output=output))
        try:
            data, header = read_image(entry.source, request.settings)
        except Unsupported as error:
            return Skip(str(error))
        self._read[path] = version, bytes(data)
        from kmquant.batch.work import rewritten

        work = partial(rewritten, **request._asdict(), review=self._review, explain=self._explain)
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

    @staticmethod
    def _may_keep_metadata(entry: Entry, outcome: Made | Failure | Skip) -> bool:
        if isinstance(outcome, Skip):
            path = entry.source.path.lower()
            return not entry.protected_by and path.endswith(_WITH_A_PLACE_FOR_GPS)
        return isinstance(outcome, Failure)

    def finish(self, entry: Entry, outcome: Made | Failure | Skip | Delivered) -> Delivered:
        if isinstance(outcome, Delivered):
            return outcome
        path = entry.source.path
        version, source = self._read.pop(path, (None, b""))
        log = () if isinstance(outcome, Skip) else outcome.log
        if isinstance(outcome, Failure) and not outcome.off_target:
            return Delivered(record(path, "failed", reason=outcome.reason))
        if not isinstance(outcome, Made):
            idle = record(path, "skipped", reason=outcome.reason, input_bytes=len(source) or None)
        elif outcome.data == source and outcome.kept:
            reason = "; ".join(filter(None, (outcome.kept, outcome.report["note"])))
            idle = record(path, "skipped", reason=reason, input_bytes=len(source))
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
            return Delivered(
                record(path, status, outcome.report, output=path), True, outcome.look, log
            )
        # What --strip cannot remove is never passed over in silence, so it is not remembered.
        if self._request_for(path).strip and self._may_keep_metadata(entry, outcome):
            return Delivered(idle, log=log, keeps_metadata=True)
        if self._cache and source:
            self._cache.remember(source, self._request_for(path), idle)
        return Delivered(idle, log=log)
