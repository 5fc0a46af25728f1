"""`--strip` removes metadata or says that it has not, and the picture shows as before."""

import io
import struct
import subprocess
import zlib
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    chunk,
    chunks_of,
    encoded,
    imports,
    installed,
    noise,
    photo,
    put,
    read,
    records,
    rewrite_once,
    run,
    shown,
    with_chunks,
    write_video,
)
from PIL import Image, ImageCms

from kmquant import quantize
from kmquant.color.icc import as_profile, profile_of
from kmquant.formats import leftovers, reading
from kmquant.formats.gif.blocks import profile_block
from kmquant.formats.rewriting import stripped
from kmquant.formats.webp import container
from kmquant.model import Tags
from kmquant.settings import Settings

POSITION = {0x8825: {1: "N", 2: (12.0, 34.0, 56.0)}}
ARTIST = {315: "A. Private-Name"}
XMP = b'<x:xmpmeta><rdf:Description exif:GPSLatitude="12,34N"/></x:xmpmeta>'
DEEP = noise(9, 9).astype("u2") * 99


def exif(*groups):
    tags = Image.Exif()
    for group in groups:
        tags.update(group)
    return tags.tobytes()


def in_text(tags):
    lines = b"\nexif\n%8d\n%s\n" % (len(tags), tags.hex().encode())
    return b"Raw profile type exif\0\0" + zlib.compress(lines)


def cannot_be_stripped(tags):
    return {
        "holiday-snapshots/a.jpg": encoded(photo(), "JPEG", exif=tags),
        "avif.jpg": encoded(photo(), "AVIF", exif=tags),
        "tiff.webp": encoded(photo(), "TIFF", exif=tags),
        "deep.png": encoded(DEEP, exif=tags),
        "text.png": with_chunks(encoded(DEEP), zTXt=in_text(tags)),
        "tail.png": encoded(photo(), exif=tags) + b"a project",
        "motion.jpg": encoded(photo(), "JPEG", exif=tags) + b"\0\0\0\x18ftypmp42",
        "jpeg xl.avif": b"\0\0\0\x0cJXL \r\n\x87\n\0\0\1\0Exif\0\0\0\0" + tags[6:],
    }


def warnings_of(*options, code=0):
    return run("compress", ".", "--strip", *options, code=code).stderr.decode().splitlines()


def test_metadata_that_stays_gets_a_warning_on_every_run():
    files = cannot_be_stripped(exif(ARTIST, {0x8825: {0: b"\2\3\0\0"}}))
    for name, data in files.items():
        put(name, data)
    for options in (["--in-place"], ["--in-place", "-q"], ["--check", "--report", "r.md"]):
        found = warnings_of(*options)
        assert len(found) == len(files)
        assert all("not stripped" in line and "keeps its metadata" in line for line in found)
    assert f"kmquant: {len(files)} files could not be stripped" in Path("r.md").read_text("utf-8")


WITH_POSITION = cannot_be_stripped(exif(POSITION)) | {
    "xmp.avif": encoded(photo(), "AVIF", xmp=XMP),
    "xmp.png": with_chunks(encoded(DEEP), iTXt=b"XML:com.adobe.xmp\0\1\0\0\0" + zlib.compress(XMP)),
    "big.tif": encoded(photo(), "TIFF", tiffinfo=POSITION, big_tiff=True),
}


@pytest.mark.parametrize("name", WITH_POSITION)
def test_a_check_does_not_pass_while_a_position_stays(name):
    put(name, WITH_POSITION[name])
    run("compress", ".", "--check")
    for options, code in ((["--check"], 3), (["--in-place", "-q"], 0), (["--check", "-q"], 3)):
        (warning,) = warnings_of(*options, code=code)
        assert "keeps a GPS position" in warning


def test_a_file_with_nothing_to_strip_gets_no_warning_and_is_remembered():
    put("a.png", DEEP), put("b.tif", photo()), put("golden/c.png", photo()), put("d.ico", b"")
    assert not warnings_of("--check")
    assert "numpy" not in imports("compress", ".", "--check", "--strip")


