"""One goal and one judge: what wins, and what the run says of why."""

import os
from pathlib import Path

import numpy as np
import pytest
from helpers import encoded, photo, put, records, refusal, rewrite_once, run, shown, soft_disc

from kmquant import TargetError, files, quantize
from kmquant.batch.cache import Request
from kmquant.batch.outputs import Entry
from kmquant.batch.rewriting import InPlace
from kmquant.batch.walk import Source
from kmquant.errors import KmquantError
from kmquant.palette import design
from kmquant.settings import Settings
from tools import pictures


@pytest.mark.parametrize("name", ["gradient", "text", "chart", "shadow"])
def test_asking_for_a_lower_quality_never_gives_a_larger_file(name):
    source = encoded(getattr(pictures, name)(), compress_level=0)
    assert len(rewrite_once(source, quality=70)[0]) <= len(rewrite_once(source)[0])


@pytest.mark.parametrize("goal", [{"quality": 70}, {"max_bytes": 9000}])
def test_a_low_floor_changes_nothing(goal):
    plain, floored = (quantize(pictures.chart(), **goal, **f) for f in ({}, {"min_quality": 30}))
    assert plain.to_bytes() == floored.to_bytes()


def test_a_budget_does_not_drop_the_floor():
    source = put("a.jpg", pictures.photo(), quality=95)
    line = refusal("compress", source, "-o", "out/", "--keep-original", "--max-bytes", "12kB")
    assert "quality 80" in line and "12,000 bytes" in line and not os.path.exists("out")
    with pytest.raises(TargetError, match="quality 60 is out of reach in 12,000 bytes"):
        quantize(source, max_bytes=12_000, min_quality=60)


def test_a_shared_palette_lays_bitmaps_on_white():
    put("in/a.png", soft_disc()), put("in/b.png", soft_disc(48))
    run("compress", "in", "-o", "out", "--shared-palette", "-k", 16, "--format", "bmp")
    assert shown("out/a.bmp")[0, 0].tolist() == [255, 255, 255]


def test_a_word_that_changes_colour_loses_however_well_it_scores(monkeypatch):
    """With a palette that cannot help it, and so no other palette to do better."""
    pixels = np.pad(pictures.portrait(), [(0, 300), (0, 0), (0, 0)], constant_values=250)
    pixels[560:580, 100:400:9] = (0, 200, 120)
    source, real = encoded(pixels, compress_level=0), design.hold_drawn

    def without_green(*arguments):
        keys = real(*arguments)
        return keys[(keys >> 8 & 255).astype(int) - (keys & 255) < 100]

    monkeypatch.setattr(design, "hold_drawn", without_green)
    after, report = rewrite_once(source, min_quality=10)
    assert abs(shown(after).astype(int) - pixels)[560:580, 100:400:9].max() <= 12
    assert report["k"] is None


def test_strip_strips_even_where_the_quality_is_missed():
    source = encoded(photo(), exif=b"MM\0*\0\0\0\x08\0\0private")
    after, _ = rewrite_once(source, strip=True, k=2, quality=95)
    assert b"private" not in after and np.array_equal(shown(after), photo())


def test_the_log_has_a_line_for_each_candidate():
    put("a.png", pictures.text())
    lines = run("compress", "a.png", "--check", "-vv", code=3).stdout.decode().splitlines()
    log = [line.strip() for line in lines if line.startswith("    ")]
    assert all(" bytes, score " in line for line in log)
    assert sum("; won" in line for line in log) == 1
    assert {"lossless", "the source"} <= {line.split(":")[0] for line in log if "; lost: " in line}
    failed = run("compress", "a.png", "-k", 2, "--quality", 99, "-vv", code=1)
    assert b"lost: " in failed.stdout
    assert len(records("compress", "a.png", "-vv")) == 1


def test_a_file_that_appears_during_a_write_is_not_replaced():
    with pytest.raises(KmquantError, match="already exists"):
        files.write_new("a.png", b"ours", force=False, guard=lambda: put("a.png", b"theirs"))
    assert Path("a.png").read_bytes() == b"theirs"


def test_a_read_only_file_is_not_replaced(monkeypatch):
    entry = Entry(Source(str(put("a.png", photo(), compress_level=0)), "a.png"), "a.png")
    before, rules = Path("a.png").read_bytes(), InPlace(lambda _: Request(Settings()), check=False)
    made = rules.prepare(entry).run()
    monkeypatch.setattr(os, "access", lambda path, mode: False)  # root may write to anything
    assert rules.finish(entry, made).record["reason"] == "permission denied"
    assert Path("a.png").read_bytes() == before
