"""What a review offers to paste: lines for a settings file, and commands."""

from collections.abc import Callable, Sequence
from html import escape
from typing import Literal, NamedTuple

from kmquant.batch.review.quoting import glob_for, toml_string
from kmquant.batch.review.rows import LEFT_ALONE, Row, readable

Mode = Literal["check", "in place", "new files"]


class SettingsFile(NamedTuple):
    name: str  # from the working directory
    folder: str  # where its globs start
    table: str = "overrides"
    state: Literal["missing", "open", "inline"] = "missing"  # inline tables take no more headings


class Adviser(NamedTuple):
    """What only the command line knows of a run."""

    mode: Mode
    command: str  # applies a check, or repeats any other run
    settings_for: Callable[[str], SettingsFile]  # takes a source's path, like the next
    review_alone: Callable[[str], str | None]  # the command, if any can make that result again
    caveat: str = ""  # why pasted lines would not be heeded
    remarks: Sequence[str] = ()  # on the run as a whole


def _override(file: SettingsFile, glob: str, comment: str, key: str) -> str:
    if file.state == "inline":
        return f"# {comment}\n{{ files = [{glob}], {key} = true }},\n"
    # The comment comes first, so that a file need not end in a newline for this to be appended.
    return f"# {comment}\n[[{file.table}]]\nfiles = [{glob}]\n{key} = true\n"


def block(text: str) -> str:
    """Text to be copied, as HTML."""
    return f"<pre>{escape(text, quote=False)}</pre>"


def lines_to_paste(row: Row, adviser: Adviser) -> str:
    """As HTML, how to leave this file alone, or to keep it lossless if it is not."""
    if row.status == LEFT_ALONE:
        return "<p>To take it again, remove that <code>leave-alone</code>.</p>"
    if row.path == "-":
        return ""
    file = adviser.settings_for(row.path)
    glob = toml_string(glob_for(row.path, file.folder))
    choices = [("Keep it lossless", "lossless")] if row.is_lossy else []
    choices.append(("Leave it alone", "leave-alone"))
    where = {
        "missing": "Create, or add at the end of,",  # lines for another file may be there by now
        "open": "Add at the end of",
        "inline": "Add to the list of overrides in",
    }[file.state]
    blocks = "".join(block(_override(file, glob, *choice)) for choice in choices)
    return f"<p>{where} <b>{escape(readable(file.name))}</b>:</p>{blocks}"


def way_to_a_view(row: Row, adviser: Adviser) -> str:
    """As HTML, how to see a lossy result for which this page had no room."""
    if command := adviser.review_alone(row.path):
        return f"<p>To see it, review it alone:</p>{block(command)}"
    return "<p>To see it, open the result beside a copy of its source.</p>"