def described(picture):
    picture = picture.copy()
    picture.encoderinfo = {"xmp": b"<x:xmpmeta>a map of depth</x:xmpmeta>"}
    return picture


def with_second_picture(second, kind=0, shift=0):
    data = encoded(photo(), "MPO", save_all=True, append_images=[second], exif=exif(POSITION))
    first = Image.open(io.BytesIO(data)).mpinfo[0xB002][0]
    at = data.index(struct.pack("<II", 0x030000, first["Size"])) + 16
    _, size, offset = struct.unpack_from("<3I", data, at)
    return data[:at] + struct.pack("<3I", kind, size, offset + shift) + data[at + 12 :]


SMALL, WHOLE = Image.fromarray(photo(48, 32)), Image.fromarray(photo())


@pytest.mark.parametrize(("second", "kind"), [(SMALL, 0), (SMALL, 0x010001), (WHOLE, 0x010002)])
def test_a_cameras_preview_goes(second, kind):
    source = with_second_picture(second, kind)
    after, _ = rewrite_once(source, strip=True)
    image = Image.open(io.BytesIO(after))
    assert (image.format, dict(image.getexif()), after.count(b"\xff\xd8\xff")) == ("JPEG", {}, 1)
    assert np.array_equal(shown(after), shown(source))


@pytest.mark.parametrize(
    "source",
    [
        with_second_picture(WHOLE),
        with_second_picture(SMALL, 0x020002),
        with_second_picture(SMALL.convert("L")),
        with_second_picture(SMALL.resize((32, 32))),
        with_second_picture(described(SMALL)),
        with_second_picture(WHOLE, 0x010001, shift=-1),
        with_second_picture(SMALL, 0x010001) + b"\0\0\0\x18ftypmp42",
    ],
    ids=[
        "a second shot",
        "stereo",
        "a map",
        "another shape",
        "described",
        "a wrong offset",
        "a video as well",
    ],
)
def test_any_other_picture_stays(source):
    assert rewrite_once(source, strip=True)[0] == source


def named(icc):
    return icc.replace(b"none\0", b"Mine\0")


MATRIX = named(as_profile(Tags(cicp=bytes([12, 13, 0, 1]))))
GREY = named(
    profile_of({b"kTRC": b"curv" + struct.pack(">4xIH", 1, 256)}, version=2, kind=b"mntrGRAYXYZ ")
)
LONG = named(
    profile_of(
        {b"kTRC": b"curv" + struct.pack(">4xIH", 1, 256), b"wide": bytes(70_000)},
        version=2,
        kind=b"mntrGRAYXYZ ",
    )
)


@pytest.mark.parametrize(
    ("format", "mode", "icc"),
    [
        *(("JPEG", "RGB", MATRIX), ("JPEG", "L", GREY), ("JPEG", "L", LONG)),
        *(
            ("WEBP", "RGB", MATRIX),
            ("PNG", "RGB", MATRIX),
            ("PNG", "L", GREY),
            ("TIFF", "RGB", MATRIX),
        ),
    ],
    ids=range(7),
)
def test_a_profile_loses_its_text_and_shows_the_same(format, mode, icc):
    def managed(data):
        image = Image.open(io.BytesIO(data))
        profile, srgb = io.BytesIO(image.info["icc_profile"]), ImageCms.createProfile("sRGB")
        return np.array(
            ImageCms.profileToProfile(image.convert(mode), profile, srgb, outputMode="RGB"), int
        )

    source = encoded(Image.fromarray(photo(300, 200)).convert(mode), format, icc_profile=icc)
    results = [stripped(*reading.load(io.BytesIO(source), Settings()))]
    if format != "TIFF":
        tight, _ = rewrite_once(source, lossless=True)
        results.append(rewrite_once(tight, strip=True, lossless=True)[0])
        assert rewrite_once(results[1], strip=True, lossless=True)[0] == results[1]
    for result in results:
        assert b"Mine" not in Image.open(io.BytesIO(result)).info["icc_profile"]
        assert abs(managed(result) - managed(source)).max() <= 1


