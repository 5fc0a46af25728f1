"""What a file is, going by its content, and how large it says it is."""

import re
from fractions import Fraction
from typing import NamedTuple

from kmquant.errors import KmquantError, Unsupported
from kmquant.formats.kinds import KINDS
from kmquant.settings import MAX_FRAME_PIXELS, MAX_TOTAL_PIXELS

HEAD_BYTES = 1024

VIDEOS = {kind.name for kind in KINDS.values() if kind.is_video}
#: The kind of several stills that are taken as one animation.
SEQUENCE = "frames"
#: The kind of pixels that a caller hands over in memory.
ARRAY = "array"
_OTHERS = {
    rb"\Z": "the file is empty",
    rb"version https://git-lfs": "this is a Git LFS pointer, not the image; run `git lfs pull`",
    rb"(?i)[^<]{0,16}<(!doctype html|html)": "this is an HTML page, not an image",
    rb"(?=[^<]{0,16}<).*<(!DOCTYPE )?svg": "SVG is a vector format; render it to PNG first",
    rb"%PDF": "PDF is not supported; render the page to PNG first",
    rb"\x89KMQ|PK\x03\x04.{26}indices\.npy": "this is a bundle; use `kmquant decompress`",
    rb"P[fF]\s|v/1\x01|#\?R": "floating-point images are not supported",
    rb"\xff\x0a|\0\0\0\x0cJXL ": "JPEG XL is not supported",
    rb"8BPS": "Photoshop documents are not supported",
    rb".?PNG|\x89...[\r\n]|\x89P.G": "damaged PNG: the signature is wrong",
}


class Footage(NamedTuple):
    """Where a video's counted frames are, and how to decode them. Times are in its own ticks."""

    seek: int | None  # where decoding starts; None is the beginning
    first: int  # when the first frame starts to show
    last: int  # and the last
    stop: Fraction  # when the last stops showing
    orientation: int  # as in EXIF
    max_pixels: int | None  # the setting, which frames that grow must still meet


class Header(NamedTuple):
    """`indexed` is known for PNG and GIF only, and `grey` for PNG."""

    kind: str
    width: int
    height: int
    frames: int = 1
    deep: bool = False  # over 8 bits a sample
    indexed: bool = False
    grey: bool = False  # stored as a grey colour type, with or without alpha
    parts: tuple[tuple[str, int, "Header"], ...] = ()  # of a SEQUENCE: names, sizes and headers
    fps: float = 0  # the rate at which they show, or the mean rate of a video
    #: What sets the file apart from those of its kind that are rewritten in place, such as "lossy".
    unlike_rewritten: str = ""
    #: Whether a rewrite can mark the file as reduced, and none has yet.
    takes_one_loss: bool = False
    #: The seconds from a video's first picture to the first of the frames that are counted.
    starts_at: Fraction = Fraction(0)
    footage: Footage | None = None  # of a video
    skipped: int = 0  # frames before `--from` that have to be decoded, as only a video can seek

    @property
    def pixels(self) -> int:
        return self.width * self.height * self.frames


def _kind_of(head: bytes) -> str | None:
    matching = (kind.name for kind in KINDS.values() if re.match(kind.signature, head, re.DOTALL))
    return next(matching, None)


def is_image(head: bytes) -> bool:
    return _kind_of(head) not in (None, *VIDEOS)


def identify(head: bytes) -> str:
    """The format of a file that starts with these bytes."""
    if kind := _kind_of(head):
        return kind
    for pattern, refusal in _OTHERS.items():
        if re.match(pattern, head, re.DOTALL):
            raise KmquantError(refusal)
    raise KmquantError("not an image in a supported format")


def check_size(width: int, height: int, frames: int, max_pixels: int | None) -> None:
    """Refuse frames of this size if they are over `max_pixels` in all, or the default limits."""
    for count, limit in ((1, MAX_FRAME_PIXELS), (frames, MAX_TOTAL_PIXELS)):
        if width * height * count > (limit := max_pixels or limit):
            size = f"{width} x {height}" + (f" x {count} frames" if count > 1 else "")
            raise KmquantError(f"{size} is over the limit of {limit:,} pixels; see --max-pixels")
    if min(width, height) < 1:
        raise KmquantError("damaged: the image has no pixels")


def check_decoded_size(width: int, height: int, count: int, max_pixels: int | None) -> None:
    """Refuse a frame that is stored as `count` pieces of this size, if they are over the limit.

    Tiles may overhang the picture, and a crop may hide most of it, yet all is decoded.
    """
    if width * height * count > (limit := max_pixels or MAX_FRAME_PIXELS):
        size = f"{width} x {height}" + (f" x {count} tiles" if count > 1 else "")
        raise KmquantError(
            f"{size}, as stored, is over the limit of {limit:,} pixels; see --max-pixels"
        )


def damaged(kind: str, detail: object = "") -> KmquantError:
    return KmquantError(f"truncated or damaged {kind}" + (f": {detail}" if str(detail) else ""))


def unsupported(kind: str, detail: object) -> Unsupported:
    return Unsupported(f"this kind of {kind} is not supported: {detail}")
