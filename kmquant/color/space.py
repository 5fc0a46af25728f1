"""Working spaces: four axes in which squared distance is the error to minimise.

A colour c of opacity a is the point (a (f(c) - grey), a * alpha), so every transparent colour is
the origin. Nothing here goes through BLAS or a vectorized `pow`, whose results vary by CPU.
"""

from functools import lru_cache

import numpy as np

from kmquant import tuning
from kmquant.kernels import mapping as kernels
from kmquant.model import OPAQUE, F64Array, U8Array

SRGB_TO_LINEAR = np.array(
    [v / 255 / 12.92 if v <= 10 else ((v / 255 + 0.055) / 1.055) ** 2.4 for v in range(256)],
    np.float32,
)

# JPEG XL's cone responses to linear sRGB. Each row sums to 1, so greys have no chroma.
_CONES = np.array([[0.30, 0.622, 0.078], [0.23, 0.692, 0.078], [0.2434, 0.2048, 0.5518]])
# CIE XYZ over that of sRGB's white, and a bias that stands in for the straight foot of CIELAB.
_XYZ = np.array([[0.4339, 0.3762, 0.1899], [0.2126, 0.7152, 0.0722], [0.0177, 0.1095, 0.8728]])
_CIELAB_BIAS = 0.003


class _Unmixer:
    """Solves `matrix @ x = v` for each of N vectors, by Cramer's rule."""

    def __init__(self, matrix: F64Array) -> None:
        self._cofactors = np.cross(matrix[[1, 2, 0]], matrix[[2, 0, 1]])
        self._determinant = (matrix[0] * self._cofactors[0]).sum()

    def __call__(self, vectors: F64Array) -> F64Array:
        first, second, third = vectors.T[:, :, None] * self._cofactors[:, None]
        return np.asarray((first + second + third) / self._determinant)


class Space:
    """Stored RGB, premultiplied, and alpha: the space of textbook k-means and of the report."""

    def __init__(self) -> None:
        self.struct = kernels.Space(curve=tuple(range(256)), alpha=OPAQUE)

    @property
    def opaque(self) -> float:
        """The last coordinate of every opaque colour."""
        return float(self.struct.alpha)

    def points(self, colors: U8Array) -> F64Array:
        """N x 4 RGBA colours as N x 4 points."""
        return self.struct.points(colors).astype(np.float64)

    def opaque_points(self, points: F64Array) -> F64Array:
        """N x 3 points of opaque colours, with their fourth coordinate."""
        return np.column_stack([points, np.full(len(points), self.opaque)])

    def mean_points(self, means: F64Array) -> F64Array:
        """The points of fractional RGBA colours."""
        return np.vstack([means.T[:3] * (means.T[3] / OPAQUE), means.T[3]]).T

    def colors(self, points: F64Array) -> U8Array:
        """The RGBA colours of points. Three coordinates mean opaque."""
        alpha = np.full((len(points), 1), float(OPAQUE))
        if points.shape[1] == 4:
            alpha = np.rint(points[:, 3:] * (OPAQUE / self.opaque)).clip(0, OPAQUE)
        rgb = self._stored(points[:, :3] * (OPAQUE / np.maximum(alpha, 1)))
        return np.hstack([np.rint(rgb).clip(0, 255) * (alpha > 0), alpha]).astype(np.uint8)

    def _stored(self, points: F64Array) -> F64Array:
        return points


