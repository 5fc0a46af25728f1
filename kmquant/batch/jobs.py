"""Makes jobs of input files, and chooses the workers that run them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial

from kmquant import machine
from kmquant.batch import runner
from kmquant.batch.local import OneThread, Processes
from kmquant.batch.runner import Failure, Job, Result, Work, Workers
from kmquant.batch.streams import opened
from kmquant.batch.walk import STREAM, Source
from kmquant.errors import KmquantError
from kmquant.formats.header import VIDEOS, Header
from kmquant.settings import Settings
from kmquant.spool import Data, of_files

# Generous bounds on a job's peak: 16-bit RGBA through Pillow, and then the candidates of a search.
_BYTES_PER_PIXEL = 16
_TARGET_BYTES_PER_PIXEL = 28
_COPIES_OF_FILE = 4
_FRAMES_HELD = 4
_SHORT_ANIMATION_PIXELS = 12_000_000


class _OnDemand:
    """Workers that start with the first job, so a run with nothing to do has none."""

    def __init__(self, start: Callable[[], Workers]) -> None:
        self._start = start
        self._workers: Workers | None = None

    @property
    def slots(self) -> int:
        return self._workers.slots if self._workers else 1

    @property
    def memory(self) -> int:
        return self._workers.memory if self._workers else 0

    def submit(self, ticket: int, work: Work) -> None:
        self._workers = self._workers or self._start()
        self._workers.submit(ticket, work)

    def collect(self) -> tuple[int, object]:
        assert self._workers is not None
        return self._workers.collect()

    def close(self) -> None:
        if self._workers:
            self._workers.close()


def _workers(count: int, jobs: int | None, scheduler: str | None) -> Workers:
    if scheduler is not None:
        try:
            from kmquant.batch.cluster import Cluster
        except ImportError:
            raise KmquantError("--scheduler needs the extra kmquant[dask]") from None
        return Cluster(scheduler, jobs)

    if count <= 1:
        return OneThread(jobs)
    machine.keep_freed_memory()  # which forked workers inherit
    jobs = jobs or machine.cores()
    return Processes(min(jobs, count), max(jobs // count, 1))


def start_workers(count: int, jobs: int | None, scheduler: str | None = None) -> closing[Workers]:
    """Workers for `count` inputs."""
    return closing(_OnDemand(partial(_workers, count, jobs, scheduler)))


def read_image(source: Source, settings: Settings) -> tuple[Data, Header]:
    """The source's bytes and header. Those of a video, or of many frames, stay on disk."""
    from kmquant.formats import reading, sequence

    if source.problem:
        raise KmquantError(source.problem)
    if source.frames:
        return sequence.of_files(source.frames, settings)
    with opened(source.path) as file:
        if source.path == STREAM or not file.seekable() or file.tell():
            return sequence.of_stream(file, settings)
        header = reading.probe(file, settings)
        file.seek(0)
        return of_files([source.path])[0] if header.kind in VIDEOS else file.read(), header


def image_job(
    work: Callable[..., object],
    data: Data,
    header: Header,
    settings: Settings,
    *,
    scored: bool = False,
) -> Job:
    """A job for `work(data, header=header)`, which is `scored` if it may use the scorer anyway."""
    pixels = header.width * header.height
    if box := settings.resize or settings.fill:
        width, height = box
        stretch = max(header.width, header.height) / min(header.width, header.height)
        area = width * height if width and height else (width or height or 0) ** 2 * stretch
        pixels += int(area)
    pixels = min(pixels * header.frames, pixels * _FRAMES_HELD + _SHORT_ANIMATION_PIXELS)
    scored = scored or settings.has_target or settings.min_quality is not None
    per_pixel = _TARGET_BYTES_PER_PIXEL if scored else _BYTES_PER_PIXEL
    return Job(partial(work, header=header), data, _COPIES_OF_FILE * len(data) + per_pixel * pixels)


def bundle_job(work: Callable[[bytes], object], source: Source, settings: Settings) -> Job:
    from kmquant.formats.bundle.opening import open_bundle

    if source.problem:
        raise KmquantError(source.problem)
    with opened(source.path) as file:
        data = file.read()
    _, height, width = open_bundle(data, settings.max_pixels).shape
    return Job(work, data, _COPIES_OF_FILE * len(data) + _BYTES_PER_PIXEL * height * width)


def results_of(
    workers: Workers,
    sources: Sequence[Source],
    work: Callable[..., Result],
    settings: Settings,
    failures: list[tuple[Source, Failure]],
) -> Iterator[Result]:
    """`work(data, header=header)` for each source in turn. Those that fail go into `failures`."""
    outcomes: Iterator[tuple[Source, Result | Failure]] = runner.run(
        workers,
        sources,
        lambda source: image_job(work, *read_image(source, settings), settings),
        lambda source, outcome: (source, outcome),
    )
    for source, outcome in outcomes:
        if isinstance(outcome, Failure):
            failures.append((source, outcome))
        else:
            yield outcome
