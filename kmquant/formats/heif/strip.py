"""AVIF and HEIC locate everything by offset, so only a file with nothing to remove passes."""

from collections.abc import Iterator

from kmquant.formats.boxes import within

# Boxes that hold notes, and references to a description or a thumbnail.
_NOTES = {b"udta", b"uuid", b"xml ", b"udes", b"altt", b"crtt", b"mdft", b"cdsc", b"thmb"}
_CONTAINERS = {b"meta": 4, b"iref": 4, b"iprp": 0, b"ipco": 0, b"moov": 0, b"trak": 0}
_ALPHA = (b"urn:mpeg:mpegB:cicp:systems:auxiliary:alpha\0", b"urn:mpeg:hevc:2015:auxid:1\0")


def _boxes(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """The name and contents of each box, and of those inside it."""
    for name, start, end in within(memoryview(data)):
        if not start <= end <= len(data):
            raise ValueError("not a box")
        yield name, data[start:end]
        if name in _CONTAINERS:
            yield from _boxes(data[start + _CONTAINERS[name] : end])


def strip(data: bytes) -> bytes | None:
    boxes = list(_boxes(data))
    last = max(n for n, (name, _) in enumerate(boxes) if name in (b"mdat", b"meta", b"moov"))
    items = needed = 0
    for name, body in boxes:
        if name in _NOTES or (name in (b"free", b"skip") and any(body)):
            return None
        if name == b"auxC" and not body[4:].startswith(_ALPHA):  # a depth or gain map
            return None
        if name == b"iinf":
            items += int.from_bytes(body[4 : 8 if body[0] else 6])
        # The picture, its alpha, and the tiles of either.
        needed += int.from_bytes(body[2:4]) if name == b"dimg" else name in (b"pitm", b"auxl")
    trailing = boxes[last][0] == b"mdat" and any(name != b"free" for name, _ in boxes[last + 1 :])
    return data if items == needed and not trailing and b"tmap" not in boxes[0][1] else None
