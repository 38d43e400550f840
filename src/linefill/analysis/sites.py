"""Each access's metrics, and its share of the time."""

from linefill.model.device import Device
from linefill.model.kernel import Site
from linefill.model.profile import Bottleneck, Misses, SiteProfile
from linefill.simulator import Counters, SiteCounts


def site_profiles(simulation: Counters, bottleneck: Bottleneck, device: Device) -> tuple[SiteProfile, ...]:
    """In the order of the kernel's sites."""
    kernel = simulation.kernel
    data_dependent = {
        instruction.access.site
        for block in kernel.function.blocks
        for instruction in block.instructions
        if instruction.access and instruction.access.data_dependent
    }
    loads = [
        _load(site, counts, bottleneck, device)
        for site, counts in zip(kernel.sites, simulation.sites, strict=True)
    ]
    total = sum(loads) or 1
    merged: list[set[int]] = [set() for _ in kernel.sites]
    for phase in (phase for region in simulation.schedule.regions for phase in region.phases):
        for transfer in phase.transfers:
            others = ((at, simulation.sites[at]) for at in transfer.merged_sites)
            merged[transfer.access.site] |= {at for at, own in others if own.accesses and not own.requests}
    return tuple(
        _profile(site, counts, load / total, number in data_dependent, merged[number])
        for number, (site, counts, load) in enumerate(zip(kernel.sites, simulation.sites, loads, strict=True))
    )


def _load(site: Site, counts: SiteCounts, bottleneck: Bottleneck, device: Device) -> float:
    """What the access puts on the bottleneck, or else how long warps wait for it."""
    through_texture = site.space == "image" and site.kind == "load"
    is_shared = device.texture is None  # images then take turns with buffers at the L1's tags
    in_pipe = counts.pipe_cycles * (is_shared or not through_texture)
    is_banked = site.space == "local" and device.local.dedicated
    loads = {
        "dram": counts.dram_cycles,
        "l2": counts.l2_cycles,
        "l1": in_pipe,
        "local": in_pipe,
        "texture": counts.pipe_cycles * (through_texture or (is_shared and not is_banked)),
        "atomics": counts.atomic_cycles,
    }
    return loads.get(bottleneck, counts.waiting_cycles)


def _misses(sectors: float, shares: tuple[float, float, float]) -> Misses:
    compulsory, conflict = round(sectors * shares[0]), round(sectors * shares[2])
    return Misses(
        compulsory=compulsory, capacity=max(round(sectors) - compulsory - conflict, 0), conflict=conflict
    )


def _profile(
    site: Site, counts: SiteCounts, time_share: float, data_dependent: bool, merged: set[int]
) -> SiteProfile:
    looked_up = counts.sectors if site.kind == "load" else 0
    return SiteProfile(
        file=site.location.file,
        source_line=site.location.source_line,
        column=site.location.column,
        function=site.location.function,
        inlined_at=site.inlined_at,
        buffer=site.buffer,
        space=site.space,
        kind=site.kind,
        access_bytes=counts.access_bytes,
        accesses=round(counts.accesses),
        requests=round(counts.requests),
        requested_bytes=round(counts.requested_bytes),
        distinct_bytes=round(counts.distinct_bytes),
        sectors=round(counts.sectors),
        ideal_sectors=round(counts.ideal_sectors),
        cache_lines=round(counts.cache_lines),
        sector_hits=max(round(looked_up) - round(counts.missed_sectors), 0),
        wavefronts=round(counts.wavefronts),
        ideal_wavefronts=round(counts.ideal_wavefronts),
        atomic_collisions=round(counts.atomic_collisions),
        l2_read_bytes=round(counts.l2_read_bytes),
        l2_write_bytes=round(counts.l2_write_bytes),
        dram_read_bytes=round(counts.dram_read_bytes),
        dram_write_bytes=round(counts.dram_write_bytes),
        l1_misses=_misses(counts.missed_sectors, counts.l1_causes),
        l2_misses=_misses(counts.l2_missed_sectors, counts.l2_causes),
        time_share=round(time_share, 4),
        data_dependent=data_dependent,
        example_addresses=counts.example_addresses,
        merged=tuple(sorted(merged)),
    )
