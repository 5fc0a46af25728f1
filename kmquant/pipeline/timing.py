"""Changes an animation's delays, and drops frames, while the time that it plays for holds."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction

from kmquant.model import Picture, Timing, frame_time

_JITTER = Fraction(1, 1000)  # containers round times to the millisecond
_NO_DELAY = Fraction(1, 10)  # how long browsers show a frame whose delay is 0


def _lasting(picture: Picture, delay: Fraction) -> Picture:
    return replace(picture, timing=Timing(delay, picture.timing.plays))


def at_rate(pictures: Iterable[Picture], fps: float) -> Iterator[Picture]:
    """The frames that show at `fps` even moments a second. None repeats: it lasts longer."""
    step, elapsed, moments = frame_time(fps), Fraction(0), 0
    jitter, held = min(_JITTER, step / 4), None
    for picture in pictures:
        elapsed += picture.timing.delay or _NO_DELAY
        if (reached := max(math.ceil((elapsed - jitter) / step), 1)) > moments:
            if held:
                yield held
            held, moments = _lasting(picture, (reached - moments) * step), reached
    if held:
        excess = moments * step - elapsed
        yield _lasting(held, held.timing.delay - excess) if excess > jitter else held


def in_ticks(pictures: Iterable[Picture], per_second: int, least: int) -> Iterator[Picture]:
    """The frames with delays of whole ticks, `per_second` to a second, and none under `least`.

    A frame that is too brief borrows time from the next. Once less than half of a delay is left for
    a frame, it is dropped, and the last frame gets a note of that.
    """
    held: deque[tuple[Picture, int]] = deque()
    elapsed, counted, dropped = Fraction(0), 0, 0
    for picture in pictures:
        elapsed += picture.timing.delay or _NO_DELAY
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
        ticks, dropped = ticks + held.pop()[1], dropped + 1
    if dropped:
        what = f"{dropped} frame{'s' * (dropped > 1)}"
        why = f"browsers slow down delays under {1000 * least // per_second} ms"
        last = replace(last, notes=(*last.notes, f"dropped {what}, since {why}"))
    for done, length in (*held, (last, max(ticks, least))):
        yield _lasting(done, Fraction(length, per_second))
