"""The names that one file goes by, when symbolic links lie on the way to it."""

import os
from functools import lru_cache

_MOST_LINKS_IN_A_ROW = 8


@lru_cache(maxsize=4096)
def _routes(path: str, links_followed: int) -> tuple[str, ...]:
    folder, name = os.path.split(path)
    if not name:
        return (path,)
    found = [os.path.join(route, name) for route in _routes(folder, links_followed)]
    if links_followed < _MOST_LINKS_IN_A_ROW and os.path.islink(path):
        target = os.path.join(os.path.realpath(folder), os.readlink(path))
        found += _routes(os.path.normpath(target), links_followed + 1)
    return tuple(dict.fromkeys(found))


@lru_cache(maxsize=64)
def routes_to(path: str) -> tuple[str, ...]:
    """Each absolute path to a file: its real one, and then those that still hold some links."""
    return tuple(dict.fromkeys([os.path.realpath(path), *_routes(os.path.abspath(path), 0)]))


def is_within(path: str, folder: str) -> bool:
    """Whether one absolute path is the other, or lies below it."""
    return os.path.join(os.path.normcase(path), "").startswith(
        os.path.join(os.path.normcase(folder), "")
    )


def names_from(folder: str, path: str) -> list[str]:
    """The names by which globs that start in the real `folder` know the file at `path`.

    They are the name that was given, and those that its links lead to. The first is the surest.
    """
    real, *_ = routes = routes_to(path)
    start = len(os.path.join(folder, ""))
    names = [route[start:] or os.curdir for route in routes if is_within(route, folder)]
    if is_within(real, folder):
        return names
    # Only now may a name go up and out, or a glob could match a folder above the project.
    for route in [real] if names else routes:
        try:
            names.append(os.path.relpath(route, folder))
        except ValueError:  # on another drive
            names.append(route)
    return names
