"""What a run over many files prints."""

from helpers import (
    photo,
    put,
    run,
)


def test_the_log_lists_what_changed_and_counts_the_rest():
    put("in/a.png", photo()), put("in/b.jpg", photo())
    first, totals = run("compress", "in", "--in-place").stdout.decode().splitlines()
    assert "a.png" in first and totals.startswith("2 files: 1 written, 1 left alone; ")
    assert run("compress", "in", "--check").stdout.splitlines() == [b"2 files: 2 left alone"]
    assert b"b.jpg: skipped: only PNG" in run("compress", "in", "--check", "-v").stdout
