"""Whether a result is lossless: every sample is as it was, colours under alpha 0 included."""

from collections.abc import Iterable
from itertools import zip_longest

import numpy as np

from kmquant.model import Picture, U8Array
from kmquant.pipeline.candidates import Candidate, Indexed
from kmquant.pipeline.plan import Plan


def loses_depth(result: Candidate, plan: Plan) -> bool:
    """Whether it has 8 bits of a source's 16, which no error or score shows."""
    return plan.header.deep and result.shown_frames is not None


def is_lossless(result: Candidate, source: Iterable[Picture], plan: Plan) -> bool:
    """Whether the result has the very frames of its `source`, before that was edited in any way."""
    if result.is_changed or plan.removes_hidden or loses_depth(result, plan):
        return False
    shown = result.shown_frames
    if shown is None:  # it was made of the file's own samples, at their own depth
        return True
    return all(
        before is not None and after is not None and np.array_equal(before.frames, after.frames)
        for before, after in zip_longest(source, shown)
    )


def was_lossless(result: Indexed, stored: U8Array) -> bool:
    """The same for what is made of a bundle with these k x 4 `stored` colours.

    Its source is gone, and its error takes no notice of hidden colours, so it may have none.
    """
    has_hidden = not stored[:, 3].all()
    return not (result.is_changed or has_hidden) and np.array_equal(result.colors, stored)
