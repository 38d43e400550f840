"""Stores and atomics in the shared cache, and its limits on lines that wait to be written back."""

from linefill.simulator.gpu.cache.hashes import spread
from linefill.simulator.gpu.cache.lines import NOWHERE, Way
from linefill.simulator.gpu.cache.sectors import count_parts, whole_parts
from linefill.simulator.gpu.cache.sets import place_of, prefetch_set
from linefill.simulator.gpu.cache.shadow import follows, note_store
from linefill.simulator.gpu.clock import occupy
from linefill.simulator.gpu.memory.dram import expect_write, opens_page
from linefill.simulator.gpu.memory.footprint import extent_of
from linefill.simulator.gpu.memory.l2 import (
    L2,
    LOOK_UP_EFFORT,
    Ring,
    bring_in,
    cross_bridge,
    data_cycles,
    home_of,
    partial_sectors,
    read,
    slice_of,
    write_back,
)
from linefill.toolchain.numba.marks import compiled, inlined


@inlined
def displaced(l2: L2, ring: Ring, line: int) -> int:
    """Enters the line, and returns the place of the one that it pushes out of the ring, or NOWHERE."""
    old_line = ring.lines[ring.next] - 1
    ring.lines[ring.next] = line + 1
    ring.next = ring.next + 1 if ring.next + 1 < ring.size else 0
    if l2.outgrows_host:
        coming = max(ring.lines[ring.next] - 1, 0)
        prefetch_set(l2.cache, home_of(l2, coming), coming)
    return place_of(l2.cache, home_of(l2, old_line), old_line) if old_line >= 0 else NOWHERE


@compiled
def admit_partial(l2: L2, line: int, time: float) -> float:
    """Notes a partly written line, and cleans the oldest one if it still is so."""
    place = displaced(l2, l2.partly_written, line)
    if place != NOWHERE and partial_sectors(l2.cache, l2.cache.ways[place]):
        return write_back(l2, l2.cache.ways[place], l2.cache.tags[place], time)
    return time


@compiled
def admit_dirty(l2: L2, line: int, time: float) -> float:
    """Notes a newly written line, and cleans the oldest one, which stays in the cache."""
    place = displaced(l2, l2.written, line)
    if place != NOWHERE and l2.cache.ways[place].dirty:
        return write_back(l2, l2.cache.ways[place], l2.cache.tags[place], time)
    return time


@inlined
def make_dirty(l2: L2, step: int, way: Way, line: int, words: int) -> None:
    sector = l2.cache.sector
    new_sectors = count_parts(sector, way.dirty | words) - count_parts(sector, way.dirty)
    if new_sectors:
        weight = extent_of(l2.ledger.footprint, line).weight
        expect_write(l2.dram, l2.ledger.traffic[step], new_sectors * sector.size_bytes * weight)
        if not way.dirty:
            way.opens_page = opens_page(l2.dram, line)
    way.valid |= words
    way.dirty |= words
    way.writer = step


@compiled
def write(l2: L2, step: int, partition: int, line: int, words: int, time: float) -> float:
    """Returns when the L2 has taken the data."""
    home, is_whole = home_of(l2, line), whole_parts(l2.cache.sector, words) == words
    if home != partition:
        # Part of a sector is not worth a copy.
        if is_whole or place_of(l2.cache, partition, line) != NOWHERE:
            copy, time = bring_in(l2, step, partition, line, time)
            copy.valid |= words
        time = occupy(l2.clock, l2.slices[slice_of(l2, partition, line)], l2.line_cycles, time)
        time = cross_bridge(l2, words, l2.sampling_factor, time)
    way, time = bring_in(l2, step, home, line, time)
    time = occupy(l2.clock, l2.slices[slice_of(l2, home, line)], l2.line_cycles, time)
    cycles = l2.line_cycles + data_cycles(l2, words) * l2.write_cost
    if not is_whole:
        cycles *= l2.partial_write_cost
    l2.ledger.traffic[step].l2_cycles += cycles
    time = occupy(l2.clock, l2.write_ports[slice_of(l2, home, line)], cycles, time)
    if l2.written.size and not way.dirty:
        time = admit_dirty(l2, line, time)
    was_partial = partial_sectors(l2.cache, way)
    make_dirty(l2, step, way, line, words)
    l2.ledger.footprint.lines[line].fetched |= words
    if l2.partly_written.size and not was_partial and partial_sectors(l2.cache, way):
        time = admit_partial(l2, line, time)
    if follows(l2.shadow, line):
        note_store(l2.shadow, line, words)
    return time


@compiled
def amend(l2: L2, step: int, partition: int, line: int, words: int) -> None:
    """Adds the words of a store that merged with an earlier one on the link. That takes no time."""
    home = home_of(l2, line)
    copy, place = place_of(l2.cache, partition, line), place_of(l2.cache, home, line)
    if copy != NOWHERE:
        l2.cache.ways[copy].valid |= words
    if place != NOWHERE:
        make_dirty(l2, step, l2.cache.ways[place], line, words)
    l2.ledger.footprint.lines[line].fetched |= words


@compiled
def update(l2: L2, step: int, partition: int, line: int, words: int, time: float) -> float:
    """Atomics, done at the line's home, which outdates its copies. Returns when the old values are back."""
    home = home_of(l2, line)
    l2.effort += l2.partitions * LOOK_UP_EFFORT
    for other in range(l2.partitions):
        place = NOWHERE if other == home else place_of(l2.cache, other, line)
        if place != NOWHERE:
            l2.cache.ways[place].valid &= ~whole_parts(l2.cache.sector, words)
    if home != partition:
        cycles = l2.line_cycles * l2.relay_cost * (1 + l2.ledger.steps[step].returns_data)
        l2.ledger.traffic[step].l2_cycles += cycles
        time = occupy(l2.clock, l2.slices[slice_of(l2, partition, line)], cycles, time)
    arrival = read(l2, step, home, line, words, time)
    make_dirty(l2, step, l2.cache.ways[place_of(l2.cache, home, line)], line, words)
    if follows(l2.shadow, line):
        note_store(l2.shadow, line, words)
    cycles = count_parts(l2.cache.sector, words) * l2.atomic_cycles
    l2.ledger.traffic[step].atomic_cycles += cycles
    unit = home * l2.partition_atomic_units + spread(line >> l2.interleave_shift, l2.partition_atomic_units)
    l2.atomic_taken = done = occupy(l2.clock, l2.atomic_units[unit], cycles, time)
    return max(arrival, done + l2.cache.latency) + (0.0 if home == partition else l2.far_latency)
