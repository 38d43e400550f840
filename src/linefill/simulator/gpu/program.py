"""The kernel as the engine sees it: for each of the executor's segments, a list of steps."""

from linefill.executor.state import Status
from linefill.toolchain.numba.structs import Array, Struct

NO_ACCESS, CACHED, BANKED, TEXTURE, TABLE = range(5)  # routes
LOAD, STORE, ATOMIC = range(3)
WRITE_BACK, WRITE_THROUGH, WRITE_EVICT = range(3)  # what the L1 does with a store
LINEAR, PER_GROUP, INTERLEAVED, IMAGE = range(4)  # layouts
CACHE_LOADS, LOCAL_LOADS = 1, 2  # what a warp can wait for

RUNNING, AT_BARRIER, ENDED = (int(status) for status in (Status.QUEUE_FULL, Status.AT_BARRIER, Status.ENDED))


class Step(Struct):
    """At most one request, then a wait for earlier loads, then arithmetic."""

    route: int
    kind: int
    layout: int
    row: int  # which of the segment's rows of pointers
    offset_bytes: int  # added to each pointer, for the later pieces of a wide access
    size_bytes: int
    components: int  # of each lane's value
    buffer: int  # a number for the name of its buffer
    write_policy: int
    bypasses: bool  # whether a load never hits in the L1
    lanes_queue: bool  # whether lanes on the same word go one after another, as atomics mostly do
    returns_data: bool
    takes_turn: bool  # whether warps that are due earlier go first
    alternates: bool  # whether they do even amid an unrolled loop
    prepaid: bool  # whether an earlier step has paid for its first cycle in the load/store unit
    idle_requests: int  # predicated ones, which take that cycle whether any lane is active or not
    unrolled: bool  # whether its loop is, so that it waits and takes turns only once in several iterations
    unroll_factor: int  # how many; only the loop's first step has it
    waits: int
    issue_cycles: float  # of the core's ordinary pipes
    slow_cycles: float  # of its double-precision and special-function pipes
    latency: float  # of the arithmetic, for a warp alone
    sample_cycles: float  # the least that an image's access takes for each lane
    turn_cycles: float  # and for each turn of a quad whose texels lie apart
    bank_columns: int  # texels this far apart in a row share a bank; 0: none do
    paired_columns: int  # the texels in a word of the banks, if two quads can go as one; else 0
    query_cycles: float  # of the texture unit, to tell the sizes of images
    # These follow from the rest.
    computes: bool  # whether it has any wait or arithmetic
    is_cached_load: bool
    line_shift: int  # of its route
    pattern_key: int  # what sets its requests apart from others with the same addresses; 0: none repeats


class Requests(Struct):
    """What addresses alone decide: for one request, or summed over a step's."""

    distinct_bytes: int
    sectors: int
    ideal_sectors: int
    cache_lines: int
    wavefronts: int
    ideal_wavefronts: int
    atomic_collisions: int
    pipe_cycles: float


class Traffic(Struct):
    """What a step caused in the caches and beyond."""

    timed_lines: int  # a run that is cut short has packed more than it has timed
    missed_sectors: int
    waiting_cycles: float
    reissue_cycles: float
    l2_read_bytes: int
    l2_write_bytes: int
    l2_cycles: float
    l2_missed_sectors: float
    l2_fresh_sectors: float  # those of them that were never read before
    dram_read_bytes: float
    dram_write_bytes: float
    dram_cycles: float
    atomic_cycles: float


class Segment(Struct):
    first_step: int
    end_step: int
    rows: int
    effort: float  # what one run costs the host, apart from its cache lines
    runs: int
    lanes: int


class Example(Struct):
    """One request of a step, kept for the report."""

    size: int  # in sectors, or in wavefronts


class Region(Struct):
    address: int
    # The rest describes an image: its size in texels, and its ImageLayout.
    width: int
    height: int
    slices: int
    texel_bytes: int
    tile_rows: int
    tile_row_bytes: int
    pitch_bytes: int
    slice_rows: int


class Program(Struct):
    warp_width: int  # up to 128
    header_words: int  # of each record in `queue`
    # The executor: see its Machine.
    context: int
    begin: int
    advance: int
    stopped: Array[int]
    queue: Array[int]
    queue_address: int
    queue_words: int
    # The kernel, and what it has asked for so far.
    segments: Array[Segment]
    steps: Array[Step]
    requests: Array[Requests]
    examples: Array[Example]
    example_addresses: Array[int]  # a row for each step; negative for an inactive lane
    regions: Array[Region]
    local_start: int
    local_bytes: int  # from one group's local memory to the next, where that is cached
    private_bytes: int  # likewise for a work-item's private arrays
