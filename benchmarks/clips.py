"""Animations: bytes, scores and time against gifski and gifsicle, and memory on long videos."""

import shutil
from pathlib import Path
from statistics import fmean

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
)
from kmquant.metrics.ssimulacra2 import Scorer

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


def _score(frames, gif):
    sources = (np.array(Image.open(path).convert("RGB")) for path in frames)
    return fmean(Scorer(a).score(b) for a, b in zip(sources, _shown(gif), strict=True))


def _compare(folder, out):
    frames, ours, peer = images_in(folder), out / "ours.gif", out / "peer.gif"
    width = Image.open(frames[0]).width  # or gifski would shrink a large clip
    times = side_by_side(
        lambda: (
            ours.unlink(missing_ok=True),
            run(KMQUANT, "compress", folder, "--fps", _FPS, "-o", ours),
        ),
        lambda: run("gifski", "--fps", _FPS, "--width", width, "-o", peer, *frames),
    )
    sizes = ours.stat().st_size / peer.stat().st_size
    return sizes, _score(frames, ours), _score(frames, peer), times[0] / times[1]


def against_gifski(inputs):
    heading("clip", "bytes / gifski's", "score", "gifski's score", "time / gifski's")
    results = {folder.name: _compare(folder, inputs.empty("clip")) for folder in _folders(inputs)}
    if results:
        means = (geometric_mean, fmean, fmean, geometric_mean)
        columns = zip(*results.values(), strict=True)
        results["mean"] = [mean(column) for mean, column in zip(means, columns, strict=True)]
    for name, (sizes, ours, peer, times) in results.items():
        row(name, f"{sizes:.2f}", f"{ours:.1f}", f"{peer:.1f}", f"{times:.2f}")


def against_gifsicle(inputs):
    """Rewrites in place the GIFs that FFmpeg makes of the clips, with one palette and with many."""
    heading("clip", "palettes", "bytes / the source's", "bytes / `gifsicle -O3`'s")
    filters = {
        "one": "split[a][b];[a]palettegen[p];[b][p]paletteuse",
        "one a frame": "split[a][b];[a]palettegen=stats_mode=single[p];[b][p]paletteuse=new=1",
    }
    for folder in _folders(inputs):
        for name, steps in filters.items():
            out = inputs.empty("clip")
            source, ours, peer = out / "source.gif", out / "ours.gif", out / "peer.gif"
            frames = ("-r", _FPS, "-pattern_type", "glob", "-i", folder / "*.png")
            run("ffmpeg", *frames, "-vf", steps, source)
            run("gifsicle", "-O3", source, "-o", peer)
            run(KMQUANT, "compress", shutil.copyfile(source, ours), "--in-place", "--no-cache")
            assert all(map(np.array_equal, _shown(source), _shown(ours)))
            ratios = (ours.stat().st_size / other.stat().st_size for other in (source, peer))
            row(folder.name, name, *(f"{ratio:.3f}" for ratio in ratios))


def by_frames(inputs):
    """Full-HD video from FFmpeg's test pattern, to GIF."""
    heading("frames", "seconds", "peak MiB", "MB written")
    for count in (300, 3000):
        out = inputs.empty("clip")
        pattern = ("-f", "lavfi", "-i", "testsrc2=size=1920x1080:rate=25", "-frames:v", count)
        run("ffmpeg", *pattern, "-preset", "ultrafast", "-pix_fmt", "yuv420p", out / "in.mp4")
        seconds, peak = time_and_peak(KMQUANT, "compress", out / "in.mp4", "-o", out / "out.gif")
        row(count, f"{seconds:.0f}", f"{peak:.0f}", f"{(out / 'out.gif').stat().st_size / 1e6:.0f}")
