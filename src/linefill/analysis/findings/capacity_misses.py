"""Data is used again, but only after more than a cache's worth of other data."""

from collections.abc import Iterator

from linefill.analysis.findings import misses
from linefill.analysis.findings.evidence import Access, Evidence
from linefill.analysis.findings.gains import bound
from linefill.analysis.findings.misses import Level
from linefill.analysis.findings.wording import buffers_of, finding
from linefill.model.profile import Finding
from linefill.model.quantities import bytes_text, percent_text

ID = "capacity-misses"
LEAST_SHARE = 0.4  # of the misses at a level
CAUSES = ("uncoalesced", "local-size", "local-staging", "private-memory")  # whose fix shrinks the working set


def find(evidence: Evidence) -> Iterator[Finding]:
    loads = (access for access in evidence.accesses if access.site.kind == "load")
    accesses = [access for access in loads if evidence.explained.get(access) not in CAUSES]
    for level in misses.LEVELS:
        lost = misses.count(accesses, level, "capacity")
        share = lost / max(misses.count(list(evidence.accesses), level), 1)
        gain = bound(evidence, [misses.without(access, level, "capacity") for access in accesses])
        if share < LEAST_SHARE or not gain.is_worth_telling():
            continue
        ranked = sorted(accesses, key=lambda access: -misses.misses_of(access, level).capacity)
        main = ranked[0]
        worst = [
            a
            for a in ranked
            if 4 * misses.misses_of(a, level).capacity >= misses.misses_of(main, level).capacity
        ]
        again = bytes_text(lost * getattr(evidence.device, level).sector_bytes)
        message = (
            f"Lines of {buffers_of(worst)} leave the {bytes_text(misses.cache_bytes(evidence, level))} {level.upper()} "
            f"before their next use, and {again} is fetched again: {percent_text(share)} of its misses.{_working_set(evidence, level)}"
        )
        yield finding(evidence, ID, main, gain, message, _remedy(evidence, level, main))
        return


def _working_set(evidence: Evidence, level: Level) -> str:
    """From the miss curve: the size at which most of these misses are gone."""
    curve = next((curve for curve in evidence.profile.miss_curves if curve.level == level), None)
    size = misses.cache_bytes(evidence, level)
    points = list(zip(curve.size_bytes, curve.miss_ratio, strict=True)) if curve else []
    now = next((ratio for at, ratio in reversed(points) if at <= size), None)
    if now is None or points[-1][0] <= size:
        return ""
    floor = points[-1][1]
    if floor > 0.7 * now:
        return f" Even {bytes_text(points[-1][0])} would not hold them."
    enough = next(at for at, ratio in points if at > size and ratio - floor <= 0.2 * (now - floor))
    return f" They would fit in about {bytes_text(enough)}."


def _remedy(evidence: Evidence, level: Level, main: Access) -> str:
    device, size = evidence.device, misses.cache_bytes(evidence, level)
    if main.site.data_dependent:
        return f"Order the work by the part of {main.site.buffer} that it uses, or make its elements smaller."
    if main.site.space == "local":
        return "Use less __local memory for each work-item: here it shares the caches with the buffers."
    if level == "l2":
        remedy = f"Work in blocks of at most {bytes_text(size / 2 / device.l2.partitions)}, and finish with each before the next."
    else:
        each = bytes_text(size / evidence.profile.occupancy.threads_per_core)
        remedy = f"Work in tiles, or use each value fully while it is in a register: the L1 has {each} for each resident thread."
    if device.warp_width == 1 and main.strides.in_loop and not evidence.kernel.has_barrier:
        remedy += " Threads drift apart on this device; a barrier every few dozen trips keeps them on the same lines."
    return remedy
