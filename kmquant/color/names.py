"""One colour, as people write it."""

import colorsys
import math
import re
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

from kmquant.arguments import ENTRY_INDEX
from kmquant.errors import UsageError
from kmquant.settings import Color

_HEX = re.compile(r"#([0-9a-f]{3,4}|[0-9a-f]{6}|[0-9a-f]{8})|(?:0x)?([0-9a-f]{6}|[0-9a-f]{3})")
_TOKEN = re.compile(r"\b\w+\([^()]*\)|[^\s,;\"']+")
_FUNCTION = re.compile(r"(\w+)\((.*)\)", re.DOTALL)
_NUMBER = re.compile(r"([+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?)(%|[a-z]*)")
#: What the whole range of a quantity comes to, in each unit that it may be given in.
_CHANNEL = {"": 255, "%": 100}
_PERCENT = {"": 100, "%": 100}
_ALPHA = {"": 1, "%": 100}
_HUE = {"": 360, "deg": 360, "grad": 400, "rad": math.tau, "turn": 1}


def tokens(text: str) -> list[str]:
    """The words of a list. Commas and spaces inside `rgb(...)` do not split it."""
    return _TOKEN.findall(text)


def _share(word: str, units: dict[str, int] | dict[str, float]) -> float:
    """A CSS number as a share of its range. Hues wrap round, and the rest must be in range."""
    number = _NUMBER.fullmatch("0" if word == "none" else word)
    if not number or number[2] not in units:
        raise ValueError(word)
    share = float(number[1]) / units[number[2]]
    share = share % 1 if units is _HUE else share
    if not 0 <= share <= 1:  # CSS would clamp it, but rgba(0, 0, 0, 128) is not meant as opaque
        raise ValueError(word)
    return share


def _function(name: str, arguments: str) -> list[float]:
    """RGBA from 0 to 255 of a CSS function, in the syntax with commas or with spaces."""
    if name in ("lab", "lch", "oklab", "oklch", "hwb", "color"):
        raise UsageError(f"{name}() colours are not supported; use hex, rgb() or hsl()")
    channels, slash, opacity = arguments.partition("/")
    words = channels.replace(",", " ").split()
    if slash:
        words.append(opacity.strip())
    elif len(words) == 3:
        words.append("1")
    first, second, third, alpha = words
    if name in ("rgb", "rgba"):
        rgb = [_share(word, _CHANNEL) for word in (first, second, third)]
    elif name in ("hsl", "hsla"):
        hue = _share(first, _HUE)
        saturation = _share(second, _PERCENT)
        rgb = list(colorsys.hls_to_rgb(hue, _share(third, _PERCENT), saturation))
    elif name in ("hsv", "hsb"):
        hue = _share(first, _HUE)
        saturation = _share(second, _PERCENT)
        rgb = list(colorsys.hsv_to_rgb(hue, saturation, _share(third, _PERCENT)))
    else:
        raise ValueError(name)
    return [math.floor(255 * share + 0.5 + 1e-9) for share in (*rgb, _share(alpha, _ALPHA))]


def _parsed(text: str) -> Sequence[float]:
    """The channels of a colour in lower case. Raises ValueError if it is none."""
    if found := _HEX.fullmatch(text):
        digits = found[1] or found[2]
        return bytes.fromhex(digits if len(digits) > 4 else "".join(2 * d for d in digits))
    if re.fullmatch("[0-9a-f]{8}", text):
        raise UsageError(f"{text!r} could be ARGB or RGBA; write it as #rrggbbaa")
    if call := _FUNCTION.fullmatch(text):
        return _function(call[1], call[2])
    if text == "transparent":
        return 0, 0, 0, 0
    from PIL import ImageColor  # for its table of CSS names

    return ImageColor.getrgb(text)


def as_color(value: object, *, fractions: bool = False) -> Color:
    """RGBA from hex with or without `#`, a CSS name or function, or 3 or 4 numbers from 0 to 255.

    The numbers must be whole, unless `fractions` is set: then they are rounded.
    """
    try:
        parts: list[Any] = list(_parsed(value.strip().lower()) if isinstance(value, str) else value)  # type: ignore[call-overload]
    except UsageError:
        raise
    except (ValueError, TypeError):
        parts = []
    kind = Real if fractions else Integral
    numbers = [round(n) for n in parts if issubclass(type(n), kind) and -0.5 < n < 255.5]
    if len(numbers) != len(parts) or len(numbers) not in (3, 4):
        raise UsageError(f"{repr(value)[:60]} is not a colour")
    red, green, blue, alpha = [*numbers, 255][:4]
    return red, green, blue, alpha


def _without_alpha(palette: tuple[Color, ...], index: int) -> tuple[Color, ...]:
    if not palette:
        raise UsageError(
            f"--transparent {index} names an entry of --palette, which is missing; "
            "a colour needs none"
        )
    if not 0 <= index < len(palette):
        raise UsageError(f"the palette has no entry {index}; they run from 0 to {len(palette) - 1}")
    return (*palette[:index], (*palette[index][:3], 0), *palette[index + 1 :])


def with_transparent(
    palette: tuple[Color, ...], which: object
) -> tuple[tuple[Color, ...], Color | None]:
    """The palette and the colour key that `--transparent` asks for by an index or a colour.

    That entry of any palette becomes transparent. A colour is also the key, unless the palette has
    it a second time, for visible pixels.
    """
    if which is None:
        return palette, None
    if isinstance(which, str) and re.fullmatch(ENTRY_INDEX, which.strip()):
        which = int(which)
    if isinstance(which, Integral):
        return _without_alpha(palette, int(which)), None
    color = as_color(which)
    if not palette:
        if color[3] != 255:
            raise UsageError("--transparent needs an opaque colour")
        return palette, color
    rgb = color[:3]
    entries = [entry[:3] for entry in palette]
    if rgb not in entries:
        raise UsageError(
            f"#{bytes(rgb).hex()} is not in the palette, so it cannot be its transparent entry"
        )
    palette = _without_alpha(palette, entries.index(rgb))
    is_key = color[3] == 255 and not any(entry[:3] == rgb and entry[3] for entry in palette)
    return palette, color if is_key else None
