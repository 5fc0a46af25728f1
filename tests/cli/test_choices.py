"""What a settings file protects stays protected."""

import os
from pathlib import Path

import numpy as np
import pytest
from helpers import photo, posix_only, put, records, run, shown, statuses
from PIL import Image

KEEP_MAPS = '[[overrides]]\nfiles = ["maps"]\nlossless = true\n'


def stays_whole(name, *options, inputs="."):
    path = put(name, photo(), compress_level=0)
    run("compress", inputs, "--in-place", *options)
    return np.array_equal(shown(path), photo())


@pytest.mark.parametrize(
    ("nearer", "holds"),
    [
        ('effort = "fast"', True),
        ("colors = 4", True),
        ('[[overrides]]\nfiles = ["*.png"]\nquality = 40', True),
        ("lossless = false\ncolors = 4", False),
    ],
)
def test_lossless_holds_until_a_nearer_file_names_it(nearer, holds):
    put("kmquant.toml", KEEP_MAPS), put("pkg/kmquant.toml", nearer)
    assert stays_whole("pkg/maps/a.png") == holds


def test_a_later_override_does_not_undo_it_either():
    put("kmquant.toml", KEEP_MAPS + '[[overrides]]\nfiles = ["*.png"]\ncolors = 4')
    assert stays_whole("maps/a.png") and not stays_whole("b.png")


def test_protect_and_strip_hold_below_a_nearer_file():
    exif = Image.Exif()
    exif[315] = "the artist"
    put("kmquant.toml", 'protect = ["mine"]\nstrip = true'), put("pkg/kmquant.toml", "seed = 1")
    put("pkg/mine/a.png", photo()), put("pkg/b.jpg", photo(), exif=exif)
    assert statuses(".", "--in-place") == {"pkg/b.jpg": "written", "pkg/mine/a.png": "skipped"}
    put("pkg/kmquant.toml", "protect = []\nstrip = false"), put("pkg/b.jpg", photo(), exif=exif)
    assert statuses(".", "--in-place") == {"pkg/b.jpg": "skipped", "pkg/mine/a.png": "written"}


@pytest.mark.parametrize("option", [["-k", 4], ["--quality", 40], ["--keep", "red", "-k", 4]])
def test_lossless_wins_over_the_command_line_until_that_names_it(option):
    put("kmquant.toml", KEEP_MAPS)
    assert stays_whole("maps/a.png", *option)
    assert not stays_whole("maps/a.png", *option, "--no-lossless")


def test_a_new_file_says_which_option_gave_way_and_an_edit_does_not():
    put("kmquant.toml", "lossless = true"), put("a.png", photo())
    (record,) = records("compress", "a.png", "--max-bytes", 900, "-o", "b.png")
    assert record["lossless"] and "--max-bytes had no effect" in record["note"]
    (record,) = records("compress", "a.png", "--crop", "9x9+0+0", "-k", 2, "-o", "c.png")
    assert (record["width"], record["k"]) == (9, 2)


@posix_only
@pytest.mark.parametrize(
    "given", ["repo/maps/a.png", "repo/maps", "repo/store/a.png", "outer/maps/a.png", "first.png"]
)
@pytest.mark.parametrize("glob", ["maps", "store", "./maps/*"])
def test_a_glob_matches_the_name_given_and_where_its_links_lead(given, glob):
    put("repo/kmquant.toml", KEEP_MAPS.replace("maps", glob)), put("repo/store/a.png", b"")
    os.symlink("store", "repo/maps"), os.symlink("repo", "outer")
    os.symlink("repo/maps/a.png", "first.png")
    is_matched = glob == "store" or "store" not in given
    assert stays_whole("repo/store/a.png", "-k", 4, inputs=given) == is_matched


@posix_only
def test_a_typed_exclude_follows_a_linked_folder_and_no_glob_reaches_above_the_project():
    put("repo/raw/a.png", photo()), os.symlink("repo/raw", "link")
    assert not statuses("link/a.png", "--check", "--exclude", "raw")
    put("repo/kmquant.toml", 'exclude = ["outer"]'), os.symlink("repo", "outer")
    assert statuses("outer", "--check", code=3)


def test_an_override_that_matches_nothing_in_its_whole_folder_gets_a_warning():
    for name in ("maps/a.png", "raw/deep/b.png", "other/c.png"):
        put(name, photo(8, 8))
    overrides = [
        KEEP_MAPS.replace("maps", glob) for glob in ("maps", "mpas", "raw/deep/*", "b.*", "c.*")
    ]
    put("kmquant.toml", 'exclude = ["raw", "c.png"]\n' + "".join(overrides))
    (warning,) = run("compress", ".", "--in-place").stderr.decode().splitlines()
    assert (
        warning
        == f"kmquant: warning: {Path('kmquant.toml').resolve()}: override 2: mpas matches nothing"
    )
    for part in ("maps", "maps/a.png"):
        assert not run("compress", part, "--in-place").stderr


def test_a_stronger_edit_in_the_settings_wins_only_for_a_new_file():
    put(
        "kmquant.toml", 'lossless = true\n[[overrides]]\nfiles = ["a.png"]\nfit = "9x9"\ncolors = 2'
    )
    assert stays_whole("a.png")
    assert "-k had no effect" in records("compress", "a.png", "--check")[0]["note"]
    (record,) = records("compress", "a.png", "-o", "b.png")
    assert (record["width"], record["k"]) == (9, 2)


@posix_only
def test_a_file_beside_a_link_is_nearer_than_one_above_both_its_ends():
    put("kmquant.toml", "lossless = false"), put("maps/kmquant.toml", "lossless = true")
    os.symlink("../store/a.png", "maps/a.png")
    assert stays_whole("store/a.png", "-k", 4, inputs="maps/a.png")


@posix_only
def test_a_loop_of_links_fails_as_one_file():
    put("kmquant.toml", KEEP_MAPS), os.symlink("a.png", "a.png")
    assert statuses("a.png", "--check", code=1) == {"a.png": "failed"}
