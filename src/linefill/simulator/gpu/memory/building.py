"""Builds each level of memory, empty, from a device's parameters. None needs a kernel."""

from dataclasses import dataclass
from math import ceil, inf
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from linefill.model.device import Cache as CacheParameters
from linefill.model.device import Device
from linefill.simulator.gpu.cache.building import build_cache, build_shadow, granule, shift_of
from linefill.simulator.gpu.cache.lines import Cache
from linefill.simulator.gpu.cache.shadow import Shadow
from linefill.simulator.gpu.clock import Clock, Unit
from linefill.simulator.gpu.core import WATCHED_CORE, Core
from linefill.simulator.gpu.memory.dram import JITTERS, Dram
from linefill.simulator.gpu.memory.l1 import HINTS, L1, LINE_LOCKS
from linefill.simulator.gpu.memory.l2 import L2, Ring
from linefill.simulator.gpu.memory.ledger import Ledger
from linefill.simulator.gpu.memory.link import Link, Mshr, QueuedStore
from linefill.simulator.gpu.memory.system_cache import SystemCache
from linefill.simulator.gpu.memory.tables import TABLE_LINE_BYTES, TABLE_WAYS, Tables
from linefill.toolchain.numba.structs import HOST_CACHE_BYTES, view, zeros

SHORTEST_QUANTUM_CYCLES = 32
SYSTEM_CACHE_WAYS = 16  # assumed: no maker publishes them


@dataclass(frozen=True)
class Scope:
    """How much of the device is simulated, and how large the launch's tables are."""

    cores: int
    memory_bytes: int
    steps: int
    buffers: int
    sampling_factor: float = 1.0  # how many cores each simulated one stands for
    l2_share: float = 1.0

    def shadow_of(self, cache: Cache) -> Shadow:
        return build_shadow(cache, self.memory_bytes, self.steps, self.buffers)


def build_clock(device: Device, longest_quanta: int) -> Clock:
    # No longer than a trip to the L2 and back, so that a core sees in time what another did before it.
    quantum = max(device.l2.latency_cycles, SHORTEST_QUANTUM_CYCLES)
    return Clock(quantum=quantum, shortest=quantum, longest=quantum * longest_quanta)


def build_system_cache(device: Device, scope: Scope, burst_bytes: int) -> SystemCache:
    dram = device.dram
    shape = replace(device.l2, ways=SYSTEM_CACHE_WAYS, set_index="scattered", random_victims=0)
    rate = dram.system_cache_gigabytes_per_second or dram.gigabytes_per_second
    return SystemCache(
        is_present=dram.system_cache_bytes > 0,
        cache=build_cache(shape, int(dram.system_cache_bytes * scope.l2_share), 1),
        burst_cycles=burst_bytes * device.clock_mhz / (1000 * rate),
        latency=max((dram.system_cache_latency_cycles or dram.latency_cycles) - device.l2.latency_cycles, 0),
    )


