"""A file with its coded pixels untouched, and without what it says about people, places or tools.

Each format has a list of what a viewer needs, and all else goes: also thumbnails, further pictures
and bytes after the end. Orientation and colour stay. The outcome counts only if it decodes to the
same picture, so a file of an unforeseen kind is refused and never spoiled.
"""

import io
import re
import struct
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from PIL import Image

from kmquant.errors import KmquantError
from kmquant.formats import reading
from kmquant.formats.header import Header
from kmquant.formats.orientation import orientation
from kmquant.formats.png.chunks import SIGNATURE, Chunk, encode_chunks
from kmquant.settings import MAX_FRAME_PIXELS, Settings

_EXIF = b"Exif\0\0"
_JPEG_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd8-\xfe]")  # not a restart, which is part of a scan
_PNG_CHUNKS = {
    *(b"CgBI", b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"acTL", b"fcTL", b"fdAT", b"pHYs"),
    *(b"sRGB", b"iCCP", b"gAMA", b"cHRM", b"cICP", b"mDCV", b"cLLI", b"sBIT", b"bKGD"),
}
_GIF_LOOPS = (b"\x0bNETSCAPE2.0\x03\x01", b"\x0bANIMEXTS1.0\x03\x01")
_WEBP_CHUNKS = {b"VP8X", b"ICCP", b"ANIM", b"ALPH", b"VP8 ", b"VP8L"}
_WEBP_HAS_EXIF, _WEBP_HAS_XMP = 8, 4
# The layout and coding of the samples, orientation, resolution, and colour.
_TIFF_TAGS = {
    *(254, 256, 257, 258, 259, 262, 266, 273, 274, 277, 278, 279, 282, 283, 284, 292, 293, 296),
    *(301, 317, 318, 319, 320, 322, 323, 324, 325, 332, 338, 339, 347, 529, 530, 531, 532, 34675),
}
_TIFF_TYPES = {3: "H", 4: "I", 5: "2I", 8: "h", 9: "i", 10: "2i", 11: "f", 12: "d", 16: "Q"}
# Boxes that hold notes, and references to a description or a thumbnail.
_HEIF_NOTES = {b"udta", b"uuid", b"xml ", b"udes", b"altt", b"crtt", b"mdft", b"cdsc", b"thmb"}
_HEIF_CONTAINERS = {b"meta": 4, b"iref": 4, b"iprp": 0, b"ipco": 0, b"moov": 0, b"trak": 0}
_HEIF_ALPHA = (b"urn:mpeg:mpegB:cicp:systems:auxiliary:alpha\0", b"urn:mpeg:hevc:2015:auxid:1\0")


def _needed_exif(exif: bytes) -> bytes:
    """New EXIF data that says only what a viewer needs; empty if that is nothing."""
    needed, whole = Image.Exif(), Image.Exif()
    if (turn := orientation(exif)) > 1:
        needed[0x0112] = turn
    try:
        with warnings.catch_warnings(action="ignore"):
            whole.load(exif)
            adobe_rgb = whole.get_ifd(0xA005).get(1) == "R03"
    except (KeyError, OSError, SyntaxError, TypeError, ValueError, struct.error):
        adobe_rgb = False
    if adobe_rgb:  # cameras say so here, and embed no profile
        needed[0x8769] = {0xA001: 0xFFFF, 0xA005: {1: "R03"}}
    return needed.tobytes().removeprefix(_EXIF) if needed else b""


def _jpeg_segment(code: int, body: bytes) -> bytes:
    """What stays of a segment's contents."""
    if code < 0xE0 or (code == 0xE2 and body.startswith(b"ICC_PROFILE\0")):
        return body
    if code == 0xE0 and body.startswith(b"JFIF\0"):
        return body[:12] + bytes(2)  # a thumbnail of 0 x 0
    if code == 0xE1 and body.startswith(_EXIF) and (exif := _needed_exif(body)):
        return _EXIF + exif
    return body[:12] if code == 0xEE and body.startswith(b"Adobe") else b""


def _jpeg(data: bytes) -> bytes:
    parts, at, in_scan = [data[:2]], 2, False
    while True:
        marker = _JPEG_MARKER.search(data, at)
        if in_scan:
            parts.append(data[at : marker.start() if marker else None])
        if not marker or (code := marker[0][1]) in (0xD8, 0xD9):  # another picture, or the end
            return b"".join([*parts, b"\xff\xd9"])
        at = marker.end() + int.from_bytes(data[marker.end() : marker.end() + 2])
        if body := _jpeg_segment(code, data[marker.end() + 2 : at]):
            parts += [marker[0], (len(body) + 2).to_bytes(2), body]
        in_scan = code == 0xDA


