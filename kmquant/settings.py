"""Every option of a quantization, and its default."""

from dataclasses import dataclass
from numbers import Integral
from typing import Literal, get_args

from kmquant.errors import UsageError
from kmquant.tuning import Tuning

Tune = Literal["visual", "mse"]
Effort = Literal["fast", "default", "best"]
Init = Literal["split", "k-means++", "random"]
Dither = Literal["auto", "none", "diffusion", "ordered"]
ResizeFilter = Literal["smooth", "nearest"]
Color = tuple[int, int, int, int]
Bits = tuple[int, ...]  # of red, green and blue

MAX_COLORS = 256
#: The limits without `--max-pixels`: for one frame, and for all frames together.
MAX_FRAME_PIXELS = 256_000_000
MAX_TOTAL_PIXELS = 8_000_000_000
#: The least score of a lossy result that stands in for its source, unless the user says otherwise.
DEFAULT_FLOOR = 80
#: Up to here a picture looks best as flat regions of vivid colour, so it is not dithered.
FEW_COLORS = 16


def check_whole(name: str, value: object, low: int, high: int | None = None) -> None:
    """Refuse anything but a whole number in range."""
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    if not whole or int(value) < low or (high is not None and int(value) > high):  # type: ignore[call-overload]
        span = f"of at least {low}" if high is None else f"from {low} to {high}"
        raise UsageError(f"{name} must be a whole number {span}, not {value!r}")


def parse_bits(given: int | str) -> Bits:
    """The depths of red, green and blue, from a number such as 565."""
    digits = str(given).strip().lower().removeprefix("rgb")
    if len(digits) != 3 or not set(digits) <= set("12345678"):
        raise UsageError(f"bits must be three digits from 1 to 8, such as 565, not {given!r}")
    return tuple(map(int, digits))


@dataclass(frozen=True)
class Settings:
    """What to make of a picture. docs/commands.md describes each field as an option."""

    k: int | None = None  # None lets the picture decide
    tune: Tune = "visual"
    effort: Effort = "default"
    init: Init = "split"
    seed: int = 0
    dither: Dither = "auto"
    dither_strength: float = 1.0
    resize: tuple[int | None, int | None] | None = None
    resize_filter: ResizeFilter = "smooth"
    bits: Bits | None = None
    palette: tuple[Color, ...] = ()
    keep: tuple[Color, ...] = ()
    quality: float | None = None
    max_bytes: int | None = None
    min_quality: float | None = None
    lossless: bool = False
    max_pixels: int | None = None
    first_frame: bool = False
    fps: float | None = None
    tuning: Tuning = Tuning()  # noqa: RUF009 - immutable; not an option, and only the tuner sets it

    def __post_init__(self) -> None:
        if self.k is not None:
            check_whole("k", self.k, 1, MAX_COLORS)
        check_whole("seed", self.seed, 0)
        if self.max_pixels is not None:
            check_whole("max_pixels", self.max_pixels, 1)
        kinds = {"tune": Tune, "effort": Effort, "init": Init, "dither": Dither}
        for name, kind in (kinds | {"resize_filter": ResizeFilter}).items():
            if getattr(self, name) not in get_args(kind):
                raise UsageError(f"{name} must be one of {', '.join(get_args(kind))}")
        if not 0 <= self.dither_strength <= 1:
            raise UsageError("the dither strength must be from 0 to 1")
        for quality in (self.quality, self.min_quality):
            if quality is not None and not 0 <= quality <= 100:
                raise UsageError("the quality must be from 0 to 100")
        if self.fps is not None and not 0 < self.fps <= 1000:
            raise UsageError("the frames a second must be above 0, and at most 1000")
        if self.max_bytes is not None:
            check_whole("max_bytes", self.max_bytes, 1)
        if self.resize is not None:
            if len(self.resize) != 2 or self.resize == (None, None):
                raise UsageError("resize needs a width, a height or both")
            for side in self.resize:
                if side is not None:
                    check_whole("a side to resize to", side, 1)
        self._check_combination()

    def _check_combination(self) -> None:
        if len(self.palette) > MAX_COLORS:
            raise UsageError(f"the palette has {len(self.palette)} colours; the limit is 256")
        if (kept := len(set(self.keep))) > self.most_colors:
            raise UsageError(f"{kept} colours to keep do not fit in k = {self.most_colors}")
        if self.quality is not None and self.max_bytes is not None:
            raise UsageError("--quality and --max-bytes cannot be combined")
        changing = (
            self.k,
            self.resize,
            self.fps,
            self.bits,
            self.palette or None,
            self.keep or None,
        )
        if self.lossless and (self.has_target or any(value is not None for value in changing)):
            raise UsageError(
                "--lossless cannot be combined with -k, --quality, --max-bytes, --palette, --keep, "
                "--bits, --resize or --fps"
            )
        if self.palette and (self.keep or self.has_target):
            raise UsageError("--palette cannot be combined with --keep, --quality or --max-bytes")

    @property
    def most_colors(self) -> int:
        """The most entries that the palette may have."""
        return len(self.palette) or self.k or MAX_COLORS

    @property
    def has_target(self) -> bool:
        return self.quality is not None or self.max_bytes is not None
