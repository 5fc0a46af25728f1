"""Jobs and their workers: failures stay alone, and memory is shared out."""

import os
import signal
import subprocess
from contextlib import closing

import pytest
from helpers import (
    COMMAND,
    encoded,
    photo,
    posix_only,
    put,
    run,
    shown,
    statuses,
    tree,
    with_chunks,
)

from kmquant.batch import runner
from kmquant.batch.local import OneThread, Processes

CALLS = []


def work(data):
    CALLS.append(data)
    return runner.Made(data.upper(), {})


def test_equal_jobs_are_run_once():
    items = [b"a", b"a", b"b", b"a"] + [b"c"] * 80 + [b"b"]
    with closing(OneThread(None)) as workers:
        found = runner.run(workers, items, lambda d: runner.Job(work, d, 0), lambda _, m: m.data)
        assert list(found) == [item.upper() for item in items]
    assert CALLS == [b"a", b"b", b"c"]


def test_equal_files_with_other_settings_get_their_own_results():
    for name in "abc":
        put(f"in/{name}.png", photo())
    put("kmquant.toml", '[[overrides]]\nfiles = ["b.png"]\ncolors = 2')
    run("compress", "in", "--in-place")
    a, b, c = tree("in").values()
    assert a == c != b


def test_a_bad_file_fails_alone_and_json_keeps_input_order():
    put("in/a.png", photo(900, 600)), put("in/b.png", b"no"), put("in/c.png", photo())
    found = statuses("in", "-o", "out", code=1)
    assert list(found.items()) == [
        ("in/a.png", "written"),
        ("in/b.png", "failed"),
        ("in/c.png", "written"),
    ]
    quiet = run("compress", "in", "-o", "out", "-q", code=1)
    assert (quiet.stdout, quiet.stderr.count(b"\n")) == (b"", 1)


def die_on_b(data):
    if data == b"b":
        os.kill(os.getpid(), signal.SIGTERM)
    return data


def test_a_worker_that_dies_fails_its_file_alone():
    workers = Processes(2, 1)
    items = [b"a", b"b", b"c", b"b", b"d"]
    results = list(
        runner.run(
            workers, items, lambda data: runner.Job(die_on_b, data, 0), lambda _, outcome: outcome
        )
    )
    workers.close()
    assert results[::2] == [b"a", b"c", b"d"]
    assert all("died" in failure.reason for failure in results[1::2])


def test_jobs_in_flight_fit_in_memory_and_one_too_large_runs_alone():
    class Workers:
        slots, memory = 4, 10

        def __init__(self):
            self.running, self.loads = {}, []

        def submit(self, ticket, work):
            self.running[ticket] = sizes[ticket]
            self.loads.append(sorted(self.running.values()))

        def collect(self):
            return self.running.popitem()

    workers, sizes = Workers(), [6, 6, 3, 30, 1, 1, 1, 1, 1]
    assert (
        list(
            runner.run(
                workers,
                sizes,
                lambda size: runner.Job(len, os.urandom(9), size),
                lambda _, size: size,
            )
        )
        == sizes
    )
    assert all(sum(load) <= 10 or load == [30] for load in workers.loads)
    assert max(map(len, workers.loads)) == 4


@pytest.mark.parametrize(
    ("stop", "code"), [(signal.SIGINT, 130), (9, -9)], ids=["Ctrl-C", "kill -9"]
)
@posix_only
def test_stopping_leaves_only_whole_files(stop, code):
    source = encoded(photo(600, 400))
    for number in range(60):
        put(f"in/{number}.png", with_chunks(source, tEXt=b"n\0%02d" % number))
    process = subprocess.Popen(
        [*COMMAND, "compress", "in", "--in-place"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    process.stdout.readline()
    (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)
    _, errors = process.communicate(timeout=30)  # the pipes close only when the workers are gone
    assert (process.returncode, errors.strip()) == (code, b"")
    left = {
        name: data for name, data in tree("in").items() if stop == signal.SIGINT or name[0] != "."
    }
    assert len(left) == 60 and len({shown(data).tobytes() for data in left.values()}) == 2
