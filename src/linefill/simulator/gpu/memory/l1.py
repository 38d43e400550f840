"""A core's cache: loads, stores and atomics, a line at a time.

An `entry` is a line's number in the high half, and its words in the low half.
"""

from linefill.simulator.gpu.cache.hashes import spread
from linefill.simulator.gpu.cache.lines import NOWHERE, Cache, Way, fill, missing_sectors, replace_line
from linefill.simulator.gpu.cache.replacement import invalidate, touch, victim
from linefill.simulator.gpu.cache.sectors import LOW_HALF, count_parts, whole_parts
from linefill.simulator.gpu.cache.sets import find, first_place, place_of
from linefill.simulator.gpu.cache.shadow import Shadow, follows, note_eviction, note_load, note_store
from linefill.simulator.gpu.clock import Clock, Unit, occupy
from linefill.simulator.gpu.core import WATCHED_CORE, Core
from linefill.simulator.gpu.memory.l2 import prefetch_line
from linefill.simulator.gpu.memory.ledger import Ledger
from linefill.simulator.gpu.memory.link import Link, Mshr, next_mshr, note_used, send_miss, send_store
from linefill.simulator.gpu.program import ATOMIC, LOAD, WRITE_BACK, WRITE_EVICT
from linefill.toolchain.numba.intrinsics import count_bits, seldom
from linefill.toolchain.numba.marks import compiled, inlined
from linefill.toolchain.numba.structs import Array, Struct

HINTS = 1024
LINE_LOCKS = 4096


class L1(Struct):
    """All cores' data caches, or their texture caches."""

    cache: Cache
    shadow: Shadow
    link: Link
    clock: Clock
    ledger: Ledger
    hints: Array[int]  # HINTS for each core, by a hash of the line: the line plus one, above its place
    allocates_on_arrival: bool
    replays: bool
    fill_cycles: float
    reissue_cycles: float
    atomics_in_l1: bool
    atomic_cycles: float
    line_locks: Array[Unit]  # where atomics are done in the L1s, the cores take turns to own a line


@inlined
def hint_of(core: Core, line: int) -> int:
    """Hints only speed the host up: they find a line without working out its set, or searching it."""
    return core.number * HINTS + spread(line, HINTS)


@inlined
def place_by_hint(l1: L1, core: Core, line: int) -> int:
    hint = l1.hints[hint_of(core, line)]
    place = hint & LOW_HALF
    if seldom(hint >> 32 != line + 1):
        place = place_of(l1.cache, core.number, line)
        l1.hints[hint_of(core, line)] = (line + 1) << 32 | place
    return place


@inlined
def report_uses(l1: L1, core: int, place: int) -> None:
    """The footprint learns which words of a line were used when the line leaves, or the run ends."""
    used = l1.cache.ways[place].used
    if used:
        note_used(l1.link, core, l1.cache.tags[place], used)


@inlined
def make_room(l1: L1, core: Core, step: int, first: int, line: int, time: float) -> int:
    """Gives the line a victim's way in the set that starts at `first`, and returns its place."""
    cache = l1.cache
    place = victim(cache, first)
    way, old_line = cache.ways[place], cache.tags[place]
    if way.dirty:
        send_store(l1.link, core, way.writer, old_line, way.dirty, time)
    if seldom(core.number == WATCHED_CORE):
        note_eviction(l1.shadow, old_line, l1.ledger.steps[step].buffer)
    report_uses(l1, core.number, place)
    replace_line(cache, place, line)
    l1.hints[hint_of(core, old_line)] = 0
    l1.hints[hint_of(core, line)] = (line + 1) << 32 | place
    return place


@inlined
def use(cache: Cache, place: int, words: int) -> Way:
    touch(cache, place)
    cache.ways[place].used |= words
    return cache.ways[place]


@inlined
def bring_in(l1: L1, core: Core, step: int, line: int, words: int, time: float) -> Way:
    hint = l1.hints[hint_of(core, line)]
    if hint >> 32 == line + 1:
        return use(l1.cache, hint & LOW_HALF, words)
    first = first_place(l1.cache, core.number, line)
    place = find(l1.cache, first, line)
    return use(l1.cache, make_room(l1, core, step, first, line, time) if place == NOWHERE else place, words)


@compiled
def fetch(l1: L1, core: Core, step: int, line: int, missing: int, time: float) -> float:
    l1.ledger.traffic[step].missed_sectors += count_parts(l1.cache.sector, missing)
    core.pipe_until += l1.fill_cycles
    core.pipe_cycles += l1.fill_cycles
    return send_miss(l1.link, core, step, LOAD, line, missing, time)


@inlined
def load_allocating_on_miss(
    l1: L1, core: Core, step: int, line: int, words: int, time: float
) -> tuple[float, int]:
    """Returns when the data is there, and which sectors were not."""
    way = bring_in(l1, core, step, line, words, time)
    done, missing = way.ready if words & way.arriving else time, 0
    if words & ~way.valid:
        missing = missing_sectors(l1.cache, way, words)
        fill(way, missing, fetch(l1, core, step, line, missing, time))
        done = max(done, way.ready)
    return done, missing


@compiled
def admit(l1: L1, core: Core, mshr: Mshr) -> None:
    """Moves an answered miss into the cache."""
    if mshr.words:
        bring_in(l1, core, mshr.step, mshr.line, 0, mshr.end).valid |= mshr.words
        mshr.words = 0


