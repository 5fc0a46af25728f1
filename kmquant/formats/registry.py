"""What each output format can hold. Every rule that depends on the format reads this table."""

import os
from typing import Literal, NamedTuple

from kmquant.errors import UsageError


class Motion(NamedTuple):
    """What a format does with an animation."""

    module: str  # below `kmquant.formats`; it has the format's `animate` function
    scenes: bool  # whether the palette may change between frames
    ticks: int = 1000  # the delays that we choose are whole numbers of so many a second
    least_ticks: int = 11  # browsers show a frame of 10 ms or less for 100 ms
    coarse: bool = False  # whether a source's own delays must be brought to that clock too


_APNG, _WEBP = Motion("png.animated", scenes=False), Motion("webp.write", scenes=True)
_GIF = Motion("gif.write", scenes=True, ticks=100, least_ticks=2, coarse=True)


class Format(NamedTuple):
    """One row of the table."""

    name: str  # also its file extension
    module: str  # below `kmquant.formats`; it has the format's `write` function
    alpha: Literal["full", "binary"]
    color_tags: bool  # if not, colours are converted to sRGB
    animation: Motion | None
    marks_unchanged: bool  # an animation needs a transparent entry for pixels that do not change
    coder: str  # what compresses the indices, and so prices the dither
    stores_alpha: bool = True  # if not, a transparent entry is written as its colour alone
    truecolor: bool = False  # whether the `lossless` module of its folder has `of_picture`
    states_indexed: bool = True  # whether a file's header tells that it has a palette
    stores_report: bool = False  # whether the file holds its own score
    stem: str | None = None  # the name that the contents take from their file, if they take one

    def for_file(self, path: str) -> "Format":
        """The format as it is written to `path`."""
        stem = os.path.splitext(os.path.basename(path))[0]
        return self._replace(stem=stem) if self.stem and stem else self


FORMATS = {
    row.name: row
    for row in (
        Format("png", "png.write", "full", True, _APNG, True, "deflate", truecolor=True),
        Format("gif", "gif.write", "binary", False, _GIF, True, "lzw"),
        Format(
            "webp",
            "webp.write",
            "full",
            True,
            _WEBP,
            True,
            "deflate",
            truecolor=True,
            states_indexed=False,
        ),
        Format("bmp", "bmp.write", "binary", False, None, False, "deflate", stores_alpha=False),
        Format("raw", "bare.raw", "binary", False, None, False, "deflate"),
        Format("h", "bare.c_header", "binary", False, None, False, "deflate", stem="image"),
        Format("kmq", "bundle.kmq", "full", True, None, False, "kmq", stores_report=True),
        Format("npz", "bundle.npz", "full", False, None, False, "deflate", stores_report=True),
    )
}


def format_named(name: str) -> Format:
    """The row for a name such as "png", in any letter case."""
    if not isinstance(name, str) or name.lower() not in FORMATS:
        raise UsageError(f"the format must be one of {', '.join(FORMATS)}, not {name!r}")
    return FORMATS[name.lower()]
