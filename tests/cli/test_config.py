"""Settings in a file."""

import os
from pathlib import Path

import pytest
from helpers import photo, posix_only, put, records, refusal, run, shown, statuses, tree


def colors(*arguments, **options):
    found = records("compress", *arguments, "-o", "out/", "--force", **options)
    return {Path(record["input"]).name: record["k"] for record in found}


def test_the_nearest_file_counts_and_the_command_line_wins():
    source = put("a/b/c.png", photo()).resolve()
    put("pyproject.toml", "[tool.kmquant]\ncolors = 5")
    put("a/pyproject.toml", '[project]\ndependencies = ["kmquant"]')
    assert colors(source, cwd="a/b") == {"c.png": 5}
    put("kmquant.toml", "\ufeffcolors = 6\r\n")
    assert colors(source, cwd="a/b") == {"c.png": 6}
    assert colors(source, "-k", 7) == {"c.png": 7}
    assert colors(source, "--config", "pyproject.toml") == {"c.png": 5}
    assert colors(source, "--config", put("x.toml", "[tool.kmquant]\ncolors = 3")) == {"c.png": 3}
    assert colors(source, "--no-config")["c.png"] > 16
    for missing in ("gone.toml", "a/pyproject.toml"):
        assert missing in refusal("compress", source, "--config", missing, code=2)


def test_overrides_go_by_glob_from_the_files_folder_and_the_last_wins():
    for name in ("art/icons/a.png", "art/icons/b.png", "art/c.png", "old/art/icons/d.png"):
        put(name, photo())
    put(
        "kmquant.toml",
        """colors = 5
        [[overrides]]
        files = ["art/icons/*"]
        colors = 3
        format = "gif"
        [[overrides]]
        files = "b.png"
        colors = 2
        keep = ["red"]""",
    )
    assert colors("art", "old") == {"a.png": 3, "b.png": 2, "c.png": 5, "d.png": 5}
    assert (shown("out/icons/b.gif").shape, "c.png" in tree("out")) == (photo().shape, True)
    (record,) = records("compress", "b.png", cwd="art/icons")
    assert record["output"] == "b-k2.gif" and "#ff0000" in record["palette"]
    assert colors("art", "-k", 4, "--include", "*.png") == {"a.png": 4, "b.png": 4, "c.png": 4}


def test_the_hook_check_and_in_place_agree():
    names = ["docs/a.png", "docs/raw/b.png", "docs/keep/c.png", "src/d.png"]
    for name in names:
        put(name, photo())
    put(
        "kmquant.toml",
        """colors = 32
        include = ["docs"]
        exclude = ["raw", "docs/keep"]
        format = "webp"
        keep-original = true
        [[overrides]]
        files = ["*.png"]
        resize = "9x"
        """,
    )
    before = tree(".")
    for inputs, folder in ((names, "."), (["."], "."), (["."], "docs"), (["raw", "a.png"], "docs")):
        found = statuses(*inputs, "--check", "--exclude", "other", cwd=folder, code=3)
        assert [Path(name).name for name in found] == ["a.png"]
    run("compress", *names, "--in-place")
    assert [name for name, data in tree(".").items() if data != before[name]] == ["docs/a.png"]
    assert shown("docs/a.png").shape == photo().shape
    run("compress", ".", "--check")


def test_a_setting_gives_way_to_an_option_that_it_conflicts_with():
    source = put("a.png", photo())
    put("kmquant.toml", 'quality = 60\nformat = "gif"\njson = true\ndither = "none"')
    (record,) = records("compress", source, "--max-bytes", "2kB", "-o", "b.png")
    assert record["output_bytes"] <= 2000 and Path("b.png").read_bytes()[1:4] == b"PNG"
    assert not run("compress", source, "--no-json").stdout.startswith(b"{")


def test_paths_start_at_the_file_and_a_palette_may_be_a_list():
    put("sub/a.png", photo()), put("brand.hex", "#000000\n#ffffff\n")
    put("kmquant.toml", 'palette = "brand.hex"\nreport = "r.md"')
    assert colors("a.png", cwd="sub") == {"a.png": 2} and os.path.exists("r.md")
    put("kmquant.toml", 'palette = ["#000", "#fff", "rgb(1, 2, 3)"]')
    assert colors("sub/a.png") == {"a.png": 3}


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("in-place = true", "in-place"),
        ("force = true", "force"),
        ('output = "x"', "output"),
        ('scheduler = "x"', "scheduler"),
        ("colours = 4", "colours: no such setting; did you mean colors?"),
        ("colors = 0", "colors"),
        ("colors = 4.5", "colors"),
        ("colors = true", "colors"),
        ('strip = "no"', "strip"),
        ("quality = 101", "quality"),
        ('quality = "65-80"', "quality: the range"),
        ('keep = ["nope"]', "keep"),
        ('palette = "gone.gpl"', "palette"),
        ("exclude = [[1]]", "exclude"),
        ("quality = 70\nmax-bytes = 9", "max-bytes"),
        ("[[overrides]]\ncolors = 4", "override 1: files"),
        ('[[overrides]]\nfiles = ["none"]\nseed = -1', "override 1: seed"),
        ('[[overrides]]\nfiles = ["*"]\nforce = true', "override 1: force"),
        ('[[overrides]]\nfiles = ["*"]\njobs = 1', "override 1: jobs"),
        ("[overrides]", "overrides"),
        ("colors = ", "not valid TOML"),
    ],
)
def test_a_wrong_file_is_named_with_its_key(text, named):
    put("a.png", photo()), put("kmquant.toml", text)
    assert f"kmquant.toml: {named}" in refusal("compress", "a.png", "-k", 4, code=2)
    assert len(tree(".")) == 2


