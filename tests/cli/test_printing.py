"""What a run over many files prints."""

import re
import shlex
from pathlib import Path

from helpers import encoded, noise, photo, put, run, tree
from inputs import deep_png, loose


def printed(*arguments, **options):
    return run("compress", *arguments, **options).stdout.decode().splitlines()


def test_the_log_lists_what_changed_and_counts_the_rest():
    put("in/a.png", photo()), put("in/b.jpg", photo())
    first, totals, *_ = printed("in", "--in-place")
    assert "a.png" in first and totals.startswith("2 files: 1 written, 1 left alone; ")
    assert printed("in", "--check") == ["2 files: 2 left alone"]
    assert b"b.jpg: skipped: only PNG" in run("compress", "in", "--check", "-v").stdout


def repository():
    """Each file, and words that the line on its remaining bytes must have."""
    ids = (noise(32, 32, 3) * (noise(32, 32, 1, seed=1) > 150)).repeat(6, 0).repeat(6, 1)
    gif = encoded(photo(), "GIF")
    return {
        put("in/a.png", loose(photo(300, 200))): "on a palette",
        put("in/b.jpg", photo()): "jpegoptim",
        put("in/c.png", deep_png(photo())): "16-bit PNGs (1 file): --quality",
        put("in/d.gif", gif): "GIFs (1 file): --quality",
        put("in/e.png", loose(ids)): "--pictures",
        put("in/f.svg", "<svg></svg>"): "SVGO",
        put("in/g.bmp", photo()): "-o would convert",
    }


def test_the_summary_says_where_the_bytes_remain():
    words = repository()
    lines = [line for line in printed("in", "--in-place") if "bytes remain" in line]
    heaviest_first = sorted(words, key=lambda path: -path.stat().st_size)
    for line, path in zip(lines, heaviest_first, strict=True):
        assert line.startswith(f"  {path.stat().st_size:,} bytes") and words[path] in line


def test_a_later_run_gives_the_same_reasons_from_the_cache():
    repository()
    first, again = (printed("in", "--in-place") for _ in range(2))
    assert [line for line in first if "remain" in line and "palette" not in line] == again[1:-1]


def test_the_summary_and_the_review_give_one_saving_over_all_the_files():
    def total():
        return sum(len(data) for name, data in tree("in").items() if ".svg" not in name)

    repository()
    before = total()
    (line,) = [x for x in printed("in", "--in-place", "--report", "r.md") if " files: " in x]
    review = Path("r.md").read_text("utf-8")
    assert f"{before:,} -> {total():,} bytes" in line and line.endswith("over all 6 files")
    assert f"{before:,} \u2192 {total():,} bytes in all 6 files" in review
    assert re.search(r"([\d.]+%) smaller", line)[1] in review


def test_a_failing_check_names_the_command_that_mends_it():
    put("my docs/a.png", loose(photo())), put("my docs/b.png", loose(photo()[::-1]))
    options = "my docs", "--exclude", "b.png", "--min-quality", 70
    start, _, command = printed(*options, "--check", code=3)[-1].partition(": kmquant ")
    assert start == "To fix that, run"
    run(*shlex.split(command))
    assert "To fix" not in "".join(printed(*options, "--check"))
    assert Path("my docs/b.png").read_bytes() == loose(photo()[::-1])
