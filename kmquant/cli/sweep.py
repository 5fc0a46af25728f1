"""`kmquant sweep`."""

import os
import sys
from typing import Any

import click

from kmquant.cli import options
from kmquant.cli.printing import printable, say
from kmquant.cli.single import working_on
from kmquant.errors import KmquantError, UsageError
from kmquant.settings import MAX_COLORS, Settings

_MOST = 24


def _parse_list(text: str) -> list[int]:
    words = text.replace(",", " ").split()
    ks = sorted({int(word) if word.isdecimal() else 0 for word in words})
    if not 1 <= len(ks) <= _MOST or ks[0] < 1 or ks[-1] > MAX_COLORS:
        raise ValueError(f"{text!r} is not a list of up to {_MOST} numbers from 1 to {MAX_COLORS}")
    return ks


@click.command(
    cls=options.Command, epilog="\b\nExample:\n  kmquant sweep photo.jpg -k 2,4,8,16 -o sheet.png"
)
@options.one_input
@options.option(
    "Colours",
    "-k",
    "--colors",
    "ks",
    help="Values to try (default 2,4,8,16).",
    type=_parse_list,
    default="2,4,8,16",
    metavar="LIST",
)
@options.dithering
@options.clustering
@options.output("The sheet, a PNG (default NAME-sweep.png).")
@options.force
@options.reading
@options.quiet
def sweep(
    input: str, ks: list[int], output: str | None, force: bool, quiet: bool, **chosen: Any
) -> None:
    """Draw one sheet that compares several values of k."""
    from kmquant.batch import delivery, streams

    settings = Settings(**chosen)
    output = output or ("-" if input == "-" else f"{os.path.splitext(input)[0]}-sweep.png")
    if output == "-":
        streams.refuse_terminal()
    elif not output.lower().endswith(".png"):
        raise UsageError("the sheet is a PNG, so -o must end in .png")
    try:
        from kmquant.views import sweep as plots
    except ImportError:
        raise KmquantError("sweep needs the extra kmquant[plot]") from None
    with working_on(input, settings) as (source, header, size):
        picture, trials = plots.run_trials(source, header, ks, settings)
        delivery.write(
            output, plots.sheet(picture, size, trials), delivery.identities([input]), force=force
        )
    if not quiet and output != "-":
        bend = plots.elbow(trials)
        advice = f"; the elbow is at k = {bend.k}" if bend else ""
        say(f"{printable(input)} -> {printable(output)}{advice}", sys.stdout)
