"""Builds the engine's packer: the executor's entry points, the memory map and each route's port."""

from math import ceil, inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linefill.executor import FIRST_ADDRESS
from linefill.executor.image_layout import TILE_BYTES
from linefill.executor.state import header_words
from linefill.model.alignment import round_up
from linefill.model.device import Device
from linefill.simulator.gpu import program
from linefill.simulator.gpu.cache.building import granule, line_mask, shift_of
from linefill.simulator.gpu.coalescer import INACTIVE, LINE_SLOTS, Coalescer, Port
from linefill.simulator.gpu.memory.tables import TABLE_LINE_BYTES
from linefill.simulator.gpu.operations import Batch
from linefill.simulator.gpu.program import Example, Program, Region, Requests, Segment
from linefill.simulator.gpu.texture import MOST_TEXELS, Sample, Sampler
from linefill.simulator.host.packer import Packer
from linefill.simulator.host.patterns import PATTERNS, Pattern, Patterns
from linefill.simulator.host.work_queue import Producer, Task, WorkQueue
from linefill.simulator.setup import Setup
from linefill.toolchain.numba.intrinsics import VECTOR_ITEMS
from linefill.toolchain.numba.structs import view, zeros

REQUESTS_AHEAD = 30  # how far a warp is executed ahead of its simulated time
FREE_PIECES = 4  # an access may take this many requests before the queue is shortened
PAGE_BYTES = 4096
LONGEST_LINE_BYTES = 128


class MemoryMap:
    """Buffers, then every resident group's local memory, then every resident work-item's private arrays."""

    def __init__(self, setup: Setup, cores: int, buffers_end: int) -> None:
        machine, device = setup.machine, setup.device
        end = max((buffer.address + buffer.size_bytes - FIRST_ADDRESS for buffer in setup.buffers), default=0)
        self.local_bytes = round_up(machine.local_bytes, device.l1.line_bytes)
        self.private_bytes = round_up(machine.private_bytes, device.l1.max_access_bytes)
        groups = cores * setup.group_slots
        self.local_start = round_up(max(end, buffers_end) + 1, PAGE_BYTES)
        self.private_start = round_up(self.local_start + groups * self.local_bytes, PAGE_BYTES)
        items = groups * machine.warps_per_group * setup.warp_width
        scratch_end = self.private_start + items * self.private_bytes
        # Twice the scratch memory, since a generic pointer may be placed by the rule of another space.
        self.size_bytes = 2 * scratch_end - self.local_start + PAGE_BYTES
        self.regions = zeros(Region, len(machine.regions))
        starts = {"local": self.local_start, "private": self.private_start}
        self.regions["address"] = [
            max(r.address + starts.get(r.space, -FIRST_ADDRESS), 0) for r in machine.regions
        ]
        for entry, region in zip(self.regions, machine.regions, strict=True):
            if layout := region.layout:
                for name in (
                    "width",
                    "height",
                    "slices",
                    "texel_bytes",
                    "tile_rows",
                    "pitch_bytes",
                    "slice_rows",
                ):
                    entry[name] = getattr(layout, name)
                entry["tile_row_bytes"] = TILE_BYTES // layout.tile_rows