def _png(data: bytes) -> bytes:
    chunks, at = [], len(SIGNATURE)
    while at + 12 <= len(data) and (name := data[at + 4 : at + 8]) != b"IEND":
        end = at + 8 + int.from_bytes(data[at : at + 4])
        body, at = data[at + 8 : end], end + 4
        if name in _PNG_CHUNKS or (name == b"eXIf" and (body := _needed_exif(body))):
            chunks.append(Chunk(name, body))
    return encode_chunks([*chunks, Chunk(b"IEND", b"")])


def _gif(data: bytes) -> bytes:
    def table_size(flags: int) -> int:
        return 6 << (flags & 7) if flags & 0x80 else 0

    at = 13 + table_size(data[10])
    parts = [data[:at]]
    while at < len(data) and data[at] != 0x3B:
        start = at
        if data[at] not in b",!":  # padding
            at += 1
            continue
        at += 11 + table_size(data[at + 9]) if data[at] == 0x2C else 2
        while data[at]:
            at += data[at] + 1
        at += 1
        block = data[start:at]
        if block.startswith((b",", b"!\xf9\x04", b"!\xff\x0bICCRGBG1012")):
            parts.append(block)
        elif block[1] == 0xFF and block[2:].startswith(_GIF_LOOPS):
            parts.append(block[:18] + b"\0")
    return b"".join([*parts, b";"])


def _webp_chunks(data: bytes) -> Iterator[bytes]:
    at = 0
    while at + 8 <= len(data):
        name, size = struct.unpack_from("<4sI", data, at)
        body, at = data[at + 8 : at + 8 + size], at + 8 + size + size % 2
        if name == b"ANMF":
            body = b"".join([body[:16], *_webp_chunks(body[16:])])
        elif name not in _WEBP_CHUNKS:
            body = _needed_exif(body) if name == b"EXIF" else b""
        if body:
            yield struct.pack("<4sI", name, len(body)) + body + bytes(len(body) % 2)


def _webp(data: bytes) -> bytes:
    chunks = list(_webp_chunks(data[12 : 8 + int.from_bytes(data[4:8], "little")]))
    body = bytearray().join(chunks)
    if body.startswith(b"VP8X"):
        body[8] &= ~(_WEBP_HAS_EXIF | _WEBP_HAS_XMP)
        body[8] |= _WEBP_HAS_EXIF * any(chunk.startswith(b"EXIF") for chunk in chunks)
    return b"RIFF" + struct.pack("<I", len(body) + 4) + b"WEBP" + bytes(body)


def _tiff(data: bytes) -> bytes:
    """What the first picture needs stays at its offset, and zeros cover the rest."""
    order, big = "<" if data[:2] == b"II" else ">", b"+" in data[2:4]
    word, tally = (struct.Struct(order + code) for code in ("QQ" if big else "IH"))
    entry = struct.Struct(f"{order}HH2{word.format[1]}")
    (start,) = word.unpack_from(data, word.size)
    spans, entries, numbers = [(0, 2 * word.size)], [], {}
    for number in range(tally.unpack_from(data, start)[0]):
        at = start + tally.size + number * entry.size
        tag, kind, count, offset = entry.unpack_from(data, at)
        if tag in _TIFF_TAGS:
            code = order + _TIFF_TYPES.get(kind, "B")
            size = count * struct.calcsize(code)
            offset = offset if size > word.size else at + entry.size - word.size
            entries.append(data[at : at + entry.size])
            spans += [(offset, size)] * (size > word.size)
            if tag in (273, 279, 324, 325):  # where the strips or tiles are, and their sizes
                numbers[tag] = [n for (n,) in struct.iter_unpack(code, data[offset:][:size])]
    for offsets, sizes in ((273, 279), (324, 325)):
        spans += zip(numbers.get(offsets, []), numbers.get(sizes, []), strict=True)
    directory = tally.pack(len(entries)) + b"".join(entries) + word.pack(0)
    out = bytearray(min(max(map(sum, [*spans, (start, len(directory))])), len(data)))
    for offset, size in spans:
        out[offset : offset + size] = data[offset : offset + size]
    out[start : start + len(directory)] = directory
    return bytes(out)


