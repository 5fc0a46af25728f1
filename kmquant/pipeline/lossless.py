"""Whether a result is lossless: every sample is as it was, colours under alpha 0 included."""

from collections.abc import Iterable
from itertools import zip_longest

import numpy as np

from kmquant.metrics.report import Measures
from kmquant.model import Picture, U8Array
from kmquant.pipeline.candidates import Candidate
from kmquant.pipeline.plan import Plan


def is_lossless(result: Candidate, source: Iterable[Picture], plan: Plan) -> bool:
    """Whether the result has the very frames of its `source`, before that was edited in any way."""
    if result.is_changed or plan.removes_hidden:
        return False
    shown = result.shown_frames
    if shown is None:  # it was made of the file's own samples, at their own depth
        return True
    return not plan.header.deep and all(
        before is not None and after is not None and np.array_equal(before.frames, after.frames)
        for before, after in zip_longest(source, shown)
    )


def was_lossless(measures: Measures, colors: U8Array) -> bool:
    """The same for a bundle, whose source is gone. Its error takes no notice of hidden colours."""
    return measures.error == 0 and bool(colors[:, 3].all())
