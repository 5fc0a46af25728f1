"""A review as one HTML page, with nothing to fetch. Its script only adds conveniences."""

import os
from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from html import escape

import kmquant
from kmquant import files
from kmquant.batch.review import cards, listing
from kmquant.batch.review.advice import Adviser, block
from kmquant.batch.review.gallery import Gallery
from kmquant.batch.review.rows import SIGNATURE, Row, Totals, change, fitting, grade, size

_MOST_BYTES = 9_900_000
_LEAST_CARD_BYTES = 3_000_000  # however long the list is
_MOST_FAILURE_BYTES = 50_000
_MOST_COMMAND_LETTERS = 100_000  # a shell may have expanded a glob to thousands of names
_CARD_BYTES = 3_500  # about what a card takes besides its pictures
_NEXT_STEPS = {
    "check": "Nothing was written. To apply this run, from the same folder:",
    "in place": "The files have been rewritten. To undo one, restore it from a copy or from "
    "version control, and paste its lines before you run this again:",
    "new files": "To redo a file, paste its lines, delete its result, and run this again from "
    "the same folder:",
}


def _asset(name: str) -> str:
    """With the line ends that a browser will see, since it checks the script's hash."""
    text = files.read(os.path.join(os.path.dirname(__file__), name)).decode()
    return text.replace("\r\n", "\n")


def _head(totals: Totals, script: str) -> str:
    digest = b64encode(sha256(script.encode()).digest()).decode()
    policy = (
        "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; "
        f"style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    )
    return (
        f'<!doctype html>{SIGNATURE}<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<link rel="icon" href="data:,"><title>kmquant: {totals.headline}</title>'
        f"<style>{_asset('page.css')}</style></head><body>"
    )


def _tiles(rows: Sequence[Row], totals: Totals) -> str:
    tiles = [("Files", f'<a href="#files">{len(rows):,}</a>' if rows else "0", totals.tally)]
    _, before, after = totals.saving
    if before:
        sizes = f"{size(before)} \u2192 {size(after)} in {totals.saving.whole(len(rows))}"
        word = "Saving" if after <= before else "Growth"
        tiles.append((word, size(abs(before - after)), f"{sizes}, {change(before, after)}"))
    if totals.lowest is not None:
        lowest = f'<span class="{grade(totals.lowest)}">{totals.lowest:.1f}</span>'
        tiles.append(("Lowest score", lowest, "SSIMULACRA2: 70 is high, 90 visually lossless"))
    shown = "".join(f"<div><dt>{a}</dt><dd>{b}<small>{c}</small></dd></div>" for a, b, c in tiles)
    return f'<dl class="totals">{shown}</dl>'


def _next_step(rows: Sequence[Row], adviser: Adviser) -> str:
    """The run's command, if there is anything to apply, undo or redo."""
    if not any(row.status in ("to rewrite", "written") or row.is_lossy for row in rows):
        return ""
    command = block(adviser.command)
    if len(adviser.command) > _MOST_COMMAND_LETTERS:
        swap = ""
        if adviser.mode == "check":
            swap = ", with <code>--in-place</code> for <code>--check</code>"
        command = f"<p>Your own command{swap}. It is too long to show.</p>"
    return f'<div id="command"><p>{_NEXT_STEPS[adviser.mode]}</p>{command}</div>'


def _header(rows: Sequence[Row], totals: Totals, adviser: Adviser, remarks: Sequence[str]) -> str:
    headline = totals.headline
    if failed := totals.outcomes.get("failed"):
        headline = headline.replace(failed, f'<a class="poor" href="#failures">{failed}</a>', 1)
    caveat = f'<p class="fair">{escape(adviser.caveat)}</p>' if adviser.caveat else ""
    return (
        f"<header><p>kmquant {kmquant.__version__} review</p><h1>{headline}</h1>"
        f"{_tiles(rows, totals)}{_next_step(rows, adviser)}"
        f"{caveat}<p>{escape(' '.join(remarks))}</p></header><main>"
    )


def _failures(rows: Sequence[Row], adviser: Adviser) -> str:
    if not (failed := [row for row in rows if row.status == "failed"]):
        return ""
    lines = [listing.line(row, listing.body(row, adviser)) for row in failed]
    fitted = fitting(lines, _MOST_FAILURE_BYTES)
    shown = "\n".join(fitted)
    left = len(failed) - len(fitted)
    more = f'<p>The other {left:,} are among <a href="#files">all files</a>.</p>' if left else ""
    return f'<h2 id="failures">Failures</h2>{more}<div class="list failures">{shown}</div>'


def _results(
    rows: Sequence[Row], gallery: Gallery, adviser: Adviser, room: int
) -> tuple[str, dict[Row, str]]:
    """The cards that fit in `room` bytes, and the id of each."""
    around_pictures = _CARD_BYTES * len(gallery.within(room))
    looks = gallery.within((room - around_pictures) * 3 // 4)  # base64 makes 4 bytes of 3
    ids = [f"view-{number}" for number in range(len(looks))]
    lossy = sum(row.is_lossy for row in rows)
    made = [
        cards.render(id, row, look, adviser) for id, (row, look) in zip(ids, looks, strict=True)
    ]
    shown = fitting(made, room)
    if not shown:
        return "", {}
    looks = looks[: len(shown)]
    lacking = ""
    if len(looks) < lossy:
        lacking = f" There was room for {len(looks):,} of {lossy:,}; each other says how to see it."
    return (
        '<h2 id="results">Lossy results</h2><p>Worst first. Click or tap a picture to flip between '
        'before and after, or skip to <a href="#files">all files</a>.'
        f"{lacking}</p>" + "\n".join(shown)
    ), {row: id for (row, _), id in zip(looks, ids, strict=False)}


def render(rows: Sequence[Row], gallery: Gallery, adviser: Adviser, remarks: Sequence[str]) -> str:
    """The page for `rows`, which come worst first."""
    totals = Totals.of(rows)
    script = _asset("page.js")
    top = _head(totals, script) + _header(rows, totals, adviser, remarks) + _failures(rows, adviser)
    end = f"</main><script>{script}</script></body></html>\n"
    room = _MOST_BYTES - len((top + end).encode())
    # The list is measured first, and the cards take what it leaves.
    for_list = len(listing.render(rows, {}, adviser, room - _LEAST_CARD_BYTES).encode())
    results, ids = _results(rows, gallery, adviser, room - for_list)
    room -= len(results.encode())
    return "\n".join([top, results, listing.render(rows, ids, adviser, room), end])
