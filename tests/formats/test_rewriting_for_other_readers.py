"""A rewrite shows the same in readers that differ from browsers, and a strip hands nothing on."""

import io
import struct
import subprocess
import textwrap
import zlib

import numpy as np
import pytest
from helpers import chunk, chunks_of, encoded, installed, noise, photo, put, run, shown, with_chunks
from PIL import Image

from kmquant.errors import KmquantError, Skipped, Unsupported
from kmquant.formats import reading
from kmquant.formats.gif import blocks
from kmquant.formats.gif.lossless import recompress
from kmquant.formats.orientation import orientation
from kmquant.formats.rewriting import readable_form, stripped
from kmquant.formats.writing import Original
from kmquant.kernels.lzw import lzw_decode, lzw_encode
from kmquant.pipeline.plan import plan_rewrite
from kmquant.pipeline.run import compress
from kmquant.settings import Settings

SECRET = b"12 Private Lane"
FRAMES = {"save_all": True, "append_images": [Image.fromarray(photo()[::-1])], "duration": 50}
VIDEO = b"\0\0\0\x18ftypmp42" + SECRET


def loaded(data):
    return reading.load(io.BytesIO(data), Settings())


def rewritten(data, *, strip=True, **settings):
    output = compress(
        data, plan_rewrite(Settings(**settings), loaded(data)[1], Original(data, strip))
    )
    if output.kept and output.data == data:
        raise Skipped(output.kept)
    return bytes(output.data)


def is_settled(data, **settings):
    try:
        return rewritten(data, **settings) == data
    except Skipped:
        return True


def exif():
    tags = Image.Exif()
    tags[274], tags[315] = 6, SECRET.decode()
    tags[0x8769] = {0xA005: {1: "R03"}}
    return tags.tobytes()


@pytest.mark.parametrize("channels", [[0, 0, 0], [0, 0, 0, 1]], ids=["RGB", "RGBA"])
def test_a_colour_file_of_greys_keeps_a_colour_type(channels):
    pixels = np.ascontiguousarray(photo()[..., channels])
    result = rewritten(encoded(pixels, compress_level=0), lossless=True)
    assert chunks_of(result)["IHDR"][9] in (2, 3, 6)
    assert np.array_equal(shown(result, "RGBA")[..., : len(channels)], pixels)


@pytest.mark.parametrize("settings", [{}, {"k": 16}, {"lossless": True}], ids=str)
@pytest.mark.parametrize("options", [{}, FRAMES], ids=["still", "animated"])
def test_a_strip_leaves_a_late_orientation_late(settings, options):
    plain = encoded(photo(), **options)
    result = rewritten(plain[:-12] + chunk(b"eXIf", exif()[6:]) + plain[-12:], **settings)
    chunks = chunks_of(result)
    assert struct.unpack_from(">II", chunks["IHDR"]) == (96, 64)
    assert list(chunks)[-2:] == ["eXIf", "IEND"] and orientation(chunks["eXIf"]) == 6
    assert SECRET not in result and is_settled(result, **settings)


def test_a_bare_late_orientation_is_no_reason_to_rewrite():
    plain = encoded(photo())
    result = rewritten(plain[:-12] + chunk(b"eXIf", exif()[6:]) + plain[-12:], lossless=True)
    split = result.replace(chunk(b"eXIf", chunks_of(result)["eXIf"]), b"")[:-12]
    split += chunk(b"IDAT", b"") + result[len(split) :]
    with pytest.raises(Skipped, match="would save under"):
        rewritten(split, lossless=True)


def riff(data, name, body):
    data += struct.pack("<4sI", name, len(body)) + body + bytes(len(body) % 2)
    return b"RIFF" + struct.pack("<I", len(data) - 8) + data[8:]


@pytest.mark.parametrize("prefix", [b"", b"Exif\0\0"])
@pytest.mark.parametrize("flag", [0, 8])
def test_a_strip_leaves_a_webps_orientation_as_it_was_stated(prefix, flag):
    data = bytearray(riff(encoded(photo(), "WEBP", xmp=SECRET), b"EXIF", prefix + exif()[6:]))
    data[20] |= flag
    result = stripped(*loaded(bytes(data)))
    kept = result[result.rindex(b"EXIF") + 8 :]
    assert result[20] == flag and kept.startswith(prefix + b"MM") and orientation(kept) == 6
    assert SECRET not in result and stripped(*loaded(result)) == result


XMP = b'<x:xmpmeta><rdf:Description dc:creator="%s" tiff:Orientation="6"/></x:xmpmeta>' % SECRET


def raw_profile(data, keyword=b"Raw profile type exif"):
    """EXIF in a zTXt chunk, as ImageMagick and GIMP write it."""
    text = f"\nexif\n{len(data):8}\n{textwrap.fill(data.hex(), 72)}\n"
    return keyword + b"\0\0" + zlib.compress(text.encode())


