"""Palettes as users give them: a list, a hex, GIMP, JASC or JSON file, or an image."""

import io
import json
import os
import re

import numpy as np

from kmquant.analysis.exact import distinct_colors
from kmquant.color.names import as_color, tokens
from kmquant.color.profiles import to_srgb
from kmquant.errors import KmquantError, UsageError, cause
from kmquant.formats import bmp, reading
from kmquant.formats.decoding import refusing
from kmquant.formats.header import HEAD_BYTES, is_image
from kmquant.model import U8Array, pack, unpack
from kmquant.settings import MAX_COLORS, Color, Settings

MAX_TEXT_BYTES = 1 << 20

_GIMP_HEADER = re.compile(r"(name|columns|channels)\s*:", re.IGNORECASE)
_NUMBERS = re.compile(r"(\d{1,3})[\s,;]+(\d{1,3})[\s,;]+(\d{1,3})(?:[\s,;]+(.*))?")
_SURE_HEX = re.compile(
    r"#[0-9a-f]+|#\w*\d\w*|(0x)?[0-9a-f]{6}|\d\w*|(rgb|hsl)a?\(.*", re.IGNORECASE
)


def _is_comment(line: str) -> bool:
    """`#` starts both comments and colours. What could be a mistyped colour is not a comment."""
    if not line.startswith("#"):
        return line.startswith((";", "//"))
    word, rest = re.fullmatch(r"#(\w*)(.*)", line).groups()  # type: ignore[union-attr]
    if _SURE_HEX.fullmatch("#" + word):
        # Three or four letters may spell a word, unless they are alike, as in "#ccc grey".
        if len(word) < 5 and word.isalpha() and len(set(word)) > 1 and re.match(r" +[^\W\d]", rest):
            raise UsageError(
                f"#{word} could be a colour or a comment; "
                "write all six digits, or put a space after a comment's #"
            )
        return False
    return bool(rest.strip()) or len(word) not in (3, 4, 6, 8)


def _hex_line(line: str, argb: bool) -> list[Color]:
    """The colours at the start of a line. A name or comment may follow them."""
    line = re.split(r"\s(?:#\s|//|;)", line)[0]
    if (numbers := _NUMBERS.fullmatch(line)) and not re.match(r"\d", numbers[4] or ""):
        return [as_color([int(number) for number in numbers.groups()[:3]])]
    first, *others = tokens(line) or [line]
    if argb and len(first) == 8:
        return [as_color(f"#{first[2:]}{first[:2]}")]
    colors = [as_color(first)]
    all_colors = first.isalpha() and not _SURE_HEX.fullmatch(first)  # as in "red, white"
    for token in others:
        if token.endswith("%") or not (all_colors or _SURE_HEX.fullmatch(token)):
            break
        colors.append(as_color(token))
    return colors


def _gimp_line(line: str, channels: int) -> list[Color]:
    if line.startswith("#") or _GIMP_HEADER.match(line):
        return []
    numbers = line.split()[:channels]
    if len(numbers) < channels or not all(re.fullmatch("[0-9]{1,3}", number) for number in numbers):
        raise UsageError(f"{line[:60]!r} is not {channels} numbers from 0 to 255")
    return [as_color([int(number) for number in numbers])]


def _from_lines(text: str) -> list[Color]:
    text = "\n".join(text.splitlines())
    gimp = re.search(r"(?im)^\s*GIMP Palette\s*$", text) is not None
    channels = 4 if re.search(r"(?im)^\s*Channels:\s*RGBA", text) else 3  # as Aseprite writes
    argb = "paint.net" in text.lower()
    colors = list[Color]()
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        try:
            if not line.strip(",; \t") or line.lower() == "gimp palette":
                continue
            if gimp:
                colors += _gimp_line(line, channels)
            elif not _is_comment(line):
                colors += _hex_line(line, argb)
        except UsageError as error:
            raise UsageError(f"line {number}: {error}") from None
    return colors


def _from_jasc(text: str) -> list[Color]:
    """A title, a version and a count, and then a line for each colour; Aseprite adds alpha."""
    lines = [
        (n, line.split()) for n, line in enumerate(text.splitlines(), 1) if line.strip(" \t\x1a")
    ]
    if len(lines) < 3 or not re.fullmatch("[0-9]{1,9}", stated := " ".join(lines[2][1])):
        raise UsageError("a JASC palette needs its version, 0100, and then its number of colours")
    colors = []
    for number, words in lines[3:]:
        has_alpha = len(words) > 3 and words[3].isdigit()
        try:
            colors += _gimp_line(" ".join(words), 3 + has_alpha)
        except UsageError as error:
            raise UsageError(f"line {number}: {error}") from None
    if len(colors) != int(stated):
        raise UsageError(f"line {lines[2][0]} says {stated} colours, but there are {len(colors)}")
    return colors


