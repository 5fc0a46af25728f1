"""Takes from a source or a palette what the plan says that the result cannot hold."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from kmquant.color.profiles import in_srgb, to_srgb
from kmquant.formats.header import VIDEOS, check_size
from kmquant.formats.registry import Format
from kmquant.model import OPAQUE, IndexedImage, Picture, U8Array
from kmquant.pipeline.plan import AlphaCut, Plan

_ALPHA_CUT = "alpha was cut at half"


def _cut_alpha(rgba: U8Array, rule: AlphaCut) -> tuple[U8Array, tuple[str, ...]]:
    """Pixels or entries with only the alphas 0 and 255, and a note if any had another."""
    if rule == "none" or rgba.shape[-1] == 3:
        return rgba, ()
    alpha = rgba[..., 3]
    least = {"half": 128, "visible": 1}.get(rule) or int(alpha.max()) // 2 + 1
    binary = (alpha >= least) * np.uint8(OPAQUE)
    if np.array_equal(binary, alpha):
        return rgba, ()
    result = rgba.copy()
    result[..., 3] = binary
    return result, (_ALPHA_CUT,)


def _on_white(picture: Picture) -> Picture:
    """The picture as it shows on a white page, for a format with no alpha."""
    shortfall = (255 - picture.frames[..., :3]) * picture.frames[..., 3:].astype(np.uint16)
    frames = (255 - (shortfall + 127) // 255).astype(np.uint8)
    note = "the format has no alpha, so the picture was laid on white"
    return replace(picture, frames=frames, notes=(*picture.notes, note))


def prepare(picture: Picture, plan: Plan) -> Picture:
    """The picture that is quantized, and that errors are measured against."""
    if plan.settings.resize:
        from kmquant.pipeline.resizing import resized

        picture = resized(picture, plan.settings)
    if plan.srgb:
        picture = in_srgb(picture)
    is_keyed = any(alpha == 0 for *_, alpha in plan.settings.palette) or plan.shared is not None
    if picture.has_alpha and not plan.format.stores_alpha and not is_keyed:
        picture = _on_white(picture)
    frames, notes = _cut_alpha(picture.frames, plan.alpha_cut)
    return replace(picture, frames=frames, notes=picture.notes + notes) if notes else picture


def _retimed(source: Iterable[Picture], plan: Plan) -> Iterable[Picture]:
    """An animation at the rate that was asked for, with no delay that browsers would slow down."""
    fps, motion = plan.settings.fps, plan.format.animation
    if not (plan.animated and motion):
        return source
    from kmquant.pipeline import timing

    if fps is not None:
        source = timing.at_rate(source, fps)
    if motion.coarse or fps is not None or plan.header.kind in VIDEOS:
        source = timing.in_ticks(source, motion.ticks, motion.least_ticks)
    return source


def prepared(source: Iterable[Picture], plan: Plan) -> Iterator[tuple[Picture, Picture]]:
    """Each frame of `source` that the result will have, before and after `prepare`."""
    for count, frame in enumerate(_retimed(source, plan), 1):
        picture = prepare(frame, plan)
        _, height, width, _ = picture.frames.shape
        check_size(width, height, count, plan.settings.max_pixels)
        yield frame, picture


def fitted(image: IndexedImage, format: Format) -> tuple[IndexedImage, tuple[str, ...]]:
    """The same indices on a palette that `format` can hold, and notes on what that changed."""
    colors, notes = _cut_alpha(image.colors, "half" if format.alpha == "binary" else "none")
    if not format.stores_alpha and not colors[:, 3].all():
        notes += ("the format has no alpha, so a transparent entry shows its colour",)
    if format.color_tags:
        return replace(image, colors=colors), notes
    return replace(image, colors=to_srgb(colors, image.tags), tags=image.tags.as_srgb()), notes
