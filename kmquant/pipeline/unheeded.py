"""Notes on the options that had no effect on a file."""

from kmquant.formats.header import SEQUENCE, VIDEOS
from kmquant.pipeline.candidates import Candidate, Indexed, Recompressed
from kmquant.pipeline.lossless import loses_depth
from kmquant.pipeline.plan import Plan
from kmquant.settings import TIME_EDITS, Settings, option_name

_CLUSTERING = ("tune", "init", "seed", "dither", "dither_strength")
#: The options that only decide how a picture is changed.
_SHAPING = ("k", "quality", *_CLUSTERING)


def unheeded(plan: Plan, winner: Candidate, why_exact: str | None) -> tuple[str, ...]:
    """`why_exact` says why no lossy result was offered, if none was."""
    settings = plan.settings
    recipe = plan.recipe
    reasons = dict[str, str]()
    if not plan.animated:
        reasons |= dict.fromkeys(TIME_EDITS, "it is a still")
        if plan.header.kind in (*VIDEOS, SEQUENCE) or plan.header.skipped:
            del reasons["start"], reasons["end"], reasons["fps"]  # which may have chosen the frame
    if not (settings.resize or settings.fit or settings.fill):
        reasons["resize_filter"] = "it is not resized"
    if settings.init == "split":
        reasons["seed"] = "--init split draws nothing at random"
    if settings.dither_strength and not recipe.dither.mixes:
        reasons["dither_strength"] = "it is not dithered"
    if settings.palette:
        reasons |= dict.fromkeys(("init", "seed"), "the palette is given")
    if settings.scan:
        reasons |= dict.fromkeys(_CLUSTERING, "--scan gives each pen one colour")
    if isinstance(winner, Indexed) and winner.colors[:, 3].all() and not settings.background:
        reasons["transparent"] = "no pixel has that colour"
    is_changed = winner.is_changed or loses_depth(winner, plan)
    if not is_changed and why_exact:
        reasons |= dict.fromkeys(_SHAPING, why_exact)
    elif isinstance(winner, Recompressed):
        reasons["quality"] = "no lossy result that reaches it saves enough"
    by_reason: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        if getattr(settings, name) != getattr(Settings, name):
            by_reason.setdefault(reason, []).append(option_name(name))
    return tuple(f"{', '.join(names)} had no effect, as {why}" for why, names in by_reason.items())
