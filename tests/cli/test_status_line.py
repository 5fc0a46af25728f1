"""A long job shows where it has got to."""

import os
import subprocess
import sys

import pytest
from helpers import photo, posix_only, put


@posix_only
@pytest.mark.parametrize(
    ("options", "shows"), [([], b"working, 0 s"), (["b.png"], b"] 0/2 files"), (["-q"], None)]
)
def test_a_long_job_shows_its_progress_on_a_terminal(options, shows):
    put("a.png", photo()), put("b.png", photo(9, 9))
    slow = (
        "import functools, time, kmquant.batch.work as w, kmquant.cli.status_line as s;"
        "f = w.new_file; s._QUIET_SECONDS = 0;"
        "w.new_file = functools.wraps(f)(lambda *a, **k: time.sleep(0.7) or f(*a, **k));"
        "from kmquant.cli import main; main()"
    )
    ours, theirs = os.openpty()
    command = [sys.executable, "-c", slow, "compress", "a.png", *options]
    subprocess.run(command, stderr=theirs, env=os.environ | {"TERM": "xterm"}, check=True)
    os.write(theirs, b".")
    line = os.read(ours, 9999)
    assert shows in line if shows else line == b"."
