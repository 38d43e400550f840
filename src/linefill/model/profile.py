"""The result of an analysis. Every report is made from it, and it is the JSON key for key."""

from typing import Annotated, Literal

from msgspec import Meta, field

from linefill.model.fault import Fault
from linefill.model.finding_ids import POSSIBLE_FAULT
from linefill.model.kernel import AccessKind, Location, Space
from linefill.model.levels import DramTime, Eviction, LargerCache, Level, MissCurve, Misses
from linefill.model.record import Record, Result
from linefill.model.summaries import DeviceSummary, LaunchSummary, OccupancySummary, Sample
from linefill.model.units import Bottleneck, Unit

SCHEMA = 1
MUCH_OVERHEAD = 0.2

ArithmeticKind = Literal[
    "float", "double", "integer", "division", "function", "conversion", "address", "request", "control"
]
Factor = Annotated[float, Meta(ge=1e-6, le=1e6)]


class Totals(Record, frozen=True, kw_only=True):
    load_requests: int  # this and the next six count __global accesses only
    load_sectors: int
    load_sector_hits: int
    store_requests: int
    store_sectors: int
    atomic_requests: int
    atomic_sectors: int
    local_load_wavefronts: int
    local_store_wavefronts: int
    requested_read_bytes: int  # what work-items asked the caches for
    requested_write_bytes: int
    local_bytes: int  # what they read and wrote in __local
    texture_bytes: int  # what they read from images
    texture_requests: int = 0
    texture_sectors: int = 0  # that those requests looked for, in the texture cache or else the L1
    texture_sector_hits: int = 0
    l2_read_bytes: int
    l2_write_bytes: int
    dram_read_bytes: int
    dram_write_bytes: int
    dirty_bytes_left: int  # written, and still in the caches when the kernel ends
    l1_misses: Misses
    l2_misses: Misses
    warp_instructions: int
    float_operations: int  # a multiply-add counts as two
    inherited_write_bytes: int = 0  # of `dram_write_bytes`: what the run before a warm one left dirty
    l1_sectors: int = 0  # that all loads looked for in the L1, whatever their address space
    l1_sector_hits: int = 0

    @property
    def own_dram_bytes(self) -> int:
        """What the launch's accesses move to and from DRAM, while it runs or afterwards."""
        written = self.dram_write_bytes - self.inherited_write_bytes + self.dirty_bytes_left
        return self.dram_read_bytes + written


class SiteProfile(Record, frozen=True, kw_only=True):
    file: str
    source_line: int
    column: int
    function: str
    inlined_at: tuple[Location, ...]
    buffer: str
    space: Space
    kind: AccessKind
    access_bytes: int  # of one lane, in its widest instruction
    accesses: int  # by single work-items
    requests: int
    requested_bytes: int
    distinct_bytes: int  # the same, with bytes that lanes of one request share counted once
    sectors: int
    ideal_sectors: int  # if each request's distinct bytes were contiguous and aligned
    cache_lines: int
    sector_hits: int
    wavefronts: int
    ideal_wavefronts: int
    atomic_collisions: int  # summed over requests: the most lanes on one address
    l2_read_bytes: int
    l2_write_bytes: int
    dram_read_bytes: int
    dram_write_bytes: int  # includes what it leaves dirty
    l1_misses: Misses
    l2_misses: Misses
    time_share: float  # its part of the load on the busiest memory unit, or of the waiting
    data_dependent: bool  # its address comes from loaded data
    example_addresses: tuple[int | None, ...]  # one typical request, lane by lane; None if inactive
    merged: tuple[int, ...] = ()  # the sites that make no request, since their bytes go in this one's

    def fewest_sectors(self, device: DeviceSummary) -> float:
        """Where lanes merge only within passes, each pass takes a sector, even if all want the same one."""
        if device.coalesce_lanes <= 0 or self.space not in ("global", "constant"):
            return self.ideal_sectors
        active = min(self.requested_bytes / max(self.access_bytes, 1), self.requests * device.warp_width)
        return max(self.ideal_sectors, active / device.coalesce_lanes)

    def read_through(self, device: DeviceSummary) -> Level | None:
        """The cache in which a load looks first."""
        if self.kind != "load" or not self.sectors or (self.space == "local" and device.local_dedicated):
            return None
        return "texture" if self.space == "image" and device.texture_cache_bytes else "l1"


class ArithmeticProfile(Record, frozen=True, kw_only=True):
    """One source line's instructions of one kind."""

    file: str
    source_line: int
    function: str
    kind: ArithmeticKind
    instructions: int  # issued, counted once for each warp
    active_lanes: float  # the share of a warp's lanes that take part in them
    share: float  # of the work of the arithmetic pipes


class BufferProfile(Record, frozen=True, kw_only=True):
    name: str
    space: Space
    element: str
    element_bytes: int
    size_bytes: int
    address: int
    origin: str
    size_assumed: bool
    footprint_bytes: int  # distinct sectors touched
    used_bytes: int  # distinct bytes that work-items read or wrote
    fetched_bytes: int  # read from DRAM
    group_reuse: float  # bytes that one group reads over the distinct bytes among them
    group_footprint_bytes: int  # those distinct bytes
    staging: str = ""  # a sentence on whether a copy in __local could pay on this device


