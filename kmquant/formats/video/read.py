"""Reads MP4, MOV, WebM, MKV and AVI with PyAV."""

import io
import math
from collections.abc import Iterator
from fractions import Fraction
from typing import BinaryIO

import av

from kmquant.color.video import HDR
from kmquant.errors import KmquantError
from kmquant.formats.header import Footage, Header, check_decoded_size, check_size, damaged
from kmquant.formats.orientation import upright
from kmquant.formats.video import shape, timeline
from kmquant.formats.video.colors import Converter
from kmquant.formats.video.length import is_cut
from kmquant.formats.video.track import Track, fraction, opened
from kmquant.kernels.pixels import without_idle_alpha
from kmquant.model import Picture, Tags, Timing
from kmquant.settings import Settings

_RESIZED = "the video changes size part-way, so frames were fitted within its first size"
_TONE_MAPPED = "HDR was tone-mapped to sRGB"


def _pixel_aspect(track: Track) -> Fraction:
    return fraction(track.video.sample_aspect_ratio) or Fraction(1)


def _first_picture(
    stream: BinaryIO, kind: str, max_pixels: int | None
) -> tuple[int, int, int, int]:
    """The time, upright width and height, and orientation of the first frame of a whole file."""
    if is_cut(stream, kind):
        raise damaged(kind, "it ends too soon")
    size = stream.seek(0, io.SEEK_END)
    with opened(stream, kind, max_pixels) as track:
        # An MP4 box may say only that it runs to the end, but the index still says how far.
        if any(entry.pos + entry.size > size for entry in track.video.index_entries[-1:]):
            raise damaged(kind, "it ends too soon")
        stated = track.video.codec_context
        check_decoded_size(stated.width, stated.height, 1, max_pixels)
        time, frame = track.first_frame()
        width = shape.square_width(frame.width, _pixel_aspect(track))
        height = frame.height
        orientation = shape.orientation(frame)
    return (
        (time, height, width, orientation)
        if orientation >= 5
        else (time, width, height, orientation)
    )


def probe(stream: BinaryIO, kind: str, settings: Settings) -> Header:
    """The header of the frames that show from `settings.start` until `settings.end`."""
    limit = settings.max_pixels
    origin, width, height, orientation = _first_picture(stream, kind, limit)

    def ticks(seconds: float) -> Fraction:
        return origin + Fraction(float(seconds)).limit_denominator(1_000_000) / track.tick

    def check(count: int) -> None:
        check_size(width, height, count, limit)

    seek = None
    if settings.start:
        with opened(stream, kind, limit) as track:
            seek = timeline.seek_point(track, origin, ticks(settings.start))
    with opened(stream, kind, limit) as track:
        start = ticks(settings.start or 0)
        end = None if settings.end is None else ticks(settings.end)
        if seek is not None:
            track.seek(seek)
        times, stop = timeline.showing(
            track, origin, start, start if settings.first_frame else end, check
        )
    if start >= stop:
        length = float((stop - origin) * track.tick)
        raise KmquantError(
            f"--from is past the end: the video is {round(length, 3):g} seconds long"
        )
    return Header(
        kind,
        width,
        height,
        len(times),
        fps=float(1 / (timeline.usual_delay([*times, stop]) * track.tick)),
        starts_at=(times[0] - origin) * track.tick,
        footage=Footage(seek, times[0], times[-1], stop, orientation, limit),
    )


def _shown(track: Track, footage: Footage) -> Iterator[tuple[av.VideoFrame, Fraction]]:
    """The frames that were counted, each with the ticks until the next, so the rate may vary."""
    if footage.seek is not None:
        track.seek(footage.seek)
    held = None
    since = footage.first
    for time, frame in track.frames():
        if time > footage.last:
            break
        if held is not None and time > since:
            yield held, Fraction(time - since)
            since = time
        held = frame
        if time == footage.last:
            break
    if held is None:
        raise damaged(track.kind, "a frame cannot be decoded")
    yield held, footage.stop - since


def decode_stream(stream: BinaryIO, header: Header) -> Iterator[Picture]:
    """The frames of a seekable file, which stays open while they are read. They loop for ever."""
    footage = header.footage
    assert footage
    width = header.width
    height = header.height
    if footage.orientation >= 5:
        width, height = height, width
    with opened(stream, header.kind, footage.max_pixels) as track:
        converter = Converter(track.video.codec_context, header.kind, height)
        aspect = _pixel_aspect(track)
        decoded_pixels = 0
        notes: dict[str, None] = {}  # each stays on the later frames, as some may be dropped
        for frame, ticks in _shown(track, footage):
            # Frames may have grown since the first, by which the header was checked.
            decoded_pixels += frame.width * frame.height
            as_many = math.ceil(decoded_pixels / (frame.width * frame.height))
            check_size(frame.width, frame.height, as_many, footage.max_pixels)
            if frame.is_corrupt:
                raise damaged(header.kind, "a frame cannot be decoded")
            if (shape.square_width(frame.width, aspect), frame.height) != (width, height):
                notes[_RESIZED] = None
            if converter.colors(frame).transfer in HDR:
                notes[_TONE_MAPPED] = None
            pixels = shape.fitted(without_idle_alpha(converter.srgb(frame)), aspect, width, height)
            timing = Timing(ticks * track.tick, 0) if header.frames > 1 else Timing()
            yield Picture(upright(pixels[None], footage.orientation), Tags(), timing, (*notes,))
