"""--scan with the other options, formats and reports."""

import os
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import frames_of, put, records, refusal, run, shown
from PIL import Image

from kmquant import KmquantError, UsageError, load, machine, quantize
from tools.pages import Page, written

PHOTO = written("black", "red", "blue", width=500, height=400).photo()
PAGE = quantize(PHOTO, scan=True).to_array()
IS_PAPER = (PAGE == 255).all(axis=2)


@pytest.fixture
def notes():
    return put("notes.png", PHOTO, dpi=(300, 300))


def test_the_command_writes_what_the_library_makes_beside_its_source(notes):
    (record,) = records("compress", "notes.png", "--scan")
    assert record["output"] == "notes-scan.png" and record["k"] == 4
    assert record["palette"][0] == "#ffffff" and record["note"] is None
    assert Path("notes-scan.png").read_bytes() == quantize("notes.png", scan=True).to_bytes()
    assert not record["lossless"]
    assert record["wcss"] == np.square(PAGE.astype(int) - PHOTO).sum()


@pytest.mark.parametrize("format", ["png", "gif", "webp", "bmp", "kmq", "npz"])
def test_every_format_shows_the_same_page(notes, format):
    run("compress", "notes.png", "--scan", "-o", f"page.{format}")
    is_bundle = format in ("kmq", "npz")
    pixels = load(f"page.{format}").to_array() if is_bundle else shown(f"page.{format}")
    assert np.array_equal(pixels, PAGE)


def test_bare_indices_and_a_header_can_be_written(notes):
    run("compress", "notes.png", "--scan", "-k", 2, "-o", "page.raw")
    bits = np.unpackbits(np.fromfile("page.raw", np.uint8).reshape(400, -1), axis=1)[:, :500]
    assert np.array_equal(bits == 0, IS_PAPER)
    run("compress", "notes.png", "--scan", "-o", "page.h")
    assert "0xff" in Path("page.h").read_text().lower()


@pytest.mark.parametrize("format", ["png", "bmp"])
@pytest.mark.parametrize(
    ("edits", "dpi"),
    [
        ((), (300, 300)),
        (("--crop", "300x200+10+10"), (300, 300)),
        (("--fit", "250x"), (150, 150)),
        (("--fill", "200x200"), (150, 150)),
        (("--resize", "1000x400"), (600, 300)),
    ],
)
def test_a_page_prints_at_its_size(notes, format, edits, dpi):
    (record,) = records("compress", "notes.png", "--scan", *edits, "-o", f"page.{format}")
    assert Image.open(f"page.{format}").info["dpi"] == pytest.approx(dpi, abs=0.1)
    assert record["k"] == 4


def test_a_page_with_no_resolution_is_resized_without_one():
    assert "dpi" not in quantize(PHOTO, scan=True, fit=(250, 250)).to_pil().info


@pytest.mark.parametrize(
    "other",
    [
        ("--in-place",),
        ("--check",),
        ("--lossless",),
        ("--keep-original", "-o", "out"),
        ("--quality", 70),
        ("--min-quality", 70),
        ("--max-bytes", 9000),
    ],
)
def test_it_is_a_usage_error_with_what_holds_a_result_to_its_source(notes, other):
    before = Path("notes.png").read_bytes()
    message = refusal("compress", "notes.png", "--scan", *other, code=2)
    assert "--scan" in message and other[0] in message
    assert os.listdir() == ["notes.png"] and Path("notes.png").read_bytes() == before


@pytest.mark.parametrize("options", [{"k": 1}, {"palette": "#fff"}, {"scan": "no"}, {"quality": 9}])
def test_the_library_refuses_the_same(options):
    with pytest.raises(UsageError, match="scan"):
        quantize(PHOTO, **{"scan": True} | options)


def test_options_of_clustering_are_said_to_have_no_effect(notes):
    options = "--dither", "diffusion", "--tune", "mse"
    (record,) = records("compress", "notes.png", "--scan", *options)
    assert record["note"].startswith("--tune, --dither had no effect")
    assert np.array_equal(shown("notes-scan.png"), PAGE)


def test_pages_that_share_a_palette_have_the_same_pens():
    pens = [("black", "red"), ("red", "blue"), ("blue",), ("black", "blue")]
    papers = [(236, 230, 214), (200, 205, 215), (232, 232, 175), (150, 140, 130)]
    for number, (used, paper) in enumerate(zip(pens, papers, strict=True)):
        put(f"pages/{number}.png", written(*used, width=500, height=400).photo(paper=paper))
    put("pages/blank.png", Page(500, 400).photo(shadow=0))
    *found, blank = records("compress", "pages", "-o", "out", "--scan", "--shared-palette")
    assert {tuple(record["palette"]) for record in found} == {tuple(blank["palette"])}
    assert blank["k"] == 4 and shown("out/blank.png").min() == 255
    for number, used in enumerate(pens):
        assert len(Image.open(f"out/{number}.png").getcolors()) == 1 + len(used)


