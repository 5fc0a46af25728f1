"""Gathers a run's results as they come, and writes the review at its end."""

import os
from bisect import insort
from collections.abc import Sequence

from kmquant.batch import delivery
from kmquant.batch.outputs import Entry
from kmquant.batch.records import Delivered, Look
from kmquant.batch.review import page, summary
from kmquant.batch.review.rows import SIGNATURE, Row
from kmquant.errors import UsageError, cause

_MOST_LOOKS = 20


def _may_replace(path: str) -> bool:
    """Whether nothing is at `path` but an earlier review."""
    if not os.path.isfile(path):
        return True
    with open(path, "rb") as file:
        head = file.read(100)
    return not head or SIGNATURE.encode() in head


class Review:
    """The review at `path`. One that could not be written there is refused before any work."""

    def __init__(self, path: str, entries: Sequence[Entry], *, force: bool) -> None:
        suffix = os.path.splitext(path)[1].lower()
        # The file that GitHub names for a job's summary has no extension.
        if suffix not in (".html", ".htm", ".md", "") or path in ("", "-") or os.path.isdir(path):
            raise UsageError("--report needs a file whose name ends in .html or .md")
        real = os.path.realpath(path)
        taken = {name for entry in entries for name in (entry.source.path, entry.output)}
        if any(os.path.realpath(name) == real for name in taken):
            raise UsageError(f"--report {path}: is also an input or an output")
        try:
            if not (force or _may_replace(path)):
                raise UsageError(f"--report {path}: is not a review; use --force to replace it")
        except OSError as error:
            raise UsageError(f"--report {path}: {cause(error)}") from None
        self._path, self._force, self._as_page = path, force, suffix.startswith(".htm")
        self._rows: list[Row] = []
        self._looks: list[tuple[Row, Look]] = []  # only the worst are held

    def add(self, result: Delivered) -> Delivered:
        """Note a result, and pass it on."""
        self._rows.append(row := Row.of(result))
        if result.look:
            insort(self._looks, (row, result.look), key=lambda pair: pair[0].rank)
            del self._looks[_MOST_LOOKS:]
        return result

    def write(self) -> None:
        rows = sorted(self._rows, key=lambda row: row.rank)
        text = page.render(rows, self._looks) if self._as_page else summary.render(rows)
        force = self._force or _may_replace(self._path)
        delivery.write(self._path, text.encode(), set(), force=force)
