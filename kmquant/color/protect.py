"""What least squares gives away but people notice: small accents, and exact flat colours."""

import numpy as np

from kmquant.clustering.lloyd import relax
from kmquant.clustering.points import Points, squared_distances
from kmquant.clustering.search import remove_cheapest
from kmquant.color.flats import Flats
from kmquant.color.histogram import Histogram
from kmquant.color.space import Space
from kmquant.model import OPAQUE, Floats, Keys, unpack

_ACCENT_DISTANCE = 40  # from its entry, in RGB
_ACCENT_DEVIATIONS = 5  # and in root mean squared errors of the palette
_ACCENT_PIXELS = 6
_ENTRIES_PER_ACCENT = 8
_DOMINANT_SHARE = 0.2


def rescue_accents(
    points: Points, bins: Histogram, centres: Floats, pinned: int, space: Space
) -> Floats:
    """Give a centre to each small group of pixels that no centre comes close to.

    Closeness is judged in RGB, since the perceptual space puts vivid yellow near pale yellow.
    """
    assignment, colors = points.assign(centres), bins.means[:, :3]
    errors = np.square(colors.T - space.colors(centres).T[:3].take(assignment.labels, axis=1)).sum(
        axis=0
    )
    mean_error = (errors * bins.counts).sum() / bins.counts.sum()
    far = errors > max(_ACCENT_DISTANCE**2, _ACCENT_DEVIATIONS**2 * mean_error)
    strays, sizes, distances = colors[far], bins.counts[far], errors[far]
    room = min(len(centres) // _ENTRIES_PER_ACCENT, len(centres) - pinned - 1)
    accents: list[Floats] = []
    for _ in range(4 * room):
        if len(accents) == room or not sizes.any():
            break
        from_seed = squared_distances(strays, strays[(sizes * distances).argmax()])
        group = sizes * (from_seed < distances / 4)
        if group.sum() >= _ACCENT_PIXELS:
            accents.append((points.coordinates[far] * group[:, None]).sum(axis=0) / group.sum())
            group = sizes * (from_seed < distances)
        sizes = sizes - group
    if not accents:
        return centres
    held = pinned + len(accents)
    grown = np.concatenate([centres[:pinned], accents, centres[pinned:]])
    return relax(points, remove_cheapest(points, grown, len(accents), held), 3, held)


def snap_to_flats(keys: Keys, pinned: int, counts: Floats, flats: Flats, space: Space) -> Keys:
    """Move each free entry onto the flat colour that makes up much of its `counts` pixels.

    Otherwise the anti-aliased edges of an ink would tint all of it.
    """
    entries, keys = space.points(unpack(keys)), keys.copy()
    free = np.arange(len(keys)) >= pinned
    for key, area, point in zip(
        flats.keys, flats.areas, space.points(unpack(flats.keys)), strict=True
    ):
        entry = squared_distances(entries, point).argmin()
        if key >> 24 == OPAQUE and free[entry] and area >= _DOMINANT_SHARE * counts[entry]:
            keys[entry], free[entry] = key, False
    return keys
