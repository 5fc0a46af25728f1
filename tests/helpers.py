"""Inputs that tests build for themselves, and ways to run the product."""

import io
import json
import os
import shutil
import struct
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageSequence

from kmquant.batch import work
from kmquant.batch.runner import Failure
from kmquant.formats import reading
from kmquant.formats.png import image_data
from kmquant.metrics.score import worst_score
from kmquant.model import Picture
from kmquant.settings import Settings

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT / "tests" / "data"
SAMPLES = ROOT / "sample_images"
COMMAND = [sys.executable, "-m", "kmquant"]
posix_only = pytest.mark.skipif(
    os.name == "nt", reason="needs links, signals, limits or a terminal"
)


def installed(program):
    """The path of another's program. The test is skipped without it."""
    path = shutil.which(program)
    # Other programs are called `convert` too, such as one of Windows's, but none `mogrify`.
    if not path or (program == "convert" and not shutil.which("mogrify")):
        pytest.skip(f"needs {program}")
    return path


def photo(width=96, height=64):
    return np.array(Image.open(SAMPLES / "coffee.jpg").resize((width, height)))


def soft_disc(side=64):
    y, x = np.mgrid[:side, :side] - side / 2
    alpha = np.clip((side * 0.45 - np.hypot(x, y)) * 40, 0, 255).astype(np.uint8)
    return np.dstack([photo(side, side), alpha])


def noise(*shape, top=256, seed=0):
    return np.random.default_rng(seed).integers(top, size=shape, dtype=np.uint8)


def encoded(image, format="PNG", **options):
    out = io.BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(
        out, format, **options
    )
    return out.getvalue()


def put(path, content, **options):
    """Write bytes, text or an array's image, making folders as needed."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, np.ndarray):
        Image.fromarray(content).save(path, **options)
    else:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def shown(source, mode="RGB"):
    with Image.open(io.BytesIO(source) if isinstance(source, bytes) else source) as image:
        return np.array(image.convert(mode))


def visible(rgba):
    """RGBA without the colours hidden under alpha 0."""
    return rgba * (rgba[..., 3:] > 0)


def scored(source, result):
    """The score of F x H x W x C frames."""
    return worst_score(Picture(source), Picture(result))


def read(data, **settings):
    return reading.decode(*reading.load(io.BytesIO(data), Settings(**settings)))


def rewrite_once(data, strip=False, **options):
    """The bytes that `--in-place` leaves, and its report or its reason."""
    settings = Settings(**options)
    made = work.rewritten(*reading.load(io.BytesIO(data), settings), settings, strip=strip)
    if isinstance(made, Failure):
        assert made.off_target, made.reason
        return data, {"reason": made.reason}
    return made.data, made.report | {"reason": made.kept}


def read_all(data, **settings):
    """An animation's F x H x W x 4 frames, its delays in seconds, and how often it plays."""
    pictures = [*reading.pictures(*reading.load(io.BytesIO(data), Settings(**settings)))]
    frames = [np.array(Image.fromarray(one.frames[0]).convert("RGBA")) for one in pictures]
    return np.array(frames), [one.timing.delay for one in pictures], pictures[0].timing.plays


def frames_of(source):
    """The F x H x W x 4 frames that Pillow shows, and their delays in milliseconds."""
    frames, delays = [], []
    with Image.open(io.BytesIO(source) if isinstance(source, bytes) else source) as image:
        for frame in ImageSequence.Iterator(image):
            frames.append(visible(np.array(frame.convert("RGBA"))))
            delays.append(frame.info.get("duration"))
    return np.array(frames), delays


def chunk(name, data):
    return struct.pack(">I4s", len(data), name) + data + struct.pack(">I", zlib.crc32(name + data))


def with_chunks(png, **chunks):
    return png[:33] + b"".join(chunk(n.encode(), data) for n, data in chunks.items()) + png[33:]


def raw_png(width, rows, depth, color_type, height=None):
    header = struct.pack(">II5B", width, height or len(rows), depth, color_type, 0, 0, 0)
    data = zlib.compress(b"".join(b"\0" + bytes(row) for row in rows))
    return (
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", data) + chunk(b"IEND", b"")
    )


def chunks_of(png):
    found, at = {}, 8
    while at < len(png):
        size, name = struct.unpack_from(">I4s", png, at)
        found[name.decode()] = png[at + 8 : at + 8 + size]
        at += size + 12
    return found


def run(*arguments, code=0, env=None, **options):
    """Run the command, and check its exit code and that it printed no traceback."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        env=os.environ | {"PYTHONUNBUFFERED": ""} | (env or {}),
        timeout=120,
        **options,
    )
    assert done.returncode == code, done.stderr
    assert b"Traceback" not in done.stderr
    return done


def records(*arguments, **options):
    return [json.loads(line) for line in run(*arguments, "--json", **options).stdout.splitlines()]


def refusal(*arguments, code=1, **options):
    """The one line that the command fails with."""
    (line,) = run(*arguments, code=code, **options).stderr.decode().splitlines()
    return line


def imports(*arguments, code=0):
    """The modules that the command loads, in any of its processes."""
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "imports")
        hook = f"event == 'import' and open({str(log)!r}, 'a', buffering=1).write(args[0] + '\\n')"
        put(
            Path(folder, "sitecustomize.py"),
            f"import sys; sys.addaudithook(lambda event, args: {hook})",
        )
        run(*arguments, code=code, env={"PYTHONPATH": folder})
        return set(log.read_text().split())


def statuses(*arguments, **options):
    found = records("compress", *arguments, **options)
    return {Path(record["input"]).as_posix(): record["status"] for record in found}


def tree(folder):
    files = sorted(path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def deflated(lines, effort):
    """Our zlib stream of these rows, each after the byte that says it is not filtered."""
    return image_data.zlib_stream(lines, effort, unfiltered)


def unfiltered(rows):
    return np.pad(rows, ((0, 0), (1, 0)))


def write_video(path, frames, rate=10, times=None):
    import av

    with av.open(path, "w") as file:
        stream = file.add_stream("png", rate)
        codec = stream.codec_context
        codec.height, codec.width, codec.pix_fmt = *frames.shape[1:3], "rgb24"
        for time, pixels in zip(times or range(len(frames)), frames, strict=True):
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            frame.pts = time
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
