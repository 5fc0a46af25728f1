"""The pictures that flow through the pipeline."""

from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from kmquant.errors import UsageError
from kmquant.machine import each_band

U8Array = NDArray[np.uint8]
ColorKeys = NDArray[np.uint32]  # colours as `pack` makes them
I64Array = NDArray[np.int64]
F64Array = NDArray[np.float64]
F32Array = NDArray[np.float32]
Mask = NDArray[np.bool_]
Box = tuple[slice, slice]  # rows and columns

OPAQUE = 255


def pack(colors: U8Array) -> ColorKeys:
    """RGB(A) colours as one number each, 0xAABBGGRR. Every fully transparent colour is 0."""
    if colors.shape[-1] == 3:
        rgba = np.full((*colors.shape[:-1], 4), OPAQUE, np.uint8)
        for channel in range(3):
            rgba[..., channel] = colors[..., channel]
        return np.asarray(rgba.view("<u4")[..., 0])
    keys = np.ascontiguousarray(colors, np.uint8).view("<u4")[..., 0]
    return np.asarray(keys * (colors[..., 3] != 0))


def unpack(keys: ColorKeys) -> U8Array:
    """The N x 4 RGBA colours of N keys."""
    return keys.astype("<u4").view(np.uint8).reshape(-1, 4)


def distinct(*groups: ColorKeys) -> ColorKeys:
    """Every key once, sorted. `np.unique` would import `numpy.ma`, a twentieth of a short run."""
    keys = np.concatenate(groups)
    keys.sort()
    return np.concatenate([keys[:1], keys[1:][keys[1:] != keys[:-1]]])


def reindexed(frames: NDArray[np.unsignedinteger], table: U8Array) -> U8Array:
    """`table[frames]` for indices of any shape, without a 64-bit copy of the whole."""
    rows = frames.reshape(-1, frames.shape[-1])
    out = np.empty(rows.shape + table.shape[1:], np.uint8)
    each_band(lambda band: table.take(rows[band], axis=0, out=out[band], mode="clip"), rows.shape)
    return out.reshape(frames.shape + table.shape[1:])


def bounding_box(mask: Mask, align: int = 1) -> Box:
    """The box around what is set, from a multiple of `align`. Of nothing, the first pixel."""
    rows = np.flatnonzero(mask.any(axis=1))
    columns = np.flatnonzero(mask.any(axis=0))
    if len(rows) == 0:
        return slice(0, 1), slice(0, 1)
    top, left = (int(first) // align * align for first in (rows[0], columns[0]))
    return slice(top, int(rows[-1]) + 1), slice(left, int(columns[-1]) + 1)


def with_clear_entry(colors: U8Array) -> tuple[U8Array, int | None]:
    """k x 4 entries and their transparent one, which is added if it is missing and there is room.

    An animation marks unchanged pixels with it.
    """
    clear = np.flatnonzero(colors[:, 3] == 0)
    if len(clear):
        return colors, int(clear[0])
    if len(colors) == 256:
        return colors, None
    return np.vstack([colors, np.zeros((1, 4), np.uint8)]), len(colors)


def to_hex(colors: U8Array) -> list[str]:
    """`#rrggbb` for each RGBA colour, or `#rrggbbaa` where it is not opaque."""
    each = colors.tobytes().hex(" ", 4).split()
    return ["#" + digits.removesuffix("ff") for digits in each]


@dataclass(frozen=True)
class Tags:
    """How to show the stored values: all None means sRGB at no stated resolution.

    After `icc` comes the data of PNG's gAMA, cHRM, cICP, pHYs, mDCV and cLLI. The last two
    describe an HDR picture, and exist only beside `cicp`.
    """

    icc: bytes | None = None
    gamma: bytes | None = None
    primaries: bytes | None = None
    cicp: bytes | None = None
    density: bytes | None = None
    mastering: bytes | None = None
    light_levels: bytes | None = None

    def as_srgb(self) -> "Tags":
        return Tags(density=self.density)


@dataclass(frozen=True)
class Timing:
    """The seconds that a frame shows, and how often its animation plays (0 is for ever)."""

    delay: Fraction = Fraction(0)
    plays: int = 1

    @property
    def shown_for(self) -> Fraction:
        """The delay; browsers take one of 0 for a tenth of a second."""
        return self.delay or Fraction(1, 10)


def frame_time(fps: float) -> Fraction:
    """The seconds that each frame shows at a rate such as 10 or 29.97 a second."""
    return 1 / Fraction(str(fps))


@dataclass(frozen=True, eq=False, repr=False)
class Picture:
    """Upright 8-bit frames: F x H x W x 3, or x 4 if not all opaque.

    An animation goes through the pipeline as a row of pictures, so F is 1 except where small
    frames are scored together.
    """

    frames: U8Array
    tags: Tags = field(default_factory=Tags)
    timing: Timing = field(default_factory=Timing)
    notes: tuple[str, ...] = ()  # for the report: what was odd about the file, or was changed

    def __post_init__(self) -> None:
        frames = self.frames
        if frames.dtype != np.uint8 or frames.ndim != 4 or frames.shape[3] not in (3, 4):
            raise UsageError("an image array must be uint8, H x W x 3 (RGB) or H x W x 4 (RGBA)")
        if frames.size == 0:
            raise UsageError("the image has no pixels")
        frames = np.ascontiguousarray(frames)
        # As whole pixels: NumPy is slow to read single bytes, and to copy rows of three.
        may_be_opaque = frames.shape[3] == 4 and frames[0, 0, 0, 3] == OPAQUE
        if may_be_opaque and frames.view("<u4").min() >> 24 == OPAQUE:
            frames = frames.view([("rgb", "V3"), ("alpha", "u1")])["rgb"].copy().view(np.uint8)
        object.__setattr__(self, "frames", frames)

    @property
    def has_alpha(self) -> bool:
        return bool(self.frames.shape[3] == 4)


@dataclass(frozen=True, eq=False, repr=False)
class IndexedImage:
    """A still, or one frame of an animation: 1 x H x W indices into k x 4 RGBA colours."""

    frames: U8Array
    colors: U8Array
    tags: Tags = field(default_factory=Tags)
    timing: Timing = field(default_factory=Timing)
    #: A box and the pixels to draw in it, if the dither counted on the frame's being stored so.
    planned: tuple[Box, Mask] | None = None

    @property
    def has_alpha(self) -> bool:
        return bool(self.colors[:, 3].min() < OPAQUE)

    @property
    def palette(self) -> U8Array:
        """The colours as k x 3 RGB, or k x 4 RGBA if any is not opaque."""
        return self.colors if self.has_alpha else self.colors[:, :3]
