"""`--keep-original`: the source's pixels go on, and its metadata does not."""

import io
import os
import struct
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    chunk,
    encoded,
    noise,
    photo,
    put,
    read,
    read_all,
    records,
    refusal,
    run,
    statuses,
    tree,
    with_chunks,
)
from PIL import Image

from kmquant.color.icc import as_profile
from kmquant.formats import reading
from kmquant.formats.rewriting import has_extras, stripped
from kmquant.model import Tags
from kmquant.settings import Settings

SECRET = b"12 Private Lane"
PROFILE = as_profile(Tags(gamma=struct.pack(">I", 70_000)))
FRAMES = {"save_all": True, "append_images": [Image.fromarray(photo()[::-1])], "duration": 50}


def exif(turn=6):
    tags = Image.Exif()
    tags[274], tags[315], tags[0x8825] = turn, SECRET.decode(), {18: SECRET.decode()}
    return tags.tobytes()


def bare(data):
    return stripped(*reading.load(io.BytesIO(data), Settings()))


def segment(code, body):
    return bytes([255, code]) + (len(body) + 2).to_bytes(2) + body


def jpeg(**options):
    """With a thumbnail, IPTC, a comment between or after the scans, and a second picture."""
    data = encoded(photo(), "JPEG", exif=exif(), xmp=SECRET, icc_profile=PROFILE, **options)
    jfif = segment(0xE0, data[6:18] + b"\5\1" + SECRET) + segment(0xED, SECRET)
    end = segment(0xFE, SECRET + b"\xff\xd9") + b"\xff\xd9"
    return data[:2] + jfif + data[20:-2] + end + encoded(photo(), "JPEG", comment=SECRET)


def png(**options):
    data = encoded(photo(), exif=exif(), icc_profile=PROFILE, **options)
    data = with_chunks(data, tEXt=b"a\0" + SECRET, prVt=SECRET)
    return data[:-12] + chunk(b"tEXt", b"b\0" + SECRET) + data[-12:]


def icon():
    image = with_chunks(encoded(photo(32, 32)), tEXt=b"a\0" + SECRET)
    return struct.pack("<3H4B2H2I", 0, 1, 1, 32, 32, 0, 0, 1, 32, len(image), 22) + image


SOURCES = {
    "jpeg": jpeg,
    "progressive": lambda: jpeg(progressive=True, restart_marker_blocks=2),
    "cmyk": lambda: encoded(Image.fromarray(photo()).convert("CMYK"), "JPEG", exif=exif()),
    "png": png,
    "apng": lambda: png(**FRAMES),
    "gif": lambda: encoded(photo(), "GIF", comment=SECRET, loop=3, **FRAMES),
    "webp": lambda: encoded(photo(), "WEBP", exif=exif(), xmp=SECRET, icc_profile=PROFILE),
    "moving webp": lambda: encoded(photo(), "WEBP", exif=exif(1), xmp=SECRET, **FRAMES),
    "tiff": lambda: encoded(photo(), "TIFF", exif=exif(), icc_profile=PROFILE),
    "big tiff": lambda: encoded(photo(), "TIFF", description=SECRET.decode(), big_tiff=True),
    "lzw tiff": lambda: encoded(photo(), "TIFF", artist=SECRET.decode(), compression="tiff_lzw"),
    "bmp": lambda: encoded(photo(), "BMP"),
    "pnm": lambda: b"P6\n# " + SECRET + encoded(photo(), "PPM")[2:],
    "tga": lambda: encoded(photo(), "TGA", id_section=SECRET, compression="tga_rle"),
    "ico": icon,
}


@pytest.mark.parametrize("name", SOURCES)
def test_all_but_the_picture_goes(name):
    source = SOURCES[name]() + SECRET
    result = bare(source)
    assert SECRET not in result and bare(result) == result
    old, new = read(source), read(result)
    assert np.array_equal(read_all(source)[0], read_all(result)[0])
    assert read_all(source)[1:] == read_all(result)[1:]
    assert (old.tags, old.timing) == (new.tags, new.timing)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "GIF", "WEBP", "AVIF", "BMP", "PPM"])
def test_a_clean_file_goes_on_byte_for_byte(format):
    source = encoded(photo(), format)
    assert bare(source) == source


def test_of_a_jpegs_app2_segments_only_the_profile_stays():
    clean = encoded(photo(), "JPEG", icc_profile=PROFILE)
    source = clean[:20] + segment(0xE2, b"FPXR\0" + SECRET) + clean[20:]
    assert bare(source) == clean
    assert has_extras(*reading.load(io.BytesIO(source), Settings()))
    assert not has_extras(*reading.load(io.BytesIO(clean), Settings()))


def test_a_strip_that_would_change_the_pixels_is_refused():
    """Readers ignore a BMP's stated size, so cutting the file there would lose its last runs."""
    runs = b"".join(bytes([4, row % 2, 0, 0]) for row in range(4)) + b"\0\1"
    info = struct.pack("<IiiHHIIiiII", 40, 4, 4, 1, 8, 1, len(runs), 0, 0, 2, 0)
    rest = struct.pack("<II", 0, 62) + info + b"\0\0\xff\0\xff\0\0\0" + runs
    honest, short = (b"BM" + struct.pack("<I", size) + rest for size in (80, 70))
    assert np.array_equal(read(short).frames, read(honest).frames)
    assert bare(honest + SECRET) == honest and bare(short) is None


