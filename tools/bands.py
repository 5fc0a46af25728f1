"""Renews tests/data/bands.json: the bytes and scores that a few pictures are held to.

Run it, as `make bands`, after a deliberate change to how pictures look. It leaves each result in
build/bands; look at them, and at the difference in the figures, before you commit.
"""

import json
from pathlib import Path

import kmquant
from kmquant.metrics.ssimulacra2 import over
from kmquant.metrics.ssimulacra2 import score as ssimulacra2
from tools import pictures

ROOT = Path(__file__).resolve().parent.parent
BANDS = ROOT / "tests" / "data" / "bands.json"
CASES = {
    f"{picture.__name__}{f'-k{k}' if k else ''}": (picture, {"k": k} if k else {})
    for picture, ks in [
        (pictures.photo, (None, 64, 8)),
        (pictures.portrait, (None, 4)),
        (pictures.chart, (None, 32, 8)),
        (pictures.text, (None, 24, 4)),
        (pictures.shadow, (None, 64)),
        (pictures.gradient, (None, 32)),
    ]
    for k in ks
}
# Other versions of the libraries draw and deflate a little differently.
_BYTES_MARGIN = 0.015
_SCORE_MARGIN = 0.3


def measure(name, folder):
    """The bytes and the score, over light grey, of one case. Its PNG is left in `folder`."""
    picture, options = CASES[name]
    pixels = picture()
    path = Path(folder, f"{name}.png")
    result = kmquant.quantize(pixels, **options)
    result.save(path)
    return path.stat().st_size, ssimulacra2(over(pixels, 230), over(result.to_array(), 230))


def main():
    rows = []
    for name in CASES:
        size, score = measure(name, ROOT / "build" / "bands")
        band = {
            "bytes": [round(size * (1 + sign * _BYTES_MARGIN)) for sign in (-1, 1)],
            "score": [round(score + sign * _SCORE_MARGIN, 2) for sign in (-1, 1)],
        }
        rows.append(f'  "{name}": {json.dumps(band)}')
    BANDS.write_text("{\n" + ",\n".join(rows) + "\n}\n")
    print(BANDS.read_text())


if __name__ == "__main__":
    main()
