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
    """The same part of a source and of its result, each as a lossless WebP."""

    left: int
    top: int
    width: int
    height: int
    before: bytes
    after: bytes

    @property
    def weight(self) -> int:
        return len(self.before) + len(self.after)


class Whole(NamedTuple):
    """All of a source and of its result, each as a WebP."""

    width: int
    height: int
    before: bytes
    after: bytes
    is_exact: bool = False  # whether it has every pixel; if not, it is coded with loss
    step: int = 1  # one frame in so many plays
    detail: Crop | None = None  # beside one that is not exact, the worst spot at full size

    @property
    def weight(self) -> int:
        return len(self.before) + len(self.after) + (self.detail.weight if self.detail else 0)


class Look(NamedTuple):
    """A lossy result's score, its worst spot, and views of it, all the right way up."""

    score: float | None  # None for a scan, which is not meant to look like its source
    width: int
    height: int
    frame: int
    x: int
    y: int
    close: Crop  # the worst spot, to show enlarged
    wholes: tuple[Whole, ...]  # the lightest first; a page shows the last that it has room for
    has_alpha: bool = False
    is_light: bool = False  # whether its artwork would vanish on a white ground
    is_crowded: bool = False  # whether it lost its best view to the other results of a page

    @property
    def weight(self) -> int:
        return self.close.weight + sum(whole.weight for whole in self.wholes)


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