def test_a_settings_file_scans_some_files_but_never_in_place(notes):
    put("board/a.png", PHOTO)
    Path("kmquant.toml").write_text('[[overrides]]\nfiles = ["board"]\nscan = true\n')
    found = records("compress", "board", "notes.png", "-o", "out")
    assert [record["palette"][0] == "#ffffff" for record in found] == [True, False]
    run("compress", "board", "--in-place")
    assert abs(shown("board/a.png").astype(int) - PHOTO).mean() < 3


def test_the_review_shows_the_photo_beside_the_page_with_no_score(notes):
    run("compress", "notes.png", "--scan", "--report", "review.html")
    page = Path("review.html").read_text()
    assert page.count("data:image/webp") == 4 and "A crop of the writing" in page
    assert "Score <b" not in page and "Lowest score" not in page


def test_a_given_palette_gives_no_pen_the_papers_entry():
    photo = written("black", "pencil", "red", width=500, height=400).photo()
    own = quantize(photo, scan=True).to_array()
    result = quantize(photo, scan=True, palette="#000,#ff8,#eee,#f00")
    assert np.array_equal(result.indices == 2, (own == 255).all(axis=2))
    assert set(result.indices.ravel()) == {0, 2, 3}


def test_a_palette_with_no_visible_pen_is_refused():
    with pytest.raises(KmquantError, match="no visible colour for a pen"):
        quantize(PHOTO, scan=True, palette="white,transparent")


def test_a_kept_colour_stands_for_the_pen_that_is_like_it():
    palette = quantize(PHOTO, scan=True, keep=["#000", "#fff"]).report["palette"]
    assert len(palette) == 4 and "#000000" in palette
    with pytest.raises(KmquantError, match="too small"):
        quantize(PHOTO, 2, scan=True, keep=["#000", "#f00"])


def test_the_paper_can_be_transparent_even_where_it_was_white_already():
    photo = written("black", width=500, height=400).photo(paper=(255,) * 3, falloff=0, noise=0)
    is_paper = (quantize(photo, scan=True).to_array() == 255).all(axis=2)
    result = quantize(photo, scan=True, transparent="white")
    assert np.array_equal(result.to_array()[..., 3] == 0, is_paper)


def test_entries_keep_to_the_bits_asked_for():
    result = quantize(PHOTO, scan=True, bits=111)
    assert set(result.palette.ravel()) == {0, 255}
    assert np.array_equal((result.to_array() == 255).all(axis=2), IS_PAPER)


def test_transparency_is_paper():
    cover = written("black", width=500, height=400).cover["black"]
    drawing = np.dstack([np.zeros((400, 500, 3), np.uint8), cover])
    result = quantize(drawing, scan=True)
    assert result.palette.shape == (2, 3)
    assert (result.indices[cover == 255] == 1).all() and result.indices[cover == 0].mean() < 0.01


def test_a_picture_of_few_colours_is_cleaned_too():
    cover = written("black", width=500, height=400).cover["black"]
    result = quantize(np.where(cover > 127, 90, 200).astype(np.uint8), scan=True)
    assert result.report["palette"] == ["#ffffff", "#191919"]


def test_each_frame_of_an_animation_is_a_page():
    other = written("red", width=500, height=400, seed=2).photo()
    frames, *_ = frames_of(quantize(np.array([PHOTO, other]), scan=True, fps=1).to_bytes())
    for frame, photo in zip(frames, (PHOTO, other), strict=True):
        alone = quantize(photo, scan=True).to_array()
        assert np.array_equal((frame[..., :3] == 255).all(axis=2), (alone == 255).all(axis=2))


def test_the_bytes_are_the_same_on_any_cores_and_instructions():
    page = written("black", "pencil", "red", width=1503, height=1101)
    photo = page.box("yellow marker", 100, 140, 600, 44).disc("blue", 1400, 500, 60).photo()
    usual, threads = quantize(photo, scan=True).to_bytes(), cv2.getNumThreads()
    try:
        cv2.setUseOptimized(False)
        cv2.setNumThreads(1)
        machine.limit_threads(1)
        assert quantize(photo, scan=True).to_bytes() == usual
    finally:
        cv2.setUseOptimized(True)
        cv2.setNumThreads(threads)
        machine.limit_threads(None)
