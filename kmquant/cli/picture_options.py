"""The options of `compress` that say what becomes of a picture, and their `Settings`."""

from typing import Any

from kmquant.cli import options
from kmquant.cli.options import flag, option
from kmquant.errors import UsageError
from kmquant.settings import Settings, parse_bits

colors = options.together(
    options.colors(None),
    option(
        "Colours",
        "--quality",
        help="The smallest file with this SSIMULACRA2 score.",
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
    flag("Colours", "--lossless", help="Only recompress; change no pixel."),
    option(
        "Colours",
        "--max-bytes",
        help="The best file that fits, such as 60kB.",
        type=options.parse_size,
        metavar="SIZE",
    ),
    option(
        "Colours",
        "--palette",
        help="Map to a list ('#000,#fff,red'), palette file or image.",
        metavar="SPEC",
    ),
    option(
        "Colours", "--keep", help="Pin a palette entry; repeatable.", multiple=True, metavar="COLOR"
    ),
    option(
        "Colours",
        "--transparent",
        help="The entry of --palette, by index or colour, that is transparent.",
        metavar="ENTRY",
    ),
    option("Colours", "--bits", help="Keep entries to these depths, such as 565.", metavar="RGB"),
    flag("Colours", "--shared-palette", help="Give all inputs one palette."),
    options.dithering,
    options.clustering,
)


def settings_from(
    k: int | None,
    palette: str | None,
    keep: tuple[str, ...],
    transparent: str | None,
    bits: str | None,
    **plain: Any,
) -> Settings:
    """The settings for these options' values, apart from `--shared-palette`."""
    given: tuple[Any, ...] = ()
    if palette is not None:
        from kmquant.formats.palette_files.read import read_palette

        given = read_palette(palette)
        if k is not None and k < len(given):
            raise UsageError(f"the palette has {len(given)} colours, which is more than -k {k}")
    if transparent is not None:
        from kmquant.color.names import with_transparent

        given = with_transparent(given, transparent)
    kept: tuple[Any, ...] = ()
    if keep:
        from kmquant.color.names import as_color

        kept = tuple(map(as_color, keep))
    return Settings(
        k=k, palette=given, keep=kept, bits=None if bits is None else parse_bits(bits), **plain
    )
