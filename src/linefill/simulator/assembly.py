"""Builds the engine's GPU for one plan."""

from math import inf

import numpy as np

from linefill.model import device
from linefill.simulator.caches import build_cache, build_shadow, granule, shift_of
from linefill.simulator.engine.core import (
    HINTS,
    L1,
    LINE_LOCKS,
    QUEUED_STORES,
    WATCHED_CORE,
    Core,
    Miss,
    QueuedStore,
)
from linefill.simulator.engine.dram import LONGEST_QUANTA, WAITS, Clock, Dram
from linefill.simulator.engine.footprint import UNLIMITED, USE_BATCH, Extent, Footprint, Line, Use
from linefill.simulator.engine.gpu import Coming, Dispatcher, Gpu, Group, Warp
from linefill.simulator.engine.heap import NEVER
from linefill.simulator.engine.l2 import L2, Ring, Unit
from linefill.simulator.engine.prefetch import MOST_LINES
from linefill.simulator.engine.program import Traffic
from linefill.simulator.engine.structs import view, zeros
from linefill.simulator.packing import MemoryMap, build_orders, build_packer
from linefill.simulator.plan import Plan
from linefill.simulator.scene import Scene

SHORTEST_QUANTUM_CYCLES = 32
HOST_CACHE_BYTES = 1 << 20


def build_gpu(scene: Scene, plan: Plan) -> Gpu:
    figures, warps = scene.device, scene.machine.warps_per_group
    memory, slots = MemoryMap(scene, plan.cores), plan.cores * scene.group_slots
    # Shorter than a trip to the L2 and back, so that no core misses what another did before it.
    quantum = max(figures.l2.latency_cycles, SHORTEST_QUANTUM_CYCLES)
    # In a long quantum a core would retry its swap before any other core could spoil it again.
    longest = quantum if scene.retries_swaps else quantum * LONGEST_QUANTA
    clock = Clock(quantum=quantum, shortest=quantum, longest=longest)
    packer = build_packer(scene, memory, slots)
    l2 = _build_l2(scene, plan, memory, clock)
    l2.steps = packer.program.steps
    l1 = _build_l1(scene, plan, memory, l2, figures.l1, scene.residency.l1_bytes)
    texture = figures.texture
    cores = zeros(Core, plan.cores)
    cores["number"] = np.arange(plan.cores)
    cores["partition"] = cores["number"] % figures.l2.partitions
    cores["loads_in_full"] = (cores["number"] == WATCHED_CORE) | l1.allocates_on_arrival
    cores["free_warps"], cores["free_groups"], cores["starting_slot"] = (
        scene.residency.warps,
        scene.group_slots,
        -1,
    )
    return Gpu(
        packer=packer,
        orders=build_orders(packer),
        batches=packer.batches,
        operations=packer.operations,
        dispatcher=_build_dispatcher(scene, plan),
        l1=l1,
        texture=_build_l1(scene, plan, memory, l2, texture, texture.size_bytes) if texture else l1,
        l2=l2,
        clock=clock,
        core_count=plan.cores,
        cores=cores,
        group_slots=scene.group_slots,
        groups=zeros(Group, slots),
        group_warps=warps,
        warps=zeros(Warp, slots * warps),
        queues=np.full(slots * warps + 2 * plan.cores, NEVER),
        ready=np.full(slots * warps + 2 * plan.cores, NEVER),
        backlog=figures.dispatch.queued_requests,
        request_ends=zeros(float, plan.cores * figures.dispatch.queued_requests),
        paces_swaps=scene.retries_swaps,
        prefetches=view(l1.cache.ways).nbytes + view(l2.cache.ways).nbytes > HOST_CACHE_BYTES,
        coming=Coming(
            warps=zeros(int, scene.group_slots * warps + 1),
            lines=zeros(int, MOST_LINES),
            places=zeros(int, 2 * MOST_LINES),
        ),
        local_latency=figures.local.latency_cycles,
        request_cycles=1 / figures.l1.requests_per_cycle,
        conflict_latency=figures.l1.conflict_latency_cycles,
        pipe_slack=figures.l1.latency_cycles,
    )


def _build_dispatcher(scene: Scene, plan: Plan) -> Dispatcher:
    figures = scene.device.dispatch
    slots = np.arange(plan.cores * scene.group_slots).reshape(plan.cores, -1)
    return Dispatcher(
        windows=np.array([(window.start, window.stop) for window in plan.windows], np.int64).ravel(),
        row_groups=scene.cores,
        batch_groups=figures.batch_groups,
        batched_rows=scene.launch.groups // (scene.cores * figures.batch_groups) * figures.batch_groups,
        next_rows=zeros(int, plan.cores),
        most_lead=2 * scene.residency.groups * plan.cores,
        groups=plan.groups,
        whole_groups=scene.residency.whole_groups,
        group_interval=figures.group_interval_cycles * scene.cores / plan.cores,
        warp_interval=figures.warp_interval_cycles,
        group_latency=figures.group_latency_cycles,
        barrier_cycles=figures.barrier_cycles,
        barrier_warp_cycles=figures.barrier_warp_cycles,
        free_slots=slots[:, ::-1].flatten(),
    )


