"""The whole simulated device, and each core's queue of warps in order of time."""

from linefill.simulator.engine.core import L1, Core
from linefill.simulator.engine.dram import Clock
from linefill.simulator.engine.l2 import L2
from linefill.simulator.engine.native import inlined
from linefill.simulator.engine.packer import Packer, Warp
from linefill.simulator.engine.structs import Array, Struct

# A queued warp is one number: its time in fractions of a cycle, then its place on the core.
PLACE_BITS, TIME_FRACTIONS = 16, 4
NEVER = (1 << 63) - 1


class Group(Struct):
    number: int
    running_warps: int
    started_warps: int
    waiting_warps: int  # at a barrier
    barrier_time: float
    end_time: float


class Dispatcher(Struct):
    """The groups stand in rows, with a column for each core."""

    row_groups: int  # on the whole device
    batch_groups: int  # this many groups down a column are neighbours
    batched_rows: int  # the rest would not fill a batch for every core
    windows: Array[int]  # the rows to simulate: first and end, first and end, ...
    next_rows: Array[int]  # for each column
    first_waiting: int  # among the groups to simulate
    most_lead: int
    groups: int
    started_groups: int
    ended_groups: int
    whole_groups: bool
    group_interval: float
    warp_interval: float
    group_latency: float
    barrier_cycles: float
    barrier_warp_cycles: float
    busy_until: float
    free_slots: Array[int]  # for each core, a stack of its unused group slots
    # Until the first place stays empty the device is full, so this much of the run shows its steady rate.
    full_time: float
    full_work: float


class Coming(Struct):
    """Scratch lists of what a core will touch next."""

    warps: Array[int]
    lines: Array[int]
    places: Array[int]


class Gpu(Struct):
    packer: Packer
    dispatcher: Dispatcher
    l1: L1
    texture: L1
    l2: L2
    clock: Clock
    core_count: int
    cores: Array[Core]
    group_slots: int  # for each core
    groups: Array[Group]
    group_warps: int
    warps: Array[Warp]  # by core, group slot and index
    queues: Array[int]  # for each core, a binary heap
    prefetches: bool
    coming: Coming
    local_latency: float
    request_cycles: float
    pipe_slack: float  # how far a warp may run ahead of its stores
    time: float  # the latest that anything ended
    work: float  # cycles of issue and of the load/store units: a measure of progress
    effort: float


@inlined
def core_warps(gpu: Gpu) -> int:
    return gpu.group_slots * gpu.group_warps


@inlined
def queue_start(gpu: Gpu, core: Core) -> int:
    return core.number * (core_warps(gpu) + 2)  # room for a missing second child at the end


@inlined
def earliest(gpu: Gpu, core: Core) -> float:
    key = gpu.queues[queue_start(gpu, core)] if core.queued_warps else NEVER
    return (key >> PLACE_BITS) / TIME_FRACTIONS


@inlined
def enqueue(gpu: Gpu, core: Core, warp_slot: int, time: float) -> None:
    gpu.warps[warp_slot].time = time
    key = int(time * TIME_FRACTIONS) << PLACE_BITS | (warp_slot - core.number * core_warps(gpu))
    queue, start, at = gpu.queues, queue_start(gpu, core), core.queued_warps
    core.queued_warps += 1
    while at and queue[start + ((at - 1) >> 1)] > key:
        queue[start + at] = queue[start + ((at - 1) >> 1)]
        at = (at - 1) >> 1
    queue[start + at] = key


@inlined
def dequeue(gpu: Gpu, core: Core) -> int:
    """The slot of the earliest warp."""
    queue, start = gpu.queues, queue_start(gpu, core)
    first = queue[start]
    core.queued_warps = count = core.queued_warps - 1
    key, at = queue[start + count], 0
    queue[start + count] = NEVER
    while 2 * at + 1 < count:
        child = 2 * at + 1
        child += queue[start + child + 1] < queue[start + child]
        if queue[start + child] >= key:
            break
        queue[start + at], at = queue[start + child], child
    queue[start + at] = key
    return core.number * core_warps(gpu) + (first & ((1 << PLACE_BITS) - 1))
