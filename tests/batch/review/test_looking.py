"""The spot that the review enlarges is the one that the judge goes by."""

import numpy as np
from inputs import analysed

from kmquant.batch.review.looking import look
from kmquant.metrics.spots import Spot
from kmquant.model import Picture
from kmquant.pipeline.scoring import spots_in
from tools import pictures


def test_a_word_that_changed_colour_is_shown_and_not_a_larger_change_that_grain_hides():
    source = np.vstack([pictures.text(), np.random.default_rng(0).integers(80, 170, (64, 480, 3))])
    source = source.astype(np.uint8)
    result = source.copy()
    result[120:145, 395:460] = source[120:145, 395:460, 1:2]
    result[320:352, 32:64] = np.roll(source[320:352, 32:64], 1, axis=2)
    analysis = analysed(source)
    shown = Picture(result[None])
    seen = look(iter([(analysis, Picture(source[None])), (analysis, shown)]))
    assert (seen.x, seen.y) == Spot.worst_of(spots_in(analysis, shown, patches=False).tiles)[1:]
    assert seen.frame == 1 and 392 <= seen.x < 460 and 120 <= seen.y < 145
