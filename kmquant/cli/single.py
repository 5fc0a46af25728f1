"""For the commands that take one image."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from kmquant.batch.jobs import read_image
from kmquant.batch.walk import Source
from kmquant.errors import KmquantError, cause
from kmquant.formats.header import Header
from kmquant.settings import Settings

if TYPE_CHECKING:
    from kmquant.model import Picture


@contextmanager
def working_on(path: str, settings: Settings) -> Iterator[tuple[Iterable["Picture"], Header, int]]:
    """The frames, the header and the file's size. A failure inside gains the file's name."""
    from kmquant.formats.reading import pictures

    try:
        data, header = read_image(Source(path, path), settings)
        yield pictures(data, header), header, len(data)
    except (KmquantError, OSError, MemoryError) as error:
        raise KmquantError(f"{path}: {cause(error)}") from error
