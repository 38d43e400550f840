"""Runs a warp ahead, and packs its requests into a batch of operations that wait for their turn.

An operation is one word, followed by one word for each cache line that it needs.
"""

from linefill.executor.regions import OFFSET_BITS
from linefill.executor.state import RECORD_HEADER_WORDS, STATUS_BITS
from linefill.simulator.engine.cache import WORD_BYTES
from linefill.simulator.engine.coalescer import (
    INACTIVE,
    Coalescer,
    Port,
    add_shape,
    coalesce,
    coalesce_alone,
)
from linefill.simulator.engine.intrinsics import (
    VECTOR_ITEMS,
    call_address,
    copy_items,
    count_bits,
    highest_bit,
    lowest_bit,
)
from linefill.simulator.engine.native import compiled, inlined
from linefill.simulator.engine.patterns import (
    PATTERNS,
    Patterns,
    learn_lanes,
    learn_lines,
    pattern_number,
    repeats_pattern,
)
from linefill.simulator.engine.program import (
    BANKED,
    INTERLEAVED,
    NO_ACCESS,
    OFFSET_MASK,
    PER_GROUP,
    TILED,
    Program,
    Requests,
    Step,
)
from linefill.simulator.engine.structs import Array, Struct

# The fields of an operation's first word. Without an access, its count is how often the step repeats.
COUNT_SHIFT, CYCLES_SHIFT = 22, 36
STEP_MASK = (1 << COUNT_SHIFT) - 1
COUNT_MASK = (1 << (CYCLES_SHIFT - COUNT_SHIFT)) - 1
CYCLE_FRACTIONS = 256
MOST_CYCLES = ((1 << (63 - CYCLES_SHIFT)) - 1) // CYCLE_FRACTIONS

TILE_ROWS, TILE_ROW_BYTES = 4, 16  # assumed: drivers keep their image layouts to themselves

# What the host spends, in about nanoseconds. They only decide how much is simulated.
BATCH_EFFORT, WORD_EFFORT, UNKNOWN_PATTERN_LANE_EFFORT = 30, 2, 7


class Batch(Struct):
    start: int  # in `Packer.operations`
    end: int
    room: int
    status: int  # what follows its operations
    ran_away: bool
    effort: float
    padding: int  # to a host's cache line
    more_padding: int


class Packer(Struct):
    program: Program
    coalescer: Coalescer
    patterns: Patterns
    ports: Array[Port]  # by route
    states: int  # the address of the executor's state for the first group slot
    state_bytes: int
    group_warps: int
    packed: Array[int]  # the operations of the batch that is being packed
    batches: Array[Batch]
    operations: Array[int]  # each batch has a stretch, as long as it has needed so far
    unused: int  # where the stretches end
    effort: float


@inlined
def linear_address(program: Program, step: Step, pointer: int, group_slot: int) -> int:
    start = (
        program.regions[pointer >> OFFSET_BITS].address
        + (step.layout == PER_GROUP) * group_slot * program.local_bytes
    )
    return start + (pointer & OFFSET_MASK) + step.offset_bytes


@inlined
def address_of(packer: Packer, step: Step, pointer: int, lane: int, group_slot: int, warp_slot: int) -> int:
    program = packer.program
    region, offset = program.regions[pointer >> OFFSET_BITS], (pointer & OFFSET_MASK) + step.offset_bytes
    if step.layout == INTERLEAVED:  # so that lanes at the same index coalesce
        unit = max(step.size_bytes, WORD_BYTES)
        within = offset % unit
        frame = warp_slot * program.private_bytes * program.warp_width
        return region.address + frame + (offset - within) * program.warp_width + lane * unit + within
    if step.layout == TILED and region.row_bytes:
        y, x = divmod(offset, region.row_bytes)
        tile = (y - y % TILE_ROWS) * region.row_bytes + (x - x % TILE_ROW_BYTES) * TILE_ROWS
        return region.address + tile + y % TILE_ROWS * TILE_ROW_BYTES + x % TILE_ROW_BYTES
    return linear_address(program, step, pointer, group_slot)


@compiled
def resolve_lanes(packer: Packer, step: Step, row: int, mask: int, group_slot: int, warp_slot: int) -> None:
    for lane in range(packer.program.warp_width):
        pointer = packer.program.queue[row + lane]
        active = (mask >> lane) & 1 and pointer != 0
        address = address_of(packer, step, pointer, lane, group_slot, warp_slot) if active else INACTIVE
        packer.coalescer.addresses[lane] = address


@inlined
def emit(
    packer: Packer, index: int, shape: Requests, lines: Array[int], first: int, shift: int, at: int
) -> int:
    """Appends an operation whose lines are `lines[first:]`, moved by `shift` lines."""
    route, packed = packer.program.steps[index].route, packer.packed
    add_shape(packer.program.requests[index], shape)
    count = 0 if route == BANKED else shape.cache_lines
    cycles = int(min(shape.pipe_cycles, MOST_CYCLES) * CYCLE_FRACTIONS)
    packed[at] = index | count << COUNT_SHIFT | cycles << CYCLES_SHIFT
    for line in range(count):
        packed[at + 1 + line] = lines[first + line] + (shift << 32)
    return at + 1 + count


