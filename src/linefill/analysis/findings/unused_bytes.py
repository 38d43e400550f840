"""DRAM moves whole bursts, and the kernel uses only part of each."""

from collections.abc import Iterator
from dataclasses import replace

from linefill.analysis.findings.evidence import Access, Evidence
from linefill.analysis.findings.gains import (
    Cut,
    all_of,
    bound,
    dram_saved,
    least_pipe_cycles,
    saved,
    share_of,
)
from linefill.analysis.findings.wording import data_sources, finding, likewise, named
from linefill.model.profile import BufferProfile, Finding
from linefill.model.quantities import bytes_text, percent_text

ID = "unused-bytes"
MOST_USED = 0.6
GLARING_SHARE = 0.3  # of the DRAM's work


def find(evidence: Evidence) -> Iterator[Finding]:
    accesses = [
        a
        for a in evidence.unexplained()
        if a.in_buffer and a.buffer and a.dram_bytes and is_sparse(evidence, a.buffer)
    ]
    cuts = [_cut(evidence, access) for access in accesses]
    gain = bound(evidence, cuts)
    if not accesses or not gain.is_worth_telling(share_of(evidence, cuts, "dram") >= GLARING_SHARE):
        return
    main = max(accesses, key=lambda access: access.dram_bytes)
    assert main.buffer
    used, touched = evidence.used_bytes(main.buffer), touched_bytes(evidence, main.buffer)
    message = (
        f"The kernel uses {bytes_text(used)} of {main.buffer.name}, but scattered over {bytes_text(touched)} "
        f"({percent_text(used / touched)}), and DRAM moves all of that: it reads {evidence.device.dram.burst_bytes} B at a time."
    )
    step = abs(main.strides.across[0] or 0)
    if main.site.data_dependent:
        message += f" The addresses of the {named(main)} come from {data_sources(evidence, main)}."
        remedy = (
            "Store together the elements that are used together, or take more from each place that you visit."
        )
    else:
        if step > main.site.access_bytes:
            message += f" The {named(main)} takes {main.site.access_bytes} B in every {step:,}."
        remedy = "Pack the elements that this kernel uses into a buffer of their own: an array for each field or column."
    others = [access for access in accesses if access is main or access.buffer is not main.buffer]
    yield finding(evidence, ID, main, gain, message + likewise(main, others), remedy)


def is_sparse(evidence: Evidence, buffer: BufferProfile) -> bool:
    return evidence.used_bytes(buffer) <= MOST_USED * touched_bytes(evidence, buffer)


def touched_bytes(evidence: Evidence, buffer: BufferProfile) -> float:
    """What DRAM would move if nothing were fetched twice."""
    bursts = buffer.footprint_bytes * max(
        evidence.device.dram.burst_bytes / evidence.device.l2.sector_bytes, 1
    )
    return max(buffer.footprint_bytes, min(buffer.fetched_bytes, bursts, buffer.size_bytes), 1)


def _cut(evidence: Evidence, access: Access) -> Cut:
    assert access.buffer
    kept = evidence.used_bytes(access.buffer) / touched_bytes(evidence, access.buffer)
    pipe = saved(access.counts.pipe_cycles, least_pipe_cycles(evidence, access))
    needed = min(access.dram_bytes * kept, access.site.distinct_bytes)
    return replace(all_of(access, 1 - kept), pipe=pipe, dram=dram_saved(evidence, access, needed))
