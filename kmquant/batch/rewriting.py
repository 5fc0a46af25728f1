"""Results that replace their sources: `--in-place`, and `--check`, which only says so."""

import io
import os
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from kmquant import files
from kmquant.batch.cache import Cache, Request
from kmquant.batch.delivery import Skip, SourceChanged, require_version
from kmquant.batch.jobs import image_job, read_image
from kmquant.batch.outputs import Entry
from kmquant.batch.records import Delivered, Record, record, with_note
from kmquant.batch.remainder import may_be_data, remainder_of
from kmquant.batch.runner import Failure, Job, Made
from kmquant.errors import KmquantError, Unsupported, cause
from kmquant.formats.header import HEAD_BYTES, identify
from kmquant.formats.kinds import KINDS

if TYPE_CHECKING:
    from kmquant.formats.leftovers import Leftovers

_MOST_CACHED_BYTES = 64 << 20  # a larger file is not read until its header has been checked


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
        self._request_for = request_for
        self._check = check
        self._cache = cache
        self._review = review
        self._explain = explain
        self._read: dict[str, tuple[files.Version, bytes]] = {}  # of jobs in flight

    def _cache_for(self, path: str) -> Cache | None:
        return self._cache if os.path.getsize(path) <= _MOST_CACHED_BYTES else None

    def prepare(self, entry: Entry) -> Job | Skip | Delivered:
        path = entry.source.path
        if entry.source.problem:
            raise KmquantError(entry.source.problem)
        version = files.version(path)
        request = self._request_for(path)
        if not os.path.isfile(path):
            raise KmquantError("not a regular file")
        if entry.protected_by:
            return Skip(f"programs read the files in {entry.protected_by}; see --protect")
        if reason := _never_rewritten(path, request):
            return Skip(reason)
        cache = self._cache_for(path)
        if cache and not self._explain and (known := cache.recall(files.read(path), request)):
            output = path if known["status"] == "unchanged" else None
            return Delivered(record(path, known["status"], known, output=output))
        try:
            data, header = read_image(entry.source, request.settings)
        except Unsupported as error:
            return Skip(str(error))
        self._read[path] = version, bytes(data)
        from kmquant.batch.work import rewritten

        work = partial(
            rewritten,
            settings=request.settings,
            strip=request.strip,
            review=self._review,
            explain=self._explain,
        )
        return image_job(work, data, header, request.settings, scored=True)

    def _replace(self, path: str, version: files.Version, source: bytes, result: bytes) -> bool:
        """Returns False if another run has just made the same change."""

        def guard() -> None:
            # A save within one tick of the file system's clock shows only in the contents.
            if not files.holds(path, source):
                raise SourceChanged
            require_version(path, version)

        try:
            require_version(path, version)
            if not os.access(path, os.W_OK):
                raise KmquantError("permission denied")
            files.replace(path, result, guard)
        except SourceChanged:
            if not files.holds(path, result):
                raise
            return False
        return True

    def _leftovers(self, path: str) -> "Leftovers | None":
        """What stays in a file that `--strip` has left alone."""
        cache = self._cache_for(path)
        request = self._request_for(path)._replace(only_looks=True)
        data = files.read(path) if cache else b""
        if cache and cache.recall(data, request):
            return None
        from kmquant.formats.leftovers import leftovers_in

        with io.BytesIO(data) if cache else open(path, "rb") as file:
            found = leftovers_in(file, request.settings)
        if cache and found is None:
            cache.remember(data, request, {"status": "skipped"})
        return found

    def _passed_over(self, path: str, reason: str, source: bytes) -> Delivered:
        """For a file that no result may replace. Its metadata is never passed over in silence."""
        idle = record(path, "skipped", reason=reason, input_bytes=len(source) or None)
        if not self._request_for(path).strip or not (found := self._leftovers(path)):
            return Delivered(idle)
        note = f"it keeps {found.value}"
        return Delivered(
            with_note(idle, note),
            unstripped=f"{reason}; {note}",
            fails_check=self._check and found is found.POSITION,
        )

    def _unchanged(self, path: str, made: Made) -> Record:
        if not made.kept:
            return record(path, "unchanged", made.report, output=path)
        reason = "; ".join(filter(None, (made.kept, made.report["note"])))
        return record(path, "skipped", reason=reason, input_bytes=len(made.data))

    def _rewritten(self, path: str, version: files.Version, source: bytes, made: Made) -> Delivered:
        changed = self._check or self._replace(path, version, source, bytes(made.data))
        status = "written" if changed else "unchanged"
        if self._check:
            status = "would-write"
        return Delivered(record(path, status, made.report, output=path), changed, made.look)

    def finish(self, entry: Entry, outcome: Made | Failure | Skip | Delivered) -> Delivered:
        result = self._delivered(entry, outcome)
        if result.record["status"] == "failed":
            return result
        settings = self._request_for(entry.source.path).settings
        protected = bool(entry.protected_by)
        return result._replace(remainder=remainder_of(result.record, settings, protected=protected))

    def _delivered(self, entry: Entry, outcome: Made | Failure | Skip | Delivered) -> Delivered:
        if isinstance(outcome, Delivered):
            return outcome
        path = entry.source.path
        version, source = self._read.pop(path, (None, b""))
        if isinstance(outcome, Failure) and not outcome.off_target:
            return Delivered(record(path, "failed", reason=outcome.reason))
        request = self._request_for(path)
        try:
            if not isinstance(outcome, Made):
                result = self._passed_over(path, outcome.reason, source)
            elif outcome.data == source:
                result = Delivered(self._unchanged(path, outcome))
            else:
                assert version is not None
                result = self._rewritten(path, version, source, outcome)
        except (KmquantError, OSError) as error:
            return Delivered(record(path, "failed", reason=cause(error)))
        if isinstance(outcome, Made):
            result = result._replace(unstripped=outcome.unstripped)
        # A file that gets a warning is not remembered, so that it gets one on every run.
        if self._cache and source and not result.unstripped:
            if not isinstance(outcome, Made) or outcome.data == source:
                self._cache.remember(source, request, result.record)
            # Rewriting a result changes no byte. But only a run on it can say that it may be data.
            elif not (self._check or may_be_data(result.record)):
                self._cache.remember(bytes(outcome.data), request, None)
        return result._replace(log=() if isinstance(outcome, Skip) else outcome.log)