@compiled
def coalesce_lanes(packer: Packer, step: Step, row: int, mask: int, warp_slot: int, shape: Requests) -> None:
    resolve_lanes(packer, step, row, mask, warp_slot // packer.group_warps, warp_slot)
    coalesce(packer.coalescer, packer.ports[step.route], step, shape)
    packer.effort += packer.program.warp_width * UNKNOWN_PATTERN_LANE_EFFORT


@inlined
def pack_request(
    packer: Packer, index: int, row: int, mask: int, group_slot: int, warp_slot: int, at: int
) -> int:
    program, patterns, lines = packer.program, packer.patterns, packer.coalescer.lines
    step, pointer = program.steps[index], program.queue[row + lowest_bit(mask)]
    if not pointer or not step.pattern_key:
        shape = patterns.shapes[PATTERNS]
        if not (
            program.warp_width == 1
            and pointer
            and coalesce_alone(
                packer.coalescer,
                packer.ports[step.route],
                step,
                shape,
                address_of(packer, step, pointer, 0, group_slot, warp_slot),
            )
        ):
            coalesce_lanes(packer, step, row, mask, warp_slot, shape)
        return emit(packer, index, shape, lines, 0, 0, at)
    address = linear_address(program, step, pointer, group_slot)
    line = address >> step.line_shift
    key = step.pattern_key | address - (line << step.line_shift)
    number = pattern_number(key, mask, program.queue[row + highest_bit(mask)] - pointer)
    pattern, shape = patterns.known[number], patterns.shapes[number]
    if (
        pattern.key != key
        or pattern.mask != mask
        or not repeats_pattern(patterns, number, program, row, mask, pointer)
    ):
        coalesce_lanes(packer, step, row, mask, warp_slot, shape)
        learn_lines(patterns, number, lines, line)
        pattern.key, pattern.mask = key * learn_lanes(patterns, number, program, row, mask, pointer), mask
    return emit(packer, index, shape, patterns.lines, number * patterns.lines_per_request, line, at)


@compiled
def offer_example(packer: Packer, index: int, row: int, mask: int, warp_slot: int, runs: int) -> None:
    """Keeps the request if it is at least as near the step's mean as the one that is kept."""
    program, shape = packer.program, packer.patterns.shapes[PATTERNS]
    step, example, width = program.steps[index], program.examples[index], program.warp_width
    coalesce_lanes(packer, step, row, mask, warp_slot, shape)
    size = shape.wavefronts if step.route == BANKED else shape.sectors
    mean = (
        program.requests[index].wavefronts if step.route == BANKED else program.requests[index].sectors
    ) / runs
    if runs == 1 or abs(size - mean) <= abs(example.size - mean):
        example.size = size
        for lane in range(width):
            program.example_addresses[index * width + lane] = packer.coalescer.addresses[lane]


@compiled
def begin_group(packer: Packer, group_slot: int, group: int) -> None:
    program = packer.program
    call_address(program.begin, program.context, packer.states + group_slot * packer.state_bytes, group, 0, 0)


@inlined
def pack_records(packer: Packer, words: int, group_slot: int, warp_slot: int) -> int:
    """From the executor's queue to `packer.packed`. Returns how many words that makes."""
    program, record, at, last_arithmetic = packer.program, 0, 0, -1
    while record < words:
        segment, mask = program.segments[program.queue[record]], program.queue[record + 1]
        segment.runs += 1
        segment.lanes += count_bits(mask)
        packer.effort += segment.effort
        record += RECORD_HEADER_WORDS
        for index in range(segment.first_step, segment.end_step):
            step = program.steps[index]
            if step.route != NO_ACCESS:
                row = record + step.row * program.warp_width
                at, last_arithmetic = pack_request(packer, index, row, mask, group_slot, warp_slot, at), -1
                if segment.runs & (segment.runs - 1) == 0:
                    offer_example(packer, index, row, mask, warp_slot, segment.runs)
            elif index == last_arithmetic:
                packer.packed[at - 1] += 1 << COUNT_SHIFT
            else:
                packer.packed[at] = index | 1 << COUNT_SHIFT
                at, last_arithmetic = at + 1, index
        record += segment.rows * program.warp_width
    return at


@compiled
def pack_warp(packer: Packer, batch: Batch, group_slot: int, index: int) -> None:
    program, effort_before = packer.program, packer.effort
    state = packer.states + group_slot * packer.state_bytes
    result = call_address(
        program.advance, program.context, state, index, program.queue_address, program.queue_words
    )
    words = pack_records(packer, result >> STATUS_BITS, group_slot, group_slot * packer.group_warps + index)
    if words > batch.room:
        batch.start, batch.room = (
            packer.unused,
            (max(words, 2 * batch.room) + VECTOR_ITEMS - 1) & -VECTOR_ITEMS,
        )
        packer.unused += batch.room
    for at in range(0, words, VECTOR_ITEMS):
        copy_items(packer.operations, batch.start + at, packer.packed, at)
    packer.effort += BATCH_EFFORT + words * WORD_EFFORT
    batch.end, batch.status = batch.start + words, result & ((1 << STATUS_BITS) - 1)
    batch.ran_away, batch.effort = program.stopped[0] != 0, packer.effort - effort_before
