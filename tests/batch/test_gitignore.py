"""A rewrite passes over what git ignores, unless it is named."""

import os
import random
import subprocess
from pathlib import Path

import pytest
from helpers import installed, photo, put, run, statuses

from kmquant.batch.walk import Selection, gather

NAMES = [
    f"{folder}{name}"
    for folder in ("", "a/", "a/b/", "a/b/a/", "b/", "b/a/")
    for name in ("x.png", "y.png", "ab.gif")
]
LINES = ["*.png", "x.png", "/x.png", "a", "a/", "/a", "b/", "a/b", "a/*", "b/**", "**/a", "*", "*/"]
LINES += [
    "/*",
    "a/**/x.png",
    "**/b/*.gif",
    "*a*.*f",
    "?.png",
    "[xz].png",
    "# a",
    "y.png ",
    "a\\",
    "a/**/",
    "**",
    "[",
]


def taken(*paths):
    found = gather(paths, Selection((".png", ".gif"), obeys_gitignore=True))
    return {Path(source.path).as_posix() for source in found}


def test_a_walk_takes_what_git_does():
    git, draw = [installed("git"), "-c", "core.excludesFile="], random.Random(0)
    subprocess.run([*git, "init", "-q", "."], check=True)
    for name in NAMES:
        put(name, b"")
    for _ in range(150):
        rules = {
            folder: [
                draw.choice(["", "", "!"]) + draw.choice(LINES) for _ in range(draw.randrange(4))
            ]
            for folder in (".", "a", "a/b")
        }
        for folder, lines in rules.items():
            put(f"{folder}/.gitignore", "\n".join(lines))
        listed = subprocess.check_output([*git, "ls-files", "-o", "--exclude-standard"], text=True)
        assert taken(".") == set(listed.split()) & set(NAMES), rules


@pytest.mark.parametrize(
    ("file", "text"),
    [(".", "dist"), (".", "\ufeff/dist/\r\n"), (".", "dist/*"), (".", "dist/**"), ("dist", "*")],
)
def test_what_is_named_is_taken(file, text):
    put("a.png", b""), put("dist/b.png", b""), put("dist/deep/c.png", b"")
    put(f"{file}/.gitignore", text)
    assert taken(".") == {"a.png"}
    assert taken("dist") == {"dist/b.png", "dist/deep/c.png"}
    assert taken("dist/deep") == taken("dist/deep/c.png") == {"dist/deep/c.png"}
    if file == ".":
        os.chdir("dist")
        assert taken(".") == {"b.png", "deep/c.png"}


def test_rules_from_above_hold_in_a_named_folder_but_not_in_another_repository():
    for name in ("docs/a.png", "docs/a-raw.png", "docs/lib/b-raw.png", "docs/lib/.git"):
        put(name, b"")
    put(".gitignore", "*-raw.png")
    assert taken("docs") == {"docs/a.png", "docs/lib/b-raw.png"}
    put(".gitignore", "*\n!*/\n!a.png")
    assert taken("docs") == taken(".") == {"docs/a.png", "docs/lib/b-raw.png"}


def test_only_a_rewrite_obeys_it_and_says_so():
    put("site/a.png", photo()), put("site/dist/b.png", photo()), put("site/build/c.o", b"")
    put("site/.gitignore", "dist\nbuild")
    assert list(statuses("site", "--check", code=3)) == ["site/a.png"]
    assert len(statuses("site", "-o", "out")) == 2
    done = run("compress", "site", "--in-place")
    assert b".gitignore covers" in done.stdout and not done.stderr
    (warning,) = run("compress", "site", "--in-place", "--strip", "-q").stderr.decode().splitlines()
    assert "not stripped" in warning and warning.endswith(": " + os.path.join("site", "dist"))
    assert not run("compress", "site", "site/dist", "--in-place", "--strip").stderr


@pytest.mark.parametrize("marker", [".git", "notes.txt"])
def test_at_the_top_a_star_only_opens_a_list_of_exceptions(marker):
    put("a.png", b""), put("b.png", b""), put(marker, b""), put(".gitignore", "*\n!a.png")
    assert taken(".") == {"a.png"}
