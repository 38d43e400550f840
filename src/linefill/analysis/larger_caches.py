"""For each cache: would a larger one help?"""

from dataclasses import replace

from linefill.analysis.cache_traffic import CacheTraffic, cache_traffic
from linefill.analysis.findings import misses
from linefill.analysis.findings.evidence import Evidence
from linefill.analysis.findings.gains import REPORTED_GAIN, Gain, Saving, estimate
from linefill.model.levels import CACHE_NAMES, LargerCache, Level, MissCurve
from linefill.model.quantities import bytes_text

NO_GAIN = 1.05
# If the level below is not full, something else is close behind it, and a small estimate may come to nothing.
FULL, GAIN_IF_NOT_FULL = 0.9, 1.25
MOST_OF_GAIN = 0.85  # of the bytes that the largest size would save
FEW_BYTES = 0.05  # of the traffic
FEW_SETS_LINES = 2  # a stride that is a multiple of this many lines reaches one set in as many, or fewer
DOUBLINGS_NAMED = 2  # when no size saves any


def larger_caches(evidence: Evidence) -> tuple[LargerCache, ...]:
    if evidence.profile.untimed:
        return ()
    levels = (*misses.levels(evidence), "texture")
    return tuple(_answer(evidence, curve) for curve in evidence.profile.miss_curves if curve.level in levels)


def _answer(evidence: Evidence, curve: MissCurve) -> LargerCache:
    """Yes rests on room alone, since a larger cache may keep its conflicts. No holds even without them."""
    traffic, level = cache_traffic(evidence, curve), curve.level
    reads, writes, own = traffic.read_bytes, traffic.written_bytes, traffic.own
    spared = (reads[own] - reads) + (writes[own] - writes)
    at = next(at for at in range(own, len(spared)) if spared[at] >= MOST_OF_GAIN * max(spared[own:]))
    if spared[at] <= FEW_BYTES * traffic.simulated_bytes:
        at = min(own + DOUBLINGS_NAMED, len(spared) - 1)
    likely = _savings(evidence, level, traffic, reads[own] - reads[at], writes[own] - writes[at])
    sure_part = _part_of_waiting(evidence, level)
    speedup = _gain(evidence, [replace(each, waiting=each.waiting * sure_part) for each in likely]).likely
    is_full = evidence.profile.utilisation["dram" if level == "l2" else "l2"] >= FULL
    helps: bool | None = bool(speedup >= (REPORTED_GAIN if is_full else GAIN_IF_NOT_FULL))
    most = _gain(evidence, _most_savings(evidence, level, traffic, at))
    if not helps and (most.likely >= NO_GAIN or most.hoped >= REPORTED_GAIN):
        helps = None
    if helps and (_may_conflict(evidence, level, traffic) or _may_crowd_l1(evidence, level)):
        helps = None
    return LargerCache(
        level=level,
        helps=helps,
        enough_bytes=round(traffic.size_bytes[at]),
        message=_message(evidence, level, traffic, at, helps),
        simulated_read_bytes=round(traffic.simulated_read_bytes),
        simulated_written_bytes=round(traffic.simulated_written_bytes),
        size_bytes=tuple(map(round, traffic.size_bytes.tolist())),
        read_bytes=tuple(map(round, reads.tolist())),
        written_bytes=tuple(map(round, writes.tolist())),
    )


def _message(evidence: Evidence, level: Level, traffic: CacheTraffic, at: int, helps: bool | None) -> str:
    moved, now = traffic.read_bytes + traffic.written_bytes, traffic.simulated_bytes
    below = "DRAM" if level == "l2" else "the L2"
    if level == "l2" and evidence.device.dram.system_cache_bytes:
        below = "the system cache and DRAM"
    size = bytes_text(traffic.size_bytes[at])
    cache = f"{'A' if level == 'texture' else 'An'} {CACHE_NAMES[level]} of {size}"
    change = f"{cache} would exchange {bytes_text(moved[at])} with {below} instead of {bytes_text(now)}"
    same = f"{cache} would exchange about the same {bytes_text(now)} with {below}"
    saves_bytes = now - moved[at] > FEW_BYTES * now
    if helps:
        return f"Yes. {change}, by estimate. `linefill sweep` can simulate the gain."
    if helps is False:
        return f"Hardly. {change}, but something else limits the kernel." if saves_bytes else f"No. {same}."
    if not saves_bytes:
        doubt = f"{same}, going by the curve, but that cannot rule out a gain"
    elif now - moved[traffic.own] > moved[traffic.own] - moved[at] or _may_conflict(evidence, level, traffic):
        doubt = f"{change}, but only without conflicts, and more room need not end those"
    elif _may_crowd_l1(evidence, level):
        doubt = f"{change}, but threads that wait less may evict each other's lines from the L1"
    else:
        doubt = f"{change}, but the estimate shows no clear gain in time"
    return f"Perhaps. {doubt}. `linefill sweep` can simulate it."


