"""Reads TIFF, after checking what Pillow and libtiff would let pass."""

import io
import zlib
from typing import BinaryIO

from PIL import Image

from kmquant.errors import KmquantError
from kmquant.formats.decoded import Decoded, Frame
from kmquant.formats.decoding import refusing
from kmquant.formats.header import Header, check_decoded_size, damaged, unsupported
from kmquant.formats.jpeg import stream as jpeg_stream
from kmquant.formats.tiff import samples as tiff_samples
from kmquant.formats.tiff.tags import Directory, Tag, directories
from kmquant.model import Tags, U8Array
from kmquant.settings import Settings

_PLAIN = 1
_GROUP_4 = 4
_OLD_JPEG = 6
_JPEG = 7
_DEFLATE = (8, 32946)
#: The others are older fax codes, LZW, PackBits, ThunderScan, LZMA and Zstandard.
_CODINGS = {
    _PLAIN,
    _JPEG,
    *_DEFLATE,
    _OLD_JPEG,
    _GROUP_4,
    2,
    3,
    32771,
    5,
    32773,
    32809,
    34925,
    50000,
}
_OTHER_CODINGS = {34712: "JPEG 2000", 34887: "LERC", 50001: "WebP", 50002: "JPEG XL"}


def _check_kind(head: bytes, tags: Directory) -> None:
    """Refuse by name what cannot be read right."""
    formats = tags.values(Tag.SAMPLE_FORMAT)
    coding = tags.number(Tag.COMPRESSION, _PLAIN)
    if head[8:10] == b"CR" or (tags.number(Tag.SUBFILE_TYPE) & 1 and Tag.SUB_IMAGES in tags):
        raise KmquantError("camera raw files are not supported")  # their first image is a preview
    if 3 in formats:
        raise KmquantError("floating-point TIFF is not supported")
    if 2 in formats or tags.number(Tag.BITS) > 16:
        raise KmquantError("signed or 32-bit TIFF is not supported")
    if head.startswith(b"MM\0+"):
        raise unsupported("TIFF", "big-endian BigTIFF")
    if coding not in _CODINGS:
        raise unsupported(
            "TIFF", f"compression by {_OTHER_CODINGS.get(coding, f'method {coding}')}"
        )
    if tags.number(Tag.SAMPLES) > 6:
        raise unsupported("TIFF", f"{tags.number(Tag.SAMPLES)} samples a pixel")


def _piece_size(tags: Directory) -> tuple[int, int]:
    """The width and height of a tile or strip."""
    width = tags.number(Tag.WIDTH)
    height = tags.number(Tag.HEIGHT)
    rows = min(tags.number(Tag.STRIP_ROWS) or height, height)
    return tags.number(Tag.TILE_WIDTH) or width, tags.number(Tag.TILE_HEIGHT) or rows


def _piece_count(tags: Directory) -> int:
    """How many tiles or strips cover the picture."""
    width, height = _piece_size(tags)
    return -tags.number(Tag.WIDTH) // width * (-tags.number(Tag.HEIGHT) // height)


def probe(stream: BinaryIO, kind: str, settings: Settings) -> Header:
    """The stored size of the TIFF in `stream`."""
    with refusing(kind):
        head = stream.read(10)
        pages = directories(stream)
        tags = next(pages)
        _check_kind(head, tags)
        deep = tags.number(Tag.BITS) > 8
        header = Header(kind, tags.number(Tag.WIDTH), tags.number(Tag.HEIGHT), deep=deep)
        if header.pixels and Tag.TILE_WIDTH in tags:
            check_decoded_size(*_piece_size(tags), _piece_count(tags), settings.max_pixels)
        # Other directories may hold a thumbnail or a mask.
        if not settings.first_frame and any(
            not page.number(Tag.SUBFILE_TYPE) & 5 for page in pages
        ):
            raise KmquantError(
                "multi-page TIFF is not supported; --first-frame takes the first page"
            )
        return header


