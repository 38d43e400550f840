"""Simulates a launch, and writes down the Profile without its advice."""

from collections.abc import Sequence

from msgspec import structs

from linefill import devices
from linefill.analysis.arithmetic import arithmetic_profiles
from linefill.analysis.assumptions import assumptions
from linefill.analysis.buffers import buffer_profiles
from linefill.analysis.certainty import with_certainty
from linefill.analysis.dram_time import dram_time
from linefill.analysis.possible_faults import sort_out
from linefill.analysis.shared_stores import with_shared_stores
from linefill.analysis.sites import site_profiles
from linefill.analysis.verdict import bottleneck_of, verdict
from linefill.backend.schedule import Schedule
from linefill.devices.uncertainty import model_error_sentence
from linefill.executor import with_faults
from linefill.ir.kernel import Kernel, Removed
from linefill.model.device import Device
from linefill.model.fault import Fault
from linefill.model.hits import look_ups, sum_misses
from linefill.model.launch import Launch
from linefill.model.profile import (
    DeviceSummary,
    LaunchSummary,
    OccupancySummary,
    Profile,
    RemovedAccess,
    SiteProfile,
    Totals,
)
from linefill.model.progress import Progress
from linefill.model.settings import Settings
from linefill.model.version import __version__
from linefill.simulator import Counters, simulate

FLOAT_BITS = 32
_EMPTIED = "It has no time: an optimiser takes the fault to be impossible, and deletes work that meets it."
_STOPPED = "It has no time: the launch was stopped before its end."


def profile_launch(
    kernel: Kernel,
    launch: Launch,
    device: Device,
    settings: Settings,
    progress: Progress,
    hidden_faults: tuple[Fault, ...] = (),
    known_schedule: Schedule | None = None,
) -> tuple[Profile, Counters]:
    simulation = simulate(kernel, launch, device, settings, progress, known_schedule=known_schedule)
    simulation, summary = with_shared_stores(simulation), _device_summary(device, simulation)
    bottleneck = bottleneck_of(simulation.utilisation)
    sites = site_profiles(simulation, bottleneck, device)
    arithmetic, texts = arithmetic_profiles(simulation, device), kernel.inlined.sources
    totals = _totals(simulation, sites, summary)
    dram_bytes = totals.own_dram_bytes
    faults, possible_faults = sort_out(with_faults(simulation.faults, hidden_faults))
    is_stopped = any(fault.id == "runaway" for fault in faults)
    profile = Profile(
        version=__version__,
        device=summary,
        launch=_launch_summary(simulation.launch, settings),
        verdict="",
        sampled=simulation.sampled,
        sample=simulation.sample,
        time_ns=round(simulation.time_ns, 1),
        untimed=_EMPTIED if hidden_faults else _STOPPED if is_stopped else "",
        launch_overhead_ns=device.opencl.launch_overhead_ns,
        kernel_overhead_ns=device.dispatch.kernel_overhead_ns,
        bottleneck=bottleneck,
        utilisation={unit: round(share, 4) for unit, share in simulation.utilisation.items()},
        operations_per_byte=totals.float_operations / dram_bytes if dram_bytes else None,
        dram_time=dram_time(simulation, totals, device),
        occupancy=_occupancy(simulation, device),
        totals=totals,
        sites=sites,
        arithmetic=arithmetic,
        buffers=buffer_profiles(simulation, sites),
        evictions=simulation.evictions,
        miss_curves=simulation.miss_curves,
        removed=tuple(map(_removed, kernel.removed)),
        assumptions=tuple(assumptions(simulation)),
        findings=possible_faults,
        faults=faults,
        sources=kernel.sources | {row.file: texts[row.file] for row in arithmetic if row.file in texts},
    )
    if not profile.untimed:
        profile = with_certainty(profile, simulation, device)
    return structs.replace(profile, verdict=verdict(profile)), simulation


