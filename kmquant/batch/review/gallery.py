"""Holds the views of the worst results, and never more of them than a page can show."""

from bisect import insort

from kmquant.batch.records import Look
from kmquant.batch.review.rows import Row

_MOST_BYTES = 6_800_000  # a page holds them as base64, which takes a third more
_MOST_LOOKS = 200
_SPOTS_SHARE = 0.15  # of the room, the most that enlarged spots take before whole views get any


class Gallery:
    def __init__(self) -> None:
        self._looks: list[tuple[Row, Look]] = []

    def add(self, row: Row, look: Look) -> None:
        insort(self._looks, (row, look), key=lambda pair: pair[0].rank)
        self._looks = self.within(_MOST_BYTES)

    def within(self, room: int) -> list[tuple[Row, Look]]:
        """The worst results, whose views take at most `room` bytes.

        One whose wide view does not fit keeps its spot, and a later, smaller one may still fit.
        """
        spots = []
        left = room
        for row, look in self._looks[:_MOST_LOOKS]:
            if room - left + look.close.weight > room * _SPOTS_SHARE:
                break
            left -= look.close.weight
            spots.append((row, look))
        looks = []
        for row, look in spots:
            wide = look.wide if look.wide and look.wide.weight <= left else None
            left -= wide.weight if wide else 0
            looks.append((row, look._replace(wide=wide)))
        return looks
