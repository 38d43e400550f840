"""The main loop: each core takes its earliest warp and runs it until it has to wait."""

from linefill.simulator.gpu.clock import start_quantum
from linefill.simulator.gpu.core import Core
from linefill.simulator.gpu.memory.dram import end_quantum
from linefill.simulator.gpu.memory.footprint import enter_uses
from linefill.simulator.gpu.memory.l1 import (
    L1,
    atomic,
    flush,
    load,
    load_past,
    report_uses,
    room_for_misses,
    store,
)
from linefill.simulator.gpu.memory.tables import read_table
from linefill.simulator.gpu.operations import COUNT_SHIFT, CYCLE_FRACTIONS, CYCLES_SHIFT, STEP_MASK, count_of
from linefill.simulator.gpu.program import (
    AT_BARRIER,
    BANKED,
    CACHE_LOADS,
    CACHED,
    LOAD,
    LOCAL_LOADS,
    NO_ACCESS,
    RUNNING,
    STORE,
    TABLE,
    TEXTURE,
    Step,
)
from linefill.simulator.gpu.texture_queue import leave_queue
from linefill.simulator.host.work_queue import NO_TASK, await_task
from linefill.simulator.timing.chip import Gpu, Warp, core_warps, dequeue, earliest, enqueue, note_request
from linefill.simulator.timing.dispatch import end_warp, reach_barrier, start_group, take_batch
from linefill.simulator.timing.prefetch import prefetch_batch, prefetch_quantum, prefetch_request
from linefill.toolchain.numba.entry_points import entry_point
from linefill.toolchain.numba.intrinsics import prefetch_hint, seldom
from linefill.toolchain.numba.marks import compiled, inlined

TURN_EFFORT, WORD_EFFORT = 80, 15  # against the sampling budget: about the host's nanoseconds


@inlined
def enter_pipe(gpu: Gpu, core: Core, route: int, cycles: float, time: float) -> float:
    """Returns when a request is through the load/store unit, or the texture unit.

    A core's units are booked from the start of the warp's turn: other warps can use the gap until `time`.
    """
    done = time + cycles
    if route == TEXTURE or (route == CACHED and seldom(gpu.textures_use_l1)):  # they share its tags
        core.texture_until = max(core.texture_until, core.now) + cycles
        done = max(done, core.texture_until)
    if route == TEXTURE:
        core.texture_cycles += cycles
        return done
    core.pipe_cycles += cycles
    core.pipe_until = max(core.pipe_until, core.now) + cycles
    return max(done, core.pipe_until)


@compiled
def send_lines(gpu: Gpu, core: Core, index: int, first: int, count: int, start: float, done: float) -> float:
    """Of any request but a load through the L1 or an access to banks. Returns when its data is back."""
    step, operations = gpu.ledger.steps[index], gpu.operations
    l1 = gpu.texture if step.route == TEXTURE else gpu.l1
    if step.route == TABLE:
        for line in range(first, first + count):
            done = read_table(gpu.tables, core, operations[line] >> 32, done)
        return done + gpu.local_latency
    if step.kind == LOAD and not step.bypasses:
        done = load_lines(gpu, l1, core, index, first, count, start, done)
        return leave_queue(gpu.texture_queue, core, done)
    for line in range(first, first + count):
        if step.kind == STORE:
            store(l1, core, index, operations[line], start)
        elif step.kind == LOAD:
            done = max(done, load_past(l1, core, index, operations[line], start))
        else:
            done = max(done, atomic(l1, core, index, operations[line], start))
    return done


@inlined
def load_lines(
    gpu: Gpu, l1: L1, core: Core, index: int, first: int, count: int, start: float, done: float
) -> float:
    done += l1.cache.latency if count else 0.0
    for line in range(first, first + count):
        done = max(done, load(l1, core, index, gpu.operations[line], start))
    return done


@inlined
def request(
    gpu: Gpu, core: Core, warp: Warp, operation: int, first: int, time: float, is_cached_load: bool
) -> float:
    """Returns when the warp can go on. Its lines start at `first`."""
    index, count = operation & STEP_MASK, count_of(operation)
    step, cycles = gpu.ledger.steps[index], (operation >> CYCLES_SHIFT) / CYCLE_FRACTIONS
    route, returns_data = CACHED if is_cached_load else step.route, is_cached_load or step.returns_data
    unpaid = max(cycles - gpu.request_cycles, 0.0) if seldom(step.prepaid) else cycles
    start = done = enter_pipe(gpu, core, route, unpaid, time) - 1
    done += max(cycles - 1, 0.0) * gpu.conflict_latency
    gpu.work += cycles
    prefetch_request(gpu, core, index, first, count)
    if route == BANKED:
        if returns_data:
            done += gpu.local_latency
            warp.local_loads_done = max(warp.local_loads_done, done)
    else:
        if is_cached_load:
            done = load_lines(gpu, gpu.l1, core, index, first, count, start, done)
        else:
            done = send_lines(gpu, core, index, first, count, start, done)
        if returns_data:
            warp.cache_loads_done = max(warp.cache_loads_done, done)
    note_request(gpu, core)
    gpu.ledger.traffic[index].timed_lines += max(count, 1)
    goes_on = max(time, start - gpu.pipe_slack)
    gpu.ledger.traffic[index].waiting_cycles += (done if returns_data else goes_on) - time
    return goes_on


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
def replay_time(gpu: Gpu, core: Core, at: int, time: float) -> float:
    """When a load that finds no MSHR free for its miss is tried again; 0 if it need not be."""
    count = count_of(gpu.operations[at])
    room = room_for_misses(gpu.l1, core, gpu.operations, at + 1, count)
    if room <= max(time, core.pipe_until):
        return 0.0
    core.replay_until = max(core.replay_until, room) + gpu.request_cycles  # the back of the queue
    return core.replay_until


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
