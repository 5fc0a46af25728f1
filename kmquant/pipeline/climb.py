"""The one search: up and down a ladder, for the rung at which some measure lies in a window."""

import math
from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")

_FLATTEST = 1 / 8  # of the expected slope: a level line would lead nowhere


class Rung(NamedTuple, Generic[T]):
    choice: T
    height: float  # what is measured should rise about in proportion to this


class Window(NamedTuple):
    """The values that end a search, and how fast they are expected to rise with height."""

    least: float
    most: float
    slope: float = 1
    aim: float = 0.5  # how far up the window a guess aims, as a share


def nearest(ladder: Sequence[Rung[T]], height: float, among: range | None = None) -> int:
    """The number of the rung that is nearest to a height."""
    numbers = range(len(ladder)) if among is None else among
    return min(numbers, key=lambda number: abs(ladder[number].height - height))


class Climb(Generic[T]):
    """A search that is under way. It names a `choice`, is told its value, and names the next.

    Each guess follows the line through the last two values, or at first the window's slope. An
    infinite value says which way to go but not how far, and so leads to the next rung.
    """

    def __init__(self, ladder: Sequence[Rung[T]], start: float, window: Window) -> None:
        """The `ladder` runs upwards, and the first choice is the nearest to the height `start`."""
        self._ladder = ladder
        self._window = window
        self._number = nearest(ladder, start)
        self._too_low = -1
        self._too_high = len(ladder)
        self._values: dict[int, float] = {}
        self.is_done = False

    @property
    def choice(self) -> T:
        return self._ladder[self._number].choice

    @property
    def lowest_to_reach(self) -> T:
        """The lowest choice that was found to reach the window, or else the highest."""
        reached = [n for n, value in self._values.items() if value >= self._window.least]
        return self._ladder[min(reached, default=max(self._values))].choice

    @property
    def highest_within(self) -> T:
        """The highest choice that was found not to pass beyond the window, or else the lowest."""
        within = [n for n, value in self._values.items() if value <= self._window.most]
        return self._ladder[max(within, default=min(self._values))].choice

    @property
    def height(self) -> float:
        """That of the present choice, or of the last."""
        return self._ladder[self._number].height

    def tell(self, value: float) -> None:
        """Take the value of the present choice, and move on unless the search is over."""
        previous = next(reversed(self._values), None)
        self._values[self._number] = value
        if value < self._window.least:
            self._too_low = self._number
        elif value > self._window.most:
            self._too_high = self._number
        untried = range(self._too_low + 1, self._too_high)
        self.is_done = self._number in untried or not untried
        if not self.is_done:
            self._number = nearest(self._ladder, self._guess(value, previous), untried)

    def _guess(self, value: float, previous: int | None) -> float:
        """The height at which the aim of the window should lie."""
        least, most, slope, aim = self._window
        guess = self.height
        if math.isfinite(value):
            if previous is not None and math.isfinite(self._values[previous]):
                rise = value - self._values[previous]
                run = self.height - self._ladder[previous].height
                slope = max(abs(rise / run), slope * _FLATTEST)
            guess += (least + aim * (most - least) - value) / slope
        if self._too_low < 0 or self._too_high == len(self._ladder):
            return guess
        lowest = self._ladder[self._too_low].height
        highest = self._ladder[self._too_high].height
        return guess if lowest < guess < highest else (lowest + highest) / 2


def climb(
    ladder: Sequence[Rung[T]], start: float, measure: Callable[[T], float], window: Window
) -> Climb[T]:
    """Try rungs, from the height `start`, until `measure` lies in the window or cannot."""
    search = Climb(ladder, start, window)
    while not search.is_done:
        search.tell(measure(search.choice))
    return search


def climb_until(choices: Sequence[T], will_do: Callable[[T], bool]) -> T:
    """The first of the `choices` that will do, or else the last."""
    ladder = [Rung(choice, number) for number, choice in enumerate(choices)]
    search = climb(ladder, 0, lambda one: 0 if will_do(one) else -math.inf, Window(0, 0))
    return search.lowest_to_reach