def _from_json(text: str) -> list[Color]:
    try:
        items = json.loads(text)
    except json.JSONDecodeError as error:
        raise UsageError(f"line {error.lineno}: not valid JSON: {error.msg}") from None
    except (RecursionError, ValueError):
        raise UsageError("not a palette") from None
    if isinstance(items, dict):
        items = next(
            (items[key] for key in ("palette", "colors", "colours") if key in items), items
        )
    if not isinstance(items, list | dict):
        raise UsageError("the JSON holds no list of colours")
    colors = []
    for number, item in enumerate(items.values() if isinstance(items, dict) else items, 1):
        if isinstance(item, dict):
            item = next(
                (item[key] for key in ("hex", "color", "colour", "rgb") if key in item), item
            )
        try:
            colors.append(as_color(item))
        except UsageError as error:
            raise UsageError(f"entry {number}: {error}") from None
    return colors


def _stored_table(data: bytes, kind: str) -> U8Array | None:
    """The N x 3 or 4 entries of an indexed PNG, GIF or BMP."""
    if kind == "BMP":
        return bmp.color_table(data)
    from PIL import GifImagePlugin, PngImagePlugin

    with refusing(kind):
        opener = GifImagePlugin.GifImageFile if kind == "GIF" else PngImagePlugin.PngImageFile
        image = opener(io.BytesIO(data))
        if image.mode != "P":
            return None
        image.apply_transparency()
        return np.array(image.getpalette("RGBA"), np.uint8).reshape(-1, 4)


def _without_padding(table: U8Array, shown: U8Array, kind: str) -> U8Array:
    """The table less the black entries with which writers fill it, given the pixels `shown`."""
    keys = pack(table)
    first_places = np.unique(keys, return_index=True)[1]
    end = 1 + int(first_places[np.isin(keys[first_places], pack(shown))].max(initial=0))
    end = max(end, 1 + int(np.flatnonzero(table[:, :3].any(axis=1)).max(initial=0)))
    return table[:end] if len(table) - end > 1 or kind == "GIF" else table


def _from_image(data: bytes) -> list[Color]:
    header = reading.probe(io.BytesIO(data), Settings(first_frame=True))
    picture = reading.decode(data, header)
    if distinct_colors(picture.frames, MAX_COLORS) is None:
        raise UsageError("the image has over 256 colours; `kmquant palette` can choose some")
    colors = _stored_table(data, header.kind) if header.indexed or header.kind == "BMP" else None
    if colors is not None and (count := header.kind == "BMP" and bmp.important_colors(data)):
        colors = colors[:count]
    elif colors is not None:
        colors = _without_padding(colors, picture.frames, header.kind)
    else:
        keys, first_seen = np.unique(pack(picture.frames), return_index=True)
        colors = unpack(keys[first_seen.argsort()])
    return [as_color(color) for color in to_srgb(colors, picture.tags).tolist()]


def _from_file(path: str) -> list[Color]:
    with open(path, "rb") as file:
        data = file.read(MAX_TEXT_BYTES + 1)
        if is_image(data[:HEAD_BYTES]):
            return _from_image(data + file.read())
    if len(data) > MAX_TEXT_BYTES:
        raise UsageError("a palette file may be at most 1 MiB")
    text = data.decode("utf-8-sig", errors="replace")
    if data.startswith(b"RIFF") or (
        path.lower().endswith((".pal", ".act")) and len(data) in (768, 772) and "\0" in text
    ):
        raise UsageError("binary palettes are not supported; save it as JASC .pal, .gpl or hex")
    if "\0" in text:
        raise UsageError("not UTF-8 text or an image; save it as UTF-8")
    if text.lstrip().upper().startswith("JASC-PAL"):
        return _from_jasc(text)
    return _from_json(text) if text.lstrip().startswith(("[", "{")) else _from_lines(text)


def read_palette(spec: str) -> tuple[Color, ...]:
    """The colours of the file at `spec`, or else of the list that it is, in order."""
    is_file = (os.path.exists(spec) and not os.path.isdir(spec)) or re.search(
        r"/|\.[A-Za-z]", re.sub(r"\([^()]*\)", "", spec)
    )
    try:
        colors = _from_file(spec) if is_file else [as_color(token) for token in tokens(spec)]
        if not 1 <= len(colors) <= MAX_COLORS:
            raise UsageError(f"a palette needs 1 to 256 colours, and this has {len(colors)}")
    except (KmquantError, OSError) as error:
        raise UsageError(f"{spec if is_file else 'palette'}: {cause(error)}") from error
    return tuple(colors)