class LumaSpace(Space):
    """Luma and two colour differences of the stored values, in which luma counts for the most.

    A dither here keeps the mean of the stored values, as it does in RGB. But where the palette
    cannot mix a colour, what it keeps is that colour's lightness.
    """

    def __init__(self, color_scale: float, crowding: float = 0) -> None:
        """With `crowding`, as in a `PerceptualSpace`, points can only be compared."""
        luma = np.array([0.299, 0.587, 0.114])
        red, _, blue = (np.eye(3) - luma) * color_scale
        self.opponents = np.array([luma, red, blue])
        self._from_opponents = _Unmixer(self.opponents)
        opponents = tuple(map(tuple, self.opponents))
        self.struct = kernels.Space(
            curve=tuple(range(256)),
            opponents=opponents,
            crowding=crowding,
            alpha=OPAQUE,
            has_opponents=True,
        )

    def mean_points(self, means: F64Array) -> F64Array:
        return self.points(np.rint(means).astype(np.uint8))

    def _stored(self, points: F64Array) -> F64Array:
        return self._from_opponents(points)


class PerceptualSpace(Space):
    """Lightness and two opponent axes from three cube-rooted responses, as in XYB and CIELAB.

    Black to white spans 255. With grey halfway between them, squared distance is the mean of the
    errors over a black and over a white ground.
    """

    def __init__(
        self, cones: F64Array, bias: float, opponents: F64Array, crowding: float = 0
    ) -> None:
        """The rows of the 3 x 3 `opponents` are the axes, and sum to 1, 0 and 0.

        With `crowding`, a chroma c becomes c / sqrt(1 + c * crowding), so vivid colours lie closer.
        """
        black, white = (round(level ** (1 / 3), 6) for level in (bias, 1 + bias))
        scale = 255 / (white - black)
        self.bias = bias
        self.crowding = crowding
        self.opponents = opponents * scale
        self._from_cones = _Unmixer(cones)
        self._from_opponents = _Unmixer(self.opponents)
        self.grey = np.array([(black + white) / 2 * scale, 0, 0])
        self.struct = kernels.Space(
            curve=tuple(SRGB_TO_LINEAR.tolist()),
            cones=tuple(map(tuple, cones)),
            bias=bias,
            opponents=tuple(map(tuple, self.opponents)),
            crowding=crowding,
            grey=tuple(self.grey),
            alpha=OPAQUE / 2,
            has_cones=True,
            has_opponents=True,
        )

    def mean_points(self, means: F64Array) -> F64Array:
        return self.points(np.rint(means).astype(np.uint8))

    def _stored(self, points: F64Array) -> F64Array:
        points = points + self.grey
        crowded = self.crowding * np.sqrt(np.square(points[:, 1:]).sum(axis=1, keepdims=True))
        points[:, 1:] *= (crowded + np.sqrt(np.square(crowded) + 4)) / 2
        roots = self._from_opponents(points)
        linear = self._from_cones(roots * roots * roots - self.bias)
        return np.asarray(np.interp(linear, SRGB_TO_LINEAR, np.arange(256)))


RGB = Space()
LUMA = LumaSpace(0.5)


@lru_cache(maxsize=2)
def perceptual(chroma: float = 1) -> PerceptualSpace:
    """The perceptual space, with its opponent axes scaled by `chroma`."""
    x = tuning.Space.red_green * chroma
    b = tuning.Space.blue_yellow * chroma
    opponents = np.array([[0.5, 0.5, 0], [x, -x, 0], [-b / 2, -b / 2, b]])
    return PerceptualSpace(_CONES, tuning.Space.cone_bias, opponents)


@lru_cache(maxsize=2)
def poster(chroma: float) -> PerceptualSpace:
    """The space for few, unmixed colours, in which hues lie further apart than they look.

    Nothing repays a wrong hue in a poster, while its shapes need only a few steps of lightness.
    Vivid colours are drawn together, or the entries would go to degrees of one hue.
    """
    x = tuning.Poster.x_light
    z = tuning.Poster.z_light
    a = tuning.Poster.red_green
    b = tuning.Poster.blue_yellow
    lean = tuning.Poster.lean
    opponents = np.array([[x, 1 - x - z, z], [a, lean - a, -lean], [0, b, -b]])
    opponents[1:] *= chroma
    return PerceptualSpace(_XYZ, _CIELAB_BIAS, opponents, tuning.Poster.crowding / chroma)
