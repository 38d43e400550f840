"""What a launch's groups will do, as far as their ids and the arguments tell."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from linefill.executor.memory import LaunchMemory
from linefill.executor.placement import Placement
from linefill.ir.analyses.group_work import Estimate, GroupWork, Known
from linefill.ir.kernel import Kernel
from linefill.model.launch import Launch, pointer_offset_bytes

LOOKS = 8  # iterations of each loop that are looked at
UNSEEN_LANE_INSTRUCTIONS = 1.5e9  # allowed for loops that are not seen to end


class Foreseen(NamedTuple):
    """For each segment of one group."""

    runs: NDArray[np.float64]  # by warps
    lanes: NDArray[np.float64]


class Foresight:
    def __init__(self, kernel: Kernel, launch: Launch, placement: Placement, memory: LaunchMemory) -> None:
        self._kernel, self._launch, self._placement, self._memory = kernel, launch, placement, memory
        self.group_counts = _three(launch.group_counts, 1)
        self._estimates: dict[tuple[int, float], Estimate] = {}

    @cached_property
    def analysis(self) -> GroupWork:
        launch, memory, regions = self._launch, self._memory, self._placement.regions
        names = [argument.name or "" for argument in self._kernel.function.arguments]
        unwritten = {
            name: memory.contents[number]
            for name, number in self._placement.numbers.items()
            if name and number in memory.contents and regions[number].buffer not in memory.written
            if not pointer_offset_bytes(memory.given.get(number))
        }
        ranges = _three(launch.global_size, 1), _three(launch.local_size, 1), _three(launch.offset, 0)
        known = Known(*ranges, dict(zip(names, memory.arguments, strict=False)), unwritten)
        return GroupWork(self._kernel.function, known)

    def of_group(self, group: int) -> Foreseen | None:
        """None unless every branch can be worked out for each work-item, and every loop is seen to end."""
        total = np.zeros((2, len(self._kernel.segments)))
        for look in range(LOOKS):
            estimate = self._estimate(group, (look + 0.5) / LOOKS)
            if estimate.unsettled or estimate.endless:
                return None
            total += self._by_segment(estimate)
        return Foreseen(*total / LOOKS)

    def at_most(self, group: int) -> Foreseen:
        """A branch on data counts both ways. An outermost loop that is not seen to end does not count."""
        estimate = self._estimate(group, 0.5)
        ends = [estimate.endless.isdisjoint(segment.block.loops[:1]) for segment in self._kernel.segments]
        return Foreseen(*np.multiply(self._by_segment(estimate), ends))

    def lane_instructions(self, sizes: Sequence[int]) -> float:
        """Roughly, of the whole launch. `sizes` are the instructions in each segment."""
        launch = self._launch
        if not any(segment.block.loops for segment in self._kernel.segments):
            return launch.groups * launch.group_size * sum(sizes)
        estimates = [self._estimate(group, 0.5) for group in {0, launch.groups - 1}]
        seen = launch.groups * max(self._by_segment(each).lanes @ sizes for each in estimates)
        return float(seen) + UNSEEN_LANE_INSTRUCTIONS * any(each.endless for each in estimates)

    def _estimate(self, group: int, look: float) -> Estimate:
        if (group, look) not in self._estimates:
            ids = np.unravel_index(group, self.group_counts, order="F")
            items = np.unravel_index(np.arange(self._launch.group_size), self.analysis.known.local_size, "F")
            self._estimates[group, look] = self.analysis.estimate(ids, look, items)
        return self._estimates[group, look]

    def _by_segment(self, estimate: Estimate) -> Foreseen:
        items, width = self._launch.group_size, self._kernel.warp_width
        runs = np.array(
            [np.broadcast_to(estimate.runs[each.block.name], items) for each in self._kernel.segments]
        )
        return Foreseen(
            np.maximum.reduceat(runs, range(0, items, width), axis=1).sum(axis=1), runs.sum(axis=1)
        )


def _three(sizes: tuple[int, ...], spare: int) -> tuple[int, ...]:
    return (*sizes, spare, spare)[:3]
