"""Ordinary files come out right, and bad ones are refused by name."""

import io
import struct
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    DATA,
    chunks_of,
    encoded,
    noise,
    photo,
    put,
    raw_png,
    read,
    run,
    shown,
    soft_disc,
    visible,
    with_chunks,
)
from PIL import Image, ImageCms, ImageFile, ImageOps

from kmquant import KmquantError, quantize
from kmquant.color import icc
from kmquant.color.smallest import smallest_profile
from kmquant.formats.gif.blocks import profile_block

SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
SWAPPED = SRGB.replace(b"rXYZ", b"????").replace(b"gXYZ", b"rXYZ").replace(b"????", b"gXYZ")


def flat(*color):
    return np.full((8, 8, len(color)), color, np.uint8)


def tiff(samples, photometric, extra=(), planar=False, more=()):
    """An uncompressed TIFF of H x W x C samples, which Pillow cannot write in these layouts."""
    height, width, count = samples.shape
    body = bytearray(8) + (samples.transpose(2, 0, 1) if planar else samples).tobytes()
    strips = count if planar else 1
    size = samples.nbytes // strips
    tags = {
        256: [width],
        257: [height],
        258: [8 * samples.itemsize] * count,
        259: [1],
        262: [photometric],
    }
    tags |= {273: range(8, len(body), size), 277: [count], 278: [height], 279: [size] * strips}
    tags |= {284: [1 + planar]} | ({338: extra} if extra else {}) | dict(more)
    entries = b""
    for tag, values in sorted(tags.items()):
        entries += struct.pack(
            "<HHII", tag, 4, len(values), values[0] if len(values) == 1 else len(body)
        )
        body += np.array(values, "<u4").tobytes()
    body[:8] = b"II*\0" + struct.pack("<I", len(body))
    return bytes(body + struct.pack("<H", len(tags)) + entries + bytes(4))


@pytest.mark.parametrize("format", ["PNG", "WEBP", "TIFF", "TGA", "ICO"])
def test_alpha_is_read_straight(format):
    disc = soft_disc()
    assert np.array_equal(
        visible(read(encoded(disc, format, lossless=True)).frames[0]), visible(disc)
    )


@pytest.mark.parametrize("format", ["PNG", "JPEG", "GIF", "BMP", "TIFF", "PPM", "TGA", "AVIF"])
@pytest.mark.parametrize("mode", ["RGB", "L", "1"])
def test_formats_are_read_by_content(format, mode):
    data = encoded(Image.fromarray(photo()).convert(mode), format)
    assert abs(read(data).frames[0].astype(int) - shown(data)).max() <= 2


def test_heic_is_read_and_its_missing_extra_is_named(monkeypatch):
    data = (DATA / "quadrants.heic").read_bytes()
    corners = read(data).frames[0, 16::32, 16::32].astype(int)
    assert (
        abs(corners - [[(200, 30, 30), (30, 200, 30)], [(30, 30, 200), (240, 240, 240)]]).max() <= 6
    )
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(KmquantError, match=r"kmquant\[heic\]"):
        read(data)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
@pytest.mark.parametrize("code", range(1, 9))
def test_every_orientation_comes_out_upright(format, code):
    stored = Image.fromarray(photo())
    stored.getexif()[274] = code
    upright = np.array(ImageOps.exif_transpose(stored))
    frame = read(
        encoded(photo(), format, exif=stored.getexif().tobytes(), quality=95)
        if format != "TIFF"
        else encoded(photo(), format, tiffinfo={274: code})
    ).frames[0]
    assert frame.shape == upright.shape
    assert abs(frame.astype(int) - upright).mean() < 5


def test_phone_and_print_jpegs():
    plain, second = encoded(photo(), "JPEG"), Image.new("RGB", (9, 9))
    scan = plain.index(b"\xff\xda")
    for data in (
        encoded(photo(), "MPO", save_all=True, append_images=[second]),
        encoded(photo(), "JPEG", progressive=True),
        plain + b"a motion photo's video",
        plain[:-2] + bytes(40) + plain[-2:],
        plain[:scan] + b"junk" + plain[scan:],
    ):
        assert np.array_equal(read(data).frames, read(plain).frames)
    cmyk = encoded(Image.fromarray(photo()).convert("CMYK"), "JPEG", quality=98)
    assert abs(read(cmyk).frames[0].astype(int) - photo()).max() <= 8


RAMP = np.arange(256, dtype="<u2").reshape(1, 256, 1) * 257


