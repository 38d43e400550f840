"""What a profile says of the device, of the launch, and of how the one holds the other."""

from typing import Annotated, Literal

from msgspec import Meta, field

from linefill.model.record import Record

Size = Annotated[int, Meta(ge=1, le=1 << 20)]  # reports divide by it, or draw that many things


class DeviceSummary(Record, frozen=True, kw_only=True):
    id: str
    name: str
    checked: bool
    checked_how: str
    architecture: str = ""
    time_error_how: str = ""  # a sentence on where the model's own error was measured
    cores: Size
    warp_width: Size
    sector_bytes: Size
    cache_line_bytes: Size
    l1_bytes: int  # what is left for caching in this launch
    l2_bytes: int
    local_dedicated: bool
    local_banks: Size
    local_bank_bytes: Size
    max_access_bytes: int  # the widest access of one lane
    dram_gigabytes_per_second: float
    peak_gigaflops: float
    texture_cache_bytes: int = 0  # 0 where images go through the L1
    has_l1: bool = True  # if not, `l1_bytes` is of a stand-in, which only joins neighbouring requests
    coalesce_lanes: int = 0  # the run of lanes that can share a sector; 0 where the whole warp can
    local_row_lanes: int = 0  # 0 where each bank has an address of its own
    overrides: dict[str, str] = field(default_factory=dict)  # device parameters that the user set


class LaunchSummary(Record, frozen=True, kw_only=True):
    name: str
    file: str
    kernel: str
    global_size: tuple[int, ...] = field(name="global")
    local_size: tuple[int, ...] = field(name="local")
    offset: tuple[int, ...]
    params: dict[str, int | float]
    groups: int
    warm: bool
    in_sequence: bool = False  # it starts with what earlier commands left in the L2


class Sample(Record, frozen=True, kw_only=True):
    """How much of the launch was simulated; the rest is extrapolated."""

    groups: int
    cores: int
    share: float  # of the launch's instructions


class OccupancySummary(Record, frozen=True, kw_only=True):
    threads_per_core: int
    groups_per_core: int
    limited_by: Literal["threads", "groups", "registers", "local memory", "launch size"]
    max_threads_per_core: Size
    registers: int
    registers_estimated: bool
    local_bytes_per_group: int
    private_bytes_per_item: int
    waves: float
