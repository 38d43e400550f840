"""A core's cache: loads, stores and atomics, a line at a time."""

from linefill.simulator.engine.cache import (
    LOW_HALF,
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
from linefill.simulator.engine.core import L1, LINE_LOCKS, WATCHED_CORE, WRITE_BACK, WRITE_EVICT, Core, Miss
from linefill.simulator.engine.l2 import occupy
from linefill.simulator.engine.link import next_miss, note_used, send_miss, send_store
from linefill.simulator.engine.native import compiled, count_bits, inlined
from linefill.simulator.engine.program import ATOMIC, LOAD
from linefill.simulator.engine.shadow import follows, note_access, note_eviction, note_load
from linefill.simulator.engine.structs import Array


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
def fetch(l1: L1, core: Core, step: int, line: int, missing: int, time: float) -> float:
    l1.l2.traffic[step].missed_sectors += count_parts(l1.cache.sector, missing)
    core.pipe_until += l1.fill_cycles
    core.pipe_cycles += l1.fill_cycles
    return send_miss(l1, core, step, LOAD, line, missing, time)


@inlined
def load_now(l1: L1, core: Core, step: int, line: int, words: int, time: float) -> tuple[float, int]:
    """A miss takes its way at once. Returns when the data is there, and which sectors were not."""
    way = bring_in(l1, core, step, line, words, time)
    done, missing = way.ready if words & way.arriving else time, 0
    if words & ~way.valid:
        missing = missing_sectors(l1.cache, way, words)
        fill(way, missing, fetch(l1, core, step, line, missing, time))
        done = max(done, way.ready)
    return done, missing


@compiled
def admit(l1: L1, core: Core, miss: Miss) -> None:
    if miss.words:
        bring_in(l1, core, miss.step, miss.line, 0, miss.end).valid |= miss.words
        miss.words = 0


@compiled
def load_on_arrival(l1: L1, core: Core, step: int, line: int, words: int, time: float) -> tuple[float, int]:
    """The same, where the line that a miss replaces stays usable until the new one has come."""
    done, coming = time, 0
    for slot in range(core.number * l1.outstanding, (core.number + 1) * l1.outstanding):
        miss = l1.misses[slot]
        if miss.words and miss.end <= time:
            admit(l1, core, miss)
        elif miss.line == line and miss.words & words:
            done, coming = max(done, miss.end), coming | miss.words
    place = look_up(l1.cache, core.number, line)
    if line_at(l1.cache, place) == line:
        coming |= bring_in(l1, core, step, line, words, time).valid
    else:
        note_used(l1, core.number, line, words)
    missing = whole_parts(l1.cache.sector, words & ~coming)
    if missing:
        miss = next_miss(l1, core)
        admit(l1, core, miss)
        done = max(done, fetch(l1, core, step, line, missing, time))
        miss.line, miss.words, miss.step = line, missing, step
    return done, missing


@compiled
def room_for_misses(l1: L1, core: Core, entries: Array[int], first: int, count: int) -> float:
    """When the core can take the first miss among a load's lines."""
    for index in range(first, first + count):
        line = entries[index] >> 32
        if line_at(l1.cache, look_up(l1.cache, core.number, line)) != line:
            return next_miss(l1, core).end
    return 0.0


@inlined
def load(l1: L1, core: Core, step: int, entry: int, time: float) -> float:
    """Returns when the data is in the work-items' registers."""
    line, words = entry >> 32, entry & LOW_HALF
    if l1.allocates_on_arrival:
        done, missing = load_on_arrival(l1, core, step, line, words, time)
    else:
        done, missing = load_now(l1, core, step, line, words, time)
    if core.number == WATCHED_CORE and follows(l1.shadow, line):
        note_load(l1.shadow, line, words, missing, step, l1.l2.steps[step].buffer)
    if done > time + l1.cache.latency:
        core.pipe_until += l1.reissue_cycles
        core.pipe_cycles += l1.reissue_cycles
        l1.l2.traffic[step].reissue_cycles += l1.reissue_cycles
    return max(done, time + l1.cache.latency)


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
