"""The constants of `--tune visual`. docs/architecture.md says how they were chosen.

Texture is in the units of `texture.levels`. Prices are multiples of the palette's error.
"""

#: A pixel's weight in the palette falls from 1 to the floor, halfway at this texture.
WEIGHT_KNEE = 14.0
WEIGHT_FLOOR = 0.27
#: Extra weight of translucent pixels: a few of them draw a whole outline.
SOFT_WEIGHT = 2.0
#: Added to the palette's error before pricing, as errors this small do not show.
UNSEEN_ERROR = 0.45
#: The palette error at which dither is halved: steps that small do not band.
CALM = 1.5
#: Squared error worth one bit, in smooth areas and in grainy ones, and the texture between.
SMOOTH_PRICE = 0.05
GRAINY_PRICE = 6.6
PRICE_KNEE = 82.0
#: Share of the lightness error that is passed on, likewise, and of the two opponent errors.
SMOOTH_STRENGTH = 0.85
GRAINY_STRENGTH = 0.66
CHROMA_STRENGTH = (0.72, 0.62)
#: Strength and calm where there is no grain at all, as in a drawn gradient, which bands soonest.
GLASSY_STRENGTH = 0.85
GLASSY_CALM = 0.2
#: The error's split: right, below left, below, below right.
SPREAD = (13, 4, 5, 0.5)
#: The most error passed on, in root mean squared palette errors.
LIMIT = 4.5
#: Bits' worth of extra error that one copied pixel may have.
SLACK = 7.0
#: What deflate is taken to spend: on a literal beyond log2 k, and on a copy.
LITERAL_BITS = -2.8
COPY_BITS = 7.2
DISTANCE_BITS = 0.6
#: How much of a literal's own code length counts against it.
RARITY = 0.6
#: Width of a cell that shares one nearest entry, in root mean squared palette errors.
CELL = 1.2
#: Entries that are taken as alike when looking for an earlier run.
GROUP = 6
