"""What is said about each input."""

from typing import Any, NamedTuple

Record = dict[str, Any]

FIELDS = (
    *("input", "output", "status", "reason", "width", "height", "frames", "pixels", "k", "palette"),
    *("ratio", "packed_ratio", "input_bytes", "output_bytes", "wcss", "mse", "psnr", "quality"),
    *("note", "lossless"),
)


class Crop(NamedTuple):
    """The same part of a source and of its result, each as a PNG."""

    left: int
    top: int
    width: int
    height: int
    before: bytes
    after: bytes


class Look(NamedTuple):
    """A lossy result's score, and its worst spot."""

    score: float
    frame: int
    x: int
    y: int
    around: Crop  # to show at 1:1
    close: Crop  # to show enlarged


class Delivered(NamedTuple):
    """What became of one input."""

    record: Record  # as `--json` prints it
    changed: bool = False  # a file was written or removed, or would be
    look: Look | None = None  # for `--report`


def record(input: str, status: str, report: Record | None = None, **fields: object) -> Record:
    """A report with every field, null where it does not apply."""
    return dict.fromkeys(FIELDS) | (report or {}) | {"input": input, "status": status} | fields


def with_note(report: Record, note: str) -> Record:
    return report | {"note": "; ".join(filter(None, (report.get("note"), note)))}
