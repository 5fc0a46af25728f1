"""`--transparent`, with and without a palette, and alpha under `--bits`."""

import numpy as np
import pytest
from helpers import photo, put, records, refusal, run, shown, soft_disc
from PIL import Image

from kmquant import UsageError, quantize

KEY = [255, 0, 255]


def sprite():
    """A photo on a magenta ground, with a patch that is nearly magenta."""
    pixels = np.full((48, 48, 3), KEY, np.uint8)
    pixels[8:40, 8:40] = photo(32, 32)
    pixels[12:24, 12:24] = 254, 1, 254
    return pixels


def is_key(pixels):
    return (pixels[..., :3] == KEY).all(axis=-1)


@pytest.mark.parametrize("format", ["png", "gif", "bmp"])
@pytest.mark.parametrize(
    "options",
    ["", "-k 4", "-k 16 --bits 444", "-k 8 --bits 555 --dither diffusion", "--quality 60"],
)
def test_just_the_keyed_pixels_are_transparent_and_have_the_key(format, options):
    source, name = put("a.png", sprite()), f"b.{format}"
    run("compress", source, "--transparent", "magenta", *options.split(), "-o", name)
    with Image.open(name) as image:
        result = np.array(image.convert("RGBA"))
    assert np.array_equal(is_key(result), is_key(sprite()))
    assert np.array_equal(result[..., 3] == 0, is_key(sprite()) & (format != "bmp"))


def test_a_resize_leaves_no_fringe_of_the_key():
    pixels = np.full((40, 40, 3), KEY, np.uint8)
    pixels[9:31, 9:31] = 0, 200, 0
    result = quantize(pixels, transparent="#f0f", resize="27x").to_array()
    assert (result[result[..., 3] > 0][:, :3] == [0, 200, 0]).all() and result[0, 0, 3] == 0


def test_a_picture_with_alpha_of_its_own_gets_the_key_there_too():
    pixels = np.uint8([[[1, 2, 3, 0], [*KEY, 255], [9, 9, 9, 255]]])
    result = quantize(pixels, transparent=KEY).to_array()
    assert result.tolist() == [[[*KEY, 0], [*KEY, 0], [9, 9, 9, 255]]]


@pytest.mark.parametrize("format", ["gif", "png"])
def test_every_frame_is_keyed(format):
    frames = np.stack([np.roll(sprite(), shift, axis=1) for shift in (0, 4)])
    result = quantize(frames, 8, transparent=KEY, bits=444, fps=5, format=format).to_array()
    assert np.array_equal(result[..., 3] == 0, is_key(frames))
    assert np.array_equal(is_key(result), is_key(frames))


def test_a_shared_palette_has_the_key():
    put("in/a.png", sprite()), put("in/b.png", np.full((9, 9, 3), (254, 1, 254), np.uint8))
    options = "--shared-palette -k 8 --bits 444 --transparent f0f --format bmp -o out"
    run("compress", "in", *options.split())
    assert np.array_equal(is_key(shown("out/a.bmp")), is_key(sprite()))
    assert not is_key(shown("out/b.bmp")).any()


@pytest.mark.parametrize(
    ("palette", "which", "has_alpha", "is_keyed"),
    [
        ("#f0f,#000,#fff", "magenta", False, True),
        ("#f0f,#000,#fff", "magenta", True, False),
        ("#f0f,#000,#fff", 0, False, False),
        ("#f0f,#000,#f0f", "magenta", False, False),
    ],
)
def test_with_a_palette_only_a_colour_keys_and_only_an_opaque_source(
    palette, which, has_alpha, is_keyed
):
    pixels = np.uint8([[[*KEY, 255], [0, 0, 0, 0 if has_alpha else 255]]])
    assert (quantize(pixels, palette=palette, transparent=which).indices[0, 0] == 0) == is_keyed


def test_no_given_entry_meets_the_key_on_the_grid():
    result = quantize(sprite(), palette="#f0f,#fe01fe,#000", transparent=KEY, bits=444)
    assert is_key(result.palette).tolist() == [True, False, False]


@pytest.mark.parametrize(
    "options", ["0", "#f0f8", "red --keep red", "red --lossless", "red --keep-original -o b.png"]
)
def test_what_cannot_be_keyed_is_refused(options):
    source = put("a.png", sprite())
    assert "--transparent" in refusal("compress", source, "--transparent", *options.split(), code=2)


def test_an_index_needs_a_palette():
    with pytest.raises(UsageError, match="--palette"):
        quantize(sprite(), transparent=0)


def test_bits_cuts_alpha_at_half_unless_a_given_palette_is_translucent():
    disc = soft_disc()
    alpha = quantize(disc, 16, bits=565).to_array()[..., 3]
    assert np.array_equal(alpha, (disc[..., 3] >= 128) * 255)
    assert 128 in quantize(disc, palette="#888,#88888880", bits=565).to_array()[..., 3]


def test_a_settings_file_needs_no_palette_for_a_colour():
    put("kmquant.toml", 'transparent = "magenta"')
    run("compress", put("a.png", sprite()), "-o", "b.png")
    assert np.array_equal(shown("b.png", "RGBA")[..., 3] == 0, is_key(sprite()))


def test_a_key_that_matches_nothing_is_noted():
    said = run("compress", put("a.png", photo()), "--transparent", "#fe00fe", "-o", "a.bmp").stdout
    assert b"--transparent had no effect" in said


def test_a_key_that_a_background_covers_is_not_called_idle():
    pixels = photo()
    pixels[:20] = 255, 0, 255
    options = "--transparent", "magenta", "--background", "white"
    assert records("compress", put("a.png", pixels), *options)[0]["note"] is None
