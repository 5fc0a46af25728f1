"""The constants of `--tune visual`, as one value. `make tune` searches for better ones."""

from typing import NamedTuple


class PosterTuning(NamedTuple):
    """For up to 16 undithered colours. They are judged by eye and by `make bench`."""

    # The space, which is CIELAB's with other axes.
    #: The scales of the opponent axes, and how far the first leans away from blue.
    red_green: float = 3.7
    blue_yellow: float = 1.52
    lean: float = 0.37
    #: The shares of X and Z in its lightness, which make pure reds and blues lighter than CIELAB's.
    x_light: float = 0.4
    z_light: float = 0.18
    #: How quickly differences of chroma shrink as colours grow more vivid.
    crowding: float = 0.007
    #: The share of the opponent scales at each of some k. Very few entries cannot show both hues
    #: and shapes, and shapes come first. With sixteen, each hue needs less help to get one.
    sizes: tuple[int, ...] = (2, 4, 8, 16)
    chroma_by_size: tuple[float, ...] = (0.35, 0.9, 1, 0.87)
    #: The most of that share in a rendered drawing. Its inks are vivid already, and its small text
    #: is read by lightness alone, whatever colours the fringes have.
    rendered_chroma: float = 0.42

    # The weights of pixels.
    #: The width of the cells in which pixels are counted, to tell how rare a hue is.
    hue_cell: float = 12.0
    #: Against a stroke's: those of a noisy ground, of any other area or a photo, and of an edge.
    noisy_weight: float = 0.05
    solid_weight: float = 0.25
    edge_weight: float = 0.06
    #: The share of that for a translucent pixel. A shadow is not worth the entry of an ink.
    translucent_weight: float = 0.3

    # What clean labels are worth, in multiples of the palette's error up to about the first.
    most_traded_error: float = 700.0
    #: To match all of a pixel's neighbours.
    agreement: float = 5.0
    #: To save a byte of new labels, and the start of a copy of the row above.
    new_byte_price: float = 2.2
    new_copy_price: float = 4.4

    # Strokes and edges.
    #: The multiple of the palette's error beyond which a drawn pixel is taken for a blend.
    usual_error: float = 2.5
    #: How much a distance along a stroke's blends counts: to an entry stronger than the stroke,
    #: which its ground may have diluted, and to a weaker one.
    dilution_cost: float = 0.15
    overshoot_cost: float = 0.4
    #: How far from the blends of two colours, as a share of their contrast, a pixel or a shade
    #: may lie and be one; and an ink.
    loosely_on_blend: float = 0.14
    closely_on_blend: float = 0.03


