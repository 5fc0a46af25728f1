"""Reading video: its colours, shape and times, and what is refused. PyAV makes the inputs."""

import io
import struct
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from helpers import photo, put

from kmquant import KmquantError, quantize
from kmquant.color import video
from kmquant.errors import Unsupported
from kmquant.formats import reading
from kmquant.formats.video import track
from kmquant.kernels import library
from kmquant.kernels.video import Plane, planes_to_rgb, top_code
from kmquant.settings import Settings

GREEN = (40, 180, 70)
GREEN_709, GREEN_601 = (138, 95, 70), (124, 100, 75)  # as Y, Cb and Cr of limited range
TENTH = Fraction(1, 10)
CODECS = {"mp4": "libx264", "mov": "libx264", "matroska": "libx264", "webm": "libvpx-vp9"}


class Pipe:
    """A file in which a writer cannot go back to state a length."""

    def __init__(self, file):
        self.write = file.write


def encode(frames, format="mp4", codec=None, *, times=None, sound=0, piped=False, **more):
    """`times` are in tenths of a second, and `sound` in seconds. The rest is set on the stream."""
    file = io.BytesIO()
    muxing, matrix = more.pop("muxing", {}), more.pop("matrix", None)
    with av.open(Pipe(file) if piped else file, "w", format, container_options=muxing) as out:
        stream = out.add_stream(codec or CODECS.get(format, "mpeg4"), 10)
        for name, value in ({"width": frames[0].width, "height": frames[0].height} | more).items():
            setattr(stream.codec_context, name, value)
        if matrix:
            a, b, c, d = (65536 * sign for sign in matrix)
            stream.set_display_matrix([a, b, 0, c, d, 0, 0, 0, 1 << 30])
        if sound:
            audio = out.add_stream("pcm_s16le", 8000, layout="mono")
            silence = np.zeros((1, round(8000 * sound)), np.int16)
            noise = av.AudioFrame.from_ndarray(silence, "s16", "mono")
            noise.sample_rate, noise.pts = 8000, 0
            out.mux(audio.encode(noise))
        for time, frame in zip(times or range(len(frames)), frames, strict=True):
            frame.pts, frame.time_base = time, TENTH
            out.mux(stream.encode(frame))
        out.mux(stream.encode())
    return file.getvalue()


def flat(samples, width=64, height=48):
    planes = np.tile(np.array(samples, np.uint8)[:, None, None], (1, height, width))
    return av.VideoFrame.from_ndarray(planes, "yuv444p")


def rgb(pixels):
    return av.VideoFrame.from_ndarray(pixels, "rgb24" if pixels.shape[2] == 3 else "rgba")


def moving(count):
    picture = np.random.default_rng(1).integers(0, 256, (6, 64, 3), np.uint8)
    picture = picture.repeat(8, 0).repeat(8, 1)
    return [rgb(picture[:, 2 * n : 2 * n + 64].copy()) for n in range(count)]


def probe(data, **settings):
    return reading.probe(io.BytesIO(data), Settings(**settings))


def read(data, **settings):
    header = probe(data, **settings)
    pictures = list(reading.pictures(data, header))
    assert len(pictures) == header.frames
    assert {one.frames.shape[1:3] for one in pictures} == {(header.height, header.width)}
    return pictures


