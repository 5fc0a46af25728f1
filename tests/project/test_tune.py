import math
import subprocess
import sys

from helpers import ROOT, photo, put

from kmquant import tuning
from tools import tune


def tuned(folder, *options):
    for number in range(6):
        put(f"in/{number}.png", photo(64 + number, 48))
    command = [sys.executable, "-m", "tools.tune", folder / "in", "--generations", "1", *options]
    return subprocess.run(command, cwd=ROOT, capture_output=True, check=True, text=True).stdout


def test_the_tuner_reports_on_images_that_it_did_not_fit(tmp_path):
    lines = tuned(tmp_path, "--only", "Prices.grainy_price,Copies.slack")
    assert "Prices.grainy_price = " in lines
    fitted, held = (int(line.split()[0]) for line in lines.splitlines()[-2:])
    assert fitted + held == 6 and "held out" in lines


def test_the_constants_that_it_sets_reach_the_results(tmp_path):
    only = "Poster.agreement,Poster.new_byte_price"
    lines = tuned(tmp_path, "--only", only, "--set", "k=8", "--spare-score", "50", "--step", "1")
    assert "fitted: bytes x 0." in lines


def test_it_can_move_every_constant():
    today = tune.constants()
    assert today["Paper.dimmest"] == tuning.Paper.dimmest
    origin = [0] * tune.count_numbers(tuple(today.values()))
    doubled = tune.values_at([math.log(2)] * len(origin), today)
    assert all(doubled[name] != value for name, value in today.items())
