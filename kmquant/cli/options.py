"""Options that commands share."""

import os
import re
from decimal import Decimal
from typing import Any, get_args

import click

from kmquant.arguments import parse_region, parse_shape
from kmquant.batch.walk import expanded
from kmquant.cli.declaring import Decorator, flag, option, together
from kmquant.formats.registry import FORMATS
from kmquant.settings import (
    MAX_COLORS,
    MAY_BE_UNDITHERED,
    Color,
    Dither,
    Effort,
    Init,
    ResizeFilter,
    Settings,
    Tune,
)

SHELL_LEAVES_GLOBS = os.name == "nt"
_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "ki": 2**10, "mi": 2**20, "gi": 2**30}


def parse_size(text: str) -> int:
    match = re.fullmatch(r"(\d{1,3}(?:,\d{3})+|\d+(?:\.\d+)?) ?([kmg]i?)?b?", text.strip().lower())
    if not match or ("," in text and match[2]):
        raise ValueError(f"{text!r} is not a size such as 60000, 60kB or 1MiB")
    return int(Decimal(match[1].replace(",", "")) * _UNITS[match[2] or ""])


def parse_color(text: str) -> Color:
    from kmquant.color.names import as_color

    return as_color(text)


def _choice(group: str, name: str, kind: Any, help: str, **rules: Any) -> Decorator[Any]:
    default = getattr(Settings, name)
    choices = get_args(kind)
    listed = ", ".join(
        f"{choice} (default)" if choice == default != "default" else choice for choice in choices
    )
    choice = click.Choice(choices, case_sensitive=False)
    return option(
        group,
        f"--{name}".replace("_", "-"),
        help=help.format(listed),
        type=choice,
        default=default,
        metavar="NAME",
        **rules,
    )


def colors(default: int | None) -> Decorator[Any]:
    help = f"Colours, 1 to {MAX_COLORS} (default {default or 'as needed'})."
    limits = click.IntRange(1, MAX_COLORS)
    return option(
        "Colours",
        "-k",
        "--colors",
        "k",
        help=help,
        type=limits,
        default=default,
        metavar="K",
        common=True,
        gives_way=True,
    )


def _expand_inputs(
    _: click.Context, __: click.Parameter, paths: tuple[str, ...]
) -> tuple[str, ...]:
    if not SHELL_LEAVES_GLOBS:
        return paths
    return tuple(path for pattern in paths for path in expanded(pattern))


def _expand_input(context: click.Context, parameter: click.Parameter, pattern: str | None) -> Any:
    if pattern is None:
        return None
    path, *others = _expand_inputs(context, parameter, (pattern,))
    if others:
        raise click.BadParameter(f"{pattern} matches several files")
    return path


_path = click.Path(allow_dash=True, readable=False)
inputs = click.argument(
    "inputs", nargs=-1, required=True, metavar="INPUT...", type=_path, callback=_expand_inputs
)
one_input = click.argument("input", type=_path, callback=_expand_input)


def output(help: str, **keywords: Any) -> Decorator[Any]:
    rules = {"scope": "command", "common": True, "new_files_only": True}
    return option(
        "Output", "-o", "--output", help=help, type=_path, metavar="PATH", **rules, **keywords
    )


effort = _choice("Colours", "effort", Effort, "Time to spend: {}.", common=True)
clustering = together(
    _choice("Colours", "tune", Tune, "{}: the best look, or the least squared error."),
    effort,
    _choice("Colours", "init", Init, "How k-means starts: {}."),
    option(
        "Colours",
        "--seed",
        help="Seed of a random start.",
        type=int,
        default=Settings.seed,
        metavar="N",
    ),
)
min_area = option(
    "Colours",
    "--min-area",
    help="Join each region of under N pixels to a neighbour.",
    type=click.IntRange(1),
    metavar="N",
    new_files_only=True,
    conflicts=("keep_original",),
    conflicts_if={"dither": lambda _, dither: dither not in MAY_BE_UNDITHERED},
)
dithering = together(
    _choice("Colours", "dither", Dither, "How to dither: {}."),
    option(
        "Colours",
        "--dither-strength",
        help="0 to 1 (default).",
        type=float,
        default=Settings.dither_strength,
        metavar="S",
    ),
)
max_pixels = option(
    "Input",
    "--max-pixels",
    help="Refuse images with more pixels, in all frames.",
    type=int,
    metavar="N",
)


def edit(*names: str, help: str, type: Any, metavar: str, **rules: Any) -> Decorator[Any]:
    """An option that changes the picture or its timing, and so never applies in place."""
    return option(
        "Editing", *names, help=help, type=type, metavar=metavar, new_files_only=True, **rules
    )


reading = together(
    edit(
        "--crop", help="Take this part, before any resizing.", type=parse_region, metavar="WxH+X+Y"
    ),
    edit("--resize", help="Resize; Wx or xH keeps the aspect.", type=parse_shape, metavar="WxH"),
    edit("--fit", help="Shrink to fit in a box.", type=parse_shape, metavar="WxH", common=True),
    edit("--fill", help="Cover a box, cropped about the centre.", type=parse_shape, metavar="WxH"),
    _choice("Editing", "resize_filter", ResizeFilter, "How to resize: {}."),
    edit("--background", help="Lay the picture on this colour.", type=parse_color, metavar="COLOR"),
    flag("Editing", "--first-frame", help="Take a still from an animation.", new_files_only=True),
    max_pixels,
)
selecting = together(
    option(
        "Input",
        "--include",
        help="Take only what matches; repeatable.",
        scope="run",
        multiple=True,
        metavar="GLOB",
    ),
    option(
        "Input",
        "--exclude",
        help="Pass over what matches; repeatable.",
        scope="run",
        common=True,
        multiple=True,
        metavar="GLOB",
    ),
)
force = flag(
    "Output", "-f", "--force", help="Replace existing files.", scope="command", common=True
)
destination = together(
    output("A file, a directory, or - for standard output."),
    option(
        "Output",
        "--format",
        help=f"One of {', '.join(FORMATS)}.",
        type=click.Choice(list(FORMATS), case_sensitive=False),
        metavar="NAME",
        common=True,
        new_files_only=True,
    ),
    force,
    flag(
        "Output",
        "--skip-existing",
        help="Skip inputs whose output is up to date; renew our others.",
        scope="run",
        new_files_only=True,
    ),
)
jobs = option(
    "Running",
    "-j",
    "--jobs",
    help="Cores to use (default all).",
    scope="run",
    type=click.IntRange(1),
    metavar="N",
)
as_json = flag(
    "Running", "--json", "as_json", help="Print one JSON object a file.", scope="run", common=True
)
quiet = flag("Running", "-q", "--quiet", help="Print only errors.", scope="run")
verbose = flag(
    "Running",
    "-v",
    "--verbose",
    help="Also list the files that needed nothing.",
    scope="run",
    common=True,
)
explain = flag(
    "Running", "-vv", "--explain", help="Also say why each candidate won or lost.", scope="run"
)
running = together(
    jobs,
    option(
        "Running", "--scheduler", help="Run on a Dask cluster.", metavar="ADDRESS", scope="command"
    ),
    as_json,
    quiet,
    verbose,
)
