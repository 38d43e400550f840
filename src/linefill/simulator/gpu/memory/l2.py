"""The shared cache, and reads from it.

It has one or more partitions, each of several slices. A line has its home in one partition. A core reads
through its own, which keeps a copy of a line whose home is elsewhere.
"""

from linefill.simulator.gpu.cache.hashes import scramble, spread
from linefill.simulator.gpu.cache.lines import NOWHERE, Cache, Way, fill, missing_sectors, replace_line
from linefill.simulator.gpu.cache.replacement import touch, victim
from linefill.simulator.gpu.cache.sectors import Granule, count_parts, whole_parts
from linefill.simulator.gpu.cache.sets import find, first_place, prefetch_set
from linefill.simulator.gpu.cache.shadow import Shadow, follows, note_eviction, note_load
from linefill.simulator.gpu.clock import Clock, Unit, occupy
from linefill.simulator.gpu.memory.dram import Dram, latest_arrival, read_line, write_line
from linefill.simulator.gpu.memory.footprint import extent_of
from linefill.simulator.gpu.memory.ledger import Ledger, writers_traffic
from linefill.toolchain.numba.intrinsics import seldom
from linefill.toolchain.numba.marks import compiled, inlined
from linefill.toolchain.numba.structs import Array, Struct

LOOK_UP_EFFORT, DRAM_EFFORT = 140, 110  # against the sampling budget: about the host's nanoseconds


class Ring(Struct):
    """The last `size` lines that were entered."""

    size: int
    lines: Array[int]  # each plus one
    next: int


class L2(Struct):
    cache: Cache  # one copy for each partition
    shadow: Shadow
    dram: Dram
    clock: Clock
    ledger: Ledger
    fill_unit: Granule  # the least that the level below supplies
    partitions: int
    interleave_shift: int  # this many low bits of a line's number play no part in its slice and partition
    far_latency: float
    relay_cost: float  # of `line_cycles`: to pass an atomic on to its home
    bridge: Unit  # between the partitions
    bridge_sector_cycles: float
    sampling_factor: float  # how many cores each simulated one stands for
    partition_slices: int
    slices: Array[Unit]
    write_ports: Array[Unit]  # one for each slice
    line_cycles: float  # the least that a request takes of a slice
    write_cost: float
    partial_write_cost: float
    merged_share: float  # of its cycles, what a read takes if the line was read in the same quantum
    partition_atomic_units: int
    atomic_units: Array[Unit]  # one for each of the device's slices
    atomic_cycles: float
    atomic_taken: float  # when its unit took the last one that was sent
    partly_written: Ring  # lines with a partly written sector; no room if DRAM takes masked writes
    written: Ring  # the dirty lines; no room if their number has no limit
    written_back_bytes: float
    effort: float
    outgrows_host: bool  # whether its state is larger than the host's caches


@inlined
def home_of(l2: L2, line: int) -> int:
    return ((scramble(line >> l2.interleave_shift) >> 16) * l2.partitions) >> 16


@inlined
def prefetch_line(l2: L2, partition: int, line: int) -> None:
    """Asks the host for the sets that a read will search, so that it waits for them all at once."""
    if l2.outgrows_host:
        prefetch_set(l2.cache, partition, line)
        prefetch_set(l2.cache, home_of(l2, line), line)


@inlined
def slice_of(l2: L2, partition: int, line: int) -> int:
    return partition * l2.partition_slices + spread(line >> l2.interleave_shift, l2.partition_slices)


@inlined
def data_cycles(l2: L2, words: int) -> float:
    return count_parts(l2.cache.sector, words) * l2.cache.sector.size_bytes * l2.cache.cycles_per_byte


@inlined
def cross_bridge(l2: L2, words: int, weight: float, time: float) -> float:
    cycles = count_parts(l2.cache.sector, words) * l2.bridge_sector_cycles * weight
    return occupy(l2.clock, l2.bridge, cycles, time)


@inlined
def partial_sectors(cache: Cache, way: Way) -> int:
    """Dirty sectors of which some words are neither written nor fetched."""
    return missing_sectors(cache, way, whole_parts(cache.sector, way.dirty))


@compiled
def write_back(l2: L2, way: Way, line: int, time: float) -> float:
    """Cleans the line, which stays cached. Returns when the level below has taken it."""
    ledger, sector, dirty = l2.ledger, l2.cache.sector, way.dirty
    traffic, weight = writers_traffic(ledger, way.writer), extent_of(ledger.footprint, line).weight
    partial = partial_sectors(l2.cache, way) if l2.partly_written.size else 0
    way.valid |= partial
    way.dirty = 0
    l2.written_back_bytes += count_parts(sector, dirty) * sector.size_bytes * weight
    l2.effort += DRAM_EFFORT
    return write_line(l2.dram, traffic, line, dirty, partial, way.opens_page != 0, weight, time)


