"""The rungs that a search may try."""

from itertools import pairwise

import pytest
from helpers import photo

from kmquant import quantize, tuning
from kmquant.pipeline import ladders
from kmquant.recipe import Recipe
from kmquant.settings import Settings


@pytest.mark.parametrize("k", [None, 2, 16, 17, 24, 40, 96, 97])
@pytest.mark.parametrize("dither", ["auto", "none", "ordered"])
@pytest.mark.parametrize("fewest", [1, 2, 20])
def test_every_ladder_rises_and_keeps_within_k(k, dither, fewest):
    top = ladders.top_of(Recipe.of(Settings(k=k, dither=dither)))
    fewest = min(fewest, top.k)
    fades = None, tuning.Ladders.faintest_in_drawings, tuning.Ladders.faintest_in_photos
    for_size = [ladders.for_size(top, fewest, fades_at) for fades_at in fades]
    for ladder in [ladders.for_score(top, fewest), *for_size]:
        assert all(low.height < high.height for low, high in pairwise(ladder))
        assert ladder[0].choice.k == fewest
        assert all(fewest <= rung.choice.k <= top.k for rung in ladder)


def test_a_budget_between_a_poster_and_a_dither_is_spent():
    pixels = photo(400, 300)
    poster, dithered = (len(quantize(pixels, k).to_bytes()) for k in (16, 32))
    assert dithered > 1.6 * poster
    for budget in (poster * 5 // 4, poster * 3 // 2):
        result = quantize(pixels, max_bytes=budget, min_quality=0)
        assert 0.9 * budget < len(result.to_bytes()) <= budget and result.report["k"] >= 32
