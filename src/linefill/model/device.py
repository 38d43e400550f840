"""A GPU as the simulator sees it. Cycles are those of `Device.clock_mhz`; rates are for one core."""

from typing import Annotated, Literal, TypeVar

from msgspec import Meta, Struct

Count = Annotated[int, Meta(ge=1)]
CountOrNone = Annotated[int, Meta(ge=0)]
Rate = Annotated[float, Meta(gt=0)]
Cycles = Annotated[float, Meta(ge=0)]
Share = Annotated[float, Meta(ge=0, le=1)]

# "modulo": the low bits of the line number. "scattered": a hash that no stride defeats. "xor": `set_bits`.
SetIndex = Literal["modulo", "scattered", "xor"]
Backend = Literal["nvidia", "amd", "adreno", "midgard", "bifrost", "valhall", "generic"]

MAX_WARP_WIDTH = 128

Entry = TypeVar("Entry")
# For texels of 1, 2, 4, 8 and 16 bytes.
TexelCosts = tuple[Rate, Rate, Rate, Rate, Rate]
TexelCounts = tuple[Count, Count, Count, Count, Count]


def by_texel_size(entries: tuple[Entry, ...], texel_bytes: int) -> Entry:
    return entries[(texel_bytes - 1).bit_length()]


class Part(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """One table of a device file."""


class OpenCL(Part, frozen=True, kw_only=True):
    """What the driver accepts."""

    version: Literal["1.1", "1.2", "2.0", "3.0"]  # the newest OpenCL C
    extensions: tuple[str, ...]  # with OpenCL C 3.0's feature macros, such as __opencl_c_subgroups
    max_work_group_size: Count
    max_work_item_sizes: tuple[Count, Count, Count]
    local_memory_bytes: Count  # for one group
    constant_buffer_bytes: Count
    default_work_group_size: Count  # the most that it picks when the local size is left out
    buffer_alignment_bytes: Count  # where it starts each buffer
    launch_overhead_ns: Cycles  # the driver's cost, which is no part of the kernel's time
    host_link_gigabytes_per_second: Cycles = 0  # of a transfer from or to the host; 0: they share memory
    unlisted_extensions: tuple[
        str, ...
    ] = ()  # that its compiler takes, though the driver does not report them
    non_uniform_groups: bool = True  # under -cl-std=CL2.0 or later; 3.0 makes them optional
    max_required_work_group_size: CountOrNone = 0  # if reqd_work_group_size may exceed the usual limit
    # A limit of 0 is not known, and is not checked.
    max_constant_arguments: CountOrNone = 0
    max_read_images: CountOrNone = 0  # arguments of one kernel
    max_write_images: CountOrNone = 0
    max_image2d_size: CountOrNone = 0  # texels along a side; also of a 1-D image
    max_image3d_sizes: tuple[CountOrNone, CountOrNone, CountOrNone] = (0, 0, 0)
    max_image_layers: CountOrNone = 0
    max_image_buffer_size: CountOrNone = 0  # texels of an image1d_buffer_t
    # Libraries choose their kernels by these three.
    vendor: str = ""
    device_name: str = ""  # if it is known, and is not the catalogue's
    preferred_vector_bytes: CountOrNone = 0  # 0: it prefers scalars


class Compiler(Part, frozen=True, kw_only=True):
    """How the driver's compiler treats a kernel."""

    backend: Backend  # whose table of instruction costs applies
    unroll_threshold: CountOrNone  # a counted loop is unrolled whole up to about this many instructions
    unroll_count: Count  # other small loops are unrolled this many times
    merged_spaces: tuple[Literal["global", "local", "constant"], ...]  # where adjacent accesses become one
    unrolled_instructions: CountOrNone = 150  # if they stay within this; then once more, by the back end
    predicated_instructions: CountOrNone = 0  # a conditional block up to this long runs without a branch
    aligned_accesses: bool = False  # whether a wide access must be known to be aligned, or else is split
    registers_for_loads: Count = 1  # it issues loads ahead of their use until they fill this many
    merges_atomics: bool = False  # a warp's atomics on a visibly common address become one
    max_components: CountOrNone = 0  # of a vector, in one load; 0: as many as fit
    array_unroll_threshold: CountOrNone = 0  # as `unroll_threshold`, if that puts an array in registers
    triangular_rounds: CountOrNone = 0  # of a triangular nest over a private array, to unroll; 0: any
    double_warp_registers: CountOrNone = (
        0  # a kernel with no more gets warps of twice the width; 0: none does
    )
    table_cycles: Cycles = 0  # for each address that a warp reads in a __constant table; 0: it is global
    table_cache_bytes: CountOrNone = 0  # of each core's cache of those tables; 0: every read hits
    table_miss_cycles: Cycles = 0  # that a line which it lacks adds
    table_supply_cycles: Cycles = 0  # between two such lines, over the whole device
    # Factors on entries of the back end's table.
    multiply_cost: Rate = 1  # of integers
    division_cost: Rate = 1  # of integers
    conversion_cost: Rate = 1
    math_cost: Rate = 1  # of float division and the math functions that are not native
    half_cost: Rate = 1
    address_cost: Rate = 1
    branch_cost: Rate = 1


class Occupancy(Part, frozen=True, kw_only=True):
    max_threads: Count
    max_groups: Count
    register_bytes: Count
    # (registers, threads): with up to that many registers each, that many threads fit. Ascending.
    threads_by_registers: tuple[tuple[Count, Count], ...]
    # False where threads start one by one as places free up, unless the kernel needs its group together.
    whole_groups: bool


class Dispatch(Part, frozen=True, kw_only=True):
    scheduler: Literal["greedy", "round-robin"]  # whether a warp keeps issuing until it has to wait
    queued_requests: CountOrNone = 0  # with this many waiting, a core serves its oldest group first; 0: never
    batch_groups: Count = 1  # neighbouring groups that go to one core
    group_interval_cycles: Cycles  # between two groups' starts, over the whole device
    warp_interval_cycles: Cycles  # between two warps' starts on one core
    group_latency_cycles: Cycles  # from a group's end until the next runs in its place
    barrier_cycles: Cycles  # from the last warp's arrival until the group goes on
    barrier_warp_cycles: Cycles = 0  # between two warps' arrivals on one core
    kernel_overhead_ns: Cycles  # the duration of an empty kernel


class Arithmetic(Part, frozen=True, kw_only=True):
    """Rates are lanes a cycle. A lane of a vector unit takes `vector_bits` at once."""

    vector_bits: CountOrNone  # 0 for scalar lanes
    issue_lanes: Rate  # instructions of any kind
    float_lanes: Rate
    integer_lanes: Rate
    multiply_lanes: Cycles = 0  # of the float lanes, those that can multiply integers; 0: all
    double_lanes: Rate
    special_lanes: Rate  # reciprocal, square root, exponential, sine and conversions
    latency_cycles: Cycles  # until a dependent instruction can issue
    window_instructions: CountOrNone = 0  # a warp's instructions overlap only within this many; 0: any
    wide_operand_slots: Cycles = 0  # issue slots lost to each 64-bit operand of an address


class Cache(Part, frozen=True, kw_only=True):
    size_bytes: Count
    line_bytes: Count
    sector_bytes: Count  # the smallest unit that it fills
    ways: Count
    set_index: SetIndex
    set_bits: tuple[tuple[CountOrNone, ...], ...] = ()  # for each bit of the set, the address bits XORed
    latency_cycles: Cycles  # of a load that hits here, from issue to use
    bytes_per_cycle: Rate
    random_victims: Share = 0  # of new lines: those that replace any line of a full set, not its oldest


class L1(Cache, frozen=True, kw_only=True):
    """The load/store unit and its cache. With `Local.carve_outs_bytes`, the size is the shared pool."""

    write_policy: Literal["back", "through", "evict"]
    max_access_bytes: Count  # the widest access of one lane
    coalesce_bytes: CountOrNone  # lanes merge only within passes of this many bytes; 0: the whole warp
    coalesce_lanes: CountOrNone = 0  # and only within passes of this many lanes; 0: the whole warp
    private_coalesce_lanes: CountOrNone = 0  # the same for private memory, if it differs
    pass_cycles: Cycles = 0  # that each pass with an active lane takes, beside its look-ups
    requests_per_cycle: Rate
    least_request_cycles: Cycles = 0  # where a warp's addresses take longer to enter than a pass takes
    lines_per_cycle: Rate  # tag look-ups
    tag_bank_bits: tuple[tuple[CountOrNone, ...], ...] = ()  # as `set_bits`; a bank looks up a line at a time
    conflict_latency_cycles: Cycles = 0  # that a load waits longer for each cycle beyond its first
    outstanding_misses: Count  # lines
    allocation: Literal["miss", "arrival"] = "miss"  # when a new line replaces the old one
    reissue_cycles: Cycles = 0  # that a load takes again when the line that it waited for has come
    replays: bool = False  # a load without room for its misses tries again later, and holds up no other
    caches_volatile: bool = True  # whether a volatile load of global memory can hit
    merges_stores: bool = False  # a store joins one that has not left yet, in the sectors they share
    queued_stores: Count = 8  # how many lines back a store can join or overwrite another
    burst_stores: CountOrNone = 0  # of a warp, back to back, before other warps come between; 0: all
    store_hold_cycles: Cycles = 0  # that a store waits for others to join it
    fill_cycles: Cycles = 0  # that a line from the L2 keeps it from serving requests
    reserved_bytes: CountOrNone = 0  # of its size, what never holds cached data


class L2(Cache, frozen=True, kw_only=True):
    """One core group's L2. `bytes_per_cycle` is the link between it and one core."""

    slices: Count
    slice_lines_per_cycle: Rate
    slice_bytes_per_cycle: Rate
    link_write_cost: Rate = 1  # how much longer a byte takes on the link when it is written
    slice_write_cost: Rate = 1  # and in a slice
    partial_write_cost: Rate = 1  # how much longer a slice takes if a sector is written in part
    interleave_bytes: CountOrNone = 0  # this many contiguous bytes lie in one slice; 0: one line
    merged_reads: Rate = 1  # how many cores' reads of a line it serves as one, if they come together
    partly_written_lines: CountOrNone = 0  # it keeps this many, and reads DRAM to clean one; 0: no need to
    partitions: Count = 1  # each core reads through its own, which keeps a copy of far data
    dirty_share: Share = 1  # of its lines, how many may be waiting to be written to DRAM
    far_latency_cycles: Cycles = 0  # added when the line's home is another partition
    relay_cost: Share = 0  # of a read: what a slice spends to pass on a far atomic, and again its result
    bridge_bytes_per_cycle: Cycles = 0  # between the partitions, both ways together; 0: no limit


class TextureUnit(Part, frozen=True, kw_only=True):
    """What reads images. A sample is one lane's read; a cost is a multiple of the quickest one's time."""

    samples_per_cycle: Cycles = 0  # 0: it has only the load/store unit's rates, and those of its cache
    nearest_costs: TexelCosts = (1, 1, 1, 1, 1)
    linear_costs: TexelCosts = (1, 1, 1, 1, 1)
    float_channel_cost: Rate = 1  # a linear filter takes at least this for each channel of 32 bits
    volume_cost: Rate = 2  # a linear filter takes this many times as long in three dimensions
    write_cost: Cycles = 0  # the least that a lane's write takes of the load/store unit
    queue_cycles: Cycles = 0  # of work that can wait for its texels, which return in order; 0: any
    query_cost: Cycles = 0  # of asking for an image's width, or another of its sizes
    lines_per_turn: CountOrNone = 0  # a quad of lanes can read this many distinct lines at once; 0: any
    line_cost: Cycles = 0  # of each further line
    bank_columns: TexelCounts = (1, 1, 1, 1, 1)  # texels this many columns and
    bank_rows: CountOrNone = 0  # rows apart lie in one bank, and take turns; 0: none do
    # At integer coordinates two quads go as one if, in words this wide, they span no bank twice; 0: never.
    paired_word_bytes: CountOrNone = 0
    latency_cycles: Cycles = 0  # beyond that of the cache
    tile_rows: TexelCounts = (4, 4, 4, 4, 4)  # that 64 adjacent bytes of a tiled image cover


class Local(Part, frozen=True, kw_only=True):
    """Where __local lives. If it is not dedicated it is ordinary cached memory, and the rest is unused."""

    dedicated: bool
    size_bytes: CountOrNone = 0  # for one core
    banks: Count = 1
    bank_bytes: Count = 4
    latency_cycles: Cycles = 0
    components_per_cycle: Cycles = 0  # of all lanes, even those that read one address; 0: only banks limit it
    row_lanes: CountOrNone = 0  # if the banks share one address: the runs of lanes that a row can serve
    rows_per_cycle: Rate = 1
    reserved_bytes: CountOrNone = 0  # the driver's own, for each group
    carve_outs_bytes: tuple[CountOrNone, ...] = ()  # the shares of the L1's pool that it can take
    carve_out_headroom: Rate = 1  # the driver picks a share for this many times what the groups need


class Dram(Part, frozen=True, kw_only=True):
    gigabytes_per_second: Rate  # sustained, for a sequential read
    latency_cycles: Cycles  # of a load that misses every cache, from issue to use, by the near partition
    burst_bytes: Count  # the least that it reads
    page_bytes: Count
    page_miss_bytes: Cycles  # a transfer that opens a page takes at least as long as moving this many
    write_cost: Rate = 1  # how much longer a write takes than a read, with turning the bus around
    open_pages: Count = 16  # how many it can keep open, or wait with so as to serve them together
    jitter_cycles: Cycles = 0  # the part of its latency that varies from one access to the next
    queue_cycles: Cycles = 0  # the mean wait at half load
    system_cache_bytes: CountOrNone = 0  # the GPU's share of a cache in front of it
    system_cache_gigabytes_per_second: Cycles = 0  # 0: as DRAM
    system_cache_latency_cycles: Cycles = 0  # of a load that hits there; 0: as DRAM


class Atomics(Part, frozen=True, kw_only=True):
    level: Literal["l1", "l2"]  # where global atomics are done
    cycles: Cycles  # between two atomics in one slice of the L2, or on one line of the L1s


class Provenance(Struct, frozen=True):
    kind: Literal["documented", "measured", "fitted", "assumed", "given"]  # given: by the user
    detail: str  # the source, the method, the data or the reason
    confidence: float | None = None  # 0 to 1, for a probed parameter
    spread: float | None = None  # four times in five, the truth is within this factor of the value


class Device(Part, frozen=True, kw_only=True):
    id: str
    name: str
    architecture: str
    aliases: tuple[str, ...] = ()
    driver_names: tuple[str, ...] = ()  # text that its CL_DEVICE_NAME or CL_DEVICE_VERSION contains
    checked: bool  # whether its predictions were compared with hardware
    checked_how: str  # a sentence: against what, or why not
    time_error: float = 0  # four in five real times were within this factor of the prediction; 0: unknown
    time_error_how: str = ""  # a sentence: on which device and launches
    notes: tuple[str, ...] = ()  # what its card should tell beyond the parameters
    core_groups: tuple[str, ...] = ()  # on a chip that is several OpenCL devices, all their ids

    cores: Count
    clock_mhz: Rate
    warp_width: Annotated[int, Meta(ge=1, le=MAX_WARP_WIDTH)]
    opencl: OpenCL
    compiler: Compiler
    occupancy: Occupancy
    dispatch: Dispatch
    arithmetic: Arithmetic
    l1: L1
    texture: Cache | None = None  # None where images share the L1
    texture_unit: TextureUnit = TextureUnit()
    local: Local
    l2: L2
    dram: Dram
    atomics: Atomics

    provenance: dict[str, Provenance]  # by dotted parameter name: "l2.size_bytes"

    @property
    def has_l1(self) -> bool:
        """A device file stands in for a missing L1 with one that cannot hold a warp's request."""
        return self.l1.size_bytes >= self.warp_width * self.l1.max_access_bytes

    @property
    def widest_warp(self) -> int:
        return min(self.warp_width * (2 if self.compiler.double_warp_registers else 1), MAX_WARP_WIDTH)
