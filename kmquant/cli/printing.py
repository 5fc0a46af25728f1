"""Reports for people: on a terminal, or as plain lines in a log."""

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TextIO

from kmquant.batch.records import Delivered, Record
from kmquant.batch.remainder import Reason, Remainder
from kmquant.batch.saving import Saving
from kmquant.batch.walk import Selection
from kmquant.cli.status_line import cleared, is_terminal
from kmquant.errors import KmquantError

_SWATCHES = 32
_PATHS_LISTED = 3
_TALLY = ("written", "handed on", "to rewrite", "failed", "left alone")


class Rewriting(NamedTuple):
    """What the summary of a run in place, or of its check, knows beyond the results."""

    is_check: bool
    fix: Callable[[], str]  # gives the command that makes a check's changes
    svg_sizes: Sequence[int]


def printable(text: str) -> str:
    """Text such as a file name, with escapes for whatever would act on a terminal or a log."""
    text = "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
    # CI runners obey `##[` anywhere in a line, and `::` at its start.
    return text.replace("##[", "##\\[")


def say(text: str, stream: TextIO | None) -> None:
    if stream is None:
        raise KmquantError("standard output is closed")
    if text.lstrip().startswith("::"):
        text = "./" + text
    encoding = stream.encoding or "utf-8"
    with cleared():
        print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


def print_error(message: str) -> None:
    if sys.stderr is not None:
        say(f"kmquant: {printable(message)}", sys.stderr)


def swatch(color: str, stream: TextIO | None) -> str:
    """A block of a `#rrggbb` colour, or nothing where colour is unwanted."""
    old_console = os.name == "nt" and "WT_SESSION" not in os.environ  # it shows escapes as text
    if not is_terminal(stream) or old_console or os.environ.get("NO_COLOR"):
        return ""
    red, green, blue = bytes.fromhex(color[1:7])
    return "  " if color[7:] == "00" else f"\x1b[48;2;{red};{green};{blue}m  \x1b[0m"


def _sizes(before: int, after: int) -> str:
    if after > before:
        change = f"grew by {after / max(before, 1) - 1:.1%}"
    else:
        change = f"{1 - after / before:.1%} smaller" if after < before else "the same size"
    return f"{before:,} -> {after:,} bytes, {change}"


def _file_size(result: Delivered) -> str:
    record = result.record
    if result.is_from_video:
        return f"{record['output_bytes']:,} bytes"
    return _sizes(record["input_bytes"], record["output_bytes"])


def _psnr(record: Record) -> str:
    if record["psnr"] is not None:
        return f"{record['psnr']:.2f} dB"
    return "lossless" if record["lossless"] else "no visible change"


def _heading(record: Record) -> str:
    heading = printable(record["input"])
    if record["output"] not in (None, record["input"]):
        heading += f" -> {printable(record['output'])}"
    words = {"unchanged": "unchanged", "would-write": "would be rewritten"}
    return heading + (
        f" ({words[record['status']]})" if record["output"] and record["status"] in words else ""
    )


def _raw_layout(record: Record) -> str:
    depth = next(bits for bits in (1, 2, 4, 8) if record["k"] <= 1 << bits)
    return f"{depth}-bit indices, {record['output_bytes'] // record['height']} bytes a row"


