"""The constants of `--tune visual` above 16 colours. docs/architecture.md explains the method."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Look:
    """Texture is in the units of `texture.levels`. Prices and limits scale with palette error."""

    #: Texture that halves a pixel's weight in the palette, and the least weight of 1.
    weight_knee: float = 14.0
    weight_floor: float = 0.27
    #: Extra weight of translucent pixels: a few of them draw a whole outline.
    soft_weight: float = 2.0
    #: Added to the palette's error before pricing, as errors this small do not show.
    unseen_error: float = 0.8
    #: Squared error worth one bit, in smooth areas and in grainy ones, and the texture between.
    smooth_price: float = 0.05
    grainy_price: float = 6.3
    price_knee: float = 82.0
    #: Share of the lightness error that is passed on, likewise, and of the two opponent errors.
    smooth_strength: float = 0.72
    grainy_strength: float = 0.57
    chroma_strength: tuple[float, float] = (0.63, 0.53)
    #: Its split: right, below left, below, below right.
    spread: tuple[float, float, float, float] = (13, 4, 5, 0.5)
    #: The most error passed on, in root mean squared palette errors.
    limit: float = 4.5
    #: Bits' worth of extra error that one copied pixel may have.
    slack: float = 7.0
    #: What deflate is taken to spend: on a literal beyond log2 k, and on a copy.
    literal_bits: float = -2.8
    copy_bits: float = 7.2
    distance_bits: float = 0.6
    #: How much of a literal's own code length counts against it.
    rarity: float = 0.6
    #: Entries that are taken as alike when looking for an earlier run.
    group: float = 6


LOOK = Look()
