"""The last step before a file replaces its source: it is decoded, and held to what was meant."""

import io
from collections.abc import Iterable

from kmquant.analysis.hidden import without_hidden
from kmquant.errors import KmquantError
from kmquant.formats import reading, rewriting
from kmquant.model import Picture
from kmquant.pipeline.candidates import Candidate, Source
from kmquant.pipeline.plan import Plan


def check(winner: Candidate, source: Iterable[Picture], plan: Plan) -> None:
    """Raise unless the winner's file shows what the winner does. The plan has an `original`."""
    assert plan.original is not None
    if isinstance(winner, Source):  # which is unchanged, or was checked when it was stripped
        return
    meant = winner.shown_frames
    if meant is None and plan.removes_hidden:
        meant = map(without_hidden, source)
    try:
        data, header = reading.load(io.BytesIO(bytes(winner.data)), plan.settings)
        readable = rewriting.readable_form(plan.original._replace(data=data), header)
        is_right = rewriting.are_alike(reading.pictures(readable, header), meant or source)
    except KmquantError:
        is_right = False
    if not is_right:
        raise KmquantError(
            "its result did not decode as intended, so it was left as it is; this is a fault in "
            "kmquant"
        )
