"""Runs a warp ahead, and packs its requests into operations that wait for their turn.

An operation is one word, followed by one word for each cache line that it needs.
"""

from linefill.simulator.engine.cache import WORD_BYTES, scramble, spread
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
    count_bits,
    items_off_by,
    lowest_bit,
)
from linefill.simulator.engine.native import compiled, inlined
from linefill.simulator.engine.program import (
    BANKED,
    INTERLEAVED,
    NO_ACCESS,
    OFFSET_MASK,
    PER_GROUP,
    RECORD_HEADER_WORDS,
    REGION_SHIFT,
    STATUS_BITS,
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

PATTERNS = 2048
TILE_ROWS, TILE_ROW_BYTES = 4, 16  # assumed: drivers keep their image layouts to themselves

# What the host spends, in about nanoseconds. They only decide how much is simulated.
LINE_EFFORT, UNKNOWN_PATTERN_LANE_EFFORT = 4, 7


class Warp(Struct):
    time: float
    cache_loads_done: float
    local_loads_done: float
    next: int  # in `Packer.operations`
    end: int
    status: int  # what follows the packed operations
    group_slot: int
    index: int  # in its group
    batch_round: int  # counts down to the round of a batched loop that waits


class Pattern(Struct):
    """What a request looked like. Most kernels repeat a few patterns at many addresses."""

    key: int
    mask: int


class Packer(Struct):
    program: Program
    coalescer: Coalescer
    ports: Array[Port]  # by route
    states: int  # the address of the executor's state for the first group slot
    state_bytes: int
    operations: Array[int]
    operations_per_warp: int
    patterns: Array[Pattern]
    shapes: Array[Requests]  # for each pattern, and a spare one
    distances: Array[int]  # for each pattern, a row: from the first active lane's pointer to each lane's
    pattern_lines: Array[int]  # for each pattern, a row of lines, counted from that lane's
    lines_per_request: int
    effort: float


@inlined
def address_of(packer: Packer, step: Step, pointer: int, lane: int, group_slot: int, warp_slot: int) -> int:
    program = packer.program
    region, offset = program.regions[pointer >> REGION_SHIFT], (pointer & OFFSET_MASK) + step.offset_bytes
    if step.layout == PER_GROUP:
        return region.address + offset + group_slot * program.local_bytes
    if step.layout == INTERLEAVED:  # so that lanes at the same index coalesce
        unit = max(step.size_bytes, WORD_BYTES)
        within = offset % unit
        frame = warp_slot * program.private_bytes * program.warp_width
        return region.address + frame + (offset - within) * program.warp_width + lane * unit + within
    if step.layout == TILED and region.row_bytes:
        y, x = divmod(offset, region.row_bytes)
        tile = (y - y % TILE_ROWS) * region.row_bytes + (x - x % TILE_ROW_BYTES) * TILE_ROWS
        return region.address + tile + y % TILE_ROWS * TILE_ROW_BYTES + x % TILE_ROW_BYTES
    return region.address + offset


@compiled
def resolve_lanes(packer: Packer, step: Step, row: int, mask: int, group_slot: int, warp_slot: int) -> None:
    for lane in range(packer.program.warp_width):
        pointer = packer.program.queue[row + lane]
        active = (mask >> lane) & 1 and pointer != 0
        address = address_of(packer, step, pointer, lane, group_slot, warp_slot) if active else INACTIVE
        packer.coalescer.addresses[lane] = address


@inlined
def repeats_pattern(packer: Packer, number: int, row: int, mask: int, first_pointer: int) -> bool:
    queue, distances, width = packer.program.queue, packer.distances, packer.program.warp_width
    same = lane = 0
    while lane < width:
        same |= items_off_by(queue, row + lane, distances, number * width + lane, first_pointer) << lane
        lane += VECTOR_ITEMS
    return not mask & ~same


@compiled
def learn_pattern(packer: Packer, number: int, row: int, mask: int, first_pointer: int, line: int) -> bool:
    """False if the lanes lie in several regions, whose distance in pointers is not that in memory."""
    queue, width, other_regions = packer.program.queue, packer.program.warp_width, 0
    for lane in range(width):
        packer.distances[number * width + lane] = queue[row + lane] - first_pointer
        other_regions |= ((queue[row + lane] ^ first_pointer) >> REGION_SHIFT) & -(mask >> lane & 1)
    for index in range(packer.shapes[number].cache_lines):
        packer.pattern_lines[number * packer.lines_per_request + index] = packer.coalescer.lines[index] - (
            line << 32
        )
    return other_regions == 0


@inlined
def emit(
    packer: Packer, index: int, shape: Requests, lines: Array[int], first: int, shift: int, at: int
) -> int:
    """Appends an operation whose lines are `lines[first:]`, moved by `shift` lines."""
    route, operations = packer.program.steps[index].route, packer.operations
    add_shape(packer.program.requests[index], shape)
    count = 0 if route == BANKED else shape.cache_lines
    cycles = int(min(shape.pipe_cycles, MOST_CYCLES) * CYCLE_FRACTIONS)
    operations[at] = index | count << COUNT_SHIFT | cycles << CYCLES_SHIFT
    for line in range(count):
        operations[at + 1 + line] = lines[first + line] + (shift << 32)
    packer.effort += count * LINE_EFFORT
    return at + 1 + count


@inlined
def pack_request(packer: Packer, index: int, row: int, mask: int, warp: Warp, warp_slot: int, at: int) -> int:
    program, coalescer = packer.program, packer.coalescer
    step, width = program.steps[index], program.warp_width
    port, lane = packer.ports[step.route], lowest_bit(mask)
    pointer = program.queue[row + lane]
    address = address_of(packer, step, pointer, lane, warp.group_slot, warp_slot)
    number, key, line = PATTERNS, 0, address >> port.line_shift
    if width == 1:
        if pointer and coalesce_alone(coalescer, port, step, packer.shapes[number], address):
            return emit(packer, index, packer.shapes[number], coalescer.lines, 0, 0, at)
    elif pointer and step.layout != INTERLEAVED and step.layout != TILED:
        key = (
            (address - (line << port.line_shift))
            | step.size_bytes << 8
            | step.route << 16
            | step.kind << 20
            | step.lanes_queue << 24
        )
        reach = program.queue[row + width - 1] - pointer if mask >> (width - 1) else 0
        number = spread(scramble(reach + scramble(mask ^ mask >> 29) + (key >> 8)) + (key & 0xFF), PATTERNS)
        known = packer.patterns[number].key == key and packer.patterns[number].mask == mask
        if known and repeats_pattern(packer, number, row, mask, pointer):
            first = number * packer.lines_per_request
            return emit(packer, index, packer.shapes[number], packer.pattern_lines, first, line, at)
    resolve_lanes(packer, step, row, mask, warp.group_slot, warp_slot)
    coalesce(coalescer, port, step, packer.shapes[number])
    packer.effort += width * UNKNOWN_PATTERN_LANE_EFFORT
    if key:
        packer.patterns[number].key = key if learn_pattern(packer, number, row, mask, pointer, line) else 0
        packer.patterns[number].mask = mask
    return emit(packer, index, packer.shapes[number], coalescer.lines, 0, 0, at)


@compiled
def offer_example(
    packer: Packer, index: int, row: int, mask: int, warp: Warp, warp_slot: int, runs: int
) -> None:
    """Keeps the request if it is at least as near the step's mean as the one that is kept."""
    program, shape = packer.program, packer.shapes[PATTERNS]
    step, example, width = program.steps[index], program.examples[index], program.warp_width
    resolve_lanes(packer, step, row, mask, warp.group_slot, warp_slot)
    coalesce(packer.coalescer, packer.ports[step.route], step, shape)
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
    call_address(program.begin, (program.context, packer.states + group_slot * packer.state_bytes, group))


@compiled
def pack_warp(packer: Packer, warp: Warp, warp_slot: int) -> None:
    program, operations = packer.program, packer.operations
    state = packer.states + warp.group_slot * packer.state_bytes
    result = call_address(
        program.advance, (program.context, state, warp.index, program.queue_address, program.queue_words)
    )
    warp.status = result & ((1 << STATUS_BITS) - 1)
    warp.next = at = warp_slot * packer.operations_per_warp
    record, last_arithmetic = 0, -1
    while record < result >> STATUS_BITS:
        segment, mask = program.segments[program.queue[record]], program.queue[record + 1]
        segment.runs += 1
        segment.lanes += count_bits(mask)
        packer.effort += segment.effort
        record += RECORD_HEADER_WORDS
        for index in range(segment.first_step, segment.end_step):
            step = program.steps[index]
            if step.route != NO_ACCESS:
                row = record + step.row * program.warp_width
                at, last_arithmetic = pack_request(packer, index, row, mask, warp, warp_slot, at), -1
                if segment.runs & (segment.runs - 1) == 0:
                    offer_example(packer, index, row, mask, warp, warp_slot, segment.runs)
            elif index == last_arithmetic:
                operations[at - 1] += 1 << COUNT_SHIFT
            else:
                operations[at] = index | 1 << COUNT_SHIFT
                at, last_arithmetic = at + 1, index
        record += segment.rows * program.warp_width
    warp.end = at
