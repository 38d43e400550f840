"""The main loop: each core takes its earliest warp and runs it until it has to wait."""

from linefill.simulator.gpu.clock import start_quantum
from linefill.simulator.gpu.core import Core
from linefill.simulator.gpu.memory.dram import end_quantum
from linefill.simulator.gpu.memory.footprint import enter_uses
from linefill.simulator.gpu.memory.l1 import flush, report_uses
from linefill.simulator.gpu.operations import COUNT_SHIFT, STEP_MASK, count_of
from linefill.simulator.gpu.program import (
    AT_BARRIER,
    CACHE_LOADS,
    CACHED,
    LOAD,
    LOCAL_LOADS,
    NO_ACCESS,
    RUNNING,
    Step,
)
from linefill.simulator.gpu.texture_queue import leave_queue
from linefill.simulator.host.work_queue import NO_TASK, await_task
from linefill.simulator.timing.chip import Gpu, Warp, core_warps, dequeue, earliest, enqueue
from linefill.simulator.timing.dispatch import end_warp, reach_barrier, start_group, take_batch
from linefill.simulator.timing.prefetch import prefetch_batch, prefetch_quantum
from linefill.simulator.timing.requests import enter_pipe, replay_time, request
from linefill.toolchain.numba.entry_points import entry_point
from linefill.toolchain.numba.intrinsics import prefetch_hint, seldom
from linefill.toolchain.numba.marks import compiled, inlined

TURN_EFFORT, WORD_EFFORT = 80, 15  # against the sampling budget: about the host's nanoseconds


@inlined
def compute(gpu: Gpu, core: Core, warp: Warp, step: Step, repeats: int, time: float) -> float:
    """Returns when a step's wait and arithmetic are over.

    Warps share the pipes cycle by cycle, so at worst it takes as long as all the core's warps doing the same.
    """
    if step.unroll_factor:
        warp.iterations_left = (warp.iterations_left or step.unroll_factor) - 1
    waits = 0 if step.unrolled and warp.iterations_left else step.waits
    if waits & CACHE_LOADS:
        time = max(time, warp.cache_loads_done)
    if waits & LOCAL_LOADS:
        time = max(time, warp.local_loads_done)
    if seldom(step.query_cycles != 0):
        cycles = step.query_cycles * repeats
        core.texture_cycles += cycles
        core.texture_until = max(core.texture_until, core.now) + cycles
        answered = max(time + cycles, core.texture_until) + gpu.texture.cache.latency
        time = leave_queue(gpu.texture_queue, core, answered)
    start, time = time, time + step.latency * repeats
    if step.issue_cycles:
        cycles = step.issue_cycles * repeats
        gpu.work += cycles
        core.issue_cycles += cycles
        core.issue_until = max(core.issue_until, core.now) + cycles
        time = max(time, min(core.issue_until, start + cycles * core_warps(gpu)))
    if step.idle_requests:
        enter_pipe(gpu, core, step.route, step.idle_requests * gpu.request_cycles * repeats, time)
    if step.slow_cycles:
        cycles = step.slow_cycles * repeats
        core.slow_cycles += cycles
        core.slow_until = max(core.slow_until, core.now) + cycles
        time = max(time, min(core.slow_until, start + cycles * core_warps(gpu)))
    return time


@compiled
def run_operations(gpu: Gpu, core: Core, warp: Warp, time: float) -> float:
    """Up to the end of the batch, or until other warps are due first. Returns the warp's time then."""
    at, has_waited = warp.next, False
    while at < warp.end:
        operation = gpu.operations[at]
        step = gpu.ledger.steps[operation & STEP_MASK]
        if time > core.now and (step.alternates or (step.takes_turn and (has_waited or not step.unrolled))):
            break
        if seldom(gpu.l1.replays) and step.route == CACHED and step.kind == LOAD:
            retry = replay_time(gpu, core, at, time)
            if retry:
                time = retry
                break
        at, repeats = at + 1, 1
        if step.is_cached_load:
            time = request(gpu, core, warp, operation, at, time, True)
            at += count_of(operation)
        elif step.route == NO_ACCESS:
            repeats = operation >> COUNT_SHIFT
        else:
            time = request(gpu, core, warp, operation, at, time, False)
            at += count_of(operation)
        if step.computes:
            has_waited |= step.waits != 0 and not (step.unrolled and warp.iterations_left)
            time = compute(gpu, core, warp, step, repeats, time)
    gpu.effort += TURN_EFFORT + (at - warp.next) * WORD_EFFORT
    warp.next = at
    return time


