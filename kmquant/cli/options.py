"""Options that commands share, and help that lists options in groups."""

import os
import re
from collections.abc import Callable, Collection
from typing import Any, TypeVar, get_args

import click

from kmquant.formats.registry import FORMATS
from kmquant.settings import MAX_COLORS, Dither, Effort, Init, ResizeFilter, Settings, Tune

Function = TypeVar("Function", bound=Callable[..., Any])
Decorator = Callable[[Function], Function]

SHELL_LEAVES_GLOBS = os.name == "nt"
_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "ki": 2**10, "mi": 2**20, "gi": 2**30}


class GroupedOption(click.Option):
    def __init__(self, *arguments: Any, group: str, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.group = group


class Command(click.Command):
    """Its help describes the `common` options, if it names any, and only lists the others."""

    def __init__(self, *arguments: Any, common: Collection[str] = (), **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.common = common

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        groups: dict[str, list[tuple[str, str]]] = {}
        others = []
        for parameter in self.params:
            if not isinstance(parameter, GroupedOption) or parameter.hidden:
                continue
            if self.common and parameter.opts[-1] not in self.common and "help_all" not in ctx.meta:
                others.append(parameter.opts[-1])
                continue
            value = "" if parameter.is_flag else f" {parameter.make_metavar(ctx)}"
            row = ", ".join(parameter.opts) + value, parameter.help or ""
            groups.setdefault(parameter.group, []).append(row)
        for name, rows in groups.items():
            with formatter.section(name):
                formatter.write_dl(rows)
        if others:
            import textwrap

            with formatter.section("More, which --help-all describes"):
                for line in textwrap.wrap(
                    " ".join(others), formatter.width - 2, break_on_hyphens=False
                ):
                    formatter.write(f"  {line}\n")


def _print_whole_help(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted and not context.resilient_parsing:
        context.meta["help_all"] = True
        click.echo(context.get_help())
        context.exit()


help_all = click.option(
    "--help-all", is_flag=True, is_eager=True, expose_value=False, callback=_print_whole_help
)


def option(group: str, *names: str, help: str, **keywords: Any) -> Decorator[Any]:
    return click.option(*names, cls=GroupedOption, group=group, help=help, **keywords)


def flag(group: str, *names: str, help: str) -> Decorator[Any]:
    """An option without a value. Its `--no-` form undoes a settings file, and is not listed."""
    forms = [f"{name}/--no-{name[2:]}" if name.startswith("--") else name for name in names]
    return option(group, *forms, help=help, default=False)


def together(*decorators: Decorator[Any]) -> Decorator[Any]:
    def apply(function: Function) -> Function:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def parse_size(text: str) -> int:
    from decimal import Decimal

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
        group,
        f"--{name}".replace("_", "-"),
        help=help.format(listed),
        type=choice,
        default=default,
        metavar="NAME",
    )


def colors(default: int | None) -> Decorator[Any]:
    help = f"Colours, 1 to {MAX_COLORS} (default {default or 'as needed'})."
    limits = click.IntRange(1, MAX_COLORS)
    return option(
        "Colours", "-k", "--colors", "k", help=help, type=limits, default=default, metavar="K"
    )


def _expand_inputs(
    _: click.Context, __: click.Parameter, paths: tuple[str, ...]
) -> tuple[str, ...]:
    if not SHELL_LEAVES_GLOBS:
        return paths
    from kmquant.batch.walk import expanded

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
    _choice("Input", "resize_filter", ResizeFilter, "How to resize: {}."),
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
verbose = flag("Running", "-v", "--verbose", help="Also list the files that needed nothing.")
running = together(
    jobs,
    option("Running", "--scheduler", help="Run on a Dask cluster.", metavar="ADDRESS"),
    as_json,
    quiet,
    verbose,
)
