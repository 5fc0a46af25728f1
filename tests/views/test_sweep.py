"""The `sweep` command."""

import json
import os

import numpy as np
import pytest
from helpers import ROOT, photo, put, run, shown, soft_disc


def test_sweep_draws_a_sheet():
    assert b"elbow" in run("sweep", put("a.png", soft_disc()), "-k", "2,4,8").stdout
    assert shown("a-sweep.png").shape[1] == 1400


def test_the_elbow_does_not_depend_on_the_list():
    source = put("a.png", photo())
    lists = ("2,3,4", "2-8", "4,8,16,64", "5")
    found = [json.loads(run("sweep", source, "-k", ks, "--json").stdout) for ks in lists]
    assert len({one["elbow"] for one in found}) == 1
    assert [result["k"] for result in found[1]["results"]] == [2, 3, 4, 5, 6, 7, 8]
    assert os.listdir() == ["a.png"]


@pytest.mark.parametrize("inks", [1, 2, 5])
def test_the_elbow_of_some_inks_is_their_number(inks):
    colors = np.array([(0, 0, 0), (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)], np.uint8)
    put("a.png", colors[None, :inks].repeat(9, 0).repeat(9, 1))
    assert json.loads(run("sweep", "a.png", "--json").stdout)["elbow"] == inks


def test_the_figures_need_no_matplotlib():
    put("a.png", photo()), put("matplotlib.py", "raise ImportError")
    hidden = {"PYTHONPATH": os.pathsep.join([".", str(ROOT)])}
    assert (
        len(json.loads(run("sweep", "a.png", "-k", "1-30", "--json", env=hidden).stdout)["results"])
        == 30
    )
    assert b"kmquant[plot]" in run("sweep", "a.png", env=hidden, code=1).stderr


@pytest.mark.parametrize("wrong", ["8-2", "0-4", "2-", "2-257", "", "1-25"])
def test_a_wrong_range_is_refused(wrong):
    assert run("sweep", put("a.png", photo()), "-k", wrong, code=2).stderr.count(b"\n") == 1
