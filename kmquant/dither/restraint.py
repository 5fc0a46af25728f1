"""How far a plain dither may stray in hue on a given palette.

A dither that repays every error reaches for any entry in the end: a white that is slightly too warm
gets dots of sky blue, and a grey is mixed from red and green. So it is held back in two ways. It
prefers entries of the pixel's own hue, and it forgives a slight tint. Lightness is repaid in full.
"""

from typing import NamedTuple

import numpy as np

from kmquant import tuning
from kmquant.clustering.points import squared_distances
from kmquant.color.space import LUMA, LumaSpace, Space
from kmquant.kernels.mapping import Feedback
from kmquant.model import OPAQUE, F64Array, distinct, pack, unpack
from kmquant.palette.entries import Palette

_COLOR_SCALE = 0.5  # that of `LUMA`


class Restraint(NamedTuple):
    """Distances are those of the `LUMA` space."""

    weight: float  # how many times as far an entry of another hue seems
    tint: float  # the error of hue that is forgiven

    @property
    def space(self) -> Space:
        return LumaSpace(_COLOR_SCALE * self.weight)

    def feedback(self, limit: float) -> Feedback:
        """The rules for errors in `space`, of which those of lightness may reach `limit`."""
        # The pixel's own hue counts for more in that space, but what is owed must not.
        heeded = 1 / (self.weight * self.weight)
        tint = self.tint * self.weight
        hue_limit = tuning.Given.hue_limit * limit * self.weight / heeded
        return Feedback(
            limit=(limit, hue_limit, hue_limit, limit),
            forgiven=(0, tint, tint, 0),
            heeded=(1, heeded, heeded, 1),
        )


def _is_ramp(points: F64Array) -> bool:
    """Whether the hue of these entries follows from their lightness, which leaves no choice."""
    centred = points - points.mean(axis=0)
    lightness = centred[:, :1]
    hues = centred[:, 1:3]
    slopes = (lightness * hues).sum(axis=0) / max(np.square(lightness).sum(), 1)
    return bool(abs(hues - lightness * slopes).max() <= tuning.Given.ramp_width)


def restraint_for(palette: Palette) -> Restraint | None:
    """What holds back a dither on this given palette, if anything should."""
    points = LUMA.points(unpack(distinct(pack(palette.colors[palette.colors[:, 3] == OPAQUE]))))
    least = 3 if palette.for_drawing else tuning.Given.panel_inks + 1
    if len(points) < least or _is_ramp(points):
        return None
    gaps = np.sqrt(np.sort(squared_distances(points[:, None], points))[:, 1])
    weight, tint = tuning.Given.for_drawings if palette.for_drawing else tuning.Given.for_photos
    return Restraint(weight, tint * min(float(gaps.mean()) / tuning.Given.wide_gap, 1))
