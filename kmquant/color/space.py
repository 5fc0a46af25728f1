"""Working spaces: four axes in which squared distance is the error to minimise.

A colour c of opacity a is the point (a (f(c) - grey), a * alpha), so every transparent colour is
the origin. Nothing here goes through BLAS or a vectorized `pow`, whose results vary by CPU.
"""

from functools import cached_property

import numpy as np

from kmquant.kernels import binding
from kmquant.model import OPAQUE, Bytes, Floats, Floats32

SRGB_TO_LINEAR = np.array(
    [v / 255 / 12.92 if v <= 10 else ((v / 255 + 0.055) / 1.055) ** 2.4 for v in range(256)],
    np.float32,
)

# JPEG XL's cone responses to linear sRGB. Each row sums to 1, so greys have no chroma.
_CONES = np.array([[0.30, 0.622, 0.078], [0.23, 0.692, 0.078], [0.2434, 0.2048, 0.5518]])


def _unmix(matrix: Floats, vectors: Floats) -> Floats:
    """Solve `matrix @ x = v` for each of N vectors, by Cramer's rule."""
    cofactors = np.cross(np.roll(matrix, -1, axis=0), np.roll(matrix, -2, axis=0))
    solved: Floats = (vectors[:, :, None] * cofactors).sum(axis=1) / (
        matrix[0] * cofactors[0]
    ).sum()
    return solved


class Space:
    """Stored RGB, premultiplied, and alpha: the space of textbook k-means and of the report."""

    @cached_property
    def packed(self) -> Floats32:
        """The C struct `Space`."""
        return np.array([*range(256), *[0] * 22, OPAQUE, 0], np.float32)

    @property
    def opaque(self) -> float:
        """The last coordinate of every opaque colour."""
        return float(self.packed[-2])

    def points(self, colors: Bytes) -> Floats:
        return binding.to_space(self.packed, colors).astype(np.float64)

    def mean_points(self, means: Floats) -> Floats:
        """The points of fractional RGBA colours."""
        return np.vstack([means.T[:3] * (means.T[3] / OPAQUE), means.T[3]]).T

    def colors(self, points: Floats) -> Bytes:
        """The RGBA colours of points. Three coordinates mean opaque."""
        alpha = np.full((len(points), 1), float(OPAQUE))
        if points.shape[1] == 4:
            alpha = np.rint(points[:, 3:] * (OPAQUE / self.opaque)).clip(0, OPAQUE)
        rgb = self._stored(points[:, :3] * (OPAQUE / np.maximum(alpha, 1)))
        return np.hstack([np.rint(rgb).clip(0, 255) * (alpha > 0), alpha]).astype(np.uint8)

    def _stored(self, points: Floats) -> Floats:
        return points


class PerceptualSpace(Space):
    """Lightness and two opponent axes from cube-rooted cone responses, much like XYB and Oklab.

    Black to white spans 255. With grey halfway between them, squared distance is the mean of the
    errors over a black and over a white ground.
    """

    bias = 0.01  # added before the root, or near-black would take too many entries
    red_green = 3.6
    blue_yellow = 0.75

    @cached_property
    def _axes(self) -> tuple[Floats, Floats]:
        black, white = (round(level ** (1 / 3), 6) for level in (self.bias, 1 + self.bias))
        x, b = self.red_green, self.blue_yellow
        scale = 255 / (white - black)
        opponents = np.array([[0.5, 0.5, 0], [x, -x, 0], [-b / 2, -b / 2, b]]) * scale
        return opponents, np.array([(black + white) / 2 * scale, 0, 0])

    @cached_property
    def packed(self) -> Floats32:
        opponents, grey = self._axes
        fields = [*SRGB_TO_LINEAR, *_CONES.flat, self.bias, *opponents.flat, *grey, 127.5, 1]
        return np.array(fields, np.float32)

    def mean_points(self, means: Floats) -> Floats:
        return self.points(np.rint(means).astype(np.uint8))

    def _stored(self, points: Floats) -> Floats:
        opponents, grey = self._axes
        roots = _unmix(opponents, points + grey)
        linear = _unmix(_CONES, roots * roots * roots - self.bias)
        return np.asarray(np.interp(linear, SRGB_TO_LINEAR, np.arange(256)))


RGB = Space()
PERCEPTUAL = PerceptualSpace()
