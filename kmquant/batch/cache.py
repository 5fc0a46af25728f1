"""Remembers the files that a rewrite would leave alone, and the outputs that we wrote.

An entry is a small file, named by a hash of everything that decides the outcome, and it opens with
a checksum of that name and its own contents. So runs may share the folder, and an entry that is
missing, damaged or half written only means that the work is done again.
"""

import contextlib
import hashlib
import json
import os
import re
import sys
import time
from collections.abc import Iterable
from dataclasses import fields
from typing import NamedTuple

import kmquant
from kmquant import files
from kmquant.batch.records import Record
from kmquant.lazy import lazy
from kmquant.settings import Settings

_DAY = 24 * 3600
_KEPT_DAYS = 60
_SWEPT = "last-sweep"
_CODE = (".py", ".so", ".dll", ".dylib", ".pyd")


class Request(NamedTuple):
    """All that decides a rewrite, apart from the file's contents and the program."""

    settings: Settings
    strip: bool = False
    only_looks: bool = False  # whether the file is only searched for metadata

    def spelt_out(self) -> str:
        values = {each.name: getattr(self.settings, each.name) for each in fields(self.settings)}
        return json.dumps(values | {"strip": self.strip, "only_looks": self.only_looks})


def _program() -> bytes:
    """A hash of kmquant's own code, as commits share a version, and of the versions around it."""
    digest = hashlib.sha256(f"{kmquant.__version__} {sys.version}".encode())
    for folder, folders, names in os.walk(kmquant.__path__[0]):
        folders[:] = sorted(set(folders) - {"__pycache__"})
        for name in sorted(name for name in names if name.endswith(_CODE)):
            digest.update(os.fsencode(name) + files.read(os.path.join(folder, name)))
    for folder in sys.path:  # an installed package has a folder named for its version
        with contextlib.suppress(OSError):
            names = [
                name for name in os.listdir(folder) if name.endswith((".dist-info", ".egg-info"))
            ]
            digest.update(os.fsencode(" ".join(sorted(names))))
    return digest.digest()


def origin_of(paths: Iterable[str], terms: str) -> bytes:
    """A hash of all that decides an output: these files' contents, and the `terms` of the run."""
    digest = hashlib.sha256(terms.encode())
    for path in paths:
        digest.update(_digest_of(path))
    return digest.hexdigest().encode()


def _digest_of(path: str) -> bytes:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


class _Output:
    """The keys of an output, which stay the same when the whole project moves, as in CI."""

    def __init__(self, path: str, source: str) -> None:
        self.folder, name = os.path.split(os.path.realpath(path))
        source = os.path.realpath(source)
        with contextlib.suppress(ValueError):  # on another drive
            source = os.path.relpath(source, self.folder)
        self.way_to_source = os.fsencode(source)
        contents = _digest_of(path)

        def key(way: bytes) -> str:
            parts = [b"output", os.fsencode(name), way, contents]
            return hashlib.sha256(b"\0".join(parts)).hexdigest()

        #: The entry of the first holds the output's origin, and that of the second the way to
        #: the source that it was last made of.
        self.key_with_source = key(self.way_to_source)
        self.key_alone = key(b"")


class Known(NamedTuple):
    """What is remembered of a file that we wrote, and that nobody has changed since."""

    keys: _Output
    origin: bytes | None  # as `origin_of` gave it; None if it was made of another source
    last_source: str  # the real path of the source that it was last made of


def _sealed(key: str, body: bytes) -> bytes:
    return hashlib.sha256(key.encode() + body).hexdigest().encode() + b"\n" + body


