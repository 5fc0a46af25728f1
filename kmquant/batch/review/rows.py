"""What a review says of each file and of the run, in words that both of its forms use."""

import os
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from kmquant.batch.records import Delivered
from kmquant.batch.saving import Saving

#: By this, a later run knows a review that it may replace.
SIGNATURE = "<!-- kmquant review -->"
LEFT_ALONE = "left alone"
_STATUSES = {
    "failed": "failed",
    "not stripped": "not stripped",
    "would-write": "to rewrite",
    "written": "written",
    "skipped": "skipped",
    "unchanged": "unchanged",
    LEFT_ALONE: LEFT_ALONE,
}
_MOST_LETTERS = 300


def readable(text: str) -> str:
    """With escapes for what would not show or would reorder the text, and without a long middle."""
    text = "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
    half = _MOST_LETTERS // 2
    return text if len(text) <= _MOST_LETTERS else f"{text[:half]}\u2026{text[-half:]}"


def change(before: int | None, after: int | None) -> str:
    """A change in size, such as -25.0%; empty if a size is unknown."""
    if not before or after is None:
        return ""
    return f"{after / before - 1:+.1%}".replace("-", "\u2212") if after != before else "0%"


def count(number: int | None) -> str:
    return "" if number is None else f"{number:,}"


def size(number: int) -> str:
    for unit, name in ((10**9, "GB"), (10**6, "MB"), (10**3, "kB")):
        if number >= unit:
            return f"{number / unit:,.1f} {name}"
    return f"{number} bytes"


def _size_on_disk(path: str) -> int | None:
    """For a file that the run passed over without reading it."""
    try:
        return os.path.getsize(path) if os.path.isfile(path) else None
    except OSError:
        return None


class Row(NamedTuple):
    path: str
    status: str
    before: int | None
    after: int | None
    score: float | None  # None for a scan, or where nothing was lost or nothing was made
    lossless: bool
    is_lossy: bool  # whether there is a before and an after to look at
    remark: str
    frames: int  # of the result; 0 if there is none
    saving: Saving  # its part in that of the run

    @classmethod
    def of(cls, result: Delivered) -> "Row":
        record = result.record
        score = record["quality"] if record["psnr"] is not None else None
        if score is None and result.look:
            score = result.look.score
        remarks = [record["reason"], record["note"]]
        is_left_unstripped = result.unstripped and not result.changed
        return cls(
            record["input"],
            _STATUSES["not stripped" if is_left_unstripped else record["status"]],
            record["input_bytes"] or _size_on_disk(record["input"]),
            record["output_bytes"],
            score,
            bool(record["lossless"]),
            score is not None or result.look is not None,
            readable("; ".join(filter(None, remarks))),
            record["frames"] or 0,
            Saving.of(result),
        )

    @property
    def name(self) -> str:
        return readable(self.path)

    @property
    def sizes(self) -> str:
        return " \u2192 ".join(size(each) for each in (self.before, self.after) if each is not None)

    @property
    def rank(self) -> tuple[bool, float, int, int]:
        """Least for the worst: failures, then low scores, and then the largest savings."""
        score = float("inf") if self.score is None else self.score
        saving = (self.before or 0) - self.after if self.after is not None else 0
        return self.status != "failed", score, [*_STATUSES.values()].index(self.status), -saving

    @property
    def shown_score(self) -> str:
        if self.score is not None:
            return f"{self.score:.1f}"
        return "lossless" if self.lossless else ""


class Totals(NamedTuple):
    outcomes: dict[str, str]  # the parts of the headline, by status
    tally: str
    saving: Saving
    lowest: float | None

    @classmethod
    def of(cls, rows: Sequence[Row]) -> "Totals":
        counts = Counter(row.status for row in rows)
        phrases = {
            "failed": "failed",
            "not stripped": "could not be stripped",
            "to rewrite": "could be smaller",
            "written": "written",
        }
        outcomes = {
            status: f"{counts[status]:,} {'file' if counts[status] == 1 else 'files'} {phrase}"
            for status, phrase in phrases.items()
            if counts[status]
        }
        return cls(
            outcomes,
            ", ".join(f"{counts[s]:,} {s}" for s in _STATUSES.values() if counts[s]),
            Saving.total(row.saving for row in rows),
            min((row.score for row in rows if row.score is not None), default=None),
        )

    @property
    def headline(self) -> str:
        return ", ".join(self.outcomes.values()) or "Nothing to do"


def grade(score: float | None) -> str:
    if score is None:
        return ""
    if score >= 85:
        return "good"
    return "fair" if score >= 70 else "poor"


def fitting(lines: Sequence[str], room: int) -> Sequence[str]:
    """The first lines, as many as take at most `room` bytes."""
    for number, line in enumerate(lines):
        if (room := room - len(line.encode()) - 1) < 0:
            return lines[:number]
    return lines
