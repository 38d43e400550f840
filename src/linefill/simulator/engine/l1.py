"""A core's load/store unit: its cache, its outstanding misses and its link to the L2."""

from linefill.simulator.engine.cache import (
    LOW_HALF,
    WORD_SHIFT,
    Cache,
    Way,
    clear,
    count_parts,
    fill,
    invalidate,
    line_at,
    look_up,
    missing_sectors,
    spread,
    use,
    whole_parts,
)
from linefill.simulator.engine.footprint import note_use
from linefill.simulator.engine.l2 import L2, Unit, occupy, read, update, write
from linefill.simulator.engine.native import compiled, count_bits, inlined
from linefill.simulator.engine.program import ATOMIC, LOAD, STORE
from linefill.simulator.engine.shadow import Shadow, follows, note_access, note_eviction, note_load
from linefill.simulator.engine.structs import Array, Struct

WRITE_BACK, WRITE_THROUGH, WRITE_EVICT = range(3)
WATCHED_CORE = 0  # the one whose misses the shadows explain
LINE_LOCKS = 4096
QUEUED_STORES = 16


class Core(Struct):
    number: int
    partition: int
    now: float
    issue_until: float
    slow_until: float
    pipe_until: float  # the load/store unit, with local memory
    texture_until: float
    barrier_until: float
    read_link_until: float
    write_link_until: float
    next_miss: int
    issue_cycles: float
    slow_cycles: float
    pipe_cycles: float
    texture_cycles: float
    read_link_cycles: float
    write_link_cycles: float
    queued_warps: int
    free_warps: int
    free_groups: int
    starting_slot: int  # the group whose warps are being started, or -1
    next_start: float


class QueuedStore(Struct):
    line: int
    words: int
    leaves: float


class L1(Struct):
    """All cores' data caches, or their texture caches."""

    cache: Cache
    shadow: Shadow
    l2: L2
    outstanding: int
    miss_ends: Array[float]  # for each core, a ring of when its latest misses end
    read_cycles_per_byte: float  # on the link to the L2
    write_cycles_per_byte: float
    queued_stores: Array[QueuedStore]  # QUEUED_STORES for each core, by line
    fill_cycles: float
    store_slack: float  # how far a core's stores may run ahead of the L2
    atomics_in_l1: bool
    line_locks: Array[Unit]  # where atomics are done in the L1s, the cores take turns to own a line
    last_write: float


@inlined
def l2_piece(l1: L1, line: int, words: int, piece: int) -> tuple[int, int]:
    """The L2's line and words for part of an L1's line. There is one part unless the L2's are shorter."""
    longer_by = l1.l2.cache.line_shift - l1.cache.line_shift
    if longer_by >= 0:
        place = line & ((1 << longer_by) - 1)
        return line >> longer_by, words << (place << (l1.cache.line_shift - WORD_SHIFT))
    piece_words = 1 << (l1.l2.cache.line_shift - WORD_SHIFT)
    return (line << -longer_by) + piece, (words >> (piece * piece_words)) & ((1 << piece_words) - 1)


@inlined
def l2_pieces(l1: L1) -> int:
    return 1 << max(l1.cache.line_shift - l1.l2.cache.line_shift, 0)


@inlined
def cross_read_link(l1: L1, core: Core, step: int, words: int, time: float) -> float:
    sector = l1.l2.cache.sector
    size_bytes = count_parts(sector, words) * sector.size_bytes
    cycles = max(size_bytes * l1.read_cycles_per_byte, 1.0)
    l1.l2.traffic[step].l2_read_bytes += size_bytes
    core.read_link_cycles += cycles
    core.read_link_until = max(core.read_link_until, core.now) + cycles
    return max(time, core.read_link_until - cycles)


@inlined
def cross_write_link(l1: L1, core: Core, step: int, words: int, time: float) -> float:
    sector = l1.l2.cache.sector
    size_bytes = count_parts(sector, words) * sector.size_bytes
    mask_cycles = l1.l2.steps[step].kind == STORE and whole_parts(sector, words) != words
    cycles = size_bytes * l1.write_cycles_per_byte + mask_cycles
    l1.l2.traffic[step].l2_write_bytes += size_bytes
    core.write_link_cycles += cycles
    core.write_link_until = max(core.write_link_until, core.now) + cycles
    return max(time, core.write_link_until)


@compiled
def send(l1: L1, core: Core, step: int, kind: int, line: int, words: int, time: float) -> float:
    """Takes a line's load, store or atomic to the L2, and returns when it is done."""
    l2, done = l1.l2, time
    for piece in range(l2_pieces(l1)):
        l2_line, l2_words = l2_piece(l1, line, words, piece)
        if not l2_words:
            continue
        if kind == LOAD:
            start = cross_read_link(l1, core, step, l2_words, time)
            done = max(done, read(l2, step, core.partition, l2_line, l2_words, start))
            continue
        start = cross_write_link(l1, core, step, l2_words, time)
        if kind == STORE:
            done = max(done, write(l2, step, core.partition, l2_line, l2_words, start))
        else:
            if l2.steps[step].returns_data:
                start = cross_read_link(l1, core, step, l2_words, start)
            done = max(done, update(l2, step, core.partition, l2_line, l2_words, start))
        l1.last_write = max(l1.last_write, done)
    return done


