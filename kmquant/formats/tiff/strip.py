"""A TIFF in which what the first picture needs stays at its offset, and zeros cover the rest."""

import io

from kmquant.color.smallest import smallest_profile
from kmquant.formats.tiff.tags import Tag, directories

# The layout and coding of the samples, orientation, resolution, and colour.
_NEEDED = {
    *(254, 256, 257, 258, 259, 262, 266, 273, 274, 277, 278, 279, 282, 283, 284, 292, 293, 296),
    *(301, 317, 318, 319, 320, 322, 323, 324, 325, 332, 338, 339, 347, 529, 530, 531, 532, 34675),
}
_PIECES = ((Tag.STRIP_OFFSETS, Tag.STRIP_SIZES), (Tag.TILE_OFFSETS, Tag.TILE_SIZES))


def strip(data: bytes) -> bytes:
    first = next(directories(io.BytesIO(data)))
    directory, spans = first.keeping(_NEEDED)
    for offsets, sizes in _PIECES:
        spans += zip(
            first.values(offsets).ravel().tolist(),
            first.values(sizes).ravel().tolist(),
            strict=True,
        )
    directory_end = first.offset + len(directory)
    end = max(directory_end, *(offset + size for offset, size in spans))
    out = bytearray(min(end, len(data)))
    for offset, size in spans:
        out[offset : offset + size] = data[offset : offset + size]
    out[first.offset : directory_end] = directory
    icc = first.values(Tag.ICC).tobytes()
    if 0 < len(small := smallest_profile(icc)) <= len(icc):  # so it can take the other's place
        start = first.place_of(Tag.ICC)
        out[start : start + len(icc)] = small.ljust(len(icc), b"\0")
    return bytes(out)
