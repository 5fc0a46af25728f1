"""Screenshots and charts from real manuals and repositories, against pngquant and oxipng."""

import os
import shutil
import zlib
from itertools import cycle, groupby
from statistics import fmean, median

from PIL import Image

from benchmarks.common import (
    KMQUANT,
    geometric_mean,
    heading,
    ours,
    pngquant,
    row,
    run,
    time_and_peak,
    timed,
)
from benchmarks.scores import scores

_PAGE = 255  # the ground that transparent pixels are scored on
_TALL = 1280, 50_000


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
    sources = inputs.docs
    folder = inputs.docs[0].parent
    own = ours(inputs, folder)
    peer = pngquant(inputs, folder)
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


def _speed(inputs, sources, title):
    folder = inputs.repeated(sources, len(sources))  # so that no two files are equal

    def rewriting():
        copy = shutil.copytree(folder, inputs.empty("copy"), dirs_exist_ok=True)
        return timed(run, KMQUANT, "compress", copy, "--in-place", "--no-cache")[0]

    rounds = [
        (timed(pngquant, inputs, folder)[0], timed(ours, inputs, folder)[0], rewriting())
        for _ in range(5)
    ]
    base, *times = map(median, zip(*rounds, strict=True))
    heading(title, "pngquant alone", "kmquant", "faster by")
    for name, time in zip(("to new files", "in place"), times, strict=True):
        row(name, f"{base:.2f} s", f"{time:.2f} s", f"{base / time:.2f}")


def speed(inputs):
    _speed(inputs, inputs.docs, "the manuals")


def speed_on_repositories(inputs):
    _speed(inputs, inputs.repos, "the repositories")


def tall_screenshot(inputs):
    """The manuals' pictures, one below another."""
    page = Image.new("RGB", _TALL, "white")
    top = 0
    path = inputs.empty("tall") / "tall.png"
    for source in cycle(inputs.docs):
        picture = Image.open(source).convert("RGBA")
        page.paste(picture, (0, top), picture)
        if (top := top + picture.height + 10) > page.height:
            break
    page.save(path, compress_level=3)
    seconds, peak = time_and_peak(KMQUANT, "compress", path, "--in-place", "--no-cache", "-q")
    each = peak * 2**20 / (page.width * page.height)
    print(
        f"{page.size} in place takes {seconds:.1f} s and {peak:.0f} MiB: {each:.1f} bytes a pixel."
    )


def _rewritten(inputs, sources, *options):
    """A copy of the sources after `--in-place`, the seconds that took, and those of a check."""
    folder = shutil.copytree(sources[0].parent, inputs.empty("copy"), dirs_exist_ok=True)
    env = os.environ | {"KMQUANT_CACHE_DIR": str(inputs.empty("cache"))}
    first, _ = timed(run, KMQUANT, "compress", folder, "--in-place", *options, env=env)
    again, _ = timed(run, KMQUANT, "compress", folder, "--check", *options, env=env)
    return folder, first, again


def _total(folder, sources):
    return sum((folder / path.name).stat().st_size for path in sources)


def _total_of_peers(quantized, sources):
    """After pngquant, whose results are in the folder `quantized`, and then oxipng."""
    return sum(min(_after_oxipng(quantized / p.name), p.stat().st_size) for p in sources)


def _print_looks(inputs, own, peer, sources):
    """The lowest score in the folder `own`, and its worst spots beside those in `peer`."""
    looks = [scores(inputs, one, sources, ground=_PAGE, as_shown=True) for one in (own, peer)]
    over = [
        f"{path.name} ({mine.worst_spot:.2f} and {theirs.worst_spot:.2f})"
        for path, mine, theirs in zip(sources, *looks, strict=True)
        if mine.worst_spot > max(2, 1.1 * theirs.worst_spot)
    ]
    print(f"\nThe lowest score is {min(mine.ssimulacra2 for mine in looks[0]):.1f}.")
    print(f"{len(over)} worst spots are above both 2 and 1.1 times pngquant's.", *over, sep="\n")


def repositories(inputs):
    own, _, _ = _rewritten(inputs, inputs.repos)
    peer = pngquant(inputs, inputs.repos[0].parent)
    groups = groupby(inputs.repos, key=lambda path: path.name.partition("+")[0])
    totals = {}
    for name, [*sources] in groups:
        sizes = _total(sources[0].parent, sources), _total(own, sources)
        totals[name] = len(sources), *sizes, _total_of_peers(peer, sources)
    totals["all"] = [sum(column) for column in zip(*totals.values(), strict=True)]
    heading("repository", "files", "source", "`--in-place`", "pngquant and oxipng", "ratio")
    for name, (count, *sizes) in totals.items():
        row(name, count, *(f"{size / 1e6:.2f} MB" for size in sizes), f"{sizes[1] / sizes[2]:.3f}")
    _print_looks(inputs, own, peer, inputs.repos)


def in_place(inputs):
    sources = inputs.docs
    peer = pngquant(inputs, inputs.docs[0].parent)
    lossy = _total_of_peers(peer, sources)
    bases = _total(sources[0].parent, sources), sum(map(_after_oxipng, sources)), lossy
    heading(
        "`--in-place`",
        "total / the source's",
        "/ oxipng's",
        "/ pngquant and oxipng's",
        "time",
        "`--check` after it",
    )
    for options in (("--strip", "--lossless"), ("--strip",), ()):
        folder, first, again = _rewritten(inputs, sources, *options)
        ratios = (f"{_total(folder, sources) / base:.3f}" for base in bases)
        name = f"`{' '.join(options)}`" if options else "defaults"
        row(name, *ratios, f"{first:.1f} s", f"{again:.2f} s")
    _print_looks(inputs, folder, peer, sources)


def photos_in_place(inputs):
    sources = inputs.photos
    base = sum(map(_after_oxipng, sources))
    heading("photos", "total / oxipng's", "lowest score")
    for name, folder in (
        ("`--in-place`", _rewritten(inputs, sources)[0]),
        ("`--quality 90`", ours(inputs, sources[0].parent, "--quality", 90)),
    ):
        lowest = min(one.ssimulacra2 for one in scores(inputs, folder, sources, butteraugli=False))
        row(name, f"{_total(folder, sources) / base:.3f}", f"{lowest:.1f}")
