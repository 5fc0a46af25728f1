"""The card of one lossy result: its views, its figures, and what to do about it."""

from base64 import b64encode
from html import escape

from kmquant.batch.records import Crop, Look, Whole
from kmquant.batch.review.advice import Adviser, block, lines_to_paste
from kmquant.batch.review.rows import Row, change, grade

_ZOOM = 6
_SIDES = "before", "after"


def _sides(card: str, view: Crop | Whole, zoom: int = 1, overlay: str = "") -> str:
    """Both pictures, one on the other. Each is a label that switches to the other."""
    width = view.width * zoom
    height = view.height * zoom
    labels = "".join(
        f'<label class="{side}" for="{card}-{other}"><b>{side.title()}</b><span>'
        f'<img alt="{side}" width="{width}" height="{height}" '
        f'src="data:image/webp;base64,{b64encode(data).decode()}">{overlay}</span></label>'
        for side, other, data in zip(_SIDES, _SIDES[::-1], (view.before, view.after), strict=True)
    )
    shape = f"--width:{width};--height:{height}"
    return f'<div class="frame"><div class="sides" style="{shape}">{labels}</div></div>'


def _outline(look: Look) -> str:
    """Marks the enlarged spot on the whole picture."""
    close = look.close
    left = close.left / look.width
    top = close.top / look.height
    width = close.width / look.width
    height = close.height / look.height
    return f'<i style="left:{left:.2%};top:{top:.2%};width:{width:.2%};height:{height:.2%}"></i>'


def _wide(card: str, row: Row, look: Look) -> str:
    whole = look.wholes[-1]
    sentences = [f"Whole, {look.width} \u00d7 {look.height}."]
    if whole.step > 1:
        sentences.append(f"One in {whole.step:,} of its {row.frames:,} frames plays.")
    elif row.frames > 1:
        sentences.append(f"All {row.frames:,} frames play.")
    if whole.is_exact:
        fallback = "It is scaled down if it does not fit; Actual size undoes that."
        sentences.append(f'<span class="scale">{fallback}</span>')
    else:
        size = f"{whole.width} \u00d7 {whole.height}"
        sentences.append(f"<b>A lossy preview</b> of {size}: judge fine detail by the crop.")
    return (
        f'<figure class="wide">{_sides(card, whole, overlay=_outline(look))}'
        f"<figcaption>{' '.join(sentences)}</figcaption></figure>"
    )


def _crops(card: str, row: Row, look: Look) -> str:
    frame = f" of frame {look.frame + 1:,}" if row.frames > 1 else ""
    what = "writing" if look.score is None else "worst spot"
    figures = (
        f'<figure class="close">{_sides(card, look.close, _ZOOM)}<figcaption>A crop of the '
        f"{what}, at x {look.x}, y {look.y}{frame}, enlarged {_ZOOM} times.</figcaption></figure>"
    )
    if detail := look.wholes[-1].detail:
        figures += (
            f'<figure class="detail">{_sides(card, detail)}'
            "<figcaption>The same place at full size.</figcaption></figure>"
        )
    return f'<div class="crops">{figures}</div>'


def _controls(card: str, look: Look) -> str:
    switch = "".join(
        f'<label><input type="radio" name="{card}" id="{card}-{side}" value="{side}" '
        f'aria-label="{side.title()}"'
        f"{' checked' if side == 'after' else ''}>{side.title()}</label>"
        for side in _SIDES
    )
    parts = [f'<div class="switch" role="radiogroup" aria-labelledby="{card}-name">{switch}</div>']
    if look.wholes[-1].is_exact:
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
    if look.is_crowded and (command := adviser.review_alone(row.path)):
        way = f"<p>Review it alone, and it has the whole page:</p>{block(command)}"
        decision += f"<details><summary>Need a closer look?</summary>{way}</details>"
    return (
        f'<article id="{card}"><div class="bar"><div><h3 id="{card}-name">{escape(row.name)}</h3>'
        f'<p class="facts">{listed}</p></div>{_controls(card, look)}</div><div class="views">'
        f"{_wide(card, row, look)}{_crops(card, row, look)}</div>{decision}</article>"
    )
