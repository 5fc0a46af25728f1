"""The default dither, which weighs each pixel's error against the bits that its coder spends."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from kmquant import tuning
from kmquant.analysis import texture
from kmquant.analysis.stats import Analysis
from kmquant.clustering.points import Points
from kmquant.clustering.start import cluster
from kmquant.dither import lzw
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
    points = Points(entries.astype(np.float64), np.ones(len(entries)))
    count = math.ceil(len(entries) / size)
    return points.assign(cluster(points, count, rounds=0, steps=1)).labels.astype(np.uint8)


def prices(palette: Palette, recipe: Recipe) -> kernels.Prices:
    """What a bit is worth and how much error is passed on, at each texture level.

    Both scale with the palette's error: a close palette leaves little to trade, or to hide.
    """
    error = palette.error + tuning.Prices.invisible_error
    weight = max(recipe.rate_weight, 1e-3)  # above 1 it spares smooth areas, which would streak
    smooth = tuning.Prices.smooth_price
    grainy = tuning.Prices.grainy_price
    knee = tuning.Prices.price_knee
    strengths = tuning.Diffusion.smooth_strength, tuning.Diffusion.grainy_strength
    if recipe.coder == "kmq":
        smooth = tuning.Bundle.smooth_price
        grainy = tuning.Bundle.grainy_price
        knee = tuning.Bundle.price_knee
        strengths = tuning.Bundle.smooth_strength, tuning.Bundle.grainy_strength
    price = texture.blend(smooth * min(weight, 1), grainy * weight, knee)
    lightness = texture.blend(*strengths, knee)
    strength = np.repeat(lightness[:, None], 4, axis=1)
    strength[:, 1:3] = tuning.Diffusion.hue_strength
    strength *= palette.error / (palette.error + tuning.Diffusion.half_strength_error)
    # A tile with no grain at all is a gradient, which bands even on a close palette.
    halving = tuning.Diffusion.gradient_half_strength_error
    strength[0] = tuning.Diffusion.gradient_strength * palette.error / (palette.error + halving)
    if recipe.settings.bits:  # whose channels step at different levels, in stripes of colour
        strength[0] = tuning.Diffusion.grid_gradient_strength
    strength[texture.DRAWN] = 0
    price[texture.DRAWN] = tuning.Prices.drawn_price * min(weight, 1)
    below = (
        tuning.Diffusion.spread_below_left,
        tuning.Diffusion.spread_below,
        tuning.Diffusion.spread_below_right,
    )
    spread = (tuning.Diffusion.spread_right, *below)
    result = kernels.Prices(
        spread=tuple(share / sum(spread) for share in spread),
        limit=tuning.Diffusion.error_limit * math.sqrt(error),
        literal_bits=max(
            round(math.log2(len(palette.colors)), 3) - tuning.Copies.literal_saving, 1
        ),
        per_cell=min(1 / (tuning.Diffusion.cell_width * math.sqrt(error)), 4),
    )
    np.asarray(result.price)[:] = price * error
    np.asarray(result.strength)[:] = strength * recipe.dither_strength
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


def _dither_for(analysis: Analysis, table: Mapping, palette: Palette, recipe: Recipe) -> _Kernel:
    """The dither of this recipe. `table` is the mapping of `palette`."""
    budget = recipe.budget
    if recipe.coder == "kmq" and budget.followed:
        model = _for_bundle(table, palette, recipe)
        return lambda pixels, levels, _: model(pixels, levels)
    if not budget.followed:
        worth = prices(palette, recipe)
        return lambda pixels, levels, _: kernels.quick(table, pixels, levels, worth)
    # A drawing's best copy is seldom in doubt, and a wide picture has few rows in deflate's window.
    is_wide = analysis.pixels.shape[1] >= tuning.Copies.wide
    search = kernels.CopySearch(
        copy_bits=tuning.Copies.copy_bits,
        distance_bits=tuning.Copies.distance_bits,
        slack=tuning.Copies.slack,
        error_growth=tuning.Copies.error_growth,
        fourth_share=tuning.Copies.fourth_share,
        hope_bits=tuning.Copies.hope_bits,
        rarity=tuning.Copies.rarity,
        use_prior=tuning.Copies.use_prior,
        use_decay=tuning.Copies.use_decay,
        repricing=tuning.Copies.repricing,
        probes=budget.probes // (2 if palette.for_drawing or is_wide else 1),
        followed=budget.followed // (2 if palette.for_drawing else 1),
    )
    # A copy may move a drawn pixel by a share of what would show, and never far.
    visibility = np.arange(256, dtype=np.uint8)
    weight = min(max(recipe.rate_weight, 1e-3), 1)
    copies = tuning.Dense if analysis.is_dense else tuning.Copies
    furthest = np.where(is_ink(visibility), copies.ink_copy_levels, copies.edge_copy_levels)
    unseen = copies.copy_tolerance * 255 / np.maximum(visibility, 1)
    allowed = np.square(np.minimum(unseen, furthest))
    np.asarray(search.drawn_limit)[:] = allowed * weight
    np.asarray(search.drawn_price)[:] = allowed * weight * tuning.Copies.copy_price
    return partial(
        kernels.with_copies,
        table,
        prices=prices(palette, recipe),
        search=search,
        neighbours=neighbours(table.points),
        groups=_groups(table.points, tuning.Copies.group_size),
    )


def dithered(analysis: Analysis, palette: Palette, recipe: Recipe) -> U8Array:
    """H x W indices into `palette`, priced for the recipe's coder."""
    if recipe.coder == "lzw":
        return lzw.still(analysis, palette, recipe)
    pixels = analysis.pixels
    levels = analysis.levels
    visibility = analysis.visibility
    dither = _dither_for(analysis, mapping(palette, recipe.space), palette, recipe)

    def with_run_up(rows: slice) -> U8Array:
        top = max(rows.start - _RUN_UP, 0)
        drawn = None if visibility is None else visibility[top:]
        return dither(pixels[top : rows.stop], levels[top // TILE :], drawn)[rows.start - top :]

    return in_bands(with_run_up, pixels)
