"""Changes an animation's delays, and drops frames, while the time that it plays for holds."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction

from kmquant.model import Picture, Timing, frame_time

_JITTER = Fraction(1, 1000)  # containers round times to the millisecond


def _lasting(picture: Picture, delay: Fraction) -> Picture:
    return replace(picture, timing=Timing(delay, picture.timing.plays))


def cut_to_length(
    pictures: Iterable[Picture], starts_at: Fraction, start: float | None, end: float | None
) -> Iterator[Picture]:
    """Frames of which the first shows at `starts_at`, without the time outside `start` to `end`."""
    since = starts_at
    for picture in pictures:
        until = since + picture.timing.shown_for
        first = max(since, Fraction(str(start or 0)))
        last = min(until, Fraction(str(end))) if end else until
        yield _lasting(picture, max(last - first, _JITTER))
        since = until


def at_speed(pictures: Iterable[Picture], speed: float) -> Iterator[Picture]:
    """The same frames, each shown `speed` times as briefly."""
    for picture in pictures:
        yield _lasting(picture, picture.timing.shown_for / Fraction(str(speed)))


def looping(pictures: Iterable[Picture], plays: int) -> Iterator[Picture]:
    for picture in pictures:
        yield replace(picture, timing=Timing(picture.timing.delay, int(plays)))


def pausing(pictures: Iterable[Picture], seconds: float) -> Iterator[Picture]:
    """The frames, of which the last shows that much longer."""
    held = None
    for picture in pictures:
        if held:
            yield held
        held = picture
    if held:
        yield _lasting(held, held.timing.shown_for + Fraction(str(seconds)))


def at_rate(pictures: Iterable[Picture], fps: float, *, keep_last: bool) -> Iterator[Picture]:
    """The frames that show at `fps` even moments a second. None repeats: it lasts longer.

    With `keep_last`, the last moment shows the last frame, even if that came just after it.
    """
    step = frame_time(fps)
    elapsed = Fraction(0)
    moments = 0
    jitter = min(_JITTER, step / 4)
    held = None
    dropped = None
    for picture in pictures:
        elapsed += picture.timing.shown_for
        if (reached := max(math.ceil((elapsed - jitter) / step), 1)) > moments:
            if held:
                yield held
            held = _lasting(picture, (reached - moments) * step)
            moments = reached
            dropped = None
        else:
            dropped = picture
    if held and dropped and keep_last:
        if held.timing.delay > step:
            yield _lasting(held, held.timing.delay - step)
        held = _lasting(dropped, step)
    if held:
        excess = moments * step - elapsed
        yield _lasting(held, held.timing.delay - excess) if excess > jitter else held


def in_ticks(pictures: Iterable[Picture], per_second: int, least: int) -> Iterator[Picture]:
    """The frames with delays of whole ticks, `per_second` to a second, and none under `least`.

    A frame that is too brief borrows time from the next. Once less than half of a delay is left for
    a frame, it is dropped, and the last frame gets a note of that.
    """
    held: deque[tuple[Picture, int]] = deque()
    elapsed = Fraction(0)
    counted = 0
    dropped = 0
    for picture in pictures:
        elapsed += picture.timing.shown_for
        due = round(elapsed * per_second) - counted
        if 2 * due < least and held:
            dropped += 1
            continue
        held.append((picture, max(due, least)))
        counted += max(due, least)
        if len(held) > 2:
            done, ticks = held.popleft()
            yield _lasting(done, Fraction(ticks, per_second))
    # The last frame settles the account, if need be in the place of the one before it.
    last, ticks = held.pop()
    ticks += round(elapsed * per_second) - counted
    if ticks < least and held:
        ticks = ticks + held.pop()[1]
        dropped = dropped + 1
    if dropped:
        what = f"{dropped} frames" if dropped > 1 else f"{dropped} frame"
        why = f"browsers slow down delays under {1000 * least // per_second} ms"
        last = replace(last, notes=(*last.notes, f"dropped {what}, since {why}"))
    for done, length in (*held, (last, max(ticks, least))):
        yield _lasting(done, Fraction(length, per_second))
