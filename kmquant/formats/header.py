"""What a file is, going by its content, and how large it says it is."""

import re
from typing import NamedTuple

from kmquant.errors import KmquantError
from kmquant.settings import MAX_FRAME_PIXELS, MAX_TOTAL_PIXELS

HEAD_BYTES = 1024

_IMAGES = {
    "PNG": rb"\x89PNG\r\n\x1a\n",
    "JPEG": rb"\xff\xd8\xff",
    "GIF": rb"GIF8[79]a",
    "WebP": rb"RIFF....WEBP",
    "AVIF": rb"....ftyp(....){0,8}avi[fs]",
    "HEIC": rb"....ftyp(hei[cxms]|hev[cxms]|mif1|msf1)",
    "BMP": rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "PNM": rb"P[1-6][\s#]",
    "ICO": rb"\0\0\x01\0[^\0]\0",
    # TGA has no signature: this is a plausible palette flag, image type and pixel depth.
    "TGA": rb".(\0[\x02\x03\x0a\x0b]|\x01[\x01\x02\x09\x0a]).{13}[\x01\x08\x0f\x10\x18\x20]",
}
#: QuickTime's MOV counts as MP4, and WebM as Matroska. Canon's camera raw is MP4 in form alone.
VIDEOS = {
    "MP4": rb"....(ftyp(?!crx )|moov|mdat|wide|free)",
    "Matroska": rb"\x1a\x45\xdf\xa3",
    "AVI": rb"RIFF....AVI ",
}
#: The kind of several stills that are taken as one animation.
SEQUENCE = "frames"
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


class Header(NamedTuple):
    """`indexed` is known for PNG and GIF only."""

    kind: str
    width: int
    height: int
    frames: int = 1
    deep: bool = False  # over 8 bits a sample
    indexed: bool = False
    parts: tuple[tuple[str, int, "Header"], ...] = ()  # of a SEQUENCE: names, sizes and headers
    fps: float = 0  # and the rate at which they show

    @property
    def pixels(self) -> int:
        return self.width * self.height * self.frames


def is_image(head: bytes) -> bool:
    return any(re.match(pattern, head, re.DOTALL) for pattern in _IMAGES.values())


def identify(head: bytes) -> str:
    """The format of a file that starts with these bytes."""
    for kind, pattern in (_IMAGES | VIDEOS).items():
        if re.match(pattern, head, re.DOTALL):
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


def unsupported(kind: str, detail: object) -> KmquantError:
    return KmquantError(f"this kind of {kind} is not supported: {detail}")
