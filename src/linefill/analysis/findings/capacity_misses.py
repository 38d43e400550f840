"""Data is used again, but only after more than a cache's worth of other data."""

from collections.abc import Iterator
from dataclasses import replace
from math import log2

from linefill.analysis.findings import misses
from linefill.analysis.findings.evidence import Access, Evidence
from linefill.analysis.findings.gains import all_of, estimate
from linefill.analysis.findings.unused_bytes import compulsory_share, is_only_stored
from linefill.analysis.findings.wording import buffers_of, finding
from linefill.backend.scheduling.spills import SPILLS_NAME
from linefill.model.profile import Finding, Level
from linefill.model.quantities import bytes_text, percent_text

ID = "capacity-misses"
MOST_COMPULSORY = 0.4  # of a written buffer's DRAM traffic; the rest moves lines a second time
WITHIN_REACH = 4  # a working set of up to this many times the cache's size nearly fits
ABOUT_ONCE = 1.25
LEAST_SHARE = 0.4  # of the misses at a level
# Findings whose own fix shrinks the working set.
CAUSES = ("uncoalesced", "local-size", "local-staging", "private-memory", "image-reads", "image-candidate")


def find(evidence: Evidence) -> Iterator[Finding]:
    yield from _reloaded(evidence)
    yield from _rewritten(evidence)


def _rewritten(evidence: Evidence) -> Iterator[Finding]:
    """A store never counts as a miss, but its line too can leave before the rest of it is written."""
    shares = {
        access: compulsory_share(evidence, access.buffer)
        for access in evidence.unexplained()
        if access.buffer and access.in_buffer and is_only_stored(evidence, access.buffer)
    }
    savings = [
        replace(all_of(access, 1 - share), pipe=0, dram=1 - share)
        for access, share in shares.items()
        if share <= MOST_COMPULSORY
    ]
    gain = estimate(evidence, savings)
    if savings and gain.is_worth_reporting():
        main = max((saving.access for saving in savings), key=lambda access: access.dram_bytes)
        message = (
            f"Lines of {main.site.buffer} leave the {bytes_text(evidence.device.l2.size_bytes)} L2 partly "
            "written, and come back for the rest: "
            f"DRAM moves {bytes_text(main.dram_bytes)} for {bytes_text(main.site.distinct_bytes)} of stores."
        )
        remedy = (
            f"Write each {evidence.device.l2.line_bytes} B line in one go: let a work-item, "
            "or neighbours in dimension 0, fill it."
        )
        yield finding(evidence, ID, main, gain, message, remedy)


def _reloaded(evidence: Evidence) -> Iterator[Finding]:
    loads = (a for a in evidence.accesses if a.site.kind != "store" and a.site.buffer != SPILLS_NAME)
    unexplained = [access for access in loads if evidence.explained.get(access) not in CAUSES]
    levels: tuple[Level, ...] = (*misses.levels(evidence), "texture")
    for level in levels:
        accesses = misses.through(evidence, unexplained, level)
        lost = misses.count(accesses, level, "capacity")
        share = lost / max(misses.count(misses.through(evidence, evidence.accesses, level), level), 1)
        gain = estimate(evidence, [misses.without(access, level, "capacity") for access in accesses])
        enough = _enough_bytes(evidence, level)
        nearly_fits = enough is not None and enough <= WITHIN_REACH * misses.cache_bytes(evidence, level)
        thrashes = level == "l1" and nearly_fits and misses.thrashes(evidence, "capacity")
        if share < LEAST_SHARE or not (thrashes or gain.is_worth_reporting()):
            continue
        ranked = sorted(accesses, key=lambda access: -misses.misses_of(access, level).capacity)
        main = ranked[0]
        worst = [
            a
            for a in ranked
            if 4 * misses.misses_of(a, level).capacity >= misses.misses_of(main, level).capacity
        ]
        again = bytes_text(lost * getattr(evidence.device, level).sector_bytes)
        use = "the next run uses them" if _is_between_runs(evidence, level, main) else "their next use"
        message = (
            f"Lines of {buffers_of(worst)} leave the {bytes_text(misses.cache_bytes(evidence, level))} "
            f"{'texture cache' if level == 'texture' else level.upper()} "
            f"before {use}, and {again} is fetched again: {percent_text(share)} of its misses."
            f"{_working_set(evidence, level, enough)}{misses.hidden_text(gain)}"
        )
        yield finding(evidence, ID, main, gain, message, _remedy(evidence, level, main))
        return