def _build_l1(
    scene: Scene, plan: Plan, memory: MemoryMap, l2: L2, figures: device.Cache, size_bytes: int
) -> L1:
    cache, outstanding = build_cache(figures, size_bytes, plan.cores), scene.device.l1.outstanding_misses
    return L1(
        cache=cache,
        shadow=build_shadow(cache, memory.size_bytes, len(scene.steps.steps), len(scene.steps.buffers)),
        l2=l2,
        hints=zeros(int, plan.cores * HINTS),
        outstanding=outstanding,
        misses=zeros(Miss, plan.cores * outstanding),
        merges_stores=scene.device.l1.merges_stores,
        replays=scene.device.l1.replays,
        allocates_on_arrival=scene.device.l1.allocation == "arrival",
        read_cycles_per_byte=1 / scene.device.l2.bytes_per_cycle,
        write_cycles_per_byte=scene.device.l2.link_write_cost / scene.device.l2.bytes_per_cycle,
        queued_stores=zeros(QueuedStore, plan.cores * QUEUED_STORES),
        fill_cycles=scene.device.l1.fill_cycles,
        reissue_cycles=scene.device.l1.reissue_cycles,
        store_slack=scene.device.l2.latency_cycles,
        atomics_in_l1=scene.device.atomics.level == "l1",
        line_locks=zeros(Unit, LINE_LOCKS),
    )


def _build_l2(scene: Scene, plan: Plan, memory: MemoryMap, clock: Clock) -> L2:
    figures, steps = scene.device.l2, scene.steps
    crowd = scene.cores / plan.cores  # each simulated request stands for this many
    cache = build_cache(figures, int(scene.shared_l2_bytes * plan.l2_share), figures.partitions)
    # A share of the slices keeps their load as even as the real one. Atomics crowd on a few, so all stay.
    partition_slices = max(round(figures.slices / figures.partitions / crowd), 1)
    partition_atomic_units = max(figures.slices // figures.partitions, 1)
    slices = partition_slices * figures.partitions
    cache.cycles_per_byte = crowd * slices / figures.slices / figures.slice_bytes_per_cycle
    partial_limit = int(np.ceil(figures.partly_written_lines * plan.l2_share))
    lines = cache.sets * cache.associativity * figures.partitions
    dirty_limit = int(np.ceil(lines * figures.dirty_share)) if figures.dirty_share < 1 else 0
    return L2(
        cache=cache,
        shadow=build_shadow(cache, memory.size_bytes, len(steps.steps), len(steps.buffers)),
        dram=_build_dram(scene.device, plan),
        clock=clock,
        footprint=_build_footprint(scene, plan, memory),
        traffic=zeros(Traffic, len(steps.steps)),
        partitions=figures.partitions,
        interleave_shift=shift_of(max(figures.interleave_bytes // figures.line_bytes, 1)),
        far_latency=figures.far_latency_cycles,
        bridge=Unit(),
        bridge_sector_cycles=figures.sector_bytes / (figures.bridge_bytes_per_cycle or inf),
        crowd=crowd,
        partition_slices=partition_slices,
        slices=zeros(Unit, slices),
        write_ports=zeros(Unit, slices),
        relay_cost=figures.relay_cost,
        write_cost=figures.slice_write_cost,
        partial_write_cost=figures.partial_write_cost,
        merged_share=1 / figures.merged_reads,
        line_cycles=crowd * slices / figures.slices / figures.slice_lines_per_cycle,
        partition_atomic_units=partition_atomic_units,
        atomic_units=zeros(Unit, partition_atomic_units * figures.partitions),
        atomic_cycles=crowd * scene.device.atomics.cycles,
        written=Ring(size=dirty_limit, lines=zeros(int, dirty_limit)),
        partly_written=Ring(size=partial_limit, lines=zeros(int, partial_limit)),
    )


def _build_dram(figures: device.Device, plan: Plan) -> Dram:
    dram, line_bytes = figures.dram, figures.l2.line_bytes
    cycles_per_byte = figures.clock_mhz / (1000 * dram.gigabytes_per_second)
    burst = granule(dram.burst_bytes, line_bytes)
    page_slots = int(np.ceil(dram.open_pages * plan.l2_share))
    return Dram(
        burst=burst,
        burst_cycles=burst.size_bytes * cycles_per_byte,
        page_shift=shift_of(dram.page_bytes // line_bytes),
        page_miss_cycles=dram.page_miss_bytes * cycles_per_byte,
        page_slots=page_slots,
        open_pages=zeros(int, page_slots),
        latency=max(dram.latency_cycles - figures.l2.latency_cycles - dram.jitter_cycles, 0),
        write_cost=dram.write_cost,
        jitter_cycles=dram.jitter_cycles,
        spreads=-np.log((np.arange(WAITS) + 0.5) / WAITS),
        queue_cycles=dram.queue_cycles,
    )


def _build_footprint(scene: Scene, plan: Plan, memory: MemoryMap) -> Footprint:
    extents = zeros(Extent, len(scene.buffers) + 1)
    extents["end_line"] = [*(scene.lines_of(buffer).stop for buffer in scene.buffers), NEVER]
    extents["weight"] = [*plan.weights, scene.cores / plan.cores]
    extents["quota_bytes"] = UNLIMITED
    for extent, buffer in zip(extents, scene.buffers, strict=False):
        if buffer.size_bytes <= scene.shared_l2_bytes:
            extent["quota_bytes"] = min(buffer.size_bytes * plan.first_touch_share, UNLIMITED)
    return Footprint(
        lines=zeros(Line, memory.size_bytes // scene.device.l2.line_bytes + 1),
        extents=extents,
        uses=zeros(Use, USE_BATCH),
    )
