"""What each output format can hold. Every rule that depends on the format reads this table."""

from typing import Literal, NamedTuple

from kmquant.errors import UsageError


class Format(NamedTuple):
    """One row of the table."""

    name: str  # also its file extension
    module: str  # below `kmquant.formats`; it has the format's `write` function
    alpha: Literal["full", "binary"]
    color_tags: bool  # if not, colours are converted to sRGB
    animation: bool
    marks_unchanged: bool  # an animation needs a transparent entry for pixels that do not change
    coder: str  # what compresses the indices, and so prices the dither
    stores_alpha: bool = True  # if not, a transparent entry is written as its colour alone


FORMATS = {
    row.name: row
    for row in (
        Format("png", "png.write", "full", True, True, True, "deflate"),
        Format("gif", "gif.write", "binary", False, True, True, "lzw"),
        Format("webp", "webp.write", "full", True, True, True, "deflate"),
        Format("bmp", "bmp.write", "binary", False, False, False, "deflate", stores_alpha=False),
        Format("kmq", "bundle.kmq", "full", True, False, False, "kmq"),
        Format("npz", "bundle.npz", "full", False, False, False, "deflate"),
    )
}


def format_named(name: str) -> Format:
    """The row for a name such as "png", in any letter case."""
    if not isinstance(name, str) or name.lower() not in FORMATS:
        raise UsageError(f"the format must be one of {', '.join(FORMATS)}, not {name!r}")
    return FORMATS[name.lower()]
