"""Which outputs are written, skipped or renewed."""

import os
import time
from pathlib import Path

import pytest
from helpers import (
    photo,
    posix_only,
    put,
    records,
    refusal,
    run,
    shown,
    statuses,
    tree,
)

from kmquant.batch import runner
from kmquant.batch.delivery import NewFiles


def test_skip_existing_resumes():
    put("in/a.png", photo()), put("in/b.png", photo())
    run("compress", "in", "-o", "out", "-k", 4)
    os.utime("out/b.png", (0, 0))
    assert statuses("in", "-o", "out", "--skip-existing", "-f", "--no-cache") == {
        "in/a.png": "skipped",
        "in/b.png": "written",
    }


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