def _ports(device: Device, warp_width: int) -> list[Port]:
    l1, local, texture = device.l1, device.local, device.texture or device.l1
    row_bytes = min(max(local.banks * local.bank_bytes, l1.max_access_bytes), LONGEST_LINE_BYTES)
    line_shift, has_own_rate = shift_of(l1.line_bytes), device.texture_unit.samples_per_cycle > 0
    low, high, *_ = [line_mask(bits, line_shift) for bits in (*l1.tag_bank_bits, (), ())]
    ports = {
        program.CACHED: Port(
            line_shift=line_shift,
            sector=granule(l1.sector_bytes, l1.line_bytes),
            pass_bytes=l1.coalesce_bytes,
            pass_lanes=l1.coalesce_lanes,
            private_pass_lanes=l1.private_coalesce_lanes or l1.coalesce_lanes,
            pass_cycles=l1.pass_cycles,
            banked=l1.lines_per_cycle > 1 and warp_width > 1 and not l1.coalesce_lanes,
            request_cycles=1 / l1.requests_per_cycle,
            least_cycles=l1.least_request_cycles,
            line_cycles=1 / l1.lines_per_cycle,
            tag_bank_low=low,
            tag_bank_high=high,
            byte_cycles=1 / l1.bytes_per_cycle,
        ),
        program.BANKED: Port(
            line_shift=shift_of(row_bytes),
            sector=granule(row_bytes, row_bytes),
            banked=True,
            pass_lanes=local.row_lanes,
            line_cycles=1 / local.rows_per_cycle if local.row_lanes else 0,
            request_cycles=1 / l1.requests_per_cycle,
            byte_cycles=max(1 / l1.bytes_per_cycle, 1 / (l1.requests_per_cycle * row_bytes)),
            least_cycles=l1.least_request_cycles,
            component_cycles=1 / (local.components_per_cycle or inf),
        ),
        program.TABLE: Port(
            line_shift=shift_of(TABLE_LINE_BYTES),
            sector=granule(TABLE_LINE_BYTES, TABLE_LINE_BYTES),
            banked=True,
            request_cycles=1 / l1.requests_per_cycle,
            byte_cycles=max(1 / l1.bytes_per_cycle, 1 / (l1.requests_per_cycle * row_bytes)),
            address_cycles=device.compiler.table_cycles,
        ),
        program.TEXTURE: Port(
            line_shift=shift_of(texture.line_bytes),
            sector=granule(texture.sector_bytes, texture.line_bytes),
            request_cycles=0 if has_own_rate else 1 / l1.requests_per_cycle,
            line_cycles=0 if has_own_rate else 1 / l1.lines_per_cycle,
            byte_cycles=1 / texture.bytes_per_cycle,
        ),
    }
    return [ports.get(route, ports[program.CACHED]) for route in range(max(ports) + 1)]


def queue_words(setup: Setup) -> int:
    """Of the executor's queue. It is shorter if an access takes many requests, or batches would be huge."""
    steps = setup.steps
    requests = np.bincount(
        steps.step_segments, steps.steps["route"] != program.NO_ACCESS, len(steps.segments)
    )
    pieces = max((requests / np.maximum(steps.segments["rows"], 1)).max() / FREE_PIECES, 1)
    return ceil(REQUESTS_AHEAD * (setup.warp_width + header_words(setup.warp_width)) / pieces)


def _lines_per_lane(steps: NDArray[Any]) -> NDArray[Any]:
    """At most, for each step."""
    return np.where(steps["route"] == program.TEXTURE, MOST_TEXELS, 2 * (steps["route"] != program.NO_ACCESS))


def operations_per_warp(setup: Setup) -> int:
    """The most words that the packer can make of one full queue and the record that overflows it."""
    steps, width = setup.steps, setup.warp_width
    words = np.bincount(steps.step_segments, 1 + _lines_per_lane(steps.steps) * width, len(steps.segments))
    record_words = header_words(width) + steps.segments["rows"] * width
    return ceil(queue_words(setup) * (words / record_words).max() + words.max())


def _completed(given: NDArray[Any], ports: list[Port], width: int) -> NDArray[Any]:
    """The steps, with the fields that follow from the others."""
    steps = given.copy()
    arithmetic = (
        "waits",
        "unroll_factor",
        "issue_cycles",
        "slow_cycles",
        "latency",
        "idle_requests",
        "query_cycles",
    )
    steps["computes"] = np.any([steps[name] != 0 for name in arithmetic], axis=0)
    is_load = (steps["kind"] == program.LOAD) & (steps["bypasses"] == 0)
    steps["is_cached_load"] = is_load & (steps["route"] == program.CACHED)
    steps["line_shift"] = np.array([port.line_shift for port in ports])[steps["route"]]
    unit = np.where(steps["route"] == program.TABLE, program.BANKED, steps["route"])
    kinds = np.rec.fromarrays(
        [steps["size_bytes"], steps["components"], unit, steps["kind"], steps["lanes_queue"], steps["route"]]
    )
    repeats = np.isin(steps["layout"], (program.LINEAR, program.PER_GROUP)) & (width > 1)
    steps["pattern_key"] = (np.unique(kinds, return_inverse=True)[1] + 1) * LONGEST_LINE_BYTES * repeats
    return steps


