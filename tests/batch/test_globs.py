"""Globs match what a plain regular expression does, in linear time."""

import fnmatch
import re

from helpers import photo, put, statuses
from hypothesis import given, settings
from hypothesis import strategies as st

from kmquant.batch import globs

TOKENS = {
    "a": "a",
    "b": "b",
    "?": ".",
    "*": ".*",
    "[ab]": r"(?:[ab]|\[ab\])",
    "[!a]": r"(?:[^a]|\[!a\])",
}
PARTS = st.lists(st.sampled_from([*TOKENS]), min_size=1, max_size=3).filter(
    lambda tokens: set(tokens) != {"*"} or len(tokens) == 1
)
NAMES = st.lists(st.sampled_from(["a", "b", "ab", "ba", "aab", "[ab]"]), min_size=1, max_size=4)


@settings(max_examples=400)
@given(st.lists(st.just(["**"]) | PARTS, max_size=2), PARTS, NAMES)
def test_globs_agree_with_regular_expressions(folders, last, names):
    glob, path = "/".join(map("".join, [*folders, last])), "/".join(names)
    regex = "".join(
        "(?:.*/)?" if part == ["**"] else "".join(map(TOKENS.get, part)) + "/"
        for part in [*folders, last]
    )
    for anchored, start in ((True, "/"), (False, ".*/")):
        expected = re.match(start + regex, f"/{path}/") is not None
        assert globs.glob_matches(glob, path, anchored=anchored) == expected
        if anchored == bool(folders):
            assert globs.GlobLists([["c"], [glob]]).matching([path]) == ({1} if expected else set())


def test_many_stars_take_no_time():
    """With backtracking, any of these would outlast the limit on a run."""
    glob, name = "*a" * 30 + "*b", "a" * 80 + "bc.png"
    put(name, photo()), put(".gitignore", glob), put("kmquant.toml", f'exclude = ["{glob}"]')
    assert not fnmatch.fnmatch(name, glob)
    assert name in statuses(".", "--check", "--exclude", glob, "--protect", glob, code=3)


def test_a_name_meets_only_the_globs_that_could_match_it(monkeypatch):
    lists, tried = globs.GlobLists([f"art/{number}.png"] for number in range(1000)), []
    ends = globs._Glob.ends
    monkeypatch.setattr(globs._Glob, "ends", lambda *a, **k: tried.append(a) or ends(*a, **k))
    assert lists.matching(["art/7.png"]) == {7} and len(tried) == 1
