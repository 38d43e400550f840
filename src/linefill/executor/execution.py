"""Executes all of a launch, with no simulator: for its output, or for its faults."""

from collections.abc import Callable
from dataclasses import dataclass

from linefill.executor.machine import users_faults
from linefill.executor.memory import steering_buffers
from linefill.executor.runner import Runner
from linefill.executor.sizing import MOST_ROUNDS, endless_growth, grown, with_room, with_settled_sizes
from linefill.executor.watching import start_watching, watched
from linefill.frontend import compile_kernel
from linefill.model.device import Device
from linefill.model.fault import Fault
from linefill.model.launch import Bytes, Launch
from linefill.model.progress import Progress, no_progress


@dataclass(frozen=True)
class RunResult:
    buffers: dict[str, Bytes]  # each buffer and image argument, afterwards
    printed: str
    faults: tuple[Fault, ...]
    launch: Launch  # with its assumed sizes settled


def run(
    launch: Launch, device: Device, runaway_limit: int | None = None, progress: Progress = no_progress
) -> RunResult:
    progress("Compiling", None)
    kernel = compile_kernel(launch.source, launch.signature.name, device)
    launch = with_settled_sizes(kernel, launch, device, runaway_limit)
    runner = _to_the_end(
        launch, lambda sized: Runner(kernel, sized, device, runaway_limit), "Running", progress
    )
    return RunResult(runner.memory.buffers(), runner.printed(), users_faults(runner), runner.launch)


def check(
    launch: Launch, device: Device, runaway_limit: int | None = None, progress: Progress = no_progress
) -> tuple[Fault, ...]:
    """Runs the kernel as written, unoptimised, and watches its local memory."""
    return checked(launch, device, runaway_limit, progress).faults


def checked(
    launch: Launch, device: Device, runaway_limit: int | None = None, progress: Progress = no_progress
) -> RunResult:
    """Like `check`, with the output and the settled launch too."""
    progress("Compiling", None)
    as_written = compile_kernel(launch.source, launch.signature.name, device, optimise=False)
    kernel = watched(as_written)

    def watching(sized: Launch) -> Runner:
        runner = Runner(kernel, sized, device, runaway_limit)
        start_watching(runner)
        return runner

    runner = _to_the_end(
        with_settled_sizes(as_written, launch, device, runaway_limit), watching, "Checking", progress
    )
    return RunResult(runner.memory.buffers(), runner.printed(), users_faults(runner), runner.launch)


def _to_the_end(
    launch: Launch, make_runner: Callable[[Launch], Runner], task: str, progress: Progress
) -> Runner:
    """Starts again if a size that was assumed from a sample of the groups proves too small."""
    for round_ in range(MOST_ROUNDS):
        runner = make_runner(launch)
        for done in runner.execute(range(launch.groups)):
            progress(task, done)
        wanted = runner.wanted_sizes()
        # A runaway may come from reading zeros past the end of a buffer that steers.
        if not wanted or (runner.stopped[0] and steering_buffers(runner.kernel, launch).isdisjoint(wanted)):
            return runner
        launch = grown(launch, with_room(launch, wanted, round_))
    raise endless_growth(launch, wanted)
