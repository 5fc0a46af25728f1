"""What each output format can hold. Every rule that depends on the format reads this table."""

import os
from typing import Literal, NamedTuple

from kmquant.errors import UsageError


class Motion(NamedTuple):
    """What a format does with an animation."""

    scenes: bool  # whether the palette may change between frames
    ticks: int = 1000  # the delays that we choose are whole numbers of so many a second
    least_ticks: int = 11  # browsers show a frame of 10 ms or less for 100 ms
    coarse: bool = False  # whether a source's own delays must be brought to that clock too


_APNG = Motion(scenes=False)
_WEBP = Motion(scenes=True)
_GIF = Motion(scenes=True, ticks=100, least_ticks=2, coarse=True)


class Format(NamedTuple):
    """One row of the table."""

    name: str  # also its file extension
    alpha: Literal["full", "binary"]
    color_tags: bool = False  # if not, colours are converted to sRGB
    animation: Motion | None = None
    coder: str = "deflate"  # what compresses the indices, and so prices the dither
    stores_alpha: bool = True  # if not, a transparent entry is written as its colour alone
    truecolor: bool = False  # whether a still can have any number of colours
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
        Format("png", "full", color_tags=True, animation=_APNG, truecolor=True),
        Format("gif", "binary", animation=_GIF, coder="lzw"),
        Format(
            "webp", "full", color_tags=True, animation=_WEBP, truecolor=True, states_indexed=False
        ),
        Format("bmp", "binary", stores_alpha=False),
        Format("raw", "binary"),
        Format("h", "binary", stem="image"),
        Format("kmq", "full", color_tags=True, coder="kmq", stores_report=True),
        Format("npz", "full", stores_report=True),
    )
}


def format_named(name: str) -> Format:
    """The row for a name such as "png", in any letter case."""
    if not isinstance(name, str) or name.lower() not in FORMATS:
        raise UsageError(f"the format must be one of {', '.join(FORMATS)}, not {name!r}")
    return FORMATS[name.lower()]
