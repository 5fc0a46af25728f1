"""Searches with CMA-ES for better values of the constants in `kmquant.tuning`: `make tune`.

It looks for smaller files that score no worse and streak no more than those of today's constants.
A third of each folder's images is held out, and the verdict on them is the one to believe.
"""

import argparse
import ast
import math
import multiprocessing
import zlib
from functools import partial
from pathlib import Path

import numpy as np
from cmaes import CMA

from kmquant import machine, tuning
from tools.tune_trial import measure_all

#: Constants whose names end so stay at or below 1.
_SHARES = ("strength", "floor", "decay", "share")


def constants():
    """Today's value of each constant, by a name such as `Prices.grainy_price`."""
    return {
        f"{group.__name__}.{name}": value
        for group in vars(tuning).values()
        if isinstance(group, type)
        for name, value in vars(group).items()
        if not name.startswith("_")
    }


def scaled(value, steps):
    """A number, or each in a tuple, multiplied by e to the power of the next of the `steps`."""
    if isinstance(value, tuple):
        return tuple(scaled(part, steps) for part in value)
    moved = value * math.exp(next(steps))
    return round(moved) if isinstance(value, int) else float(f"{moved:.3g}")


def count_numbers(value):
    return sum(map(count_numbers, value)) if isinstance(value, tuple) else 1


def values_at(position, today):
    """The constants at a point of the search, whose origin is `today`."""
    steps = iter(position)
    values = {}
    for name, value in today.items():
        values[name] = scaled(value, steps)
        if name.endswith(_SHARES) and isinstance(value, float):
            values[name] = min(values[name], 1.0)
    return values


def cost(change, spare_score):
    """Of the images' changes from today. Scores count by their mean, and by their worst losses."""
    size, score, streaks = change.T
    lost = max(-score.mean() - spare_score, 0)
    worst = np.maximum(-score - spare_score - 1.5, 0).mean()
    return size.mean() + 0.1 * lost + 0.1 * worst + max(streaks.mean() - 0.05 * spare_score, 0)


def split(folders):
    """The images to fit, and those held out: by a hash of the name, so always the same ones."""
    from kmquant.batch.walk import IMAGE_SUFFIXES  # not in the workers, which import this file

    paths = [
        path
        for folder in folders
        for path in sorted(Path(folder).rglob("*"))
        if path.suffix.lower() in IMAGE_SUFFIXES
    ]
    held = [path for path in paths if zlib.crc32(path.name.encode()) % 3 == 0]
    return [path for path in paths if path not in held], held


def _chosen(names, parser):
    """Today's values of the constants that `--only` names, one by one or by their class."""
    chosen = {}
    for wanted in names.split(","):
        found = {
            name: value
            for name, value in constants().items()
            if wanted in (name, name.partition(".")[0])
        }
        if not found:
            parser.error(f"kmquant/tuning.py has no {wanted}")
        chosen |= found
    return chosen


def _setting(text):
    name, _, value = text.partition("=")
    return name, ast.literal_eval(value)


def _arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", help="folders of images")
    parser.add_argument(
        "--only",
        default="Space,Weights,Counting,Refit,Prices,Diffusion,Copies",
        help="the constants to search: classes such as Prices, or names such as Copies.slack",
    )
    parser.add_argument(
        "--set",
        type=_setting,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a field of Settings for every run, such as k=8 or quality=70",
    )
    parser.add_argument("--in-place", action="store_true", help="measure rewrites, not new files")
    parser.add_argument("--generations", type=int, default=40)
    parser.add_argument("--format", default="png")
    parser.add_argument("--spare-score", type=float, default=0, help="mean score to give up")
    parser.add_argument("--step", type=float, default=0.2, help="the first relative step")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    arguments.only = _chosen(arguments.only, parser)
    if count_numbers(tuple(arguments.only.values())) < 2:
        parser.error("--only needs two or more constants")
    if not all(split(arguments.folders)):
        parser.error("too few images to fit some and hold some out")
    return arguments


def _figures(paths, candidates, arguments):
    """For each set of constants, a row of figures for each image."""
    format = None if arguments.in_place else arguments.format
    measure = partial(measure_all, paths=paths, options=dict(arguments.set), format=format)
    # Each set gets a new process, as much is worked out from the constants only once.
    with multiprocessing.get_context("spawn").Pool(machine.cores(), maxtasksperchild=1) as pool:
        return np.array(pool.map(measure, candidates, chunksize=1))


def _search(fitted, arguments):
    today = arguments.only
    origin = np.zeros(count_numbers(tuple(today.values())))
    optimizer = CMA(origin, arguments.step, seed=arguments.seed)
    (baseline,) = _figures(fitted, [today], arguments)
    best = today
    least_cost = 0.0
    for generation in range(arguments.generations):
        positions = [optimizer.ask() for _ in range(optimizer.population_size)]
        candidates = [values_at(position, today) for position in positions]
        changes = _figures(fitted, candidates, arguments) - baseline
        costs = [cost(change, arguments.spare_score) for change in changes]
        optimizer.tell(list(zip(positions, costs, strict=True)))
        if min(costs) < least_cost:
            least_cost = min(costs)
            best = candidates[costs.index(least_cost)]
        print(f"generation {generation + 1}: best cost {least_cost:.4f}", flush=True)
    return best


def main():
    arguments = _arguments()
    fitted, held = split(arguments.folders)
    best = _search(fitted, arguments)
    for name, value in best.items():
        print(f"{name} = {value}  # was {arguments.only[name]}")
    for label, paths in (("fitted", fitted), ("held out", held)):
        before, after = _figures(paths, [arguments.only, best], arguments)
        size, score, streaks = (after - before).T
        print(
            f"{len(paths)} images {label}: bytes x {math.exp(size.mean()):.3f}, "
            f"score {score.mean():+.2f} (worst {score.min():+.2f}), "
            f"streaks x {math.exp(streaks.mean()):.3f}"
        )


if __name__ == "__main__":
    main()
