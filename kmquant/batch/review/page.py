"""A review as one HTML page, with no script and nothing to fetch."""

import os
from base64 import b64encode
from collections.abc import Sequence
from html import escape

import kmquant
from kmquant import files
from kmquant.batch.records import Crop, Look
from kmquant.batch.review.rows import SIGNATURE, Row, Totals, change, count, fitting

_MOST_BYTES = 9_500_000
_MOST_PICTURE_BYTES = 4_000_000
_ZOOM = 6
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def _size(number: int) -> str:
    for unit, name in ((10**9, "GB"), (10**6, "MB"), (10**3, "kB")):
        if number >= unit:
            return f"{number / unit:,.1f} {name}"
    return f"{number} bytes"


def _grade(score: float | None) -> str:
    return "" if score is None else "good" if score >= 85 else "fair" if score >= 70 else "poor"


def _header(rows: Sequence[Row], totals: Totals) -> str:
    tiles = [("Files", f"{len(rows):,}", totals.tally)]
    if totals.before:
        sizes = f"{_size(totals.before)} \u2192 {_size(totals.after)}"
        word = "Saving" if totals.after <= totals.before else "Growth"
        percent = change(totals.before, totals.after)
        tiles.append((word, _size(abs(totals.before - totals.after)), f"{sizes}, {percent}"))
    if totals.lowest is not None:
        lowest = f'<span class="{_grade(totals.lowest)}">{totals.lowest:.1f}</span>'
        tiles.append(("Lowest score", lowest, "SSIMULACRA2: 70 is high, 90 visually lossless"))
    shown = "".join(f"<div><dt>{a}</dt><dd>{b}<small>{c}</small></dd></div>" for a, b, c in tiles)
    advice = ""
    if any(row.status == "to rewrite" for row in rows):
        advice = (
            "<p>Nothing was written. To rewrite, run the same command with "
            "<code>--in-place</code> for <code>--check</code>.</p>"
        )
    return (
        f"<header><p>kmquant {kmquant.__version__} review</p><h1>{totals.headline}</h1>"
        f'<dl class="totals">{shown}</dl>{advice}</header>'
    )


def _view(crop: Crop, zoom: int, flip: str, caption: str, overlay: str = "") -> str:
    images = "".join(
        f'<img class="{name}" alt="{name}" width="{crop.width * zoom}" '
        f'height="{crop.height * zoom}" src="data:image/png;base64,{b64encode(data).decode()}">'
        for name, data in (("before", crop.before), ("after", crop.after))
    )
    label = f'<label class="view" for="{flip}">{images}{overlay}</label>'
    return f"<figure>{label}<figcaption>{caption}</figcaption></figure>"


def _card(number: int, row: Row, look: Look) -> str:
    around, close, flip = look.around, look.close, f"flip-{number}"
    outline = (
        f'<i style="left:{close.left - around.left}px;top:{close.top - around.top}px;'
        f'width:{close.width}px;height:{close.height}px"></i>'
    )
    facts = {
        "Score": f'<b class="{_grade(row.score)}">{row.shown_score}</b>',
        "Bytes": f"{count(row.before)} \u2192 {count(row.after)}",
        "Change": change(row.before, row.after),
        "Spot": f"x {look.x}, y {look.y}" + (f", frame {look.frame + 1}" if look.frame else ""),
    }
    listed = "".join(f"<dt>{name}</dt><dd>{fact}</dd>" for name, fact in facts.items())
    return (
        f'<article id="spot-{number}">'
        f'<input class="flip" id="{flip}" type="checkbox" aria-label="Show before">'
        f'<div class="about"><h3>{escape(row.name)}</h3><dl>{listed}</dl>'
        f'<label class="switch" for="{flip}"><span>Before</span><span>After</span></label></div>'
        f'<div class="views">{_view(around, 1, flip, "Actual size", outline)}'
        f"{_view(close, _ZOOM, flip, f'Enlarged {_ZOOM} times')}</div></article>"
    )


def _line(row: Row, card: int | None) -> str:
    name = escape(row.name) if card is None else f'<a href="#spot-{card}">{escape(row.name)}</a>'
    remark = f"<small>{escape(row.remark)}</small>" if row.remark else ""
    cells = name + remark, row.status, count(row.before), count(row.after)
    return (
        ('<tr class="failed">' if row.status == "failed" else "<tr>")
        + "".join(f"<td>{cell}" for cell in (*cells, change(row.before, row.after)))
        + f'<td class="{_grade(row.score)}">{row.shown_score}'
    )


def _table(rows: Sequence[Row], lines: Sequence[str]) -> str:
    if not rows:
        return ""
    head = "".join(f"<th>{n}" for n in ("File", "Status", "Before", "After", "Change", "Score"))
    left = len(rows) - len(lines)
    return (
        '<h2 id="files">All files</h2><p>Worst first. Sizes are in bytes.</p>'
        f'<div class="files"><table><thead><tr>{head}<tbody>\n'
        + "\n".join(lines)
        + "</table></div>"
        + (
            f"<p>The other {left:,} are not listed; <code>--json</code> has all.</p>"
            if left
            else ""
        )
    )


def render(rows: Sequence[Row], looks: Sequence[tuple[Row, Look]]) -> str:
    """The page for `rows`, with a card for each of `looks`. Both come worst first."""
    totals = Totals.of(rows)
    cards = fitting([_card(n, *pair) for n, pair in enumerate(looks)], _MOST_PICTURE_BYTES)
    numbers = {row: number for number, (row, _) in enumerate(looks[: len(cards)])}
    style = files.read(os.path.join(os.path.dirname(__file__), "page.css")).decode()
    parts = [
        f'<!doctype html>{SIGNATURE}<html lang="en"><head><meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<link rel="icon" href="data:,"><title>kmquant: {totals.headline}</title>',
        f"<style>{style}</style></head><body>{_header(rows, totals)}<main>",
    ]
    if cards:
        parts += [
            "<h2>Worst spots</h2><p>The lowest scores, each where it differs most. Click a picture"
            ' to flip between before and after, or skip to <a href="#files">all files</a>.</p>',
            *cards,
        ]
    room = _MOST_BYTES - sum(len(part.encode()) for part in parts)
    lines = fitting([_line(row, numbers.get(row)) for row in rows], room)
    return "\n".join([*parts, _table(rows, lines), "</main></body></html>\n"])
