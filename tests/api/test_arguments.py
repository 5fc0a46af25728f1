"""What `quantize` makes of float images, and of wrong arguments."""

import inspect

import numpy as np
import pytest
from helpers import photo, soft_disc

from kmquant import UsageError, load, quantize

KEYWORDS = list(inspect.signature(quantize).parameters)[1:]


@pytest.mark.parametrize("kind", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("picture", [photo(), soft_disc(), photo()[..., 0]])
def test_a_float_image_gives_the_result_of_its_levels(kind, picture):
    assert quantize((picture / 255).astype(kind), 8).to_bytes() == quantize(picture, 8).to_bytes()


def test_a_rounding_error_is_forgiven():
    assert quantize(np.array([[-1e-6, 1 + 1e-6]])).to_array()[0, :, 0].tolist() == [0, 255]


@pytest.mark.parametrize("value", [255, 1.05, -0.1, np.nan, np.inf])
def test_floats_outside_0_to_1_are_refused(value):
    with pytest.raises(UsageError, match="within 0 to 1"):
        quantize(np.array([[0.5, value]]))


@pytest.mark.parametrize(
    "image", [None, 3, 0.5, [[1], [2, 3]], {}, np.zeros((0, 3)), np.ones((2, 2), int)]
)
def test_what_is_no_image_is_refused(image):
    with pytest.raises(UsageError):
        quantize(image)


@pytest.mark.parametrize("name", KEYWORDS)
def test_any_wrong_argument_is_a_usage_error(name):
    wrongs = [
        object(),
        -7,
        float("nan"),
        1j,
        [[1], [2, 3]],
        {"?": 1},
        np.ones((2, 7)),
        np.array(-7),
        (None,) * 4,
        b"?",
    ]
    for wrong in wrongs + ["?"] * (name != "palette"):  # which may be a missing file
        with pytest.raises(UsageError):
            quantize(photo(8, 8), **{name: wrong})


def test_a_size_is_not_one_number_and_a_limit_is_not_a_word():
    with pytest.raises(UsageError, match="a width, a height or both"):
        quantize(photo(8, 8), resize=64)
    with pytest.raises(UsageError):
        load(quantize(photo(8, 8)).to_bytes("kmq"), max_pixels="many")


def test_colours_from_0_to_1_are_refused_even_if_whole():
    with pytest.raises(UsageError, match="multiply"):
        quantize(photo(8, 8), palette=[(1.0, 0.0, 0.0), (0.0, 0.0, 0.0)])


@pytest.mark.parametrize(
    "options",
    [
        {"quality": np.float64(70)},
        {"quality": np.int64(70), "k": np.uint8(200)},
        {"k": np.int16(256), "seed": np.uint8(3), "lossless": np.False_},
        {"max_bytes": np.int16(9000), "dither_strength": np.float16(0.5)},
        {"fit": (np.uint8(200), np.uint8(50)), "crop": tuple(np.uint8([90, 60, 2, 2]))},
    ],
    ids=lambda options: ", ".join(options),
)
def test_numpys_numbers_give_the_same_as_pythons(options):
    plain = {name: np.array(value).tolist() for name, value in options.items()}
    assert quantize(photo(), **options).to_bytes() == quantize(photo(), **plain).to_bytes()
