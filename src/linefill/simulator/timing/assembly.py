"""Builds the engine's GPU for one plan."""

import numpy as np

from linefill.simulator.gpu.memory.building import (
    Scope,
    build_clock,
    build_cores,
    build_dram,
    build_l1,
    build_l2,
    build_tables,
)
from linefill.simulator.gpu.memory.footprint import UNLIMITED, USE_BATCH, Extent, Footprint, Line, Use
from linefill.simulator.gpu.memory.ledger import Ledger
from linefill.simulator.gpu.program import TEXTURE, Traffic
from linefill.simulator.gpu.texture_queue import QUEUE_PARTS, TextureQueue
from linefill.simulator.host.packing import MemoryMap, build_packer, build_producer
from linefill.simulator.plan import Plan
from linefill.simulator.setup import Setup
from linefill.simulator.timing.chip import Coming, Dispatcher, Gpu, Group, Warp
from linefill.simulator.timing.heap import NEVER, SPARE_PLACES
from linefill.simulator.timing.prefetch import MOST_LINES
from linefill.toolchain.numba.structs import HOST_CACHE_BYTES, view, zeros


def build_gpu(setup: Setup, plan: Plan, buffers_end: int = 0) -> Gpu:
    """`buffers_end` is the address past the buffers of earlier launches."""
    device, warps = setup.device, setup.machine.warps_per_group
    memory, slots = MemoryMap(setup, plan.cores, buffers_end), plan.cores * setup.group_slots
    steps, buffers = len(setup.steps.steps), len(setup.steps.buffers)
    scope = Scope(plan.cores, memory.size_bytes, steps, buffers, setup.cores / plan.cores, plan.l2_share)
    clock, packer = build_clock(device, setup.pacing.longest_quanta), build_packer(setup, memory, slots)
    ledger = Ledger(
        steps=packer.program.steps,
        traffic=zeros(Traffic, steps),
        inherited=Traffic(),
        footprint=_build_footprint(setup, plan, memory),
    )
    dram = build_dram(device, scope, clock)
    l2 = build_l2(device, scope, ledger, dram)
    l1 = build_l1(device, scope, l2, device.l1, setup.residency.l1_bytes)
    texture, cores = device.texture, build_cores(device, scope)
    cores["free_warps"], cores["free_groups"] = setup.residency.warps, setup.group_slots
    cores["starting_slot"] = -1
    return Gpu(
        packer=packer,
        producer=build_producer(packer),
        batches=packer.batches,
        operations=packer.operations,
        dispatcher=_build_dispatcher(setup, plan),
        l1=l1,
        texture=build_l1(device, scope, l2, texture, texture.size_bytes) if texture else l1,
        tables=build_tables(device, scope, clock),
        textures_use_l1=texture is None and bool((setup.steps.steps["route"] == TEXTURE).any()),
        texture_queue=TextureQueue(
            part_cycles=device.texture_unit.queue_cycles / QUEUE_PARTS,
            latency=device.texture_unit.latency_cycles,
            returns=zeros(float, plan.cores * QUEUE_PARTS),
        ),
        l2=l2,
        dram=dram,
        ledger=ledger,
        clock=clock,
        core_count=plan.cores,
        cores=cores,
        group_slots=setup.group_slots,
        groups=zeros(Group, slots),
        group_warps=warps,
        warps=zeros(Warp, slots * warps),
        queues=np.full(slots * warps + SPARE_PLACES * plan.cores, NEVER),
        ready=np.full(slots * warps + SPARE_PLACES * plan.cores, NEVER),
        backlog=device.dispatch.queued_requests,
        request_ends=zeros(float, plan.cores * device.dispatch.queued_requests),
        executes_ahead=setup.pacing.executes_ahead,
        prefetches=view(l1.cache.ways).nbytes + view(l2.cache.ways).nbytes > HOST_CACHE_BYTES,
        coming=Coming(
            warps=zeros(int, setup.group_slots * warps + 1),
            lines=zeros(int, MOST_LINES),
            places=zeros(int, 2 * MOST_LINES),
            sought=zeros(int, 2 * MOST_LINES),
        ),
        local_latency=device.local.latency_cycles,
        request_cycles=1 / device.l1.requests_per_cycle,
        conflict_latency=device.l1.conflict_latency_cycles,
        pipe_slack=device.l1.latency_cycles,
    )


def _build_dispatcher(setup: Setup, plan: Plan) -> Dispatcher:
    dispatch = setup.device.dispatch
    slots = np.arange(plan.cores * setup.group_slots).reshape(plan.cores, -1)
    return Dispatcher(
        windows=np.array([(window.start, window.stop) for window in plan.windows], np.int64).ravel(),
        row_groups=setup.cores,
        batch_groups=dispatch.batch_groups,
        batched_rows=setup.groups // (setup.cores * dispatch.batch_groups) * dispatch.batch_groups,
        next_rows=zeros(int, plan.cores),
        most_lead=2 * setup.residency.groups * plan.cores,
        groups=plan.groups,
        whole_groups=setup.residency.whole_groups,
        group_interval=dispatch.group_interval_cycles * setup.cores / plan.cores,
        warp_interval=dispatch.warp_interval_cycles,
        group_latency=dispatch.group_latency_cycles,
        barrier_cycles=dispatch.barrier_cycles,
        barrier_warp_cycles=dispatch.barrier_warp_cycles,
        free_slots=slots[:, ::-1].flatten(),
    )


def _build_footprint(setup: Setup, plan: Plan, memory: MemoryMap) -> Footprint:
    extents = zeros(Extent, len(setup.buffers) + 1)
    extents["end_line"] = [*(setup.lines_of(buffer).stop for buffer in setup.buffers), NEVER]
    extents["weight"] = [*plan.weights, setup.cores / plan.cores]
    extents["quota_bytes"] = UNLIMITED
    lacking = dict(setup.lacking or ())
    for extent, buffer in zip(extents, setup.buffers, strict=False):
        if buffer.name in setup.cached:
            extent["quota_bytes"] = 0
        elif buffer.name in lacking:
            extent["quota_bytes"] = lacking[buffer.name] * min(plan.first_touch_share, 1)
        elif buffer.size_bytes <= setup.shared_l2_bytes:
            extent["quota_bytes"] = min(buffer.size_bytes * plan.first_touch_share, UNLIMITED)
    return Footprint(
        lines=zeros(Line, memory.size_bytes // setup.device.l2.line_bytes + 1),
        extents=extents,
        uses=zeros(Use, USE_BATCH),
    )
