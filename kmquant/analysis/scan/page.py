"""The steps from a photo to a page: its paper, tints and strokes, and then their pens."""

from typing import NamedTuple

import cv2
import numpy as np

from kmquant import tuning
from kmquant.analysis.filters import share_of
from kmquant.analysis.flats import NONE, FlatAreas
from kmquant.analysis.grounds import find_grounds
from kmquant.analysis.scan.cells import Cells
from kmquant.analysis.scan.darkness import NO_WRITING, Writing, measure_darkness
from kmquant.analysis.scan.paper import Paper, find_paper, is_dark_board
from kmquant.analysis.scan.pens import Marks, Pens, find_pens
from kmquant.analysis.scan.strokes import find_strokes
from kmquant.analysis.scan.tint_pixels import marks_of_tints, tinted
from kmquant.color.pens import PAPER, as_on_paper, as_pens, as_tints
from kmquant.kernels.measure import count_bytes
from kmquant.model import U8Array, pack

_NO_PAGE = "it does not look like writing on a plain ground"


class Page(NamedTuple):
    """Clean pens on white paper."""

    labels: U8Array  # H x W
    colors: U8Array  # RGB for each label; the first is the paper's
    notes: tuple[str, ...]  # for the report

    @property
    def pens(self) -> FlatAreas:
        """The colours other than the paper's, and the pixels of each."""
        areas = count_bytes(self.labels)[1 : len(self.colors)].astype(np.float64)
        return FlatAreas.tally(pack(self.colors[1:])[areas > 0], areas[areas > 0])


def _of_strokes(strokes: U8Array, cells: Cells, paper: Paper) -> Marks:
    cover = cells.means(np.asarray(cv2.threshold(strokes, 0, 255, cv2.THRESH_BINARY)[1], np.uint8))
    strength = np.maximum(share_of(cells.means(strokes), cover), 1)
    return Marks(cover, strength, paper.seen, paper.under)


def _colors(pens: Pens, tints: Pens, main_darkness: int, *, is_chalk: bool) -> U8Array:
    pen_hues = as_on_paper(pens.taken) if is_chalk else pens.taken
    tint_hues = as_on_paper(tints.taken) if is_chalk else tints.taken
    is_faint = pens.strength * 255 < max(
        tuning.PenColors.faint * main_darkness, tuning.PenColors.faint_anywhere
    )
    return np.vstack([PAPER, as_pens(pen_hues, is_faint), as_tints(tint_hues)])


def _notes(frame: U8Array, paper: Paper, writing: Writing) -> tuple[str, ...]:
    """Dense writing has many edges too, but is a drawing: in its cells, if its pixels are noisy."""
    views = paper.seen, frame
    if not (paper.is_plain or any(find_grounds(view, NONE).is_drawing for view in views)):
        return (f"{_NO_PAGE}, so --scan may have spoilt it",)
    if writing is NO_WRITING or (
        writing.darkness < tuning.PenColors.faint_anywhere and writing.is_soft
    ):
        return (f"{_NO_PAGE}: --scan found no writing, or only such as may be showing through",)
    return ()


def find_page(frame: U8Array) -> Page:
    """The page in an H x W x 3 photo or scan."""
    cells = Cells.over(*frame.shape[:2])
    seen = cells.means(frame)
    if is_chalk := is_dark_board(seen):
        frame = ~frame
        seen = ~seen
    paper = find_paper(seen)
    darkness = measure_darkness(frame, cells, paper)
    strokes = find_strokes(darkness, cells)
    main_darkness = darkness.writing.darkness
    labels = darkness.pixels  # which have served, and are as large as the photo
    pens = find_pens(_of_strokes(strokes, cells, paper), main_darkness)
    tints = find_pens(marks_of_tints(paper), main_darkness)

    def paint(rows: slice) -> None:
        of_pens = cells.spread(pens.labels, rows, smooth=False) * (strokes[rows] > 0)
        of_tints = tinted(frame, rows, cells, paper, tints) * (of_pens == 0)
        labels[rows] = of_pens + of_tints + (of_tints > 0) * np.uint8(len(pens.taken))

    cells.each_band(paint)
    colors = _colors(pens, tints, main_darkness, is_chalk=is_chalk)
    return Page(labels, colors, _notes(frame, paper, darkness.writing))
