"""Where each result goes. This is settled, and checked for clashes, before anything is written."""

import os
import sys
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from kmquant.batch.walk import IMAGE_SUFFIXES, STREAM, Selection, Source, gather
from kmquant.errors import UsageError
from kmquant.files import identity
from kmquant.formats.registry import FORMATS


class Entry(NamedTuple):
    source: Source
    output: str
    original: str | None = None  # where the source goes if it is handed on unchanged


class Outputs(NamedTuple):
    entries: list[Entry]
    format: str


def _file_format(output: str, format: str | None) -> str:
    suffix = os.path.splitext(output)[1].lower()
    named = "png" if suffix == ".apng" else suffix[1:]
    if named in FORMATS:
        if format not in (None, named):
            raise UsageError(f"--format {format} contradicts the extension of {output}")
        return named
    if suffix in IMAGE_SUFFIXES or (suffix and not format):
        raise UsageError(f"cannot write {suffix} files; use one of .{', .'.join(FORMATS)}")
    return format or "png"


def _key(path: str) -> str:
    """Equal for paths that a file system would take as one."""
    path = os.path.normcase(os.path.abspath(path))
    return path.casefold() if sys.platform == "darwin" else path


def _named(paths: list[str], ending: str) -> list[str]:
    """Each path with `ending` for its extension. Where stems clash, other formats keep theirs."""
    plain = [os.path.splitext(path)[0] + ending for path in paths]
    uses = Counter(map(_key, plain))
    return [
        short
        if uses[_key(short)] == 1 or path.endswith(ending[ending.rindex(".") :])
        else path + ending
        for path, short in zip(paths, plain, strict=True)
    ]


def _refuse_clashes(entries: list[Entry]) -> None:
    owners: dict[str, str] = {}
    for entry in entries:
        for path in {entry.output, entry.original or entry.output}:
            if (other := owners.setdefault(_key(path), entry.source.path)) != entry.source.path:
                raise UsageError(f"{other} and {entry.source.path} would both be written to {path}")
    for path, owner in owners.items():
        while path != (path := os.path.dirname(path)):
            if path in owners:
                raise UsageError(f"{owners[path]} would be written where {owner} needs a folder")


def in_place(paths: Sequence[str], selection: Selection) -> Outputs:
    if STREAM in paths:
        raise UsageError("standard input cannot be rewritten in place")
    by_target: dict[str, Source] = {}
    for source in gather(paths, selection):
        by_target.setdefault(os.path.realpath(source.path), source)
    return Outputs([Entry(source, source.path) for source in by_target.values()], "png")


def new_files(
    paths: Sequence[str],
    selection: Selection,
    output: str | None,
    format: str | None,
    *,
    tag: str = "",
    keep_original: bool = False,
) -> Outputs:
    """Without `output`, results go beside their sources, with `tag` after the stem."""
    directories = [path for path in paths if path != STREAM and os.path.isdir(path)]
    many = len(paths) > 1 or bool(directories)
    if output in ("/dev/stdout", "/dev/fd/1"):
        output = STREAM
    if output == "":
        raise UsageError("-o needs a path")
    if output is None and directories:
        ways = "-o DIR" + ", --in-place or --check" * (".png" in selection.suffixes)
        raise UsageError(f"{directories[0]} is a directory, so it needs {ways}")
    sources = gather(paths, selection, output)
    if output == STREAM or (output is None and STREAM in paths):
        if many:
            raise UsageError("standard output takes one image, and there are several inputs")
        original = STREAM if keep_original else None
        return Outputs([Entry(source, STREAM, original) for source in sources], format or "png")

    if output and (many or os.path.isdir(output) or output.endswith(("/", os.sep))):
        format = format or "png"
        if os.path.exists(output) and not os.path.isdir(output):
            raise UsageError(f"{output} is a file, and the results need a directory")
        if f".{format}" in selection.suffixes and identity(output) in map(identity, directories):
            raise UsageError(
                f"{output} is both input and output; use another folder, or --in-place"
            )
        mirrored = [os.path.join(output, source.name) for source in sources]
        rows = zip(sources, _named(mirrored, f".{format}"), mirrored, strict=True)
        entries = [
            Entry(source, path, same if keep_original else None) for source, path, same in rows
        ]
    elif keep_original:
        raise UsageError("--keep-original needs an output directory, or standard output")
    elif output:
        format, entries = (
            _file_format(output, format),
            [Entry(source, output) for source in sources],
        )
    else:
        format = format or "png"
        beside = _named([source.path for source in sources], f"{tag}.{format}")
        entries = [Entry(source, path) for source, path in zip(sources, beside, strict=True)]
    _refuse_clashes(entries)
    return Outputs(entries, format)
