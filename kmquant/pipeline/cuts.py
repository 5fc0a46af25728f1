"""The frame rates and sizes that an animation may be brought down to, to meet `--max-bytes`."""

import math
from dataclasses import replace
from typing import NamedTuple

from kmquant import tuning
from kmquant.formats.header import ARRAY, SEQUENCE, VIDEOS
from kmquant.pipeline.candidates import in_words
from kmquant.pipeline.climb import Rung
from kmquant.pipeline.plan import Plan


class Cut(NamedTuple):
    """A frame rate and a size. None leaves one as it is."""

    fps: float | None = None
    size: tuple[int, int] | None = None

    def applied_to(self, plan: Plan) -> Plan:
        settings = replace(plan.settings, fps=self.fps or plan.settings.fps)
        if self.size:
            settings = replace(settings, resize=self.size, fit=None)
        return plan._replace(settings=settings)

    def described(self, colors: int) -> str:
        parts = [in_words(colors)]
        if self.fps:
            parts.append(f"{self.fps:g} frames a second")
        if self.size:
            parts.append(f"{self.size[0]} x {self.size[1]} pixels")
        return ", ".join(parts)


def may_cut(plan: Plan) -> bool:
    """An animated image keeps its size and frames, as a still keeps its size."""
    return plan.header.kind in (*VIDEOS, SEQUENCE, ARRAY) and plan.goal.fallback == "none"


def own_rate(plan: Plan) -> float:
    """The frames a second of the source, at the speed that was asked for."""
    return plan.header.fps * (plan.settings.speed or 1)


def lower_rates(plan: Plan) -> list[float]:
    """Rates that keep every second frame, or every third and so on, so that motion stays even."""
    if plan.settings.fps or not may_cut(plan):
        return []
    own = own_rate(plan)
    strides = sorted({round(own / rate) for rate in tuning.Fitting.rates} - {0, 1})
    return [round(own / stride, 3) for stride in strides]


def _smaller_scales(plan: Plan, size: tuple[int, ...]) -> list[float]:
    if plan.settings.resize or plan.settings.fill or not may_cut(plan):
        return []
    return [one for one in tuning.Fitting.scales if one * max(size) >= tuning.Fitting.least_side]


def ladder_of_cuts(plan: Plan, size: tuple[int, ...]) -> list[Rung[Cut]]:
    """From the smallest up to the source's own rate and `size`. A height is a log of pixels."""
    rates = lower_rates(plan)
    scales = _smaller_scales(plan, size)
    smooth = tuning.Fitting.least_smooth_rate
    half = tuning.Fitting.scale_before_jerks
    steps: list[tuple[float | None, float]] = [(None, 1)]
    steps += [(rate, 1) for rate in rates if rate >= smooth]
    steps += [(steps[-1][0], scale) for scale in scales if scale >= half]
    steps += [(rate, steps[-1][1]) for rate in rates if rate < smooth]
    steps += [(steps[-1][0], scale) for scale in scales if scale < half]
    rungs = []
    for rate, scale in reversed(steps):
        width, height = (max(round(side * scale), 1) for side in size)
        share = scale**2 * (rate / own_rate(plan) if rate else 1)
        rungs.append(Rung(Cut(rate, (width, height) if scale < 1 else None), math.log(share)))
    return rungs


def too_large(plan: Plan, least: str, colors: int, size: str) -> str:
    """That even the `least` animation takes `size` bytes, and the options that would help."""
    settings = plan.settings
    ways = ["--from and --to", "--crop"]
    if settings.fps or not may_cut(plan):
        ways.append("a lower --fps")
    if settings.resize or settings.fill:
        ways.append(f"a smaller {'--resize' if settings.resize else '--fill'}")
    elif not may_cut(plan):
        ways.append("--fit")
    if colors > tuning.Fitting.fewest_colors:
        ways.append("a lower -k")
    if plan.goal.score is not None:
        ways.append("a lower --min-quality")
    advice = f"try {', '.join(ways[:-1])} or {ways[-1]}"
    return (
        f"nothing fits in {plan.goal.budget:,} bytes: with {least} it takes {size} bytes; {advice}"
    )