class Tuning(NamedTuple):
    """Texture is in the units of `texture.levels`. Prices are multiples of the palette's error."""

    poster: PosterTuning = PosterTuning()

    # The perceptual space.
    #: Added to cone responses before their cube root, or near-black would take too many entries.
    cone_bias: float = 0.01
    #: The scales of the two opponent axes, against lightness.
    red_green: float = 3.6
    blue_yellow: float = 0.75

    # The palette.
    #: A pixel's weight falls from 1 towards the floor with texture, and is halfway at the knee.
    weight_floor: float = 0.3
    weight_knee: float = 14.0
    #: A drawn pixel's weight is its visibility for this share, and the square of that for the rest.
    linear_weight: float = 0.7
    #: Extra weight of translucent pixels: a few of them draw a whole outline.
    translucent_weight: float = 3.0

    # How many colours a picture needs.
    #: The mean squared error that does not show, and the power by which empty ground raises it.
    unseen_error: float = 4.6
    dilution: float = 0.42
    #: How much less error passes in a picture that is all gradients.
    banding: float = 14.0
    #: The grey levels by which a panel may move and still be visually lossless.
    spot_tolerance: float = 2.2
    #: How much an error shows, against a panel's: in a lone pixel, the stem of a letter, a small
    #: patch and a long line.
    dot_visibility: float = 0.1
    stem_visibility: float = 0.26
    patch_visibility: float = 0.55
    line_visibility: float = 0.4
    #: The share of that for a colour of one pixel, and the pixels from which it counts in full.
    rare_visibility: float = 0.45
    rare_pixels: float = 6.0
    #: The same in a smooth area that is not drawn, where the dither hides some of it.
    smooth_visibility: float = 0.7
    #: How much a change of hue shows against one of grey, in a thin stroke and in a panel.
    thin_color: float = 0.15
    wide_color: float = 0.7
    #: The contrast with its surroundings that halves that, and what a dark ground adds to it.
    masking_contrast: float = 250.0
    dark_boost: float = 0.5

    # Refitting the palette to the indices.
    #: How firmly an entry is tied to the mean of its own pixels.
    refit_stiffness: float = 0.04
    #: The same in the rounds that design a palette for a plain dither.
    dither_stiffness: float = 0.1
    #: How much the means of 4 x 4 squares count, against those of 2 x 2.
    refit_large_share: float = 0.5
    #: Added to a square's light before its weight is divided by that.
    refit_bias: float = 0.02

    # What a bit is worth.
    #: Added to the palette's error before pricing, as errors this small do not show.
    invisible_error: float = 0.8
    #: Squared error worth one bit, in smooth areas and in grainy ones, and the texture between.
    smooth_price: float = 0.065
    grainy_price: float = 5.9
    price_knee: float = 66.0
    #: The same in text and lines, where no error is passed on.
    drawn_price: float = 0.5

    # Error diffusion.
    #: The share of the lightness error that is passed on, in smooth areas and in grainy ones.
    smooth_strength: float = 0.77
    grainy_strength: float = 0.63
    #: The share of each opponent error that is passed on.
    red_green_strength: float = 0.7
    blue_yellow_strength: float = 0.74
    #: The palette error at which those shares are halved: steps that small do not band.
    half_strength_error: float = 1.5
    #: The same two where there is no grain at all, as in a drawn gradient, which bands soonest.
    gradient_strength: float = 0.85
    gradient_half_strength_error: float = 2.0
    #: The proportions in which the error goes to four neighbours.
    spread_right: float = 13.0
    spread_below_left: float = 4.0
    spread_below: float = 5.0
    spread_below_right: float = 0.5
    #: The most error passed on, in root mean squared palette errors.
    error_limit: float = 4.5
    #: That limit, and the share passed on, under `--dither diffusion` on a palette of our own.
    plain_error_limit: float = 4.0
    plain_strength: float = 0.85
    #: The width of a cell of colours that share one nearest entry, in the same unit.
    cell_width: float = 1.4

    # The prices and strengths above, for the dither that a .kmq bundle's own model prices.
    kmq_smooth_price: float = 0.3
    kmq_grainy_price: float = 5.7
    kmq_price_knee: float = 95.0
    kmq_smooth_strength: float = 0.7
    kmq_grainy_strength: float = 0.85

    # The search for runs that deflate can copy; priced_deflate.c says how each is used.
    #: Deflate is taken to spend this many bits fewer than log2 k on a literal.
    literal_saving: float = 2.6
    copy_bits: float = 5.4
    distance_bits: float = 0.68
    slack: float = 8.4
    error_growth: float = 2.0
    fourth_share: float = 0.5
    hope_bits: float = 4.0
    rarity: float = 0.67
    use_prior: float = 8.0
    use_decay: float = 0.875
    repricing: int = 4096
    #: In text and lines: the levels by which a copy may move a fully visible pixel, the most for
    #: any ink and any edge, and the share of that squared error that one bit is worth.
    copy_tolerance: float = 1.2
    ink_copy_levels: float = 5.5
    edge_copy_levels: float = 12.0
    copy_price: float = 0.12
    #: Entries that are taken as alike when looking for an earlier run.
    group_size: int = 6
