"""Each kernel against a plain reference, on every path that this CPU can run."""

import struct
import zlib

import numpy as np
import pytest
import references
from helpers import chunk, noise, photo, read, shown, soft_disc
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import kmquant
from kmquant.analysis.histogram import _mask, histogram
from kmquant.clustering.points import Points
from kmquant.color.space import _CONES, _XYZ, RGB, SRGB_TO_LINEAR, perceptual, poster
from kmquant.dither import plain, priced
from kmquant.dither.mapping import mapping
from kmquant.formats.png.chunks import SIGNATURE
from kmquant.kernels import measure
from kmquant.kernels import priced as priced_kernels
from kmquant.kernels.histogram import Weights
from kmquant.kernels.lzw import lzw_encode
from kmquant.kernels.mapping import Feedback
from kmquant.metrics.ssimulacra2 import score as ssimulacra2
from kmquant.model import pack, unpack
from kmquant.palette.entries import Palette

PERCEPTUAL = perceptual()
pytestmark = pytest.mark.usefixtures("each_path")
with_fixture = settings(
    suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=20
)


def mapped(pixels, k):
    """A mapping to k opaque colours, and the pixels as its points."""
    colors = unpack(np.unique(pack(kmquant.quantize(pixels, k, tune="mse").palette)))
    table = mapping(Palette(colors, np.zeros(0, np.uint32)), RGB)
    return table, RGB.points(unpack(pack(pixels).ravel())).reshape(*pixels.shape[:2], 4)


@with_fixture
@given(st.integers(1, 200), st.integers(2, 320), st.sampled_from([3, 4, 5]), st.integers(0, 99))
def test_assign_matches_numpy_ties_included(count, k, dims, seed):
    coordinates = np.sort(noise(count, dims, top=40, seed=seed), axis=0).astype(float)
    centres = noise(k, dims, top=40, seed=seed + 1).astype(float)
    weights = noise(count, seed=seed) + 1.0
    found = Points(coordinates, weights, in_order=True).assign(centres, removal=True)
    distances = np.square(coordinates[:, None] - centres).sum(axis=2)
    labels = distances.argmin(axis=1)
    best, second = np.sort(distances, axis=1)[:, :2].T
    assert np.array_equal(found.labels, labels) and np.array_equal(found.distances, best)
    assert np.array_equal(
        Points(coordinates, weights, in_order=True).assign(centres).labels, labels
    )
    assert np.array_equal(found.errors, np.bincount(labels, weights * best, k))
    assert np.array_equal(found.removal_costs, np.bincount(labels, weights * (second - best), k))


@pytest.mark.parametrize("limit", [100, 1000, 10_000])
def test_histogram_bins_hold_exact_sums(limit):
    pixels, tiles = soft_disc(), noise(16, 16) | 1
    visibility, by_visibility = noise(64, 64, top=10) * noise(64, 64, top=2), noise(10, seed=3) | 1
    bins = histogram(pixels, Weights(tiles, visibility, by_visibility, in_run=77), limit)
    weights = np.where(visibility, by_visibility[visibility], tiles.repeat(4, 0).repeat(4, 1))
    for row, keys in zip(weights, pack(pixels), strict=True):
        runs = np.cumsum(np.diff(keys, prepend=keys[0]) != 0)
        row[np.bincount(runs)[runs] >= 8] = 77
    expected, most = {}, {}
    columns = pixels.reshape(-1, 4).tolist(), weights.ravel().tolist(), visibility.ravel().tolist()
    for (r, g, b, a), weight, alike in zip(*columns, strict=True):
        key = (r | g << 8 | b << 16 | a << 24) & _mask(bins.level) if a else 0
        key |= 255 << 24 if a == 255 else 1 << 24 if a and not key >> 24 else 0
        expected[key] = expected.get(key, 0) + np.array(
            [1, weight, *(weight * a * v for v in (r, g, b, 1)), alike % 4 == 3]
        )
        before = most.get(key, 0)
        most[key] = max(before, alike) // 4 * 4 + max(before % 4, alike % 4)
    assert len(bins.keys) == len(expected) <= limit
    assert np.array_equal(bins.sums, [[*expected[key], most[key]] for key in bins.keys.tolist()])


