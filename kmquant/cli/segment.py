"""`kmquant segment`."""

import json
import sys
from pathlib import Path
from typing import Any

import click

from kmquant import files
from kmquant.batch import delivery
from kmquant.cli import options
from kmquant.cli.declaring import Command, option
from kmquant.cli.printing import printable, say, swatch
from kmquant.cli.single import working_on
from kmquant.errors import KmquantError, UsageError
from kmquant.settings import Settings

_MAX_WEIGHT = 1000


def _earlier_masks(description: Path) -> list[str]:
    """The masks that an earlier run lists. Any other file in the folder is the user's."""
    try:
        names = [part["mask"] for part in json.loads(description.read_bytes())["clusters"]]
    except (OSError, ValueError, LookupError, TypeError):
        return []
    return [name for label, name in enumerate(names) if name == f"mask-{label}.png"]


@click.command(
    cls=Command,
    epilog="\b\nExample:\n  kmquant segment photo.jpg -k 6 --spatial 0.5 -o parts",
)
@options.one_input
@options.colors(8)
@option(
    "Colours",
    "--spatial",
    help="Weight of position; at 1 the longer side counts as black to white.",
    type=float,
    default=0.0,
    metavar="WEIGHT",
)
@options.min_area
@options.clustering
@options.output("The directory for labels.png, mask-I.png and segments.json.", required=True)
@options.force
@options.reading
@options.quiet
def segment(
    input: str, spatial: float, output: str, force: bool, quiet: bool, **chosen: Any
) -> None:
    """Split an image into clusters, with a mask for each."""
    from kmquant.views import segments

    settings = Settings(**chosen)
    folder = Path(output)
    if not 0 <= spatial <= _MAX_WEIGHT:
        raise UsageError(f"--spatial must be from 0 to {_MAX_WEIGHT}")
    if output in ("", "-"):
        raise UsageError("segment writes several files, so -o must be a directory")
    with working_on(input, settings) as (source, header, _):
        labels = segments.segment(next(iter(source)), header, settings, spatial)
        made = segments.segment_files(labels, settings)
        # Masks left by a run with more clusters would overlap the new ones.
        stale = [
            folder / name
            for name in _earlier_masks(folder / segments.DESCRIPTION)
            if name not in made
        ]
        inputs = delivery.identities([input])
        for path in [*(folder / name for name in made), *stale]:
            if path.exists() and files.identity(path) in inputs:
                raise KmquantError(f"output {path}: is also an input")
            if path.exists() and not force and not files.holds(path, made.get(path.name, b"")):
                raise KmquantError(f"output {path}: already exists; use --force to replace it")
        for name, data in made.items():
            delivery.write(str(folder / name), data, inputs, force=force)
        for path in stale:
            path.unlink(missing_ok=True)
    if not quiet:
        say(f"{printable(input)} -> {printable(output)}", sys.stdout)
        for part in json.loads(made[segments.DESCRIPTION])["clusters"]:
            color = f"{swatch(part['color'], sys.stdout)} {part['color']}"
            say(f"  {part['mask']:12} {color} {part['area']:>12,} pixels", sys.stdout)
