"""Searches with CMA-ES for better values of `kmquant.tuning.Tuning`. Run it as `make tune`.

It looks for smaller files that score no worse and streak no more than those of today's constants.
A third of each folder's images is held out, and the verdict on them is the one to believe.
"""

import argparse
import math
import zlib
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

import numpy as np
from cmaes import CMA

from kmquant import machine
from kmquant.batch.walk import IMAGE_SUFFIXES
from kmquant.formats import reading
from kmquant.formats.registry import FORMATS
from kmquant.metrics.ssimulacra2 import over
from kmquant.metrics.ssimulacra2 import score as ssimulacra2
from kmquant.model import reindexed
from kmquant.pipeline.plan import make_plan
from kmquant.pipeline.run import choose
from kmquant.settings import Settings
from kmquant.tuning import Tuning

TUNABLE = [name for name, value in Tuning()._asdict().items() if isinstance(value, float)]
_SHARES = (
    "_strength",
    "_floor",
    "_decay",
    "_share",
)  # constants with these endings stay at or below 1
_VISUALLY_LOSSLESS = 90  # a higher score earns nothing
_GROUND = 230
_RUN = 8


@cache
def _load(path):
    with open(path, "rb") as file:
        data, header = reading.load(file, Settings(first_frame=True))
    picture = reading.decode(data, header)
    shown = over(picture.frames[0], _GROUND)
    return picture, header, shown, partial(ssimulacra2, shown)


def _streakiness(error):
    """How much of the error survives averaging along a row, which is what shows as streaks."""
    runs = error[:, : error.shape[1] // _RUN * _RUN].reshape(len(error), -1, _RUN, 3).mean(axis=2)
    return float(np.sqrt(np.square(runs).mean())) if runs.size else 0


def measure(path, tuning, format):
    """Log bytes, the score and log streakiness of one image under some constants."""
    picture, header, shown, scorer = _load(path)
    result = choose([picture], make_plan(Settings(tuning=tuning), header, FORMATS[format]), 0)
    ours = reindexed(result.image.frames[0], over(result.image.colors, _GROUND))
    streaks = _streakiness(ours.astype(np.float32) - shown)
    score = min(scorer(ours), _VISUALLY_LOSSLESS)
    return math.log(len(result.data)), score, math.log(streaks + 0.1)


def tuning_at(position, names):
    """Today's constants, with each of `names` multiplied by e to the power of its coordinate."""
    values = {}
    for name, step in zip(names, position, strict=True):
        value = float(f"{getattr(Tuning(), name) * math.exp(step):.3g}")
        values[name] = min(value, 1.0) if name.endswith(_SHARES) else value
    return Tuning(**values)


def cost(change, spare_score):
    """Of the images' changes from today. Scores count by their mean, and by their worst losses."""
    size, score, streaks = change.T
    lost = max(-score.mean() - spare_score, 0)
    worst = np.maximum(-score - spare_score - 1.5, 0).mean()
    return size.mean() + 0.1 * lost + 0.1 * worst + max(streaks.mean() - 0.05 * spare_score, 0)


def split(folders):
    """The images to fit, and those held out: by a hash of the name, so always the same ones."""
    paths = [
        path
        for folder in folders
        for path in sorted(Path(folder).rglob("*"))
        if path.suffix.lower() in IMAGE_SUFFIXES
    ]
    held = [path for path in paths if zlib.crc32(path.name.encode()) % 3 == 0]
    return [path for path in paths if path not in held], held


def _arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", help="folders of images")
    parser.add_argument("--only", default=",".join(TUNABLE), help="the constants to search")
    parser.add_argument("--generations", type=int, default=40)
    parser.add_argument("--format", choices=FORMATS, default="png")
    parser.add_argument("--spare-score", type=float, default=0, help="mean score to give up")
    parser.add_argument("--step", type=float, default=0.2, help="the first relative step")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    arguments.only = arguments.only.split(",")
    if len(arguments.only) < 2 or not set(arguments.only) <= set(TUNABLE):
        parser.error(f"--only takes two or more of {','.join(TUNABLE)}")
    if not all(split(arguments.folders)):
        parser.error("too few images to fit some and hold some out")
    return arguments


def main():
    arguments = _arguments()
    names, (fitted, held) = arguments.only, split(arguments.folders)
    optimizer = CMA(np.zeros(len(names)), arguments.step, seed=arguments.seed)
    with ProcessPoolExecutor(machine.cores()) as pool:

        def figures(paths, tuning):
            jobs = [pool.submit(measure, path, tuning, arguments.format) for path in paths]
            return np.array([job.result() for job in jobs])

        today, best = figures(fitted, Tuning()), (0.0, Tuning())
        for generation in range(arguments.generations):
            results = []
            for _ in range(optimizer.population_size):
                tuning = tuning_at(position := optimizer.ask(), names)
                value = cost(figures(fitted, tuning) - today, arguments.spare_score)
                results.append((position, value))
                best = min(best, (value, tuning))
            optimizer.tell(results)
            print(f"generation {generation + 1}: best cost {best[0]:.4f}", flush=True)
        for name in names:
            print(f"{name}: float = {getattr(best[1], name)}  # was {getattr(Tuning(), name)}")
        for label, paths in (("fitted", fitted), ("held out", held)):
            size, score, streaks = (figures(paths, best[1]) - figures(paths, Tuning())).T
            print(
                f"{len(paths)} images {label}: bytes x {math.exp(size.mean()):.3f}, "
                f"score {score.mean():+.2f} (worst {score.min():+.2f}), "
                f"streaks x {math.exp(streaks.mean()):.3f}"
            )


if __name__ == "__main__":
    main()
