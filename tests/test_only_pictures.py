"""In place, data keeps its samples, and files that programs check are left alone."""

import os
from pathlib import Path

import numpy as np
import pytest
from helpers import encoded, noise, photo, posix_only, put, records, run, shown, statuses, tree
from PIL import Image

from kmquant.analysis.data import sign_of_data
from kmquant.kernels.steps import Steps
from kmquant.model import Picture
from tools import pictures

Y, X = np.mgrid[:192, :192]


def hills(seed):
    return np.array(Image.fromarray(noise(12, 12, seed=seed).astype("f4")).resize((192, 192), 3))


def digits(values, count=3):
    return np.dstack([values.astype(int) >> 8 * place & 255 for place in range(count)][::-1])


def distance_field():
    angle = np.arctan2(Y % 32 - 16, X % 32 - 16)
    radius = np.hypot(Y % 32 - 16, X % 32 - 16)
    return np.dstack([128 + 24 * (9 + np.sin(angle + turn) - radius) for turn in (0, 2, 4)])


def diagonal_ridges():
    slope = np.sin((X + Y) / 5) * hills(0) / 200
    vectors = np.dstack([slope, slope, np.ones_like(slope)])
    return 127.5 + 127.5 * vectors / np.linalg.norm(vectors, axis=2)[..., None]


