"""A real Dask scheduler and worker processes, on loopback."""

import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from distributed import Client
from helpers import COMMAND, photo, put, refusal, run, tree

pytestmark = pytest.mark.skipif(
    "KMQUANT_EMULATED" in os.environ, reason="Dask hangs under Wine, and times out under QEMU"
)
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def cluster():
    """Starts a scheduler; the function that it yields adds workers."""
    processes = []
    Path("elsewhere").mkdir()

    def start(role, *arguments):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *LOOPBACK, *arguments]
        processes.append(subprocess.Popen(command, cwd="elsewhere", stderr=subprocess.DEVNULL))
        return processes[-1]

    def add_workers(count, *arguments):
        workers = [
            start("worker", address, "--no-nanny", "--nthreads", "1", *arguments)
            for _ in range(count)
        ]
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(count, timeout=60)
        return address, processes[0], workers

    try:
        start("scheduler", "--port", "0", "--scheduler-file", "address.json")
        file, deadline = Path("elsewhere/address.json"), time.monotonic() + 60
        while (
            not (file.exists() and file.read_text().endswith("}")) and time.monotonic() < deadline
        ):
            time.sleep(0.05)
        address = json.loads(file.read_text())["address"]
        yield add_workers
    finally:
        for process in processes:
            process.kill()
            process.wait()


def start_run(address):
    for number in range(30):
        put(f"in/{number:02}.png", photo(600, 400 + number))  # equal files would be one job
    command = [*COMMAND, "compress", "in", "-o", "remote", "--json", "--scheduler", address]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    assert b'"written"' in process.stdout.readline(), process.stderr.read()
    return process


def test_a_lost_worker_loses_no_file(cluster):
    address, _, workers = cluster(2)
    process = start_run(address)
    workers[0].kill()
    assert process.poll() is None
    _, errors = process.communicate(timeout=120)
    assert (process.returncode, errors) == (0, b"")
    run("compress", "in", "-o", "local")
    assert tree("remote") == tree("local")


def test_a_lost_scheduler_is_one_line(cluster):
    address, scheduler, _ = cluster(1)
    process = start_run(address)
    scheduler.kill()
    _, errors = process.communicate(timeout=120)
    assert process.returncode == 1
    assert errors.count(b"\n") == 1 and b"Dask" in errors


def test_a_worker_with_another_version_is_refused(cluster):
    address, *_ = cluster(1, "--preload", "import kmquant; kmquant.__version__ = '0.0.1'")
    assert "version 0.0.1" in refusal("compress", put("a.png", photo()), "--scheduler", address)


def test_an_unreachable_scheduler_is_one_line():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        assert "cannot reach" in refusal("compress", put("a.png", photo()), "--scheduler", address)
