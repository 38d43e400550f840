"""From a sample's counts and traffic to the launch's. For a run of all of it, every factor here is 1."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linefill.simulator.gpu.cache.building import count_parts
from linefill.simulator.gpu.cache.lines import EMPTY
from linefill.simulator.gpu.memory.ledger import EARLIER_LAUNCH
from linefill.simulator.gpu.program import BANKED, LOAD, Traffic
from linefill.simulator.sampling.retries import with_retries
from linefill.simulator.sampling.runs import Run
from linefill.simulator.sampling.survey import Tally
from linefill.simulator.setup import Setup
from linefill.toolchain.numba.structs import view

Column = NDArray[np.float64]  # one number for each step
# The engine has already multiplied these by a buffer's weight, or by the sampling factor.
WEIGHTED = ("l2_missed_sectors", "l2_fresh_sectors", "dram_read_bytes", "dram_write_bytes", "dram_cycles")
FACTORED = ("l2_cycles", "atomic_cycles")


def ratio(over: Any, under: Any, otherwise: float = 0.0) -> Column:
    return np.divide(over, under, out=np.full(np.shape(over), otherwise, float), where=np.asarray(under) > 0)


class Extrapolation:
    def __init__(self, setup: Setup, run: Run) -> None:
        self.setup, self.run, self.gpu = setup, run, run.gpu
        self.sampling_factor = setup.cores / run.plan.cores
        self.timed = Tally.of(run.gpu)
        groups = setup.groups
        self.sampled = run.plan.groups < groups or not run.finished
        if setup.machine.stopped[0]:  # a runaway has no whole to extrapolate to
            self.total, self.sampled = self.timed, False
        elif run.finished and not setup.pacing.is_alike_alone:
            self.total = self.timed * (groups / run.plan.groups)
        elif run.finished and (run.survey.is_even or not self.sampled):
            self.total = self.timed + run.survey.mean * (groups - run.plan.groups)
        elif setup.pacing.is_alike_alone:
            self.total = (run.survey.mean * groups).at_least(self.timed)
        else:
            warps = min(
                run.plan.cores * setup.residency.warps, run.plan.groups * setup.machine.warps_per_group
            )
            self.total = with_retries(setup, run.survey.mean * groups, self.timed, warps)
        requests, routes = self.total.runs[setup.steps.step_segments], setup.steps.steps["route"]
        lines = np.where(routes == BANKED, requests, self.total["cache_lines"])
        # For each step: the launch's requests over those that were timed.
        self.step_scales = (
            ratio(lines, view(run.gpu.ledger.traffic)["timed_lines"]) if self.sampled else np.ones(len(lines))
        )
        # The work that the whole launch gives the simulated cores, over the work that they did.
        work = self.total.work(setup) * run.plan.core_groups / groups
        self.scale = work / self.gpu.work if self.sampled and self.gpu.work else 1.0

    @cached_property
    def traffic(self) -> dict[str, Column]:
        traffic = {name: self._scaled(name) for name in Traffic.__annotations__ if name != "timed_lines"}
        if self.sampled:
            self._add_steps_never_timed(traffic)
            self._limit_first_touches(traffic)
        traffic["dram_write_bytes"] = self._limit_rewrites(traffic["dram_write_bytes"]) + self._dirty_in_l1
        if self.sampled:
            self._scale_writes_held_in_l1(traffic["dram_write_bytes"])
        return traffic

    @cached_property
    def cold_start_cycles(self) -> float:
        """DRAM cycles for the sample's first touches, which scaling would count more than once."""
        return float((self._scaled("dram_cycles") - self.traffic["dram_cycles"]).sum())

    def _scaled(self, name: str) -> Column:
        counted: Column = view(self.gpu.ledger.traffic)[name]
        return counted * self.step_scales / (self.sampling_factor if name in WEIGHTED + FACTORED else 1)

    def _scale_writes_held_in_l1(self, written: Column) -> None:
        """The groups that were left out would have left as much there, up to the size of the buffer."""
        more = self._dirty_in_l1 * np.maximum(self.step_scales / self.sampling_factor - 1, 0)
        for buffer in self.setup.buffers:
            own = self.setup.steps.of_buffer(buffer.name)
            room = max(buffer.size_bytes - written[own].sum(), 0)
            written[own] += more[own] * min(float(ratio(room, more[own].sum())), 1)

    @cached_property
    def dirty_bytes_left(self) -> float:
        in_l2, in_l1 = float(self.dirty_in_l2.sum()), float(self._dirty_in_l1.sum())
        if not self.sampled:
            return in_l2 + in_l1
        # The sample's mix of clean and dirty lines holds while the rest of the launch fills the L2.
        cache, weights = self.gpu.l2.cache, np.full(len(self.step_scales), self.sampling_factor)
        for buffer, weight in zip(self.setup.buffers, self.run.plan.weights, strict=True):
            weights[self.setup.steps.of_buffer(buffer.name)] = weight
        filled = int((view(cache.tags) != EMPTY).sum()) / len(view(cache.ways))
        dirty_lines = int((view(cache.ways)["dirty"] != 0).sum())
        most_dirty = self.gpu.l2.written.size or len(view(cache.ways))
        growth = max(min(self.scale, 1 / filled, most_dirty / dirty_lines), 1) if dirty_lines else 1
        written = float(self.traffic["dram_write_bytes"].sum())
        if self.setup.buffers_fit_l2 and not self.gpu.l2.written_back_bytes:
            return written
        return min(written, float(self.dirty_in_l2 @ weights) * growth + in_l1)

    def _add_steps_never_timed(self, traffic: dict[str, Column]) -> None:
        """Such as a store after a loop that was cut short. They are taken to stream through DRAM."""
        steps, sector_bytes = self.setup.steps.steps, self.setup.device.l1.sector_bytes
        sectors = np.where((self.step_scales == 0) & (steps["route"] != BANKED), self.total["sectors"], 0)
        loads = np.where(steps["kind"] == LOAD, sectors, 0)
        traffic["missed_sectors"] += loads
        for level in ("l2", "dram"):
            traffic[f"{level}_read_bytes"] += loads * sector_bytes
            traffic[f"{level}_write_bytes"] += (sectors - loads) * sector_bytes

    def _limit_first_touches(self, traffic: dict[str, Column]) -> None:
        """A buffer has no more first touches than sectors. Any beyond that miss as often as its reuses."""
        fresh, missed = traffic["l2_fresh_sectors"], traffic["l2_missed_sectors"]
        sector_bytes = self.setup.device.l2.sector_bytes
        for buffer in self.setup.buffers:
            own = self.setup.steps.of_buffer(buffer.name) & (self.setup.steps.steps["kind"] == LOAD)
            first_touches = fresh[own].sum()
            excess = fresh[own] * max(1 - float(ratio(buffer.size_bytes / sector_bytes, first_touches, 1)), 0)
            reuses = traffic["l2_read_bytes"][own].sum() / sector_bytes - first_touches
            hit_rate = max(1 - float(ratio(missed[own].sum() - first_touches, reuses)), 0)
            kept = 1 - ratio(excess * hit_rate, missed[own])
            fresh[own] -= excess
            for name in ("l2_missed_sectors", "dram_read_bytes", "dram_cycles"):
                traffic[name][own] *= kept

    def _limit_rewrites(self, written: Column) -> Column:
        """A buffer that stayed dirty in the L2 through the sample would go to DRAM once."""
        if not self.sampled:
            return written
        sample = view(self.gpu.ledger.traffic)["dram_write_bytes"]
        for buffer in self.setup.buffers:
            if buffer.size_bytes <= self.setup.shared_l2_bytes:
                own = self.setup.steps.of_buffer(buffer.name)
                weight = self.run.plan.weights[self.setup.buffers.index(buffer)]
                cleaned = 1 - float(ratio(self.dirty_in_l2[own].sum() * weight, sample[own].sum(), 1))
                limit = max(buffer.size_bytes, written[own].sum() * cleaned)
                written[own] *= min(float(ratio(limit, written[own].sum(), 1)), 1)
        return written

    @cached_property
    def dirty_in_l2(self) -> Column:
        return self._dirty_bytes(self.gpu.l2.cache)

    @cached_property
    def _dirty_in_l1(self) -> Column:
        return self._dirty_bytes(self.gpu.l1.cache) * self.sampling_factor

    def _dirty_bytes(self, cache: Any) -> Column:
        ways, sector = view(cache.ways), cache.sector
        ways = ways.compress((ways["dirty"] != 0) & (ways["writer"] != EARLIER_LAUNCH))
        sectors = count_parts(ways["dirty"], sector)
        return np.bincount(ways["writer"], sectors * sector.size_bytes, len(self.step_scales)).astype(float)
