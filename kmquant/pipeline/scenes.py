"""The stretches of an animation that each get one palette. A still is one scene."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from kmquant.analysis.cuts import Cuts
from kmquant.analysis.stats import Analysis, ColorStats
from kmquant.pipeline.plan import Plan

# The scenes' histograms are all held, so they share this many bins out by their lengths.
_ALL_BINS = 1 << 19
_LEAST_BINS = 1 << 9


class Scene(NamedTuple):
    """Some frames in a row."""

    frames: int
    stats: ColorStats


def _joined(first: Scene, second: Scene, plan: Plan) -> Scene:
    return Scene(first.frames + second.frames, first.stats.joined(second.stats, plan.recipe))


def _between_cuts(analyses: Iterable[Analysis], plan: Plan) -> Iterator[Scene]:
    cuts = Cuts()
    scene = None
    for analysis in analyses:
        frame = Scene(1, analysis.stats)
        if plan.animated:
            del analysis.stats  # the analysis may be kept, and this is its largest part
        if plan.by_scenes and cuts.starts_scene(analysis.picture.frames[0]) and scene:
            yield scene
            scene = None
        scene = _joined(scene, frame, plan) if scene else frame
    assert scene is not None
    yield scene


def find_scenes(analyses: Iterable[Analysis], plan: Plan) -> list[Scene]:
    """The scenes among the analysed frames: only one, unless the plan is `by_scenes`."""
    scenes: list[Scene] = []
    for scene in _between_cuts(analyses, plan):
        if plan.animated:
            bins = max(_ALL_BINS * scene.frames // plan.header.frames, _LEAST_BINS)
            histogram = scene.stats.histogram.coarsened(bins)
            scene = Scene(scene.frames, replace(scene.stats, histogram=histogram, animated=True))
        scenes.append(scene)
    return scenes


def sharing_palettes(scenes: list[Scene], k: int, plan: Plan) -> list[Scene]:
    """The scenes, with neighbours joined wherever k entries hold every colour of both."""
    joined: list[Scene] = []
    for scene in scenes:
        if joined and joined[-1].stats.colors is not None:
            both = _joined(joined[-1], scene, plan)
            if both.stats.colors is not None and len(both.stats.colors) <= k:
                joined[-1] = both
                continue
        joined.append(scene)
    return joined
