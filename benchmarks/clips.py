"""Animations: bytes, scores and time against gifski and gifsicle, and memory on long videos."""

import shutil
from pathlib import Path
from statistics import fmean

import cv2
import numpy as np
from PIL import Image, ImageSequence

from benchmarks.common import (
    KMQUANT,
    geometric_mean,
    heading,
    images_in,
    row,
    run,
    side_by_side,
    time_and_peak,
    timed,
)
from kmquant.metrics.ssimulacra2 import score as ssimulacra2

_FPS = 10


def _folders(inputs):
    found = Path(inputs.clips).iterdir() if inputs.clips else ()
    return sorted(path for path in found if path.is_dir())


def _shown(gif):
    """The frame that shows at each of the clip's moments: a peer may merge frames."""
    with Image.open(gif) as image:
        for frame in ImageSequence.Iterator(image):
            yield from [np.array(frame.convert("RGB"))] * round(
                frame.info["duration"] * _FPS / 1000
            )


def worst_color(source, result):
    """The largest CIELAB distance between two RGB frames, once a blur has mixed any dither."""
    blurred = (cv2.GaussianBlur(np.float32(rgb) / 255, (0, 0), 1.5) for rgb in (source, result))
    before, after = (cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab) for rgb in blurred)
    return float(np.linalg.norm(after - before, axis=2).max())


def _mean(measure, frames, gif):
    sources = (np.array(Image.open(path).convert("RGB")) for path in frames)
    return fmean(measure(a, b) for a, b in zip(sources, _shown(gif), strict=True))


def _compare(folder, out):
    frames = images_in(folder)
    ours = out / "ours.gif"
    peer = out / "peer.gif"
    width = Image.open(frames[0]).width  # or gifski would shrink a large clip
    times = side_by_side(
        lambda: (
            ours.unlink(missing_ok=True),
            run(KMQUANT, "compress", folder, "--fps", _FPS, "-o", ours),
        ),
        lambda: run("gifski", "--fps", _FPS, "--width", width, "-o", peer, *frames),
    )
    sizes = ours.stat().st_size / peer.stat().st_size
    scores = (_mean(ssimulacra2, frames, gif) for gif in (ours, peer))
    colors = _mean(worst_color, frames, ours) / _mean(worst_color, frames, peer)
    return sizes, *scores, colors, times[0] / times[1]


def against_gifski(inputs):
    scores = ("score", "gifski's score", "worst colour / gifski's")
    heading("clip", "bytes / gifski's", *scores, "time / gifski's")
    results = {folder.name: _compare(folder, inputs.empty("clip")) for folder in _folders(inputs)}
    if results:
        means = (geometric_mean, fmean, fmean, geometric_mean, geometric_mean)
        columns = zip(*results.values(), strict=True)
        results["mean"] = [mean(column) for mean, column in zip(means, columns, strict=True)]
    for name, (sizes, ours, peer, colors, times) in results.items():
        row(name, f"{sizes:.2f}", f"{ours:.1f}", f"{peer:.1f}", f"{colors:.2f}", f"{times:.2f}")


def _ffmpegs_gifs(inputs):
    """The name of each clip, how many palettes it has, and its GIF in an empty folder."""
    filters = {
        "one": "split[a][b];[a]palettegen[p];[b][p]paletteuse",
        "one a frame": "split[a][b];[a]palettegen=stats_mode=single[p];[b][p]paletteuse=new=1",
    }
    for folder in _folders(inputs):
        for palettes, steps in filters.items():
            source = inputs.empty("clip") / "source.gif"
            frames = ("-r", _FPS, "-pattern_type", "glob", "-i", folder / "*.png")
            run("ffmpeg", *frames, "-vf", steps, source)
            yield folder.name, palettes, source


def against_gifsicle(inputs):
    """Rewrites in place the GIFs that FFmpeg makes of the clips, with one palette and with many."""
    heading("clip", "palettes", "bytes / the source's", "bytes / `gifsicle -O3`'s")
    for clip, palettes, source in _ffmpegs_gifs(inputs):
        ours = source.with_stem("ours")
        peer = source.with_stem("peer")
        run("gifsicle", "-O3", source, "-o", peer)
        run(KMQUANT, "compress", shutil.copyfile(source, ours), "--in-place", "--no-cache")
        assert all(map(np.array_equal, _shown(source), _shown(ours)))
        ratios = (ours.stat().st_size / other.stat().st_size for other in (source, peer))
        row(clip, palettes, *(f"{ratio:.3f}" for ratio in ratios))


def _worst_score(source, gif):
    return min(ssimulacra2(a, b) for a, b in zip(_shown(source), _shown(gif), strict=True))


def lossy_against_gifsicle(inputs):
    """The same GIFs in place, at the score of the worst frame of `gifsicle -O3 --lossy=50`."""
    heading("clip", "palettes", "bytes / gifsicle's", "worst score", "gifsicle's", "seconds")
    for clip, palettes, source in _ffmpegs_gifs(inputs):
        ours = shutil.copyfile(source, source.with_stem("ours"))
        peer = source.with_stem("peer")
        run("gifsicle", "-O3", "--lossy=50", source, "-o", peer)
        quality = _worst_score(source, peer)
        options = ("--in-place", "--no-cache", "--quality", quality)
        seconds, _ = timed(run, KMQUANT, "compress", ours, *options)
        ratio = ours.stat().st_size / peer.stat().st_size
        score = _worst_score(source, ours)
        row(clip, palettes, f"{ratio:.2f}", f"{score:.1f}", f"{quality:.1f}", f"{seconds:.0f}")


def _within_a_quarter(folder, out):
    video = out / "clip.mp4"
    gif = out / "clip.gif"
    frames = ("-r", _FPS, "-pattern_type", "glob", "-i", folder / "*.png")
    even = "crop=trunc(iw/2)*2:trunc(ih/2)*2"
    run("ffmpeg", *frames, "-vf", even, "-crf", 18, "-pix_fmt", "yuv420p", video)

    def convert(*options):
        run(KMQUANT, "compress", video, "-o", gif, "--force", *options)
        return gif.stat().st_size

    budget = convert() // 4
    plain, fitted = side_by_side(convert, lambda: convert("--max-bytes", budget))
    return f"{gif.stat().st_size / budget:.0%}", f"{fitted / plain:.1f}"


def budgets(inputs):
    """Each clip as an H.264 video, to a GIF in a quarter of the bytes of a plain run."""
    heading("clip", "share of the budget", "time / a plain run")
    for folder in _folders(inputs):
        row(folder.name, *_within_a_quarter(folder, inputs.empty("clip")))


def by_frames(inputs):
    """Full-HD video from FFmpeg's test pattern, to GIF."""
    heading("frames", "seconds", "peak MiB", "MB written")
    for count in (300, 3000):
        out = inputs.empty("clip")
        pattern = ("-f", "lavfi", "-i", "testsrc2=size=1920x1080:rate=25", "-frames:v", count)
        run("ffmpeg", *pattern, "-preset", "ultrafast", "-pix_fmt", "yuv420p", out / "in.mp4")
        seconds, peak = time_and_peak(KMQUANT, "compress", out / "in.mp4", "-o", out / "out.gif")
        row(count, f"{seconds:.0f}", f"{peak:.0f}", f"{(out / 'out.gif').stat().st_size / 1e6:.0f}")
