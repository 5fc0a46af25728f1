"""For the commands that take one image."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from kmquant.errors import KmquantError, cause
from kmquant.settings import Settings

if TYPE_CHECKING:
    from kmquant.formats.header import Header
    from kmquant.model import Picture


@contextmanager
def working_on(path: str, settings: Settings) -> Iterator[tuple["Picture", "Header", int]]:
    """The picture, its header and its file's size. A failure inside gains the file's name."""
    from kmquant.batch.jobs import read_image
    from kmquant.batch.walk import Source
    from kmquant.formats.reading import decode

    try:
        data, header = read_image(Source(path, path), settings)
        yield decode(data, header), header, len(data)
    except (KmquantError, OSError, MemoryError) as error:
        raise KmquantError(f"{path}: {cause(error)}") from error