def _device_summary(device: Device, simulation: Counters) -> DeviceSummary:
    parameters, arithmetic = devices.parameters_of(device), device.arithmetic
    lanes = arithmetic.float_lanes * max(arithmetic.vector_bits // FLOAT_BITS, 1)
    return DeviceSummary(
        id=device.id,
        name=device.name,
        checked=device.checked,
        checked_how=device.checked_how,
        architecture=device.architecture,
        time_error_how=model_error_sentence(device),
        cores=device.cores,
        warp_width=simulation.warp_width,
        sector_bytes=device.l1.sector_bytes,
        cache_line_bytes=device.l1.line_bytes,
        l1_bytes=simulation.residency.l1_bytes,
        has_l1=device.has_l1,
        coalesce_lanes=device.l1.coalesce_lanes,
        l2_bytes=device.l2.size_bytes,
        local_dedicated=device.local.dedicated,
        local_banks=device.local.banks,
        local_bank_bytes=device.local.bank_bytes,
        local_row_lanes=device.local.row_lanes,
        max_access_bytes=device.l1.max_access_bytes,
        dram_gigabytes_per_second=device.dram.gigabytes_per_second,
        peak_gigaflops=2 * lanes * device.cores * device.clock_mhz / 1000,
        texture_cache_bytes=device.texture.size_bytes if device.texture else 0,
        overrides={
            name: str(parameters[name])
            for name, origin in device.provenance.items()
            if origin == devices.OVERRIDE
        },
    )


def _launch_summary(launch: Launch, settings: Settings) -> LaunchSummary:
    return LaunchSummary(
        name=launch.name,
        file=launch.source.name,
        kernel=launch.signature.name,
        global_size=launch.global_size,
        local_size=launch.local_size,
        offset=launch.offset,
        params=dict(launch.params),
        groups=launch.groups,
        warm=settings.warm,
        in_sequence=settings.lacking is not None and not settings.warm,
    )


def _occupancy(simulation: Counters, device: Device) -> OccupancySummary:
    fit, launch = simulation.residency, simulation.launch
    threads = fit.groups * launch.group_size if fit.whole_groups or simulation.warp_width > 1 else fit.warps
    return OccupancySummary(
        threads_per_core=threads,
        groups_per_core=fit.groups,
        limited_by=fit.limited_by,
        max_threads_per_core=device.occupancy.max_threads,
        registers=fit.registers,
        registers_estimated=launch.registers is None,
        local_bytes_per_group=simulation.local_bytes,
        private_bytes_per_item=simulation.private_bytes,
        waves=round(launch.groups * launch.group_size / (threads * device.cores), 3),
    )


def _totals(simulation: Counters, sites: Sequence[SiteProfile], device: DeviceSummary) -> Totals:
    def total(field: str, spaces: str = "", kinds: str = "") -> int:
        chosen = (s for s in sites if s.space in (spaces or s.space) and s.kind in (kinds or s.kind))
        return sum(getattr(site, field) for site in chosen)

    buffers = "global constant"  # __constant data is global memory that is only read
    cached = f"{buffers} private" if device.local_dedicated else f"{buffers} private local"
    pairs = zip(sites, simulation.sites, strict=True)
    loads = [counts for site, counts in pairs if site.space in buffers and site.kind == "load"]
    dirtied = total("dram_write_bytes")
    dirty_left = min(round(simulation.dirty_bytes_left), dirtied)
    # A warm launch also writes back what it finds dirty, unless that is still there at its end.
    inherited = max(round(simulation.found_dirty_bytes - simulation.dirty_bytes_left) + dirty_left, 0)
    l1_sectors, l1_sector_hits = look_ups(sites, device, "l1")
    return Totals(
        load_requests=sum(round(counts.l1_requests) for counts in loads),
        load_sectors=total("sectors", buffers, "load"),
        load_sector_hits=total("sector_hits", buffers, "load"),
        store_requests=total("requests", buffers, "store"),
        store_sectors=total("sectors", buffers, "store"),
        atomic_requests=total("requests", buffers, "atomic"),
        atomic_sectors=total("sectors", buffers, "atomic"),
        local_load_wavefronts=total("wavefronts", "local", "load"),
        local_store_wavefronts=total("wavefronts", "local", "store"),
        requested_read_bytes=total("requested_bytes", cached, "load"),
        requested_write_bytes=total("requested_bytes", f"{cached} image", "store atomic"),
        local_bytes=total("requested_bytes", "local"),
        texture_bytes=total("requested_bytes", "image", "load"),
        texture_requests=total("requests", "image", "load"),
        texture_sectors=total("sectors", "image", "load"),
        texture_sector_hits=total("sector_hits", "image", "load"),
        l2_read_bytes=total("l2_read_bytes"),
        l2_write_bytes=total("l2_write_bytes"),
        dram_read_bytes=total("dram_read_bytes"),
        dram_write_bytes=dirtied - dirty_left + inherited,
        dirty_bytes_left=dirty_left,
        l1_misses=sum_misses(site.l1_misses for site in sites),
        l2_misses=sum_misses(site.l2_misses for site in sites),
        warp_instructions=round(simulation.warp_instructions),
        float_operations=round(simulation.float_operations),
        inherited_write_bytes=inherited,
        l1_sectors=l1_sectors,
        l1_sector_hits=l1_sector_hits,
    )


def _removed(removed: Removed) -> RemovedAccess:
    site, place = removed.site, removed.site.location
    return RemovedAccess(
        file=place.file,
        source_line=place.source_line,
        column=place.column,
        buffer=site.buffer,
        space=site.space,
        kind=site.kind,
        how=removed.how,
    )
