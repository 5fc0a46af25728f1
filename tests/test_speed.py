"""What keeps long runs short and visible. Nothing here is timed."""

import io
import os
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest
from helpers import encoded, noise, photo, posix_only, put, rewrite_once, run, soft_disc, tree
from PIL import Image

from kmquant import machine
from kmquant.batch import runner
from kmquant.batch.local import OneThread
from kmquant.formats import reading
from kmquant.formats.png import lossless
from kmquant.kernels.score import compare_planes
from kmquant.metrics import ssimulacra2
from kmquant.settings import Settings
from tools import pictures

CALLS = []


def work(data):
    CALLS.append(data)
    return runner.Made(data.upper(), {})


def test_equal_jobs_are_run_once():
    items = [b"a", b"a", b"b", b"a"] + [b"c"] * 80 + [b"b"]
    with closing(OneThread(None)) as workers:
        found = runner.run(workers, items, lambda d: runner.Job(work, d, 0), lambda _, m: m.data)
        assert list(found) == [item.upper() for item in items]
    assert CALLS == [b"a", b"b", b"c"]


def test_equal_files_with_other_settings_get_their_own_results():
    for name in "abc":
        put(f"in/{name}.png", photo())
    put("kmquant.toml", '[[overrides]]\nfiles = ["b.png"]\ncolors = 2')
    run("compress", "in", "--in-place")
    a, b, c = tree("in").values()
    assert a == c != b


def test_a_lossless_file_that_cannot_win_is_not_made(monkeypatch):
    monkeypatch.setattr(lossless, "deflated", None)
    assert rewrite_once(encoded(pictures.photo()))[1]["k"]


@pytest.mark.parametrize("pixels", [photo(150, 901), soft_disc(601)], ids=["photo", "alpha"])
def test_strips_give_the_score_of_the_whole(pixels, monkeypatch):
    result = pixels ^ noise(*pixels.shape, top=4)
    whole = ssimulacra2.score(pixels, result)
    monkeypatch.setattr(ssimulacra2, "_STRIP_PIXELS", 1)
    monkeypatch.setattr(ssimulacra2, "_LEAST_STRIP_ROWS", 64)
    assert ssimulacra2.score(pixels, result) == pytest.approx(whole, abs=0.011)


def test_passing_over_equal_areas_changes_no_sum(each_path):
    first = noise(70, 99).astype("f4") / 255
    second, taps = first.copy(), ssimulacra2._TAPS
    second[[0, 21, 44, 69], [98, 16, 63, 0]] += 0.2
    bell = np.r_[taps[:0:-1], taps]

    def blur(plane):
        for axis in (0, 1):
            plane = np.apply_along_axis(np.convolve, axis, plane, bell, "same")
        return plane

    a, b = first.astype(float), second.astype(float)
    shift, spread = (blur(a) - blur(b)) ** 2, blur(a * a + b * b) - blur(a) ** 2 - blur(b) ** 2
    ssim = 1 - (1 - shift) * (1 - (blur((a - b) ** 2) - shift) / (spread + 0.0009))
    edges = (1 + abs(b - blur(b))) / (1 + abs(a - blur(a))) - 1
    errors = np.maximum([ssim, edges, -edges], 0)[:, 20:66]
    expected = np.r_[errors.sum(axis=(1, 2)), (errors**4).sum(axis=(1, 2))]
    assert np.allclose(compare_planes(first, second, slice(20, 66), taps), expected, rtol=0.002)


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


@pytest.mark.parametrize("options", [{}, {"subsampling": 0}])
def test_a_large_jpeg_gives_the_same_pixels_by_its_leaner_way(monkeypatch, options):
    from kmquant.formats.jpeg import read

    data = put("a.jpg", photo(99, 61), **options).read_bytes()
    header = reading.probe(io.BytesIO(data), Settings())
    usual = reading.decode(data, header).frames
    monkeypatch.setattr(read, "_OPENCV_PIXELS", 0)
    monkeypatch.setattr(read, "opencv_decode", None)
    assert np.array_equal(reading.decode(data, header).frames, usual)


def test_a_large_progressive_jpeg_is_not_padded(monkeypatch):
    from kmquant.formats.jpeg import read

    path = put("a.jpg", photo(99, 61), progressive=True)
    data, header = reading.load(io.BytesIO(path.read_bytes()), Settings())
    monkeypatch.setattr(read, "_OPENCV_PIXELS", 0)
    monkeypatch.setattr(read, "packed_in_place", None)
    assert np.array_equal(reading.decode(data, header).frames[0], Image.open(path))


@pytest.mark.parametrize(
    ("groups", "limit"),
    [
        ("0::/a/b", "a/memory.max"),
        ("0::/", "memory.max"),
        ("4:memory:/a", "memory/a/memory.limit_in_bytes"),
    ],
)
def test_a_containers_limit_counts_at_any_level(monkeypatch, groups, limit):
    texts = {
        "/proc/self/cgroup": groups,
        "/proc/meminfo": "MemAvailable: 9000 kB",
        "/sys/fs/cgroup/a/b/memory.max": "max",
        "/sys/fs/cgroup/" + limit: "5000",
    }

    def text_of(path):
        if (path := path.replace("//", "/")) not in texts:
            raise FileNotFoundError(path)
        return texts[path]

    monkeypatch.setattr(machine, "_text_of", text_of)
    assert machine.memory() == 5000


def test_memory_is_estimated_where_linux_does_not_say_what_is_available(monkeypatch):
    def text_of(path):
        if path != "/proc/meminfo":
            raise FileNotFoundError(path)
        return "MemTotal: 9000 kB\nMemFree: 5000 kB\n"

    monkeypatch.setattr(machine, "_text_of", text_of)
    monkeypatch.setattr("os.sysconf", {"SC_PHYS_PAGES": 10, "SC_PAGE_SIZE": 8}.get, raising=False)
    assert machine.memory() == 40