def test_a_strip_that_would_change_the_colours_is_refused():
    """Viewers ignore a gamma that fails its checksum, and stripping would mend the checksum."""
    clean, gamma = encoded(photo()), chunk(b"gAMA", struct.pack(">I", 100_000))
    assert bare(clean[:33] + gamma + clean[33:] + SECRET) is not None
    assert bare(clean[:33] + gamma[:-4] + bytes(4) + clean[33:]) is None


def test_a_cameras_adobe_rgb_stays():
    tags = Image.Exif()
    tags[0x8769] = {0xA001: 0xFFFF, 0xA005: {1: "R03"}, 0xA431: SECRET.decode()}
    result = bare(encoded(photo(), "JPEG", exif=tags))
    assert SECRET not in result and Image.open(io.BytesIO(result)).getexif().get_ifd(0xA005) == {
        1: "R03"
    }


def test_what_lands_is_upright_and_private():
    source = put("in/a.jpg", jpeg(quality=10))
    put("in/b.png", photo(), compress_level=0)
    found = statuses("in", "-o", "out", "--keep-original")
    assert found == {"in/a.jpg": "skipped", "in/b.png": "written"}
    assert list(tree("out")) == ["a.jpg", "b.png"]
    assert dict(Image.open("out/a.jpg").getexif()) == {274: 6}
    piped = run("compress", "-", "--keep-original", input=source.read_bytes()).stdout
    assert piped == tree("out")["a.jpg"] and SECRET not in piped


@pytest.mark.parametrize("extra", [{"exif": exif(1)}, {"xmp": SECRET}])
def test_our_result_is_written_where_metadata_cannot_go(extra):
    put("a.avif", photo(), quality=10, **extra)
    (record,) = records("compress", "a.avif", "-o", "out/", "--keep-original")
    assert list(tree("out")) == ["a.png"] and "metadata" in record["note"]
    assert bare(encoded(photo(), "AVIF") + SECRET) is None


@pytest.mark.parametrize("options", ["", "--lossless", "-k 2 --quality 95", "--max-bytes 30kB"])
def test_nothing_private_lands_whatever_wins(options):
    for name in ("jpeg", "png", "apng", "gif", "webp", "tiff"):
        put(f"in/{name}.png", SOURCES[name]() + SECRET)
    put("in/a.avif", photo(), exif=exif())
    run("compress", "in", "-o", "out", "--keep-original", *options.split())
    assert [SECRET in data for data in tree("out").values()] == [False] * 7


def test_one_named_file_needs_formats_that_agree():
    source = put("a.webp", photo(), quality=10, exif=exif(1))
    assert statuses(source, "-o", "b.webp", "--keep-original") == {"a.webp": "skipped"}
    assert Path("b.webp").read_bytes() == bare(source.read_bytes())
    assert "directory" in refusal("compress", source, "-o", "b.png", "--keep-original", code=2)
    assert "directory" in refusal(
        "compress", "-", "-o", "b.png", "--keep-original", input=source.read_bytes()
    )
    assert not Path("b.png").exists()


def test_a_rerun_leaves_no_stale_twin():
    for quality, name in ((100, "a.png"), (1, "a.jpg"), (99, "a.png")):
        put("in/a.jpg", noise(256, 256, 3), quality=quality)
        run("compress", "in", "-o", "out", "--keep-original", "-k", 16)
        assert list(tree("out")) == [name]


def test_a_twin_that_is_not_ours_stays():
    arguments = ("compress", "-o", "out/", "--keep-original", "-k", 16, "--force")
    run(*arguments, put("other/a.jpg", noise(256, 256, 3), quality=100))
    source, others = put("a.jpg", noise(256, 256, 3), quality=1), tree("out")["a.png"]
    assert "left out" in records(*arguments, source)[0]["note"]
    assert tree("out")["a.png"] == others

    edited = os.stat("out/a.jpg")
    os.utime(put("out/a.jpg", b"retouched"), ns=(edited.st_atime_ns, edited.st_mtime_ns))
    run(*arguments, put(source, noise(256, 256, 3), quality=100))
    assert tree("out")["a.jpg"] == b"retouched"


def test_nor_is_the_output_of_a_source_with_the_same_stem_removed():
    arguments = ("compress", "-o", "out/", "--keep-original", "-k", 16)
    run(*arguments, put("a.png", photo()))
    run(*arguments, put("a.jpg", noise(256, 256, 3), quality=1))
    assert list(tree("out")) == ["a.jpg", "a.png"]


def two_frames(format, **options):
    first, second = (Image.fromarray(np.roll(photo(), shift, 1)) for shift in (0, 9))
    return encoded(first, format, save_all=True, append_images=[second], duration=100, **options)


@pytest.mark.parametrize("options", [(), ("-k", 200), ("--min-quality", 0)])
@pytest.mark.parametrize("animated", [False, True])
def test_a_source_that_fits_is_handed_on_though_no_result_does(animated, options):
    data = two_frames("WEBP", quality=0) if animated else encoded(photo(16, 12), "WEBP", quality=0)
    source = put("a.webp", data)
    arguments = "-o", "out/", "--keep-original", "--max-bytes", len(data), *options
    (record,) = records("compress", source, *arguments)
    assert Path(record["output"]).read_bytes() == data
    assert f"is {len(data):,} bytes" not in record["reason"]  # which is no result's size


def test_an_animation_that_cannot_fit_names_a_result_and_not_its_source():
    source = put("a.webp", two_frames("WEBP", quality=0))
    line = refusal("compress", source, "-o", "out/", "--keep-original", "--max-bytes", 200)
    assert "nothing fits in 200 bytes" in line and "colour" in line and "source" not in line
