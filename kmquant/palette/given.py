"""A user's palette, with what a dither needs to know of the source that is mapped to it."""

from collections.abc import Iterable

import numpy as np

from kmquant import tuning
from kmquant.analysis.flats import NONE, FlatAreas, find_flats, sampled, sampling_step
from kmquant.analysis.hidden import Hidden
from kmquant.analysis.stats import Analysis
from kmquant.errors import KmquantError
from kmquant.model import OPAQUE, ColorKeys, Picture, U8Array, distinct, pack, unpack
from kmquant.palette import flat_areas
from kmquant.palette.display import Display
from kmquant.palette.entries import Palette
from kmquant.palette.gamut import gamut_of, luma_counts
from kmquant.palette.given_hues import hue_space
from kmquant.palette.grid import on_grid
from kmquant.palette.key import with_key
from kmquant.recipe import Recipe
from kmquant.settings import MAX_COLORS, Settings


def _needs_clear_entry(picture: Picture, colors: U8Array) -> bool:
    """Whether the k x 4 `colors` lack a transparent entry for the picture. Other lacks raise."""
    alphas = set(colors[:, 3].tolist())
    alpha = picture.frames[..., 3] if picture.has_alpha else np.array(OPAQUE)
    if OPAQUE not in alphas and (alpha.max() == OPAQUE or (alphas == {0} and alpha.any())):
        raise KmquantError("the palette has no opaque colour for the image's opaque pixels")
    is_needed = bool(0 not in alphas and alpha.min() == 0)
    if is_needed and len(colors) == MAX_COLORS:
        raise KmquantError("the image has transparency, and 256 colours leave no room for it")
    return is_needed


def _is_pixel_art(analysis: Analysis) -> bool:
    return analysis.has_at_most(tuning.Given.pixel_art_colors)


def _is_drawing(analysis: Analysis) -> bool:
    """Whether a frame is a sprite, an icon, a logo or a chart, and not mostly a photo."""
    pixels = analysis.pixels
    is_small = pixels[..., 0].size <= tuning.Given.icon_pixels
    if is_small and analysis.picture.has_alpha and not pixels[..., 3].all():
        return True
    return analysis.grounds.is_rendered or _is_pixel_art(analysis)


def _flat_colors(analysis: Analysis) -> tuple[ColorKeys, ColorKeys]:
    """The colours of a frame's flat areas; and those, among any, that are bands of a gradient."""
    pixels = analysis.pixels
    if _is_pixel_art(analysis):  # in which an area may be a single pixel
        keys, counts = np.unique(pack(pixels), return_counts=True)
        return keys, flat_areas.bands(FlatAreas.largest(keys, counts.astype(np.float64)))
    flats = NONE if analysis.visibility is None else find_flats(pixels)
    return flats.solid(pixels[..., 0].size).keys, flat_areas.bands(flats)


def _as_seen(colors: U8Array, settings: Settings) -> U8Array:
    """The k x 4 entries in the colours of `--shown-as`, each with its own alpha."""
    shown = colors.copy()
    given = np.array(settings.shown_as, np.uint8).reshape(-1, 4)
    shown[: len(given), :3] = given[:, :3]
    return shown


def _display(analyses: Iterable[Analysis], recipe: Recipe) -> Display:
    """The settings' palette, with a transparent entry added if a frame needs one."""
    settings = recipe.settings
    colors = with_key(on_grid(np.array(settings.palette, np.uint8), settings.bits), settings)
    added: U8Array | None = None  # the transparent entry
    drawings_ahead = 0
    lumas = np.zeros(256, np.int64)
    for analysis in analyses:
        pixels = analysis.pixels
        if _needs_clear_entry(analysis.picture, colors) and added is None:
            added = unpack(np.array([Hidden(pixels).color], np.uint32))
        drawings_ahead += 1 if _is_drawing(analysis) else -1
        lumas += luma_counts(unpack(pack(sampled(pixels, sampling_step(pixels))).ravel()))
    if added is not None:
        colors = np.vstack([colors, on_grid(added, settings.bits)])
    display = Display(colors, _as_seen(colors, settings), None, for_drawing=drawings_ahead > 0)
    if len(display.opaque) == 0 or not (recipe.visual or recipe.dither.mixes):
        return display
    entries = display.shown[display.opaque]
    gamut = gamut_of(entries, display.is_grey, lumas if recipe.visual else None)
    display = display._replace(gamut=gamut)
    space, _ = hue_space(display, mixes=True)
    return display._replace(space=space)


def _plain_colors(analyses: Iterable[Analysis], display: Display) -> ColorKeys:
    """The sorted colours of the flat areas that look better without a dither."""
    plain = dithered = NONE.keys
    for analysis in analyses:
        flat, bands = _flat_colors(analysis)
        close = flat_areas.close_to_an_entry(flat, display)
        vanishing = flat_areas.would_vanish(analysis.pixels, close, display)
        plain = distinct(plain, close)
        dithered = distinct(dithered, bands, vanishing)
    return np.setdiff1d(plain, dithered, assume_unique=True)


def imposed(analyses: Iterable[Analysis], recipe: Recipe) -> Palette:
    """The settings' palette, in its order, for frames that can be walked twice.

    Their tones, and what is flat or drawn, are settled for all together, so that nothing flickers.
    """
    display = _display(analyses, recipe)
    if recipe.dither.mixes:
        display = display._replace(plain=_plain_colors(analyses, display))
    return Palette(display.colors, distinct(pack(display.colors)), display=display)
