"""One file at a time: outputs, reports, pipes and errors."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    encoded,
    imports,
    photo,
    posix_only,
    put,
    raw_png,
    records,
    refusal,
    run,
    shown,
    soft_disc,
    tree,
)

from kmquant.cli.options import parse_size
from kmquant.kernels import library

if os.name != "nt":
    import pty
    import resource


def on_terminal(*arguments, code=0, env=None):
    ours, theirs = pty.openpty()
    env = {"TERM": "xterm", "NO_COLOR": ""} | (env or {})
    done = subprocess.run(
        [sys.executable, "-m", "kmquant", *arguments],
        stdout=theirs,
        stderr=theirs,
        env=os.environ | env,
    )
    assert done.returncode == code
    return os.read(ours, 1 << 16).decode()


def test_the_main_job_and_its_report():
    source = put("img.jpg", photo(100, 100))
    text = run("compress", source, "-k", 4).stdout.decode()
    assert "img-k4.png" in text and "3.00" in text and "\x1b" not in text
    (record,) = records("compress", source, "-k", 4)
    error = np.square(shown("img-k4.png").astype(int) - shown(source))
    expected = {
        "status": "unchanged",
        "pixels": 10_000,
        "k": 4,
        "ratio": pytest.approx(2.9964, abs=1e-4),
        "packed_ratio": pytest.approx(240_000 / 20_096),
        "input_bytes": source.stat().st_size,
        "output_bytes": Path("img-k4.png").stat().st_size,
        "wcss": error.sum(),
        "mse": pytest.approx(error.mean()),
        "psnr": pytest.approx(10 * np.log10(255**2 / error.mean())),
    }
    assert {name: record[name] for name in expected} == expected


def test_growth_is_said_plainly():
    assert b"grew" in run("compress", put("a.jpg", photo(), quality=10)).stdout


def test_version_names_the_kernels_and_help_loads_no_numpy():
    assert library.active() in run("--version").stdout.decode()
    assert b"baseline" in run("--version", env={"KMQUANT_KERNELS": "baseline"}).stdout
    assert "numpy" not in imports("compress", "--help")


def test_an_existing_file_needs_force_and_an_input_is_never_replaced():
    source, other = put("a.png", photo()), put("b.png", b"precious")
    (os.link if os.name == "nt" else os.symlink)("a.png", "soft.png")
    os.link("a.png", "hard.png")
    before = tree(".")
    assert "--force" in refusal("compress", source, "-o", other)
    for alias in ("a.png", "soft.png", "hard.png"):
        assert "also an input" in refusal("compress", source, "-o", alias, "--force")
    with open(source, "rb") as stdin:
        assert "also an input" in refusal("compress", "-", "-o", source, "--force", stdin=stdin)
    assert tree(".") == before
    run("compress", source, "-o", other, "--force")
    assert shown(other).shape == photo().shape


@posix_only
def test_a_failed_write_leaves_nothing():
    before = {"a.png": put("a.png", photo(192, 128)).read_bytes()}

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    assert "too large" in refusal("compress", "a.png", "-o", "b.png", preexec_fn=small_disk)
    assert "too large" in refusal("compress", "a.png", "--in-place", preexec_fn=small_disk)
    assert tree(".") == before


@pytest.mark.parametrize(
    "arguments",
    [
        "-k 0",
        "-k 257",
        "--resize big",
        "--resize x",
        "-o a.jpg",
        "-o a.gif --format png",
        "--nonsense",
        "--quality 101",
        "--quality nan",
        "--max-bytes lots",
        "--quality 5 --max-bytes 5",
        "--keep nope",
        "--palette missing.gpl",
        "--in-place --resize 9x",
        "--in-place --palette red",
        "--in-place --max-bytes 9",
        "--in-place --first-frame",
        "--keep-original",
        "-o out/ --keep-original --resize 9x",
        "--shared-palette --skip-existing",
        ".",
        "b.png -o -",
        "--dither-strength 2",
    ],
)
def test_wrong_usage_is_one_line_and_exit_2(arguments):
    put("a.png", photo())
    assert refusal("compress", "a.png", *arguments.split(), code=2).startswith("kmquant: ")
    assert list(tree(".")) == ["a.png"]


def test_a_failure_names_file_and_cause_in_text_and_json():
    assert refusal("compress", "gone.jpg") == "kmquant: gone.jpg: no such file or directory"
    (record,) = records("compress", put("cut.png", encoded(photo())[:900]), code=1)
    assert (record["status"], record["k"]) == ("failed", None)
    assert "truncated" in record["reason"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")
def test_a_huge_image_is_refused_under_a_memory_cap():
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))

    with open(put("a.ppm", b"P6 40000 40000 255\n"), "ab") as file:
        file.truncate(3 << 30)
    for source in ("a.ppm", put("a.png", raw_png(60_000, [b""], 8, 6, height=60_000))):
        assert "--max-pixels" in refusal("compress", source, preexec_fn=cap)


@pytest.mark.parametrize(
    "name",
    [
        "caf\u00e9 \u732b",
        *(pytest.param(name, marks=posix_only) for name in ("a\nb\x1b[31m", "::error::x")),
        pytest.param(
            "\udcff", marks=pytest.mark.skipif(sys.platform != "linux", reason="no UTF-8")
        ),
    ],
)
def test_any_file_name_works_and_stays_text(name):
    text = run("compress", put(name, encoded(photo())), "-k", 2).stdout.decode(errors="replace")
    assert Path(f"{name}-k2.png").exists()
    assert "\x1b" not in text and len(text.splitlines()) == 6 and not text.startswith("::")
    assert records("compress", name, "-k", 2)[0]["input"] == name


def test_pipes_carry_only_the_image():
    source = put("a.png", soft_disc())
    run("compress", source, "-o", "b.png")
    piped = run("compress", "-", "--json", input=source.read_bytes())
    assert piped.stdout == run("compress", source, "-o", "-").stdout == Path("b.png").read_bytes()
    assert run("compress", source, "-o", "/dev/stdout").stdout == piped.stdout
    assert json.loads(piped.stderr)["output"] == "-"
    bundle = run("compress", source, "-o", "-", "--format", "npz").stdout
    assert run("decompress", "-", input=bundle).stdout == piped.stdout


@posix_only  # Wine shows the host's /dev/full
@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_closed_or_full_output_is_a_failure():
    source, (reader, writer) = put("a.png", photo()), os.pipe()
    os.close(reader)
    assert "pipe" in refusal("compress", source, "-o", "-", stdout=writer)
    assert "closed" in refusal("compress", source, "-o", "-", preexec_fn=lambda: os.close(1))
    with open("/dev/full", "wb") as full:
        assert "space" in refusal("compress", source, "-o", "-", stdout=full)
        assert "space" in refusal("compress", source, "--json", stdout=full)


@posix_only
def test_a_terminal_gets_swatches_but_no_image():
    put("in/a.png", photo()), put("in/b.png", photo())
    assert "\x1b[48;2;" in on_terminal("compress", "in/a.png", "-k", "4", "-o", "a.png")
    assert "\x1b[48;2;" in on_terminal("palette", "in")
    assert "\x1b" not in on_terminal("palette", "in", env={"NO_COLOR": "1"})
    assert "terminal" in on_terminal("compress", "in/a.png", "-o", "-", code=2)


def test_sizes():
    sizes = [parse_size(text) for text in ("60000", "60,000", "60kB", "60 KB", "1MiB", "1.5m")]
    assert sizes == [60_000] * 4 + [1 << 20, 1_500_000]


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("compress a.png --ext .png", "--in-place"),
        ("compress a.png -s1", "--effort"),
        ("compress --skip-if-larger a.png", "--keep-original"),
        ("compress --nofs a.png", "--dither none"),
        ("compress --quality 65-80 a.png", "--min-quality"),
        ("compress --quality=65-80 a.png", "--quality 70"),
        ("--quality=65-80 a.png", "kmquant compress"),
        ("a.png", "compress"),
    ],
)
def test_pngquants_flags_get_an_error_that_names_ours(theirs, ours):
    assert ours in refusal(*theirs.split(), code=2)


def test_help_is_short_and_still_names_every_option():
    short, whole = (run("compress", flag).stdout.decode() for flag in ("--help", "--help-all"))
    assert len(short.splitlines()) <= 44 < len(whole.splitlines())
    assert set(re.findall(r"--[a-z-]+", whole)) <= set(re.findall(r"--[a-z-]+", short))


def test_a_plain_run_loads_only_what_it_uses():
    put("pyproject.toml", "[tool.other]")
    unused = {"json", "tomllib", "hashlib", "platformdirs", "multiprocessing", "queue", "shutil"}
    unused |= {"cv2", "av", "PIL", "numpy.ma", "numpy.random", "statistics", "zipfile"}
    assert not unused & imports("compress", put("a.png", photo()))
