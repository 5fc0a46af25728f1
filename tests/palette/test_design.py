"""Which colours get an entry."""

import numpy as np
import pytest
from helpers import SAMPLES, noise, photo, put, records, shown, soft_disc, visible
from hypothesis import given
from hypothesis import strategies as st
from inputs import score, wordmark
from PIL import Image, ImageDraw

from kmquant import KmquantError, kmeans, quantize
from kmquant.model import pack
from tools import pictures

TUNES = ["visual", "mse"]


DITHERS = ["auto", "none", "diffusion", "ordered"]


@pytest.mark.parametrize("k", [1, 4, 64])
def test_mse_puts_every_pixel_on_its_nearest_entry_and_beats_plain_lloyd(k):
    pixels = photo()
    image = quantize(pixels, k, tune="mse")
    distances = np.square(pixels[:, :, None].astype(int) - image.palette).sum(axis=3)
    assert len(image.palette) == k
    assert np.square(image.to_array().astype(int) - pixels).sum() == distances.min(axis=2).sum()
    assert image.report["wcss"] == distances.min(axis=2).sum()
    assert image.report["wcss"] <= 1.01 * kmeans(pixels.reshape(-1, 3), k, init="k-means++").wcss


@given(
    st.tuples(st.integers(1, 24), st.integers(1, 24), st.sampled_from([3, 4])),
    st.sampled_from([2, 3, 5, 16, 17, 256]),
    st.sampled_from([2, 5, 256]),
    st.sampled_from(TUNES),
    st.sampled_from(DITHERS),
    st.sampled_from(["split", "random", "k-means++"]),
)
def test_any_image_keeps_its_alpha_extremes_and_is_lossless_if_it_fits(
    shape, k, levels, tune, dither, init
):
    pixels = (noise(*shape, top=levels).astype(int) * 255 // (levels - 1)).astype(np.uint8)
    image = quantize(pixels, k, tune=tune, dither=dither, init=init)
    before, after = (
        visible(np.array(Image.fromarray(a).convert("RGBA"))) for a in (pixels, image.to_array())
    )
    assert len(np.unique(image.indices)) == len(image.palette) <= k
    extreme = np.isin(before[..., 3], (0, 255))
    assert np.array_equal(after[extreme][:, 3], before[extreme][:, 3])
    if len(np.unique(before.reshape(-1, 4), axis=0)) <= k:
        assert np.array_equal(after, before)
        assert image.report["psnr"] is None


def test_a_narrow_gamut_still_gets_all_its_entries():
    assert len(quantize(np.arange(256, dtype=np.uint8)[None], 200, tune="mse").palette) == 200


@pytest.mark.parametrize("k", [16, 256])
def test_soft_edges_stay_soft(k):
    alphas = np.unique(quantize(soft_disc(), k).to_array()[..., 3])
    assert len(alphas) >= (8 if k == 256 else 4)


def test_one_colour_cannot_be_both_transparent_and_opaque():
    with pytest.raises(KmquantError, match="too small"):
        quantize(soft_disc(), 1)


def test_an_opaque_colour_is_not_lost_among_translucent_ones():
    pixels = np.dstack([noise(40, 40, 3, top=30), np.full((40, 40), 255, np.uint8)])
    pixels[:20] += np.uint8([200, 0, 0, 0])
    pixels[:18, :, 3] = 235
    assert quantize(pixels, 4).to_array()[18:20, :, 0].min() > 180


@pytest.mark.parametrize("k", [8, 64])
def test_hidden_colours_and_an_idle_alpha_channel_change_nothing_visible(k):
    disc, opaque = soft_disc(), np.dstack([photo(), np.full((64, 96), 255, np.uint8)])
    for first, second in ((disc, visible(disc)), (opaque, photo())):
        one, other = quantize(first, k), quantize(second, k)
        assert np.array_equal(pack(one.to_array()), pack(other.to_array()))
        assert one.report["wcss"] == other.report["wcss"]


def test_inks_stay_exact_despite_anti_aliasing():
    logo = Image.new("RGB", (512, 256), "white")
    for left, ink in ((10, "#0057b8"), (190, "#ffc72c"), (370, "#d62828")):
        ImageDraw.Draw(logo).ellipse([left, 60, left + 110, 190], fill=ink)
    assert set(quantize(np.array(logo.reduce(4)), 4).report["palette"]) == {
        "#ffffff",
        "#0057b8",
        "#ffc72c",
        "#d62828",
    }


@pytest.mark.parametrize("k", [17, 64, 256])
def test_panels_beside_a_photo_stay_exact_and_unspeckled(k):
    pixels = photo(192, 128)
    pixels[:40, 96:], pixels[40:80, 96:], pixels[80:, 96:] = 255, 252, 249
    assert np.array_equal(quantize(pixels, k).to_array()[:, 96:], pixels[:, 96:])


@pytest.mark.parametrize("accent", [(255, 0, 0), (250, 220, 0)])
def test_a_small_accent_survives(accent):
    y, x = np.mgrid[:256, :256]
    pixels = np.dstack([x // 2 + 80, y // 2 + 80, 250 - x // 2]).astype(np.uint8)
    pixels[100:104, 100:104] = accent
    assert abs(quantize(pixels, 32).to_array()[100:104, 100:104].astype(int) - accent).max() <= 20


@pytest.mark.parametrize("k", [17, 32, 64, 256])
@pytest.mark.parametrize("alpha", [255, 230])
def test_an_accent_on_a_photo_survives(k, alpha):
    pixels = shown(SAMPLES / "coffee.jpg", "RGBA")
    pixels[:20, :, 3] = np.linspace(0, 255, 600)
    pixels[200:203, 300:303] = (0, 255, 0, alpha)
    assert abs(quantize(pixels, k).to_array()[201, 301].astype(int) - pixels[201, 301]).max() <= 40


@pytest.mark.parametrize("k", [8, 16, 32, 59])
@pytest.mark.parametrize("tune", TUNES)
def test_a_thin_ink_on_transparency_keeps_its_opaque_core(k, tune):
    logo = Image.new("RGBA", (800, 400))
    draw = ImageDraw.Draw(logo)
    draw.ellipse([20, 20, 200, 200], fill="#d62828")
    draw.ellipse([20, 210, 200, 390], fill="#14213d")
    for left in range(250, 700, 18):
        draw.line([left, 30, left + 60, 370], fill="#2a9d3f", width=5)
    pixels = np.array(logo.resize((200, 100), Image.Resampling.BOX))
    core = pixels[..., 3] == 255
    assert (
        abs(quantize(pixels, k, tune=tune).to_array()[core].astype(int) - pixels[core]).max() < 20
    )


@pytest.mark.parametrize("dither", DITHERS)
def test_a_given_palette_keeps_its_order_and_its_exact_pixels(dither):
    given, pixels = [(255, 255, 255), (9, 9, 9), (0, 0, 255), (9, 9, 9), (255, 0, 0)], photo()
    pixels[::3, ::5] = (255, 0, 0)
    image = quantize(pixels, palette=given, dither=dither)
    assert image.palette.tolist() == [list(color) for color in given]
    assert (image.indices[::3, ::5] == 4).all()


def test_a_given_palette_gains_one_transparent_entry_at_the_end():
    disc = visible(soft_disc())
    image = quantize(disc, palette="white, black")
    assert image.report["palette"] == ["#ffffff", "#000000", "#00000000"]
    assert np.array_equal(image.indices == 2, disc[..., 3] < 128)
    with pytest.raises(KmquantError, match="no room"):
        quantize(disc, palette=[(n, n, n) for n in range(256)])


@pytest.mark.parametrize("k", [2, 5, 40])
@pytest.mark.parametrize("tune", TUNES)
def test_kept_colours_are_in_the_palette(k, tune):
    palette = quantize(photo(), k, keep=["#00ff00", "white"], tune=tune).report["palette"]
    assert {"#00ff00", "#ffffff"} <= set(palette)
    assert len(palette) == k


@pytest.mark.parametrize(
    "pixels",
    [
        photo(),
        pictures.portrait()[::4, ::4],
        wordmark(),
        pictures.chart(),
        pictures.text(),
        soft_disc(),
        pictures.shadow(),
        pictures.gradient(120, 60),
    ],
    ids=["photo", "portrait", "wordmark", "chart", "text", "disc", "shadow", "gradient"],
)
def test_one_more_colour_is_never_clearly_worse(pixels):
    ratios = [quantize(pixels, k).report["psnr"] for k in range(2, 17)]
    assert (np.maximum.accumulate(ratios) - ratios).max() < 1


@pytest.mark.parametrize("picture", [pictures.chart, pictures.text])
def test_without_k_a_drawing_gets_only_the_colours_that_it_needs(picture):
    (needed,) = records("compress", put("a.png", picture()))
    (asked,) = records("compress", "a.png", "-k", 256, "-o", "all.png")
    assert needed["output"] == "a-k256.png" and needed["k"] < 200 < asked["k"]
    assert needed["output_bytes"] < 0.95 * asked["output_bytes"] and score(picture()) > 90
