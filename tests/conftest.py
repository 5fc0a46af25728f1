from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import settings

from kmquant.kernels import library

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True, scope="session")
def away_from_the_users_cache(tmp_path_factory):
    """For fixtures that outlive a test."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KMQUANT_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def cache_folder(monkeypatch):
    """An empty cache for each test, outside its scratch folder."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        monkeypatch.setenv("KMQUANT_CACHE_DIR", folder)
        yield Path(folder)


@pytest.fixture(params=library.supported())
def each_path(request, monkeypatch):
    """Runs a test on each build of the kernels that this CPU can run."""
    monkeypatch.setattr(library, "active", lambda: request.param)
