"""Runs every microbenchmark on a device. The latency curve comes first, and places the others."""

from time import perf_counter
from typing import Any

from linefill.hardware.driver import core_groups, driver_errors
from linefill.hardware.probe import latency, throughput
from linefill.hardware.probe.bench import Bench, power_of_two_below
from linefill.hardware.probe.record import Record, Recording
from linefill.hardware.probe.steps import find_levels
from linefill.model.progress import Progress, no_progress

CACHE_SHARE = 0.7  # of a cache, at most, for its bandwidth
GAP_OVERFILL = 32  # the gap test touches as little as a sixteenth of its footprint


def survey_chip(
    device: Any, max_footprint_bytes: int | None = None, progress: Progress = no_progress
) -> Recording:
    remedy = "If it ran out of memory, give a smaller --max-footprint."
    with driver_errors(f"probing {device.name.strip()}", remedy):
        records = [_survey(group, max_footprint_bytes, progress) for group in core_groups(device)]
    return Recording(core_groups=records)


def _survey(device: Any, max_footprint_bytes: int | None, progress: Progress) -> Record:
    start = perf_counter()
    progress("Building the probe's kernels", None)
    bench = Bench(device, max_footprint_bytes)
    throughput.warm_up(bench)
    by_footprint = latency.latency_by_footprint(bench, progress)
    caches = [round(level.size_bytes) for level in find_levels(by_footprint) if level.size_bytes]
    progress("Measuring cache lines", None)
    by_spacing = {size: latency.latency_by_spacing(bench, size) for size in caches}
    by_gap = {size: latency.latency_by_gap(bench, GAP_OVERFILL * size) for size in caches}
    texture = latency.texture_latency_by_footprint(bench, progress)
    progress("Measuring bandwidth and arithmetic", None)
    bench.run_in_slices("fill_random", bench.data_bytes // 4, bench.data)
    footprints = [*(power_of_two_below(CACHE_SHARE * size) for size in caches), bench.data_bytes]
    return Record(
        claims=bench.claims(),
        latency_by_footprint=by_footprint,
        latency_by_spacing=by_spacing,
        latency_by_gap=by_gap,
        texture_latency_by_footprint=texture,
        local_latency=latency.local_latency(bench),
        bandwidth_by_footprint=throughput.bandwidth_by_footprint(bench, min(caches, default=0)),
        bandwidth_by_width={
            size: throughput.bandwidth_by_width(bench, size, in_l1=size < min(caches, default=0))
            for size in footprints
        },
        triad_bandwidth=throughput.triad_bandwidth(bench),
        local_bandwidth_by_stride_words=throughput.local_bandwidth_by_stride(bench),
        texture_bandwidth=throughput.texture_bandwidth(bench),
        time_share_by_run_items=throughput.time_share_by_run_items(bench),
        operations_per_ns=throughput.operations_per_ns(bench),
        operation_latency=latency.operation_latency(bench),
        groups_per_ns=throughput.groups_per_ns(bench),
        launches_per_ns=throughput.launches_per_ns(bench),
        longest_launch_ns=bench.longest_launch_ns,
        duration_s=round(perf_counter() - start, 1),
    )
