"""How long the whole launch takes, and how busy each unit is meanwhile."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linefill.model.profile import Unit
from linefill.simulator.gpu.cache.building import count_parts
from linefill.simulator.gpu.program import BANKED, TEXTURE
from linefill.simulator.sampling.extrapolation import Extrapolation, ratio
from linefill.toolchain.numba.structs import view


class Duration:
    def __init__(self, whole: Extrapolation) -> None:
        self.whole, self.setup, self.gpu = whole, whole.setup, whole.gpu

    @cached_property
    def cycles(self) -> float:
        cycles = self._scaled_cycles()
        if not self.whole.sampled:
            return cycles
        dram_share = min(float(ratio(self.gpu.dram.bus.cycles * self.whole.scale, cycles)), 1)
        busy = self._busy_cycles
        other_limits = min(max(*busy.values(), busy["l1"] + busy["local"]), cycles)
        return max(cycles - self.whole.cold_start_cycles * dram_share, other_limits, self._dram_cycles)

    @cached_property
    def _dram_cycles(self) -> float:
        """A sample may end before the L2 is full of its writes, but the launch has to write them back."""
        dram, ways = self.gpu.dram, view(self.gpu.l2.cache.ways)
        left_in_sample = float(self.whole.dirty_in_l2.sum())
        cycles = dram.bus.cycles * self.whole.scale - self.whole.cold_start_cycles
        if not self.whole.sampled or not left_in_sample:
            return cycles
        dirty = ways.compress(ways["dirty"] != 0)
        transfers = count_parts(dirty["dirty"], dram.burst) * dram.burst_cycles
        cycles_per_byte = (
            np.maximum(transfers, dirty["opens_page"] * dram.page_miss_cycles).sum() / left_in_sample
        )
        written = float(self.whole.traffic["dram_write_bytes"].sum()) - self.whole.dirty_bytes_left
        owed = max(written - self.gpu.l2.written_back_bytes * self.whole.scale, 0)
        return cycles + owed * float(cycles_per_byte) * dram.write_cost

    def _scaled_cycles(self) -> float:
        """The run, with the work that was left out done at the rate of a full device."""
        gpu, dispatcher = self.gpu, self.gpu.dispatcher
        if not self.whole.run.finished or self.setup.machine.stopped[0]:
            return gpu.clock.start * self.whole.scale
        cycles = max(gpu.time, gpu.l1.link.last_write)
        if self.whole.scale <= 1 or not dispatcher.full_work:
            return cycles * self.whole.scale
        return cycles + (self.whole.scale - 1) * gpu.work * dispatcher.full_time / dispatcher.full_work

    @cached_property
    def _busy_cycles(self) -> dict[Unit, float]:
        """Of the busiest instance of each unit but DRAM."""
        gpu, steps = self.gpu, self.setup.steps.steps
        cores, l2, pipe = view(gpu.cores), gpu.l2, self.whole.total["pipe_cycles"]
        local = float(ratio(pipe[steps["route"] == BANKED].sum(), pipe[steps["route"] != TEXTURE].sum()))
        shared_units = [view(units)["cycles"] for units in (l2.slices, l2.write_ports)]
        busy: dict[Unit, float] = {
            "l2": max(
                _busiest(*shared_units, cores["read_link_cycles"], cores["write_link_cycles"]),
                l2.bridge.cycles,
            ),
            "l1": max(_busiest(cores["pipe_cycles"]) * (1 - local), gpu.tables.supply.cycles),
            "local": _busiest(cores["pipe_cycles"]) * local,
            "texture": _busiest(cores["texture_cycles"]),
            "arithmetic": _busiest(cores["issue_cycles"], cores["slow_cycles"]),
            "atomics": _busiest(view(l2.atomic_units)["cycles"], view(gpu.l1.line_locks)["cycles"]),
        }
        if gpu.textures_use_l1:  # they take turns at its tags, so the busier unit shows their sum
            busy["l1" if busy["l1"] > busy["texture"] else "texture"] = busy["l1"] + busy["texture"]
        groups, dispatch = self.setup.groups, self.setup.device.dispatch
        warps = groups * self.setup.machine.warps_per_group / self.setup.cores
        starts = max(groups * dispatch.group_interval_cycles, warps * dispatch.warp_interval_cycles)
        return {unit: used * self.whole.scale for unit, used in busy.items()} | {"dispatch": starts}

    @cached_property
    def utilisation(self) -> dict[Unit, float]:
        busy: dict[Unit, float] = {**self._busy_cycles, "dram": self._dram_cycles}
        return {unit: min(cycles / max(self.cycles, 1), 1.0) for unit, cycles in busy.items()}


def _busiest(*units: NDArray[Any]) -> float:
    return float(max(unit.max() for unit in units))
