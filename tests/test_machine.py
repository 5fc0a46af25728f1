"""The cores and memory that may be used, which never change a result."""

import platform
import subprocess
import sys

import pytest
from helpers import soft_disc

from kmquant import machine, quantize
from kmquant.kernels import library


@pytest.mark.parametrize(
    ("groups", "limit"),
    [
        ("0::/a/b", "a/memory.max"),
        ("0::/", "memory.max"),
        ("4:memory:/a", "memory/a/memory.limit_in_bytes"),
    ],
)
def test_a_containers_limit_counts_at_any_level(monkeypatch, groups, limit):
    texts = {
        "/proc/self/cgroup": groups,
        "/proc/meminfo": "MemAvailable: 9000 kB",
        "/sys/fs/cgroup/a/b/memory.max": "max",
        "/sys/fs/cgroup/" + limit: "5000",
    }

    def text_of(path):
        if (path := path.replace("//", "/")) not in texts:
            raise FileNotFoundError(path)
        return texts[path]

    monkeypatch.setattr(machine, "_text_of", text_of)
    assert machine.memory() == 5000


def test_memory_is_estimated_where_linux_does_not_say_what_is_available(monkeypatch):
    def text_of(path):
        if path != "/proc/meminfo":
            raise FileNotFoundError(path)
        return "MemTotal: 9000 kB\nMemFree: 5000 kB\n"

    monkeypatch.setattr(machine, "_text_of", text_of)
    monkeypatch.setattr("os.sysconf", {"SC_PHYS_PAGES": 10, "SC_PAGE_SIZE": 8}.get, raising=False)
    assert machine.memory() == 40


@pytest.mark.parametrize(
    "options",
    [
        {"k": 16, "tune": "mse"},
        {},
        {"k": 32, "dither": "diffusion"},
        {"quality": 60},
        {"effort": "fast"},
    ],
)
def test_same_bytes_on_every_path_and_thread_count(monkeypatch, tmp_path, options):
    pixels, results = soft_disc(1100), set()
    for threads, path in enumerate([*library.supported(), "baseline"], 1):
        monkeypatch.setattr(library, "active", lambda path=path: path)
        monkeypatch.setattr(machine, "_thread_limit", threads)
        quantize(pixels, **options).save(tmp_path / "a.kmq")
        results.add((tmp_path / "a.kmq").read_bytes())
    assert len(results) == 1


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs glibc")
def test_the_command_uses_the_memory_of_its_last_picture_again():
    script = """if True:
        import resource, sys
        from kmquant import machine
        if sys.argv[1:]: machine.keep_freed_memory()
        before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
        for _ in range(9): held = [b"x" * (4 << 20) for _ in range(8)]; del held
        print(resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before)"""
    command = [sys.executable, "-c", script]
    usual, kept = (int(subprocess.check_output(command + more)) for more in ([], ["keep"]))
    assert kept < usual / 2
