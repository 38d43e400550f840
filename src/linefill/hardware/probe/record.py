"""What a probe measured, before any of it is interpreted. Users store these, so only add fields."""

from pathlib import Path

import msgspec
from msgspec import Struct

from linefill.model.errors import InputError

Curve = dict[int, float]


class Claims(Struct, frozen=True, kw_only=True):
    """What the driver says of the device."""

    name: str
    driver: str
    language_version: str
    extensions: tuple[str, ...]
    cores: int
    clock_mhz: int
    cache_bytes: int
    cache_line_bytes: int
    local_dedicated: bool
    local_memory_bytes: int
    constant_buffer_bytes: int
    max_work_group_size: int
    max_work_item_sizes: tuple[int, ...]
    work_group_multiple: int


class Rate(Struct, frozen=True):
    """The best of some repeats, and how near to it their median came (0 to 1)."""

    best: float
    steadiness: float


class Record(Struct, frozen=True, kw_only=True):
    """One OpenCL device. Latencies are in nanoseconds and bandwidths in GB/s; keys are bytes unless named."""

    claims: Claims
    latency_by_footprint: Curve
    latency_by_spacing: list[Curve]  # for each cache: one load in every so many bytes of a little too much
    latency_by_gap: list[Curve]  # for each cache: a load so many bytes after one that missed it
    texture_latency_by_footprint: Curve
    local_latency: float
    bandwidth_by_footprint: Curve
    bandwidth_by_width: list[dict[int, Rate]]  # for each cache and then DRAM, by the bytes of one load
    local_bandwidth_by_stride_words: dict[int, Rate]
    texture_bandwidth: Rate | None
    time_share_by_run_items: Curve  # with half of the work-items idle, in runs of so many
    operations_per_ns: dict[str, Rate]
    operation_latency: float
    groups_per_ns: Rate
    launches_per_ns: Rate
    longest_launch_ns: float
    duration_s: float


class Recording(Struct, frozen=True, kw_only=True):
    schema: int = 1
    core_groups: list[Record]  # one for each OpenCL device of the chip


def encode_recording(recording: Recording) -> bytes:
    return msgspec.json.format(msgspec.json.encode(recording), indent=1) + b"\n"


def read_recording(path: Path) -> Recording:
    remedy = "Give the .curves.json file that `linefill probe` wrote beside its device file."
    try:
        return msgspec.json.decode(path.read_text("utf-8-sig"), type=Recording)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", remedy, str(path)) from error
    except (msgspec.DecodeError, UnicodeError) as error:
        raise InputError(f"is not a probe's recording: {error}", remedy, str(path)) from error
