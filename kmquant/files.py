"""Writes that leave a file whole, old or new, whatever happens."""

import contextlib
import os
import shutil
from pathlib import Path

from kmquant.errors import KmquantError


def identity(path: str | Path | int) -> tuple[int, int] | None:
    """What makes two names one file, or None if nothing is there."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino


def holds(path: Path, data: bytes) -> bool:
    return path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data


def write_new(path: Path, data: bytes, *, force: bool) -> bool:
    """Write an output and its folders. Returns False if it already held these bytes."""
    if path.exists():
        if path.is_dir():
            raise KmquantError("is a directory")
        if not path.is_file():  # a device or a pipe, which a rename would destroy
            path.write_bytes(data)
            return True
        if holds(path, data):
            return False
        if not force:
            raise KmquantError("already exists; use --force to replace it")
        replace(path, data)
        return True
    target = Path(os.path.realpath(path))
    if not target.parent.exists():  # if it is a file, let `open` say "not a directory"
        target.parent.mkdir(parents=True, exist_ok=True)
    temporary = _beside(target)
    try:
        with open(temporary, "xb") as file:
            file.write(data)
        try:
            os.link(temporary, target)  # unlike a rename, this fails if another run got there first
        except FileExistsError:
            return write_new(path, data, force=force)
        except OSError:  # a file system without links
            os.replace(temporary, target)
    finally:
        with contextlib.suppress(OSError):
            temporary.unlink()
    return True


def replace(path: Path, data: bytes) -> None:
    """Replace a file durably, through any symbolic link, keeping mode, owner and attributes."""
    target = Path(os.path.realpath(path))
    old, temporary = target.stat(), _beside(target)
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(data)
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
        os.replace(temporary, target)
    finally:
        temporary.unlink(missing_ok=True)
    with contextlib.suppress(OSError):  # not every system can sync a folder
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def _beside(target: Path) -> Path:
    """A hidden name, so that no walk picks it up, and a short one, so that it always fits."""
    return target.with_name(f".kmquant-{os.urandom(8).hex()}.tmp")