def _check_pieces(data: bytes, tags: Directory) -> None:
    """Refuse tiles or strips that are missing or damaged. libtiff often stops before a checksum."""
    places = (
        (Tag.TILE_OFFSETS, Tag.TILE_SIZES)
        if Tag.TILE_OFFSETS in tags
        else (Tag.STRIP_OFFSETS, Tag.STRIP_SIZES)
    )
    offsets, sizes = (tags.values(tag).tolist() for tag in places)
    coding = tags.number(Tag.COMPRESSION, _PLAIN)
    samples = tags.number(Tag.SAMPLES, 1)
    count = _piece_count(tags) * (samples if tags.number(Tag.PLANAR) == 2 else 1)
    if len(offsets) < count and coding != _OLD_JPEG:
        raise damaged("TIFF", "part of the picture is missing")
    pieces = set(zip(offsets[:count], sizes, strict=False)) if coding != _PLAIN else set()
    if sum(size for _, size in pieces) > 2 * len(data):
        raise damaged("TIFF", "its strips overlap or are cut short")
    width, height = _piece_size(tags)
    # Some writers pad the last strip with rows that the picture lacks.
    room = 2 * samples * width * height * _piece_count(tags) + (1 << 24)
    for offset, size in pieces:
        if not size or offset + size > len(data):
            raise damaged("TIFF", "part of the picture is missing")
        piece = data[offset : offset + size]
        if coding in _DEFLATE and tags.number(Tag.FILL_ORDER) != 2:
            inflater = zlib.decompressobj()
            room -= len(inflater.decompress(piece, room + 1))
            if not inflater.eof or room < 0:
                raise damaged("TIFF", "its pixels fail their checksum")
        elif coding == _JPEG:
            tables = tags.values(Tag.JPEG_TABLES).tobytes()[2:-2]
            stream = piece[:2] + tables + piece[2:]
            frame = jpeg_stream.frame_header(stream)
            if frame and frame.width > width + 15:
                raise damaged("TIFF", "a JPEG in it is too large")
            jpeg_stream.check(stream)


def _check_group_4(data: bytes, tags: Directory, samples: U8Array) -> None:
    """Refuse fax strips that do not code `samples`, H x W x 1, which libtiff made of them.

    libtiff only prints about a bad code, and the rows below it are garbage. ITU-T T.6 leaves a
    coder no choices, so sound rows give the same code again.
    """
    bits = (samples[..., 0] > 0) == bool(tags.number(Tag.PHOTOMETRIC))
    order = {Tag.FILL_ORDER: tags.number(Tag.FILL_ORDER, 1), Tag.STRIP_ROWS: _piece_size(tags)[1]}
    again = io.BytesIO()
    Image.fromarray(bits).save(again, "TIFF", compression="group4", tiffinfo=order)
    recoded = again.getvalue()
    new = next(directories(again))
    places = (
        tags.values(Tag.STRIP_OFFSETS),
        new.values(Tag.STRIP_OFFSETS),
        new.values(Tag.STRIP_SIZES),
    )
    for theirs, ours, size in zip(*(values.tolist() for values in places), strict=False):
        if not data.startswith(recoded[ours : ours + size - 4], theirs):  # less the closing code
            raise damaged("TIFF", "its fax code is garbled")


def decode(data: bytes, header: Header) -> Decoded:
    """The first page of the TIFF file `data`."""
    with refusing("TIFF"):
        tags = next(directories(io.BytesIO(data)))
        _check_pieces(data, tags)
        turn = tags.number(Tag.ORIENTATION)
        icc = tags.values(Tag.ICC).tobytes() or None
        samples = tiff_samples.decode(data, tags)
        frames = [Frame(samples)]
        is_fax = tags.number(Tag.COMPRESSION) == _GROUP_4 and tags.number(Tag.PHOTOMETRIC) < 2
        if is_fax and Tag.TILE_WIDTH not in tags:
            _check_group_4(data, tags, samples)
        return Decoded(frames, Tags(icc=icc, density=tags.density()), turn if 1 <= turn <= 8 else 1)