class RemovedAccess(Record, frozen=True, kw_only=True):
    """An access in the source that the optimiser took out, or moved out of a loop."""

    file: str
    source_line: int
    column: int
    buffer: str
    space: Space
    kind: AccessKind
    how: Literal["removed", "hoisted"]


class Fix(Record, frozen=True, kw_only=True):
    """A change that was simulated, and was not seen to alter the output."""

    rewrite: str  # its id
    message: str  # what was changed
    diff: str  # against the user's file; empty if only the sizes change
    global_size: tuple[int, ...] = field(name="global")
    local_size: tuple[int, ...] = field(name="local")
    host: tuple[str, ...]  # sentences on what the host program must change
    assumes: tuple[str, ...]  # sentences on what every launch must then keep true
    same_output: bool = False  # it was shown to be, on trial data. False: that could not be told


class Finding(Record, frozen=True, kw_only=True):
    id: str
    file: str
    source_line: int | None  # None when the launch is to blame
    column: int | None
    buffer: str | None
    message: str  # the cause, with this launch's numbers
    remedy: str
    speedup: float
    speedup_kind: Literal["simulated", "bound"]
    tie: bool = False  # the simulated gain is too small for the model to be sure of
    rests_on: str | None = None  # in words, a guess that could alone undo the gain
    hidden_by: str | None = None  # the id of a finding that must be mended too, before this one gains much
    estimated_speedup: float | None = None  # beside a bound, the gain to expect
    fix: Fix | None = None
    site: int | None = None  # the access that it names, as an index into the profile's sites

    @property
    def expected_speedup(self) -> float:
        return self.estimated_speedup or self.speedup


class Sensitivity(Record, frozen=True, kw_only=True):
    """The factors on the time if an uncertain parameter lay at either end of its spread."""

    parameter: str
    subject: str  # the same in words
    value: float | None = None  # as simulated; two profiles that took the same one share the doubt
    if_lower: Factor
    if_higher: Factor


class Doubt(Record, frozen=True, kw_only=True):
    parameter: str
    message: str  # the guess, what hangs on it, and how to settle it


class Profile(Result, frozen=True, kw_only=True):
    schema: int = SCHEMA
    version: str | None = None  # of the linefill that made it; None in a file saved without one
    device: DeviceSummary
    launch: LaunchSummary
    verdict: str
    sampled: bool
    sample: Sample
    time_ns: float
    untimed: str = ""  # a sentence on why `time_ns` predicts nothing, if it does not
    time_range_ns: tuple[float, float] | None = None  # should hold the real time four times in five
    doubts: tuple[Doubt, ...] = ()  # the guesses that decide the time
    sensitivities: tuple[Sensitivity, ...] = ()  # all that the range is made of, the largest first
    launch_overhead_ns: float
    kernel_overhead_ns: float = 0  # the part of `time_ns` that an empty kernel takes too
    bottleneck: Bottleneck
    utilisation: dict[Unit, float]  # each unit's share of its limit in the rest of the time, 0 to 1
    operations_per_byte: float | None  # float operations over DRAM bytes; None with no such bytes
    dram_time: DramTime | None = None
    occupancy: OccupancySummary
    totals: Totals
    sites: tuple[SiteProfile, ...]
    arithmetic: tuple[ArithmeticProfile, ...] = ()
    buffers: tuple[BufferProfile, ...]
    evictions: tuple[Eviction, ...]
    miss_curves: tuple[MissCurve, ...]
    larger_caches: tuple[LargerCache, ...] = ()
    removed: tuple[RemovedAccess, ...]
    assumptions: tuple[str, ...]  # sentences
    findings: tuple[Finding, ...]
    faults: tuple[Fault, ...]
    sources: dict[str, str]  # the text of each file that has a site or arithmetic
    printed: str = ""  # by the kernel's printf, under `check`

    @property
    def possible_faults(self) -> tuple[Finding, ...]:
        """They did happen with this launch's made-up data, so it must not go to a real device."""
        return tuple(finding for finding in self.findings if finding.id == POSSIBLE_FAULT)

    @property
    def working_ns(self) -> float:
        """The time beyond an empty kernel's, which `utilisation` is a share of."""
        return max(self.time_ns - self.kernel_overhead_ns, 0)

    @property
    def is_short(self) -> bool:
        """Whether so much of its time is any kernel's that the units' shares mislead unless that is said."""
        return self.kernel_overhead_ns >= MUCH_OVERHEAD * self.time_ns > 0

    @property
    def is_sound(self) -> bool:
        """Whether it ran without any fault, so that its figures can be trusted."""
        return not (self.faults or self.possible_faults)

    def __repr__(self) -> str:
        return f"<Profile of {self.launch.kernel} on {self.device.id}: {self.verdict} print() shows more>"
