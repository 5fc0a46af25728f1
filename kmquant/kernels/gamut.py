"""The binding of gamut.c: colours to the nearest that a palette can mix."""

from ctypes import POINTER, Structure, c_float, c_int32

from kmquant.kernels.library import U8, Int, Kernel
from kmquant.model import U8Array

#: The most corners of a polygon.
SIDES = 32


class Gamut(Structure):
    """The tones that a picture is given, and the hues that each has; gamut.c describes them."""

    _fields_ = (
        ("tones", c_float * 256),
        ("darkest", c_float),
        ("lightest", c_float),
        ("tints", c_float * 2 * 256),
        ("corners", c_float * 2 * SIDES * 256),
        ("counts", c_int32 * 256),
    )

    def fit(self, pixels: U8Array) -> None:
        """Change the opaque ones among RGB or RGBA pixels to colours of the gamut."""
        channels = pixels.shape[-1]
        _fit(self, pixels, pixels.size // channels, channels)


_fit = Kernel("fit_to_gamut", POINTER(Gamut), U8, Int, Int)