def build_producer(packer: Packer) -> Producer:
    size = 1 << len(view(packer.batches)).bit_length()  # a warp, or a group, has one open task at most
    counters = {name: zeros(int, 1) for name in ("submitted", "done", "lock", "closed")}
    return Producer(queue=WorkQueue(packer=packer, ring=zeros(Task, size), ring_mask=size - 1, **counters))


def build_packer(setup: Setup, memory: MemoryMap, group_slots: int) -> Packer:
    machine, steps, width = setup.machine, setup.steps, setup.warp_width
    queue = zeros(
        int,
        queue_words(setup) + header_words(width) + int(steps.segments["rows"].max()) * width + VECTOR_ITEMS,
    )
    segments = zeros(Segment, len(steps.segments))
    segments[:] = steps.segments
    batches, most_words = 2 * group_slots * machine.warps_per_group, operations_per_warp(setup) + VECTOR_ITEMS
    example_addresses = np.full(len(steps.steps) * width, INACTIVE)
    lines_per_request = 2 * width + VECTOR_ITEMS  # rows of a power of two would share the host's cache sets
    most_lines = MOST_TEXELS * width + VECTOR_ITEMS
    unit = setup.device.texture_unit
    ports, states = _ports(setup.device, width), zeros(int, group_slots * machine.group_state_bytes // 8 + 1)
    return Packer(
        program=Program(
            warp_width=width,
            header_words=header_words(width),
            context=machine.context,
            begin=machine.begin,
            advance=machine.advance,
            stopped=machine.stopped,
            queue=queue,
            queue_address=queue.ctypes.data,
            queue_words=queue_words(setup),
            segments=segments,
            steps=_completed(steps.steps, ports, width),
            requests=zeros(Requests, len(steps.steps)),
            examples=zeros(Example, len(steps.steps)),
            example_addresses=example_addresses,
            regions=memory.regions,
            local_start=memory.local_start,
            local_bytes=memory.local_bytes,
            private_bytes=memory.private_bytes,
        ),
        coalescer=Coalescer(
            width=width,
            addresses=zeros(int, width),
            lines=zeros(int, most_lines),
            slots=zeros(int, LINE_SLOTS),
            bank_levels=zeros(int, lines_per_request),
            scratch=zeros(int, most_lines),
        ),
        sampler=Sampler(
            samples=zeros(Sample, width),
            regions=memory.regions,
            lines_per_turn=unit.lines_per_turn,
            line_turns=unit.line_cost if unit.lines_per_turn else 0,
            bank_rows=unit.bank_rows,
        ),
        ports=ports,
        states=states,
        state_bytes=machine.group_state_bytes,
        group_warps=machine.warps_per_group,
        members=zeros(int, 1) if setup.members is None else setup.members,
        member_count=0 if setup.members is None else setup.groups,
        packed=zeros(int, most_words),
        batches=zeros(Batch, batches),
        # A batch moves to twice the room when it grows, so all its places take under four times its most.
        operations=zeros(int, 4 * batches * most_words, in_order=True),
        patterns=Patterns(
            known=zeros(Pattern, PATTERNS),
            shapes=zeros(Requests, PATTERNS + 1),
            distances=zeros(int, PATTERNS * width + VECTOR_ITEMS),
            lines=zeros(int, PATTERNS * lines_per_request),
            lines_per_request=lines_per_request,
        ),
    )