@inlined
def bring_in(l2: L2, step: int, partition: int, line: int, time: float) -> tuple[Way, float]:
    """The line's way, emptied if it held another, and when it is free."""
    cache = l2.cache
    l2.effort += LOOK_UP_EFFORT
    first = first_place(cache, partition, line)
    place = find(cache, first, line)
    if place == NOWHERE:
        place = victim(cache, first)
        if cache.ways[place].dirty:
            time = write_back(l2, cache.ways[place], cache.tags[place], time)
        note_eviction(l2.shadow, cache.tags[place], l2.ledger.steps[step].buffer)
        replace_line(cache, place, line)
    touch(cache, place)
    return cache.ways[place], time


@inlined
def read_slice(l2: L2, step: int, partition: int, line: int, words: int, time: float) -> tuple[Way, float]:
    """The line's way in that partition, and when the slice has served the read."""
    way, time = bring_in(l2, step, partition, line, time)
    cycles, quantum = max(l2.line_cycles, data_cycles(l2, words)), int(time / l2.clock.shortest) & 0xFFFF
    if way.read_in == quantum and not words & ~way.valid:
        cycles *= l2.merged_share
    way.read_in = quantum
    l2.ledger.traffic[step].l2_cycles += cycles
    return way, occupy(l2.clock, l2.slices[slice_of(l2, partition, line)], cycles, time)


@compiled
def fetch(l2: L2, step: int, way: Way, line: int, missing: int, time: float) -> float:
    """Fills the missing sectors from the level below, and returns when they arrive."""
    footprint, traffic, sector = l2.ledger.footprint, l2.ledger.traffic[step], l2.cache.sector
    words = missing_sectors(l2.cache, way, whole_parts(l2.fill_unit, missing))
    history, extent = footprint.lines[line], extent_of(footprint, line)
    fresh, weight = missing & ~history.fetched, extent.weight
    history.fetched |= words
    if fresh == missing and extent.fresh_bytes >= extent.quota_bytes:  # groups outside the sample fetched it
        way.valid |= words
        return time
    size_bytes = count_parts(l2.fill_unit, words) * l2.fill_unit.size_bytes * weight
    extent.fresh_bytes += size_bytes if fresh else 0.0
    traffic.l2_missed_sectors += count_parts(sector, missing) * weight
    traffic.l2_fresh_sectors += count_parts(sector, fresh) * weight
    l2.effort += DRAM_EFFORT
    fill(way, words, read_line(l2.dram, traffic, line, words, weight, time))
    return way.ready


@inlined
def arrival_of(l2: L2, way: Way, line: int, words: int, time: float) -> float:
    """When words that may be on their way are there.

    The core that asked for them may be ahead in simulated time, so this is no later than a new fetch.
    """
    if not words & way.arriving:
        return time
    return min(way.ready, latest_arrival(l2.dram, line, time))


@inlined
def read_home(l2: L2, step: int, home: int, line: int, words: int, time: float) -> tuple[float, int]:
    """When the words are there, and which sectors were not."""
    way, time = read_slice(l2, step, home, line, words, time)
    missing = missing_sectors(l2.cache, way, words)
    arrival = arrival_of(l2, way, line, words, time)
    if missing:
        time = fetch(l2, step, way, line, missing, time)
    return max(time, arrival), missing


@inlined
def read(l2: L2, step: int, partition: int, line: int, words: int, time: float) -> float:
    """Returns when the data is back at the core."""
    home, missed = home_of(l2, line), 0
    if home == partition:
        time, missed = read_home(l2, step, home, line, words, time)
    else:
        copy, time = read_slice(l2, step, partition, line, words, time)
        missing = whole_parts(l2.fill_unit, missing_sectors(l2.cache, copy, words))
        arrival = arrival_of(l2, copy, line, words, time + l2.far_latency) if words & copy.arriving else time
        if missing:
            time = cross_bridge(l2, missing, extent_of(l2.ledger.footprint, line).weight, time)
            time, missed = read_home(l2, step, home, line, missing, time + l2.far_latency)
            fill(copy, missing, time)
        time = max(time, arrival)
    if seldom(follows(l2.shadow, line)):
        asked = whole_parts(l2.cache.sector, words)
        note_load(
            l2.shadow,
            line,
            whole_parts(l2.fill_unit, words),
            missed & asked,
            step,
            l2.ledger.steps[step].buffer,
        )
    return time + l2.cache.latency
