import subprocess
import sys

from helpers import ROOT, photo, put


def test_the_tuner_reports_on_images_that_it_did_not_fit(tmp_path):
    for number in range(6):
        put(f"in/{number}.png", photo(64 + number, 48))
    options = ["--only", "grainy_price,slack", "--generations", "1"]
    command = [sys.executable, "-m", "tools.tune", tmp_path / "in", *options]
    lines = subprocess.run(command, cwd=ROOT, capture_output=True, check=True, text=True).stdout
    assert "grainy_price: float = " in lines
    fitted, held = (int(line.split()[0]) for line in lines.splitlines()[-2:])
    assert fitted + held == 6 and "held out" in lines
