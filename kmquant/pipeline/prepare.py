"""Takes from a source or a palette what the plan says that the result cannot hold."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from kmquant.analysis.hidden import Hidden, with_hidden
from kmquant.color.profiles import in_srgb, to_srgb
from kmquant.formats.header import ARRAY, SEQUENCE, VIDEOS, check_size
from kmquant.formats.registry import Format
from kmquant.model import OPAQUE, IndexedImage, Picture, U8Array
from kmquant.pipeline import timing
from kmquant.pipeline.plan import AlphaCut, Plan
from kmquant.settings import Color, Settings

_ALPHA_CUT = "alpha was cut at half"
_ON_WHITE = "the format has no alpha, so the picture was laid on white"
_WHITE = 255, 255, 255, OPAQUE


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


def _laid_on(picture: Picture, ground: Color) -> Picture:
    """The picture as it shows on a page of that colour."""
    alpha = picture.frames[..., 3:].astype(np.uint16)
    mixed = picture.frames[..., :3] * alpha + np.array(ground[:3], np.uint16) * (OPAQUE - alpha)
    return replace(picture, frames=((mixed + OPAQUE // 2) // OPAQUE).astype(np.uint8))


def _keyed(picture: Picture, settings: Settings) -> Picture:
    """The picture, in which pixels of exactly the key's colour are transparent."""
    frames = picture.frames
    key = settings.transparent
    if key is None or settings.scan:  # whose key is a colour of the result, such as its white
        return picture
    alpha = frames[..., 3] if picture.has_alpha else np.uint8(OPAQUE)
    if settings.palette and not alpha.all():
        return picture  # the entry is for the transparency that it has, and outlines may share it
    is_kept = (frames[..., :3] != np.array(key[:3], np.uint8)).any(axis=-1)
    if is_kept.all():
        return picture
    keyed = np.concatenate([frames[..., :3], (alpha * is_kept)[..., None]], axis=-1)
    return replace(picture, frames=keyed)


def _hiding_one_color(picture: Picture, source: Picture) -> Picture:
    """The picture, with nothing under alpha 0 but the colour that its `source` has there."""
    hidden = Hidden(source.frames[0])
    if picture.frames is source.frames and hidden.is_one_color:
        return picture
    if hidden.count == 0:  # only a cut has made pixels transparent
        hidden = Hidden(picture.frames[0])
    frames = with_hidden(picture.frames, hidden.color)
    return picture if frames is picture.frames else replace(picture, frames=frames)


def prepare(picture: Picture, plan: Plan) -> Picture:
    """The picture that is quantized, and that errors are measured against."""
    settings = plan.settings
    # The key comes first, while its colour is exact and unmixed.
    picture = source = _keyed(picture, settings)
    if settings.crop or settings.resize or settings.fit or settings.fill:
        from kmquant.pipeline.resizing import reshaped

        picture = reshaped(picture, settings)
    if plan.srgb:
        picture = in_srgb(picture)
    if picture.has_alpha and (settings.background or settings.scan):
        picture = _laid_on(picture, settings.background or _WHITE)
    is_keyed = settings.transparent or any(alpha == 0 for *_, alpha in settings.palette)
    if picture.has_alpha and not plan.format.stores_alpha and not is_keyed:
        picture = replace(_laid_on(picture, _WHITE), notes=(*picture.notes, _ON_WHITE))
    frames, notes = _cut_alpha(picture.frames, plan.alpha_cut)
    if notes:
        picture = replace(picture, frames=frames, notes=picture.notes + notes)
    return picture if plan.keeps_hidden else _hiding_one_color(picture, source)


def retimed(source: Iterable[Picture], plan: Plan) -> Iterable[Picture]:
    """An animation timed as was asked for, with no delay that browsers would slow down."""
    settings = plan.settings
    header = plan.header
    motion = plan.format.animation
    if not (plan.animated and motion):
        return source
    if settings.is_trimmed:
        source = timing.cut_to_length(source, header.starts_at, settings.start, settings.end)
    if settings.speed:
        source = timing.at_speed(source, settings.speed)
    if settings.fps and header.kind not in (SEQUENCE, ARRAY):  # whose own rate it is
        dwells_on_the_end = bool(settings.pause or settings.plays)
        source = timing.at_rate(source, settings.fps, keep_last=dwells_on_the_end)
    if settings.pause:
        source = timing.pausing(source, settings.pause)
    if settings.plays is not None:
        source = timing.looping(source, settings.plays)
    has_new_delays = settings.is_trimmed or settings.speed or settings.fps
    if motion.coarse or has_new_delays or header.kind in VIDEOS:
        source = timing.in_ticks(source, motion.ticks, motion.least_ticks)
    return source


def prepared(source: Iterable[Picture], plan: Plan) -> Iterator[tuple[Picture, Picture]]:
    """Each frame of `source` that the result will have, before and after `prepare`."""
    # If no frame is to be left out, the first shows whether the result will be too large.
    foreseen = 1 if plan.settings.fps or plan.settings.speed else plan.header.frames
    for count, frame in enumerate(retimed(source, plan), 1):
        picture = prepare(frame, plan)
        _, height, width, _ = picture.frames.shape
        check_size(width, height, max(count, foreseen), plan.settings.max_pixels)
        yield frame, picture


def fitted(image: IndexedImage, format: Format) -> tuple[IndexedImage, tuple[str, ...]]:
    """The same indices on a palette that `format` can hold, and notes on what that changed."""
    colors, notes = _cut_alpha(image.colors, "half" if format.alpha == "binary" else "none")
    if not format.stores_alpha and not colors[:, 3].all():
        notes += ("the format has no alpha, so a transparent entry shows its colour",)
    if format.color_tags:
        return replace(image, colors=colors), notes
    return replace(image, colors=to_srgb(colors, image.tags), tags=image.tags.as_srgb()), notes
