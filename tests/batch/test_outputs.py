"""Where the results of many files go."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import (
    photo,
    put,
    refusal,
    run,
    statuses,
    tree,
)


@pytest.fixture
def site():
    for name in ("a.png", "a.jpg", "deep/er/B.JPEG", "deep/c.webp", ".hidden/d.png", ".e.png"):
        put(f"site/{name}", photo())
    put("site/notes.txt", "text")
    if os.name != "nt":  # where links need a privilege
        os.symlink("a.png", "site/link.png")
        os.symlink("deep", "site/linked")


def test_a_tree_is_mirrored_and_a_second_run_changes_nothing(site):
    arguments = ("site", put("extra/f.bmp", photo()), "-o", "site/out")
    assert set(statuses(*arguments).values()) == {"written"}
    first = tree("site/out")
    assert list(first) == ["a.jpg.png", "a.png", "deep/c.png", "deep/er/B.png", "f.png"]
    assert set(statuses(*arguments).values()) == {"unchanged"}
    run("compress", *arguments[:2], "-o", "serial", "-j", 1, "--exclude", "out")
    assert tree("site/out") == first == tree("serial")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--include *.jp*g", ["a.png", "deep/er/B.png"]),
        ("--exclude site/er --exclude site/a.*", ["deep/c.png", "deep/er/B.png"]),
        ("--exclude deep", ["a.jpg.png", "a.png"]),
        ("--exclude site/deep/** --exclude a.png", ["a.png"]),
        ("--include deep/**/*.webp", ["deep/c.png"]),
    ],
)
def test_globs(site, options, expected):
    run("compress", "site", "-o", "out", *options.split())
    assert list(tree("out")) == expected


@pytest.mark.parametrize("names", [["x/a.png", "y/a.png"], ["a.png", "a.jpg", "a.jpg.png"]])
def test_clashes_are_refused_before_anything_is_written(names):
    assert "both" in refusal(
        "compress", *(put(name, photo()) for name in names), "-o", "out", code=2
    )
    assert not Path("out").exists()


def test_unreachable_quality_fails_unless_the_source_can_stand():
    hard = (put("in/a.png", photo()), "-k", 2, "--quality", 90)
    assert "best score" in refusal("compress", *hard)
    for mode in (["--in-place"], ["--check"], ["-o", "out/", "--keep-original"]):
        assert statuses(*hard, *mode) == {"in/a.png": "skipped"}
    assert tree("out") == tree("in")


def test_decompress_takes_directories(site):
    run("compress", "site/deep", "-o", "bundles", "--format", "kmq", "-k", 16)
    run("compress", "site/deep", "-o", "direct", "-k", 16)
    run("decompress", "bundles", "-o", "restored")
    assert tree("restored") == tree("direct") != {}


def test_where_the_shell_leaves_globs_only_inputs_are_expanded():
    for name in ("a.png", "b-master.png", "c-master.png", "d[1].png", "d1.png"):
        put(name, photo())
    as_on_windows = (
        "import click.core, os, types, kmquant.cli.options as options;"
        "click.core.os = types.SimpleNamespace(**vars(os) | {'name': 'nt'});"
        "options.SHELL_LEAVES_GLOBS = True; from kmquant.cli import main; main()"
    )
    arguments = ["compress", "--check", "--json", "--exclude", "*-master.png", "[abc]*", "d[1].png"]
    done = subprocess.run([sys.executable, "-c", as_on_windows, *arguments], capture_output=True)
    assert [json.loads(line)["input"] for line in done.stdout.splitlines()] == ["a.png", "d[1].png"]
