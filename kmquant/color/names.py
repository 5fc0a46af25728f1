"""One colour, as people write it."""

import re
from collections.abc import Sequence
from numbers import Integral

from PIL import ImageColor

from kmquant.errors import UsageError
from kmquant.settings import Color

_BARE_HEX = re.compile(r"(?:0x)?([0-9a-f]{6}|[0-9a-f]{3})", re.IGNORECASE)
_TOKEN = re.compile(r"\w+\([^)]*\)|[^\s,;\"']+")


def tokens(text: str) -> list[str]:
    """The words of a list. Commas inside `rgb(...)` do not split it."""
    return _TOKEN.findall(text)


def as_color(value: object) -> Color:
    """Hex with or without `#`, a CSS name or function, or 3 or 4 numbers from 0 to 255."""
    parts: Sequence[object] = ()
    if isinstance(value, str):
        text = value.strip().lower()
        if bare := _BARE_HEX.fullmatch(text):
            text = "#" + bare[1]
        if re.fullmatch("[0-9a-f]{8}", text):
            raise UsageError(f"{value!r} could be ARGB or RGBA; write it as #rrggbbaa")
        try:  # Pillow reads the alpha of rgba() as 0 to 255, where CSS means 0 to 1
            parts = (
                ()
                if text.startswith("rgba")
                else ImageColor.getrgb(text.replace("transparent", "#0000"))
            )
        except ValueError:
            parts = ()
    elif hasattr(value, "__iter__"):
        parts = list(value)
    numbers = [int(part) for part in parts if isinstance(part, Integral) and 0 <= int(part) <= 255]
    if len(numbers) != len(parts) or len(numbers) not in (3, 4):
        raise UsageError(f"{repr(value)[:60]} is not a colour")
    red, green, blue, alpha = [*numbers, 255][:4]
    return red, green, blue, alpha
