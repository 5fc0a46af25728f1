"""Indexed BMP, as panels and pixel-art tools take it."""

import io
import struct

import numpy as np
import pytest
from helpers import noise, photo, put, read, run, shown
from PIL import Image

from kmquant import quantize
from kmquant.formats.bmp import write
from kmquant.formats.palette_files.read import read_palette
from kmquant.model import IndexedImage


@pytest.mark.parametrize(("count", "depth"), [(1, 1), (2, 1), (3, 4), (16, 4), (17, 8), (256, 8)])
@pytest.mark.parametrize("width", [1, 7, 33])
def test_indices_and_colours_are_kept_at_the_least_depth(count, depth, width):
    colors = np.column_stack([noise(count, 3), np.full(count, 255, np.uint8)])
    colors[0, 3], colors[-1, :3] = 0, 0  # a transparent entry, and one that looks like padding
    indices = noise(1, 5, width, top=count)
    data = write(IndexedImage(indices, colors), None)
    assert struct.unpack_from("<I22xH", data, 2) == (len(data), depth)
    assert np.array_equal(np.array(Image.open(io.BytesIO(data))), indices[0])
    assert np.array_equal(shown(data), colors[indices[0], :3])
    assert np.array_equal(read(data).frames, colors[indices, :3])
    assert read_palette(str(put("a.bmp", data))) == tuple((*c[:3], 255) for c in colors.tolist())


def test_the_command_writes_it_with_the_resolution():
    run("compress", put("a.png", photo(), dpi=(300, 150)), "-k", 16, "-o", "a.bmp")
    assert np.array_equal(shown("a.bmp"), quantize("a.png", 16, format="bmp").to_array())
    assert Image.open("a.bmp").info["dpi"] == pytest.approx((300, 150), abs=0.1)


def test_the_report_says_what_became_of_transparency():
    sprite = np.uint8([[(0, 0, 0, 0), (0, 0, 0, 255), (0, 0, 0, 128)]])
    plain = quantize(sprite, format="bmp")
    assert shown(plain.to_bytes())[0, :, 0].tolist() == [255, 0, 127]
    keyed = quantize(sprite, format="bmp", palette=["#000", "#ff00ff00"])
    assert shown(keyed.to_bytes())[0].tolist() == [[255, 0, 255], [0, 0, 0], [0, 0, 0]]
    assert all("no alpha" in image.report["note"] for image in (plain, keyed))
