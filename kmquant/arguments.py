"""Checks of single arguments, and the written forms of sizes and times."""

import math
import re
from numbers import Integral, Real

from kmquant.errors import UsageError

Bits = tuple[int, ...]  # of red, green and blue
Shape = tuple[int | None, int | None]  # a width and a height, of which one may be left open
Region = tuple[int, int, int, int]  # a width, a height, and the left and top edges
#: The text of a palette index. With a leading zero, three digits are a hex colour.
ENTRY_INDEX = "0|[1-9][0-9]{0,2}"


def check_whole(name: str, value: object, low: int, high: int | None = None) -> None:
    """Refuse anything but a whole number in range."""
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    if not whole or int(value) < low or (high is not None and int(value) > high):  # type: ignore[call-overload]
        span = f"of at least {low}" if high is None else f"from {low} to {high}"
        raise UsageError(f"{name} must be a whole number {span}, not {value!r}")


def check_number(name: str, value: object, low: float, high: float) -> None:
    """Refuse anything but a number in range."""
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and low <= float(value) <= high and math.isfinite(value)):  # type: ignore[arg-type]
        span = f"of at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise UsageError(f"{name} must be a number {span}, not {value!r}")


def check_shape(name: str, value: object, *, both: bool = False) -> None:
    """Refuse anything but a width and a height. Unless it needs `both`, one may be None."""
    is_pair = isinstance(value, tuple) and len(value) == 2
    sides = [side for side in value if side is not None] if is_pair else []  # type: ignore[attr-defined]
    if len(sides) < (2 if both else 1):
        needed = "a width and a height" if both else "a width, a height or both"
        raise UsageError(f"{name} needs {needed}, not {value!r}")
    for side in sides:
        check_whole(f"each side of {name}", side, 1)


def check_region(name: str, value: object) -> None:
    if not isinstance(value, tuple) or len(value) != 4:
        raise UsageError(f"{name} needs a width, a height, a left and a top, not {value!r}")
    check_shape(name, value[:2], both=True)
    for edge in value[2:]:
        check_whole(f"the left and top of {name}", edge, 0)


def parse_bits(given: int | str) -> Bits:
    """The depths of red, green and blue, from a number such as 565."""
    digits = str(given).strip().lower().removeprefix("rgb")
    if len(digits) != 3 or not set(digits) <= set("12345678"):
        raise UsageError(f"bits must be three digits from 1 to 8, such as 565, not {given!r}")
    return tuple(map(int, digits))


def parse_shape(text: str) -> Shape:
    match = re.fullmatch(r"(\d*) *[x\u00d7] *(\d*)", text.strip().lower())
    if not match or not any(match.groups()):
        raise UsageError(f"{text!r} is not a size such as 640x480, 640x or x480")
    return int(match[1]) if match[1] else None, int(match[2]) if match[2] else None


def parse_region(text: str) -> Region:
    match = re.fullmatch(r"(\d+) *[x\u00d7] *(\d+) *\+ *(\d+) *\+ *(\d+)", text.strip().lower())
    if not match:
        raise UsageError(f"{text!r} is not a size with its left and top, such as 640x480+10+20")
    return int(match[1]), int(match[2]), int(match[3]), int(match[4])


def parse_time(text: str) -> float:
    """The seconds in a time such as 2.5, 2.5s, 1:05 or 1:02:05."""
    match = re.fullmatch(r"(\d{1,9}(:[0-5]?\d){0,2}(\.\d*)?|\.\d+) ?s?", text.strip())
    if not match:
        raise UsageError(f"{text!r} is not a time such as 2.5 or 1:05")
    seconds = 0.0
    for part in match[1].split(":"):
        seconds = 60 * seconds + float(part)
    return round(seconds, 6)
