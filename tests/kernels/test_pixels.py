"""The plain passes over pixels against NumPy, on every path that this CPU can run."""

import io

import numpy as np
import pytest
from helpers import noise, photo
from PIL import Image

from kmquant.formats import reading
from kmquant.kernels import measure, pixels
from kmquant.kernels.mapping import Mapping
from kmquant.kernels.priced import CopySearch, Prices, with_copies
from kmquant.model import pack
from kmquant.settings import Settings

pytestmark = pytest.mark.usefixtures("each_path")


def runs_and_noise(count):
    return np.append(noise(9).repeat(21), noise(200, seed=1))[:count]


@pytest.mark.parametrize("count", [1, 8, 23, 389])
def test_bytes_are_renumbered_and_counted(count):
    values, table = runs_and_noise(count), noise(256, seed=2)
    assert np.array_equal(measure.count_bytes(values), np.bincount(values, minlength=256))
    assert np.array_equal(pixels.renumber(values, table), expected := table[values])
    assert pixels.renumber(values, table, in_place=True) is values
    assert np.array_equal(values, expected)


@pytest.mark.parametrize("count", [1, 8, 9, 389])
@pytest.mark.parametrize("least_alpha", [0, 255])
def test_colours_are_looked_up(count, least_alpha):
    indices, colors = runs_and_noise(count)[None], noise(256, 4)
    colors[:, 3] |= least_alpha
    expected = colors[indices][..., : 3 if least_alpha else 4]
    assert np.array_equal(pixels.looked_up(indices, colors), expected)


def test_transparent_pixels_are_counted():
    keys = noise(300, 300, 4, top=2).view("<u4")[..., 0]
    assert pixels.count_clear(keys, 0x101) == ((keys < 1 << 24).sum(), (keys == 0x101).sum())


@pytest.mark.parametrize("channels", [3, 4])
def test_each_run_is_recoloured_once(channels):
    source, seen = noise(3, 100, channels).repeat(7, axis=1), []
    source[..., 3:] = noise(3, 700, 1)
    result = pixels.recolored(source, lambda colors: seen.append(len(colors)) or ~colors)
    assert np.array_equal(result, np.dstack([~source[..., :3], source[..., 3:]]))
    assert 300 <= seen[0] <= 302


def test_a_short_table_is_refused():
    with pytest.raises(ValueError, match="every byte"):
        pixels.renumber(noise(8), noise(255))


@pytest.mark.parametrize("place", [0, 255, 256, 23 * 31 - 1])
def test_alpha_goes_only_if_every_pixel_is_opaque(place):
    rgb = noise(23, 31, 3)
    rgba = np.dstack([rgb, np.full((23, 31), 255, np.uint8)])
    assert np.array_equal(pixels.without_idle_alpha(rgba), rgb)
    assert np.array_equal(pixels.packed_in_place(rgba.copy()), rgb)
    rgba.reshape(-1, 4)[place, 3] = 254
    assert pixels.without_idle_alpha(rgba) is rgba
    with pytest.raises(ValueError, match="not opaque"):
        pixels.packed_in_place(rgba)


@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize("step", [1, 3])
def test_flat_squares_match_numpy(channels, step):
    frame = (noise(9, 11, channels, top=2) * np.uint8(255)).repeat(4, 0).repeat(5, 1)
    keys = pack(frame)
    corner = keys[:-2:step, :-2:step]
    others = [keys[y:, x:][::step, ::step] for y, x in [(0, 2), (1, 1), (2, 0), (2, 2)]]
    height, width = corner.shape
    is_flat = np.all([other[:height, :width] == corner for other in others], axis=0)
    found, seen = pixels.flat_squares(frame, step)
    assert found.tolist() == corner[is_flat & (corner != 0)].tolist()
    assert seen == corner.size


@pytest.mark.parametrize("opaque_rows", [0, 10, 20])
def test_squared_error_matches_numpy(opaque_rows):
    rgba, colors, indices = noise(20, 67, 4), noise(32, 4, seed=1), noise(20, 67, top=32, seed=2)
    rgba[:opaque_rows, :, 3], colors[:16, 3] = 255, 255
    indices[:opaque_rows] %= 16
    rgba[-1, -1], colors[indices[-1, -1]] = 0, 255  # the largest error that there is

    def premultiplied(values):
        return np.dstack([values[..., :3], np.full(values.shape[:2], 255)]) * values[..., 3:]

    expected = np.square(premultiplied(rgba) - premultiplied(colors[indices])).sum()
    assert measure.squared_error(rgba, indices, colors) == expected


def test_probes_come_in_fours():
    unused = noise(4, 4)
    with pytest.raises(ValueError, match="fours"):
        with_copies(Mapping, unused, unused, None, Prices(), CopySearch(probes=6), unused, unused)


def test_a_large_jpeg_is_decoded_into_one_array(monkeypatch):
    Image.fromarray(np.tile(photo(), (4, 4, 1))).save(file := io.BytesIO(), "JPEG", quality=20)
    expected = np.asarray(Image.open(file))
    data, header = reading.load(io.BytesIO(file.getvalue()), Settings())
    monkeypatch.setattr("kmquant.formats.jpeg.read._OPENCV_PIXELS", 0)
    frombuffer, buffers = Image.frombuffer, []

    def noting(mode, size, buffer, *rest):
        buffers.append(buffer)
        return frombuffer(mode, size, buffer, *rest)

    monkeypatch.setattr(Image, "frombuffer", noting)
    decoded = reading.decode(data, header).frames[0]
    assert np.array_equal(decoded, expected)
    assert np.shares_memory(decoded, buffers[0])
