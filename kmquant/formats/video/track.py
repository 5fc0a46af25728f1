"""The picture track of a video file: its packets, and the frames that they decode to.

FFmpeg is handed an open stream and told which container it is. It is allowed no protocol, so it
has no playlist to follow, and no other file, device or address to open.
"""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from typing import Any, BinaryIO, cast

import av
from av.container import InputContainer
from av.stream import Discard, Disposition
from av.video.codeccontext import VideoCodecContext

from kmquant.errors import KmquantError
from kmquant.formats.header import damaged, unsupported
from kmquant.settings import MAX_FRAME_PIXELS

NO_VIDEO = "it has no video that can be decoded"

_DEMUXERS = {"MP4": "mov", "Matroska": "matroska", "AVI": "avi"}
_NOTHING_ELSE = {"protocol_whitelist": "none"}  # and MP4's links to other files are off by default
_SAME_EVERYWHERE = {"flags": "+bitexact", "idct": "simple"}
#: Before version 19, PyAV refuses a title that is not UTF-8 unless it is told otherwise.
_ANY_METADATA: dict[str, Any] = (
    {"metadata_errors": "replace"} if int(av.__version__.partition(".")[0]) < 19 else {}
)
_WITH_ALPHA = {"vp8": "libvpx", "vp9": "libvpx-vp9"}  # FFmpeg's own decoders drop it
_THREADS = 2  # each holds frames of its own
_PADDING_PIXELS = 1 << 20


def fraction(ratio: Any) -> Fraction:
    """One of FFmpeg's ratios, whose type differs between versions of PyAV. An unknown one is 0."""
    return Fraction(ratio.numerator, ratio.denominator) if ratio else Fraction(0)


def _decoder_options(max_pixels: int | None) -> dict[str, str]:
    """A decoder counts its padding as pixels, so its limit is loose. It only saves the memory."""
    limit = 2 * (max_pixels or MAX_FRAME_PIXELS) + _PADDING_PIXELS
    return {**_SAME_EVERYWHERE, "max_pixels": str(min(limit, 2**31 - 1))}


class Track:
    """Its times are whole numbers of `tick` seconds."""

    def __init__(self, container: InputContainer, kind: str, max_pixels: int | None) -> None:
        videos = [
            s for s in container.streams.video if Disposition.attached_pic not in s.disposition
        ]
        video = max(videos, key=lambda s: Disposition.default in s.disposition, default=None)
        if video is None or not video.codec_context or not video.time_base:
            raise unsupported(kind, NO_VIDEO)
        for stream in container.streams:
            if stream is not video:
                stream.discard = Discard.all
        self.container = container
        self.video = video
        self.kind = kind
        self.tick = fraction(video.time_base)
        self._options = _decoder_options(max_pixels)
        #: Whether frames may be stored in another order than they show.
        self._reorders = bool(video.codec_context.has_b_frames)
        layout = video.codec_context.format
        #: AVI's key frames may need earlier ones if it reorders. And a palette comes with the
        #: packet at which it changes, so a seek would miss it.
        self.can_seek = not (kind == "AVI" and self._reorders) and not (
            layout and layout.has_palette
        )

    def seek(self, time: int) -> None:
        """Go to a key frame, which is usually the last one up to `time`."""
        self.container.seek(time, stream=self.video)

    def packets(self) -> Iterator["av.Packet[av.VideoStream]"]:
        """The packets from here on, in the order of decoding."""
        for packet in self.container.demux(self.video):
            if self.kind == "AVI" or packet.pts is None:
                packet.pts = packet.dts
            if packet.size:
                yield packet

    def _decoder(self, alpha: bool) -> VideoCodecContext:
        decoder = self.video.codec_context
        tags = {name.lower(): value for name, value in self.video.metadata.items()}
        if alpha and tags.get("alpha_mode") == "1" and decoder.name in _WITH_ALPHA:
            decoder = cast(
                VideoCodecContext, av.CodecContext.create(_WITH_ALPHA[decoder.name], "r")
            )
        decoder.options = dict(self._options)
        return decoder

    def _decoded(self, decoder: VideoCodecContext) -> Iterator[tuple[int, av.VideoFrame]]:
        """Each frame with its time.

        AVI, and some careless MP4s, time their packets in the order of storing, and not of showing.
        So while the packets' times only rise, the frames are given those times in turn.
        """
        waiting = deque[int]()
        is_in_turn = self._reorders
        latest: int | None = None  # of the packets' times
        has_started = False

        def timed(frames: list[av.VideoFrame]) -> Iterator[tuple[int, av.VideoFrame]]:
            nonlocal has_started
            for frame in frames:
                if frame.pts is None:
                    raise damaged(self.kind, "a frame has no time")
                while not has_started and waiting and waiting[0] < frame.pts:
                    waiting.popleft()  # a packet before the first key frame gives no picture
                has_started = True
                yield waiting.popleft() if is_in_turn and waiting else frame.pts, frame

        for packet in self.packets():
            if is_in_turn and packet.pts is not None:
                is_in_turn = latest is None or packet.pts >= latest
                latest = packet.pts
                waiting += [] if packet.is_discard else [packet.pts]
            yield from timed(decoder.decode(packet))
        yield from timed(decoder.decode(None))

    def first_frame(self) -> tuple[int, av.VideoFrame]:
        """The first frame and its time. It has the container's side data, but perhaps no alpha."""
        decoder = self._decoder(alpha=False)
        decoder.thread_count = 1
        for found in self._decoded(decoder):
            return found
        raise unsupported(self.kind, NO_VIDEO)

    def next_time(self) -> int | None:
        """The time of the first frame that can be decoded from here on, if any can."""
        return next((time for time, _ in self._decoded(self._decoder(alpha=False))), None)

    def frames(self) -> Iterator[tuple[int, av.VideoFrame]]:
        """The frames from here on with their times, in the order of showing."""
        decoder = self._decoder(alpha=True)
        decoder.thread_count = _THREADS
        decoder.thread_type = "AUTO"
        return self._decoded(decoder)


@contextmanager
def opened(stream: BinaryIO, kind: str, max_pixels: int | None) -> Iterator[Track]:
    """The track of a seekable file. FFmpeg's failures within the block become ours."""
    stream.seek(0)
    try:
        with av.open(
            stream,
            "r",
            format=_DEMUXERS[kind],
            options=_decoder_options(max_pixels),
            container_options=_NOTHING_ELSE,
            **_ANY_METADATA,
        ) as container:
            yield Track(container, kind, max_pixels)
    except av.error.MemoryError as error:  # which is also what a damaged length leads to
        raise damaged(kind, "it asks for more memory than there is") from error
    except av.error.PatchWelcomeError as error:
        raise unsupported(kind, NO_VIDEO) from error
    except av.FFmpegError as error:
        # Decoders report a frame that is over their limit as they report damage.
        reason = damaged(kind, "it cannot be decoded")
        raise KmquantError(f"{reason}, or has a frame far over --max-pixels") from error
