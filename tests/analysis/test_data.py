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


def diagonal_ridges(tilt=0):
    slope = np.sin((X + Y) / 5) * hills(0) / 200
    vectors = np.dstack([slope + tilt, slope, np.ones_like(slope)])
    return 127.5 + 127.5 * vectors / np.linalg.norm(vectors, axis=2)[..., None]


def small_field():
    """Its corners take most of the room, and its channels lie two pixels apart."""
    shifts = (0, 0), (2, 0), (0, 2)
    radii = [np.hypot((Y + down) % 10 - 4.6, (X + across) % 10 - 4.3) for down, across in shifts]
    return np.dstack([128 + 60 * (2.6 - radius) for radius in radii])


def dim_table():
    y, x = np.mgrid[:512, :512]
    colors = np.dstack([x % 64, y % 64, y // 64 * 8 + x // 64]) / 63
    return (0.2 * colors + 0.8 * colors @ [[0.3], [0.59], [0.11]]) * (100, 140, 200)


def outlined_ids():
    """Ragged patches that are numbered R + 256 G, with white lines between them."""
    ids = (Y + hills(0) / 30) // 10 * 30 + (X + hills(1) / 30) // 10
    is_edge = (ids != np.roll(ids, 1, 0)) | (ids != np.roll(ids, 1, 1))
    return np.where(is_edge[..., None], 255, digits(ids)[..., ::-1])


def depth():
    return Y / 3 + X / 9 + 60 * (hills(2) > 128)


def slow_materials():
    """Bands of one level down its rows, so that each pixel has the colour of the last."""
    return np.dstack([hills(seed)[:, :1] / 4 + 100 + 0 * X for seed in range(3)])


def dome():
    across, down = (X - 96) / 42, (Y - 96) / 42
    return 127.5 + 127.5 * np.dstack([across, down, np.sqrt((1 - across**2 - down**2).clip(0))])


def cut_out(colors, radius, softness):
    """A disc of these colours on transparent black."""
    alpha = np.clip((radius - np.hypot(X - 96, Y - 96)) / max(softness, 1e-9), 0, 1) * 255
    return np.dstack([colors, alpha]) * (alpha >= 1)[..., None]


DATA = {
    "outlined ids": outlined_ids(),
    "a few ids": (Y // 30 * 9 + X // 70 * 60)[..., None] + (0, 9, 30),
    "materials that share some grain": noise(192, 192, 3) / 8 + noise(192, 192, 1, seed=1) / 20,
    "grey depth beside a wider photo": np.hstack([photo(200, 192), np.dstack([depth()] * 3)]),
    "packed depth below a photo": np.vstack([photo(192, 192), digits(depth() * 9)]),
    "depth in a photo's alpha": np.dstack([photo(192, 192), 50 + depth()]),
    "exponents in alpha": np.dstack([photo(192, 192), 126 + hills(0) // 90]),
    "a program in alpha's low bits": np.dstack(
        [photo(192, 192), 252 + noise(192, 192, top=4) * (Y < 20)]
    ),
    "a message in alpha's last bit": np.dstack(
        [photo(192, 192), 255 - noise(192, 192, top=2) * (Y < 20)]
    ),
    "exponents, and black": np.dstack([photo(192, 192), 126 + hills(0) // 90])
    * (Y < 150)[..., None],
    "two bits of flags in alpha": np.dstack([photo(192, 192), noise(192, 192, top=4)]),
    "gloss along the top": np.dstack([photo(192, 192), np.where(Y < 40, 30 + hills(0) / 2, 255)]),
    "a very short program": np.dstack([photo(192, 192), 252 + X % 4 * (Y == 0)]),
    "a flag in alpha": np.dstack([photo(192, 192), 255 - 127 * (hills(0) > 170)]),
    "ids in four bytes": np.dstack([digits(Y * 192 + X), 0 * X]),
    "elevation": digits(100_000 + hills(0) * 10),
    "depth in four channels": digits(hills(1).clip(1, 254) * 2.0**24 + X * 999, 4),
    "materials": np.dstack([hills(seed) / 8 + 100 for seed in range(3)]),
    "ids on black": (noise(32, 32, 3) * (noise(32, 32, 1, seed=1) > 150)).repeat(6, 0).repeat(6, 1),
    "look-up table": np.dstack([X % 32 * 8, Y % 32 * 8, (X // 32 + Y // 32 * 6) * 7]),
    "graded look-up table": 255
    * (np.dstack([X % 32, Y % 32, X // 32 + Y // 32 * 6]) / 35 @ (np.eye(3) * 0.4 + 0.2))
    ** (0.8, 1, 1.2),
    "distance field": distance_field(),
    "small distance field": small_field(),
    "distance field in alpha": np.dstack([np.full((192, 192, 3), 255), distance_field()[..., 0]]),
    "dim look-up table": dim_table(),
    "occlusion and roughness, with no metal": photo(192, 192)[..., [1, 1, 1]] * (0.5, 0.6, 0),
    "normal map": diagonal_ridges(),
    "a sprite's normal map": cut_out(dome(), 40, softness=1),
    "a normal map that slopes to one side": diagonal_ridges(tilt=1.5),
    "one strong channel and two faint ones": np.dstack([hills(0), hills(1) / 5, hills(2) / 5]),
    "a sprite's flow map": cut_out(np.dstack([hills(0) / 3 + 80, hills(1) / 3 + 80, 0 * X]), 80, 1),
    "ids with a soft outline": cut_out(noise(16, 16, 3).repeat(12, 0).repeat(12, 1), 80, 1),
    "slow materials with a hard outline": cut_out(slow_materials(), 80, softness=0),
    "ids with a hard outline": cut_out(np.dstack([X // 24 * 30, Y // 24 * 30, 0 * X]), 80, 0),
    "rough materials with a soft outline": cut_out(noise(192, 192, 3) / 4, 80, softness=1),
    "materials that go on under a soft outline": np.dstack(
        [slow_materials(), cut_out(dome(), 80, softness=1)[..., 3]]
    ),
}


@pytest.mark.parametrize("name", DATA)
def test_each_kind_of_data_has_a_sign(name):
    assert sign_of_data([Picture(DATA[name].clip(0, 255).astype("u1")[None])])


@pytest.mark.parametrize("options", [[], ["--quality", 10], ["--min-quality", 0]])
def test_data_keeps_its_samples_and_the_report_says_why(options):
    before = {}
    for name, values in DATA.items():
        path = put(f"in/{name}.png", values.clip(0, 255).astype("u1"), compress_level=0)
        before[str(path)] = shown(path, "RGBA")
    for record in records("compress", "in", "--in-place", *options):
        assert np.array_equal(shown(record["input"], "RGBA"), before[record["input"]])
        assert "may be data" in record["note"], record["input"]


def test_a_normal_map_is_known_by_its_directions_alone():
    slope = photo(192, 192)[..., 1] / 255 - 0.4
    vectors = np.dstack([slope, slope, np.ones_like(slope)])
    colors = 127.5 + 127.5 * vectors / np.linalg.norm(vectors, axis=2)[..., None]
    assert "normal map" in sign_of_data([Picture(colors.astype("u1")[None])])


def test_so_is_one_that_slopes_to_one_side():
    assert "normal map" in sign_of_data([Picture(diagonal_ridges(tilt=1.5).astype("u1")[None])])


def test_so_is_that_of_a_sprite_whatever_surrounds_it():
    sprite = DATA["a sprite's normal map"].astype("u1")
    sprite[sprite[..., 3] == 0, :3] = noise((sprite[..., 3] == 0).sum(), 3)
    assert "normal map" in sign_of_data([Picture(sprite[None])])


def test_k_overrides_the_guess():
    put("a.png", DATA["elevation"].astype("u1"))
    assert records("compress", "a.png", "--in-place", "-k", 16)[0]["k"] == 16


@pytest.mark.parametrize("name", ["materials that share some grain", "grey"])
def test_files_that_are_said_to_be_pictures_are_reduced_but_keep_the_floor(name):
    pixels = DATA[name].astype("u1") if name in DATA else photo(300, 200)[..., [1, 1, 1]]
    put("a.png", pixels, compress_level=0)
    assert records("compress", "a.png", "--check", "--quality", 80, code=3)[0]["lossless"]
    put("kmquant.toml", "pictures = true")
    (record,) = records("compress", "a.png", "--in-place", "--quality", 80)
    assert not record["lossless"] and record["quality"] >= 80
    assert statuses("a.png", "--check", "--quality", 80, "--no-cache") == {"a.png": "unchanged"}


@pytest.mark.parametrize("name", ["photo", "portrait", "chart", "text", "shadow"])
def test_pictures_are_recognized(name):
    assert sign_of_data([Picture(getattr(pictures, name)()[None])]) is None


def beside_photo(half):
    return np.hstack([photo(192, 192), np.broadcast_to(half, (192, 192, 3))])


def teal_logo():
    """Soft shapes in shades of one colour, which has no red in it."""
    shade = 0.6 + Y / 500 + 0.1 * np.clip(np.hypot(X - 96, Y - 96) - 40, 0, 1)
    return cut_out(shade[..., None] * (0, 200, 180), 85, softness=1)


def sky():
    """Its colours happen to be vectors of about unit length."""
    angle = 0.5 + Y / 500 + hills(0) / 3000
    blues = np.dstack([-np.sin(angle), 0.4 * angle - 0.2, np.cos(angle)]) * 127.5 + 127.5
    return blues + noise(192, 192, 1, top=4) + 4


def deep_shadow():
    """Its alpha climbs in straight slopes, but of every steepness."""
    depth = np.clip(96 - np.hypot(X - 96, Y - 96), 0, 50) / 50
    return np.dstack([0 * X, 0 * X, 0 * X, 254 * depth**3])


NEARLY_DATA = {
    "a teal logo": teal_logo(),
    "a sky": sky(),
    "a deep shadow": deep_shadow(),
    "a photo in red light": photo(192, 192)[..., 1:2] * (1, 0.06, 0.04),
    "a lavender page with white cards": np.where(
        np.clip(np.sin(X / 9) * np.sin(Y / 9) - 0.7, 0, 1)[..., None] > 0, 255, (124, 124, 240)
    )
    - noise(192, 192, 1, top=4),
    "an undithered GIF": np.array(Image.fromarray(photo(600, 400)).quantize(64).convert("RGB")),
    "plain panels beside a photo": beside_photo((Y // 32 * 40)[..., None]),
    "a small red mark beside a photo": beside_photo(np.dstack([(X == Y) * 9, 0 * X, 0 * X])),
    "an evenly translucent photo": np.dstack([photo(192, 192), 0 * X + 128]),
    "a photo with a faded edge": np.dstack([photo(192, 192), 255 - (X - 150).clip(0)]),
    "a photo with a small hole": np.dstack([photo(192, 192), 255 * (np.hypot(X - 96, Y - 96) > 9)]),
    "a window with a faint outline": np.dstack([photo(192, 192), 255 - 9 * (X * Y == 0)]),
    "a logo with a seam": np.dstack(
        [photo(192, 192), 255 - 90 * (abs(np.hypot(X - 96, Y - 96) - 80) < 0.8)]
    ),
    "a translucent cut-out": np.dstack([photo(192, 192), (X > 20) * (100 + Y // 4)]),
}


@pytest.mark.parametrize("name", NEARLY_DATA)
def test_so_are_pictures_that_have_something_of_data(name):
    assert sign_of_data([Picture(NEARLY_DATA[name].astype("u1")[None])]) is None


@pytest.mark.parametrize("stride", [1, 2])
def test_the_kernel_sums_steps_as_numpy_does(each_path, stride):
    pixels = np.concatenate(
        [noise(10, 7, 4).repeat(6, 1), distance_field()[:10, :40, [0, 1, 2, 0]]], 1
    )
    pixels, expected = pixels.clip(0, 255).astype("u1"), np.zeros(17)
    window = slice(1, None), slice(3, -2)
    for rows in (pixels[window], pixels[window].swapaxes(0, 1)):
        lines = rows[:, : rows.shape[1] // stride * stride : stride].astype(float)
        a, b, c, d = (lines[:, n : lines.shape[1] - 3 + n] for n in range(4))
        last, step, following = b - a, c - b, d - c
        squared = np.square(step[..., :3]).sum(2)
        opacity = np.minimum(b, c)[..., 3] / 255 * (squared > 0)
        length = np.minimum(np.sqrt(squared), 64) * opacity
        weights = np.dstack([opacity, opacity, opacity, step[..., 3] != 0])
        free = ((np.minimum(b, d) > 0) & (np.maximum(b, d) < 255)) * weights
        both = abs(step + following)
        expected += [
            length.sum(),
            (length * step[..., :3].sum(2) ** 2 / np.maximum(3 * squared, 1)).sum(),
            *np.einsum("yx,yxc,yxd", length / squared.clip(1), step[..., :3], step[..., :3]).flat,
            (length * ~(last[..., :3].any(2) | following[..., :3].any(2))).sum(),
            (levels := free * np.minimum(abs(step) + abs(following), 32)).sum(),
            (levels * (both >= 8) * (8 * (abs(step - following) - 1) <= both)).sum(),
            *(weights * (step != 0)).sum(axis=(0, 1))[:3],
        ]
    steps = Steps(64, 8)
    steps.add(pixels, window, stride, 1)
    colors = steps.length, steps.in_light, *np.ravel(steps.products)
    found = *colors, steps.lone, steps.climb, steps.on_ramps, *steps.moves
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