def test_texture():
    pixels = photo(37, 22)
    luma = np.pad(pixels.astype(int) @ [1, 2, 1], 1, "edge")
    grain = np.minimum(abs(np.diff(luma[1:-1], 2, axis=1)), abs(np.diff(luma[:, 1:-1], 2, axis=0)))
    expected = np.pad(grain, ((0, 2), (0, 3))).reshape(6, 4, 10, 4).sum(axis=(1, 3))
    assert np.array_equal(measure.texture(pixels), expected)


@pytest.mark.parametrize("channels", [3, 4])
def test_squared_error_and_counts(channels):
    pixels, indices, colors = noise(9, 7, channels), noise(9, 7, top=5), noise(5, 4, seed=1)
    colors[:, 3] |= 255 * (channels == 3)

    def premultiplied(values):
        alpha = values[..., 3:].astype(int) if values.shape[-1] == 4 else np.full((9, 7, 1), 255)
        return np.dstack([values[..., :3] * alpha, alpha * 255])

    expected = np.square(premultiplied(pixels) - premultiplied(colors[indices])).sum()
    assert measure.squared_error(pixels, indices, colors) == expected
    assert np.array_equal(measure.count_bytes(indices), np.bincount(indices.ravel(), minlength=256))


def test_perceptual_space_and_its_inverse():
    colors = noise(700, 4) | np.uint8([0, 0, 0, 1])
    opponents, grey = PERCEPTUAL.opponents, PERCEPTUAL.grey
    axes = np.cbrt(SRGB_TO_LINEAR[colors[:, :3]] @ _CONES.T + PERCEPTUAL.bias) @ opponents.T - grey
    expected = np.column_stack([axes, np.full(700, 127.5)]) * (colors[:, 3:] / 255)
    assert np.allclose(PERCEPTUAL.points(colors), expected, atol=2e-3)
    for space in (RGB, PERCEPTUAL):
        assert np.array_equal(space.colors(space.points(colors)), colors)


def test_a_posters_space_and_its_inverse():
    space, colors = poster(0.8), noise(700, 4) | np.uint8([0, 0, 0, 1])
    axes = np.cbrt(SRGB_TO_LINEAR[colors[:, :3]] @ _XYZ.T + space.bias) @ space.opponents.T
    axes[:, 1:] /= np.sqrt(1 + space.crowding * np.hypot(*axes[:, 1:].T))[:, None]
    expected = np.column_stack([axes - space.grey, np.full(700, 127.5)]) * (colors[:, 3:] / 255)
    assert np.allclose(space.points(colors), expected, atol=2e-3)
    assert np.array_equal(space.colors(space.points(colors)), colors)


@pytest.mark.parametrize("k", [1, 7, 256])
def test_nearest(k):
    pixels = photo(301, 9)
    table, points = mapped(pixels, k)
    expected = np.square(points[:, :, None] - table.points).sum(axis=3).argmin(axis=2)
    assert np.array_equal(table.nearest(pixels), expected)


each_feedback = pytest.mark.parametrize(
    "rules",
    [((30,) * 4, (0,) * 4), ((100, 20, 40, 100), (0, 3, 2, 0))],
)


@each_feedback
def test_diffusion(rules):
    pixels = photo(270, 4)
    table, points = mapped(pixels, 6)
    expected = references.diffuse(points, table.points, 0.9, *np.array(rules))
    assert np.array_equal(table.diffused(pixels, 0.9, Feedback(*rules)), expected)


@each_feedback
def test_ordered_dither(rules):
    pixels, rank, pattern = photo(20, 10), np.uint8([3, 0, 4, 1, 2]), plain._bayer()
    table, points = mapped(pixels, 5)
    expected = references.ordered(points, table.points, rank, pattern, *np.array(rules))
    assert np.array_equal(table.ordered(pixels, 1, Feedback(*rules), rank, pattern), expected)


SPREAD = (0.5, 0.125, 0.25, 0.125)


def even_prices(price):
    strength = ((0.75,) * 4,) * 256
    return priced_kernels.Prices((price,) * 256, strength, SPREAD, 1e9, literal_bits=4, per_cell=4)