def _boxes(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """The name and contents of each box, and of those inside it."""
    at = 0
    while at < len(data):
        size, name = struct.unpack_from(">I4s", data, at)
        head = 16 if size == 1 else 8
        size = int.from_bytes(data[at + 8 : at + 16]) if size == 1 else size or len(data) - at
        if not head <= size <= len(data) - at:
            raise ValueError("not a box")
        body, at = data[at + head : at + size], at + size
        yield name, body
        if name in _HEIF_CONTAINERS:
            yield from _boxes(body[_HEIF_CONTAINERS[name] :])


def _heif(data: bytes) -> bytes | None:
    """AVIF and HEIC locate everything by offset, so only a file with nothing to remove passes."""
    boxes = list(_boxes(data))
    last = max(n for n, (name, _) in enumerate(boxes) if name in (b"mdat", b"meta", b"moov"))
    items = needed = 0
    for name, body in boxes:
        if name in _HEIF_NOTES or (name in (b"free", b"skip") and any(body)):
            return None
        if name == b"auxC" and not body[4:].startswith(_HEIF_ALPHA):  # a depth or gain map
            return None
        if name == b"iinf":
            items += int.from_bytes(body[4 : 8 if body[0] else 6])
        # The picture, its alpha, and the tiles of either.
        needed += int.from_bytes(body[2:4]) if name == b"dimg" else name in (b"pitm", b"auxl")
    trailing = boxes[last][0] == b"mdat" and any(name != b"free" for name, _ in boxes[last + 1 :])
    return data if items == needed and not trailing and b"tmap" not in boxes[0][1] else None


def _bmp(data: bytes) -> bytes | None:
    if data[14] == 124 and data[70:74] == b"KNIL":  # it names a profile by its path
        return None
    return data[: int.from_bytes(data[2:6], "little") or None]


def _pnm(data: bytes) -> bytes | None:
    kind, gap = data[1] - ord("0"), rb"(?:\s|#[^\r\n]*+)++"
    found = re.match(rb"P." + (gap + rb"(\d+)") * (2 if kind in (1, 4) else 3) + rb"\s", data)
    if not found:
        return None
    width, height, *top = map(int, found.groups())
    head = b"P%d\n%d %d\n" % (kind, width, height) + b"".join(b"%d\n" % n for n in top)
    samples = data[found.end() :]
    if kind <= 3:  # written out as text
        return head + re.split(rb"[^\d\s]", re.sub(rb"#[^\r\n]*", b"", samples), maxsplit=1)[0]
    row = width * (3 if kind == 6 else 1) * (1 + (top[0] > 255)) if top else (width + 7) // 8
    return head + samples[: row * height]


def _tga(data: bytes) -> bytes:
    entries, entry_bits, width, height, bits = struct.unpack_from("<HB4xHHB", data, 5)
    start, size = 18 + data[0], (bits + 7) // 8
    at, left = start + data[1] * entries * ((entry_bits + 7) // 8), width * height
    while left > 0 and data[2] & 8:  # run-length packets
        count = (data[at] & 127) + 1
        at, left = at + 1 + size * (1 if data[at] & 128 else count), left - count
    return b"\0" + data[1:18] + data[start : at + size * max(left, 0)]


def _ico(data: bytes) -> bytes:
    """Every size stays, as a viewer picks among them."""
    directory, images, at = [data[:6]], [], 6 + 16 * data[4]
    for entry, size, offset in struct.iter_unpack("<8sII", data[6:at]):
        image = data[offset : offset + size]
        images.append(_png(image) if image.startswith(SIGNATURE) else image)
        directory.append(struct.pack("<8sII", entry, len(images[-1]), at))
        at += len(images[-1])
    return b"".join(directory + images)


_STRIPPERS: dict[str, Callable[[bytes], bytes | None]] = {
    "JPEG": _jpeg,
    "PNG": _png,
    "GIF": _gif,
    "WebP": _webp,
    "TIFF": _tiff,
    "BMP": _bmp,
    "AVIF": _heif,
    "HEIC": _heif,
    "PNM": _pnm,
    "TGA": _tga,
    "ICO": _ico,
}


def _shows_the_same(bare: bytes, data: bytes, header: Header) -> bool:
    settings = Settings(max_pixels=max(header.pixels, MAX_FRAME_PIXELS))
    pairs = zip(
        reading.pictures(*reading.load(io.BytesIO(bare), settings)),
        reading.pictures(data, header),
        strict=True,
    )
    return all(
        replace(new.tags, density=None) == replace(old.tags, density=None)
        and new.timing == old.timing
        and np.array_equal(new.frames, old.frames)
        for new, old in pairs
    )


def stripped(data: bytes, header: Header, most_bytes: int | None = None) -> bytes | None:
    """The file `data`, which has this `header`, without metadata.

    None if that cannot be had, or would take more than `most_bytes`.
    """
    try:
        bare = _STRIPPERS[header.kind](data)
        if bare is None or len(bare) > (most_bytes or len(bare)):
            return None
        return bare if bare == data or _shows_the_same(bare, data, header) else None
    except (KmquantError, LookupError, ValueError, RecursionError, struct.error):
        return None
