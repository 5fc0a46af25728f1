"""Which of a video's frames show between two moments. Packets are counted, and few are decoded."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import pairwise
from statistics import median_low

import av

from kmquant.formats.video.track import Track, fraction

_MOST_REORDERED = 16  # frames that may be stored before one that shows earlier
_USUAL_DELAY = Fraction(1, 25)
_NO_DELAY = Fraction(1, 1000)  # a browser's recording may claim 1000 frames a second
# A recording may end on a frame that is held. Any less than this is only sound that runs on.
_SOUND_OVERHANG = Fraction(1, 4)
_UNKNOWN_AVI_LENGTH = 1 << 30  # as FFmpeg writes it to a pipe
_LATEST = 1 << 62


def seek_point(track: Track, origin: int, start: Fraction) -> int | None:
    """A time to seek to, from which the frame at `start` can be decoded. None is the beginning.

    Some indexes go by the time of decoding, and so lead to a key frame that shows too late. And in
    a stream that refreshes a strip at a time, no picture comes until well after a key frame.
    """
    target = min(math.floor(start), _LATEST)
    step = math.ceil(1 / track.tick)
    while target > origin and track.can_seek:
        try:
            track.seek(target)
        except av.FFmpegError:
            return None
        packet = next(track.packets(), None)
        time = packet.pts if packet and packet.is_keyframe and not packet.is_discard else None
        if time is not None and time <= start:
            track.seek(target)
            if (first := track.next_time()) is not None and first <= start:
                return target
        target = target - step
        step = 4 * step
    return None


def _stated_ends(track: Track) -> Iterator[Fraction]:
    """When the file says that the picture ends, and then each other track, as far as it knows."""
    video = track.video
    container = track.container
    if track.kind == "MP4" and video.frames:  # one in fragments has no count, and no true length
        for stream in (video, *container.streams.audio):
            ticks = (stream.start_time or 0) + (stream.duration or 0)
            yield ticks * fraction(stream.time_base) / track.tick
    elif track.kind == "AVI" and video.frames < _UNKNOWN_AVI_LENGTH:
        yield Fraction(video.frames)
    elif track.kind == "Matroska" and video.duration is None:  # or FFmpeg guessed from the bit rate
        yield Fraction(0)
        yield Fraction(container.duration or 0, av.time_base) / track.tick


def _end(track: Track, times: list[int], stated_delay: int) -> Fraction:
    """When the last of `times`, which is the video's last frame, stops showing."""
    own, *others = [*_stated_ends(track), Fraction(0)]
    if own > times[-1]:
        end = own
    elif stated_delay * track.tick > _NO_DELAY:
        end = Fraction(times[-1] + stated_delay)
    else:
        delays = [after - before for before, after in pairwise(times[-_MOST_REORDERED:])]
        end = times[-1] + Fraction(median_low(delays) if delays else _USUAL_DELAY / track.tick)
    whole = max(others, default=end)
    return whole if (whole - end) * track.tick > _SOUND_OVERHANG else end


def usual_delay(times: Sequence[int | Fraction]) -> Fraction:
    """The mean time from one frame to the next, without the pauses of a recording that idles."""
    delays = [after - before for before, after in pairwise(times)]
    longest = 2 * median_low(delays)
    moving = [delay for delay in delays if delay <= longest]
    return Fraction(sum(moving), len(moving))


def showing(
    track: Track, origin: int, start: Fraction, end: Fraction | None, check: Callable[[int], None]
) -> tuple[list[int], Fraction]:
    """The times of the frames that show from `start` until `end`, and when the last one stops.

    An `end` at `start` gives the one frame that shows then. The track stands at or before that
    frame. `check` is told the count as it grows, so that it can refuse a long video early.
    """
    delays = {origin: 0}
    within = 0
    beyond = 0
    for packet in track.packets():
        time = packet.pts
        if time is None or time < origin or packet.is_discard:
            continue
        if end is not None and time >= end and time > start:
            beyond += 1
        elif time >= start and time not in delays:
            within += 1
            check(within)
        delays[time] = packet.duration or 0
        if beyond > _MOST_REORDERED:
            break
    times = sorted(delays)
    first = bisect_right(times, start) - 1
    stop = len(times) if end is None else max(bisect_left(times, end), first + 1)
    if stop < len(times):
        return times[first:stop], Fraction(times[stop])
    return times[first:], _end(track, times, delays[times[-1]])
