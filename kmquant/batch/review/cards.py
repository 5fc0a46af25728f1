"""The card of one lossy result: its views, its figures, and what to do about it."""

from base64 import b64encode
from html import escape

from kmquant.batch.records import Crop, Look
from kmquant.batch.review.advice import Adviser, lines_to_paste, way_to_a_view
from kmquant.batch.review.rows import Row, change, grade

_ZOOM = 6
_SIDES = "before", "after"


def _sides(card: str, crop: Crop, zoom: int, overlay: str = "") -> str:
    """Both pictures, one on the other. Each is a label that switches to the other."""
    labels = "".join(
        f'<label class="{side}" for="{card}-{other}"><b>{side.title()}</b><span>'
        f'<img alt="{side}" width="{crop.width * zoom}" height="{crop.height * zoom}" '
        f'src="data:image/webp;base64,{b64encode(data).decode()}">{overlay}</span></label>'
        for side, other, data in zip(_SIDES, _SIDES[::-1], (crop.before, crop.after), strict=True)
    )
    shape = f"--width:{crop.width * zoom};--height:{crop.height * zoom}"
    return f'<div class="frame"><div class="sides" style="{shape}">{labels}</div></div>'


def _outline(close: Crop, wide: Crop) -> str:
    left = (close.left - wide.left) / wide.width
    top = (close.top - wide.top) / wide.height
    width = close.width / wide.width
    height = close.height / wide.height
    return f'<i style="left:{left:.2%};top:{top:.2%};width:{width:.2%};height:{height:.2%}"></i>'


def _wide(card: str, row: Row, look: Look, adviser: Adviser) -> str:
    if (wide := look.wide) is None:
        way = way_to_a_view(row, adviser)
        return f'<div class="absent"><p>This page had no room for the whole picture.</p>{way}</div>'
    caption = f"Whole, {row.width} \u00d7 {row.height}."
    if (wide.width, wide.height) != (row.width, row.height):
        caption = (
            f"<b>A crop</b> of {wide.width} \u00d7 {wide.height} at x {wide.left}, y {wide.top}:"
            f" all {row.width} \u00d7 {row.height} is too large for a page."
        )
    if wide.frames < row.frames:
        caption += f" <b>Only the first {wide.frames:,}</b> of {row.frames:,} frames fit."
    elif row.frames > 1:
        caption += f" All {row.frames:,} frames play."
    return (
        f'<figure class="wide">{_sides(card, wide, 1, _outline(look.close, wide))}<figcaption>'
        f'{caption} <span class="scale">It is scaled down if it does not fit; '
        "Actual size undoes that.</span></figcaption></figure>"
    )


def _close(card: str, row: Row, look: Look) -> str:
    frame = f" of frame {look.frame + 1:,}" if row.frames > 1 else ""
    what = "writing" if look.score is None else "worst spot"
    return (
        f'<figure class="close">{_sides(card, look.close, _ZOOM)}<figcaption>A crop of the '
        f"{what}, at x {look.x}, y {look.y}{frame}, enlarged {_ZOOM} times.</figcaption></figure>"
    )


def _controls(card: str, look: Look) -> str:
    switch = "".join(
        f'<label><input type="radio" name="{card}" id="{card}-{side}" value="{side}" '
        f'aria-label="{side.title()}"'
        f"{' checked' if side == 'after' else ''}>{side.title()}</label>"
        for side in _SIDES
    )
    parts = [f'<div class="switch" role="radiogroup" aria-labelledby="{card}-name">{switch}</div>']
    if look.wide:
        parts.append('<label><input type="checkbox" class="actual">Actual size</label>')
    if look.has_alpha:
        state = " checked" if look.is_light else ""
        parts.append(f'<label><input type="checkbox" class="dark"{state}>Dark ground</label>')
    return f'<div class="controls">{"".join(parts)}</div>'


def render(card: str, row: Row, look: Look, adviser: Adviser) -> str:
    """`card` is its id on the page."""
    facts = [
        "" if row.score is None else f'Score <b class="{grade(row.score)}">{row.shown_score}</b>',
        row.sizes,
        change(row.before, row.after),
        f"{row.frames:,} frames" if row.frames > 1 else "",
    ]
    listed = "".join(f"<span>{fact}</span>" for fact in facts if fact)
    lines = lines_to_paste(row, adviser)
    decision = f"<details><summary>Not good enough?</summary>{lines}</details>" if lines else ""
    return (
        f'<article id="{card}"><div class="bar"><div><h3 id="{card}-name">{escape(row.name)}</h3>'
        f'<p class="facts">{listed}</p></div>{_controls(card, look)}</div><div class="views">'
        f"{_wide(card, row, look, adviser)}{_close(card, row, look)}</div>{decision}</article>"
    )
