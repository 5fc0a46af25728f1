"""Writes that leave a file whole, old or new, whatever happens."""

import contextlib
import os
from collections.abc import Callable

from kmquant.errors import KmquantError
from kmquant.spool import Data, pieces

AnyPath = str | os.PathLike[str]
#: Called just before a file takes its name, and raises to stop that.
Guard = Callable[[], None]
Version = tuple[int, int, int]


def identity(path: AnyPath | int) -> tuple[int, int] | None:
    """What makes two names one file, or None if nothing is there."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino


def version(path: AnyPath) -> Version:
    """What changes when a file is saved."""
    status = os.stat(path)
    return status.st_ino, status.st_size, status.st_mtime_ns


def read(path: AnyPath) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def holds(path: AnyPath, data: Data) -> bool:
    if not os.path.isfile(path) or os.path.getsize(path) != len(data):
        return False
    with open(path, "rb") as file:
        return all(file.read(len(piece)) == piece for piece in pieces(data))


def write_new(path: AnyPath, data: Data, *, force: bool, guard: Guard = lambda: None) -> bool:
    """Write an output and its folders. Returns False if it already held these bytes."""
    if os.path.exists(path):
        if os.path.isdir(path):
            raise KmquantError("is a directory")
        if not os.path.isfile(path):  # a device or a pipe, which a rename would destroy
            with open(path, "wb") as file:
                file.writelines(pieces(data))
            return True
        if holds(path, data):
            return False
        if not force:
            raise KmquantError("already exists; use --force to replace it")
        replace(path, data, guard)
        return True
    target = os.path.realpath(path)
    if not os.path.exists(folder := os.path.dirname(target)):  # if a file, let `open` say so
        os.makedirs(folder, exist_ok=True)
    temporary = beside(target)
    try:
        with open(temporary, "xb") as file:
            file.writelines(pieces(data))
        guard()
        try:
            os.link(temporary, target)  # unlike a rename, this fails if another run got there first
        except FileExistsError:
            os.stat(target)  # raises for a loop of links, which would never seem to exist
            return write_new(path, data, force=force, guard=guard)
        except OSError:  # a file system without links
            os.replace(temporary, target)
    finally:
        with contextlib.suppress(OSError):
            os.unlink(temporary)
    return True


def replace(path: AnyPath, data: Data, guard: Guard = lambda: None) -> None:
    """Replace a file durably, through any symbolic link, keeping mode, owner and attributes."""
    import shutil

    target = os.path.realpath(path)
    old = os.stat(target)
    temporary = beside(target)
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.writelines(pieces(data))
            file.flush()
            new = os.fstat(file.fileno())
            if (new.st_uid, new.st_gid) != (old.st_uid, old.st_gid):
                try:
                    os.fchown(file.fileno(), old.st_uid, old.st_gid)
                except PermissionError:
                    raise KmquantError("cannot be replaced without changing its owner") from None
            shutil.copystat(target, temporary)
            os.utime(temporary)
            os.fsync(file.fileno())
        guard()
        os.replace(temporary, target)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(temporary)
    with contextlib.suppress(OSError):  # not every system can sync a folder
        folder = os.open(os.path.dirname(target), os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def beside(target: str) -> str:
    """A temporary name: hidden, so that no walk picks it up, and short, so that it always fits."""
    return os.path.join(os.path.dirname(target), f".kmquant-{os.urandom(8).hex()}.tmp")