def upright_exif():
    tags = Image.Exif()
    tags[274] = 1
    return tags.tobytes()


def turned_by_text(kind, stated=b""):
    """A file that only text or XMP turns, unless the `stated` EXIF outranks that."""
    if kind in ("JPEG", "WEBP"):
        return encoded(photo(), kind, xmp=XMP, exif=stated, lossless=True)
    text = {
        "raw profile": {"zTXt": raw_profile(exif())},
        "XMP": {"iTXt": b"XML:com.adobe.xmp" + bytes(5) + XMP},
        "packed XMP": {"iTXt": b"XML:com.adobe.xmp\0\1\0en\0\0" + zlib.compress(XMP)},
    }
    return with_chunks(encoded(photo(), exif=stated), **text[kind])


@pytest.mark.parametrize("stated", [b"", upright_exif()], ids=["alone", "outranked"])
@pytest.mark.parametrize("kind", ["raw profile", "XMP", "packed XMP", "JPEG", "WEBP"])
def test_a_strip_leaves_an_orientation_that_only_text_states(kind, stated):
    data = turned_by_text(kind, stated)
    for result in (data, rewritten(data), stripped(*loaded(data))):
        image = Image.open(io.BytesIO(result))
        assert (image.size, image.getexif().get(274, 1)) == ((96, 64), 1 if stated else 6)
        is_bare = SECRET not in result and 315 not in image.getexif()
        assert result is data or is_bare
    assert is_settled(rewritten(data))


def test_a_raw_profile_keeps_the_name_that_decides_who_reads_it():
    keyword = b"Raw profile type APP1"  # Exiv2 obeys this one, and ImageMagick does not
    text = chunks_of(rewritten(with_chunks(encoded(photo()), zTXt=raw_profile(exif(), keyword))))
    name, _, _, digits = text["tEXt"].split(b"\n", 3)
    assert name == keyword + b"\0" and orientation(bytes.fromhex(digits.decode())) == 6


def test_imagemagick_turns_a_stripped_file_as_it_did_the_source():
    data = turned_by_text("raw profile")
    for one in (data, rewritten(data)):
        subprocess.run([installed("mogrify"), "-auto-orient", put("a.png", one)], check=True)
        assert Image.open("a.png").size == (64, 96)


@pytest.mark.parametrize("text", [b"\0not zlib", b"\0" + zlib.compress(b"\nexif\n4\nnot hex\xff")])
def test_broken_text_is_simply_stripped(text):
    data = with_chunks(encoded(photo()), zTXt=b"Raw profile type exif\0" + text)
    assert b"Raw profile" not in rewritten(data)


def longest_run_of_codes(data, depth):
    """The most codes between clear codes."""
    bits, clear = int.from_bytes(data, "little"), 1 << depth
    longest = count = 0
    while True:
        width = min(max((clear + 1 + count).bit_length(), depth + 1), 12)
        code, bits = bits % (1 << width), bits >> width
        if code == clear + 1:
            return longest
        count = 0 if code == clear else count + 1
        longest = max(longest, count)


def test_a_full_table_is_cleared_before_stb_image_gives_up():
    indices = noise(600, 600, top=2)
    data = lzw_encode(indices, 2, patient=True)
    assert longest_run_of_codes(data, 2) == 7900
    assert np.array_equal(lzw_decode(data, 2, indices.size), indices.ravel())


def odd_gif(seed):
    """Frames of any size, disposal and transparency, stored wastefully so that a rewrite wins."""
    random = np.random.default_rng(seed)
    file = blocks.File(24, 24, noise(8, 3, seed=seed).tobytes(), int(random.integers(8)))
    for number in range(3):
        whole = random.random() < (0.3 if number else 0.7)
        box = (0, 0, 24, 24) if whole else tuple(random.integers(4, 12, 4).tolist())
        coded = blocks.in_blocks(lzw_encode(random.integers(4, size=box[:1:-1], dtype=np.uint8), 8))
        clear, disposal = [None, None, 1, 7][random.integers(4)], int(random.integers(5))
        file.images.append(blocks.Image(box, b"", 8, coded, clear, disposal, 10))
    return file.head() + b"".join(image.encoded() for image in file.images) + b";"


PLAYERS = {
    "ffmpeg": "-v error -f gif -i - -fps_mode passthrough -f rawvideo -pix_fmt rgba -",
    "convert": "gif:- -coalesce -depth 8 rgba:-",
}


def played(player, data):
    command = [installed(player), *PLAYERS[player].split()]
    raw = subprocess.run(command, input=data, capture_output=True, check=True).stdout
    pixels = np.frombuffer(raw, np.uint8).reshape(-1, 4)
    return pixels * (pixels[:, 3:] > 0)


