"""Warms the host's caches for the requests that a core is about to make. It changes no result.

A large GPU's tags outgrow the host's caches, and one look-up after another would wait for each in turn.
"""

from linefill.simulator.gpu.cache.indexing import set_of
from linefill.simulator.gpu.cache.lines import NOWHERE, Cache
from linefill.simulator.gpu.cache.replacement import least_recently_used
from linefill.simulator.gpu.cache.sets import find, first_place
from linefill.simulator.gpu.core import Core
from linefill.simulator.gpu.memory.l1 import HINTS, L1, hint_of
from linefill.simulator.gpu.memory.l2 import L2, home_of
from linefill.simulator.gpu.operations import STEP_MASK, lines_of
from linefill.simulator.gpu.program import CACHED, LOAD, RUNNING
from linefill.simulator.host.work_queue import NO_TASK
from linefill.simulator.timing.chip import (
    PLACE_BITS,
    PLACE_MASK,
    TIME_FRACTIONS,
    Coming,
    Gpu,
    Warp,
    core_warps,
    queue_start,
)
from linefill.simulator.timing.dispatch import next_batch
from linefill.toolchain.numba.intrinsics import prefetch, prefetch_hint, seldom
from linefill.toolchain.numba.marks import compiled, inlined
from linefill.toolchain.numba.structs import HOST_LINE_WORDS, Array

MOST_LINES, WIDE_LINES = 1024, 8
HOST_LINE_TAGS, HOST_LINE_WAYS = 16, 2  # in 64 bytes
WORDS_AHEAD, READY_AHEAD = 40, 3
LONG_QUANTA = 4
MISSES_OFTEN = 0.3  # sectors for each line


@inlined
def prefetch_batch(gpu: Gpu, warp: Warp) -> None:
    """The warp's next batch, which the second thread may have written."""
    if NO_TASK < warp.task <= gpu.producer.known_done:
        batch = gpu.batches[warp.next_batch]
        for at in range(batch.start, batch.end, HOST_LINE_WORDS):
            prefetch_hint(gpu.operations, at)


@inlined
def coming_operations(gpu: Gpu, warp: Warp) -> tuple[int, int]:
    if warp.next < warp.end or warp.status != RUNNING:
        return warp.next, warp.end
    batch = next_batch(gpu, warp)
    return batch.start, batch.end


@inlined
def reaches_l2(gpu: Gpu, index: int) -> bool:
    """Whether a step's lines often do."""
    step, traffic = gpu.ledger.steps[index], gpu.ledger.traffic[index]
    misses_often = traffic.missed_sectors >= MISSES_OFTEN * traffic.timed_lines
    return step.route == CACHED and (step.kind != LOAD or misses_often)


@inlined
def list_lines(gpu: Gpu, core: Core, index: int, first: int, count: int, listed: int) -> int:
    """Adds those of a request's lines that seem to be bound for the L2."""
    l1, is_load = gpu.l1, gpu.ledger.steps[index].kind == LOAD
    for at in range(first, first + count):
        line = gpu.operations[at] >> 32
        gpu.coming.lines[listed] = line
        listed += not is_load or l1.hints[hint_of(core, line)] >> 32 != line + 1
    return listed


@inlined
def list_turn(gpu: Gpu, core: Core, warp: Warp, listed: int) -> int:
    """Adds the lines of the narrow requests in the warp's next turn."""
    (at, end), turns = coming_operations(gpu, warp), 0
    while at < end and listed + WIDE_LINES <= MOST_LINES:
        index = gpu.operations[at] & STEP_MASK
        step = gpu.ledger.steps[index]
        count = lines_of(gpu.operations[at], step)
        turns += step.takes_turn and not step.unrolled
        if turns > 1 or count >= WIDE_LINES:
            break
        if count and reaches_l2(gpu, index):
            listed = list_lines(gpu, core, index, at + 1, count, listed)
        at += 1 + count
    return listed


@inlined
def prefetch_sets(cache: Cache, places: Array[int], count: int) -> None:
    for way in range(0, cache.associativity, HOST_LINE_TAGS):
        for index in range(count):
            prefetch(cache.tags, places[index] + way)
            prefetch(cache.stamps, places[index] + way)


