"""Holds the views of the worst results, and shares out a page's room among them."""

from bisect import insort

from kmquant.batch.records import Look, Whole
from kmquant.batch.review.rows import Row

_MOST_BYTES = 6_800_000  # a page holds them as base64, which takes a third more
_MOST_LOOKS = 500
#: Every result may take each of these, before any takes the next. Beyond them, the worst is first.
_FAIR_SHARES = 30_000, 100_000, 250_000


def _sharing_out(room: int, looks: list[tuple[Row, Look]]) -> list[tuple[Row, Look]]:
    """The looks with the views that they can keep, given this `room` beyond their lightest."""
    # On a full page most have only one view left, and so nothing to choose.
    choices = {n: look.wholes for n, (_, look) in enumerate(looks) if len(look.wholes) > 1}
    kept: dict[int, tuple[Whole, ...]] = {n: wholes[:1] for n, wholes in choices.items()}
    for share in (*_FAIR_SHARES, _MOST_BYTES):
        for number, wholes in choices.items():
            held = kept[number][-1].weight
            most = max(min(share, held + room), held)
            kept[number] = tuple(whole for whole in wholes if whole.weight <= most)
            room -= kept[number][-1].weight - held
    result = looks.copy()
    for number, wholes in kept.items():
        row, look = looks[number]
        if len(wholes) < len(look.wholes):
            result[number] = row, look._replace(wholes=wholes, is_crowded=True)
    return result


class Gallery:
    def __init__(self) -> None:
        self._looks: list[tuple[Row, Look]] = []

    def add(self, row: Row, look: Look) -> None:
        insort(self._looks, (row, look), key=lambda pair: pair[0].rank)
        self._looks = self.within(_MOST_BYTES)

    def within(self, room: int) -> list[tuple[Row, Look]]:
        """The worst results, each without the whole views that are too heavy for `room` bytes.

        As many as possible get their lightest. What is left goes to better views, the worst first.
        """
        looks = []
        for row, look in self._looks[:_MOST_LOOKS]:
            least = look.close.weight + look.wholes[0].weight
            if least > room:
                break
            room -= least
            looks.append((row, look))
        return _sharing_out(room, looks)
