"""What every reader returns."""

from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

from kmquant.model import Tags, U8Array


def as_played(delay: Fraction) -> Fraction:
    """The seconds for which browsers show a frame of an animated image with this stored delay.

    They take 10 whole milliseconds or less for 100, and files are made to suit them.
    """
    return delay if delay >= Fraction(11, 1000) else Fraction(1, 10)


class Frame(NamedTuple):
    """One whole frame, as it is stored: not yet upright, and perhaps grey."""

    samples: U8Array  # H x W x 1 (grey), 2 (grey and alpha), 3 (RGB) or 4 (RGBA)
    delay: Fraction = Fraction(0)  # the seconds that it shows


class Decoded(NamedTuple):
    """A file's frames and what goes with them."""

    frames: Iterable[Frame]  # all of one shape; an animation decodes each when it is asked for
    tags: Tags
    orientation: int = 1  # as in EXIF
    plays: int = 1  # 0 is for ever
    notes: tuple[str, ...] = ()  # oddities that spoil no pixel, for the report
