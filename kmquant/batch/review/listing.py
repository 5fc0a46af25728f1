"""The list of all files. Each line opens, to show what can be done about its file."""

from collections.abc import Mapping, Sequence
from html import escape

from kmquant.batch.review.advice import Adviser, lines_to_paste, way_to_a_view
from kmquant.batch.review.rows import Row, change, fitting, grade

_ORDERS = {
    "worst": "Worst first",
    "remaining": "Most bytes remaining",
    "saved": "Most bytes saved",
    "name": "By name",
}


def line(row: Row, body: str = "") -> str:
    remark = f"<small>{escape(row.remark)}</small>" if row.remark else ""
    score = row.shown_score
    if row.score is not None:
        score = f'score <b class="{grade(row.score)}">{score}</b>'
    cells = row.status, row.sizes, change(row.before, row.after), score
    before = row.before or 0
    return (
        f'<details data-bytes="{before} {before if row.after is None else row.after}"><summary>'
        f"<b>{escape(row.name)}</b>{''.join(f'<i>{cell}</i>' for cell in cells)}{remark}"
        f"</summary>{body}</details>"
    )


def body(row: Row, adviser: Adviser, card: str | None = None) -> str:
    """What shows once a line is opened. `card` is the id of the file's views, if it has any."""
    view = ""
    if card:
        view = f'<p><a href="#{card}">See before and after</a></p>'
    elif row.is_lossy:
        view = way_to_a_view(row, adviser)
    return view + lines_to_paste(row, adviser)


def _tools(rows: Sequence[Row]) -> str:
    """They stay hidden unless the script runs."""
    statuses = dict.fromkeys(row.status for row in rows)
    kinds = "".join(f"<option>{kind}" for kind in (*statuses, "lossy", "lossless"))
    orders = "".join(f'<option value="{value}">{name}' for value, name in _ORDERS.items())
    return (
        '<div id="tools" hidden><input type="search" aria-label="Filter by name or reason" '
        'placeholder="Filter by name or reason"><select id="kind" aria-label="Show">'
        f'<option value="">All files{kinds}</select>'
        f'<select id="order" aria-label="Sort">{orders}</select><output></output></div>'
    )


def render(rows: Sequence[Row], cards: Mapping[Row, str], adviser: Adviser, room: int) -> str:
    """About `room` bytes at most. Every file gets its line before any gets a body."""
    if not rows:
        return ""
    lines = [*fitting([line(row) for row in rows], room)]
    room -= sum(len(each.encode()) + 1 for each in lines)
    notes = []
    for number, row in enumerate(rows[: len(lines)]):
        text = body(row, adviser, cards.get(row))
        if (room := room - len(text.encode())) < 0:
            notes.append(
                f"Only the first {number:,} had room for lines to paste. "
                "For any other, run the command on its folder alone."
            )
            break
        lines[number] = line(row, text)
    if left := len(rows) - len(lines):
        notes.append(f"The other {left:,} are not listed; <code>--json</code> has all.")
    return (
        '<h2 id="files">All files</h2><p>Open a line to see what can be done about its file. '
        f'{" ".join(notes)}</p><div class="sifted">{_tools(rows)}<div class="list" id="list">'
        + "\n".join(lines)
        + "</div></div>"
    )
