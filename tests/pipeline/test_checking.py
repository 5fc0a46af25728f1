"""A file replaces its source only once it has been decoded and found right."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import encoded, photo, put, soft_disc, tree, with_chunks
from PIL import Image

from kmquant.batch.cache import Request
from kmquant.batch.outputs import Entry
from kmquant.batch.rewriting import InPlace
from kmquant.batch.walk import Source
from kmquant.formats.gif import lossless as gif_lossless
from kmquant.formats.png import filtering, metadata
from kmquant.formats.webp import lossless as webp_lossless
from kmquant.settings import Settings

FRAMES = {"save_all": True, "append_images": [Image.fromarray(photo()[::-1])], "duration": 50}


def started(**options):
    """A run in place that has made its result for the file "a", and has yet to deliver it."""
    rules, entry = (
        InPlace(lambda _: Request(Settings(**options)), check=False),
        Entry(Source("a", "a"), "a"),
    )
    outcome = rules.prepare(entry).run()
    return lambda: rules.finish(entry, outcome).record


def assert_refused(source, **options):
    put("a", source)
    record = started(**options)()
    assert record["status"] == "failed" and "did not decode as intended" in record["reason"]
    assert tree(".") == {"a": source}


@pytest.mark.parametrize(
    ("pixels", "more", "options"),
    [
        (photo(), {}, {"lossless": True}),
        (photo(), {}, {"k": 200}),
        (photo(), {}, {"quality": 92}),
        (photo(), FRAMES, {"lossless": True}),
        (soft_disc(), {}, {}),
    ],
    ids=["lossless", "indexed", "truecolour", "animated", "under alpha 0"],
)
def test_a_fault_in_the_row_filters_is_caught(monkeypatch, pixels, more, options):
    def faulty(rows, *rest):
        rows = rows.copy()
        rows[0, 0] ^= 1
        return filter_rows(rows, *rest)

    filter_rows = filtering.filter_rows
    monkeypatch.setattr(filtering, "filter_rows", faulty)
    assert_refused(encoded(pixels, compress_level=0, **more), **options)


def test_so_is_a_lost_colour_tag(monkeypatch):
    monkeypatch.setattr(metadata, "_is_carried", lambda name: name != b"gAMA")
    monkeypatch.setattr(metadata, "obstacle", lambda *_, **__: None)
    assert_refused(with_chunks(encoded(photo(), compress_level=0), gAMA=b"\0\1\0\0"), lossless=True)


def test_and_a_wrong_webp(monkeypatch):
    bitstream = webp_lossless.bitstream
    monkeypatch.setattr(
        webp_lossless, "bitstream", lambda pixels, effort: bitstream(pixels & 0xF0, effort)
    )
    assert_refused(encoded(photo(), "WEBP", lossless=True), lossless=True)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda images: images[:1],
        lambda images: [images[0]._replace(blocks=b"\0"), images[1]],
        lambda images: [one._replace(delay=9) for one in images],
    ],
    ids=["a lost frame", "no pixels", "another delay"],
)
def test_and_a_wrong_gif(monkeypatch, spoil):
    monkeypatch.setattr(
        gif_lossless, "_remade", lambda file: replace(file, metadata=[], images=spoil(file.images))
    )
    assert_refused(encoded(photo(), "GIF", comment=b"x" * 999, **FRAMES))


def test_of_two_runs_on_one_file_neither_fails_unless_they_disagree():
    put("a", encoded(photo(), compress_level=0))
    first, second, third = started(k=8), started(k=8), started(k=9)
    assert [run()["status"] for run in (first, second, third)] == ["written", "unchanged", "failed"]
    assert len(np.unique(Image.open(Path("a")))) == 8
