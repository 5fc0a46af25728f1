"""What is particular to replacing a file: whether that is safe, and whether it is worth it."""

from kmquant.errors import Skipped
from kmquant.formats.header import Header
from kmquant.formats.png import metadata
from kmquant.formats.png.chunks import parse
from kmquant.formats.writing import Original

#: A smaller saving is not worth a rewrite, or every upgrade would fail every `--check`.
_LEAST_SAVING = 0.02


def readable_form(original: Original, header: Header) -> bytes:
    """The bytes to decode for a rewrite. Raises `Skipped` if one would lose something."""
    if header.deep:
        raise Skipped("a 16-bit file may be a master or data")
    if header.kind != "PNG":
        return original.data
    contents = parse(original.data)
    if lost := metadata.obstacle(contents, strip=original.strip):
        raise Skipped(f"a rewrite would lose its {lost}")
    return original.data if original.strip else metadata.as_stored(original.data, contents)


def _has_extras(data: bytes, header: Header) -> bool:
    if header.kind == "PNG":
        return metadata.has_extras(parse(data))
    from kmquant.formats.gif import blocks

    return bool(blocks.parse(data).metadata)


def require_gain(original: Original, header: Header, result: bytes) -> None:
    """Raise `Skipped` unless `result` is the same, saves enough, or strips what was asked."""
    source = original.data
    if result == source or len(result) <= (1 - _LEAST_SAVING) * len(source):
        return
    if original.strip and _has_extras(source, header):
        return
    if len(result) >= len(source):
        raise Skipped(f"the result would not be smaller ({len(result):,} bytes)")
    raise Skipped(f"the result would save under {_LEAST_SAVING:.0%} ({len(result):,} bytes)")
