"""Where a study's analyses run: in this process, on this machine's cores or on a Dask cluster."""

import gc
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from math import inf
from typing import TypeVar

import joblib

from linefill import analysis
from linefill.compilation import compile_kernel
from linefill.ir.kernel import Kernel
from linefill.model.device import Device
from linefill.model.errors import InputError
from linefill.model.launch import Launch, owned_buffers
from linefill.model.profile import Profile
from linefill.model.progress import Progress, no_progress
from linefill.model.settings import Settings
from linefill.simulator import load_entry_points
from linefill.toolchain.children import end_with_parent

WORKER_BYTES = 1 << 30  # what an analysis may take beyond its buffers
CONNECT_SECONDS = 10
_ONE_AT_A_TIME = threading.Lock()  # a Dask worker may have threads, and they would share one LLVM


Outcome = TypeVar("Outcome")
Work = Callable[[Kernel, Launch, Device, Settings, Progress], Outcome]


@dataclass(frozen=True)
class Job:
    launch: Launch
    device: Device
    settings: Settings


@dataclass(frozen=True)
class Workers:
    count: int | None = None  # None: one for each core, as far as memory allows
    progress: Progress = no_progress
    on_cluster: bool = False

    def analyze(self, jobs: Sequence[Job], task: str) -> list[Profile | InputError]:
        return self.run(analysis.analyze, jobs, task)

    def width(self, jobs: Sequence[Job]) -> int:
        """How many of these can run at once."""
        return min(
            joblib.effective_n_jobs(-1) if self.on_cluster else self.count or _affordable(jobs), len(jobs)
        )

    def run(self, work: Work[Outcome], jobs: Sequence[Job], task: str) -> list[Outcome | InputError]:
        """In the jobs' order. A launch that turns out not to run gives its error."""
        results = dict(self.as_done([(work, job) for job in jobs], task))
        return [results[number] for number in range(len(jobs))]

    def as_done(
        self, tasks: Sequence[tuple[Work[Outcome], Job]], task: str
    ) -> Iterator[tuple[int, Outcome | InputError]]:
        """Each result as soon as it is there, with its place among the tasks."""
        jobs, done = [job for _, job in tasks], 0
        count = -1 if self.on_cluster else self.width(jobs)
        if count > 1:
            load_entry_points(self.progress)  # or each worker would compile the simulator for itself

        def report(_: str = "", part: float | None = None) -> None:
            self.progress(f"{task}: {done} of {len(jobs)} done", (done + (part or 0)) / len(jobs))

        if jobs:
            report()
            inner = report if count == 1 else no_progress
            local = (
                {}
                if self.on_cluster
                else {"initializer": _start, "initargs": (os.getpid(), gc.get_threshold())}
            )
            parallel = joblib.Parallel(
                count, return_as="generator_unordered", batch_size=1, max_nbytes=None, **local
            )
            for number, result in parallel(
                joblib.delayed(_run)(n, work, job, inner) for n, (work, job) in enumerate(tasks)
            ):
                done += 1
                report()
                yield number, result


def _start(parent: int, garbage_thresholds: tuple[int, ...]) -> None:
    end_with_parent(parent)
    gc.set_threshold(*garbage_thresholds)


def _run(number: int, work: Work[Outcome], job: Job, progress: Progress) -> tuple[int, Outcome | InputError]:
    try:
        with _ONE_AT_A_TIME:
            kernel = compile_kernel(job.launch.source, job.launch.signature.name, job.device)
            return number, work(kernel, job.launch, job.device, job.settings, progress)
    except InputError as error:
        return number, error


def _affordable(jobs: Sequence[Job]) -> int:
    largest = max((_buffer_bytes(job.launch) for job in jobs), default=0)
    return max(int(min(joblib.cpu_count(), _memory_bytes() / (largest + WORKER_BYTES))), 1)


def _buffer_bytes(launch: Launch) -> int:
    return sum(buffer.size_bytes for buffer in owned_buffers(launch).values())


def _memory_bytes() -> float:
    with suppress(AttributeError, ValueError):  # Windows has no sysconf
        return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return inf


@contextmanager
def start_workers(count: int | None, cluster: str | None, progress: Progress) -> Iterator[Workers]:
    """`cluster` is the address of a Dask scheduler."""
    if count is not None and count < 1:
        raise InputError(f"jobs is {count}", "Give 1 or more, or leave it out for one on each core.")
    if cluster is None:
        yield Workers(count, progress)
        return
    if count is not None:
        raise InputError("--jobs is for this machine, and --cluster for another", "Drop one of the two.")
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--cluster needs Dask", "Install it with: pip install 'dask[distributed]'") from None
    progress(f"Connecting to {cluster}", None)
    try:
        client = Client(cluster, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        remedy = "Give the address that `dask scheduler` prints, such as tcp://HOST:8786."
        raise InputError(f"cannot reach a Dask scheduler at {cluster}: {error}", remedy) from None
    with client, joblib.parallel_config("dask"):
        if sum(client.nthreads().values()) < 2:  # with one, joblib would run everything here
            raise InputError(
                f"the cluster at {cluster} has fewer than two workers",
                f"Start some: dask worker {cluster} --nworkers auto --nthreads 1",
            )
        yield Workers(None, progress, on_cluster=True)