def summary(result: Delivered, stream: TextIO | None) -> str:
    """A few lines on one result."""
    record = result.record
    palette = record["palette"] or []
    k = record["k"]
    is_raw = str(record["output"]).lower().endswith(".raw")  # which has no palette of its own
    if len(palette) <= 8 or is_raw:
        colors = " ".join(f"{swatch(color, stream)} {color}".lstrip() for color in palette)
    else:
        shown = palette[:: -(-len(palette) // _SWATCHES)]
        colors = "".join(swatch(color, stream) for color in shown)
    frames = f", {record['frames']} frames" if record["frames"] > 1 else ""
    ratio = None
    if k is not None:
        packed = f"{record['packed_ratio']:.2f} with {(k - 1).bit_length()}-bit indices"
        ratio = f"{record['ratio']:.2f} = 3n/(n+3k); {packed}"
    rows = {
        "size": f"{record['width']} x {record['height']}{frames}",
        "colours": "not limited to one palette" if k is None else f"{k}  {colors}".rstrip(),
        "ratio": ratio,
        "layout": _raw_layout(record) if is_raw else None,
        "file": _file_size(result),
        "PSNR": _psnr(record),
        "quality": None if record["quality"] is None else f"{record['quality']:.2f} (SSIMULACRA2)",
        "note": printable(record["note"] or ""),
    }
    return "\n".join(
        [_heading(record), *(f"  {name:8} {text}" for name, text in rows.items() if text)]
    )


def _line(result: Delivered) -> str:
    record = result.record
    note = f"; {printable(record['note'])}" if record["note"] else ""
    if record["status"] == "skipped":
        return f"{printable(record['input'])}: skipped: {printable(record['reason'])}{note}"
    scored = record["quality"] is not None and not record["lossless"]
    facts = [
        f"k = {record['k']}" if record["k"] else None,
        _psnr(record),
        f"score {record['quality']:.1f}" if scored else None,
        _file_size(result),
    ]
    return f"{_heading(record)}: {', '.join(filter(None, facts))}{note}"


def _tally_word(result: Delivered) -> str:
    status: str = result.record["status"]
    if status in ("skipped", "unchanged"):
        if not result.changed:
            return "left alone"
        return "handed on" if status == "skipped" else "written"
    return status.replace("would-write", "to rewrite")


def _near(path: str) -> str:
    """The shorter of the path as it is, and as seen from the working directory."""
    try:
        return min(path, os.path.relpath(path), key=len)
    except (ValueError, OSError):  # on another drive
        return path


def first_few(paths: Sequence[str]) -> str:
    shown = ", ".join(map(_near, paths[:_PATHS_LISTED]))
    return f"{shown} and {len(paths) - _PATHS_LISTED:,} more" if paths[_PATHS_LISTED:] else shown


def remarks_on(selection: Selection, settings_files: Sequence[str], *, quiet: bool) -> list[str]:
    """Lines for a summary, once the inputs are gathered. Warns now of excludes that did nothing."""
    for glob in () if quiet else selection.unmatched:
        print_error(f"warning: --exclude {glob} matches nothing")
    remarks = []
    if count := selection.passed_over:
        what = "file that is" if count == 1 else "files that are"
        remarks.append(f"Passed over {count:,} {what} hidden, linked, excluded or of another kind.")
    if selection.ignored:
        remarks.append(f"Passed over what .gitignore covers: {first_few(selection.ignored)}.")
    if settings_files:
        remarks.append(f"Settings were read from {', '.join(map(_near, settings_files))}.")
    return remarks


def _remaining(remainders: Sequence[Remainder]) -> Iterator[str]:
    """A line for each reason, the heaviest first."""
    sizes = Counter[Reason]()
    for reason, size in remainders:
        sizes[reason] += size
    counts = Counter(reason for reason, _ in remainders)
    for reason, size in sizes.most_common():
        where, advice = reason.value
        files = "1 file" if counts[reason] == 1 else f"{counts[reason]:,} files"
        yield f"  {size:,} bytes remain {where} ({files})" + (f": {advice}" if advice else "")


class _Totals:
    """What a run of several files adds up to."""

    def __init__(self) -> None:
        self.counts = Counter[str]()
        self._has_changed = False
        self._savings: list[Saving] = []
        self._remainders: list[Remainder] = []

    def add(self, result: Delivered) -> None:
        self.counts[_tally_word(result)] += 1
        self._has_changed |= result.changed
        self._savings.append(Saving.of(result))
        if result.remainder:
            self._remainders.append(result.remainder)

    def lines(self, files: int, run: Rewriting | None) -> Iterator[str]:
        tally = ", ".join(f"{self.counts[word]} {word}" for word in _TALLY if self.counts[word])
        saving = Saving.total(self._savings)
        sizes = ""
        if self._has_changed and saving.before:
            sizes = f"; {_sizes(saving.before, saving.after)}, over {saving.whole(files)}"
        yield f"{files} files: {tally or 'nothing to do'}{sizes}"
        if run is None or (run.is_check and not self._has_changed):
            return
        remainders = self._remainders + [Remainder(Reason.SVG, size) for size in run.svg_sizes]
        yield from _remaining([r for r in remainders if self._has_changed or not r.reason.is_usual])


def report_all(
    results: Iterable[Delivered],
    total: int,
    *,
    as_json: bool,
    quiet: bool,
    verbose: bool = False,
    image_on_stdout: bool = False,
    brief: bool = True,
    remarks: Sequence[str] = (),
    rewriting: Rewriting | None = None,
) -> int:
    """Print each result as it comes, and then the totals and `remarks`. Returns the exit code.

    With `brief`, each of several results gets one line: if it changed a file, or if `verbose`.
    """
    out = sys.stderr if image_on_stdout else sys.stdout
    several = brief and total != 1
    talk = not (as_json or quiet)
    totals = _Totals()
    fails_check = False
    for result in results:
        record = result.record
        status = result.record["status"]
        totals.add(result)
        if as_json:
            import json

            say(json.dumps(record), out)
        if status == "failed":
            print_error(f"{record['input']}: {record['reason']}")
        elif talk and not several and status != "skipped":
            say(summary(result, out), out)
        elif talk and (result.changed or verbose or not several):
            say(_line(result), out)
        if result.unstripped:
            print_error(f"warning: {record['input']}: not stripped: {result.unstripped}")
        fails_check |= result.fails_check
        for line in result.log:
            say(f"    {line}", sys.stderr if as_json else out)
    counts = totals.counts
    closing = [*totals.lines(total, rewriting), *remarks] if several else [*remarks]
    if rewriting and counts["to rewrite"]:
        closing.append(f"To fix that, run: {rewriting.fix()}")
    for line in closing if talk else ():
        say(printable(line), out)
    if counts["failed"]:
        return 1
    return 3 if counts["to rewrite"] or fails_check else 0
