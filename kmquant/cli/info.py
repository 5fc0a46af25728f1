"""`kmquant info`."""

import click

from kmquant.batch.records import Delivered, Record, record
from kmquant.batch.streams import opened
from kmquant.cli import options
from kmquant.cli.declaring import Command
from kmquant.cli.printing import report_all
from kmquant.errors import KmquantError, cause


@click.command(cls=Command, epilog="\b\nExample:\n  kmquant info photo.kmq --json")
@options.inputs
@options.max_pixels
@options.as_json
def info(inputs: tuple[str, ...], max_pixels: int | None, as_json: bool) -> int:
    """Print the report stored in a bundle."""
    from kmquant.formats.bundle.opening import open_bundle
    from kmquant.metrics.report import figures

    def describe(path: str) -> Record:
        try:
            with opened(path) as file:
                data = file.read()
            bundle = open_bundle(data, max_pixels, verify=True)
        except (KmquantError, OSError, MemoryError) as error:
            return record(path, "failed", reason=cause(error))
        report = figures(bundle.shape, bundle.colors, bundle.measures)
        return record(path, "unchanged", report, output_bytes=len(data))

    results = (Delivered(describe(path)) for path in inputs)
    return report_all(results, len(inputs), as_json=as_json, quiet=False, brief=False)