def _is_between_runs(evidence: Evidence, level: Level, main: Access) -> bool:
    """Whether a warm launch fetches each line about once, so that no order within it would help."""
    if not (level == "l2" and evidence.profile.launch.warm and main.buffer):
        return False
    return main.buffer.fetched_bytes <= ABOUT_ONCE * main.buffer.footprint_bytes


def _enough_bytes(evidence: Evidence, level: Level) -> int | None:
    """From the miss curve: the size at which most of these misses are gone."""
    curve = next((curve for curve in evidence.profile.miss_curves if curve.level == level), None)
    size = misses.cache_bytes(evidence, level)
    points = list(zip(curve.size_bytes, curve.miss_ratio, strict=True)) if curve else []
    now = next((ratio for at, ratio in reversed(points) if at <= size), 0)
    if not points or (floor := points[-1][1]) >= 0.7 * now:
        return None
    enough = next((at for at, ratio in points if at > size and ratio - floor <= 0.2 * (now - floor)), None)
    return enough and size << max(round(log2(enough / size)), 1)  # the curve's sizes are only near those


def _working_set(evidence: Evidence, level: Level, enough: int | None) -> str:
    touched, partitions = (
        sum(buffer.footprint_bytes for buffer in evidence.profile.buffers),
        evidence.device.l2.partitions,
    )
    if level == "l2" and (not enough or enough > touched):
        copies = f", and what all cores read is kept {partitions} times" if partitions > 1 else ""
        return f" The kernel touches {bytes_text(touched)}{copies}."
    return f" They would fit in {bytes_text(enough)}." if enough else ""


def _remedy(evidence: Evidence, level: Level, main: Access) -> str:
    device, size = evidence.device, misses.cache_bytes(evidence, level)
    if level == "texture":
        return "Read each texel fewer times: compute several neighbouring results in a work-item."
    block = bytes_text(size / 2 / device.l2.partitions)
    if _is_between_runs(evidence, level, main):
        return f"Split the data into blocks of at most {block}, and make every launch on one before the next."
    if main.site.space == "local":
        return (
            "Use less __local memory for each work-item, since here it shares the caches with the buffers: "
            "make the tiles shallower, or store narrower elements and widen them as they are read."
        )
    if main.walks and level == "l1" and abs(main.strides.by_item[0] or size) > main.site.access_bytes:
        return (
            f"Each of a core's {evidence.profile.occupancy.threads_per_core:,} threads keeps a line of its "
            "own in use. "
            f"Take a whole {device.l1.line_bytes} B line at once with vector loads, "
            "or let neighbours share lines."
        )
    if main.site.data_dependent:
        return f"Order the work by the part of {main.site.buffer} that it uses, or make its elements smaller."
    if level == "l2":
        remedy = f"Work in blocks of at most {block}, and finish with each before the next."
    else:
        each = bytes_text(size / evidence.profile.occupancy.threads_per_core)
        remedy = (
            "Work in tiles, or use each value fully while it is in a register: "
            f"the L1 has {each} for each resident thread."
        )
    if evidence.kernel.warp_width == 1 and main.strides.in_loop and not evidence.kernel.has_barrier:
        remedy += (
            " Threads drift apart on this device; a barrier every few dozen iterations keeps them on "
            "the same lines."
        )
    return remedy
