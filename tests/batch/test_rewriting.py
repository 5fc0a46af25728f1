"""Rewriting files in place."""

import os
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    chunks_of,
    encoded,
    noise,
    photo,
    posix_only,
    put,
    records,
    run,
    shown,
    soft_disc,
    statuses,
    tree,
    with_chunks,
)
from PIL import Image

from kmquant.batch.cache import Request
from kmquant.batch.outputs import Entry
from kmquant.batch.rewriting import InPlace
from kmquant.batch.walk import Source
from kmquant.settings import Settings


def test_a_read_only_file_is_not_replaced(monkeypatch):
    entry = Entry(Source(str(put("a.png", photo(), compress_level=0)), "a.png"), "a.png")
    before, rules = Path("a.png").read_bytes(), InPlace(lambda _: Request(Settings()), check=False)
    made = rules.prepare(entry).run()
    monkeypatch.setattr(os, "access", lambda path, mode: False)  # root may write to anything
    assert rules.finish(entry, made).record["reason"] == "permission denied"
    assert Path("a.png").read_bytes() == before


@pytest.mark.parametrize(
    "options", ["", "-k 12", "--quality 60", "-k 40 --keep #0f0", "--strip --tune mse"]
)
def test_in_place_shrinks_once_and_never_again(options):
    frames = [Image.fromarray(np.roll(photo(), shift, axis=1)) for shift in (3, 6)]
    (
        put("in/a.png", photo(192, 128)),
        put("in/b.png", soft_disc(128)),
        put("in/c.gif", photo(), comment="mine"),
    )
    put("in/d.png", photo(), save_all=True, append_images=frames, duration=40)
    before, arguments = tree("in"), ["compress", "in", *options.split()]
    assert b"a.png" in run(*arguments, "--check", code=3).stdout
    assert tree("in") == before
    run(*arguments, "--in-place")
    after = tree("in")
    assert all(len(after[name]) < len(data) or after[name] == data for name, data in before.items())
    assert after["a.png"] != before["a.png"] and Image.open("in/d.png").n_frames == 3
    assert (b"mine" in after["c.gif"]) == (
        "--strip" not in options or after["c.gif"] == before["c.gif"]
    )
    run(*arguments, "--check")
    run(*arguments, "--in-place")
    assert tree("in") == after


def test_an_indexed_file_is_only_re_encoded():
    indexed = put("a.png", encoded(Image.fromarray(photo()).quantize(200), compress_level=0))
    before = shown(indexed)
    assert statuses(indexed, "--in-place", "--quality", 30) == {"a.png": "written"}
    assert np.array_equal(shown(indexed), before)


def test_in_place_skips_other_formats_and_masters():
    put("in/a.jpg", photo()), put("in/b.png", noise(64, 64).astype(np.uint16) * 257)
    put("in/c.png", encoded(photo(), "JPEG"))
    before = tree("in")
    found = records("compress", "in", "--in-place")
    assert [record["status"] for record in found] == ["skipped"] * 3
    assert "16-bit" in found[1]["reason"] and tree("in") == before
    put("in/d.png", b""), put("in/e.png", photo())
    run("compress", "in", "--check", code=1)


@posix_only
def test_in_place_keeps_mode_owner_link_and_metadata():
    exif = Image.Exif()
    exif[274], exif[315] = 6, "the artist"
    kept = {
        "tEXt": b"mxfile\0<diagram/>",
        "tIME": bytes([7, 234, 1, 1, 0, 0, 0]),
        "sRGB": b"\0",
        "prVt": b"x",
    }
    xmp = b'XML:com.adobe.xmp\0\0\0\0\0<x tiff:Orientation="6"/>'
    source = with_chunks(
        encoded(photo(), exif=exif), **kept, iTXt=xmp, bKGD=bytes(6), sBIT=b"\5\6\5"
    )
    path = put("real/a.png", source)
    path.chmod(0o640)
    owner = (1234, 5678) if os.geteuid() == 0 else (os.getuid(), os.getgid())
    os.chown(path, *owner)
    os.symlink(path, "link.png")
    run("compress", "link.png", "--in-place")
    status, chunks = path.stat(), chunks_of(path.read_bytes())
    assert Path("link.png").is_symlink()
    assert (status.st_mode & 0o777, status.st_uid, status.st_gid) == (0o640, *owner)
    assert kept.items() <= chunks.items() and "sBIT" not in chunks
    assert chunks["iTXt"] == xmp
    assert (Image.open(path).size, dict(Image.open(path).getexif())) == (
        (96, 64),
        {274: 6, 315: "the artist"},
    )
    run("compress", path, "--in-place", "--strip")
    assert not {"tEXt", "tIME", "prVt", "iTXt", "eXIf"} & set(chunks_of(path.read_bytes()))
    assert Image.open(path).size == (64, 96)


@pytest.mark.parametrize("later", [0, 10**9])
def test_a_save_during_the_write_is_not_overwritten(saved_at_the_last_moment, later):
    entry = saved_at_the_last_moment("a.png", later)
    rules = InPlace(lambda _: Request(Settings()), check=False)
    assert "changed" in rules.finish(entry, rules.prepare(entry).run()).record["reason"]
    assert {name: set(data) for name, data in tree(".").items()} == {"a.png": {ord("n")}}
