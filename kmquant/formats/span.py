"""Which frames of an animation show between `--from` and `--to`. A video's reader seeks instead."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import islice

from kmquant.errors import KmquantError
from kmquant.formats.header import Header
from kmquant.model import Picture
from kmquant.settings import Settings


def narrowed(header: Header, frames: Iterable[Picture], settings: Settings) -> Header:
    """The header of just those frames, among all the `frames` of a source. A still has no time."""
    if header.frames == 1:
        return header
    start = Fraction(str(settings.start or 0))
    end = Fraction(str(settings.end)) if settings.end else None
    elapsed = Fraction(0)
    starts_at = Fraction(0)
    skipped = 0
    count = 0
    for frame in frames:
        elapsed += frame.timing.shown_for
        if elapsed <= start:
            starts_at = elapsed
            skipped = skipped + 1
            continue
        count += 1
        if settings.first_frame or (end is not None and elapsed >= end):
            break
    if not count:
        raise KmquantError(f"--from is past the end: it lasts {float(elapsed):g} s")
    return header._replace(frames=count, skipped=skipped, starts_at=starts_at)


def wanted(frames: Iterable[Picture], header: Header) -> Iterator[Picture]:
    """Those of all a source's frames that a `narrowed` header stands for."""
    return islice(frames, header.skipped, header.skipped + header.frames)
