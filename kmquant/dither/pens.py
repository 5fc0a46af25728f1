"""Gives each pen of a scanned page one entry."""

import numpy as np

from kmquant import tuning
from kmquant.analysis.stats import Analysis
from kmquant.color.pens import light_of
from kmquant.kernels.pixels import renumber
from kmquant.model import U8Array
from kmquant.palette.entries import Palette
from kmquant.palette.pens import entries_for
from kmquant.recipe import Recipe


def assigned(analysis: Analysis, palette: Palette, recipe: Recipe) -> U8Array:
    """H x W indices. A tint with no entry is outlined in the darkest pen, so it still shows."""
    page = analysis.page
    table = np.zeros(256, np.uint8)
    entries = entries_for(page.colors, palette.colors)
    table[: len(entries)] = entries
    indices = renumber(page.labels, table, in_place=False)
    has_no_entry = np.zeros(256, np.uint8)
    has_no_entry[1 : len(entries)] = entries[1:] == entries[0]
    if has_no_entry.any():
        from kmquant.analysis.filters import grown

        is_tint = renumber(page.labels, has_no_entry, in_place=False).view(np.bool_)
        width = -(-max(indices.shape) // tuning.PenColors.outlines_a_side)
        light = light_of(palette.colors[:, :3] / 255) + (palette.colors[:, 3] == 0)
        indices[is_tint & grown(page.labels == 0, width)] = light.argmin()
    return indices