@inlined
def send_store(l1: L1, core: Core, step: int, line: int, words: int, time: float) -> None:
    queued = l1.queued_stores[core.number * QUEUED_STORES + spread(line, QUEUED_STORES)]
    if queued.line == line and queued.leaves > time and not words & ~queued.words:
        return  # it overwrites a store that has not left yet
    taken = send(l1, core, step, STORE, line, words, time)
    queued.line, queued.words, queued.leaves = line, words, taken
    core.pipe_until = max(core.pipe_until, taken - l1.store_slack)


@compiled
def send_miss(l1: L1, core: Core, step: int, kind: int, line: int, words: int, time: float) -> float:
    slot = core.number * l1.outstanding + core.next_miss
    core.next_miss = core.next_miss + 1 if core.next_miss + 1 < l1.outstanding else 0
    if l1.miss_ends[slot] > time:  # with no room for another miss, everything behind it waits too
        time = l1.miss_ends[slot]
        core.pipe_until = max(core.pipe_until, time)
    l1.miss_ends[slot] = send(l1, core, step, kind, line, words, time)
    return l1.miss_ends[slot]


@compiled
def note_used(l1: L1, core: int, line: int, words: int) -> None:
    for piece in range(l2_pieces(l1)):
        l2_line, l2_words = l2_piece(l1, line, words, piece)
        if l2_words:
            note_use(l1.l2.footprint, l2_line, l2_words, core)


@inlined
def bring_in(l1: L1, core: Core, step: int, line: int, words: int, time: float) -> Way:
    cache = l1.cache
    place = look_up(cache, core.number, line)
    way, old_line = cache.ways[place], line_at(cache, place)
    if old_line != line:
        if way.dirty:
            send_store(l1, core, way.writer, old_line, way.dirty, time)
        if core.number == WATCHED_CORE:
            note_eviction(l1.shadow, old_line, l1.l2.steps[step].buffer)
        clear(way)
    use(cache, place, line)
    if words & ~way.used:
        way.used |= words
        note_used(l1, core.number, line, words)
    return way


@inlined
def load(l1: L1, core: Core, step: int, entry: int, time: float) -> float:
    """Returns when the data is in the work-items' registers."""
    line, words = entry >> 32, entry & LOW_HALF
    way = bring_in(l1, core, step, line, words, time)
    done, missing = time + l1.cache.latency, 0
    if words & way.arriving:
        done = max(done, way.ready)
    if words & ~way.valid:
        missing = missing_sectors(l1.cache, way, words)
        l1.l2.traffic[step].missed_sectors += count_parts(l1.cache.sector, missing)
        core.pipe_until += l1.fill_cycles
        core.pipe_cycles += l1.fill_cycles
        fill(way, missing, send_miss(l1, core, step, LOAD, line, missing, time))
        done = max(done, way.ready)
    if core.number == WATCHED_CORE and follows(l1.shadow, line):
        note_load(l1.shadow, line, words, missing, step, l1.l2.steps[step].buffer)
    return done


@compiled
def drop(l1: L1, core: Core, line: int, words: int) -> None:
    place = look_up(l1.cache, core.number, line)
    if line_at(l1.cache, place) == line:
        invalidate(l1.cache, place)
    note_used(l1, core.number, line, words)


@compiled
def store(l1: L1, core: Core, step: int, entry: int, time: float) -> None:
    line, words = entry >> 32, entry & LOW_HALF
    policy = l1.l2.steps[step].write_policy
    if policy == WRITE_EVICT:
        drop(l1, core, line, words)
    else:
        way = bring_in(l1, core, step, line, words, time)
        way.valid |= words
        if core.number == WATCHED_CORE and follows(l1.shadow, line):
            note_access(l1.shadow, line, words)
        if policy == WRITE_BACK:
            way.dirty |= words
            way.writer = step
            return
    send_store(l1, core, step, line, words, time)


@compiled
def atomic(l1: L1, core: Core, step: int, entry: int, time: float) -> float:
    line, words = entry >> 32, entry & LOW_HALF
    if not l1.atomics_in_l1:
        drop(l1, core, line, words)
        return send_miss(l1, core, step, ATOMIC, line, words, time)
    done = load(l1, core, step, entry, time)
    store(l1, core, step, entry, time)
    cycles = count_bits(words) * l1.l2.atomic_cycles
    l1.l2.traffic[step].atomic_cycles += cycles
    return max(done, occupy(l1.l2.clock, l1.line_locks[spread(line, LINE_LOCKS)], cycles, time))
