"""The library takes and gives what servers and notebooks hold, and leaves its host alone."""

import dataclasses
import inspect
import io
import os
import subprocess
import sys
import tempfile
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from helpers import ROOT, encoded, photo, put, shown, soft_disc, visible, with_chunks
from PIL import Image, ImageCms

import kmquant.api
from kmquant import KmquantError, UsageError, kmeans, load, quantize
from kmquant.pipeline import still
from kmquant.settings import Settings

JPEG = encoded(photo(), "JPEG")


def test_the_keywords_keep_up_with_the_settings(monkeypatch):
    fields = {field.name: field.default for field in dataclasses.fields(Settings)}
    keywords = inspect.signature(quantize).parameters
    assert set(keywords) - {"image", "format"} == set(fields)
    passed = {}
    monkeypatch.setattr(kmquant.api, "Settings", lambda **given: passed.update(given) or Settings())
    quantize(photo(8, 8))
    assert passed == fields
    manual = (ROOT / "docs" / "library.md").read_text(encoding="utf-8")
    assert [name for name in fields if f"`{name}`" not in manual] == []


def test_every_kind_of_file_gives_the_same():
    expected = quantize(put("a.jpg", JPEG), 8).to_bytes()
    later = io.BytesIO(b"head" + JPEG)
    later.seek(4)
    with open("a.jpg", "rb") as file, tempfile.SpooledTemporaryFile() as upload:
        upload.write(JPEG), upload.seek(0)
        bare = SimpleNamespace(read=io.BytesIO(JPEG).read)
        for source in (JPEG, bytearray(JPEG), memoryview(JPEG), later, file, upload, bare):
            assert quantize(source, 8).to_bytes() == expected
        assert not file.closed


@pytest.mark.parametrize(
    "wrong", [io.StringIO("a"), None, np.zeros((4, 4), int), np.zeros((0, 4), np.uint8), [1, 2]]
)
def test_what_is_no_image_is_a_usage_error(wrong):
    with pytest.raises(UsageError):
        quantize(wrong)


def test_every_way_out_gives_the_same():
    image = quantize(soft_disc(), 16)
    image.save("a.png"), image.save("upload", format="GIF"), image.save(buffer := io.BytesIO())
    with open("b.gif", "wb") as file:
        image.save(file)
    assert image.to_bytes() == image._repr_png_() == buffer.getvalue() == Path("a.png").read_bytes()
    assert image.to_bytes("gif") == Path("upload").read_bytes() == Path("b.gif").read_bytes()
    bundle = image.to_bytes(format="kmq")
    for pixels in (image, load(bundle), load(io.BytesIO(bundle)), image.to_pil().convert("RGBA")):
        assert np.array_equal(visible(np.asarray(pixels)), visible(shown("a.png", "RGBA")))
    assert image.to_pil().mode == "P" and np.array_equal(image.to_pil(), image.indices)
    assert np.asarray(image, np.float32).dtype == np.float32
    for place in ("a.jpg", io.StringIO()):
        with pytest.raises(UsageError):
            image.save(place)


def animation(format, **options):
    first, *rest = (Image.fromarray(np.roll(photo(32, 24), 5 * n, 1)) for n in range(3))
    return encoded(
        first, format, save_all=True, append_images=rest, duration=[40, 70, 10], **options
    )


def turned(format, **options):
    exif = Image.Exif()
    exif[274] = 6
    return encoded(photo(), format, exif=exif, **options)


FILES = {
    "turned JPEG": turned("JPEG", dpi=(300, 150)),
    "turned PNG": turned("PNG"),
    "turned TIFF": turned("TIFF", compression="tiff_lzw"),
    "CMYK": encoded(Image.fromarray(photo()).convert("CMYK"), "JPEG"),
    "gamma": with_chunks(encoded(photo()), gAMA=(100_000).to_bytes(4)),
    "deep": encoded(photo()[..., 0].astype(np.uint16) * 257, transparency=257 * 30),
    "indexed": encoded(Image.fromarray(soft_disc()).quantize(50)),
    "GIF": animation("GIF", loop=2),
    "APNG": animation("PNG", loop=3),
    "WebP": animation("WEBP", lossless=True),
}


@pytest.mark.parametrize("loaded", [False, True])
@pytest.mark.parametrize("name", FILES)
def test_a_pillow_image_gives_what_its_file_gives(name, loaded):
    image = Image.open(io.BytesIO(FILES[name]))
    if loaded:
        image.seek(getattr(image, "n_frames", 1) - 1), image.load()
    place = image.tell()
    assert quantize(image, 16).to_bytes() == quantize(FILES[name], 16).to_bytes()
    assert image.tell() == place and image.load()