DATA = {
    "elevation": digits(100_000 + hills(0) * 10),
    "depth in four channels": digits(hills(1).clip(1, 254) * 2.0**24 + X * 999, 4),
    "materials": np.dstack([hills(seed) / 8 + 100 for seed in range(3)]),
    "ids on black": (noise(32, 32, 3) * (noise(32, 32, 1, seed=1) > 150)).repeat(6, 0).repeat(6, 1),
    "look-up table": np.dstack([X % 32 * 8, Y % 32 * 8, (X // 32 + Y // 32 * 6) * 7]),
    "graded look-up table": 255
    * (np.dstack([X % 32, Y % 32, X // 32 + Y // 32 * 6]) / 35 @ (np.eye(3) * 0.4 + 0.2))
    ** (0.8, 1, 1.2),
    "distance field": distance_field(),
    "normal map": diagonal_ridges(),
}


@pytest.mark.parametrize("options", [[], ["--quality", 10], ["--min-quality", 0]])
def test_data_keeps_its_samples_and_the_report_says_why(options):
    before = {}
    for name, values in DATA.items():
        path = put(f"in/{name}.png", values.clip(0, 255).astype("u1"), compress_level=0)
        before[str(path)] = shown(path, "RGBA")
    for record in records("compress", "in", "--in-place", *options):
        assert np.array_equal(shown(record["input"], "RGBA"), before[record["input"]])
        assert "may be data" in record["note"], record["input"]


def test_k_overrides_the_guess():
    put("a.png", DATA["elevation"].astype("u1"))
    assert records("compress", "a.png", "--in-place", "-k", 16)[0]["k"] == 16


@pytest.mark.parametrize("name", ["photo", "portrait", "chart", "text", "shadow"])
def test_pictures_are_recognized(name):
    assert sign_of_data([Picture(getattr(pictures, name)()[None])]) is None


def test_the_kernel_sums_steps_as_numpy_does(each_path):
    pixels = np.concatenate(
        [noise(9, 7, 4).repeat(3, 1), distance_field()[:9, :40, [0, 1, 2, 0]]], 1
    )
    pixels, expected = pixels.clip(0, 255).astype("u1"), np.zeros(5)
    for lines in (pixels.astype(float), pixels.swapaxes(0, 1).astype(float)):
        a, b, c, d = (lines[:, n : lines.shape[1] - 3 + n] for n in range(4))
        last, step, following = (b - a)[..., :3], (c - b)[..., :3], (d - c)[..., :3]
        squared = np.square(step).sum(2)
        opacity = np.minimum(b, c)[..., 3] / 255 * (squared > 0)
        length = np.minimum(np.sqrt(squared), 64) * opacity
        free = ((np.minimum(b, d) > 0) & (np.maximum(b, d) < 255))[..., :3] * opacity[..., None]
        both = abs(step + following)
        expected += [
            length.sum(),
            (length * step.sum(2) ** 2 / np.maximum(3 * squared, 1)).sum(),
            (length * ~(last.any(2) | following.any(2))).sum(),
            (levels := free * np.minimum(abs(step) + abs(following), 32)).sum(),
            (levels * (both >= 8) * (8 * (abs(step - following) - 1) <= both)).sum(),
        ]
    steps = Steps(64, 8)
    steps.add(pixels, 1)
    found = steps.length, steps.in_light, steps.lone, steps.climb, steps.on_ramps
    assert expected.all() and np.allclose(found, expected)


CHECKED = [
    "t/__image_snapshots__/a.png",
    "e2e/home.spec.ts-snapshots/a.png",
    "cypress/snapshots/base/a.png",
    "test/goldens/a.png",
    "tests/baseline_images/axes/a.png",
    "node_modules/pkg/a.png",
    "lib/site-packages/pkg/a.png",
    "app/src-tauri/icons/a.png",
]


def test_files_that_programs_check_are_passed_over_however_they_are_reached():
    for name in (*CHECKED, "icons/golden.png"):
        put(name, photo())
    before = tree(".")
    for inputs in (CHECKED, ["."], ["app/src-tauri"], [Path(CHECKED[0]).resolve()]):
        for record in records("compress", *inputs, "--in-place"):
            assert "golden.png" in record["input"] or "--protect" in record["reason"]
    assert [name for name, data in tree(".").items() if data != before[name]] == [
        "icons/golden.png"
    ]
    run("compress", *CHECKED, "--check")


@posix_only
def test_a_link_does_not_get_round_that():
    os.symlink(put(CHECKED[0], photo()), "link.png")
    assert statuses("link.png", "--in-place") == {"link.png": "skipped"}


def test_going_into_such_a_folder_means_it_and_a_setting_replaces_the_list():
    put("goldens/deep/a.png", photo()), put("mine/b.png", photo())
    run("compress", "goldens", "--check", code=3)
    run("compress", "a.png", "--check", cwd="goldens/deep", code=3)
    run("compress", "goldens/deep/a.png", "--check", "--protect", "", code=3)
    put("kmquant.toml", 'protect = ["mine"]')
    found = statuses(".", "--check", code=3)
    assert found == {"goldens/deep/a.png": "would-write", "mine/b.png": "skipped"}


def test_a_file_that_is_never_rewritten_cannot_fail():
    put("favicon.ico", b""), put("a.jpg", b"<html>"), put("b.tif", encoded(photo(), "TIFF")[:99])
    for mode in ("--check", "--in-place"):
        assert set(statuses(".", mode).values()) == {"skipped"}


@pytest.mark.parametrize("name", ["a.jpg", "a.webp"])
def test_strip_takes_the_position_from_formats_that_are_not_rewritten(name):
    exif = Image.Exif()
    exif[274], exif[0x8825] = 6, {18: "12 Private Lane"}
    before = shown(put(name, photo(), exif=exif))
    run("compress", name, "--check")
    run("compress", name, "--check", "--strip", code=3)
    run("compress", name, "--in-place", "--strip")
    assert b"Private" not in Path(name).read_bytes() and np.array_equal(shown(name), before)
    assert dict(Image.open(name).getexif()) == {274: 6}
    run("compress", name, "--check", "--strip", "--no-cache")


def test_metadata_that_cannot_be_stripped_is_not_passed_over_in_silence():
    put("a.png", noise(9, 9).astype("u2") * 99), put("b.tif", photo()), put("c.jpg", photo())
    for _ in range(2):
        warnings = run("compress", ".", "--in-place", "--strip").stderr.decode().splitlines()
        assert ["not stripped" in line for line in warnings] == [True, True]
