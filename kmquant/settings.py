"""Every option of a quantization, and its default."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, get_args

from kmquant.arguments import (
    Bits,
    Region,
    Shape,
    check_number,
    check_region,
    check_shape,
    check_whole,
)
from kmquant.errors import UsageError

Tune = Literal["visual", "mse"]
Effort = Literal["fast", "default", "best"]
Init = Literal["split", "k-means++", "random"]
Dither = Literal["auto", "none", "diffusion", "ordered"]
ResizeFilter = Literal["smooth", "nearest"]
Color = tuple[int, int, int, int]

MAX_COLORS = 256
#: The limits without `--max-pixels`: for one frame, and for all frames together.
MAX_FRAME_PIXELS = 256_000_000
MAX_TOTAL_PIXELS = 8_000_000_000
#: The least score of a lossy result that stands in for its source, unless the user says otherwise.
DEFAULT_FLOOR = 80
#: Up to here a picture looks best as flat regions of vivid colour, so it is not dithered.
FEW_COLORS = 16
#: The values of `--dither` that do not insist on one.
MAY_BE_UNDITHERED = ("auto", "none")
#: The fields that change a picture before it is quantized, and those that change its timing.
PICTURE_EDITS = ("crop", "resize", "fit", "fill", "background", "scan")
TIME_EDITS = ("start", "end", "speed", "fps", "plays", "pause")
#: pngquant's `--speed` is our `--effort`.
SPEED_ADVICE = (
    "--speed plays an animation faster; for pngquant's, use --effort fast, default or best"
)

_WHOLE = {
    "k": (1, MAX_COLORS),
    "seed": (0, None),
    "max_pixels": (1, None),
    "max_bytes": (1, None),
    "min_area": (1, None),
    "plays": (0, 65535),
}
_NUMBERS = {
    "dither_strength": (0, 1),
    "quality": (0, 100),
    "min_quality": (0, 100),
    "fps": (0.001, 1000),
    "start": (0, math.inf),
    "end": (0, math.inf),
    "speed": (0.01, 1000),
    "pause": (0, 600),
}
_CHOICES = {
    "tune": Tune,
    "effort": Effort,
    "init": Init,
    "dither": Dither,
    "resize_filter": ResizeFilter,
}
_FLAGS = ("lossless", "first_frame", "scan", "pictures")
_TRUTHS = ("True", "False", "np.True_", "np.False_", "1", "0", "None")
_OPTION_NAMES = {"k": "-k", "start": "--from", "end": "--to"}


def is_set(value: object) -> bool:
    """Whether an option has a value that asks for something. 0 does."""
    return value is not None and value is not False and value != ()


def _conflicting(default: Any, *others: str) -> Any:
    """A field that cannot be set together with any of the `others`."""
    return field(default=default, metadata={"conflicts": others})


def _check_field(name: str, value: object) -> None:
    if name in _WHOLE:
        check_whole(name, value, *_WHOLE[name])
    elif name in _NUMBERS:
        check_number(name.replace("_", " "), value, *_NUMBERS[name])
    elif name in _CHOICES:
        choices = get_args(_CHOICES[name])
        if not isinstance(value, str) or value not in choices:
            raise UsageError(f"{name} must be one of {', '.join(choices)}")
    elif name in ("resize", "fit", "fill"):
        check_shape(name, value, both=name == "fill")
    elif name == "crop":
        check_region(name, value)
    elif name in _FLAGS and repr(value) not in _TRUTHS:
        raise UsageError(f"{name} must be True or False, not {value!r}")


def _as_built_in(name: str, value: Any) -> object:
    """A checked value in Python's own types. NumPy's wrap around, and compare as arrays."""
    if name in _WHOLE:
        return int(value)
    if name in _NUMBERS:
        return float(value)
    if name in ("resize", "fit", "fill", "crop"):
        return tuple(None if side is None else int(side) for side in value)
    return bool(value) if name in _FLAGS else value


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
    min_area: int | None = _conflicting(None, "lossless")
    crop: Region | None = None
    resize: Shape | None = _conflicting(None, "fit", "fill")  # noqa: RUF009
    fit: Shape | None = _conflicting(None, "fill")  # noqa: RUF009
    fill: Shape | None = None
    background: Color | None = None
    scan: bool = _conflicting(False, "quality", "min_quality", "max_bytes")
    resize_filter: ResizeFilter = "smooth"
    bits: Bits | None = None
    palette: tuple[Color, ...] = _conflicting((), "keep", "quality", "max_bytes")
    shown_as: tuple[Color, ...] = _conflicting((), "scan")  # a colour for each entry of `palette`
    keep: tuple[Color, ...] = ()
    transparent: Color | None = _conflicting(None, "lossless")  # noqa: RUF009 - the colour key
    quality: float | None = _conflicting(None, "max_bytes")
    max_bytes: int | None = None
    min_quality: float | None = None
    lossless: bool = _conflicting(
        False, "k", "quality", "max_bytes", "palette", "keep", "bits", *PICTURE_EDITS, *TIME_EDITS
    )
    pictures: bool = False  # the user's word that no source is data
    max_pixels: int | None = None
    first_frame: bool = False
    fps: float | None = None
    start: float | None = None  # seconds into an animation: --from
    end: float | None = None  # and --to
    speed: float | None = None
    plays: int | None = None  # 0 is for ever, and None as often as the source
    pause: float | None = None

    def __post_init__(self) -> None:
        for each in fields(self):
            if (value := getattr(self, each.name)) is not each.default:
                _check_field(each.name, value)
                object.__setattr__(self, each.name, _as_built_in(each.name, value))
        self._check_combination()

    def _check_combination(self) -> None:
        if len(self.palette) > MAX_COLORS:
            raise UsageError(f"the palette has {len(self.palette)} colours; the limit is 256")
        if self.shown_as and not self.palette:
            raise UsageError("--shown-as needs --palette, whose entries it describes")
        if self.shown_as and len(self.shown_as) != len(self.palette):
            counts = f"it has {len(self.shown_as)}, and --palette has {len(self.palette)}"
            raise UsageError(f"--shown-as needs one colour for each entry: {counts}")
        if (kept := len(set(self.keep))) > self.most_colors:
            raise UsageError(f"{kept} colours to keep do not fit in k = {self.most_colors}")
        if self.end is not None and self.end <= (self.start or 0):
            raise UsageError(
                f"--to must be later than {self.start or 0:g} seconds, where it starts"
            )
        if self.background and self.background[3] != 255:
            raise UsageError("the background must be an opaque colour")
        if self.min_area and self.dither not in MAY_BE_UNDITHERED:
            raise conflict("min_area", "dither")
        if self.scan and self.most_colors < 2:
            raise UsageError("--scan needs at least 2 colours: one for the paper, and one pen")
        if self.transparent in self.keep:
            raise UsageError("the colour of --transparent cannot also be one to keep")
        for name, others in CONFLICTS.items():
            for other in others:
                if is_set(getattr(self, name)) and is_set(getattr(self, other)):
                    raise conflict(name, other)

    @property
    def most_colors(self) -> int:
        """The most entries that the palette may have."""
        return len(self.palette) or self.k or MAX_COLORS

    @property
    def is_trimmed(self) -> bool:
        return bool(self.start or self.end)

    def untrimmed(self) -> "Settings":
        """The settings that read every frame, if these pick some out by their time."""
        return replace(self, start=None, end=None, first_frame=False) if self.is_trimmed else self

    @property
    def asks_for_a_loss(self) -> bool:
        """Whether the user has said how much a file may lose, which a 16-bit one waits for."""
        limits = self.k, self.quality, self.min_quality
        return not self.lossless and any(limit is not None for limit in limits)

    @property
    def has_target(self) -> bool:
        return self.quality is not None or self.max_bytes is not None


#: For each field of `Settings`, the fields that it cannot be combined with.
CONFLICTS: Mapping[str, tuple[str, ...]] = {
    each.name: each.metadata.get("conflicts", ()) for each in fields(Settings)
}


def option_name(field: str) -> str:
    return _OPTION_NAMES.get(field) or "--" + field.replace("_", "-")


def conflict(name: str, other: str) -> UsageError:
    message = f"{option_name(name)} cannot be combined with {option_name(other)}"
    return UsageError(f"{message}: {SPEED_ADVICE}" if "speed" in (name, other) else message)
