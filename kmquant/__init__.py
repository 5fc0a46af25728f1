"""Colour quantization by k-means. Names load on first use, so that `--help` needs no NumPy."""

from importlib import import_module
from typing import TYPE_CHECKING

from kmquant.errors import KmquantError, TargetError, UsageError

if TYPE_CHECKING:
    from kmquant.api import QuantizedImage, load, quantize
    from kmquant.clustering.core import KMeansResult, kmeans

__version__ = "0.4.0"
__all__ = [
    "KMeansResult",
    "KmquantError",
    "QuantizedImage",
    "TargetError",
    "UsageError",
    "kmeans",
    "load",
    "quantize",
]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'kmquant' has no attribute {name!r}")
    home = "clustering.core" if name in ("kmeans", "KMeansResult") else "api"
    return getattr(import_module(f"kmquant.{home}"), name)
