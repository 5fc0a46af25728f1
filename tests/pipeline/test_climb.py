"""The one search, on ladders of plain numbers."""

import math

from hypothesis import given
from hypothesis import strategies as st

from kmquant.pipeline.climb import Rung, Window, climb, climb_until

LADDER = [Rung(number, number / 10) for number in range(100)]
STEPS = st.lists(st.floats(0, 5), min_size=100, max_size=100)


@given(STEPS, st.floats(-5, 15), st.floats(-10, 260), st.floats(0, 3))
def test_it_ends_in_the_window_or_on_both_sides_of_it(steps, start, least, width):
    values = [sum(steps[: number + 1]) for number in range(100)]
    tried = []
    window = Window(least, least + width)
    search = climb(LADDER, start, lambda n: tried.append(n) or values[n], window)
    assert len(tried) == len(set(tried))
    reaching = [n for n, value in enumerate(values) if value >= window.least]
    within = [n for n, value in enumerate(values) if value <= window.most]
    if set(reaching) & set(within):
        assert search.lowest_to_reach == search.highest_within in set(reaching) & set(within)
    else:
        assert search.lowest_to_reach == min(reaching, default=99)
        assert search.highest_within == max(within, default=0)


def test_a_straight_line_takes_three_tries_whatever_its_slope():
    tried = []
    search = climb(LADDER, 9.9, lambda n: tried.append(n) or 3 * n, Window(120, 120, slope=60))
    assert search.lowest_to_reach == 40 and len(tried) == 3


def test_an_infinite_value_leads_to_the_next_rung():
    tried = []
    climb(LADDER, 5, lambda n: tried.append(n) or (0 if n == 53 else -math.inf), Window(0, 1))
    assert tried == [50, 51, 52, 53]


def test_the_first_that_will_do_or_else_the_last():
    assert climb_until("abcd", lambda letter: letter in "bd") == "b"
    assert climb_until("abcd", lambda _: False) == "d"