@inlined
def take_turn(gpu: Gpu, core: Core, warp_slot: int) -> None:
    warp = gpu.warps[warp_slot]
    core.now = time = warp.time
    while True:
        if warp.next == warp.end and warp.status == RUNNING:
            take_batch(gpu, warp_slot)
        else:
            prefetch_hint(gpu.batches, warp.next_batch)
        time = run_operations(gpu, core, warp, time)
        if warp.next == warp.end:
            prefetch_batch(gpu, warp)
            if warp.task == NO_TASK:
                time = max(time, warp.cache_loads_done)
        if warp.next == warp.end and warp.status == AT_BARRIER:
            return reach_barrier(gpu, core, warp.group_slot, time)
        if warp.next < warp.end or time > core.now:
            return enqueue(gpu, core, warp_slot, time)
        if warp.status != RUNNING:
            return end_warp(gpu, core, warp.group_slot, time)


@compiled
def run_quantum(gpu: Gpu) -> None:
    clock = gpu.clock
    end, next_start = clock.start + clock.quantum, 1e300
    ended_before = gpu.dispatcher.ended_groups
    for turn in range(gpu.core_count):
        core = gpu.cores[(turn + clock.quanta) % gpu.core_count]  # no core is always the last in a queue
        if gpu.prefetches and earliest(gpu, core) < end:
            prefetch_quantum(gpu, core, end)
        while earliest(gpu, core) < end:
            take_turn(gpu, core, dequeue(gpu, core))
        if core.queued_warps or core.ready_warps:
            next_start = min(next_start, earliest(gpu, core))
    if next_start < 1e300:
        end_quantum(gpu.dram, next_start - clock.start)
        turnover = (gpu.dispatcher.ended_groups - ended_before) / (gpu.core_count * gpu.group_slots)
        start_quantum(clock, next_start, turnover)


@inlined
def spent(gpu: Gpu) -> float:
    return gpu.effort + gpu.packing_effort + gpu.l2.effort


@inlined
def has_ended(gpu: Gpu) -> bool:
    return gpu.dispatcher.ended_groups == gpu.dispatcher.groups or gpu.ran_away


@entry_point
def simulate(gpu: Gpu, until_effort: float) -> bool:
    """Goes on until the effort is spent. Returns whether all groups have ended, or one ran away."""
    dispatcher = gpu.dispatcher
    if not dispatcher.started_groups:
        for place in range(gpu.group_slots * gpu.core_count):
            start_group(gpu, gpu.cores[place % gpu.core_count], place * dispatcher.group_interval)
    while not has_ended(gpu) and spent(gpu) < until_effort:
        run_quantum(gpu)
    await_task(gpu.producer, gpu.producer.submitted)
    return has_ended(gpu)


@entry_point
def complete_footprint(gpu: Gpu) -> None:
    """Reports the use of the lines that are still in the L1s."""
    for l1 in (gpu.l1, gpu.texture):
        places = l1.cache.sets * l1.cache.associativity
        for core in range(gpu.core_count):
            for place in range(core * places, (core + 1) * places):
                report_uses(l1, core, place)
    enter_uses(gpu.ledger.footprint)


@entry_point
def flush_l1s(gpu: Gpu) -> None:
    for core in range(gpu.core_count):
        flush(gpu.l1, gpu.cores[core], gpu.time)