class Cache:
    """The entries in `folder`. `detailed` says that the caller needs whole records."""

    def __init__(self, folder: str, *, detailed: bool = False) -> None:
        self._folder = folder
        self._detailed = detailed
        self._swept = False

    @lazy
    def _program(self) -> bytes:
        return _program()

    @classmethod
    def of_user(cls, *, detailed: bool = False) -> "Cache | None":
        """The cache in the user's cache directory, or None if there can be none."""
        try:
            if not (root := os.environ.get("KMQUANT_CACHE_DIR")):
                import platformdirs

                root = platformdirs.user_cache_dir("kmquant", appauthor=False)
            if root.startswith("~"):  # no home, or one that no shell expanded
                return None
            return cls(os.path.join(root, "entries"), detailed=detailed)
        except (OSError, RuntimeError):
            return None

    def _key(self, data: bytes, request: Request) -> str:
        digest = hashlib.sha256(self._program + request.spelt_out().encode() + b"\0")
        digest.update(data)
        return digest.hexdigest()

    def recall(self, data: bytes, request: Request) -> Record | None:
        """The record of a file of these bytes, if it needs nothing under `request`."""
        if (body := self._read(self._key(data, request))) is None:
            return None
        known: Record | None = json.loads(body)
        return known or (None if self._detailed else {"status": "skipped"})

    def remember(self, data: bytes, request: Request, record: Record | None) -> None:
        """Note that a file of these bytes needs nothing, with its `record` if that is known."""
        body = json.dumps(record and record | {"input": None, "output": None})
        self._write(self._key(data, request), body.encode())

    def note_output(self, path: str, source: str, origin: bytes) -> None:
        """Note that we made the file that is now at `path`, from the file at `source`."""
        with contextlib.suppress(OSError):
            self._note(_Output(path, source), origin)

    def renew_output(self, known: Known) -> None:
        """Keep what is known of an output from being swept away, as the file is still in use."""
        assert known.origin is not None
        with contextlib.suppress(OSError):
            self._note(known.keys, known.origin)

    def output(self, path: str, source: str) -> Known | None:
        """What `note_output` was told of the file at `path`, if that is as it was then."""
        try:
            output = _Output(path, source)
        except OSError:
            return None
        origin = self._read(output.key_with_source)
        made_of = self._read(output.key_alone)
        if origin is None and made_of is None:
            return None
        last_source = os.path.join(output.folder, os.fsdecode(made_of or b""))
        return Known(output, origin, os.path.normpath(last_source))

    def _note(self, output: _Output, origin: bytes) -> None:
        self._keep(output.key_with_source, origin)
        self._keep(output.key_alone, output.way_to_source)

    def _keep(self, key: str, body: bytes) -> None:
        """Write an entry or, if it is there, keep it from being swept away."""
        if self._read(key) == body:  # replacing a file makes some file systems flush it
            os.utime(os.path.join(self._folder, key))
        else:
            self._write(key, body)

    def _read(self, key: str) -> bytes | None:
        path = os.path.join(self._folder, key)
        try:
            entry = files.read(path) if os.path.isfile(path) else b""
        except OSError:
            return None
        body = entry.partition(b"\n")[2]
        return body if entry == _sealed(key, body) else None

    def _write(self, key: str, body: bytes) -> None:
        path = os.path.join(self._folder, key)
        temporary = files.beside(path)
        with contextlib.suppress(OSError):
            os.makedirs(self._folder, 0o700, exist_ok=True)
            try:
                with open(temporary, "xb") as file:
                    file.write(_sealed(key, body))
                os.replace(temporary, path)
            finally:
                with contextlib.suppress(FileNotFoundError):
                    os.unlink(temporary)
            if not self._swept:
                self._swept = True
                self._sweep()

    def _sweep(self) -> None:
        """At most once a day, remove old entries."""
        stamp = os.path.join(self._folder, _SWEPT)
        now = time.time()
        os.makedirs(stamp, exist_ok=True)
        if now - os.path.getmtime(stamp) < _DAY:
            return
        os.utime(stamp)
        with os.scandir(self._folder) as entries:
            for entry in entries:
                ours = re.fullmatch(r"[0-9a-f]{64}|\.kmquant-.*\.tmp", entry.name)
                if ours and now - entry.stat().st_mtime > _KEPT_DAYS * _DAY:
                    os.unlink(entry.path)
