import io
import json
import struct
import zipfile
import zlib
from pathlib import Path

import kmq_reference
import numpy as np
import pytest
from helpers import DATA, noise, photo, put, records, refusal, run, shown, soft_disc, tree, visible
from hypothesis import given
from hypothesis import strategies as st

import kmquant
from kmquant.formats.bundle import kmq, npz
from kmquant.formats.bundle.opening import open_bundle
from kmquant.formats.png import write as png_write
from kmquant.formats.writing import Request
from kmquant.kernels import library
from kmquant.metrics.report import Measures
from kmquant.model import IndexedImage, Tags

GOLDEN = DATA
TILED = np.tile(noise(1, 60, 3), (9, 5, 1))
MEASURES = Measures(1234, 255**2 * 99, 3, 70.25)
REQUEST = Request(MEASURES, "default")


def bundle_of(pixels, k):
    return kmq.write(kmquant.quantize(pixels, k)._image, REQUEST)


def resealed(data):
    return bytes(data[:-4]) + struct.pack("<I", zlib.crc32(data[:-4]))


@given(
    st.integers(1, 40), st.integers(1, 40), st.integers(1, 256), st.integers(1, 9), st.booleans()
)
def test_round_trip_and_never_larger_than_png(height, width, k, run, tagged):
    frames = noise(1, height, width, top=k).repeat(run, axis=2)
    tags = Tags(
        b"profile" * 50, bytes(range(4)), bytes(range(32)), b"\x0c\x0d\0\1", bytes(range(9))
    )
    image = IndexedImage(frames, noise(k, 4, seed=k), tags if tagged else Tags())
    data = kmq.write(image, REQUEST)
    bundle = open_bundle(data, 10**6)
    back = bundle.decode()
    assert np.array_equal(back.frames, frames) and np.array_equal(back.colors, image.colors)
    assert (back.tags, bundle.measures) == (image.tags, MEASURES)
    assert len(data) < len(png_write.encode(image, "default"))


@pytest.mark.parametrize(
    ("pixels", "k", "method"),
    [(soft_disc(), 3, 0), (photo(40, 30), 37, 0), (soft_disc(), 200, 0), (TILED, 13, 1)],
)
def test_the_specification_is_enough_to_decode(pixels, k, method, monkeypatch):
    data = bundle_of(pixels, k)
    indices, palette = kmq_reference.decode(data)
    assert data[5] == method
    for path in library.supported():
        monkeypatch.setattr(library, "active", lambda path=path: path)
        image = open_bundle(data, 10**6).decode()
        assert (image.frames[0].tolist(), image.colors.tolist()) == (indices, palette)


@pytest.mark.parametrize("name", sorted(path.name for path in GOLDEN.glob("v1-*.[kn][mp][qz]")))
def test_stored_bundles_still_open(name):
    """These files are what users have on disk. Never regenerate them."""
    expected = GOLDEN / (Path(name).stem + ".png")
    image = kmquant.load(GOLDEN / name)
    image.save("a.png")
    assert np.array_equal(shown("a.png", "RGBA"), shown(expected, "RGBA"))
    assert image._image.tags == kmquant.quantize(expected)._image.tags
    assert (
        image.report.items() >= json.loads((GOLDEN / "v1-reports.json").read_text())[name].items()
    )


def test_bands_are_cut_as_specified():
    indices, _ = kmq_reference.decode((GOLDEN / "v1-bands.kmq").read_bytes())
    assert indices == kmquant.load(GOLDEN / "v1-bands.kmq").indices.tolist()


@pytest.mark.parametrize("format", ["kmq", "npz"])
def test_decompress_and_info_agree_with_compress(format):
    put("in.png", visible(soft_disc()))
    run("compress", "in.png", "-k", 12, "-o", "direct.png")
    (made,) = records("compress", "in.png", "-k", 12, "-o", f"a.{format}")
    run("decompress", f"a.{format}")
    assert Path("a.png").read_bytes() == Path("direct.png").read_bytes()
    (described,) = records("info", f"a.{format}")
    assert (
        described
        | {"input": "in.png", "output": f"a.{format}", "status": "written", "lossless": False}
        == made
    )
    assert b"in.png" not in Path(f"a.{format}").read_bytes()


def test_plain_numpy_opens_an_npz():
    image = kmquant.quantize(photo(), 4)
    image.save("a.npz")
    with np.load("a.npz") as bundle:
        assert sorted(bundle) == ["centroids", "indices", "report"]
        assert (bundle["indices"].dtype, bundle["centroids"].shape) == (np.uint8, (4, 3))
        assert np.array_equal(bundle["centroids"][bundle["indices"]], image.to_array())
        assert json.loads(str(bundle["report"])).items() <= image.report.items()


GOOD = bundle_of(photo(), 9)


def test_every_cut_and_every_altered_byte_is_refused():
    for at in range(len(GOOD)):
        for data in (GOOD[:at], GOOD[:at] + bytes([GOOD[at] ^ 16]) + GOOD[at + 1 :]):
            with pytest.raises(kmquant.KmquantError):
                open_bundle(data, 10**6)


@pytest.mark.parametrize("good", [GOOD, bundle_of(TILED, 9)], ids=["modelled", "deflated"])
@given(st.lists(st.tuples(st.integers(4, 99), st.integers(0, 255)), min_size=1, max_size=3))
def test_nonsense_under_a_valid_checksum_is_refused_or_in_bounds(good, edits):
    data = bytearray(good)
    for at, value in edits:
        data[at % len(data)] = value
    try:
        image = open_bundle(resealed(data), 10**5).decode()
    except kmquant.KmquantError:
        return
    assert image.frames.max() < len(image.colors)


def npz_with(**members):
    good = zipfile.ZipFile(io.BytesIO(npz.write(kmquant.quantize(photo(), 4)._image, REQUEST)))
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        for name in good.namelist():
            archive.writestr(name, members.get(name[:-4]) or good.read(name))
    return out.getvalue()


def npy(shape, body=b"", type="|u1"):
    np.lib.format.write_array_header_1_0(
        out := io.BytesIO(), {"descr": type, "fortran_order": False, "shape": shape}
    )
    return out.getvalue() + body


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (GOOD[:4] + b"\2" + GOOD[5:], "newer kmquant"),
        (GOOD[:-9], "truncated"),
        (b"\x89PNG", "not a .kmq"),
        (resealed(GOOD[:8] + b"\xff" * 8 + GOOD[16:]), "--max-pixels"),
        (npz_with(indices=npy((10**6, 10**6))), "--max-pixels"),
        (npz_with(centroids=npy((10**11, 3))), "centroids"),
        (npz_with(report=npy((), type="<U99999999")), "too long"),
        (npz_with(indices=npy((64, 96), b"\x09" * 64 * 96)), "no centroid"),
        (npz_with()[:-30], "damaged"),
    ],
    ids=range(9),
)
def test_refusals_are_one_line_and_write_nothing(data, cause):
    assert cause in refusal("decompress", put("a.kmq", data))
    assert list(tree(".")) == ["a.kmq"]


@pytest.mark.parametrize("command", ["info", "decompress"])
def test_altered_indices_in_an_npz_are_refused(command):
    data = bytearray(npz_with())
    data[zipfile.ZipFile(io.BytesIO(data)).getinfo("centroids.npy").header_offset - 1] ^= 1
    assert "damaged" in refusal(command, put("a.npz", bytes(data)))
