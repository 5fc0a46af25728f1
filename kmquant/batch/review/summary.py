"""A review as Markdown, for a CI job's summary."""

import re
from collections.abc import Sequence

from kmquant.batch.review.rows import SIGNATURE, Row, Totals, change, count, fitting

_MOST_ROWS = 500
_OPEN_ROWS = 25  # the rest are folded away
_MOST_BYTES = 900_000  # GitHub drops a summary of over 1 MiB
_HEAD = (
    "| file | status | before | after | change | score | note |",
    "| --- | --- | ---: | ---: | ---: | ---: | --- |",
)


def _text(text: str) -> str:
    """With character references for all that Markdown might act on, as it leaves those alone."""
    active = r"[&<>|`*\[\]\\~$@#]|(?<![a-zA-Z0-9])_|_(?![a-zA-Z0-9])|:(?=\S)|(?<=www)\."
    return re.sub(active, lambda found: f"&#{ord(found[0])};", text)


def _line(row: Row) -> str:
    sizes = count(row.before), count(row.after), change(row.before, row.after)
    cells = (
        f"<code>{_text(row.name)}</code>",
        row.status,
        *sizes,
        row.shown_score,
        _text(row.remark),
    )
    return f"| {' | '.join(cells)} |"


def render(rows: Sequence[Row], remarks: Sequence[str]) -> str:
    """The summary of `rows`, which come worst first."""
    totals = Totals.of(rows)
    facts = [f"{len(rows):,} in all" + (f": {totals.tally}." if rows else ".")]
    _, before, after = totals.saving
    if before:
        whole = totals.saving.whole(len(rows))
        facts.append(f"{before:,} \u2192 {after:,} bytes in {whole} (**{change(before, after)}**).")
    if totals.lowest is not None:
        facts.append(f"The lowest score is **{totals.lowest:.1f}**; 90 is visually lossless.")
    lines = fitting([_line(row) for row in rows[:_MOST_ROWS]], _MOST_BYTES)
    parts = [f"### kmquant: {totals.headline}", " ".join([*facts, *map(_text, remarks)])]
    if any(row.status == "to rewrite" for row in rows):
        parts.append("To rewrite, run the same command with `--in-place` for `--check`.")
    if lines:
        parts.append("\n".join([*_HEAD, *lines[:_OPEN_ROWS]]))
    if folded := lines[_OPEN_ROWS:]:
        table = "\n".join([*_HEAD, *folded])
        parts += [f"<details><summary>{len(folded):,} more</summary>", table, "</details>"]
    if len(rows) > len(lines):
        parts.append(f"The other {len(rows) - len(lines):,} are not listed.")
    return "\n\n".join([SIGNATURE, *parts]) + "\n"
