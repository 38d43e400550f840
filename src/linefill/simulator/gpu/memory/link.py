"""From an L1 to the L2: the miss status holding registers (MSHRs), the store queue and the link."""

from linefill.simulator.gpu.cache.sectors import WORD_SHIFT, Granule, count_parts, whole_parts
from linefill.simulator.gpu.core import Core
from linefill.simulator.gpu.memory.footprint import note_use
from linefill.simulator.gpu.memory.l2 import L2, read
from linefill.simulator.gpu.memory.l2_writes import amend, update, write
from linefill.simulator.gpu.memory.ledger import Ledger
from linefill.simulator.gpu.program import ATOMIC, LOAD, STORE
from linefill.toolchain.numba.marks import compiled, inlined
from linefill.toolchain.numba.structs import I32, U32, Array, Struct


class Mshr(Struct):
    end: float  # when its miss is answered, which frees it
    # These are for an L1 that gives a line its way only when it arrives.
    line: I32
    words: U32  # that are yet to enter the cache
    step: int


class QueuedStore(Struct):
    line: int
    words: int
    leaves: float


class Link(Struct):
    """Of all cores. Lines and words are those of the L1, unless their names say otherwise."""

    l2: L2
    ledger: Ledger
    line_shift: int
    sector: Granule
    core_mshrs: int
    mshrs: Array[Mshr]  # for each core, a ring
    read_cycles_per_byte: float
    write_cycles_per_byte: float
    merges_stores: bool
    hold_cycles: float
    core_stores: int
    queued_stores: Array[QueuedStore]  # for each core, a ring of that many
    store_slack: float  # how far a core's stores and atomics may run ahead of the L2
    last_write: float  # when the L2 took the latest store or atomic


@inlined
def l2_piece(link: Link, line: int, words: int, piece: int) -> tuple[int, int]:
    """The L2's line and words for part of an L1's line. There is one part unless the L2's are shorter."""
    longer_by = link.l2.cache.line_shift - link.line_shift
    if longer_by >= 0:
        place = line & ((1 << longer_by) - 1)
        return line >> longer_by, words << (place << (link.line_shift - WORD_SHIFT))
    piece_words = 1 << (link.l2.cache.line_shift - WORD_SHIFT)
    return (line << -longer_by) + piece, (words >> (piece * piece_words)) & ((1 << piece_words) - 1)


@inlined
def l2_pieces(link: Link) -> int:
    return 1 << max(link.line_shift - link.l2.cache.line_shift, 0)


@inlined
def cross_read_link(link: Link, core: Core, step: int, words: int, time: float) -> float:
    """Books the link for the answer, and returns when the request may leave."""
    sector = link.l2.cache.sector
    size_bytes = count_parts(sector, words) * sector.size_bytes
    cycles = max(size_bytes * link.read_cycles_per_byte, 1.0)
    link.ledger.traffic[step].l2_read_bytes += size_bytes
    core.read_link_cycles += cycles
    core.read_link_until = max(core.read_link_until, core.now) + cycles
    return max(time, core.read_link_until - cycles)


@inlined
def cross_write_link(link: Link, core: Core, step: int, words: int, time: float) -> float:
    """Returns when the data is across. A store of part of a sector takes a cycle more, for its byte mask."""
    sector = link.l2.cache.sector
    size_bytes = count_parts(sector, words) * sector.size_bytes
    mask_cycles = link.ledger.steps[step].kind == STORE and whole_parts(sector, words) != words
    cycles = size_bytes * link.write_cycles_per_byte + mask_cycles
    link.ledger.traffic[step].l2_write_bytes += size_bytes
    core.write_link_cycles += cycles
    core.write_link_until = max(core.write_link_until, core.now) + cycles
    return max(time, core.write_link_until)


@inlined
def send(link: Link, core: Core, step: int, kind: int, line: int, words: int, time: float) -> float:
    """Takes a line's load, store or atomic to the L2, and returns when it is done."""
    l2, done = link.l2, time
    for piece in range(l2_pieces(link)):
        l2_line, l2_words = l2_piece(link, line, words, piece)
        if not l2_words:
            continue
        if kind == LOAD:
            start = cross_read_link(link, core, step, l2_words, time)
            done = max(done, read(l2, step, core.partition, l2_line, l2_words, start))
            continue
        start = cross_write_link(link, core, step, l2_words, time)
        if kind == STORE:
            done = max(done, write(l2, step, core.partition, l2_line, l2_words, start))
        else:
            if link.ledger.steps[step].returns_data:
                start = cross_read_link(link, core, step, l2_words, start)
            done = max(done, update(l2, step, core.partition, l2_line, l2_words, start))
        link.last_write = max(link.last_write, done)
    return done


@inlined
def joins(link: Link, queued: QueuedStore, words: int, time: float) -> bool:
    """Whether a store can go with one that has not left yet. Any device lets it overwrite that one."""
    room = whole_parts(link.sector, queued.words) if link.merges_stores else queued.words
    return queued.leaves > time and not words & ~room


@compiled
def send_store(link: Link, core: Core, step: int, line: int, words: int, time: float) -> None:
    """The core goes on at once, unless the store is taken more than `store_slack` cycles late."""
    first = core.number * link.core_stores
    for place in range(first, first + link.core_stores):
        queued = link.queued_stores[place]
        if queued.line == line and joins(link, queued, words, time):
            if words & ~queued.words:
                queued.words |= words
                for piece in range(l2_pieces(link)):
                    l2_line, l2_words = l2_piece(link, line, words, piece)
                    amend(link.l2, step, core.partition, l2_line, l2_words)
            return
    taken = send(link, core, step, STORE, line, words, time)
    queued = link.queued_stores[first + core.next_store]
    core.next_store = core.next_store + 1 if core.next_store + 1 < link.core_stores else 0
    queued.line, queued.words, queued.leaves = line, words, max(taken, time + link.hold_cycles)
    core.pipe_until = max(core.pipe_until, taken - link.store_slack)


@inlined
def next_mshr(link: Link, core: Core) -> Mshr:
    """The one that the core took longest ago, and will take for its next miss."""
    return link.mshrs[core.number * link.core_mshrs + core.next_mshr]


@inlined
def send_miss(link: Link, core: Core, step: int, kind: int, line: int, words: int, time: float) -> float:
    """A load or an atomic, which holds an MSHR until the answer is back. Returns that time."""
    mshr = next_mshr(link, core)
    core.next_mshr = core.next_mshr + 1 if core.next_mshr + 1 < link.core_mshrs else 0
    if mshr.end > time:  # with no MSHR free, everything behind it waits too
        time = mshr.end
        core.pipe_until = max(core.pipe_until, time)
    mshr.end = send(link, core, step, kind, line, words, time)
    if kind == ATOMIC:
        core.pipe_until = max(core.pipe_until, link.l2.atomic_taken - link.store_slack)
    return mshr.end


@inlined
def note_used(link: Link, core: int, line: int, words: int) -> None:
    """Tells the footprint, which counts in the L2's lines."""
    for piece in range(l2_pieces(link)):
        l2_line, l2_words = l2_piece(link, line, words, piece)
        if l2_words:
            note_use(link.ledger.footprint, l2_line, l2_words, core)
