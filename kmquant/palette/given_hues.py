"""How much hue counts when an entry of a given palette is chosen."""

import numpy as np

from kmquant import tuning
from kmquant.clustering.points import squared_distances
from kmquant.color.space import LUMA, LumaSpace, Space
from kmquant.model import U8Array, pack, unpack
from kmquant.palette.display import Display

COLOR_SCALE = 0.5  # that of `LUMA`
_WEIGHT_STEP = 1.125


def is_ramp(display: Display) -> bool:
    """Whether the hue of the entries follows from their lightness, which leaves no choice."""
    points = LUMA.points(display.shown[display.opaque])
    centred = points - points.mean(axis=0)
    lightness = centred[:, :1]
    hues = centred[:, 1:3]
    slopes = (lightness * hues).sum(axis=0) / max(np.square(lightness).sum(), 1)
    return bool(abs(hues - lightness * slopes).max() <= tuning.Given.ramp_width)


def _space(weight: float, *, mixes: bool) -> Space:
    """Where nothing mixes the entries, vivid colours are drawn together, so that hue decides."""
    scale = COLOR_SCALE * weight
    return LumaSpace(scale, 0 if mixes else tuning.Given.undithered_crowding / scale)


def _near_greys(display: Display, darkest: float, lightest: float) -> U8Array:
    """N x 4 greys between two lumas, as the display has them, each with every slight cast."""
    levels = np.linspace(darkest, lightest, 64)
    casts = tuning.Given.grey_cast * np.vstack([np.eye(3), -np.eye(3)])
    colors = np.rint(levels[:, None, None] + casts).clip(0, 255).astype(np.uint8)
    return unpack(pack(display.fitted(colors)).ravel())


def _hue_weight(display: Display, *, mixes: bool) -> float:
    """The least at which every grey is nearest to a grey entry, within reason.

    The inks of a panel are dull, and its greys far apart, so it needs a high one. The tinted greys
    of an artist's larger palette are meant to be used.
    """
    weight = tuning.Given.hue_weight
    is_grey = display.is_grey
    if not is_grey.any():
        return weight
    entries = display.shown[display.opaque]
    lumas = LUMA.points(entries[is_grey])[:, 0]
    greys = _near_greys(display, lumas.min(), lumas.max())
    while weight < tuning.Given.most_weight_by_entries / len(entries):
        space = _space(weight, mixes=mixes)
        distances = squared_distances(space.points(greys)[:, None], space.points(entries))
        if is_grey[distances.argmin(axis=1)].all():
            break
        weight *= _WEIGHT_STEP
    return weight


def hue_space(display: Display, *, mixes: bool) -> tuple[Space, float]:
    """The space in which to choose entries, and how many times as far another hue seems there.

    `mixes` says whether a dither will mix them. The palette must have an opaque entry.
    """
    if is_ramp(display):
        return LUMA, 1
    weight = _hue_weight(display, mixes=mixes)
    return _space(weight, mixes=mixes), weight
