"""A few groups from all over the launch, run to their end, tell how much work the rest is."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linefill.executor.foresight import Foreseen
from linefill.model.progress import Progress
from linefill.simulator.gpu.memory.footprint import measure_lines
from linefill.simulator.gpu.program import BANKED, NO_ACCESS, Requests
from linefill.simulator.plan import whole_launch
from linefill.simulator.sampling.untimed import survey_group
from linefill.simulator.setup import Setup
from linefill.simulator.timing.assembly import build_gpu
from linefill.simulator.timing.chip import Gpu
from linefill.toolchain.numba.structs import as_table, view

MOST_GROUPS = 1024
START_EFFORT = 1e7
SLICE_EFFORT = 2e8  # between two looks at the progress and the keyboard
LONG_EFFORT = 1e9  # a group that is foreseen to need more is only begun
SUSPICIOUS_SLICES = 5  # then the executor alone tries the group: it finds an endless loop far sooner
# Steps along each dimension whose multiples fill a cube evenly and never line up with a power of two.
STRIDES = (0.6180339887, 0.7548776662, 0.5698402910)


@dataclass(frozen=True)
class Tally:
    """What some groups asked for. It does not depend on caches or time."""

    runs: NDArray[np.float64]  # of each segment
    lanes: NDArray[np.float64]
    requests: NDArray[np.float64]  # a row for each step, a column for each field of Requests

    @classmethod
    def of(cls, gpu: Gpu) -> "Tally":
        segments, columns = view(gpu.packer.program.segments), as_table(gpu.packer.program.requests)
        return cls(segments["runs"].astype(float), segments["lanes"].astype(float), columns)

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.runs + other.runs, self.lanes + other.lanes, self.requests + other.requests)

    def __mul__(self, factor: float) -> "Tally":
        return Tally(self.runs * factor, self.lanes * factor, self.requests * factor)

    def scaled(self, factors: NDArray[np.float64], setup: Setup) -> "Tally":
        """Each segment by its own."""
        of_steps = factors[setup.steps.step_segments, None]
        return Tally(self.runs * factors, self.lanes * factors, self.requests * of_steps)

    def at_least(self, other: "Tally") -> "Tally":
        pairs = (self.runs, other.runs), (self.lanes, other.lanes), (self.requests, other.requests)
        return Tally(*(np.maximum(*pair) for pair in pairs))

    def __getitem__(self, field: str) -> NDArray[np.float64]:
        return self.requests[:, list(Requests.__annotations__).index(field)]

    def work(self, setup: Setup) -> float:
        """In the engine's measure: cycles of issue and of the load/store units."""
        issue_cycles = self.runs[setup.steps.step_segments] * setup.steps.steps["issue_cycles"]
        return float(issue_cycles.sum() + self["pipe_cycles"].sum())


@dataclass(frozen=True)
class Survey:
    mean: Tally  # of a group
    effort: float  # of executing and packing one
    first: Tally  # of the one group whose reuse was measured
    read_bytes: tuple[int, ...]  # for each buffer, the distinct bytes that this group read
    example_addresses: NDArray[Any]
    is_even: bool = True  # whether any groups can stand for the others, as far as is known


def survey_groups(
    setup: Setup, budget: float, progress: Progress, estimates: NDArray[np.float32] | None = None
) -> Survey:
    """With `estimates` of each group's work, it takes groups of all weights, and corrects their loops."""
    is_even = estimates is None or bool(estimates.min() == estimates.max())
    counts = setup.launch.group_counts if setup.members is None else (setup.groups,)
    groups = _scattered_groups(counts) if estimates is None or is_even else _by_weight(estimates)
    gpu, surveyed = _lone_core(setup), [next(groups)]
    foreseen = _run_group(setup, gpu, surveyed[0], True, progress)
    survey = _survey_of_one(setup, gpu)
    for group in () if foreseen else groups:
        if gpu.packer.effort * (len(surveyed) + 1) / len(surveyed) > budget or setup.machine.stopped[0]:
            break
        _run_group(setup, gpu, group, False, progress)
        surveyed.append(group)
    seen = Tally.of(gpu) * (1 / len(surveyed))
    mean, effort = _completed(setup, seen, foreseen) if foreseen else seen, gpu.packer.effort / len(surveyed)
    if estimates is not None and not is_even:
        correction = estimates.mean(dtype=float) / estimates[surveyed].mean(dtype=float)
        in_loops = [bool(segment.block.loops) for segment in setup.kernel.segments]
        mean = mean.scaled(np.where(in_loops, correction, 1), setup)
    if mean is not seen:
        effort *= mean.work(setup) / seen.work(setup)
    return replace(survey, mean=mean, effort=effort, is_even=is_even)


def survey_start(setup: Setup) -> Survey:
    """Only the start of the first group, which may be unable to end alone."""
    gpu = _lone_core(setup)
    survey_group(gpu, 0, True, START_EFFORT)
    return _survey_of_one(setup, gpu)


