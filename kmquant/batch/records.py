"""What is said about each input."""

from typing import Any, NamedTuple

from kmquant.batch.remainder import Remainder

Record = dict[str, Any]

FIELDS = (
    *("input", "output", "status", "reason", "width", "height", "frames", "pixels", "k", "palette"),
    *("ratio", "packed_ratio", "input_bytes", "output_bytes", "wcss", "mse", "psnr", "quality"),
    *("note", "lossless"),
)


class Crop(NamedTuple):
    """The same part of a source and of its result, each as a lossless WebP. It may be all."""

    left: int
    top: int
    width: int
    height: int
    before: bytes
    after: bytes
    frames: int = 1  # how many of the first frames play

    @property
    def weight(self) -> int:
        return len(self.before) + len(self.after)


class Look(NamedTuple):
    """A lossy result's score, its worst spot, and views of it."""

    score: float | None  # None for a scan, which is not meant to look like its source
    frame: int
    x: int
    y: int
    close: Crop  # the worst spot, to show enlarged
    wide: Crop | None  # the whole, or as much as one file may show; None once a page is full
    has_alpha: bool = False
    is_light: bool = False  # whether its artwork would vanish on a white ground

    @property
    def weight(self) -> int:
        return self.close.weight + (self.wide.weight if self.wide else 0)


class Delivered(NamedTuple):
    """What became of one input."""

    record: Record  # as `--json` prints it
    changed: bool = False  # a file was written or removed, or would be
    look: Look | None = None  # for `--report`
    log: tuple[str, ...] = ()  # for `-vv`
    unstripped: str | None = None  # why it keeps what was to go; that is said even under -q
    fails_check: bool = False  # though no rewrite can mend it
    is_from_video: bool = False  # if so, the source's size says nothing about the result's
    remainder: Remainder | None = None  # after a run in place


def record(input: str, status: str, report: Record | None = None, **fields: object) -> Record:
    """A report with every field, null where it does not apply."""
    return dict.fromkeys(FIELDS) | (report or {}) | {"input": input, "status": status} | fields


def with_note(report: Record, note: str) -> Record:
    return report | {"note": "; ".join(filter(None, (report.get("note"), note)))}
