"""Opens a bundle of either kind, going by its content."""

from collections.abc import Callable
from typing import NamedTuple

from kmquant.errors import KmquantError
from kmquant.metrics.report import Measures
from kmquant.model import IndexedImage, U8Array


class OpenBundle(NamedTuple):
    """What the report needs, and a function that decodes the indices."""

    shape: tuple[int, ...]
    colors: U8Array
    measures: Measures
    decode: Callable[[], IndexedImage]


def open_bundle(data: bytes, max_pixels: int | None, *, verify: bool = False) -> OpenBundle:
    """`verify` is for a caller that will not decode, which is when an .npz is otherwise checked."""
    from kmquant.formats.bundle import kmq, npz  # on demand, as in `writing.encode`

    if data.startswith(kmq.MAGIC):
        bundle = kmq.parse(data, max_pixels)
        return OpenBundle(bundle.shape, bundle.colors, bundle.measures, lambda: kmq.decode(bundle))
    if data.startswith(npz.MAGIC):
        shape, colors, measures = npz.parse(data, max_pixels)
        if verify:
            npz.verify(data, shape[1] * shape[2])
        return OpenBundle(shape, colors, measures, lambda: npz.decode(data, colors))
    raise KmquantError("not a .kmq or .npz bundle" if data else "the file is empty")
