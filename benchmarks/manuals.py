"""Screenshots and charts from real manuals, against pngquant and oxipng."""

import os
import shutil
import zlib
from statistics import fmean

from benchmarks.common import (
    KMQUANT,
    geometric_mean,
    heading,
    ours,
    pngquant,
    row,
    run,
    side_by_side,
    timed,
)
from benchmarks.scores import scores

_PAGE = 255  # the ground that transparent pixels are scored on


def _is_held_out(path):
    """Whether this file is in the third, chosen by its own name, that no constant was fitted to."""
    return zlib.crc32(path.stem.rpartition("+")[2].encode()) % 3 == 0


def _after_oxipng(path):
    import oxipng  # which has no build for the newest Pythons

    strip = oxipng.StripChunks.safe()
    return len(oxipng.optimize_from_memory(path.read_bytes(), level=2, strip=strip))


def _looks_as_good(own, peer):
    spot = max(1.5, 1.1 * peer.worst_spot)
    return own.ssimulacra2 >= min(90, peer.ssimulacra2) - 1 and own.worst_spot <= spot


def _ratio(size, peer_size, source):
    """Nobody would keep a result that is larger than its source."""
    return min(size, source.stat().st_size) / min(peer_size, source.stat().st_size)


def against_pngquant(inputs):
    sources, folder = inputs.docs, inputs.docs[0].parent
    own, peer = ours(inputs, folder), pngquant(inputs, folder)
    sizes = [
        _ratio((own / p.name).stat().st_size, _after_oxipng(peer / p.name), p) for p in sources
    ]
    looks = [scores(inputs, results, sources, ground=_PAGE) for results in (own, peer)]
    files = list(zip(sources, sizes, *looks, strict=True))
    heading("files", "bytes / pngquant and oxipng's", "look as good", "score", "pngquant's")
    for name, some in (("all", files), ("held out", [f for f in files if _is_held_out(f[0])])):
        if some:
            _, ratios, ours_look, theirs_look = zip(*some, strict=True)
            good = sum(map(_looks_as_good, ours_look, theirs_look))
            means = (fmean(one.ssimulacra2 for one in side) for side in (ours_look, theirs_look))
            cells = f"{geometric_mean(ratios):.3f}", f"{good} ({good / len(some):.0%})"
            row(f"{name}, {len(some)}", *cells, *(f"{mean:.1f}" for mean in means))
    print(f"\nOurs is the larger on {sum(size > 1 for size in sizes)} files.")
    base, time = side_by_side(
        lambda: pngquant(inputs, folder), lambda: ours(inputs, folder), repeats=7
    )
    print(f"pngquant alone takes {base:.2f} s and kmquant {time:.2f} s: {base / time:.2f} times.")


def in_place(inputs):
    sources = inputs.docs
    heading("`--in-place`", "bytes / the source's", "/ oxipng's", "time", "`--check` after it")
    peer_sizes = list(map(_after_oxipng, sources))
    for options in (("--strip", "--lossless"), ()):
        folder = shutil.copytree(sources[0].parent, inputs.empty("copy"), dirs_exist_ok=True)
        env = os.environ | {"KMQUANT_CACHE_DIR": str(inputs.empty("cache"))}
        first, _ = timed(run, KMQUANT, "compress", folder, "--in-place", *options, env=env)
        again, _ = timed(run, KMQUANT, "compress", folder, "--check", *options, env=env)
        sizes = [(folder / path.name).stat().st_size for path in sources]
        saved = geometric_mean(n / p.stat().st_size for n, p in zip(sizes, sources, strict=True))
        against = geometric_mean(map(_ratio, sizes, peer_sizes, sources))
        name = f"`{' '.join(options)}`" if options else "defaults"
        row(name, f"{saved:.3f}", f"{against:.3f}", f"{first:.1f} s", f"{again:.2f} s")
