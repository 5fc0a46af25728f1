"""The candidate that changes no sample, and the rules for when it is the only one."""

from collections.abc import Iterable

import numpy as np

from kmquant.analysis.data import is_normal_map
from kmquant.analysis.exact import distinct_colors
from kmquant.formats import reading
from kmquant.formats.png.lossless import LosslessPng, recompress_animation
from kmquant.formats.png.raster import GREY, GREY_ALPHA, PALETTE
from kmquant.lazy import lazy
from kmquant.metrics.report import Measures, Report, figures
from kmquant.model import Picture, distinct
from kmquant.pipeline.plan import Plan

_COLOR_TYPE_AT = 25  # in a PNG file


class Recompressed:
    """A source's own samples in a smaller file, which need not be indexed."""

    lossless = True

    def __init__(self, source: bytes, plan: Plan) -> None:
        """For the file `source`, under a plan for which this `is_possible`."""
        self._source, self._plan = source, plan
        self._keep_metadata = plan.original is not None and not plan.original.strip
        self.notes: tuple[str, ...] = ()

    @staticmethod
    def is_possible(plan: Plan) -> bool:
        """Whether the format can hold any samples that this kind of source may have."""
        header, name = plan.header, plan.format.name
        if name == header.kind.lower() and name in ("png", "gif"):
            return not plan.settings.first_frame
        return name == "png" and header.frames == 1 and not header.deep

    @lazy
    def _still(self) -> LosslessPng | None:
        plan, effort = self._plan, self._plan.settings.effort
        if plan.format.name != "png" or plan.header.frames > 1:
            return None
        if plan.header.kind == "PNG" and not plan.settings.first_frame:
            return LosslessPng.of_file(self._source, effort, keep_metadata=self._keep_metadata)
        return LosslessPng.of_picture(reading.decode(self._source, plan.header), effort)

    @property
    def estimate(self) -> int:
        """Roughly the size of `data`, and no less, for a fraction of the time."""
        return self._still.estimate if self._still else len(self.data)

    @lazy
    def data(self) -> bytes:
        """The whole file."""
        if self._still:
            return self._still.data
        if self._plan.format.name == "gif":
            from kmquant.formats.gif.lossless import recompress

            return recompress(self._source, strip=not self._keep_metadata)
        effort = self._plan.settings.effort
        return recompress_animation(self._source, effort, keep_metadata=self._keep_metadata)

    @property
    def figures(self) -> Report:
        """The report's fields. Without a single palette, those that describe one are null."""
        header, raster = self._plan.header, self._still and self._still.raster
        size = raster.samples.shape[:2] if raster else (header.height, header.width)
        colors = raster.colors if raster and raster.color_type == PALETTE else None
        score = None if self._plan.floor is None else 100.0
        return figures((header.frames, *size), colors, Measures(len(self._source), 0, 3, score))


def _has_at_most(colors: int, pictures: Iterable[Picture]) -> bool:
    seen = np.zeros(0, np.uint32)
    for picture in pictures:
        found = distinct_colors(picture.frames, colors)
        if found is None or len(seen := distinct(seen, found)) > colors:
            return False
    return True


def must_stay_exact(source: bytes, plan: Plan, pictures: Iterable[Picture]) -> bool:
    """Whether a file that stands in for `source` has to keep its samples.

    An indexed or grey file may be a mask, or our own result, which would degrade on every run.
    Only a `-k` below its number of colours overrides that.
    """
    settings, header = plan.settings, plan.header
    grey = header.kind == "PNG" and source[_COLOR_TYPE_AT] in (GREY, GREY_ALPHA)
    if settings.k is None and (header.indexed or grey):
        return True
    if _has_at_most(settings.most_colors, pictures):
        return header.indexed or grey or not (settings.has_target or settings.keep)
    return (
        settings.k is None and not plan.animated and is_normal_map(next(iter(pictures)).frames[0])
    )
