"""The kinds of file that are read. This table loads no codec, so walking a folder is quick."""

from typing import NamedTuple


class Kind(NamedTuple):
    """One row of the table."""

    name: str
    signature: bytes  # a pattern for the start of such a file
    suffixes: tuple[str, ...] = ()  # of the files that are taken from a directory
    rewritten: bool = False  # whether a result in its own format may replace it
    stripped_in_place: bool = False  # whether `--strip` applies to a file that is not rewritten
    can_hide: bool = True  # whether its transparent pixels can have several colours
    lossy: bool = False  # whether such a file is usually coded with loss
    is_video: bool = False


# TGA has no true signature, only a plausible palette flag, image type and pixel depth.
_TGA = rb".(\0[\x02\x03\x0a\x0b]|\x01[\x01\x02\x09\x0a]).{13}[\x01\x08\x0f\x10\x18\x20]"

#: Signatures are tried in this order: an AVIF would also pass for a HEIC, and both for an MP4.
KINDS = {
    row.name: row
    for row in (
        Kind("PNG", rb"\x89PNG\r\n\x1a\n", (".png", ".apng"), rewritten=True),
        Kind(
            "JPEG",
            rb"\xff\xd8\xff",
            (".jpg", ".jpeg", ".jpe", ".jfif"),
            stripped_in_place=True,
            can_hide=False,
        ),
        Kind("GIF", rb"GIF8[79]a", (".gif",), rewritten=True, can_hide=False),
        Kind("WebP", rb"RIFF....WEBP", (".webp",), rewritten=True, stripped_in_place=True),
        Kind("AVIF", rb"....ftyp(....){0,8}avi[fs]", (".avif",), lossy=True),
        Kind("HEIC", rb"....ftyp(hei[cxms]|hev[cxms]|mif1|msf1)", (".heic", ".heif"), lossy=True),
        Kind("BMP", rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0", (".bmp",)),
        Kind("TIFF", rb"II[*+]\0|MM\0[*+]", (".tif", ".tiff")),
        Kind("PNM", rb"P[1-6][\s#]", (".pnm", ".ppm", ".pgm", ".pbm")),
        Kind("ICO", rb"\0\0\x01\0[^\0]\0", (".ico",)),
        Kind("TGA", _TGA, (".tga",)),
        # MOV counts as MP4, and WebM as Matroska. Canon's camera raw is MP4 in form alone.
        Kind("MP4", rb"....(ftyp(?!crx )|moov|mdat|wide|free)", is_video=True),
        Kind("Matroska", rb"\x1a\x45\xdf\xa3", is_video=True),
        Kind("AVI", rb"RIFF....AVI ", is_video=True),
    )
}