def _may_conflict(evidence: Evidence, level: Level, traffic: CacheTraffic) -> bool:
    """Whether most of the lines that are lost lie so far apart that they use few of a larger cache's sets."""
    cache = getattr(evidence.device, level)
    apart = [
        access
        for access in traffic.loads
        if any(
            step and step % (FEW_SETS_LINES * cache.line_bytes) == 0
            for step in (access.strides.by_item[0], access.strides.by_iteration)
        )
    ]
    lost = misses.count(traffic.loads, level, "capacity")
    return cache.set_index != "scattered" and 2 * misses.count(apart, level, "capacity") > lost


def _may_crowd_l1(evidence: Evidence, level: Level) -> bool:
    """Without warps, a slow DRAM lets few threads run at once. All together, their lines overflow the L1."""
    l1 = evidence.device.l1
    own_lines = sum(a.walks and abs(a.strides.by_item[0] or 0) >= l1.line_bytes for a in evidence.accesses)
    in_use_bytes = own_lines * evidence.profile.occupancy.threads_per_core * l1.line_bytes
    return level == "l2" and evidence.kernel.warp_width == 1 and in_use_bytes > l1.size_bytes


def _gain(evidence: Evidence, savings: list[Saving]) -> Gain:
    return estimate(evidence, savings, reach="caches")


def _part_of_waiting(evidence: Evidence, level: Level) -> float:
    """How much of a warp's time is spent waiting for memory, and would go if a miss were a hit."""
    device, simulation = evidence.device, evidence.simulation
    cycles = (simulation.time_ns - device.dispatch.kernel_overhead_ns) * device.clock_mhz / 1000
    threads = min(
        evidence.profile.occupancy.threads_per_core * device.cores,
        simulation.launch.groups * simulation.launch.group_size,
    )
    waited = sum(site.waiting_cycles for site in simulation.sites) / max(threads / simulation.warp_width, 1)
    near, far = getattr(device, level), device.dram if level == "l2" else device.l2
    return min(waited / max(cycles, 1), 1) * max(1 - near.latency_cycles / max(far.latency_cycles, 1), 0)


def _most_savings(evidence: Evidence, level: Level, traffic: CacheTraffic, at: int) -> list[Saving]:
    # A sample's curve may not reach as far back as the launch's reuse does.
    least_read = traffic.least_read_bytes if evidence.profile.sampled else traffic.read_bytes[-1]
    written = traffic.simulated_written_bytes - traffic.written_bytes[-1]
    savings = _savings(evidence, level, traffic, traffic.simulated_read_bytes - least_read, written)
    if level != "l1" or evidence.device.l1.write_policy != "back":
        return savings
    # Larger L1s also end with more of the writes still in them, and send fewer lines twice.
    kept = (traffic.size_bytes[at] - traffic.size_bytes[traffic.own]) * evidence.device.cores
    share = min(kept / max(evidence.profile.totals.dram_write_bytes, 1), 1)
    return [
        replace(each, dram=max(share, each.l2)) if each.access.site.kind == "store" else each
        for each in savings
    ]


def _savings(
    evidence: Evidence, level: Level, traffic: CacheTraffic, read_bytes: float, written_bytes: float
) -> list[Saving]:
    """Of exchanging that many bytes fewer. The reads come off the accesses that fetch lines again."""
    missed = misses.count(traffic.loads, level)
    again = missed - misses.count(traffic.loads, level, "compulsory")
    spared = missed * max(read_bytes, 0) / max(traffic.simulated_read_bytes, 1)
    of_again = min(spared / max(again, 1), 1)
    of_first = min(max(spared - again, 0) / max(missed - again, 1), 1)  # only a warm launch can spare those
    shares = {}
    for access in traffic.loads:
        own, first = misses.count([access], level), misses.count([access], level, "compulsory")
        shares[access] = ((own - first) * of_again + first * of_first) / max(own, 1)
    of_writes = min(max(written_bytes, 0) / max(traffic.simulated_written_bytes, 1), 1)
    shares |= {access: max(of_writes, shares.get(access, 0)) for access in traffic.stores}
    return [
        Saving(access, dram=share, waiting=share)
        if level == "l2"
        else Saving(access, l2=share, waiting=share)
        for access, share in shares.items()
    ]
