"""A kernel's segments as the engine's table of steps, with what the analysis needs to know of each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linefill.executor import Machine
from linefill.model.device import Device
from linefill.model.ir import Access, Instruction, Kernel
from linefill.simulator.compiler import operations as ops
from linefill.simulator.compiler.addresses import Addresses
from linefill.simulator.compiler.costs import Costs, float_operations
from linefill.simulator.compiler.dataflow import Dataflow
from linefill.simulator.compiler.registers import estimate_registers
from linefill.simulator.compiler.requests import Requests, Transfer, access_of
from linefill.simulator.compiler.schedule import Phase, schedule_segments
from linefill.simulator.engine import l1, program
from linefill.simulator.engine.program import Segment, Step

NO_SITE = -1
KINDS = {"load": program.LOAD, "store": program.STORE, "atomic": program.ATOMIC}
WRITE_POLICIES = {"back": l1.WRITE_BACK, "through": l1.WRITE_THROUGH, "evict": l1.WRITE_EVICT}

# What the executor and the packer spend, in about nanoseconds. They only decide how much is simulated.
SEGMENT_EFFORT, ACCESS_EFFORT, ACCESS_LANE_EFFORT, OPERATION_LANE_EFFORT = 12, 12, 1.6, 0.2


@dataclass(frozen=True)
class Steps:
    segments: NDArray[Any]  # of Segment
    steps: NDArray[Any]  # of Step
    step_segments: NDArray[np.intp]
    step_sites: NDArray[np.intp]
    instructions: NDArray[np.float64]  # that a warp issues in each segment
    float_operations: NDArray[np.float64]  # of a work-item in each segment
    accesses: tuple[tuple[int, Access, int], ...]  # segment, access and bytes, before merging and splitting
    buffers: tuple[str, ...]  # by a step's `buffer`
    registers: int  # estimated


def build_steps(kernel: Kernel, machine: Machine, device: Device) -> Steps:
    return _Builder(kernel, machine, device).build()


class _Builder:
    def __init__(self, kernel: Kernel, machine: Machine, device: Device) -> None:
        self.kernel, self.machine, self.device = kernel, machine, device
        addresses = Addresses(Dataflow(kernel.function), device.l1.max_access_bytes)
        arguments = zip(kernel.function.arguments, kernel.signature.parameters, strict=True)
        restricted = frozenset(argument.name or "" for argument, parameter in arguments if parameter.restrict)
        self.costs, self.requests = (
            Costs(addresses, device.arithmetic),
            Requests(addresses, device, restricted),
        )
        self.buffers = {
            name: number for number, name in enumerate(dict.fromkeys(s.buffer for s in kernel.sites))
        }
        self.steps: list[dict[str, float]] = []
        self.sites: list[int] = []

    def build(self) -> Steps:
        segments = self.machine.segments
        schedules = schedule_segments(
            [segment.instructions for segment in segments], self.costs, self.requests
        )
        start = schedules[0][0]
        start.cost = start.cost.then(ops.Cost(others=2 + len(self.kernel.signature.parameters)))
        table = np.zeros(len(segments), Segment.dtype)
        instructions = np.array([sum(phase.cost.issued for phase in phases) for phases in schedules], float)
        for row, segment, phases in zip(table, segments, schedules, strict=True):
            row["first_step"] = len(self.steps)
            self._add_segment(phases, segment.accesses)
            row["end_step"], row["rows"] = len(self.steps), len(segment.accesses)
        lane_effort = table["rows"] * ACCESS_LANE_EFFORT + instructions * OPERATION_LANE_EFFORT
        table["effort"] = (
            SEGMENT_EFFORT + table["rows"] * ACCESS_EFFORT + lane_effort * self.device.warp_width
        )
        steps = np.zeros(len(self.steps), Step.dtype)
        for name in Step.__annotations__:
            steps[name] = [step.get(name, 0) for step in self.steps]
        accesses = [
            (number, access_of(i)) for number, segment in enumerate(segments) for i in segment.accesses
        ]
        return Steps(
            segments=table,
            steps=steps,
            step_segments=np.repeat(np.arange(len(table)), table["end_step"] - table["first_step"]),
            step_sites=np.array(self.sites, np.intp),
            instructions=instructions,
            float_operations=np.array([sum(map(float_operations, s.instructions)) for s in segments], float),
            accesses=tuple((number, access, self._size_bytes(access)) for number, access in accesses),
            buffers=tuple(self.buffers),
            registers=estimate_registers(self.costs, self.device),
        )

    def _add_segment(self, phases: list[Phase], accesses: Sequence[Instruction]) -> None:
        rates, width = self.device.arithmetic, self.device.warp_width
        total = ops.Cost(*map(sum, zip(*(phase.cost for phase in phases), strict=True)))
        # The pipes overlap from phase to phase, so the busiest one over the whole segment sets the pace.
        busiest = max(
            total.issued / rates.issue_lanes,
            total.floats / rates.float_lanes,
            total.integers / rates.integer_lanes,
        )
        slowest = max(total.doubles / rates.double_lanes, total.specials / rates.special_lanes)
        schedulers = max(rates.issue_lanes / width, 1)  # a warp has the use of one
        follows_request = False
        for phase in phases:
            if not follows_request:
                self.steps.append({})
                self.sites.append(NO_SITE)
            cost = phase.cost
            issue_cycles = width * busiest * cost.issued / max(total.issued, 1e-9)
            slow_cycles = (
                width * slowest * (cost.doubles + cost.specials) / max(total.doubles + total.specials, 1e-9)
            )
            latency = max(cost.depth * rates.latency_cycles, max(issue_cycles, slow_cycles) * schedulers)
            self.steps[-1] |= {
                "waits": phase.waits,
                "issue_cycles": issue_cycles,
                "slow_cycles": slow_cycles,
                "latency": latency,
            }
            first = len(self.steps)
            for transfer in phase.transfers:
                self._add_transfer(transfer, accesses[transfer.rows[0]])
            follows_request = len(self.steps) > first
            for step in self.steps[
                first : None if self.device.dispatch.scheduler == "round-robin" else first + 1
            ]:
                step["takes_turn"] = True

    def _add_transfer(self, transfer: Transfer, instruction: Instruction) -> None:
        access = access_of(instruction)
        returns_data = access.kind == "load" or bool(self.costs.dataflow.users[instruction.name or ""])
        route, layout = self._route(access)
        policy = self.device.l1.write_policy
        if policy == "evict" and access.space == "private":
            policy = "back"  # or every spilled value would go to the L2 and back
        for offset, size in [(0, self._size_bytes(access))] if access.space == "image" else transfer.pieces():
            self.sites.append(access.site)
            self.steps.append(
                {
                    "route": route,
                    "kind": KINDS[access.kind],
                    "layout": layout,
                    "row": transfer.rows[0],
                    "offset_bytes": offset,
                    "size_bytes": size,
                    "buffer": self.buffers[self.kernel.sites[access.site].buffer],
                    "write_policy": WRITE_POLICIES[policy],
                    "returns_data": returns_data,
                    "lanes_queue": access.kind == "atomic"
                    and not self._merges(instruction, route, returns_data),
                }
            )

    def _merges(self, atomic: Instruction, route: int, returns_data: bool) -> bool:
        if not self.device.compiler.merges_atomics or atomic.opcode != "atomicrmw" or "xchg" in atomic.flags:
            return False
        counts_lanes = (
            route == program.BANKED
            and not returns_data
            and "add" in atomic.flags
            and atomic.operands[1].value == 1
        )
        return counts_lanes or access_of(atomic).pointer.name not in self.costs.dataflow.varying

    def _route(self, access: Access) -> tuple[int, int]:
        if access.space == "image":
            own_cache = self.device.texture is not None and access.kind == "load"
            return program.TEXTURE if own_cache else program.CACHED, program.TILED
        if access.space == "local":
            return (
                (program.BANKED, program.LINEAR)
                if self.device.local.dedicated
                else (program.CACHED, program.PER_GROUP)
            )
        return program.CACHED, program.INTERLEAVED if access.space == "private" else program.LINEAR

    def _size_bytes(self, access: Access) -> int:
        if access.space != "image":
            return access.size_bytes
        images = self.kernel.sites[access.site].buffer.split("|")
        return max(
            (region.element_bytes for region in self.machine.regions if region.name in images),
            default=access.size_bytes,
        )
