"""Where marks end: at about half of the darkness nearby, so a faint one keeps its width."""

from typing import NamedTuple

import cv2
import numpy as np

from kmquant.analysis.scan.darkness import Writing
from kmquant.analysis.scan.filters import blurred, lightest_within, summed_within
from kmquant.model import Mask, U8Array

# These are in pixels of a sharp photo.
_SMOOTHING = 1.0
_REACH = 2  # from an edge to where a stroke is fully dark

#: From a stroke's width to the most smoothing that leaves small print its detail; both in pixels.
_WIDTHS, _SMOOTHINGS = (2.6, 4.6), (0.3, 3)
#: From its darkness to the least, as noise matters more to dim writing.
_DIM, _SMOOTHINGS_OF_DIM = (80, 130), (1, 0)
_SHARPENING = 1.25
#: Of 64: the share of the peak at which a mark ends. Smoothing lowers a thin stroke's peak, so it
#: ends up to so much further in, or letters would touch; and pixels so far from that are in doubt.
_HALF, _FURTHER, _DOUBT = 31, 7, 10


class Outlined(NamedTuple):
    """Some rows."""

    darkness: U8Array  # without its noise
    peak: U8Array  # the most of that within a pixel or two
    top: U8Array  # and within the reach of an edge
    is_inside: Mask


def margin_for(writing: Writing) -> int:
    """The rows on each side that an outline depends on."""
    return round(8 * _REACH * max(writing.scale, 1))


def outlined(darkness: U8Array, writing: Writing) -> Outlined:
    """The marks in some rows of darkness, however faint."""
    reach = max(round(_REACH * writing.scale), _REACH)
    by_width = np.interp(writing.width, _WIDTHS, _SMOOTHINGS)
    by_noise = np.interp(writing.darkness, _DIM, _SMOOTHINGS_OF_DIM)
    sigma = float(min(_SMOOTHING * writing.scale, max(by_width, by_noise)))
    smooth = blurred(darkness, sigma)
    smoothed = min(sigma * sigma, 1)
    half, doubt = _HALF + round(_FURTHER * smoothed), round(_DOUBT * smoothed)
    # Sharpening keeps a hairline whole beside a thick stem, and the eye of an e open.
    around = blurred(smooth, 0.65 * reach)
    sharp = cv2.addWeighted(smooth, 1 + _SHARPENING, around, -_SHARPENING, 0)
    top = lightest_within(smooth, reach + 2)
    may, is_over_half, must = (
        sharp > cv2.convertScaleAbs(top, alpha=share / 64)
        for share in (half - doubt, half, half + doubt)
    )
    # A pixel in doubt follows its neighbours, since a ragged outline costs bytes.
    by_vote = summed_within(is_over_half.view(np.uint8), 2) > 5 * 5 // 2
    return Outlined(smooth, lightest_within(smooth, reach - 1), top, must | (may & by_vote))
