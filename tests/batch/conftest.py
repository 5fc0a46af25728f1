import os

import pytest
from helpers import (
    photo,
    put,
)

from kmquant import files
from kmquant.batch.outputs import Entry
from kmquant.batch.walk import Source


@pytest.fixture
def saved_at_the_last_moment(monkeypatch):
    """An entry whose source is saved anew as soon as a temporary file is named."""
    beside = files.beside

    def save_and_name(target):
        old = os.stat("a.png")
        put("a.png", b"n" * old.st_size)
        os.utime("a.png", ns=(old.st_atime_ns, old.st_mtime_ns + later))
        return beside(target)

    def entry(output, by):
        nonlocal later
        later = by
        return Entry(Source(str(put("a.png", photo(), compress_level=0)), "a.png"), output)

    later = 0
    monkeypatch.setattr(files, "beside", save_and_name)
    return entry
