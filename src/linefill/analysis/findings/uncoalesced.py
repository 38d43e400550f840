"""The lanes of a warp touch more sectors than their bytes need, and each sector is a transaction."""

from collections.abc import Iterator

from msgspec import structs

from linefill.analysis.findings import scatter_causes as causes
from linefill.analysis.findings.evidence import Access, Evidence
from linefill.analysis.findings.gains import Saving, dram_saved, estimate, least_pipe_cycles, saved
from linefill.analysis.findings.rewriting import rewritten, summed
from linefill.analysis.findings.second_causes import Candidate, candidate
from linefill.analysis.findings.unused_bytes import compulsory_share, is_sparse
from linefill.analysis.findings.wording import finding, likewise, named, sector_noun
from linefill.model.quantities import counted, figures

ID = "uncoalesced"
SCATTERED = 1.9  # sectors over the fewest possible; a misaligned warp stays under it
GLARING = 2.5  # the same, over the whole kernel
JUMBLED = 4  # sectors over the fewest possible, from which DRAM too is accessed out of sequence
MUCH_OF_DRAM = 0.1  # of the time that it spends on an access
REWRITES: dict[causes.Advice, str] = {
    causes.swapped: "swap-dimensions",
    causes.transposed: "tile-transpose",
    causes.runs: "interleave",
}


def find(evidence: Evidence) -> Iterator[Candidate]:
    by_cause: dict[causes.Advice, list[Access]] = {}
    for access in evidence.unexplained():
        if is_scattered(evidence, access):
            by_cause.setdefault(causes.cause_of(evidence, access), []).append(access)
    total = sum(access.site.sectors for access in evidence.accesses if access.in_buffer)
    if evidence.launch.local_size[0] >= evidence.kernel.warp_width / 2:
        by_cause.pop(causes.short_rows, None)  # two misaligned rows, which no wider group would mend by much
    if causes.transposed in by_cause:
        by_cause.pop(causes.short_rows, None)  # a wider group would scatter the column's accesses further
    for advice, accesses in by_cause.items():
        gain = estimate(evidence, [_saving(evidence, access) for access in accesses])
        extra = sum(access.site.sectors - access.site.ideal_sectors for access in accesses)
        is_glaring = advice is not causes.gathered and total >= GLARING * (total - extra)
        if advice in REWRITES:
            extra_sectors = summed(accesses, lambda site: site.sectors - site.ideal_sectors)
            gain = rewritten(evidence, gain, (REWRITES[advice],), extra_sectors, is_glaring) or gain
        # While unused bytes keep DRAM busy the gain looks small, but this would be the next bottleneck.
        is_masked = (
            is_glaring
            and all(a.buffer and is_sparse(evidence, a.buffer) for a in accesses)
            and evidence.profile.bottleneck == "dram"
        )
        main = max(accesses, key=lambda access: _blame(access, extra))
        site, (cause, remedy) = main.site, advice(evidence, main)
        fewest = site.fewest_sectors(evidence.profile.device) / site.requests
        message = (
            f"The {named(main)} touches "
            f"{counted(site.sectors / site.requests, sector_noun(evidence))} a request "
            f"where {figures(fewest)} would do: {cause}."
        )
        message += likewise(main, accesses) + _traffic(evidence, main)
        found = finding(evidence, ID, main, gain, message, remedy)
        if is_masked and not gain.is_worth_reporting(is_glaring):
            evidence.explain(accesses, ID)
            yield Candidate(structs.replace(found, hidden_by="unused-bytes"), gain)
        else:  # a gather from a table too large for the cache gets that finding too
            yield candidate(
                evidence, found, gain, accesses if advice is not causes.gathered else (), is_glaring
            )


def _blame(access: Access, extra_sectors: int) -> tuple[float, float, bool]:
    """Of those that waste about as much, the costliest is named."""
    site = access.site
    wasted = (site.sectors - site.ideal_sectors) / extra_sectors
    return round(wasted, 2), round(site.time_share, 1), site.kind == "load"


def is_scattered(evidence: Evidence, access: Access) -> bool:
    site, fewest = access.site, access.site.fewest_sectors(evidence.profile.device)
    is_wasteful = site.sectors >= SCATTERED * fewest and site.sectors - fewest > 1.2 * site.requests
    width = evidence.kernel.warp_width
    if site.data_dependent and site.sectors < width / 4 * site.requests:
        return False  # few lanes are active, or most of them agree
    is_small = access.buffer and access.buffer.used_bytes <= evidence.device.opencl.local_memory_bytes
    if site.kind == "atomic" and is_small:
        return False  # lanes that came together on a few counters would only take turns there
    return width > 1 and access.in_buffer and is_wasteful


def _saving(evidence: Evidence, access: Access) -> Saving:
    """Bytes that are never used are not counted here: `unused-bytes` has them."""
    site, buffer = access.site, access.buffer
    pipe = saved(access.counts.pipe_cycles, least_pipe_cycles(evidence, access))
    # Whichever access comes first takes the misses, so those of one buffer are reckoned together.
    alike = evidence.uses[access.use]
    least_bytes = alike.ideal_sectors * evidence.device.l1.sector_bytes
    if buffer and site.kind == "load" and not site.data_dependent and not is_sparse(evidence, buffer):
        least_bytes = min(least_bytes, buffer.group_footprint_bytes * evidence.launch.groups or least_bytes)
    l2 = saved(alike.l2_bytes, least_bytes)
    dram = 1 - compulsory_share(evidence, buffer) if buffer else 0
    if buffer and not is_sparse(evidence, buffer):
        # Fields that lie apart are no longer written back, or fetched, for their neighbours' sake.
        dram = max(dram, saved(alike.dram_bytes, alike.distinct_bytes))
        if site.sectors >= JUMBLED * site.ideal_sectors:
            dram = dram_saved(evidence, access, access.dram_bytes * (1 - dram))
    return Saving(
        access,
        pipe=pipe,
        l2=l2,
        dram=dram,
        atomic=saved(site.sectors, site.ideal_sectors),
        waiting=max(pipe, l2),
    )


def _traffic(evidence: Evidence, access: Access) -> str:
    if not (buffer := access.buffer):
        return ""
    if (share := compulsory_share(evidence, buffer)) < 0.75:
        return (
            " Lines are evicted before the rest of them is used, "
            f"so DRAM moves {buffer.name} {figures(1 / share)} times."
        )
    if is_sparse(evidence, buffer):
        return " That costs transactions, besides the bytes that go unused."
    if evidence.profile.bottleneck == "dram" and _saving(evidence, access).dram >= MUCH_OF_DRAM:
        return " DRAM moves no more bytes for it, but takes longer over scattered ones."
    return " The cost is in transactions: DRAM moves no more for it."
