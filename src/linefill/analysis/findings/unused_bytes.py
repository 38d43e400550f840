"""DRAM moves whole bursts, and the kernel uses only part of each."""

from collections.abc import Iterator
from dataclasses import replace
from math import prod

from linefill.analysis.findings.evidence import Access, Evidence, once_a_buffer
from linefill.analysis.findings.gains import (
    Saving,
    all_of,
    dram_saved,
    estimate,
    least_pipe_cycles,
    saved,
    share_of,
)
from linefill.analysis.findings.second_causes import Candidate, candidate
from linefill.analysis.findings.wording import data_sources, finding, likewise, named
from linefill.model.profile import BufferProfile
from linefill.model.quantities import bytes_text, percent_text

ID = "unused-bytes"
MOST_USED = 0.6  # of the bytes touched, for a buffer to count as sparse
FEWEST_BURSTS = 64  # less DRAM traffic than this is not worth a finding
MINOR_SHARE = 0.02  # of the DRAM traffic
GLARING_SHARE = 0.3  # of the DRAM's work


def find(evidence: Evidence) -> Iterator[Candidate]:
    moved = sum(access.dram_bytes for access in evidence.accesses)
    accesses = [
        a
        for a in evidence.unexplained()
        if a.in_buffer and a.buffer and a.dram_bytes > MINOR_SHARE * moved and is_sparse(evidence, a.buffer)
    ]
    savings = [packed_saving(evidence, access) for access in accesses]
    gain = estimate(evidence, savings)
    is_tiny = moved < FEWEST_BURSTS * evidence.device.dram.burst_bytes
    if is_tiny or not accesses:
        return
    main = max(accesses, key=lambda access: access.dram_bytes)
    assert main.buffer
    used, touched = evidence.used_bytes(main.buffer), touched_bytes(evidence, main.buffer)
    message = (
        f"The kernel uses {bytes_text(used)} of {main.buffer.name}, but scattered over {bytes_text(touched)} "
        f"({percent_text(used / touched)}), and DRAM moves all of that: "
        f"it reads {evidence.device.dram.burst_bytes} B at a time."
    )
    cause, remedy = _advice(evidence, main)
    others = [access for access in accesses if access is main or access.buffer is not main.buffer]
    found = finding(evidence, ID, main, gain, message + cause + likewise(main, others), remedy)
    yield candidate(evidence, found, gain, glaring=share_of(evidence, savings, "dram") >= GLARING_SHARE)


def is_sparse(evidence: Evidence, buffer: BufferProfile) -> bool:
    return evidence.used_bytes(buffer) <= MOST_USED * touched_bytes(evidence, buffer)


@once_a_buffer
def touched_bytes(evidence: Evidence, buffer: BufferProfile) -> float:
    """What DRAM would move if nothing were fetched twice."""
    burst_bytes = evidence.device.dram.burst_bytes
    bursts = buffer.footprint_bytes * max(burst_bytes / evidence.device.l2.sector_bytes, 1)
    touched = max(buffer.footprint_bytes, min(buffer.fetched_bytes, bursts, buffer.size_bytes), 1)
    if evidence.profile.sampled and all(access.walks for access in evidence.of_buffer(buffer.name)):
        # A sample overstates the footprint of runs, each of which wastes a burst at most.
        return min(touched, evidence.used_bytes(buffer) + prod(evidence.launch.global_size) * burst_bytes)
    return touched


@once_a_buffer
def is_only_stored(evidence: Evidence, buffer: BufferProfile) -> bool:
    return all(access.site.kind == "store" for access in evidence.of_buffer(buffer.name))


@once_a_buffer
def compulsory_share(evidence: Evidence, buffer: BufferProfile) -> float:
    """Of the buffer's DRAM traffic, the part that is not a repeat."""
    own = evidence.of_buffer(buffer.name)
    writes = any(access.site.kind != "load" for access in own)
    reads = any(access.site.kind != "store" for access in own) or is_sparse(evidence, buffer)
    moved = sum(access.dram_bytes for access in own)
    return min((reads + writes) * touched_bytes(evidence, buffer) / max(moved, 1), 1)


def packed_saving(evidence: Evidence, access: Access) -> Saving:
    assert access.buffer
    kept = evidence.used_bytes(access.buffer) / touched_bytes(evidence, access.buffer)
    pipe = saved(access.counts.pipe_cycles, least_pipe_cycles(evidence, access))
    needed = access.dram_bytes * kept * compulsory_share(evidence, access.buffer)
    if is_only_stored(evidence, access.buffer):
        needed = min(needed, access.site.distinct_bytes)  # whole sectors are written without being read
    return replace(all_of(access, 1 - kept), pipe=pipe, dram=dram_saved(evidence, access, needed))


def _advice(evidence: Evidence, access: Access) -> tuple[str, str]:
    site, step = access.site, abs(access.strides.by_item[0] or 0)
    taking_part = site.accesses / prod(evidence.launch.global_size)
    if access.walks:
        remedy = (
            "Store the runs end to end, or gather those that this launch needs into a buffer of their own."
        )
        return " Each work-item takes a short run, and gaps lie between the runs.", remedy
    if site.data_dependent:
        remedy = (
            "Store together the elements that are used together, or take more from each place that you visit."
        )
        return f" The addresses come from {data_sources(evidence, access)}.", remedy
    if 0 < step <= site.access_bytes and taking_part <= MOST_USED:
        remedy = "Sort or compact the data, so that the elements that meet the condition lie together."
        return f" Only {percent_text(taking_part)} of the work-items make the {named(access)}.", remedy
    remedy = (
        "Pack the elements that this kernel uses into a buffer of their own: "
        "an array for each field or column."
    )
    return f" The {named(access)} takes {site.access_bytes} B in every {step:,}." * (
        step > site.access_bytes
    ), remedy
