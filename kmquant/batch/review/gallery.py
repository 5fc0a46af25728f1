"""Holds the views of the worst results, and shares out a page's room among them."""

from bisect import insort

from kmquant.batch.records import Look, Whole
from kmquant.batch.review.rows import Row

_MOST_BYTES = 6_800_000  # a page holds them as base64, which takes a third more
_MOST_LOOKS = 500
#: Every result may take each of these, before any takes the next. Beyond them, the worst is first.
_FAIR_SHARES = 30_000, 100_000, 250_000


def _keeping(look: Look, wholes: tuple[Whole, ...]) -> Look:
    is_crowded = look.is_crowded or len(wholes) < len(look.wholes)
    return look._replace(wholes=wholes, is_crowded=is_crowded)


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
        kept: list[tuple[Whole, ...]] = [look.wholes[:1] for _, look in looks]
        for share in (*_FAIR_SHARES, _MOST_BYTES):
            for number, (_, look) in enumerate(looks):
                held = kept[number][-1].weight
                most = max(min(share, held + room), held)
                kept[number] = tuple(whole for whole in look.wholes if whole.weight <= most)
                room -= kept[number][-1].weight - held
        return [(row, _keeping(look, k)) for (row, look), k in zip(looks, kept, strict=True)]
