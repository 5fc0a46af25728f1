"""GIF: the coder, odd files, and recompression without loss."""

import io

import numpy as np
import pytest
from helpers import encoded, noise, photo, visible
from PIL import Image, ImageCms, ImageSequence

from kmquant.color.smallest import smallest_profile
from kmquant.errors import KmquantError
from kmquant.formats.gif import blocks, read
from kmquant.formats.gif.lossless import recompress
from kmquant.kernels.lzw import few_colors, lzw_decode, lzw_encode, places
from kmquant.settings import Settings

INKS = bytes([255, 0, 0, 0, 255, 0, 0, 0, 255, 9, 9, 9])


def image(indices, left=0, top=0, colors=b"", **fields):
    indices = np.uint8(indices)
    data = blocks.in_blocks(lzw_encode(indices, 8))
    return blocks.Image((left, top, *indices.shape[::-1]), colors, 8, data, **fields)


def gif(*images, size=(4, 4), colors=INKS, **fields):
    head = blocks.File(*size, colors, **fields).head()
    return head + b"".join(one.encoded() for one in images) + b";"


def ours(data):
    return np.array(list(read.shown(blocks.parse(data))))


def pillows(data):
    frames = ImageSequence.Iterator(Image.open(io.BytesIO(data)))
    return np.array([visible(np.array(frame.convert("RGBA"))) for frame in frames])


def unpacked(data, depth, shape):
    stream = blocks.in_blocks(data)
    return np.array(Image.frombytes("P", shape[::-1], stream, "gif", depth, False))


@pytest.mark.parametrize("patient", [False, True])
@pytest.mark.parametrize("depth", [2, 5, 8])
@pytest.mark.parametrize("shape", [(1, 1), (1, 3), (7, 9), (300, 301)])
def test_both_decoders_read_what_the_coder_writes(shape, depth, patient):
    first = noise(*shape, top=1 << depth)
    first[len(first) // 2 :] %= 2
    data = lzw_encode(first, depth, patient=patient)
    assert np.array_equal(unpacked(data, depth, shape), first)
    assert np.array_equal(lzw_decode(data, depth, first.size), first.ravel())
    assert lzw_decode(data, depth, first.size + 1) is None

    second = np.where(noise(*shape, seed=1) < 128, first, np.uint8(3))
    either = lzw_encode(first, depth, second, patient=patient)
    chosen = unpacked(either, depth, shape)
    assert ((chosen == first) | (chosen == second)).all()
    assert first.size < 100 or len(either) < len(data)


def test_colours_are_numbered():
    keys = noise(40, 50).astype(np.uint32) * 65537
    table = np.unique(keys)
    assert np.array_equal(few_colors(keys), table)
    assert few_colors(np.arange(257, dtype=np.uint32)) is None
    expected = np.where(keys < table[99], np.searchsorted(table, keys), -1)
    assert np.array_equal(places(keys, table[:99]), expected)


@pytest.mark.parametrize("interlace", [False, True])
def test_another_writers_file_is_read(interlace):
    data = encoded(photo(203, 157), "GIF", interlace=interlace)
    assert np.array_equal(ours(data), pillows(data))


@pytest.mark.parametrize("disposal", [3, 4])
def test_a_frame_is_taken_back(disposal):
    data = gif(image(np.zeros((4, 4))), image([[1]], disposal=disposal), image([[2]], 3, 3))
    assert ours(data)[:, 0, 0, :3].tolist() == [[255, 0, 0], [0, 255, 0], [255, 0, 0]]


def test_stray_bytes_are_noted_unless_frames_are_lost():
    frame = image(np.zeros((4, 4)), delay=5)
    whole = gif(frame, frame)
    assert blocks.parse(whole[:-1] + b"\r\n;").notes
    assert np.array_equal(ours(whole[:-1] + b"\r\n;"), ours(whole))
    assert np.array_equal(ours(whole[:-1]), ours(whole))
    control = frame.encoded()[:8]
    short = frame._replace(box=(0, 0, 4, 5)).encoded()
    for rest in (control, control + b";", b"\r\n" + frame.encoded() + b";", short):
        with pytest.raises(KmquantError, match="damaged"):
            ours(whole[:-1] + rest)


def test_pixels_beyond_the_screen_count_against_the_limit():
    data = gif(image([[0]]), *[image(np.ones((30, 30)))] * 4, image([[2]], 9, 9), size=(1, 1))
    assert ours(data)[:, 0, 0, 1].tolist() == [0] + [255] * 5
    with pytest.raises(KmquantError, match="--max-pixels"):
        read.probe(io.BytesIO(data), "GIF", Settings(max_pixels=1000))


def test_delays_mean_what_browsers_make_of_them():
    data = gif(*(image([[0]], delay=delay) for delay in (0, 1, 2, 30)))
    header = read.probe(io.BytesIO(data), "GIF", Settings())
    assert [100 * frame.delay for frame in read.decode(data, header).frames] == [10, 10, 2, 30]


@pytest.mark.parametrize("seed", range(60))
def test_recompressing_keeps_every_frame_and_settles(seed):
    rng, images = np.random.default_rng(seed), []
    k = int(rng.choice([2, 4, 60, 256]))
    for number in range(rng.integers(1, 6)):
        left, top = rng.integers(20, size=2) * (number > 0 or seed % 2)
        images.append(
            image(
                rng.integers(k, size=(48 - 2 * top, 48 - 2 * left)),
                left,
                top,
                rng.bytes(3 * k) * (seed % 3 == 0),
                clear=[None, 1][rng.integers(2)],
                disposal=int(rng.integers(4)),
                delay=int(rng.integers(4)),
            )
        )
    data = gif(*images, size=(48, 48), colors=rng.bytes(3 * k), plays=seed % 4)
    result = recompress(data, strip=False)
    assert len(result) <= len(data)
    assert k > 4 or len(images) > 1 or len(result) < len(data)
    assert np.array_equal(ours(result), ours(data))
    if k <= 4:  # where Pillow differs from browsers on the source, it may go on doing so
        seen = pillows(result)
        assert np.array_equal(seen, ours(data)) or np.array_equal(seen, pillows(data))
    after = blocks.parse(result)
    assert ([one.delay for one in after.images], after.plays) == (
        [one.delay for one in images],
        seed % 4,
    )
    assert recompress(result, strip=False) == result


def test_recompressing_keeps_what_is_not_pixels():
    comment = b"!\xfe" + blocks.in_blocks(b"by me")
    icc = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    data = gif(image(np.eye(40), clear=0), size=(40, 40), icc=icc, metadata=[comment])
    kept, bare = (blocks.parse(recompress(data + b"more", strip=s)) for s in (False, True))
    assert (kept.metadata, bare.metadata) == ([comment], [])
    assert (kept.icc, bare.icc, bare.tail) == (icc, smallest_profile(icc), b"")
    assert bare.images[0].depth == 2
    assert bare.colors[3 * bare.images[0].clear :][:3] == INKS[:3]
