"""Sources that have been reduced already, and that another loss would wear down."""

from collections.abc import Iterable

import numpy as np

from kmquant import tuning
from kmquant.analysis.exact import distinct_colors
from kmquant.dither.lattice import is_on_lattice
from kmquant.formats.rewriting import is_rewritten
from kmquant.machine import bands
from kmquant.model import Picture, U8Array, distinct, pack
from kmquant.pipeline.plan import Plan
from kmquant.settings import MAX_COLORS

_SAMPLES = 1 << 13
_GLANCE_ROWS = 32  # a look at rows this far apart settles most pictures


def _has_at_most(colors: int, pictures: Iterable[Picture]) -> bool:
    seen = np.zeros(0, np.uint32)
    for picture in pictures:
        found = distinct_colors(picture.frames, colors)
        if found is None or len(seen := distinct(seen, found)) > colors:
            return False
    return True


def _is_grey(frame: U8Array) -> bool:
    """Whether every visible pixel of an H x W x C frame is grey."""
    for rows in (slice(None, None, _GLANCE_ROWS), *bands(*frame.shape[:2])):
        red, green, blue, *alpha = np.moveaxis(frame[rows], -1, 0)
        is_colored = (red != green) | (green != blue)
        if is_colored.any(where=alpha[0] > 0 if alpha else True):
            return False
    return True


def _has_only_greys(plan: Plan, pictures: Iterable[Picture]) -> bool:
    """Whether a file that could be a mask is all grey, whatever its colour type."""
    header = plan.header
    if header.grey or not is_rewritten(header):
        return header.grey
    return all(_is_grey(picture.frames[0]) for picture in pictures)


def _is_edited_dither(frame: U8Array) -> bool:
    """Whether an H x W x C frame is a photo on a palette, on which something has been drawn.

    A screenshot has few common colours too, but in long runs or on a ground.
    """
    pixels = frame.reshape(-1, frame.shape[2])
    every = len(pixels) // _SAMPLES | 1
    keys = pack(pixels[1::every])
    if np.count_nonzero(keys == pack(pixels[:-1:every])) >= tuning.EditedDither.most_in_runs * len(
        keys
    ):
        return False
    counts = np.sort(np.unique(keys, return_counts=True)[1])
    if counts[-1] > tuning.EditedDither.most_ground * len(keys):
        return False
    is_mostly_few = (
        counts[-MAX_COLORS:].sum()
        > tuning.EditedDither.least_on_palette * len(keys)
        > 4 * MAX_COLORS
    )
    return bool(is_mostly_few) and distinct_colors(frame, MAX_COLORS) is None


def already_reduced(plan: Plan, pictures: Iterable[Picture]) -> str | None:
    """In what way the source is reduced, if only its own samples should stand in for it.

    An indexed or grey file may be a mask, or our own result, which would wear down on every run.
    Only a `-k` below its number of colours overrides that, a `--quality` for a file that can then
    be marked as done, or for a grey file that the user has said is a picture.
    """
    header = plan.header
    goal = plan.goal
    most = plan.settings.most_colors
    is_grey = _has_only_greys(plan, pictures)
    is_stored_so = header.indexed or (is_grey and not plan.settings.pictures)
    if is_grey and goal.suspects_data:
        return "it is grey"
    if header.deep:
        return None
    if not goal.indexed:
        if header.takes_one_loss and goal.aim == "smallest":
            return None
        if header.indexed:
            return "it has been reduced to a palette already"
        frame = next(iter(pictures)).frames[0]
        if not plan.animated and is_on_lattice(frame):
            return "its colours have been rounded already"
        if not plan.animated and _is_edited_dither(frame):
            return "most of it has been reduced to a palette already"
    # An RGB file of few colours can take one loss, if the result will say that it is indexed.
    takes_a_loss = (goal.aim != "as set" or plan.settings.keep) and plan.format.states_indexed
    if (is_stored_so or not takes_a_loss) and _has_at_most(most, pictures):
        return f"it has at most {most} colours"
    return None
