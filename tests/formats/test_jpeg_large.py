"""The leaner way to decode a large JPEG."""

import io

import numpy as np
import pytest
from helpers import photo, put
from PIL import Image

from kmquant.formats import reading
from kmquant.settings import Settings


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
