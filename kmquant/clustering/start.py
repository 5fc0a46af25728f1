"""From weighted points to centres that are ready for a last run of Lloyd's iteration."""

from kmquant.clustering.points import Points
from kmquant.clustering.search import local_search
from kmquant.clustering.seeding import by_sampling, splits
from kmquant.model import F64Array
from kmquant.settings import Init

MAX_ITER = 300


def cluster(
    points: Points,
    k: int,
    *,
    start: F64Array | None = None,
    pinned: int = 0,
    init: Init = "split",
    seed: int = 0,
    rounds: int = 30,
    steps: int = 8,
) -> F64Array:
    """At most k centres, ready for a last run of Lloyd's iteration.

    They extend `start`, of which the first `pinned` never move. The default `init` goes on to
    `rounds` of local search, each with `steps` of Lloyd's iteration.
    """
    if start is None:
        start = points.coordinates[:0]
    if init == "split":
        centres = start if len(start) >= k > 0 else splits(points, k, start, pinned)[0]
        return local_search(points, centres, rounds, steps, pinned)
    return by_sampling(points, k, start, seed, spread=init == "k-means++")
