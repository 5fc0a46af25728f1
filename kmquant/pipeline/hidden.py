"""What becomes of a picture that lies under alpha 0.

Where there is none, `prepare` sees to it that a result has the source's own colour there.
"""

from collections.abc import Iterable

from kmquant.analysis.data import hides_data
from kmquant.analysis.hidden import Hidden
from kmquant.model import Picture
from kmquant.pipeline.candidates import Candidate
from kmquant.pipeline.plan import HiddenFate, Plan
from kmquant.spool import Data

_NOTES: dict[HiddenFate, str] = {
    "removed": "removed the picture under alpha 0",
    "kept in place": "kept the picture under alpha 0, which --strip removes",
    "kept as asked": "kept the picture under alpha 0",
    "kept as data": "kept the picture under alpha 0, as the file may be data",
    "stuck": "kept the picture under alpha 0, which only coding the file again would remove",
}


def _has_one(source: Iterable[Picture], plan: Plan, data: Data) -> bool:
    if plan.goal.fallback == "none":  # so no animation keeps it, and none need be read for it
        return not plan.animated and Hidden(next(iter(source)).frames[0]).is_picture
    from kmquant.formats.rewriting import hides_a_picture

    return hides_a_picture(data, plan.header, source)


def _fate(source: Iterable[Picture], plan: Plan) -> HiddenFate:
    if plan.goal.aim == "exact":
        return "kept as asked"
    if plan.original and not plan.original.strip:
        return "kept in place"
    if plan.original and plan.header.unlike_rewritten:
        return "stuck"
    return "kept as data" if not plan.goal.indexed and hides_data(source) else "removed"


def settled(source: Iterable[Picture], plan: Plan, data: Data = b"") -> Plan:
    """The plan, with the fate of any such picture in the frames of the file `data`."""
    return plan._replace(hidden=_fate(source, plan)) if _has_one(source, plan, data) else plan


def notes_on(plan: Plan, winner: Candidate) -> tuple[str, ...]:
    """For the report."""
    if plan.hidden is None:
        return ()
    # Data that is reduced to a palette has no room for it.
    shown = winner.shown_frames if plan.hidden == "kept as data" else None
    is_gone = shown is not None and Hidden(next(iter(shown)).frames[0]).is_one_color
    return (_NOTES["removed" if is_gone else plan.hidden],)