@pytest.mark.parametrize("options", [{}, {"k": 9}, {"strip": True}, {"strip": True, "k": 9}])
def test_a_profile_that_a_webp_does_not_announce_stays_switched_off(options):
    source = bytearray(encoded(photo(), "WEBP", lossless=True, quality=0, icc_profile=MATRIX))
    source[20] = 0
    after, _ = rewrite_once(bytes(source), **options)
    assert read(bytes(source)).tags.icc is None and after != source
    assert after[12:16] != b"VP8X" or after[20] == 0
    assert (b"ICCP" in dict(container.chunks_of(after))) == ("strip" not in options)


def test_chrm_stays_beside_gama():
    primaries = struct.pack(">8I", 31270, 32900, 64000, 33000, 30000, 60000, 15000, 6000)
    both = {"gAMA": struct.pack(">I", 45455), "cHRM": primaries}
    source = with_chunks(encoded(photo()), **both, tEXt=b"a\0b")
    for options in ({}, {"k": 9}):
        assert both.items() <= chunks_of(rewrite_once(source, strip=True, **options)[0]).items()
    assert both.items() <= chunks_of(quantize(source).to_bytes()).items()


def laid_out(width, height, turn=1):
    density = {282: 144.0, 283: 288.0, 296: 2, 0x8769: {0xA002: width, 0xA003: height}}
    return exif(ARTIST, density, {274: turn})


def layout_of(data):
    tags = Image.open(io.BytesIO(data)).getexif()
    return [tags.get(n) for n in (282, 283, 296)] + [*tags.get_ifd(0x8769).values()]


@pytest.mark.parametrize("format", ["JPEG", "WEBP", "PNG"])
def test_the_density_and_size_that_browsers_go_by_stay(format):
    after, _ = rewrite_once(encoded(photo(), format, exif=laid_out(48, 16)), strip=True)
    assert layout_of(after) == [144, 288, 2, 48, 16] and b"Private" not in after
    assert rewrite_once(after, strip=True)[0] == after


def test_they_turn_with_a_pngs_pixels_and_go_if_they_decide_nothing():
    after, _ = rewrite_once(encoded(photo(), exif=laid_out(48, 16, turn=6)), strip=True)
    assert layout_of(after) == [288, 144, 2, 16, 48]
    idle = laid_out(96, 64)
    assert "eXIf" not in chunks_of(rewrite_once(encoded(photo(), exif=idle), strip=True)[0])
    after, _ = rewrite_once(encoded(photo(), "JPEG", exif=idle), strip=True)
    assert layout_of(after) == [144, 288, 2]


def test_a_profile_after_the_pixels_goes():
    tight, _ = rewrite_once(encoded(photo(300, 200)), lossless=True)
    source = tight[:-12] + chunk(b"iCCP", b"Mine\0\0" + zlib.compress(MATRIX)) + tight[-12:]
    (record,) = records("compress", put("a.png", source), "--in-place", "--strip", "--lossless")
    assert record["status"] == "written" and b"Mine" not in Path("a.png").read_bytes()


def test_a_position_in_a_video_that_is_named_counts_too():
    for name in ("a.mp4", "a.mov", "a.mkv"):
        source = "-f", "lavfi", "-i", "testsrc=d=0.1", "-metadata", "location=+48.8+002.3/"
        subprocess.run([installed("ffmpeg"), "-v", "error", *source, name], check=True)
        assert b"GPS" in run("compress", name, "--check", "--strip", code=3).stderr
    write_video("b.mov", photo()[None])
    assert b"keeps its metadata" in run("compress", "b.mov", "--check", "--strip").stderr


def test_a_file_that_is_searched_only_at_its_ends_does_not_pass_for_bare(monkeypatch):
    monkeypatch.setattr(leftovers, "_END_BYTES", 2000)
    monkeypatch.setattr(leftovers, "_is_bare", lambda *_: True)
    found = leftovers.leftovers_in(io.BytesIO(encoded(photo())), Settings())
    assert found is leftovers.Leftovers.METADATA


def test_a_gifs_profile_loses_its_text_however_little_that_saves():
    tight, _ = rewrite_once(encoded(photo(300, 200), "GIF"))
    source = tight[:-1] + profile_block(MATRIX) + b";"
    assert b"Mine" in source and b"Mine" not in rewrite_once(source, strip=True)[0]
