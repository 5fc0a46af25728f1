"""The default dither, which weighs each pixel's error against the bits that its coder spends."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from kmquant.analysis import texture
from kmquant.analysis.stats import Analysis
from kmquant.clustering.points import KernelPoints
from kmquant.clustering.start import cluster
from kmquant.dither.mapping import in_bands, mapping
from kmquant.kernels import priced as kernels
from kmquant.kernels.drawn import is_ink
from kmquant.kernels.library import limit
from kmquant.kernels.mapping import Mapping
from kmquant.kernels.measure import TILE
from kmquant.model import F32Array, U8Array
from kmquant.palette.entries import Palette
from kmquant.palette.tree import tree_order
from kmquant.recipe import Recipe

# Rows above a band that are dithered and thrown away, so that its first row is like any other.
_RUN_UP = 2 * TILE
_ENTRY_MASK = 0xFF  # the low bits of a distance, which give way to an entry's number
#: From H x W x C pixels, their tiles' texture levels and any H x W visibilities, to H x W indices.
_Kernel = Callable[[U8Array, U8Array, U8Array | None], U8Array]


def neighbours(entries: F32Array) -> U8Array:
    """For each of k x 4 points, the numbers of the NEIGHBOURS closest, itself among them."""
    distances = sum(np.square(axis[:, None] - axis) for axis in entries.T)
    # Positive floats sort as their bits do, so one sort ranks the distances with their entries.
    rough = np.asarray(distances).view(np.int32) & ~_ENTRY_MASK
    ranked = np.sort(rough | np.arange(len(entries), dtype=np.int32))
    closest = ranked[:, np.arange(limit("NEIGHBOURS")) % len(entries)] & _ENTRY_MASK
    return np.ascontiguousarray(closest, np.uint8)


def _groups(entries: F32Array, size: int) -> U8Array:
    """A label for each entry, shared by a few similar ones."""
    points = KernelPoints(entries.astype(np.float64), np.ones(len(entries)))
    count = math.ceil(len(entries) / size)
    return points.assign(cluster(points, count, rounds=0, steps=1)).labels.astype(np.uint8)


def prices(palette: Palette, recipe: Recipe) -> kernels.Prices:
    """What a bit is worth and how much error is passed on, at each texture level.

    Both scale with the palette's error: a close palette leaves little to trade, or to hide.
    """
    tuning, error = recipe.tuning, palette.error + recipe.tuning.invisible_error
    weight = max(recipe.rate_weight, 1e-3)  # above 1 it spares smooth areas, which would streak
    smooth, grainy, knee = tuning.smooth_price, tuning.grainy_price, tuning.price_knee
    strengths = tuning.smooth_strength, tuning.grainy_strength
    if recipe.coder == "kmq":
        smooth, grainy, knee = (
            tuning.kmq_smooth_price,
            tuning.kmq_grainy_price,
            tuning.kmq_price_knee,
        )
        strengths = tuning.kmq_smooth_strength, tuning.kmq_grainy_strength
    price = texture.blend(smooth * min(weight, 1), grainy * weight, knee)
    lightness = texture.blend(*strengths, knee)
    strength = np.repeat(lightness[:, None], 4, axis=1)
    strength[:, 1:3] = tuning.red_green_strength, tuning.blue_yellow_strength
    strength *= palette.error / (palette.error + tuning.half_strength_error)
    # A tile with no grain at all is a gradient, which bands even on a close palette.
    halving = tuning.gradient_half_strength_error
    strength[0] = tuning.gradient_strength * palette.error / (palette.error + halving)
    strength[texture.DRAWN], price[texture.DRAWN] = 0, tuning.drawn_price * min(weight, 1)
    below = (tuning.spread_below_left, tuning.spread_below, tuning.spread_below_right)
    spread = (tuning.spread_right, *below)
    result = kernels.Prices(
        spread=tuple(share / sum(spread) for share in spread),
        limit=tuning.error_limit * math.sqrt(error),
        literal_bits=max(round(math.log2(len(palette.colors)), 3) - tuning.literal_saving, 1),
        per_cell=min(1 / (tuning.cell_width * math.sqrt(error)), 4),
    )
    np.asarray(result.price)[:] = price * error
    np.asarray(result.strength)[:] = strength * recipe.settings.dither_strength
    return result


def _for_bundle(table: Mapping, palette: Palette, recipe: Recipe) -> partial[U8Array]:
    order = tree_order(palette.colors)
    return partial(
        kernels.for_model,
        table,
        prices=prices(palette, recipe),
        neighbours=neighbours(table.points),
        symbols=order.argsort().astype(np.uint8)[table.indices],
        colors=palette.colors[order],
    )


def _dither_for(table: Mapping, palette: Palette, recipe: Recipe) -> _Kernel:
    """The dither of this recipe. `table` is the mapping of `palette`."""
    tuning, budget = recipe.tuning, recipe.budget
    if recipe.coder == "kmq" and budget.followed:
        model = _for_bundle(table, palette, recipe)
        return lambda pixels, levels, _: model(pixels, levels)
    if not budget.followed:
        worth = prices(palette, recipe)
        return lambda pixels, levels, _: kernels.quick(table, pixels, levels, worth)
    search = kernels.CopySearch(
        copy_bits=tuning.copy_bits,
        distance_bits=tuning.distance_bits,
        slack=tuning.slack,
        error_growth=tuning.error_growth,
        fourth_share=tuning.fourth_share,
        hope_bits=tuning.hope_bits,
        rarity=tuning.rarity,
        use_prior=tuning.use_prior,
        use_decay=tuning.use_decay,
        repricing=tuning.repricing,
        probes=budget.probes,
        followed=budget.followed,
    )
    # A copy may move a drawn pixel by a share of what would show, and never far.
    visibility, weight = np.arange(256, dtype=np.uint8), min(max(recipe.rate_weight, 1e-3), 1)
    furthest = np.where(is_ink(visibility), tuning.ink_copy_levels, tuning.edge_copy_levels)
    unseen = tuning.copy_tolerance * 255 / np.maximum(visibility, 1)
    allowed = np.square(np.minimum(unseen, furthest))
    np.asarray(search.drawn_limit)[:] = allowed * weight
    np.asarray(search.drawn_price)[:] = allowed * weight * tuning.copy_price
    return partial(
        kernels.with_copies,
        table,
        prices=prices(palette, recipe),
        search=search,
        neighbours=neighbours(table.points),
        groups=_groups(table.points, tuning.group_size),
    )


def dithered(analysis: Analysis, palette: Palette, recipe: Recipe) -> U8Array:
    """H x W indices into `palette`, priced for the recipe's coder."""
    if recipe.coder == "lzw":
        from kmquant.dither import lzw

        return lzw.still(analysis, palette, recipe)
    pixels, levels, visibility = analysis.pixels, analysis.levels, analysis.visibility
    dither = _dither_for(mapping(palette, recipe.space), palette, recipe)

    def with_run_up(rows: slice) -> U8Array:
        top = max(rows.start - _RUN_UP, 0)
        drawn = None if visibility is None else visibility[top:]
        return dither(pixels[top : rows.stop], levels[top // TILE :], drawn)[rows.start - top :]

    return in_bands(with_run_up, pixels)
