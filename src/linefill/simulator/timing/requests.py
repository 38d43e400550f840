"""Takes a warp's request through the load/store unit or the texture unit, to its cache or its banks."""

from linefill.simulator.gpu.core import Core
from linefill.simulator.gpu.memory.l1 import L1, atomic, load, load_past, room_for_misses, store
from linefill.simulator.gpu.memory.tables import read_table
from linefill.simulator.gpu.operations import CYCLE_FRACTIONS, CYCLES_SHIFT, STEP_MASK, count_of
from linefill.simulator.gpu.program import BANKED, CACHED, LOAD, STORE, TABLE, TEXTURE
from linefill.simulator.gpu.texture_queue import leave_queue
from linefill.simulator.timing.chip import Gpu, Warp, note_request
from linefill.simulator.timing.prefetch import prefetch_request
from linefill.toolchain.numba.intrinsics import seldom
from linefill.toolchain.numba.marks import compiled, inlined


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


@compiled
def replay_time(gpu: Gpu, core: Core, at: int, time: float) -> float:
    """When a load that finds no MSHR free for its miss is tried again; 0 if it need not be."""
    count = count_of(gpu.operations[at])
    room = room_for_misses(gpu.l1, core, gpu.operations, at + 1, count)
    if room <= max(time, core.pipe_until):
        return 0.0
    core.replay_until = max(core.replay_until, room) + gpu.request_cycles  # the back of the queue
    return core.replay_until