def test_edits_to_a_pillow_image_count():
    image = Image.open(io.BytesIO(JPEG))
    image.draft("RGB", (48, 32))
    assert quantize(image).indices.shape == (32, 48)
    image.paste((0, 255, 0), (0, 0, 48, 32))
    assert quantize(image).palette.tolist() == [[0, 255, 0]]


@pytest.mark.parametrize("mode", sorted(Image.MODES))
def test_every_pillow_mode(mode):
    grey = np.uint8([[0, 255]] if mode == "1" else [[0, 90, 255]])
    if mode.startswith("I;16"):
        order = ">" if mode == "I;16B" else "<"
        image = Image.frombytes(
            mode, (3, 1), (grey * np.uint16(257)).astype(order + "u2").tobytes()
        )
    else:
        start = {"La": "LA", "RGBa": "RGBA", "LAB": "RGB"}.get(mode, "L")
        image = Image.fromarray(grey).convert(start).convert(mode)
    assert abs(quantize(image).to_array().astype(int) - grey[..., None]).max() <= 2


def test_an_animation_stays_one_in_pillow():
    result = quantize(FILES["GIF"], 16)
    image = result.to_pil()
    assert (image.mode, image.n_frames) == ("P", 3)
    for number, frame in enumerate(result.to_array()):
        image.seek(number)
        assert np.array_equal(image.convert("RGB"), frame[..., :3])


def test_centroids_are_a_palette():
    centroids = kmeans(photo().reshape(-1, 3), 5).centroids
    assert np.array_equal(quantize(photo(), palette=centroids).palette, centroids.round())
    for wrong in (centroids / 255, centroids * 2, centroids * np.nan, centroids[:, :2]):
        with pytest.raises(UsageError):
            quantize(photo(), palette=wrong)


def test_an_oddity_reaches_the_report():
    assert quantize(JPEG, 4).report["note"] is None
    assert "closing marker" in quantize(JPEG[:-2], 4).report["note"]


@pytest.mark.parametrize("format", ["JPEG", "WEBP", "TIFF", "AVIF", "BMP", "ICO", "TGA", "PPM"])
def test_the_host_is_left_alone(format, monkeypatch):
    data = encoded(photo(), format, bitmap_format="bmp")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", None if format == "ICO" else 10)
    with monkeypatch.context() as patch:
        for owner, name in ((os, "dup2"), (warnings, "catch_warnings"), (cv2, "setNumThreads")):
            patch.setattr(owner, name, None)
        limit, filters = Image.MAX_IMAGE_PIXELS, list(warnings.filters)
        assert len(quantize(data, 4).palette) == 4
        with pytest.raises(KmquantError):
            quantize(data[: len(data) // 2])
        assert (limit, filters) == (Image.MAX_IMAGE_PIXELS, warnings.filters)


def test_threads_decode_side_by_side_and_their_logs_arrive(monkeypatch, capfd):
    both_inside, decode = threading.Barrier(2, timeout=60), cv2.imdecode

    def meet(*arguments):
        both_inside.wait()
        os.write(2, b"Corrupt JPEG data\n")
        return decode(*arguments)

    monkeypatch.setattr(cv2, "imdecode", meet)
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda data: quantize(data, 4).to_bytes(), [JPEG, JPEG])
    assert first == second
    assert capfd.readouterr().err.count("Corrupt JPEG data") == 2


def test_threads_quantize_side_by_side(monkeypatch):
    both_inside, design = threading.Barrier(2, timeout=20), still.design
    monkeypatch.setattr(still, "design", lambda *given: (both_inside.wait(), design(*given))[1])
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda data: quantize(data).to_bytes(), [JPEG, JPEG])
    assert first == second


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)


def test_libraries_are_imported_only_for_files_that_need_them():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    put("a.jpg", photo(), icc_profile=srgb), put("a.bmp", photo())
    script = """
import sys, kmquant
for name in "a.bmp", "a.jpg":
    kmquant.quantize(name, palette="#000,rgb(255 0 0)").to_bytes()
    print(*(name for name in ("PIL", "cv2") if name in sys.modules))
"""
    assert python(script).stdout.splitlines() == ["", "cv2"]


def test_the_command_can_silence_what_libtiff_prints():
    data = encoded(photo(), "TIFF", compression="tiff_lzw")
    put("a.tif", data[:99] + b"\xff" * 99 + data[198:])
    script = """
import sys, kmquant
from kmquant.cli.quiet_libraries import quiet_libraries
quiet_libraries()
try:
    kmquant.quantize("a.tif")
except kmquant.KmquantError as error:
    print(error, file=sys.stderr)
"""
    (line,) = python(script).stderr.splitlines()
    assert "damaged TIFF" in line