def test_dither_with_copies():
    pixels = photo(40, 12)
    table, points = mapped(pixels, 12)
    search = priced_kernels.CopySearch(
        copy_bits=5, slack=1e9, fourth_share=0.5, hope_bits=4, repricing=4096, followed=4
    )
    similar, levels = (priced.neighbours(table.points), np.zeros(12, np.uint8)), noise(3, 10)
    result = priced_kernels.with_copies(
        table, pixels, levels, None, even_prices(300), search, *similar
    )
    assert np.array_equal(
        result, references.with_copies(points, table.points, 300, 0.75, SPREAD, 4, 5)
    )


def test_quick_dither():
    pixels = photo(150, 10)
    table, points = mapped(pixels, 12)
    result = priced_kernels.quick(table, pixels, noise(3, 38), even_prices(30))
    assert np.array_equal(result, references.quick(points, table.points, 120, 0.75, SPREAD))


@pytest.mark.parametrize("color_type", [2, 6])
@pytest.mark.parametrize("width", [1, 37])
def test_unfiltering_agrees_with_pillow(color_type, width):
    lines = noise(60, 1 + width * (3 if color_type == 2 else 4)) & 0xC3  # with ties for Paeth
    lines[:, 0] = noise(60, top=5)

    def png(lines):
        header = chunk(b"IHDR", struct.pack(">II5B", width, 60, 8, color_type, 0, 0, 0))
        return SIGNATURE + header + chunk(b"IDAT", zlib.compress(lines)) + chunk(b"IEND", b"")

    assert np.array_equal(
        read(png(lines)).frames[0], shown(png(lines), "RGB" if color_type == 2 else "RGBA")
    )
    for bad in (lines[:-1], lines + 5):
        with pytest.raises(kmquant.KmquantError, match="damaged"):
            read(png(bad))


@pytest.mark.parametrize("size", [(301, 260), (115, 170)])
def test_score(size):
    original = photo(*size)
    result = kmquant.quantize(original, 32).to_array()
    assert ssimulacra2(original, result) == pytest.approx(
        references.ssimulacra2(original, result), abs=0.1
    )
    assert ssimulacra2(original, original) == 100


def lzw_decode(data, depth):
    bits, out, table, previous = (
        np.unpackbits(np.frombuffer(data, np.uint8), bitorder="little"),
        [],
        [],
        None,
    )
    at, width = 0, depth + 1
    while (code := int(bits[at : at + width] @ (1 << np.arange(width)))) != (1 << depth) + 1:
        at += width
        if code == 1 << depth:
            table, previous = [[n] for n in range((1 << depth) + 2)], None
        else:
            entry = table[code] if code < len(table) else [*previous, previous[0]]
            table += [[*previous, entry[0]]] if previous else []
            out, previous = out.__iadd__(entry), entry
        width = min(len(table).bit_length(), 12)
    return out


@with_fixture
@given(st.integers(1, 9000), st.integers(2, 8))
def test_lzw(count, depth):
    indices = noise(count, top=1 << depth)
    assert lzw_decode(lzw_encode(indices, depth), depth) == indices.tolist()


def test_a_tie_in_single_precision_is_settled_in_double(each_path):
    centres = noise(64, 3) + 0.0
    centres[1] = centres[0] + [1, 0, 0]
    points = np.repeat(centres[:2].mean(axis=0)[None], 64, axis=0)
    points[:, 0] += np.linspace(-1e-9, 1e-9, 64)
    assert Points(points, np.ones(64)).assign(centres).labels.tolist() == [0] * 32 + [1] * 32


def test_a_sample_of_rows_stands_for_them_all():
    pixels, tiles = noise(8, 12, 3).repeat(12, 0), (noise(8, 3) | 1).repeat(3, 0)
    weights = Weights(tiles, noise(8, 12, top=4).repeat(12, 0), noise(4) | 1)
    whole, sample = (histogram(pixels, weights, 999, step) for step in (1, 3))
    assert np.array_equal(whole.keys, sample.keys) and np.array_equal(whole.sums, sample.sums)
