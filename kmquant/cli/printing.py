"""Reports for people: on a terminal, or as plain lines in a log."""

import os
import sys
from collections import Counter
from collections.abc import Iterable
from typing import TextIO

from kmquant.batch.records import Delivered, Record
from kmquant.errors import KmquantError

_SWATCHES = 32
_BAR = 30
_TALLY = ("written", "handed on", "to rewrite", "failed", "left alone")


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
    print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


def print_error(message: str) -> None:
    if sys.stderr is not None:
        say(f"kmquant: {printable(message)}", sys.stderr)


def _is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty() and os.environ.get("TERM") != "dumb"


def swatch(color: str, stream: TextIO | None) -> str:
    """A block of a `#rrggbb` colour, or nothing where colour is unwanted."""
    old_console = os.name == "nt" and "WT_SESSION" not in os.environ  # it shows escapes as text
    if not _is_terminal(stream) or old_console or os.environ.get("NO_COLOR"):
        return ""
    red, green, blue = bytes.fromhex(color[1:7])
    return "  " if color[7:] == "00" else f"\x1b[48;2;{red};{green};{blue}m  \x1b[0m"


def _sizes(before: int, after: int) -> str:
    if after > before:
        change = f"grew by {after / max(before, 1) - 1:.1%}"
    else:
        change = f"{1 - after / before:.1%} smaller" if after < before else "the same size"
    return f"{before:,} -> {after:,} bytes, {change}"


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


def summary(record: Record, stream: TextIO | None) -> str:
    """A few lines on one result."""
    palette, k = record["palette"] or [], record["k"]
    if len(palette) <= 8:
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
        "colours": "all, without a palette" if k is None else f"{k}  {colors}".rstrip(),
        "ratio": ratio,
        "file": _sizes(record["input_bytes"], record["output_bytes"]),
        "PSNR": _psnr(record),
        "quality": None if record["quality"] is None else f"{record['quality']:.2f} (SSIMULACRA2)",
        "note": printable(record["note"] or ""),
    }
    return "\n".join(
        [_heading(record), *(f"  {name:8} {text}" for name, text in rows.items() if text)]
    )


def _line(record: Record) -> str:
    note = f"; {printable(record['note'])}" if record["note"] else ""
    if record["status"] == "skipped":
        return f"{printable(record['input'])}: skipped: {printable(record['reason'])}{note}"
    scored = record["quality"] is not None and not record["lossless"]
    facts = [
        f"k = {record['k']}" if record["k"] else None,
        _psnr(record),
        f"score {record['quality']:.1f}" if scored else None,
        _sizes(record["input_bytes"], record["output_bytes"]),
    ]
    return f"{_heading(record)}: {', '.join(filter(None, facts))}{note}"


def _tally_word(result: Delivered) -> str:
    status: str = result.record["status"]
    if status in ("skipped", "unchanged"):
        if not result.changed:
            return "left alone"
        return "handed on" if status == "skipped" else "written"
    return status.replace("would-write", "to rewrite")


def report_all(
    results: Iterable[Delivered],
    total: int,
    *,
    as_json: bool,
    quiet: bool,
    verbose: bool = False,
    image_on_stdout: bool = False,
    brief: bool = True,
) -> int:
    """Print each result as it comes, and then the totals. Returns the exit code.

    With `brief`, each of several results gets one line: if it changed a file, or if `verbose`.
    """
    out = sys.stderr if image_on_stdout else sys.stdout
    several, talk = brief and total != 1, not (as_json or quiet)
    bar = several and talk and _is_terminal(sys.stderr) and _is_terminal(out)
    counts: Counter[str] = Counter()
    before = after = 0

    def draw(text: str) -> None:
        if bar:
            print(f"\r{text:{_BAR + 24}}\r", end="", file=sys.stderr, flush=True)

    def draw_progress() -> None:
        draw(f"[{'#' * (_BAR * counts.total() // max(total, 1)):{_BAR}}] {counts.total()}/{total}")

    try:
        draw_progress()
        for result in results:
            record, status = result.record, result.record["status"]
            counts[_tally_word(result)] += 1
            if result.changed:
                before, after = before + record["input_bytes"], after + record["output_bytes"]
            draw("")
            if as_json:
                import json

                say(json.dumps(record), out)
            if status == "failed":
                print_error(f"{record['input']}: {record['reason']}")
            elif talk and not several and status != "skipped":
                say(summary(record, out), out)
            elif talk and (result.changed or verbose or not several):
                say(_line(record), out)
            draw_progress()
    finally:
        draw("")
    if several and talk:
        tally = ", ".join(f"{counts[word]} {word}" for word in _TALLY if counts[word])
        sizes = f"; {_sizes(before, after)}" if before else ""
        say(f"{total} files: {tally or 'nothing to do'}{sizes}", out)
    return 1 if counts["failed"] else 3 if counts["to rewrite"] else 0
