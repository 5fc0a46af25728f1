"""The options of `compress` that say what becomes of a picture, and their `Settings`."""

import re
from functools import cache
from typing import Any

from kmquant.arguments import ENTRY_INDEX, parse_bits, parse_time
from kmquant.cli import options
from kmquant.cli.declaring import flag, option, together
from kmquant.cli.options import edit
from kmquant.settings import CONFLICTS, Color, Settings

#: The options whose value is a list of colours, or a file of them.
PALETTES = ("palette", "shown_as")


@cache
def _palette(spec: str) -> tuple[Color, ...]:
    from kmquant.formats.palette_files.read import read_palette

    return read_palette(spec)


def _needed_by_transparent(value: str) -> str | None:
    """An index needs a palette, and a colour nothing."""
    return "palette" if re.fullmatch(ENTRY_INDEX, value.strip()) else None


colors = together(
    options.colors(None),
    option(
        "Colours",
        "--quality",
        help="The smallest file with this SSIMULACRA2 score.",
        common=True,
        gives_way=True,
        type=float,
        metavar="Q",
    ),
    option(
        "Colours",
        "--min-quality",
        help="Refuse a lower score (80 in place).",
        type=float,
        metavar="Q",
    ),
    flag(
        "Colours",
        "--lossless",
        help="Only recompress; change no pixel.",
        common=True,
        protects=True,
    ),
    option(
        "Colours",
        "--max-bytes",
        help="The best file that fits, such as 60kB.",
        common=True,
        gives_way=True,
        new_files_only=True,
        type=options.parse_size,
        metavar="SIZE",
    ),
    option(
        "Colours",
        "--palette",
        help="Map to a list ('#000,#fff,red'), palette file or image.",
        metavar="SPEC",
        common=True,
        new_files_only=True,
        conflicts_if={"k": lambda spec, k: k < len(_palette(spec))},
    ),
    option(
        "Colours",
        "--shown-as",
        help="The colours that a display really shows for those of --palette.",
        metavar="SPEC",
        needs=lambda _: "palette",
        new_files_only=True,
    ),
    option(
        "Colours",
        "--keep",
        help="Pin a palette entry; repeatable.",
        gives_way=True,
        multiple=True,
        metavar="COLOR",
        type=options.parse_color,
        conflicts_if={"k": lambda colors, k: k < len(set(colors))},
    ),
    option(
        "Colours",
        "--transparent",
        help="Make this colour, or this index of --palette, transparent.",
        metavar="COLOR",
        conflicts=("keep_original",),
        needs=_needed_by_transparent,
        new_files_only=True,
    ),
    option(
        "Colours",
        "--bits",
        help="Keep entries to these depths, such as 565.",
        metavar="RGB",
        type=parse_bits,
        new_files_only=True,
    ),
    flag(
        "Colours",
        "--shared-palette",
        help="Give all inputs one palette.",
        scope="run",
        new_files_only=True,
        conflicts=("palette", "lossless", "quality", "max_bytes", "skip_existing"),
    ),
    options.dithering,
    options.min_area,
    options.clustering,
)
timing = together(
    edit("--from", "start", help="Start here: seconds, or m:ss.", type=parse_time, metavar="T"),
    edit("--to", "end", help="End here.", type=parse_time, metavar="T"),
    edit("--speed", help="Play this many times as fast.", type=float, metavar="X"),
    edit(
        "--fps",
        help="Frames a second: joins images, or thins a video.",
        type=float,
        metavar="N",
        common=True,
    ),
    edit("--plays", help="Play this often; 0 is for ever.", type=int, metavar="N"),
    edit("--pause", help="Hold the last frame this much longer.", type=parse_time, metavar="S"),
)


def settings_from(values: dict[str, Any]) -> Settings:
    """The settings for the values of some options, by their parameters' names."""
    chosen = {name: value for name, value in values.items() if name in CONFLICTS}
    for name in PALETTES:
        chosen[name] = () if chosen.get(name) is None else _palette(chosen[name])
    if values.get("transparent") is not None:
        from kmquant.color.names import with_transparent

        palette, key = with_transparent(chosen["palette"], values["transparent"])
        chosen |= {"palette": palette, "transparent": key}
    return Settings(**chosen)
