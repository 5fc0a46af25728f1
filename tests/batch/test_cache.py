"""Reruns: what needs nothing is remembered, and remembering never changes a result."""

import os
import shutil
import time
from dataclasses import fields

import numpy as np
import pytest
from helpers import imports, noise, photo, put, run, tree

from kmquant.batch.cache import Cache, Request
from kmquant.settings import Settings

CHECK = ("compress", "in", "--check")
REQUEST = Request(Settings())


@pytest.fixture
def done():
    put("in/a.png", photo()), put("in/b.gif", photo()), put("in/c.jpg", photo())
    put("in/d.png", noise(8, 8).astype(np.uint16) * 257)
    run("compress", "in", "--in-place")


def test_a_rerun_loads_no_numpy_and_starts_no_worker(done):
    shutil.move("in", "moved")
    put("kmquant.toml", 'exclude = ["raw"]')
    loaded = imports("compress", "moved", "--check")
    assert "hashlib" in loaded and not {"numpy", "multiprocessing", "PIL"} & loaded


@pytest.mark.parametrize("options", [[], ["--json"], ["--verbose"]])
def test_the_output_is_the_same_with_and_without(done, options):
    fresh = run(*CHECK, *options, "--no-cache").stdout
    assert run(*CHECK, *options).stdout == run(*CHECK, *options).stdout == fresh
    assert "numpy" not in imports(*CHECK, *options)


def test_other_contents_or_settings_are_worked_out_anew(done):
    run(*CHECK, "-k", 2, code=3)
    assert "numpy" in imports(*CHECK, "--no-cache")
    put("kmquant.toml", '[[overrides]]\nfiles = ["a.png"]\ncolors = 2')
    run(*CHECK, code=3)
    put("in/a.png", photo())
    run(*CHECK, "--no-config", code=3)
    run(*CHECK, "--no-config", code=3)


def test_other_code_or_libraries_are_another_version(monkeypatch, cache_folder):
    def known():
        return Cache(str(cache_folder), detailed=False).recall(b"data", REQUEST) is not None

    source = put("package/a.py", "x = 1")
    monkeypatch.setattr("kmquant.__path__", ["package"])
    monkeypatch.syspath_prepend(put("site/numpy-2.0.dist-info/RECORD", "").parent.parent)
    Cache(str(cache_folder), detailed=False).remember(b"data", REQUEST, None)
    put(source, "x = 2")
    assert not known()
    put(source, "x = 1")
    assert known()
    os.rename("site/numpy-2.0.dist-info", "site/numpy-2.1.dist-info")
    assert not known()


def test_a_damaged_or_unusable_cache_changes_nothing(done, cache_folder):
    expected = run(*CHECK, "--json").stdout
    entries = [path for path in cache_folder.rglob("*") if path.is_file()]
    contents = [path.read_bytes() for path in entries]
    assert len(entries) >= 3
    for spoiled in (contents[1:] + contents[:1], [data[:-9] for data in contents]):
        for path, data in zip(entries, spoiled, strict=True):
            path.write_bytes(data)
        assert run(*CHECK, "--json").stdout == expected
    blocked = run(*CHECK, "--json", env={"KMQUANT_CACHE_DIR": str(put("file", "") / "cache")})
    assert (blocked.stdout, blocked.stderr) == (expected, b"")


def test_no_cache_writes_nothing(cache_folder):
    run("compress", put("a.png", photo()), "--in-place", "--no-cache")
    assert not tree(cache_folder)


def test_old_entries_are_swept(cache_folder):
    Cache(str(cache_folder), detailed=False).remember(b"old", REQUEST, None)
    put(cache_folder / "notes.txt", "mine")
    for path in cache_folder.iterdir():
        os.utime(path, (0, time.time() - 100 * 24 * 3600))
    cache = Cache(str(cache_folder), detailed=False)
    cache.remember(b"new", REQUEST, None)
    assert cache.recall(b"new", REQUEST) and not cache.recall(b"old", REQUEST)
    assert "notes.txt" in tree(cache_folder)


OTHER_VALUES = {
    "k": 9,
    "tune": "mse",
    "effort": "fast",
    "init": "random",
    "seed": 1,
    "dither": "none",
    "dither_strength": 0.5,
    "min_area": 9,
    "scan": True,
    "pictures": True,
    "resize": (9, 9),
    "resize_filter": "nearest",
    "bits": (5, 6, 5),
    "palette": ((0, 0, 0, 255),),
    "keep": ((0, 0, 0, 255),),
    "transparent": (255, 0, 255, 255),
    "quality": 9,
    "max_bytes": 9,
    "min_quality": 9,
    "lossless": True,
    "max_pixels": 9,
    "first_frame": True,
    "fps": 9,
    **dict.fromkeys(("start", "end", "speed", "plays", "pause"), 9),
    **dict.fromkeys(("fit", "fill"), (9, 9)),
    "crop": (9, 9, 0, 0),
    "shown_as": ((9, 9, 9, 255),),
    "background": (0, 0, 0, 255),
}


def test_every_setting_is_part_of_the_key(cache_folder):
    cache = Cache(str(cache_folder))
    cache.remember(b"data", REQUEST, None)
    assert cache.recall(b"data", REQUEST) and not cache.recall(b"data", Request(Settings(), True))
    for field in fields(Settings):
        needed = {"palette": OTHER_VALUES["palette"]} if field.name == "shown_as" else {}
        cache.remember(b"data", Request(Settings(**needed)), None)
        other = Settings(**needed, **{field.name: OTHER_VALUES[field.name]})
        assert not cache.recall(b"data", Request(other)), field.name