def build_dram(device: Device, scope: Scope, clock: Clock) -> Dram:
    dram, line_bytes = device.dram, device.l2.line_bytes
    cycles_per_byte = device.clock_mhz / (1000 * dram.gigabytes_per_second)
    burst = granule(dram.burst_bytes, line_bytes)
    page_slots = ceil(dram.open_pages * scope.l2_share)
    return Dram(
        clock=clock,
        bus=Unit(),
        system=build_system_cache(device, scope, burst.size_bytes),
        burst=burst,
        sector=granule(device.l2.sector_bytes, line_bytes),
        burst_cycles=burst.size_bytes * cycles_per_byte,
        page_shift=shift_of(dram.page_bytes // line_bytes),
        page_miss_cycles=dram.page_miss_bytes * cycles_per_byte,
        page_slots=page_slots,
        open_pages=zeros(int, page_slots),
        latency=max(dram.latency_cycles - device.l2.latency_cycles - dram.jitter_cycles, 0),
        write_cost=dram.write_cost,
        jitter_cycles=dram.jitter_cycles,
        jitters=-np.log((np.arange(JITTERS) + 0.5) / JITTERS),
        queue_cycles=dram.queue_cycles,
    )


def build_l2(device: Device, scope: Scope, ledger: Ledger, dram: Dram) -> L2:
    l2, factor = device.l2, scope.sampling_factor
    cache = build_cache(l2, int(l2.size_bytes // l2.partitions * scope.l2_share), l2.partitions)
    # A share of the slices keeps their load as even as the real one. Atomics gather on a few, so all stay.
    partition_slices = max(round(l2.slices / l2.partitions / factor), 1)
    partition_atomic_units = max(l2.slices // l2.partitions, 1)
    slices = partition_slices * l2.partitions
    cache.cycles_per_byte = factor * slices / l2.slices / l2.slice_bytes_per_cycle
    partial_limit = ceil(l2.partly_written_lines * scope.l2_share)
    lines = cache.sets * cache.associativity * l2.partitions
    dirty_limit = ceil(lines * l2.dirty_share) if l2.dirty_share < 1 else 0
    return L2(
        cache=cache,
        shadow=scope.shadow_of(cache),
        dram=dram,
        clock=dram.clock,
        ledger=ledger,
        fill_unit=dram.burst,
        partitions=l2.partitions,
        interleave_shift=shift_of(max(l2.interleave_bytes // l2.line_bytes, 1)),
        far_latency=l2.far_latency_cycles,
        bridge=Unit(),
        bridge_sector_cycles=l2.sector_bytes / (l2.bridge_bytes_per_cycle or inf),
        sampling_factor=factor,
        partition_slices=partition_slices,
        slices=zeros(Unit, slices),
        write_ports=zeros(Unit, slices),
        outgrows_host=view(cache.ways).nbytes > HOST_CACHE_BYTES,
        relay_cost=l2.relay_cost,
        write_cost=l2.slice_write_cost,
        partial_write_cost=l2.partial_write_cost,
        merged_share=1 / l2.merged_reads,
        line_cycles=factor * slices / l2.slices / l2.slice_lines_per_cycle,
        partition_atomic_units=partition_atomic_units,
        atomic_units=zeros(Unit, partition_atomic_units * l2.partitions),
        atomic_cycles=factor * device.atomics.cycles,
        written=Ring(size=dirty_limit, lines=zeros(int, dirty_limit)),
        partly_written=Ring(size=partial_limit, lines=zeros(int, partial_limit)),
    )


def build_l1(device: Device, scope: Scope, l2: L2, parameters: CacheParameters, size_bytes: int) -> L1:
    """`parameters` are those of the data cache or of the texture cache."""
    cache = build_cache(parameters, size_bytes, scope.cores)
    return L1(
        cache=cache,
        shadow=scope.shadow_of(cache),
        link=Link(
            l2=l2,
            ledger=l2.ledger,
            line_shift=cache.line_shift,
            sector=cache.sector,
            core_mshrs=device.l1.outstanding_misses,
            mshrs=zeros(Mshr, scope.cores * device.l1.outstanding_misses),
            read_cycles_per_byte=1 / device.l2.bytes_per_cycle,
            write_cycles_per_byte=device.l2.link_write_cost / device.l2.bytes_per_cycle,
            merges_stores=device.l1.merges_stores,
            hold_cycles=device.l1.store_hold_cycles,
            core_stores=device.l1.queued_stores,
            queued_stores=zeros(QueuedStore, scope.cores * device.l1.queued_stores),
            store_slack=device.l2.latency_cycles,
        ),
        clock=l2.clock,
        ledger=l2.ledger,
        hints=zeros(int, scope.cores * HINTS),
        allocates_on_arrival=device.l1.allocation == "arrival",
        replays=device.l1.replays,
        fill_cycles=device.l1.fill_cycles,
        reissue_cycles=device.l1.reissue_cycles,
        atomics_in_l1=device.atomics.level == "l1",
        atomic_cycles=scope.sampling_factor * device.atomics.cycles,
        line_locks=zeros(Unit, LINE_LOCKS),
    )


def build_tables(device: Device, scope: Scope, clock: Clock) -> Tables:
    compiler = device.compiler
    core_sets = compiler.table_cache_bytes // (TABLE_LINE_BYTES * TABLE_WAYS)
    return Tables(
        clock=clock,
        core_sets=core_sets,
        tags=zeros(int, scope.cores * core_sets * TABLE_WAYS),
        miss_cycles=compiler.table_miss_cycles,
        supply=Unit(),
        supply_cycles=scope.sampling_factor * compiler.table_supply_cycles,
    )


def build_cores(device: Device, scope: Scope) -> NDArray[Any]:
    cores = zeros(Core, scope.cores)
    cores["number"] = np.arange(scope.cores)
    cores["partition"] = cores["number"] % device.l2.partitions
    cores["loads_in_full"] = (cores["number"] == WATCHED_CORE) | (device.l1.allocation == "arrival")
    return cores