@pytest.mark.parametrize("player", PLAYERS)
def test_a_lossless_gif_plays_as_before(player):
    for seed in range(24):
        data = odd_gif(seed)
        result = recompress(data, strip=False)
        assert len(result) < len(data) and recompress(result, strip=False) == result
        assert np.array_equal(played(player, result), played(player, data)), seed


def test_a_gif_that_leaves_its_screen_uncovered_keeps_its_background():
    sources = [blocks.parse(odd_gif(seed)) for seed in range(24)]
    seed = next(n for n, file in enumerate(sources) if file.images[0].box[0])
    old, new = sources[seed], blocks.parse(recompress(odd_gif(seed), strip=False))
    assert (new.colors, new.background) == (old.colors, old.background)
    assert [image.clear for image in new.images] == [image.clear for image in old.images]


@pytest.mark.parametrize("option", ["--keep-original", "--lossless"])
def test_a_new_gif_lacks_the_sources_tail(tmp_path, option):
    put(tmp_path / "in.gif", encoded(photo(), "GIF") + SECRET)
    run("compress", tmp_path / "in.gif", "-o", tmp_path / "out.gif", option)
    assert SECRET not in (tmp_path / "out.gif").read_bytes()


@pytest.mark.parametrize("settings", [{}, {"k": 8}], ids=str)
def test_only_a_strip_takes_a_gifs_tail_in_place(settings):
    tight = recompress(encoded(photo(), "GIF"), strip=True)
    result = rewritten(tight + b"here", **settings)
    assert result.endswith(b"\0;") and is_settled(result, **settings)
    assert rewritten(tight + SECRET, strip=False, k=8).endswith(SECRET)


def test_stray_bytes_in_place_of_a_gifs_trailer_are_not_taken_for_blocks():
    data = encoded(photo(), "GIF")
    assert stripped(*loaded(data[:-1] + b"Paris, " + SECRET)) == data


@pytest.mark.parametrize("end", [b"", b"\xff\xd9"], ids=["open", "closed"])
@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_blocks": 2}])
def test_bytes_after_a_jpegs_last_block_go(options, end):
    data = encoded(photo(), "JPEG", **options)
    assert stripped(*loaded(data[:-2] + VIDEO + end)) == data


def test_stripping_a_jpeg_twice_changes_nothing():
    once = stripped(*loaded(encoded(photo(), "JPEG", exif=exif(), comment=SECRET)))
    assert SECRET not in once and b"R03" in once and stripped(*loaded(once)) == once


def jpeg_with(code, body):
    data = encoded(photo(), "JPEG")
    return data[:2] + bytes([255, code]) + (len(body) + 2).to_bytes(2) + body + data[2:]


@pytest.mark.parametrize(
    ("data", "lost"),
    [
        (jpeg_with(0xE1, exif() + encoded(photo(8, 8), "JPEG")), None),
        (encoded(photo(), "JPEG") + SECRET, None),
        (encoded(photo(), "WEBP", exif=exif(), xmp=SECRET), None),
        (encoded(photo(), "MPO", **FRAMES), "further pictures"),
        (jpeg_with(0xE2, b"urn:iso:std:iso:ts:21496:-1\0"), "gain map"),
        (jpeg_with(0xE1, b'xmlns:hdrgm="http://ns.adobe.com/hdr-gain-map/1.0/"'), "gain map"),
        (jpeg_with(0xEB, b"JP\0\0jumbjumdc2pa"), "signed provenance (C2PA)"),
        (encoded(photo(), "JPEG") + VIDEO, "motion photo's video"),
        (encoded(photo(), "JPEG")[:-2] + VIDEO, "motion photo's video"),
        (encoded(photo(), "WEBP") + VIDEO, "motion photo's video"),
        (riff(encoded(photo(), "WEBP"), b"C2PA", b"jumb"), "signed provenance (C2PA)"),
    ],
    ids=lambda value: "file" if isinstance(value, bytes) else None,
)
def test_what_a_strip_would_destroy_is_named(data, lost):
    original, header = Original(data, strip=True), loaded(data)[1]
    if lost is None:
        assert readable_form(original, header) == data
        return
    with pytest.raises(Skipped) as skip:
        readable_form(original, header)
    assert str(skip.value) == f"its metadata stays, as stripping would lose its {lost}"


def test_a_cut_jpeg_is_refused_and_not_stripped():
    data, header = loaded(encoded(photo(), "JPEG")[:-300])
    assert stripped(data, header) is None
    with pytest.raises(KmquantError, match="damaged"):
        readable_form(Original(data, strip=True), header)


def test_a_valid_png_that_is_not_read_is_told_from_a_damaged_one():
    data = encoded(photo())
    with pytest.raises(Unsupported, match="CgBI"):
        loaded(data[:8] + chunk(b"CgBI", bytes(4)) + data[8:])
    data, header = loaded(data[:33] + chunk(b"NEWs", b"") + data[33:])
    with pytest.raises(Unsupported, match="NEWs"):
        readable_form(Original(data, strip=False), header)