@compiled
def load_allocating_on_arrival(
    l1: L1, core: Core, step: int, line: int, words: int, time: float
) -> tuple[float, int]:
    """The same, but the line that a miss replaces stays usable until the new one has come."""
    done, coming = time, 0
    for slot in range(core.number * l1.link.core_mshrs, (core.number + 1) * l1.link.core_mshrs):
        mshr = l1.link.mshrs[slot]
        if mshr.words and mshr.end <= time:
            admit(l1, core, mshr)
        elif mshr.line == line and mshr.words & words:
            done, coming = max(done, mshr.end), coming | mshr.words
    place = place_of(l1.cache, core.number, line)
    if place != NOWHERE:
        coming |= use(l1.cache, place, words).valid
    else:
        note_used(l1.link, core.number, line, words)
    missing = whole_parts(l1.cache.sector, words & ~coming)
    if missing:
        mshr = next_mshr(l1.link, core)
        admit(l1, core, mshr)
        done = max(done, fetch(l1, core, step, line, missing, time))
        mshr.line, mshr.words, mshr.step = line, missing, step
    return done, missing


@compiled
def room_for_misses(l1: L1, core: Core, entries: Array[int], first: int, count: int) -> float:
    """When an MSHR is free for a load with these lines, or 0 if none of them misses."""
    for index in range(first, first + count):
        if place_by_hint(l1, core, entries[index] >> 32) == NOWHERE:
            return next_mshr(l1.link, core).end
    return 0.0


@compiled
def load_in_full(l1: L1, core: Core, step: int, line: int, words: int, time: float) -> float:
    prefetch_line(l1.link.l2, core.partition, line << l1.cache.line_shift >> l1.link.l2.cache.line_shift)
    if seldom(l1.allocates_on_arrival):
        done, missing = load_allocating_on_arrival(l1, core, step, line, words, time)
    else:
        done, missing = load_allocating_on_miss(l1, core, step, line, words, time)
    if seldom(core.number == WATCHED_CORE) and follows(l1.shadow, line):
        note_load(l1.shadow, line, words, missing, step, l1.ledger.steps[step].buffer)
    return done


@inlined
def load(l1: L1, core: Core, step: int, entry: int, time: float) -> float:
    """Returns when the data is in the L1. That leaves out the latency of a hit, which the caller adds."""
    line, words, cache = entry >> 32, entry & LOW_HALF, l1.cache
    place = place_by_hint(l1, core, line)
    if seldom(place == NOWHERE or words & ~cache.ways[place].valid != 0 or core.loads_in_full):
        done = load_in_full(l1, core, step, line, words, time)
    else:
        way = use(cache, place, words)
        done = way.ready * (words & way.arriving != 0)  # a branch here would often be mispredicted
    if l1.reissue_cycles and done > time + cache.latency:
        core.pipe_until += l1.reissue_cycles
        core.pipe_cycles += l1.reissue_cycles
        l1.ledger.traffic[step].reissue_cycles += l1.reissue_cycles
    return done


@compiled
def drop(l1: L1, core: Core, line: int, words: int) -> None:
    place = place_of(l1.cache, core.number, line)
    if place != NOWHERE:
        report_uses(l1, core.number, place)
        l1.hints[hint_of(core, line)] = 0
        invalidate(l1.cache, place)
    note_used(l1.link, core.number, line, words)


@compiled
def load_past(l1: L1, core: Core, step: int, entry: int, time: float) -> float:
    """A load that bypasses the L1, and drops any copy there."""
    line, words = entry >> 32, entry & LOW_HALF
    drop(l1, core, line, words)
    return fetch(l1, core, step, line, whole_parts(l1.cache.sector, words), time)


@compiled
def store(l1: L1, core: Core, step: int, entry: int, time: float) -> None:
    line, words = entry >> 32, entry & LOW_HALF
    policy = l1.ledger.steps[step].write_policy
    if policy == WRITE_EVICT:
        drop(l1, core, line, words)
    else:
        way = bring_in(l1, core, step, line, words, time)
        way.valid |= words
        if core.number == WATCHED_CORE and follows(l1.shadow, line):
            note_store(l1.shadow, line, words)
        if policy == WRITE_BACK:
            way.dirty |= words
            way.writer = step
            return
    send_store(l1.link, core, step, line, words, time)


@compiled
def atomic(l1: L1, core: Core, step: int, entry: int, time: float) -> float:
    """Returns when the old values are back."""
    line, words = entry >> 32, entry & LOW_HALF
    if not l1.atomics_in_l1:
        drop(l1, core, line, words)
        return send_miss(l1.link, core, step, ATOMIC, line, words, time)
    done = max(load(l1, core, step, entry, time), time + l1.cache.latency)
    store(l1, core, step, entry, time)
    cycles = count_bits(words) * l1.atomic_cycles
    l1.ledger.traffic[step].atomic_cycles += cycles
    return max(done, occupy(l1.clock, l1.line_locks[spread(line, LINE_LOCKS)], cycles, time))


@compiled
def flush(l1: L1, core: Core, time: float) -> None:
    """Sends the core's dirty lines to the L2."""
    places = l1.cache.sets * l1.cache.associativity
    for place in range(core.number * places, (core.number + 1) * places):
        way = l1.cache.ways[place]
        if way.dirty:
            send_store(l1.link, core, way.writer, l1.cache.tags[place], way.dirty, time)
            way.dirty = 0
