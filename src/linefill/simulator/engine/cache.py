"""A sectored, set-associative cache with LRU replacement. Parts of a line are masks of its 4-byte words."""

from linefill.simulator.engine.native import count_bits, inlined
from linefill.simulator.engine.structs import U16, U32, Array, Struct

WORD_SHIFT = 2
WORD_BYTES = 1 << WORD_SHIFT
MODULO, SCATTERED, XOR = range(3)
EMPTY = -1 << 32  # the key of a way that holds no line
LOW_HALF = 0xFFFFFFFF
PLACE_BITS = 28
# Multiplying by 2^32 over the golden ratio spreads any run of evenly spaced numbers almost evenly.
GOLDEN = 0x9E3779B1


class Granule(Struct):
    """Equal parts of a line: sectors, or DRAM bursts."""

    size_bytes: int
    words: int
    last_words: int  # the last word of each part


class Way(Struct):
    ready: float  # when `arriving` is there
    valid: U32
    arriving: U32  # the latest fill
    dirty: U32
    used: U32  # words that work-items asked for
    writer: U32  # the step that last wrote here
    read_in: U16  # about when it was last read
    opens_page: U16  # whether writing it back opens a DRAM page


class Cache(Struct):
    """All caches of one level. Each core, or each part of a split L2, has its own `copy`."""

    line_shift: int
    sector: Granule
    sets: int
    set_reciprocal: int  # 2^64 / sets, rounded up
    block_shift: int
    associativity: int
    set_index: int
    set_bit_count: int
    set_bits: Array[int]  # for each bit of the set, the bits of the line number that are XORed
    latency: float
    cycles_per_byte: float
    clock: int
    keys: Array[int]  # each way's line in the high half, and the clock of its last use in the low half
    ways: Array[Way]


@inlined
def touched_parts(granule: Granule, words: int) -> int:
    """One bit for each part that holds any of the words. A carry takes it to the part's last word."""
    others = ~granule.last_words & LOW_HALF
    return (((words & others) + others) | words) & granule.last_words


@inlined
def whole_parts(granule: Granule, words: int) -> int:
    last = touched_parts(granule, words)
    return (last << 1) - (last >> (granule.words - 1))


@inlined
def count_parts(granule: Granule, words: int) -> int:
    return count_bits(touched_parts(granule, words))


@inlined
def spread(number: int, places: int) -> int:
    return (((number * GOLDEN) & LOW_HALF) * places) >> 32


@inlined
def scramble(number: int) -> int:
    """32 bits that have nothing in common with `spread` of the same number."""
    mixed = (number * 0x85EBCA6B) & LOW_HALF
    return ((mixed ^ (mixed >> 15)) * 0xC2B2AE35) & LOW_HALF


@inlined
def set_of(cache: Cache, line: int) -> int:
    """A scattered index is modulo an odd number, so a run of lines fills the sets evenly. Each block of
    lines starts at a set of its own, or some strides would keep meeting the same sets."""
    if cache.set_index == SCATTERED:
        turn = ((line * cache.set_reciprocal) >> 32) + scramble(line >> cache.block_shift)
        return ((turn + 1) & LOW_HALF) * cache.sets >> 32
    index = line
    if cache.set_index == XOR:
        index = 0
        for bit in range(cache.set_bit_count):
            index |= (count_bits(line & cache.set_bits[bit]) & 1) << bit
    return index & (cache.sets - 1) if cache.sets & (cache.sets - 1) == 0 else index % cache.sets


@inlined
def first_place(cache: Cache, copy: int, line: int) -> int:
    return (copy * cache.sets + set_of(cache, line)) * cache.associativity


@inlined
def rank(cache: Cache, place: int, line: int) -> int:
    """Highest for the line itself, then by age. The age stays right when the clock's low half wraps."""
    key = cache.keys[place]
    return (key >> 32 == line) << 62 | ((cache.clock - key) & LOW_HALF) << PLACE_BITS | place


@inlined
def look_up(cache: Cache, copy: int, line: int) -> int:
    """The place of the way that holds the line, or else of the way that it should replace."""
    place = first_place(cache, copy, line)
    end, best = place + cache.associativity, 0
    while place + 4 <= end:  # no branch depends on the lines, since the host could not predict it
        first_pair = max(rank(cache, place, line), rank(cache, place + 1, line))
        best = max(best, first_pair, max(rank(cache, place + 2, line), rank(cache, place + 3, line)))
        place += 4
    while place < end:
        best = max(best, rank(cache, place, line))
        place += 1
    return best & ((1 << PLACE_BITS) - 1)


@inlined
def line_at(cache: Cache, place: int) -> int:
    return cache.keys[place] >> 32


@inlined
def use(cache: Cache, place: int, line: int) -> None:
    cache.clock += 1
    cache.keys[place] = line << 32 | (cache.clock & LOW_HALF)


@inlined
def clear(way: Way) -> None:
    way.valid = way.arriving = way.dirty = way.used = way.read_in = 0


@inlined
def invalidate(cache: Cache, place: int) -> None:
    clear(cache.ways[place])
    cache.keys[place] = EMPTY | ((cache.clock - (LOW_HALF >> 1)) & LOW_HALF)


@inlined
def missing_sectors(cache: Cache, way: Way, words: int) -> int:
    return whole_parts(cache.sector, words & ~way.valid)


@inlined
def fill(way: Way, words: int, ready: float) -> None:
    way.valid |= words
    way.arriving = words
    way.ready = ready
