"""Many files: layout, isolation of failures, and rewriting in place."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    COMMAND,
    chunks_of,
    encoded,
    noise,
    photo,
    posix_only,
    put,
    records,
    refusal,
    run,
    shown,
    soft_disc,
    statuses,
    tree,
    with_chunks,
)
from PIL import Image

from kmquant import files
from kmquant.batch import runner
from kmquant.batch.cache import Request
from kmquant.batch.delivery import NewFiles
from kmquant.batch.local import Processes
from kmquant.batch.outputs import Entry
from kmquant.batch.rewriting import InPlace
from kmquant.batch.walk import Source
from kmquant.settings import Settings


@pytest.fixture
def site():
    for name in ("a.png", "a.jpg", "deep/er/B.JPEG", "deep/c.webp", ".hidden/d.png", ".e.png"):
        put(f"site/{name}", photo())
    put("site/notes.txt", "text")
    if os.name != "nt":  # where links need a privilege
        os.symlink("a.png", "site/link.png")
        os.symlink("deep", "site/linked")


def test_a_tree_is_mirrored_and_a_second_run_changes_nothing(site):
    arguments = ("site", put("extra/f.bmp", photo()), "-o", "site/out")
    assert set(statuses(*arguments).values()) == {"written"}
    first = tree("site/out")
    assert list(first) == ["a.jpg.png", "a.png", "deep/c.png", "deep/er/B.png", "f.png"]
    assert set(statuses(*arguments).values()) == {"unchanged"}
    run("compress", *arguments[:2], "-o", "serial", "-j", 1, "--exclude", "out")
    assert tree("site/out") == first == tree("serial")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--include *.jp*g", ["a.png", "deep/er/B.png"]),
        ("--exclude site/er --exclude site/a.*", ["deep/c.png", "deep/er/B.png"]),
        ("--exclude deep", ["a.jpg.png", "a.png"]),
        ("--exclude site/deep/** --exclude a.png", ["a.png"]),
        ("--include deep/**/*.webp", ["deep/c.png"]),
    ],
)
def test_globs(site, options, expected):
    run("compress", "site", "-o", "out", *options.split())
    assert list(tree("out")) == expected


@pytest.mark.parametrize("names", [["x/a.png", "y/a.png"], ["a.png", "a.jpg", "a.jpg.png"]])
def test_clashes_are_refused_before_anything_is_written(names):
    assert "both" in refusal(
        "compress", *(put(name, photo()) for name in names), "-o", "out", code=2
    )
    assert not Path("out").exists()


def test_a_bad_file_fails_alone_and_json_keeps_input_order():
    put("in/a.png", photo(900, 600)), put("in/b.png", b"no"), put("in/c.png", photo())
    found = statuses("in", "-o", "out", code=1)
    assert list(found.items()) == [
        ("in/a.png", "written"),
        ("in/b.png", "failed"),
        ("in/c.png", "written"),
    ]
    quiet = run("compress", "in", "-o", "out", "-q", code=1)
    assert (quiet.stdout, quiet.stderr.count(b"\n")) == (b"", 1)


def test_skip_existing_resumes():
    put("in/a.png", photo()), put("in/b.png", photo())
    run("compress", "in", "-o", "out", "-k", 4)
    os.utime("out/b.png", (0, 0))
    assert statuses("in", "-o", "out", "--skip-existing", "-f", "--no-cache") == {
        "in/a.png": "skipped",
        "in/b.png": "written",
    }


def test_unreachable_quality_fails_unless_the_source_can_stand():
    hard = (put("in/a.png", photo()), "-k", 2, "--quality", 90)
    assert "best score" in refusal("compress", *hard)
    for mode in (["--in-place"], ["--check"], ["-o", "out/", "--keep-original"]):
        assert statuses(*hard, *mode) == {"in/a.png": "skipped"}
    assert tree("out") == tree("in")


def test_decompress_takes_directories(site):
    run("compress", "site/deep", "-o", "bundles", "--format", "kmq", "-k", 16)
    run("compress", "site/deep", "-o", "direct", "-k", 16)
    run("decompress", "bundles", "-o", "restored")
    assert tree("restored") == tree("direct") != {}


@pytest.mark.parametrize("k", [6, 64])
def test_shared_palette_is_identical(k):
    (
        put("in/a.png", photo()),
        put("in/b.png", soft_disc()[..., [2, 1, 0, 3]]),
        put("in/c.png", noise(9, 9, 3)),
    )
    run("compress", "in", "-o", "out", "-k", k, "--shared-palette")
    assert (
        len({(chunks_of(data)["PLTE"], chunks_of(data)["tRNS"]) for data in tree("out").values()})
        == 1
    )
    assert abs(shown("out/a.png", "RGBA")[..., :3].astype(int) - photo()).mean() < 25


def die_on_b(data):
    if data == b"b":
        os.kill(os.getpid(), signal.SIGTERM)
    return data


def test_a_worker_that_dies_fails_its_file_alone():
    workers = Processes(2, 1)
    items = [b"a", b"b", b"c", b"b", b"d"]
    results = list(
        runner.run(
            workers, items, lambda data: runner.Job(die_on_b, data, 0), lambda _, outcome: outcome
        )
    )
    workers.close()
    assert results[::2] == [b"a", b"c", b"d"]
    assert all("died" in failure.reason for failure in results[1::2])


def test_jobs_in_flight_fit_in_memory_and_one_too_large_runs_alone():
    class Workers:
        slots, memory = 4, 10

        def __init__(self):
            self.running, self.loads = {}, []

        def submit(self, ticket, work):
            self.running[ticket] = sizes[ticket]
            self.loads.append(sorted(self.running.values()))

        def collect(self):
            return self.running.popitem()

    workers, sizes = Workers(), [6, 6, 3, 30, 1, 1, 1, 1, 1]
    assert (
        list(
            runner.run(
                workers,
                sizes,
                lambda size: runner.Job(len, os.urandom(9), size),
                lambda _, size: size,
            )
        )
        == sizes
    )
    assert all(sum(load) <= 10 or load == [30] for load in workers.loads)
    assert max(map(len, workers.loads)) == 4


@pytest.mark.parametrize(
    ("stop", "code"), [(signal.SIGINT, 130), (9, -9)], ids=["Ctrl-C", "kill -9"]
)
@posix_only
def test_stopping_leaves_only_whole_files(stop, code):
    source = encoded(photo(600, 400))
    for number in range(60):
        put(f"in/{number}.png", with_chunks(source, tEXt=b"n\0%02d" % number))
    process = subprocess.Popen(
        [*COMMAND, "compress", "in", "--in-place"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    process.stdout.readline()
    (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)
    _, errors = process.communicate(timeout=30)  # the pipes close only when the workers are gone
    assert (process.returncode, errors.strip()) == (code, b"")
    left = {
        name: data for name, data in tree("in").items() if stop == signal.SIGINT or name[0] != "."
    }
    assert len(left) == 60 and len({shown(data).tobytes() for data in left.values()}) == 2


@pytest.mark.parametrize(
    "options", ["", "-k 12", "--quality 60", "-k 40 --keep #0f0", "--strip --tune mse"]
)
def test_in_place_shrinks_once_and_never_again(options):
    frames = [Image.fromarray(np.roll(photo(), shift, axis=1)) for shift in (3, 6)]
    (
        put("in/a.png", photo(192, 128)),
        put("in/b.png", soft_disc(128)),
        put("in/c.gif", photo(), comment="mine"),
    )
    put("in/d.png", photo(), save_all=True, append_images=frames, duration=40)
    before, arguments = tree("in"), ["compress", "in", *options.split()]
    assert b"a.png" in run(*arguments, "--check", code=3).stdout
    assert tree("in") == before
    run(*arguments, "--in-place")
    after = tree("in")
    assert all(len(after[name]) < len(data) or after[name] == data for name, data in before.items())
    assert after["a.png"] != before["a.png"] and Image.open("in/d.png").n_frames == 3
    assert (b"mine" in after["c.gif"]) == (
        "--strip" not in options or after["c.gif"] == before["c.gif"]
    )
    run(*arguments, "--check")
    run(*arguments, "--in-place")
    assert tree("in") == after


def test_an_indexed_file_is_only_re_encoded():
    indexed = put("a.png", encoded(Image.fromarray(photo()).quantize(200), compress_level=0))
    before = shown(indexed)
    assert statuses(indexed, "--in-place", "--quality", 30) == {"a.png": "written"}
    assert np.array_equal(shown(indexed), before)


def test_in_place_skips_other_formats_and_masters():
    put("in/a.jpg", photo()), put("in/b.png", noise(64, 64).astype(np.uint16) * 257)
    put("in/c.png", encoded(photo(), "JPEG"))
    before = tree("in")
    found = records("compress", "in", "--in-place")
    assert [record["status"] for record in found] == ["skipped"] * 3
    assert "16-bit" in found[1]["reason"] and tree("in") == before
    put("in/d.png", b""), put("in/e.png", photo())
    run("compress", "in", "--check", code=1)


@posix_only
def test_in_place_keeps_mode_owner_link_and_metadata():
    exif = Image.Exif()
    exif[274], exif[315] = 6, "the artist"
    kept = {
        "tEXt": b"mxfile\0<diagram/>",
        "tIME": bytes([7, 234, 1, 1, 0, 0, 0]),
        "sRGB": b"\0",
        "prVt": b"x",
    }
    xmp = b'XML:com.adobe.xmp\0\0\0\0\0<x tiff:Orientation="6"/>'
    source = with_chunks(
        encoded(photo(), exif=exif), **kept, iTXt=xmp, bKGD=bytes(6), sBIT=b"\5\6\5"
    )
    path = put("real/a.png", source)
    path.chmod(0o640)
    owner = (1234, 5678) if os.geteuid() == 0 else (os.getuid(), os.getgid())
    os.chown(path, *owner)
    os.symlink(path, "link.png")
    run("compress", "link.png", "--in-place")
    status, chunks = path.stat(), chunks_of(path.read_bytes())
    assert Path("link.png").is_symlink()
    assert (status.st_mode & 0o777, status.st_uid, status.st_gid) == (0o640, *owner)
    assert kept.items() <= chunks.items() and "sBIT" not in chunks
    assert chunks["iTXt"] == xmp
    assert (Image.open(path).size, dict(Image.open(path).getexif())) == (
        (96, 64),
        {274: 6, 315: "the artist"},
    )
    run("compress", path, "--in-place", "--strip")
    assert not {"tEXt", "tIME", "prVt", "iTXt", "eXIf"} & set(chunks_of(path.read_bytes()))
    assert Image.open(path).size == (64, 96)


@pytest.fixture
def saved_at_the_last_moment(monkeypatch):
    """An entry whose source is saved anew as soon as a temporary file is named."""
    beside = files.beside

    def save_and_name(target):
        old = os.stat("a.png")
        put("a.png", b"n" * old.st_size)
        os.utime("a.png", ns=(old.st_atime_ns, old.st_mtime_ns + later))
        return beside(target)

    def entry(output, by):
        nonlocal later
        later = by
        return Entry(Source(str(put("a.png", photo(), compress_level=0)), "a.png"), output)

    later = 0
    monkeypatch.setattr(files, "beside", save_and_name)
    return entry


@pytest.mark.parametrize("later", [0, 10**9])
def test_a_save_during_the_write_is_not_overwritten(saved_at_the_last_moment, later):
    entry = saved_at_the_last_moment("a.png", later)
    rules = InPlace(lambda _: Request(Settings()), check=False)
    assert "changed" in rules.finish(entry, rules.prepare(entry).run()).record["reason"]
    assert {name: set(data) for name, data in tree(".").items()} == {"a.png": {ord("n")}}


@pytest.mark.parametrize("exists", [False, True])
def test_a_source_that_changed_leaves_no_output_to_pass_for_current(
    saved_at_the_last_moment, exists
):
    if exists:
        os.utime(put("b.png", b"old"), (0, 0))
    entry = saved_at_the_last_moment("b.png", 1000)
    rules = NewFiles(lambda _: runner.Job(len, b"", 0), ["a.png"], force=True, skip_existing=True)
    rules.prepare(entry)
    assert "changed" in rules.finish(entry, runner.Made(b"stale", {})).record["reason"]
    assert tree(".").get("b.png") == (b"old" if exists else None)
    assert isinstance(rules.prepare(entry), runner.Job)


def test_where_the_shell_leaves_globs_only_inputs_are_expanded():
    for name in ("a.png", "b-master.png", "c-master.png", "d[1].png", "d1.png"):
        put(name, photo())
    as_on_windows = (
        "import click.core, os, types, kmquant.cli.options as options;"
        "click.core.os = types.SimpleNamespace(**vars(os) | {'name': 'nt'});"
        "options.SHELL_LEAVES_GLOBS = True; from kmquant.cli import main; main()"
    )
    arguments = ["compress", "--check", "--json", "--exclude", "*-master.png", "[abc]*", "d[1].png"]
    done = subprocess.run([sys.executable, "-c", as_on_windows, *arguments], capture_output=True)
    assert [json.loads(line)["input"] for line in done.stdout.splitlines()] == ["a.png", "d[1].png"]


def test_segment_removes_only_the_masks_that_it_listed():
    source = put("a.png", photo())
    run("segment", source, "-k", 4, "-o", "parts")
    put("parts/mask-2024.png", b"mine"), put("parts/mask-4.png", b"mine")
    run("segment", source, "-k", 2, "-o", "parts", "--force")
    masks = [name for name in tree("parts") if name.startswith("mask")]
    assert masks == ["mask-0.png", "mask-1.png", "mask-2024.png", "mask-4.png"]
    put("parts/segments.json", '{"clusters": [{"mask": "../a.png"}]}')
    run("segment", source, "-k", 2, "-o", "parts", "--force")
    assert source.exists()


def test_the_log_lists_what_changed_and_counts_the_rest():
    put("in/a.png", photo()), put("in/b.jpg", photo())
    first, totals = run("compress", "in", "--in-place").stdout.decode().splitlines()
    assert "a.png" in first and totals.startswith("2 files: 1 written, 1 left alone; ")
    assert run("compress", "in", "--check").stdout.splitlines() == [b"2 files: 2 left alone"]
    assert b"b.jpg: skipped: only PNG" in run("compress", "in", "--check", "-v").stdout


def edit_later(path, content):
    put(path, content)
    os.utime(path, (time.time() + 9,) * 2)


@pytest.mark.parametrize("first", [[], ["--skip-existing"]])
def test_an_incremental_build_replaces_its_own_outputs_and_no_others(first):
    for name in "abc":
        put(f"in/{name}.png", photo())
    run("compress", "in", "-o", "out", *first)
    retouched = put("out/b.png", photo(5, 5)).read_bytes()
    edit_later("in/a.png", photo(9, 9)), edit_later("in/b.png", photo(9, 9))
    before = tree("out")
    for options in ([], ["--skip-existing", "--no-cache"]):
        run("compress", "in", "-o", "out", *options, code=1)
        assert tree("out") == before
    found = records("compress", "in", "-o", "out", "--skip-existing", code=1)
    assert [one["status"] for one in found] == ["written", "failed", "skipped"]
    assert shown("out/a.png").shape[:2] == (9, 9) and Path("out/b.png").read_bytes() == retouched


def test_an_output_of_another_source_is_not_replaced():
    run("compress", put("a.png", photo()), "-o", "out.png", "--skip-existing")
    edit_later("b.png", photo(9, 9))
    assert "--force" in refusal("compress", "b.png", "-o", "out.png", "--skip-existing")


def test_an_output_that_is_skipped_stays_known(cache_folder):
    command = "compress", put("a.png", photo()), "-o", "out.png", "--skip-existing"
    run(*command)
    entries = [path for path in cache_folder.rglob("*") if path.is_file()]
    for entry in entries:
        os.utime(entry, (0, 0))
    run(*command)
    assert entries and all(entry.stat().st_mtime > 0 for entry in entries)


def test_an_incremental_build_survives_a_touched_source_and_a_move():
    command = "compress", "in", "-o", "out", "--skip-existing"
    source = put("old/in/a.png", photo())
    run(*command, cwd="old")
    os.utime("old/out/a.png", (0, 0))
    assert records(*command, cwd="old")[0]["status"] == "skipped"
    by_times = [records(*command, "--no-cache", cwd="old")[0]["status"] for _ in "12"]
    assert by_times == ["unchanged", "skipped"]
    edit_later(source, photo(9, 9))
    os.rename("old", "new")
    assert records(*command, cwd="new")[0]["status"] == "written"


def put_older(path, content):
    os.utime(put(path, content), (9, 9))


@pytest.mark.parametrize("options", [[], ["--keep-original"]])
def test_an_older_file_that_is_moved_over_a_source_renews_its_output(options):
    command = "compress", "in", "-o", "out", "--skip-existing", *options
    put("in/a.png", photo())
    run(*command)
    put_older("in/a.png", photo(9, 9))
    run(*command)
    assert shown("out/a.png").shape[:2] == (9, 9)


def test_an_older_source_that_takes_over_a_name_gets_its_own_output():
    put("in/a.jpg", photo(20, 20))
    run("compress", "in", "-o", "out", "--skip-existing")
    put_older("in/a.png", photo(9, 9))
    run("compress", "in", "-o", "out", "--skip-existing")
    assert {name: len(shown(data)) for name, data in tree("out").items()} == {
        "a.png": 9,
        "a.jpg.png": 20,
    }


def test_a_name_does_not_pass_from_a_source_that_still_needs_it():
    run("compress", put("a.jpg", photo()), "-o", "out/", "--skip-existing")
    command = "compress", put("a.png", photo(9, 9)), "-o", "out/", "--skip-existing"
    assert "--force" in refusal(*command)
    os.remove("a.jpg")
    assert records(*command)[0]["status"] == "written"


def test_an_output_of_an_unrelated_source_does_not_pass_for_current():
    run("compress", put("a.png", photo()), "-o", "out.png", "--skip-existing")
    put_older("b.png", photo(9, 9)), os.remove("a.png")
    assert "--force" in refusal("compress", "b.png", "-o", "out.png", "--skip-existing")


def test_other_settings_renew_an_output():
    put("in/a.png", photo())
    found = [records("compress", "in", "-o", "out", "--skip-existing", "-k", k) for k in (4, 4, 5)]
    assert [record["status"] for (record,) in found] == ["written", "skipped", "written"]


def test_so_do_other_frames_and_another_bundle():
    joining = "compress", "in", "--fps", 5, "-o", "a.gif", "--skip-existing"
    put("in/1.png", photo()), put("in/2.png", photo())
    run(*joining)
    put_older("in/2.png", photo()[::-1])
    assert [records(*joining)[0]["status"] for _ in "12"] == ["written", "skipped"]
    for side in (20, 9):
        run("compress", put("b.png", photo(side, side)), "-o", "c.kmq", "--force")
        os.utime("c.kmq", (9, 9))
        run("decompress", "c.kmq", "--skip-existing")
        assert len(shown("c.png")) == side


@posix_only
def test_an_output_is_not_renewed_through_a_link():
    run("compress", put("a.png", photo()), "-o", "out/", "--skip-existing")
    os.rename("out", "kept"), os.mkdir("out"), os.symlink("../kept/a.png", "out/a.png")
    put("a.png", photo(9, 9))
    assert "--force" in refusal("compress", "a.png", "-o", "out/", "--skip-existing")
