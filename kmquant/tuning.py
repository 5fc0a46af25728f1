"""The constants of `--tune visual`, as one value. `make tune` searches for better ones."""

from typing import NamedTuple


class Tuning(NamedTuple):
    """Texture is in the units of `texture.levels`. Prices are multiples of the palette's error."""

    # The perceptual space.
    #: Added to cone responses before their cube root, or near-black would take too many entries.
    cone_bias: float = 0.01
    #: The scales of the two opponent axes, against lightness.
    red_green: float = 3.6
    blue_yellow: float = 0.75

    # The palette.
    #: A pixel's weight falls from 1 towards the floor with texture, and is halfway at the knee.
    weight_floor: float = 0.27
    weight_knee: float = 14.0
    #: The weight of a drawn pixel with no like neighbour, and how it curves up to 1 with eight.
    lone_weight: float = 0.15
    support_curve: float = 1.0
    #: Extra weight of translucent pixels: a few of them draw a whole outline.
    translucent_weight: float = 2.0

    # What a bit is worth.
    #: Added to the palette's error before pricing, as errors this small do not show.
    invisible_error: float = 0.45
    #: Squared error worth one bit, in smooth areas and in grainy ones, and the texture between.
    smooth_price: float = 0.05
    grainy_price: float = 6.6
    price_knee: float = 82.0
    #: The same in text and lines, where no error is passed on.
    drawn_price: float = 0.2

    # Error diffusion.
    #: The share of the lightness error that is passed on, in smooth areas and in grainy ones.
    smooth_strength: float = 0.85
    grainy_strength: float = 0.66
    #: The share of each opponent error that is passed on.
    red_green_strength: float = 0.72
    blue_yellow_strength: float = 0.62
    #: The palette error at which those shares are halved: steps that small do not band.
    half_strength_error: float = 1.5
    #: The same two where there is no grain at all, as in a drawn gradient, which bands soonest.
    gradient_strength: float = 0.85
    gradient_half_strength_error: float = 0.2
    #: The proportions in which the error goes to four neighbours.
    spread_right: float = 13.0
    spread_below_left: float = 4.0
    spread_below: float = 5.0
    spread_below_right: float = 0.5
    #: The most error passed on, in root mean squared palette errors.
    error_limit: float = 4.5
    #: The width of a cell of colours that share one nearest entry, in the same unit.
    cell_width: float = 1.2

    # The search for runs that deflate can copy; priced_deflate.c says how each is used.
    #: Deflate is taken to spend this many bits fewer than log2 k on a literal.
    literal_saving: float = 2.8
    copy_bits: float = 7.2
    distance_bits: float = 0.6
    slack: float = 7.0
    error_growth: float = 2.0
    fourth_share: float = 0.5
    hope_bits: float = 4.0
    rarity: float = 0.6
    use_prior: float = 8.0
    use_decay: float = 0.875
    repricing: int = 4096
    #: Entries that are taken as alike when looking for an earlier run.
    group_size: int = 6
