"""Gathers a run's results as they come, and writes the review at its end."""

import os
from collections.abc import Sequence

from kmquant.batch import delivery
from kmquant.batch.outputs import Entry
from kmquant.batch.records import Delivered, record
from kmquant.batch.review import page, summary
from kmquant.batch.review.advice import Adviser
from kmquant.batch.review.gallery import Gallery
from kmquant.batch.review.rows import LEFT_ALONE, SIGNATURE, Row, readable
from kmquant.errors import UsageError, cause


def _is_review(path: str) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return SIGNATURE.encode() in file.read(100)


class Review:
    """The review at `path`. One that could not be written there is refused before any work."""

    def __init__(
        self,
        path: str,
        entries: Sequence[Entry],
        adviser: Adviser,
        *,
        force: bool,
        is_named: bool = True,
    ) -> None:
        """Unless the user named it, and not a settings file, it replaces only an earlier review."""
        self._path = path
        self._force = force
        self._is_named = is_named
        suffix = os.path.splitext(path)[1].lower()
        # The file that GitHub names for a job's summary has no extension.
        suffixes = (".html", ".htm", ".md", "") if is_named else (".html", ".htm", ".md")
        if suffix not in suffixes or path in ("", "-") or os.path.isdir(path):
            raise UsageError("--report needs a file whose name ends in .html or .md")
        real = os.path.realpath(path)
        taken = {name for entry in entries for name in (entry.source.path, entry.output)}
        if any(os.path.realpath(name) == real for name in taken):
            raise UsageError(f"--report {path}: is also an input or an output")
        try:
            if not self._may_write():
                advice = "use --force to replace it" if is_named else "a setting cannot replace it"
                raise UsageError(f"--report {path}: is not a review; {advice}")
        except OSError as error:
            raise UsageError(f"--report {path}: {cause(error)}") from None
        self._as_page = suffix.startswith(".htm")
        self._rows: list[Row] = []
        self._adviser = adviser
        self._gallery = Gallery()

    def _may_write(self) -> bool:
        path = self._path
        if not os.path.exists(path) or _is_review(path):
            return True
        holds_something = os.path.isfile(path) and os.path.getsize(path) > 0
        return self._is_named and (self._force or not holds_something)

    def add(self, result: Delivered) -> Delivered:
        """Note a result, and pass it on."""
        row = Row.of(result)
        self._rows.append(row)
        if result.look and self._as_page:
            self._gallery.add(row, result.look)
        return result

    def add_left_alone(self, path: str, by: str) -> None:
        """Note a file that the run passes over, because of what is written there."""
        self.add(Delivered(record(path, LEFT_ALONE, reason=f"as {by} says")))

    def write(self) -> None:
        rows = sorted(self._rows, key=lambda row: row.rank)
        remarks = [*map(readable, self._adviser.remarks)]
        if self._as_page:
            text = page.render(rows, self._gallery, self._adviser, remarks)
        else:
            text = summary.render(rows, remarks)
        delivery.write(self._path, text.encode(), set(), force=self._may_write())
