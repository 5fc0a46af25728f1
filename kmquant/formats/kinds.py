"""The kinds of file that are read. Each has a row here, and a folder that holds all the rest.

| a folder's | has                                                                              |
| ---------- | -------------------------------------------------------------------------------- |
| `__init__` | `SIGNATURES`, by the kind's name. It imports nothing, so identifying is quick    |
| `read`     | `probe` and `decode`                                                             |
| `strip`    | `strip`; and `obstacle`, if the kind is `stripped_in_place`                      |
| `lossless` | `of_file`, `readable_form` and `has_extras`, if the kind is `rewritten`          |
| `hidden`   | `in_stored_frames`, if its animations are rewritten and it `can_hide`            |
"""

from importlib import import_module
from types import ModuleType
from typing import NamedTuple


class Kind(NamedTuple):
    """One row of the table."""

    name: str
    folder: str  # below `kmquant.formats`
    suffixes: tuple[str, ...] = ()  # of the files that are taken from a directory
    rewritten: bool = False  # whether a result in its own format may replace it
    stripped_in_place: bool = False  # whether `--strip` applies to a file that is not rewritten
    can_hide: bool = True  # whether its transparent pixels can have several colours
    lossy: bool = False  # whether such a file is usually coded with loss

    @property
    def signature(self) -> bytes:
        """A pattern for the start of such a file."""
        pattern: bytes = import_module(f"kmquant.formats.{self.folder}").SIGNATURES[self.name]
        return pattern

    def module(self, name: str) -> ModuleType:
        """One of the folder's modules, loaded on demand: imports are most of a short run."""
        return import_module(f"kmquant.formats.{self.folder}.{name}")


#: Signatures are tried in this order: an AVIF would also pass for a HEIC, and both for an MP4.
KINDS = {
    row.name: row
    for row in (
        Kind("PNG", "png", (".png", ".apng"), rewritten=True),
        Kind(
            "JPEG",
            "jpeg",
            (".jpg", ".jpeg", ".jpe", ".jfif"),
            stripped_in_place=True,
            can_hide=False,
        ),
        Kind("GIF", "gif", (".gif",), rewritten=True, can_hide=False),
        Kind("WebP", "webp", (".webp",), rewritten=True, stripped_in_place=True),
        Kind("AVIF", "heif", (".avif",), lossy=True),
        Kind("HEIC", "heif", (".heic", ".heif"), lossy=True),
        Kind("BMP", "bmp", (".bmp",)),
        Kind("TIFF", "tiff", (".tif", ".tiff")),
        Kind("PNM", "pnm", (".pnm", ".ppm", ".pgm", ".pbm")),
        Kind("ICO", "ico", (".ico",)),
        Kind("TGA", "tga", (".tga",)),
        Kind("MP4", "video"),
        Kind("Matroska", "video"),
        Kind("AVI", "video"),
    )
}
