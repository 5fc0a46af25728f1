"""The constants of GIF's dither, and of what an animation leaves on the screen."""

from typing import NamedTuple


class MotionTuning(NamedTuple):
    """Each pair holds a value for smooth areas, and the one that grainy areas tend to."""

    #: The texture level that is halfway between the two.
    knee: float = 24.0

    # GIF's dither.
    #: The squared error that is worth one LZW code in an animation of 256 colours. It does not
    #: follow the palette's error, or a colourful clip would lose twice over.
    price: tuple[float, float] = (22.0, 132.0)
    #: It rises with this power of 256 / k, much as a palette's error does.
    coarseness: float = 0.7
    #: The share of it in the first frame of a scene, much of which may stay on show.
    opening_share: float = 0.3
    #: The price in a still, which is looked at for longer, in multiples of the palette's error.
    still_price: tuple[float, float] = (1.5, 16.0)
    #: The share of the smooth price that holds for text and lines.
    drawn_share: float = 0.3
    #: The share of the price that a pixel earns by keeping what the screen shows.
    discount: float = 0.6
    #: The share of the error that is passed on.
    strength: float = 0.75
    #: The proportions in which it goes right, below left, below and below right.
    spread: tuple[float, float, float, float] = (7.0, 3.0, 5.0, 1.0)
    #: The most that is passed on, in root mean squared palette errors.
    error_limit: float = 6.0

    # What is taken for noise, in 8-bit levels. Text and lines count as smooth.
    #: A tile is left alone while no sample has drifted further than this, nor its mean than that.
    peak: tuple[float, float] = (2.0, 8.0)
    mean: tuple[float, float] = (0.7, 1.5)
    #: A pixel that has drifted no further than this may be left alone, if that pays.
    stir: tuple[float, float] = (8.0, 40.0)


MOTION = MotionTuning()