@inlined
def way_for(cache: Cache, first: int, line: int) -> int:
    """The place of the way that holds the line, or else of the way that it would replace."""
    place = find(cache, first, line)
    return least_recently_used(cache, first) if place == NOWHERE else place


@inlined
def prefetch_l2(l2: L2, coming: Coming, partition: int, lines: int) -> None:
    cache, count = l2.cache, 0
    for index in range(lines):
        line = coming.lines[index]
        home, own_set = home_of(l2, line), set_of(cache, line)
        coming.places[count] = (partition * cache.sets + own_set) * cache.associativity
        coming.places[count + 1] = (home * cache.sets + own_set) * cache.associativity
        coming.sought[count] = coming.sought[count + 1] = line
        count += 1 + (home != partition)
        prefetch_hint(l2.ledger.footprint.lines, line)
    prefetch_sets(cache, coming.places, count)
    for index in range(count):
        prefetch_hint(cache.ways, way_for(cache, coming.places[index], coming.sought[index]))


@compiled
def prefetch_listed(gpu: Gpu, core: Core, listed: int) -> None:
    cache, coming = gpu.l1.cache, gpu.coming
    for index in range(listed):
        coming.places[index] = first_place(cache, core.number, coming.lines[index])
    prefetch_sets(cache, coming.places, listed)
    for index in range(listed):
        prefetch_hint(cache.ways, way_for(cache, coming.places[index], coming.lines[index]))
        coming.lines[index] = coming.lines[index] << cache.line_shift >> gpu.l2.cache.line_shift
    prefetch_l2(gpu.l2, coming, core.partition, listed)


@inlined
def prefetch_request(gpu: Gpu, core: Core, index: int, first: int, count: int) -> None:
    """A wide request has lines enough of its own to wait for together."""
    if seldom(count >= WIDE_LINES) and gpu.prefetches and reaches_l2(gpu, index):
        prefetch_listed(gpu, core, list_lines(gpu, core, index, first, count, 0))


@inlined
def prefetch_l1(l1: L1, core: Core) -> None:
    """A long quantum visits most of the cache, and reading it in order is many times quicker."""
    cache, places = l1.cache, l1.cache.sets * l1.cache.associativity
    for place in range(core.number * HINTS, (core.number + 1) * HINTS, HOST_LINE_WORDS):
        prefetch(l1.hints, place)
    for place in range(core.number * places, (core.number + 1) * places, HOST_LINE_WAYS):
        prefetch(cache.ways, place)
    for place in range(core.number * places, (core.number + 1) * places, HOST_LINE_TAGS):
        prefetch(cache.tags, place)
        prefetch(cache.stamps, place)


@compiled
def prefetch_quantum(gpu: Gpu, core: Core, end: float) -> None:
    """The loops that read are short, so that the host has many reads under way."""
    if gpu.clock.quantum >= LONG_QUANTA * gpu.clock.shortest:
        prefetch_l1(gpu.l1, core)
        return
    start, first_warp, coming = queue_start(gpu, core), core.number * core_warps(gpu), gpu.coming
    end_key, due = int(end * TIME_FRACTIONS) << PLACE_BITS, 0
    for place in range(start, start + core.queued_warps):
        coming.warps[due] = first_warp + (gpu.queues[place] & PLACE_MASK)
        due += gpu.queues[place] < end_key
    for place in range(start, start + min(core.ready_warps, READY_AHEAD)):
        coming.warps[due] = first_warp + (gpu.ready[place] & PLACE_MASK)
        due += 1
    for index in range(due):
        first, last = coming_operations(gpu, gpu.warps[coming.warps[index]])
        for at in range(first, min(last, first + WORDS_AHEAD), HOST_LINE_WORDS):
            prefetch(gpu.operations, at)
    listed = 0
    for index in range(due):
        listed = list_turn(gpu, core, gpu.warps[coming.warps[index]], listed)
    prefetch_listed(gpu, core, listed)
