"""The whole simulated device, and each core's queue of warps in order of time."""

from linefill.simulator.gpu.clock import Clock
from linefill.simulator.gpu.core import Core
from linefill.simulator.gpu.memory.dram import Dram
from linefill.simulator.gpu.memory.l1 import L1
from linefill.simulator.gpu.memory.l2 import L2
from linefill.simulator.gpu.memory.ledger import Ledger
from linefill.simulator.gpu.memory.tables import Tables
from linefill.simulator.gpu.operations import Batch
from linefill.simulator.gpu.texture_queue import TextureQueue
from linefill.simulator.host.packer import Packer
from linefill.simulator.host.work_queue import Producer
from linefill.simulator.timing.heap import SPARE_PLACES, pop, push
from linefill.toolchain.numba.marks import inlined
from linefill.toolchain.numba.structs import I32, U8, Array, Struct

# A queued warp is one number: its time in fractions of a cycle, then its place on the core.
PLACE_BITS, TIME_FRACTIONS = 16, 4
PLACE_MASK = (1 << PLACE_BITS) - 1


class Warp(Struct):
    time: float  # when it can go on
    cache_loads_done: float
    local_loads_done: float
    next: int  # in `Gpu.operations`
    end: int
    task: int  # that packs its next batch
    group_slot: I32
    iterations_left: I32  # of an unrolled loop, until the one that waits for its loads
    next_batch: I32  # it has two: one is packed while the other is timed
    status: U8  # once its operations are through


class Group(Struct):
    number: int
    started: int  # how many started before it
    running_warps: int
    started_warps: int
    waiting_warps: int  # at a barrier
    executing_warps: int  # those that the executor has yet to take to the next barrier, or to their end
    barrier_time: float
    end_time: float


class Dispatcher(Struct):
    """Hands out the groups, which stand in rows with a column for each core."""

    row_groups: int  # on the whole device
    batch_groups: int  # this many groups down a column are neighbours
    batched_rows: int  # the rest would not fill a batch for every core
    windows: Array[int]  # the rows to simulate: first and end, first and end, ...
    next_rows: Array[int]  # for each column
    first_waiting: int  # among the groups to simulate
    most_lead: int  # how many groups a core may be ahead of that one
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
    # When a place first stayed empty. Until then the device was full, and worked at its steady rate.
    full_time: float
    full_work: float


class Coming(Struct):
    """Lists of what a core will touch next, for prefetch.py."""

    warps: Array[int]
    lines: Array[int]
    places: Array[int]
    sought: Array[int]  # the line, for each of the L2's places


class Gpu(Struct):
    packer: Packer  # the timing loop never reads it, since the second thread may be writing
    producer: Producer
    batches: Array[Batch]
    operations: Array[int]
    dispatcher: Dispatcher
    l1: L1
    tables: Tables
    texture: L1  # or the same as `l1`
    textures_use_l1: bool  # false too if the kernel reads no image
    texture_queue: TextureQueue
    l2: L2
    dram: Dram
    ledger: Ledger
    clock: Clock
    core_count: int
    cores: Array[Core]
    group_slots: int  # for each core
    groups: Array[Group]
    group_warps: int
    warps: Array[Warp]  # by core, group slot and index
    queues: Array[int]  # for each core, a heap of warps by time
    ready: Array[int]  # and one by age, of those that are due but find the core busy
    backlog: int  # how many queued requests, or cycles of arithmetic, make it busy; 0: it never is
    request_ends: Array[float]  # for each core, a ring of when its latest requests are through
    executes_ahead: bool  # see Pacing
    prefetches: bool
    coming: Coming
    local_latency: float
    request_cycles: float
    conflict_latency: float  # for each cycle of a load beyond its first
    pipe_slack: float  # how far a warp may run ahead of its stores
    time: float  # the latest that anything ended
    work: float  # cycles of issue and of the load/store units: a measure of progress
    effort: float  # of timing, against the sampling budget
    packing_effort: float  # of the batches that were taken
    ran_away: bool


@inlined
def core_warps(gpu: Gpu) -> int:
    return gpu.group_slots * gpu.group_warps


@inlined
def queue_start(gpu: Gpu, core: Core) -> int:
    return core.number * (core_warps(gpu) + SPARE_PLACES)


@inlined
def next_due(gpu: Gpu, core: Core) -> float:
    return (gpu.queues[queue_start(gpu, core)] >> PLACE_BITS) / TIME_FRACTIONS


@inlined
def room_time(gpu: Gpu, core: Core) -> float:
    """When the core's backlog of requests and arithmetic lets another warp issue."""
    if not gpu.backlog:
        return core.now
    oldest_request = gpu.request_ends[core.number * gpu.backlog + core.next_request]
    return max(oldest_request, core.issue_until - gpu.backlog, core.now)


@inlined
def note_request(gpu: Gpu, core: Core) -> None:
    if gpu.backlog:
        gpu.request_ends[core.number * gpu.backlog + core.next_request] = core.pipe_until
        core.next_request = core.next_request + 1 if core.next_request + 1 < gpu.backlog else 0


@inlined
def earliest(gpu: Gpu, core: Core) -> float:
    return room_time(gpu, core) if core.ready_warps else next_due(gpu, core)


@inlined
def enqueue(gpu: Gpu, core: Core, warp_slot: int, time: float) -> None:
    gpu.warps[warp_slot].time = time
    key = int(time * TIME_FRACTIONS) << PLACE_BITS | (warp_slot - core.number * core_warps(gpu))
    push(gpu.queues, queue_start(gpu, core), core.queued_warps, key)
    core.queued_warps += 1


@inlined
def dequeue(gpu: Gpu, core: Core) -> int:
    """The slot of the warp whose turn it is: the earliest or, while the core is busy, the oldest group's."""
    start, first_slot, room = queue_start(gpu, core), core.number * core_warps(gpu), room_time(gpu, core)
    is_busy = room > core.now or core.ready_warps > 0
    while is_busy and next_due(gpu, core) <= room:
        place = pop(gpu.queues, start, core.queued_warps) & PLACE_MASK
        age = gpu.groups[gpu.warps[first_slot + place].group_slot].started
        push(
            gpu.ready,
            start,
            core.ready_warps,
            (age << PLACE_BITS | core.tickets & PLACE_MASK) << PLACE_BITS | place,
        )
        core.tickets += 1  # the warps of one group take turns
        core.queued_warps -= 1
        core.ready_warps += 1
    if not core.ready_warps:
        core.queued_warps -= 1
        return first_slot + (pop(gpu.queues, start, core.queued_warps + 1) & PLACE_MASK)
    core.ready_warps -= 1
    slot = first_slot + (pop(gpu.ready, start, core.ready_warps + 1) & PLACE_MASK)
    gpu.warps[slot].time = max(gpu.warps[slot].time, room)
    return slot