@pytest.mark.parametrize(
    "data",
    [
        encoded(RAMP[..., 0]),
        encoded(RAMP[..., 0], "TIFF"),
        tiff(~RAMP, 0),
        tiff(RAMP.repeat(3, 2), 2, planar=True),
        b"P5 256 1 65535\n" + RAMP.astype(">u2").tobytes(),
        b"P6 256 1 1020\n" + (RAMP // 257 * 4).repeat(3, 2).astype(">u2").tobytes(),
        b"P2 256 1 1020\n" + " ".join(str(4 * n) for n in range(256)).encode(),
    ],
    ids=range(7),
)
def test_deep_samples_are_scaled(data):
    assert np.array_equal(read(data).frames[0], (RAMP // 257).repeat(3, 2))
    assert not quantize(data).report["lossless"]


def test_tiff_layouts_that_pillow_lacks():
    assert read(tiff(flat(0, 255, 255, 0, 90), 5, [2])).frames[0, 0, 0].tolist() == [255, 0, 0, 90]
    lab = flat(128, 40, 226, 90)  # a and b are signed
    plain = read(tiff(lab[..., :3], 8)).frames[0, 0, 0].tolist()
    assert abs(np.array(plain) - (165, 93, 171)).max() <= 8
    for stored in (lab, lab.astype("<u2") * np.uint16([257, 256, 256, 257])):
        assert read(tiff(stored, 8, [2])).frames[0, 0, 0].tolist() == [*plain, 90]
    deep_grey = flat(50, 90).astype("<u2") * 257
    assert read(tiff(deep_grey, 1, [2])).frames[0, 0, 0].tolist() == [50, 50, 50, 90]


@pytest.mark.parametrize(
    ("depth", "row", "key"),
    [(2, [0b01100000], 1), (4, [0x57], 5), (8, [77, 78], 77), (16, [1, 2, 1, 3], 258)],
)
def test_grey_colour_keys(depth, row, key):
    data = with_chunks(raw_png(2, [row], depth, 0), tRNS=key.to_bytes(2))
    assert read(data).frames[0, 0, :, 3].tolist() == [0, 255]


@pytest.mark.parametrize(
    ("data", "name", "srgb"),
    [
        (encoded(flat(255, 0, 0), icc_profile=SWAPPED), "iCCP", (0, 255, 0)),
        (encoded(flat(255, 0, 0), "TIFF", icc_profile=SWAPPED), "iCCP", (0, 255, 0)),
        (with_chunks(encoded(flat(128, 128, 128)), gAMA=(100_000).to_bytes(4)), "gAMA", (188,) * 3),
        (
            with_chunks(encoded(flat(200, 50, 50)), cICP=bytes([12, 13, 0, 1])),
            "cICP",
            (218, 24, 40),
        ),
        (
            with_chunks(
                encoded(flat(200, 50, 50)),
                cHRM=struct.pack(">8I", 31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000),
            ),
            "cHRM",
            (218, 24, 40),
        ),
    ],
    ids=range(5),
)
def test_colour_is_kept_where_it_can_be_and_converted_elsewhere(data, name, srgb):
    image = quantize(put("in", data))
    for path in ("a.png", "a.gif", "a.npz", "a.webp"):
        image.save(path)
    assert name in chunks_of(Path("a.png").read_bytes())
    assert np.array_equal(shown("a.png"), shown(data))
    webp = Image.open("a.webp")
    managed = ImageCms.profileToProfile(
        webp, io.BytesIO(webp.info["icc_profile"]), io.BytesIO(SRGB)
    )
    for color in (shown("a.gif")[0, 0], np.load("a.npz")["centroids"][0], managed.getpixel((0, 0))):
        assert abs(np.array(color, int) - srgb).max() <= 1


def test_avif_keeps_a_wide_gamut():
    data = encoded(photo(), "AVIF")
    assert read(data).tags.cicp is None
    assert read(data.replace(b"nclx\0\1", b"nclx\0\x0c")).tags.cicp == bytes([12, 13, 0, 1])


def test_profiles_in_bmp_and_gif():
    header = struct.pack("<IiiHH40x4s52xII4x", 124, 1, 1, 1, 24, b"DEBM", 128, len(SWAPPED))
    bmp = b"BM" + struct.pack("<I4xI", 0, 138) + header + b"\0\0\xff\0" + SWAPPED
    plain = encoded(np.tile(photo(), (2, 2, 1)), "GIF")
    gif = plain[:-1] + profile_block(SWAPPED) + b";"
    assert read(bmp).tags.icc == read(gif).tags.icc == SWAPPED
    short_blocks = b"".join(bytes([1, byte]) for byte in SWAPPED)
    assert read(plain[:-1] + b"!\xff\x0bICCRGBG1012" + short_blocks + b"\0;").tags.icc == SWAPPED
    run("compress", put("a.gif", gif), "--in-place", "--strip", "-k", 8)
    assert Path("a.gif").read_bytes() != gif
    assert read(Path("a.gif").read_bytes()).tags.icc == smallest_profile(SWAPPED)


def test_a_grey_profile_is_applied():
    linear = (
        icc._build(np.eye(3), lambda code: code / 255)
        .replace(b"RGB XYZ ", b"GRAYXYZ ")
        .replace(b"rTRC", b"kTRC")
    )
    picture = read(encoded(flat(128)[..., 0], icc_profile=linear))
    assert (picture.frames[0, 0, 0].tolist(), picture.tags.icc) == ([188] * 3, None)


@pytest.mark.parametrize("profile", [SRGB, b"broken" * 40])
def test_a_new_file_keeps_its_resolution_and_nothing_else(profile):
    exif = Image.Exif()
    exif.get_ifd(0x8825)[1], exif[274] = "N", 6
    quantize(
        put("a.jpg", photo(), dpi=(300, 150), exif=exif, icc_profile=profile, comment="x")
    ).save("a.png")
    assert list(chunks_of(Path("a.png").read_bytes())) == ["IHDR", "pHYs", "PLTE", "IDAT", "IEND"]
    assert Image.open("a.png").info["dpi"] == pytest.approx((150, 300), abs=0.1)


@pytest.mark.parametrize("format", ["JPEG", "TIFF", "PNG"])
def test_no_resolution_is_invented(format):
    assert read(encoded(photo(), format)).tags.density is None


def test_large_text_chunks_are_no_obstacle():
    assert np.array_equal(
        read(with_chunks(encoded(photo()), tEXt=b"k\0" + b"x" * 9_000_000)).frames[0], photo()
    )


JPEG, PNG = encoded(photo(192, 128), "JPEG"), encoded(photo())
SCAN = JPEG.index(b"\xff\xda")
BAD = {
    "not supported: compression by WebP": tiff(flat(1, 2, 3), 2, more={259: [50001]}),
    "32768, as stored": tiff(flat(1), 1, more={322: [32768], 323: [32768], 324: [8], 325: [64]}),
    # The strip holds more rows than the picture, so libtiff never comes to its checksum.
    "incorrect data check": tiff(
        np.frombuffer(zlib.compress(bytes(9000))[:-1] + b"?", np.uint8).reshape(1, -1, 1),
        1,
        more={259: [8]},
    ),
    "empty": b"",
    "not an image": b"hello, world\n" * 9,
    "Git LFS": b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n",
    "SVG": b'\xef\xbb\xbf<?xml version="1.0"?>\n<!-- a logo -->\n<svg xmlns="x"/>',
    "floating-point": encoded(np.zeros((4, 4), np.float32), "TIFF"),
    "multi-page": encoded(photo(), "TIFF", save_all=True, append_images=[Image.new("L", (4, 4))]),
    "camera raw": tiff(flat(1, 2, 3), 2, more={254: [1], 330: [8]}),
    "12-bit JPEG": JPEG.replace(b"\xff\xc0\0\x11\x08", b"\xff\xc1\0\x11\x0c"),
    "damaged JPEG": JPEG[:2000] + JPEG[2900:],
    "damaged JPEG: ": JPEG[:SCAN] + b"junk" + JPEG[SCAN:2000] + JPEG[2900:],
    "checksum": PNG[:99] + b"?" + PNG[100:],
    "--max-pixels": raw_png(20_000, [b""], 8, 0, height=20_000),
    "see --max-pixels": b"P6 20000 20000 255\n",
}


@pytest.mark.parametrize("cause", BAD)
def test_bad_files_are_refused_by_name_and_in_silence(cause, capfd):
    with pytest.raises(KmquantError, match=cause):
        read(BAD[cause])
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    "format", ["PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF", "PPM", "TGA", "AVIF", "ICO"]
)
def test_cut_files_are_refused_and_mangled_ones_raise_nothing_else(format, capfd, monkeypatch):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)  # as many hosts do
    data = encoded(photo(), format)
    for share in (0.01, 0.3, 0.7, 0.97):
        with pytest.raises(KmquantError):
            read(data[: int(len(data) * share)])
    for seed in range(30):
        mangled = bytearray(data)
        mangled[seed * 5], mangled[-seed * 7 - 1] = noise(2, seed=seed)
        try:
            assert read(bytes(mangled), max_pixels=10**6).frames.dtype == np.uint8
        except KmquantError as error:
            assert str(error)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("tags", [{}, {262: 0}, {266: 2}, {278: 7}])
def test_a_garbled_fax_is_refused(tags):
    page = Image.fromarray(photo()).convert("1")
    data = encoded(page, "TIFF", compression="group4", tiffinfo=tags)
    assert np.array_equal(read(data).frames[0], shown(data))
    with pytest.raises(KmquantError, match="damaged TIFF"):
        read(data[:300] + bytes([1, 2, 3, 4]) + data[304:])


def test_a_jpeg_in_a_tiff_is_checked():
    data = encoded(photo(), "TIFF", compression="jpeg")
    assert np.array_equal(read(data).frames[0], shown(data))
    with pytest.raises(KmquantError, match="missing"):
        read(data[:900] + b"\xff\xd9" + data[902:])


@pytest.mark.parametrize(
    ("bits", "masks", "pixel", "color"),
    [
        (16, (0xF00, 0xF0, 0xF, 0), 0x0F81, [255, 136, 17]),
        (16, (0xF00, 0xF0, 0xF, 0xF000), 0x3F81, [255, 136, 17, 51]),
        (32, (0x3FF << 20, 0x3FF << 10, 0x3FF, 0), 0x3FF << 20 | 512, [255, 0, 128]),
        (32, (0xFF0000, 0xFF00, 0xFF, 0xFF000000), 0x010203, [1, 2, 3]),
    ],
)
def test_bmp_masks(bits, masks, pixel, color):
    header = struct.pack("<IiiHHI20x4I", 56, 1, 1, 1, bits, 3, *masks)
    data = b"BM" + struct.pack("<I4xI", 0, 70) + header + struct.pack("<I", pixel)
    assert read(data).frames[0, 0, 0].tolist() == color


def test_a_webp_is_refused_only_if_the_cut_reaches_its_picture():
    still = encoded(photo(), "WEBP", xmp=b"x" * 99)
    picture = read(still[:-50])
    assert np.array_equal(picture.frames, read(still).frames) and "cut short" in picture.notes[0]
    frames = [Image.fromarray(noise(8, 8, 3, seed=seed)) for seed in range(3)]
    clip = encoded(frames[0], "WEBP", save_all=True, append_images=frames[1:])
    with pytest.raises(KmquantError, match="missing"):
        read(clip[: clip.rindex(b"ANMF")])


def with_properties(data, own, unused=b""):
    """A one-item AVIF or HEIC with one more property, after a box that belongs to nothing."""
    data, growth = bytearray(data), len(unused) + len(own)
    ipco, ipma, iloc = (data.index(name) - 4 for name in (b"ipco", b"ipma", b"iloc"))

    def add(at, amount):
        data[at : at + 4] = (int.from_bytes(data[at : at + 4]) + amount).to_bytes(4)

    count, at = 0, ipco + 8
    while at < ipma:
        count, at = count + 1, at + int.from_bytes(data[at : at + 4])
    add(iloc + 20 if data[iloc + 13] >> 4 else iloc + 22, growth + 1)  # where the pixels are
    for name in (b"meta", b"iprp"):
        add(data.index(name) - 4, growth + 1)
    add(ipco, growth), add(ipma, 1)
    indices = slice(ipma + 19, ipma + 19 + data[ipma + 18])
    data[ipma + 18] += 1
    data[indices] = bytes(n + bool(unused) for n in [*data[indices], 0x80 | count + 1])
    return bytes(data[: ipco + 8] + unused + data[ipco + 8 : ipma] + own + data[ipma:])


@pytest.mark.parametrize("format", ["AVIF", "HEIC"])
def test_the_main_pictures_own_crop_and_colour_count(format):
    heic = DATA / "quadrants.heic"
    data = heic.read_bytes() if format == "HEIC" else encoded(photo(64, 64), "AVIF")
    crop = struct.pack(">I4s4IiIiI", 40, b"clap", 40, 1, 20, 1, -4, 1, 12, 2)
    hdr = struct.pack(">I8s3HB", 19, b"colrnclx", 9, 16, 9, 0)
    cropped = with_properties(data, crop, hdr)
    picture = read(cropped)
    assert abs(picture.frames.astype(int) - read(data).frames[:, 28:48, 8:48]).mean() < 1
    assert picture.tags.cicp is None
    with pytest.raises(KmquantError, match="as stored"):
        read(cropped, max_pixels=1000)


def test_an_avif_plays_as_often_as_it_says():
    frames = [Image.fromarray(noise(16, 16, 3, seed=seed)) for seed in range(2)]
    data = encoded(frames[0], "AVIF", save_all=True, append_images=frames[1:], duration=100)
    thrice = data.replace(b"\xff" * 8, (600).to_bytes(8))
    once = data.replace(b"elst\1\0\0\1", b"elst\1\0\0\0")
    assert [read(file).timing.plays for file in (data, thrice, once)] == [0, 3, 1]


@pytest.mark.parametrize(
    "profile", [SRGB, SWAPPED, icc._build(np.eye(3) * 0.9, lambda c: c / 255)], ids=range(3)
)
def test_a_matrix_profile_is_read_as_little_cms_reads_it(profile):
    colors = noise(1, 500, 3)
    managed = ImageCms.profileToProfile(
        Image.fromarray(colors), io.BytesIO(profile), io.BytesIO(SRGB)
    )
    assert abs(icc.through_matrix(profile, colors[0]) - np.array(managed)[0]).max() < 1.5
