"""`kmquant sweep`."""

import json
import os
import re
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from kmquant.batch import delivery, streams
from kmquant.cli import options
from kmquant.cli.declaring import Command, flag, option
from kmquant.cli.printing import printable, say
from kmquant.cli.single import working_on
from kmquant.errors import KmquantError, UsageError
from kmquant.settings import MAX_COLORS, Settings

if TYPE_CHECKING:
    from kmquant.views.sweep import Sweep

_MOST_ON_A_SHEET = 24


def _parse_list(text: str) -> list[int]:
    """The numbers in a list such as 2-8,16."""
    ks: set[int] = set()
    for word in re.sub(r" *- *", "-", text).replace(",", " ").split() or [""]:
        match = re.fullmatch(r"(\d{1,3})(?:-(\d{1,3}))?", word)
        first, last = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
        if not 1 <= first <= last <= MAX_COLORS:
            raise ValueError(f"{text!r} is not a list from 1 to {MAX_COLORS}, such as 2,4 or 2-8")
        ks.update(range(first, last + 1))
    return sorted(ks)


def _sheet_maker(output: str, ks: list[int]) -> Callable[["Sweep", int], bytes]:
    """The function that draws the sheet, once it is clear that there can be one."""
    if output == "-":
        streams.refuse_terminal()
    elif not output.lower().endswith(".png"):
        raise UsageError("the sheet is a PNG, so -o must end in .png")
    if len(ks) > _MOST_ON_A_SHEET:
        raise UsageError(f"a sheet holds {_MOST_ON_A_SHEET} values of k; --json alone takes more")
    try:
        from kmquant.views.sweep_sheet import sheet
    except ImportError:
        raise KmquantError("the sheet needs the extra kmquant[plot]; --json does not") from None
    return sheet


def _record(input: str, output: str | None, found: "Sweep") -> dict[str, Any]:
    return {
        "input": input,
        "output": output,
        "elbow": found.elbow,
        "results": [trial.report | {"k": trial.k} for trial in found.trials],
        "curve": [{"k": k, "wcss": error} for k, error in found.curve.items()],
    }


@click.command(
    cls=Command, epilog="\b\nExample:\n  kmquant sweep photo.jpg -k 2,4,8,16 -o sheet.png"
)
@options.one_input
@option(
    "Colours",
    "-k",
    "--colors",
    "ks",
    help="Values to try, such as 2-8,16 (default 2,4,8,16).",
    type=_parse_list,
    default="2,4,8,16",
    metavar="LIST",
)
@options.dithering
@options.clustering
@options.output("The sheet, a PNG (default NAME-sweep.png).")
@options.force
@options.reading
@flag("Running", "--json", "as_json", help="Print the figures; draw a sheet only with -o.")
@options.quiet
def sweep(
    input: str,
    ks: list[int],
    output: str | None,
    force: bool,
    as_json: bool,
    quiet: bool,
    **chosen: Any,
) -> None:
    """Compare several values of k, and find the elbow."""
    from kmquant.views.sweep import run_sweep

    settings = Settings(**chosen)
    if not (output or as_json):
        output = "-" if input == "-" else f"{os.path.splitext(input)[0]}-sweep.png"
    draw = _sheet_maker(output, ks) if output else None
    with working_on(input, settings) as (source, header, size):
        found = run_sweep(source, header, size, ks, settings)
        if output and draw:
            delivery.write(output, draw(found, size), delivery.identities([input]), force=force)
    if as_json:
        say(json.dumps(_record(input, output, found)), sys.stderr if output == "-" else sys.stdout)
    elif output and not quiet and output != "-":
        where = f"{printable(input)} -> {printable(output)}"
        say(f"{where}; the elbow is at k = {found.elbow}", sys.stdout)
