"""Options that commands share, and help that lists options in groups."""

import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any, TypeVar, get_args

import click

from kmquant.formats.registry import FORMATS
from kmquant.settings import MAX_COLORS, Dither, Effort, Init, Settings, Tune

Function = TypeVar("Function", bound=Callable[..., Any])
Decorator = Callable[[Function], Function]

_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "ki": 2**10, "mi": 2**20, "gi": 2**30}


class GroupedOption(click.Option):
    def __init__(self, *arguments: Any, group: str, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.group = group


class Command(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        groups: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.params:
            if isinstance(parameter, GroupedOption) and (row := parameter.get_help_record(ctx)):
                groups.setdefault(parameter.group, []).append((row[0], parameter.help or ""))
        for name, rows in groups.items():
            with formatter.section(name):
                formatter.write_dl(rows)


def option(group: str, *names: str, help: str, **keywords: Any) -> Decorator[Any]:
    return click.option(*names, cls=GroupedOption, group=group, help=help, **keywords)


def flag(group: str, *names: str, help: str) -> Decorator[Any]:
    return option(group, *names, help=help, is_flag=True)


def together(*decorators: Decorator[Any]) -> Decorator[Any]:
    def apply(function: Function) -> Function:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def parse_size(text: str) -> int:
    match = re.fullmatch(r"(\d{1,3}(?:,\d{3})+|\d+(?:\.\d+)?) ?([kmg]i?)?b?", text.strip().lower())
    if not match or ("," in text and match[2]):
        raise ValueError(f"{text!r} is not a size such as 60000, 60kB or 1MiB")
    return int(Decimal(match[1].replace(",", "")) * _UNITS[match[2] or ""])


def parse_shape(text: str) -> tuple[int | None, int | None]:
    match = re.fullmatch(r"(\d*) *[x\u00d7] *(\d*)", text.strip().lower())
    if not match:
        raise ValueError(f"{text!r} is not a size such as 640x480, 640x or x480")
    return int(match[1]) if match[1] else None, int(match[2]) if match[2] else None


def _choice(group: str, name: str, kind: Any, help: str) -> Decorator[Any]:
    default, choices = getattr(Settings, name), get_args(kind)
    listed = ", ".join(
        f"{choice} (default)" if choice == default != "default" else choice for choice in choices
    )
    choice = click.Choice(choices, case_sensitive=False)
    return option(
        group, f"--{name}", help=help.format(listed), type=choice, default=default, metavar="NAME"
    )


def colors(default: int | None) -> Decorator[Any]:
    help = f"Colours, 1 to {MAX_COLORS} (default {default or 'as needed'})."
    limits = click.IntRange(1, MAX_COLORS)
    return option(
        "Colours", "-k", "--colors", "k", help=help, type=limits, default=default, metavar="K"
    )


_path = click.Path(allow_dash=True, readable=False)
inputs = click.argument("inputs", nargs=-1, required=True, metavar="INPUT...", type=_path)
one_input = click.argument("input", type=_path)


def output(help: str, **keywords: Any) -> Decorator[Any]:
    return option("Output", "-o", "--output", help=help, type=_path, metavar="PATH", **keywords)


effort = _choice("Colours", "effort", Effort, "Time to spend: {}.")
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
reading = together(
    option(
        "Input",
        "--resize",
        help="Resize first; Wx or xH keeps the aspect.",
        type=parse_shape,
        metavar="WxH",
    ),
    flag("Input", "--first-frame", help="Take a still from an animation."),
    max_pixels,
)
selecting = together(
    option(
        "Input",
        "--include",
        help="Take only what matches; repeatable.",
        multiple=True,
        metavar="GLOB",
    ),
    option(
        "Input",
        "--exclude",
        help="Pass over what matches; repeatable.",
        multiple=True,
        metavar="GLOB",
    ),
)
force = flag("Output", "-f", "--force", help="Replace existing files.")
destination = together(
    output("A file, a directory, or - for standard output."),
    option(
        "Output",
        "--format",
        help=f"Where no extension says: {', '.join(FORMATS)}.",
        type=click.Choice(list(FORMATS), case_sensitive=False),
        metavar="NAME",
    ),
    force,
    flag("Output", "--skip-existing", help="Skip inputs whose output is newer."),
)
jobs = option(
    "Running",
    "-j",
    "--jobs",
    help="Cores to use (default all).",
    type=click.IntRange(1),
    metavar="N",
)
as_json = flag("Running", "--json", "as_json", help="Print one JSON object a file.")
quiet = flag("Running", "-q", "--quiet", help="Print only errors.")
running = together(
    jobs,
    option("Running", "--scheduler", help="Run on a Dask cluster.", metavar="ADDRESS"),
    as_json,
    quiet,
)
