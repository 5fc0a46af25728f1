"""Where tints end, at full resolution."""

import numpy as np

from kmquant import tuning
from kmquant.analysis.filters import blurred, excess, per_channel, share_of
from kmquant.analysis.scan.cells import Cells
from kmquant.analysis.scan.darkness import darkness_on
from kmquant.analysis.scan.paper import Paper
from kmquant.analysis.scan.pens import Marks, Pens
from kmquant.model import U8Array

_MARGIN = 4


def marks_of_tints(paper: Paper) -> Marks:
    strength = darkness_on(paper.bare, paper.ground, paper.dimmest)
    return Marks(paper.is_tint * np.uint8(255), strength, paper.ground, paper.bare)


def _saturation(bare: U8Array, picture: U8Array) -> U8Array:
    """From 0 to 255, with the paper's own colour taken as white."""
    least, most = per_channel(share_of(picture, bare))
    return share_of(excess(most, least), most)


def tinted(frame: U8Array, rows: slice, cells: Cells, paper: Paper, tints: Pens) -> U8Array:
    """For each pixel in these rows, the label of its tint if it has half of that; or else 0.

    A coloured tint is known by its saturation, which no shadow or grey mark changes.
    """
    labels = cells.spread(tints.labels, rows, smooth=False)
    result = np.zeros_like(labels)
    if not labels.any():
        return result
    around, own = cells.with_margin(rows, _MARGIN)
    bare = cells.spread(paper.bare, around)
    picture = frame[around]
    darkness = blurred(darkness_on(bare, picture, paper.dimmest), tuning.Tints.smoothing)[own]
    saturation = blurred(_saturation(bare, picture), tuning.Tints.smoothing)[own]
    for label, (taken, strength) in enumerate(zip(tints.taken, tints.strength, strict=True), 1):
        own_saturation = (taken.max() - taken.min()) / (1 - taken.min())
        is_colored = own_saturation >= tuning.Tints.colored * strength
        plane, full = (saturation, own_saturation) if is_colored else (darkness, strength)
        result[(labels == label) & (plane > round(255 * full / 2))] = label
    return result
