"""Where marks end: at about half of the darkness nearby, so a faint one keeps its width."""

from typing import NamedTuple

import cv2
import numpy as np

from kmquant import tuning
from kmquant.analysis.filters import blurred, lightest_within, summed_within
from kmquant.analysis.scan.darkness import Writing
from kmquant.model import Mask, U8Array


class Outlined(NamedTuple):
    """Some rows."""

    darkness: U8Array  # without its noise
    peak: U8Array  # the most of that within a pixel or two
    top: U8Array  # and within the reach of an edge
    is_inside: Mask


def margin_for(writing: Writing) -> int:
    """The rows on each side that an outline depends on."""
    return round(8 * tuning.Outlines.reach * max(writing.scale, 1))


def outlined(darkness: U8Array, writing: Writing) -> Outlined:
    """The marks in some rows of darkness, however faint."""
    reach = max(round(tuning.Outlines.reach * writing.scale), tuning.Outlines.reach)
    by_width = np.interp(writing.width, tuning.Outlines.widths, tuning.Outlines.smoothings)
    by_noise = np.interp(writing.darkness, tuning.Outlines.dim, tuning.Outlines.smoothings_of_dim)
    sigma = float(min(tuning.Outlines.smoothing * writing.scale, max(by_width, by_noise)))
    smooth = blurred(darkness, sigma)
    smoothed = min(sigma * sigma, 1)
    half = tuning.Outlines.half + round(tuning.Outlines.further * smoothed)
    doubt = round(tuning.Outlines.doubt * smoothed)
    # Sharpening keeps a hairline whole beside a thick stem, and the eye of an e open.
    around = blurred(smooth, 0.65 * reach)
    sharp = cv2.addWeighted(
        smooth, 1 + tuning.Outlines.sharpening, around, -tuning.Outlines.sharpening, 0
    )
    top = lightest_within(smooth, reach + 2)
    may, is_over_half, must = (
        sharp > cv2.convertScaleAbs(top, alpha=share / 64)
        for share in (half - doubt, half, half + doubt)
    )
    # A pixel in doubt follows its neighbours, since a ragged outline costs bytes.
    by_vote = summed_within(is_over_half.view(np.uint8), 2) > 5 * 5 // 2
    return Outlined(smooth, lightest_within(smooth, reach - 1), top, must | (may & by_vote))