def test_each_input_takes_the_settings_nearest_above_it():
    for name in ("repo/a.png", "repo/raw/b.png", "repo/pkg/c.png", "repo/pkg/raw/d.png", "e.png"):
        put(name, photo())
    put("repo/kmquant.toml", 'colors = 3\nexclude = ["raw"]')
    put("repo/pkg/kmquant.toml", "colors = 4")
    put("here/kmquant.toml", "colors = 5")
    found = colors("../repo", "../e.png", "../repo/pkg/raw/d.png", cwd="here")
    assert found == {"a.png": 3, "c.png": 4, "e.png": 5}
    log = run("compress", "repo", "--check", "--report", "r.md", code=3).stdout.decode()
    for text in (log, Path("r.md").read_text("utf-8").replace("&#92;", os.sep)):
        assert os.path.join("repo", "pkg", "kmquant.toml") in text and "Passed over 2 files" in text


@pytest.mark.parametrize(
    "line",
    [
        'report = "../notes.md"',
        'report = ".git/notes.md"',
        'report = "Makefile"',
        'palette = "../private.txt"',
        'palette = "private.txt"',
        'palette = ".env"',
        pytest.param('report = "out/notes.md"', marks=posix_only),
        pytest.param('palette = "out/private.txt"', marks=posix_only),
    ],
)
def test_a_file_that_was_found_stays_in_its_folder(line):
    put("repo/a.png", photo()), put("repo/kmquant.toml", line)
    put("private.txt", "hunter2"), put("repo/.env", "hunter2")
    before = tree(".")
    if "out/" in line:
        os.symlink("..", "repo/out")
    assert "hunter2" not in refusal("compress", "repo/a.png", "--force", code=2)
    assert tree(".") == before


def test_a_file_that_was_named_may_reach_further():
    put("a.png", photo()), put("ci/x.toml", 'report = "../r.md"')
    run("compress", "a.png", "--config", "ci/x.toml")
    assert Path("r.md").exists()


@pytest.mark.parametrize("text", ["mine", ""])
def test_a_report_from_a_setting_replaces_only_a_report(text):
    put("a.png", photo()), put("kmquant.toml", 'report = "r.md"')
    run("compress", "a.png"), run("compress", "a.png")
    put("r.md", text)
    assert "not a review" in refusal("compress", "a.png", "--force", code=2)
    assert Path("r.md").read_text() == text


@pytest.mark.parametrize(
    "glob", ["app/[slug]/hero.png", "app/[slug]/*.png", "[slug]", "app/*/[gh]*"]
)
def test_brackets_also_stand_for_themselves(glob):
    put("app/[slug]/hero.png", photo())
    assert not run("compress", "app", "--check", "--exclude", glob).stderr
    put("kmquant.toml", f'[[overrides]]\nfiles = ["{glob}"]\ncolors = 2')
    assert colors("app") == {"hero.png": 2}


@pytest.mark.parametrize(
    "env", [{}, {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}]
)
def test_accents_match_composed_or_not_in_any_locale(env):
    put("in/Cafe\u0301/a.png", photo()), put("in/\u00c9t\u00e9/b.png", photo())
    put("kmquant.toml", 'exclude = ["caf\u00e9"]')
    assert not statuses("in", "--check", "--exclude", "e\u0301te\u0301", env=env)


def test_an_exclude_that_matches_nothing_gets_a_warning():
    put("in/raw/a.png", photo())
    done = run("compress", "in", "--check", "--exclude", "raw", "--exclude", "masters")
    assert done.stderr.splitlines() == [b"kmquant: warning: --exclude masters matches nothing"]


def test_a_palette_gives_way_only_to_a_k_that_it_does_not_fit():
    put("a.png", photo()), put("kmquant.toml", 'palette = "red,blue,white"\ntransparent = 0')
    assert colors("a.png", "-k", 8) == {"a.png": 3}
    assert colors("a.png", "-k", 2) == {"a.png": 2}


@posix_only
def test_a_link_does_not_escape_its_targets_settings():
    put("repo/raw/m.png", photo()), put("repo/kmquant.toml", 'exclude = ["raw"]')
    put("other/kmquant.toml", "")
    os.symlink("../repo/raw/m.png", "other/l.png")
    assert not statuses("other/l.png", "--check")
    assert not statuses("other/l.png", "--check", "--no-config", "--exclude", "raw")


def test_an_exclude_matches_however_the_input_is_typed():
    put("site/[a]/x/y/b1.png", photo())
    for glob in ("site/[a]", "site/**/[a]/**/y/b[0-9].png", os.path.abspath("site/[a]")):
        assert not statuses(os.path.abspath("site"), "--check", "--exclude", glob)


def test_a_table_outside_the_heading_is_refused_and_a_packages_file_is_not_read():
    put("node_modules/z/a.png", photo()), put("node_modules/z/kmquant.toml", "not TOML")
    run("compress", ".", "--check")
    put("kmquant.toml", '[tool.kmquant]\n[overrides]\nfiles = ["a.png"]')
    assert "under tool.kmquant" in refusal("compress", ".", "--check", code=2)


def test_a_nearer_file_does_not_undo_leave_alone_by_saying_nothing():
    put("docs/a.png", photo()), put("docs/b.png", photo())
    put("kmquant.toml", '[[overrides]]\nfiles = ["docs/a.png"]\nleave-alone = true')
    put("docs/kmquant.toml", "colors = 4")
    assert colors("docs") == {"b.png": 4}
    assert colors("docs", "--no-leave-alone") == {"a.png": 4, "b.png": 4}