def middle(data):
    pixels = read(data)[0].frames[0]
    return pixels[len(pixels) // 2, pixels.shape[1] // 2].astype(int)


def delays(data, **settings):
    return [picture.timing.delay / TENTH for picture in read(data, **settings)]


def joined(*sizes):
    """A WebM with five white frames of each size."""
    file = io.BytesIO()
    parts = [av.open(io.BytesIO(encode([flat((235, 128, 128), *s)] * 5, "webm"))) for s in sizes]
    with av.open(file, "w", "webm") as out:
        stream = out.add_stream_from_template(parts[0].streams.video[0], opaque=True)
        packets = [packet for part in parts for packet in part.demux() if packet.size]
        for number, packet in enumerate(packets):
            packet.stream, packet.pts, packet.dts = stream, 100 * number, 100 * number
            out.mux(packet)
    return file.getvalue()


@pytest.mark.parametrize(
    ("samples", "height", "how"),
    [
        (GREEN_601, 704, {}),
        (GREEN_709, 720, {}),
        (GREEN_601, 720, {"colorspace": 6, "color_trc": 6}),
        ((126, 97, 67), 720, {"color_range": 2}),
        ((142, 89, 63), 720, {"color_range": 2, "color_primaries": 1}),
        (GREEN_709, 48, {"colorspace": 1, "color_primaries": 1, "color_trc": 1}),
        (GREEN_709, 48, {"colorspace": 1, "pix_fmt": "yuv422p10le"}),
        (GREEN_709, 48, {"colorspace": 1, "format": "webm", "codec": "libvpx"}),
        (GREEN_601, 48, {"format": "avi", "codec": "rawvideo", "pix_fmt": "yuyv422"}),
        ((142, 89, 63), 48, {"colorspace": 1, "color_range": 2}),
        ((146, 97, 93), 48, {"colorspace": 1, "color_primaries": 12, "color_trc": 13}),
    ],
)
def test_colours_follow_the_tags_and_untagged_hd_is_bt709(samples, height, how):
    assert abs(middle(encode([flat(samples, 64, height)], **how)) - GREEN).max() <= 3


@pytest.mark.parametrize(
    ("format", "codec", "pix_fmt"),
    [
        ("mov", "png", "rgb24"),
        ("mov", "qtrle", "rgb24"),
        ("matroska", "ffv1", "bgr0"),
        ("mp4", "libx264rgb", "rgb24"),
        ("avi", "rawvideo", "bgr24"),
        ("avi", "mjpeg", "yuvj420p"),
    ],
)
def test_other_layouts_are_read(format, codec, pix_fmt):
    frame = rgb(np.full((47, 63, 3), GREEN, np.uint8))
    assert abs(middle(encode([frame], format, codec, pix_fmt=pix_fmt))[:3] - GREEN).max() <= 2


@pytest.mark.parametrize(("primaries", "in_chromium"), [(6, (59, 177, 68)), (5, (10, 180, 72))])
def test_the_primaries_of_standard_definition_are_converted(primaries, in_chromium):
    data = encode([flat(GREEN_601)], colorspace=6, color_primaries=primaries, options={"qp": "0"})
    assert abs(middle(data) - in_chromium).max() <= 3


@pytest.mark.parametrize(
    ("format", "codec", "pix_fmt"),
    [("avi", "rawvideo", "rgb555le"), ("mov", "rawvideo", "rgb565le")],
)
def test_shallow_rgb_reaches_white(format, codec, pix_fmt):
    frame = av.VideoFrame(64, 48, pix_fmt)
    frame.planes[0].update(b"\xff" * frame.planes[0].buffer_size)
    assert middle(encode([frame], format, codec, pix_fmt=pix_fmt)).tolist() == [255] * 3


def test_white_black_and_grey_are_exact():
    for luma, level in ((235, 255), (16, 0), (126, 128)):
        for tags in ({}, {"color_primaries": 12}):
            data = encode([flat((luma, 128, 128))], options={"qp": "0"}, **tags)
            assert middle(data).tolist() == [level] * 3
    grey = av.VideoFrame.from_ndarray(np.full((8, 8), 77, np.uint8), "gray")
    assert middle(encode([grey], "mov", "png", pix_fmt="gray")).tolist() == [77] * 3


@pytest.mark.parametrize(("transfer", "grey", "white"), [(16, 0.38, 0.58), (18, 0.38, 0.75)])
def test_hdr_has_its_grey_card_and_its_white_where_they_belong(transfer, grey, white):
    tags = {"colorspace": 9, "color_primaries": 9, "color_trc": transfer, "pix_fmt": "yuv420p10le"}
    files = [encode([flat((16 + 219 * code, 128, 128))], **tags) for code in (grey, white, 1)]
    card, paper, highlight = (middle(data)[1] for data in files)
    assert 95 < card < 125 and 215 < paper < 240 and highlight == 255
    assert "HDR" in read(files[0])[0].notes[0]


def test_ictcp_is_unsupported_and_not_damaged():
    with pytest.raises(Unsupported, match="ICtCp"):
        read(encode([flat(GREEN_709)], colorspace=14))


@pytest.mark.parametrize(
    ("format", "codec", "pix_fmt"),
    [
        ("webm", "libvpx-vp9", "yuva420p"),
        ("webm", "libvpx", "yuva420p"),
        ("mov", "prores_ks", "yuva444p10le"),
        ("mov", "png", "rgba"),
    ],
)
def test_alpha_is_kept(format, codec, pix_fmt):
    pixels = np.full((48, 96, 4), (*GREEN, 255), np.uint8)
    pixels[:, :32, 3], pixels[:, 32:64, 3] = 0, 128
    data = encode([rgb(pixels)] * 3, format, codec, pix_fmt=pix_fmt, options={"auto-alt-ref": "0"})
    shown = read(data)[2].frames[0, 24].astype(int)
    assert abs(shown[16::32, 3] - (0, 128, 255)).max() <= 2
    assert abs(shown[80, :3] - GREEN).max() <= 4


def test_interlaced_video_has_its_picture():
    data = encode([flat(GREEN_601, 64, 64)] * 3, options={"flags": "+ildct+ilme"})
    assert next(av.open(io.BytesIO(data)).decode()).interlaced_frame
    assert abs(middle(data) - GREEN).max() <= 3


@pytest.mark.parametrize("a, b, c, d", [(s, 0, 0, t) for s in (1, -1) for t in (1, -1)])
@pytest.mark.parametrize("turned", [False, True])
def test_every_turn_and_mirror_is_applied(a, b, c, d, turned):
    a, b, c, d = (b, a, d, c) if turned else (a, b, c, d)
    stored = read(encode(moving(1)))[0].frames[0]
    shown = read(encode(moving(1), matrix=(a, b, c, d)))[0].frames[0]
    y, x = np.mgrid[:48, :64]
    to_x, to_y = a * x + c * y, b * x + d * y  # as ISO 14496-12 defines the matrix
    assert np.array_equal(shown[to_y - to_y.min(), to_x - to_x.min()], stored)


def test_pixels_are_made_square_before_the_turn():
    data = encode(moving(2), sample_aspect_ratio=Fraction(2), matrix=(0, 1, -1, 0))
    assert read(data)[0].frames.shape == (1, 128, 48, 3)


def test_a_frame_of_another_size_keeps_its_shape():
    first, *_, last = read(joined((64, 32), (64, 64)))
    assert (last.frames[0, 16, :, 0] > 128).tolist() == [False] * 16 + [True] * 32 + [False] * 16
    assert not first.notes and "changes size" in last.notes[0]


def test_the_limit_holds_for_frames_that_grow():
    data = joined((16, 16), (128, 128))
    assert len(read(data, max_pixels=6 * 128 * 128)) == 10
    for limit in (128 * 127, 4 * 128 * 128):
        with pytest.raises(KmquantError, match=r"128 x 128.* over the limit"):
            read(data, max_pixels=limit)
    with pytest.raises(KmquantError, match="far over --max-pixels"):  # the decoder's own refusal
        read(joined((16, 16), (1200, 1000)), max_pixels=10_000)
    with pytest.raises(KmquantError, match="as stored, is over"):
        probe(encode([flat(GREEN_601, 800, 600)]), max_pixels=10_000)


@pytest.mark.parametrize("format", ["mov", "matroska"])
def test_the_length_is_that_of_the_picture(format):
    frames, plain = moving(4), {"max_b_frames": 0}
    assert delays(encode(frames, format, times=range(300, 304))) == [1] * 4
    assert delays(encode(frames, format, times=range(20, 24), sound=2.4)) == [1] * 4
    assert delays(encode(frames, format, times=[0, 1, 9, 10], **plain)) == [1, 8, 1, 1]
    assert delays(encode(frames, format, sound=0.5)) == [1] * 4
    assert delays(encode(frames, format, sound=2)) == [1, 1, 1, 17]


@pytest.mark.parametrize("format", ["mp4", "matroska"])
def test_a_last_frame_that_is_held_keeps_its_time(format):
    source, file = av.open(io.BytesIO(encode(moving(3), max_b_frames=0))), io.BytesIO()
    with av.open(file, "w", format) as out:
        stream = out.add_stream_from_template(source.streams.video[0])
        for packet, tenths in zip(source.demux(), (1, 1, 30), strict=False):
            packet.stream, packet.duration = stream, packet.duration * tenths
            out.mux(packet)
    assert delays(file.getvalue()) == [1, 1, 30]


def test_a_part_of_a_video_with_a_palette_has_its_colours():
    palette = np.tile(np.array([255, *GREEN], np.uint8), (256, 1))
    indices = np.full((8, 8), 7, np.uint8)
    frames = [av.VideoFrame.from_ndarray((indices, palette), "pal8") for _ in range(9)]
    data = encode(frames, "avi", "rawvideo", pix_fmt="pal8")
    assert read(data, start=0.5)[0].frames[0, 0, 0].tolist() == list(GREEN)


FILES = {
    "mp4": {"muxing": {"movflags": "negative_cts_offsets"}},
    "late": {"times": range(300, 360)},
    "edited": {"times": range(-5, 55)},
    "open": {"options": {"x264-params": "open-gop=1:b-adapt=0:scenecut=0"}},
    "fragments": {"muxing": {"movflags": "frag_keyframe+empty_moov"}, "piped": True},
    "mkv": {"format": "matroska"},
    "piped-mkv": {"format": "matroska", "piped": True},
    "webm": {"format": "webm"},
    "avi": {"format": "avi"},
    "piped-avi": {"format": "avi", "piped": True},
    "reordered-avi": {"format": "avi", "max_b_frames": 2},
}


@pytest.mark.parametrize("name", FILES)
def test_a_part_has_the_frames_that_show_in_it(name):
    data = encode(moving(60), gop_size=10, **FILES[name])
    whole = read(data)
    count = 55 if name == "edited" else 60
    assert [picture.timing.delay for picture in whole] == [TENTH] * count
    for start, end, first, stop in (
        (None, 0.3, 0, 3),
        (0.95, 1.21, 9, 13),
        (1.9, 2.2, 19, 22),
        (3, 3.2, 30, 32),
        (5.25, 99, 52, count),
    ):
        settings = {"start": start, "end": end, "max_pixels": 64 * 48 * (stop - first)}
        header, part = probe(data, **settings), read(data, **settings)
        assert (header.starts_at, header.fps) == (first * TENTH, 10)
        for one, other in zip(part, whole[first:stop], strict=True):
            assert np.array_equal(one.frames, other.frames) and one.timing == other.timing
        (still,) = read(data, start=start, first_frame=True)
        assert np.array_equal(still.frames, whole[first].frames)
    for start in (count / 10, 1e6):
        with pytest.raises(KmquantError, match=f"is {count / 10:g} seconds long"):
            probe(data, start=start)


def test_a_part_is_found_without_reading_the_rest(monkeypatch):
    data, seen, packets = encode(moving(100) * 4, gop_size=10), [], track.Track.packets

    def watched(self):
        for packet in packets(self):
            seen.append(packet)
            yield packet

    monkeypatch.setattr(track.Track, "packets", watched)
    assert len(read(data, start=20, end=20.5)) == 5
    assert len(seen) < 80


@pytest.mark.parametrize("name", ["mp4", "fragments", "mkv", "piped-mkv", "avi", "piped-avi"])
def test_a_cut_file_is_refused_wherever_the_part_is(name):
    data = encode(moving(60), gop_size=10, **FILES[name])
    packet = list(av.open(io.BytesIO(data)).demux())[44]
    for size in (packet.pos + packet.size // 2, len(data) - 3):
        with pytest.raises(KmquantError, match="ends too soon"):
            probe(data[:size], end=0.2)


@pytest.mark.parametrize("tail", [b"\n", b"\r\n", b"\0\0", b"uploadedby someone\n"])
@pytest.mark.parametrize("name", ["mp4", "fragments", "mkv", "piped-mkv", "avi", "piped-avi"])
def test_bytes_after_the_end_are_no_cut(name, tail):
    data = encode(moving(5), **FILES[name])
    assert delays(data + tail) == delays(data)


def test_a_cut_is_noticed_in_a_box_that_runs_to_the_end():
    data = encode(moving(60), **FILES["fragments"])
    at = data.rindex(b"mdat") - 4
    with pytest.raises(KmquantError, match="ends too soon"):
        probe(data[:at] + bytes(4) + data[at + 4 : at + 40], end=0.1)


def test_a_recording_whose_clusters_have_no_size_is_read_unless_it_is_cut():
    data = encode(moving(8), "webm", piped=True)
    at = data.index(b"\x1f\x43\xb6\x75") + 4
    width = 9 - data[at].bit_length()
    data = data[:at] + b"\x01" + b"\xff" * 7 + data[at + width :]
    assert delays(data) == [1] * 8
    with pytest.raises(KmquantError, match="ends too soon"):
        probe(data[:-5])


def test_a_frame_that_the_decoder_had_to_patch_is_refused():
    data = bytearray(encode(moving(9), "avi"))
    packet = next(av.open(io.BytesIO(data)).demux())
    at = packet.pos + packet.size // 2
    data[at : at + 200] = bytes(200)
    with pytest.raises(KmquantError, match="damaged"):
        read(bytes(data))


@pytest.mark.parametrize("container", ["mp4", "matroska", "avi"])
def test_metadata_that_is_not_utf_8_does_no_harm(container):
    data = encode(moving(3), container)
    odd = data.replace(b"Lavf", b"L\xe4vf").replace(b"VideoHandler", b"Vid\xe9oHandler")
    assert odd != data
    assert len(quantize(odd).to_bytes()) == len(quantize(data).to_bytes())


def box(name, *parts):
    return struct.pack(">I4s", 8 + sum(map(len, parts)), name) + b"".join(parts)


def test_no_other_file_is_opened(monkeypatch):
    data = encode(moving(3), "mov")
    put("other.mov", data)
    # A Macintosh alias, which says that the samples are in the file beside this one.
    path = b"disk:other.mov"
    alias = bytes(14) + b"\4disk".ljust(28, b"\0") + bytes(12) + bytes(64) + bytes(16)
    alias += struct.pack(">HH", 1, 1) + bytes(16) + struct.pack(">HH", 2, len(path)) + path
    entry = box(b"alis", alias, b"\xff\xff\0\0")
    at = data.index(b"url ", data.index(b"dref")) - 4
    linked = bytearray(data[:at] + entry + data[at + 12 :])
    for name in (b"moov", b"trak", b"mdia", b"minf", b"dinf", b"dref"):
        place = data.index(name, data.rindex(b"moov")) - 4
        struct.pack_into(
            ">I", linked, place, int.from_bytes(data[place : place + 4]) + len(entry) - 12
        )
    # FFmpeg finds the folder by a forward slash, even on Windows.
    with open(Path(put("linked.mov", bytes(linked))).resolve().as_posix(), "rb") as file:
        with pytest.raises(Unsupported, match="no video"):
            reading.probe(file, Settings())
        monkeypatch.setattr(track, "_NOTHING_ELSE", {"enable_drefs": "1"})
        file.seek(0)
        assert reading.probe(file, Settings()).frames == 3  # so the link itself is sound


def test_a_file_is_opened_only_as_the_container_that_it_passed_for():
    put("other.mp4", encode(moving(3)))
    for data in (b"ffconcat version 1.0\nfile other.mp4\n", encode(moving(3), "avi")):
        opening = track.opened(io.BytesIO(data), "Matroska", None)
        with pytest.raises(KmquantError, match="damaged"), opening:
            pass


def test_pyav_is_loaded_only_for_video_and_opencv_is_not():
    code = (
        "import sys, kmquant; kmquant.quantize(sys.argv[1]); print({'av', 'cv2'} & {*sys.modules})"
    )
    for name, loaded in (
        (put("a.png", photo()), "set()"),
        (put("a.mp4", encode(moving(2))), "{'av'}"),
    ):
        assert (
            subprocess.check_output([sys.executable, "-c", code, name], text=True).strip() == loaded
        )


@pytest.mark.parametrize("path", library.supported())
@pytest.mark.parametrize("bits", [8, 10])
@pytest.mark.parametrize("tags", [(1, 1), (9, 18)])
@pytest.mark.parametrize(("across", "down", "count"), [(0, 0, 4), (1, 1, 3), (2, 0, 3)])
def test_the_kernel_equals_plain_arithmetic(monkeypatch, path, bits, tags, across, down, count):
    monkeypatch.setattr(library, "active", lambda: path)
    rng, (y, x) = np.random.default_rng(0), np.mgrid[:5, :301]
    stored = rng.integers(0, 1 << bits, (count, 5, 304)).astype("u1" if bits == 8 else "<u2")
    steps = [(0, 0), (across, down), (across, down), (0, 0)][:count]
    full = [rows[y >> d, x >> a].astype("f4") for rows, (a, d) in zip(stored, steps, strict=True)]

    def mixed(rows, matrix, top):
        sums = [m[0] * rows[0] + m[1] * rows[1] + m[2] * rows[2] + (m[3] + 0.5) for m in matrix]
        return np.array(sums).astype(int).clip(0, top)

    light = video.to_srgb(*tags)
    matrix = video.to_codes(1, False, bits, top_code(light))
    codes = mixed(full, matrix, top_code(light))
    if light:
        lit = light.of_code[codes] * light.gain[codes.max(axis=0)]
        codes = light.encoded[mixed(lit, light.gamut, len(light.encoded) - 1)]
    alpha = [np.round(plane * 255 / ((1 << bits) - 1)) for plane in full[3:]]
    planes = [Plane(rows.view(np.uint8), *step) for rows, step in zip(stored, steps, strict=True)]
    result = planes_to_rgb(planes, bits, (301, 5), matrix, light)
    assert np.array_equal(result, np.dstack([*codes, *alpha]))
    with pytest.raises(ValueError, match="smaller"):
        planes_to_rgb(planes, bits, (305, 5), matrix, light)


@pytest.mark.parametrize("start", [None, 1.5])
def test_packets_that_are_timed_in_the_order_of_storing_lose_no_frame(start):
    out, frames = io.BytesIO(), [np.full((48, 64, 3), 8 * n, np.uint8) for n in range(30)]
    with av.open(out, "w", format="mp4") as file:
        options = {"x264-params": "b-adapt=0:bframes=2:keyint=10:scenecut=0:qp=1"}
        stream = file.add_stream("libx264", 10, options, width=64, height=48)
        packets = [p for f in frames for p in stream.encode(av.VideoFrame.from_ndarray(f, "rgb24"))]
        for number, packet in enumerate([*packets, *stream.encode()]):
            packet.pts = packet.dts = number
            file.mux(packet)
    shown = [round(one.frames.mean() / 8) for one in read(out.getvalue(), start=start)]
    assert shown == list(range(15 if start else 0, 30))


@pytest.mark.parametrize("start", [1.05, 1.25, 2.15])
def test_a_seek_steps_back_where_a_key_frame_only_begins_a_refresh(start):
    picture = np.random.default_rng(1).integers(0, 256, (6, 64, 3), np.uint8).repeat(8, 0)
    frames = [rgb(np.roll(picture.repeat(8, 1), 2 * n, axis=1)) for n in range(30)]
    data = encode(frames, options={"x264-params": "intra-refresh=1:keyint=10:bframes=0:ref=1"})
    expected = [one.frames for one in read(data)[int(10 * start) :]]
    assert np.array_equal([one.frames for one in read(data, start=start)], expected)
