"""Where each result goes. This is settled, and checked for clashes, before anything is written."""

import os
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from kmquant.batch.globs import protected_folder
from kmquant.batch.walk import IMAGE_SUFFIXES, STREAM, Selection, Source, gather
from kmquant.errors import KmquantError, UsageError
from kmquant.files import identity
from kmquant.formats.header import HEAD_BYTES, identify
from kmquant.formats.registry import FORMATS


class Entry(NamedTuple):
    source: Source
    output: str
    format: str = "png"
    original: str | None = None  # where the source goes if it is handed on
    must_match: bool = False  # that name promises `format`
    protected_by: str | None = None  # the folder that keeps the source from being rewritten


class Naming(NamedTuple):
    """What decides one source's output, apart from `-o`."""

    format: str | None
    tag: str = ""  # follows the stem of a result beside its source
    keep_original: bool = False


def format_of(path: str) -> str | None:
    """The format that the extension of `path` names, if kmquant writes it."""
    suffix = os.path.splitext(path)[1].lower()
    named = "png" if suffix == ".apng" else suffix[1:]
    return named if named in FORMATS else None


def _file_format(output: str, format: str | None) -> str:
    suffix = os.path.splitext(output)[1].lower()
    if named := format_of(output):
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


def _named(paths: list[str], endings: list[str]) -> list[str]:
    """Each path with its ending for its extension. Where stems clash, other formats keep theirs."""
    plain = [os.path.splitext(path)[0] + end for path, end in zip(paths, endings, strict=True)]
    uses = Counter(map(_key, plain))
    return [
        short if uses[_key(short)] == 1 or path.endswith(end[end.rindex(".") :]) else path + end
        for path, short, end in zip(paths, plain, endings, strict=True)
    ]


def require_same_format(kind: str, entry: Entry) -> None:
    """Refuse to hand on a source of this `kind` under a file name that was given for another."""
    if kind.lower() != entry.format:
        raise UsageError(
            f"--keep-original cannot hand on a {kind} file as {entry.output}; give -o a directory"
        )


def _one_file(source: Source, output: str, naming: Naming) -> Entry:
    entry = Entry(source, output, _file_format(output, naming.format))
    if not naming.keep_original:
        return entry
    if source.path != STREAM and os.path.isfile(source.path):
        try:
            with open(source.path, "rb") as file:
                kind = identify(file.read(HEAD_BYTES))
        except (KmquantError, OSError):  # the job will report it
            kind = entry.format
        require_same_format(kind, entry)
    return entry._replace(original=output, must_match=True)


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


def in_place(
    paths: Sequence[str], selection: Selection, protect_for: Callable[[str], tuple[str, ...]]
) -> list[Entry]:
    """`protect_for` takes a source's path, and gives the globs of folders to leave alone."""
    if STREAM in paths:
        raise UsageError("standard input cannot be rewritten in place")
    places = [
        path for path in (os.curdir, *paths) if os.path.isdir(path) and os.stat(path).st_nlink
    ]
    chosen = tuple(form(path) for path in places for form in (os.path.abspath, os.path.realpath))
    protected = cache(protected_folder)
    by_target: dict[str, Entry] = {}
    for source in gather(paths, selection):
        target = os.path.realpath(source.path)
        globs = protect_for(source.path)
        folders = (os.path.dirname(path) for path in (os.path.abspath(source.path), target))
        found = next(filter(None, (protected(folder, globs, chosen) for folder in folders)), None)
        by_target.setdefault(target, Entry(source, source.path, protected_by=found))
    return list(by_target.values())


def is_directory(output: str, paths: Sequence[str]) -> bool:
    """Whether `-o output` names a directory, given the inputs `paths`."""
    many = len(paths) > 1 or any(path != STREAM and os.path.isdir(path) for path in paths)
    return many or os.path.isdir(output) or output.endswith(("/", os.sep))


def new_files(
    paths: Sequence[str],
    selection: Selection,
    output: str | None,
    naming_for: Callable[[str], Naming],
    animation: Source | None = None,
) -> list[Entry]:
    """Without `output`, results go beside their sources. `naming_for` takes a source's path.

    `animation` is the one source that the `paths` make, if they are its frames.
    """
    paths = [] if animation else paths
    directories = [path for path in paths if path != STREAM and os.path.isdir(path)]
    several = "and there are several inputs"
    if ".png" in selection.suffixes:
        several += "; --fps N makes one animation of images"
    if output in ("/dev/stdout", "/dev/fd/1"):
        output = STREAM
    if output == "":
        raise UsageError("-o needs a path")
    if output is None and directories:
        ways = "-o DIR, --in-place or --check" if ".png" in selection.suffixes else "-o DIR"
        raise UsageError(f"{directories[0]} is a directory, so it needs {ways}")
    sources = [animation] if animation else gather(paths, selection, output)
    namings = [naming_for(source.path) for source in sources]
    formats = [naming.format or "png" for naming in namings]
    if output == STREAM or (output is None and STREAM in paths):
        if len(paths) > 1 or directories:
            raise UsageError(f"standard output takes one image, {several}")
        return [
            Entry(source, STREAM, format, STREAM if naming.keep_original else None)
            for source, format, naming in zip(sources, formats, namings, strict=True)
        ]

    if output and is_directory(output, paths):
        if format_of(output) and not os.path.isdir(output):
            raise UsageError(f"{output} names one image, {several}")
        if os.path.exists(output) and not os.path.isdir(output):
            raise UsageError(f"{output} is a file, and the results need a directory")
        walked = any(f".{format}" in selection.suffixes for format in formats)
        if walked and identity(output) in map(identity, directories):
            raise UsageError(
                f"{output} is both input and output; use another folder, or --in-place"
            )
        mirrored = [os.path.join(output, source.name) for source in sources]
        named = _named(mirrored, [f".{format}" for format in formats])
        originals = [p if n.keep_original else None for p, n in zip(mirrored, namings, strict=True)]
        entries = list(map(Entry, sources, named, formats, originals))
    elif output:
        entries = [_one_file(s, output, naming) for s, naming in zip(sources, namings, strict=True)]
    elif any(naming.keep_original for naming in namings):
        raise UsageError("--keep-original needs -o")
    else:
        endings = [f"{n.tag}.{format}" for n, format in zip(namings, formats, strict=True)]
        beside = _named([source.path for source in sources], endings)
        entries = list(map(Entry, sources, beside, formats))
    _refuse_clashes(entries)
    return entries
