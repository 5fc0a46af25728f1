"""A line on the terminal that shows that a long run is alive, and how far it has got."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from kmquant import progress

_QUIET_SECONDS = 1.0
_TICK_SECONDS = 0.2
_BAR = 24
_WIDTH = 76
_lock = threading.Lock()
_is_showing = False


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty() and os.environ.get("TERM") != "dumb"


def _text(seconds: float) -> str:
    done = dict(progress.done)
    totals = dict(progress.totals)
    kind = "files" if totals.get("files", 1) > 1 else "frames"
    words = []
    if total := totals.get(kind):
        count = min(done.get(kind, 0), total)
        words.append(f"[{'#' * (_BAR * count // total):{_BAR}}] {count}/{total} {kind}")
    if done.get("candidates", 0) > 1:
        words.append(f"candidate {done['candidates']}")
    return ", ".join([*(words or ["working"]), f"{seconds:.0f} s"])


def _draw(text: str) -> None:
    """Past Python's buffer, whose lock a worker could inherit in the fork."""
    global _is_showing
    if text or _is_showing:
        os.write(sys.stderr.fileno(), f"\r{text[:_WIDTH]:{_WIDTH}}\r".encode())
    _is_showing = bool(text)


@contextmanager
def cleared() -> Iterator[None]:
    """Take the line away while something else is printed."""
    with _lock:
        _draw("")
        yield


@contextmanager
def showing(wanted: bool) -> Iterator[None]:
    """Show the line once the work within has taken a while, if standard error is a terminal."""
    if not (wanted and is_terminal(sys.stderr)):
        yield
        return
    start = time.monotonic()
    stop = threading.Event()

    def tick() -> None:
        while not stop.wait(_TICK_SECONDS):
            with _lock:
                if (seconds := time.monotonic() - start) >= _QUIET_SECONDS and not stop.is_set():
                    _draw(_text(seconds))

    threading.Thread(target=tick, daemon=True).start()
    try:
        yield
    finally:
        stop.set()
        with _lock:
            _draw("")