def _lone_core(setup: Setup) -> Gpu:
    return build_gpu(setup, replace(whole_launch(setup), cores=1, l2_share=0))


def _survey_of_one(setup: Setup, gpu: Gpu) -> Survey:
    footprint, sector, tally = gpu.ledger.footprint, gpu.l2.cache.sector, Tally.of(gpu)
    ranges = map(setup.lines_of, setup.buffers)
    read_bytes = tuple(measure_lines(footprint, sector, lines.start, lines.stop, 0)[0] for lines in ranges)
    return Survey(tally, gpu.packer.effort, tally, read_bytes, view(gpu.packer.program.example_addresses))


def visit_groups(setup: Setup, groups: Iterable[int], survey: Survey, progress: Progress) -> bool:
    """Runs them for their faults alone. Returns whether any was too long for that."""
    numbers = list(dict.fromkeys(map(setup.number_of, groups)))
    short = [number for number in numbers if survey.effort < SLICE_EFFORT or not _long_runs(setup, number)]
    for number in short:
        for _ in setup.machine.execute(range(number, number + 1)):
            progress("Running a long work-group", None)
    return short != numbers


def _run_group(setup: Setup, gpu: Gpu, group: int, is_first: bool, progress: Progress) -> Foreseen | None:
    """The first is left after one slice, if it is long and the rest can be foreseen."""
    next_group, slices = group, 0
    while not survey_group(gpu, next_group, is_first, gpu.packer.effort + SLICE_EFFORT):
        if is_first and not slices and (foreseen := _long_runs(setup, setup.number_of(group))):
            return foreseen
        progress("Running a long work-group", None)
        next_group, slices = -1, slices + 1
        if slices == SUSPICIOUS_SLICES:
            setup.machine.try_for_runaway(setup.number_of(group))
    return None


def _long_runs(setup: Setup, number: int) -> Foreseen | None:
    """Those of a group that is foreseen to be long, and to end within the runaway limit."""
    foreseen, machine = setup.machine.foresight.of_group(number), setup.machine
    if not foreseen or machine.instructions_in(foreseen) > machine.runaway_limit:
        return None
    return foreseen if foreseen.runs @ setup.steps.segments["effort"] > LONG_EFFORT else None


def _completed(setup: Setup, begun: Tally, foreseen: Foreseen) -> Tally:
    """A loop goes on as it began, as often as foreseen. Accesses that were not reached coalesce perfectly."""
    segments, steps = setup.kernel.segments, setup.steps.steps
    starts = {segment.block.name: at for at, segment in reversed(list(enumerate(segments)))}
    heads = [starts[each.block.loops[-1]] if each.block.loops else at for at, each in enumerate(segments)]
    is_seen = begun.runs > 0
    factors = np.maximum(foreseen.runs[heads] / np.maximum(begun.runs[heads], 1), 1)
    tally = begun.scaled(factors, setup)
    runs, lanes = tally.runs, tally.lanes
    runs[~is_seen], lanes[~is_seen] = foreseen.runs[~is_seen], foreseen.lanes[~is_seen]
    unseen = ~is_seen[setup.steps.step_segments] & (steps["route"] != NO_ACCESS)
    requests, size_bytes = (
        runs[setup.steps.step_segments],
        lanes[setup.steps.step_segments] * steps["size_bytes"],
    )
    l1, is_banked = setup.device.l1, steps["route"] == BANKED
    lines, sectors = (np.maximum(size_bytes / unit, requests) for unit in (l1.line_bytes, l1.sector_bytes))
    ideal = {
        "distinct_bytes": size_bytes,
        "pipe_cycles": requests / l1.requests_per_cycle,
        "cache_lines": lines * ~is_banked,
        **dict.fromkeys(("sectors", "ideal_sectors"), sectors * ~is_banked),
        **dict.fromkeys(("wavefronts", "ideal_wavefronts"), lines * is_banked),
    }
    for field, column in ideal.items():
        tally[field][unseen] = column[unseen]
    return tally


def _by_weight(estimates: NDArray[np.float32]) -> Iterator[int]:
    """From the median on, a lighter and a heavier one in turn."""
    order = np.argsort(estimates, kind="stable")
    ranks = (rank for one in _scattered_groups(order.shape) for rank in (one, len(order) - 1 - one))
    return iter(order[list(dict.fromkeys(ranks))[:MOST_GROUPS]].tolist())


def _scattered_groups(counts: tuple[int, ...]) -> Iterator[int]:
    """From the middle on, each once."""
    turns = np.arange(min(MOST_GROUPS, 4 * prod(counts)))
    places = [(0.5 + turns * stride) % 1 * count for count, stride in zip(counts, STRIDES, strict=False)]
    groups = np.ravel_multi_index([place.astype(int) for place in places], counts, order="F")
    return iter(dict.fromkeys(groups.tolist()))
