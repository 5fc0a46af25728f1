"""What becomes of a picture that lies under alpha 0.

Where there is none, `prepare` sees to it that a result has the source's own colour there.
"""

from collections.abc import Iterable
from typing import NamedTuple

from kmquant.analysis.data import hides_data
from kmquant.analysis.hidden import Hidden
from kmquant.errors import MAY_BE_DATA
from kmquant.formats.rewriting import hidden_in, is_rewritten
from kmquant.model import Picture
from kmquant.pipeline.candidates import Candidate
from kmquant.pipeline.plan import HiddenFate, Plan
from kmquant.spool import Data

_NOTES: dict[HiddenFate, str] = {
    "removed": "removed the picture under alpha 0",
    "crumbs removed": "removed stray colours under alpha 0",
    "kept in place": "kept the picture under alpha 0, which --strip removes",
    "kept as asked": "kept the picture under alpha 0",
    "kept as data": f"kept the picture under alpha 0, as the file {MAY_BE_DATA} (-k removes it)",
    "stuck": "kept the picture under alpha 0, which only coding the file again would remove",
}


def _fate(source: Iterable[Picture], plan: Plan) -> HiddenFate:
    if plan.goal.aim == "exact":
        return "kept as asked"
    if plan.original and not plan.original.strip:
        return "kept in place"
    if plan.original and plan.header.unlike_rewritten:
        return "stuck"
    return "kept as data" if plan.goal.suspects_data and hides_data(source) else "removed"


def _fate_in_file(source: Iterable[Picture], plan: Plan, data: Data) -> HiddenFate | None:
    """For a file whose own samples may stand in for a result."""
    found = hidden_in(data, plan.header, source)
    if found == "picture":
        return _fate(source, plan)
    # Tiny words can pass for crumbs. So they go too, wherever the file can keep its format.
    if found and is_rewritten(plan.header) and _fate(source, plan) == "removed":
        return "crumbs removed"
    return None


def settled(source: Iterable[Picture], plan: Plan, data: Data = b"") -> Plan:
    """The plan, with the fate of any such picture in the frames of the file `data`."""
    if plan.goal.fallback != "none":
        return plan._replace(hidden=_fate_in_file(source, plan, data))
    # An animation on a palette has no room for one, so it need not be read for this.
    if not plan.animated and Hidden(next(iter(source)).frames[0]).is_picture:
        return plan._replace(hidden=_fate(source, plan))
    return plan


class Account(NamedTuple):
    """What is said of a result's hidden picture."""

    notes: tuple[str, ...] = ()  # for the report
    warning: str | None = None  # why it has one that the user would expect to be gone


def account_of(winner: Candidate, plan: Plan) -> Account:
    if (fate := plan.hidden) is None:
        return Account()
    # Data that is reduced to a palette loses its hidden picture after all.
    shown = winner.shown_frames if fate == "kept as data" else None
    if shown is not None and Hidden(next(iter(shown)).frames[0]).is_one_color:
        fate = "removed"
    note = _NOTES[fate]
    return Account((note,), note if fate in ("kept as data", "stuck") else None)
