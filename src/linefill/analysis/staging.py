"""For each buffer that the kernel reads: whether a copy in __local memory could pay on this device."""

from msgspec import structs

from linefill.analysis.findings import scatter_causes
from linefill.analysis.findings.aliasing_reload import repeats
from linefill.analysis.findings.constant_serialised import is_serialised, local_copy_bytes
from linefill.analysis.findings.evidence import Access, Evidence
from linefill.analysis.findings.gains import share_of
from linefill.analysis.findings.local_staging import (
    LEAST_REUSE,
    PASS_THROUGH,
    staged_arrays,
    staging_gain,
    staging_savings,
)
from linefill.analysis.findings.uncoalesced import is_scattered
from linefill.analysis.verdict import MAIN_SHARE
from linefill.ir.analyses.def_use import reached
from linefill.ir.opcodes import CONVERSIONS, Opcode
from linefill.model.profile import BufferProfile
from linefill.model.quantities import bytes_text, figures

ONCE, REREAD = 1.05, 1.5  # reads of each byte by a group, up to which it is read once, and from which reread


def with_staging(evidence: Evidence) -> tuple[BufferProfile, ...]:
    copied = set().union(*staged_arrays(evidence, PASS_THROUGH | CONVERSIONS).values())
    return tuple(
        structs.replace(b, staging=_remark(evidence, b, b.name in copied)) for b in evidence.profile.buffers
    )


def _remark(evidence: Evidence, buffer: BufferProfile, is_copied: bool) -> str:
    device, own = evidence.device, evidence.of_buffer(buffer.name)
    loads = [access for access in own if access.site.kind == "load" and access.in_buffer]
    if not loads:
        return ""
    if is_copied:
        return "already copied to __local" + (
            "." if device.local.dedicated else ", which is no nearer on this device."
        )
    if serialised := [access for access in loads if is_serialised(access)]:
        pays = evidence.copy_pays.get(buffer.name, local_copy_bytes(evidence, serialised) > 0)
        verdict = "could pay" if pays else "would cost about what it saves"
        return f"read one address at a time from the cache of tables; a copy in __local {verdict}."
    if any(access.reads_table for access in loads):
        return "read by a warp's lanes together from the cache of tables, so a copy in __local cannot pay."
    if evidence.copy_pays.get(buffer.name) and any(access.site.kind == "atomic" for access in own):
        return "updated by atomics, so a copy in __local could pay."
    gathers = (access for access in loads if _cause(evidence, access) is scatter_causes.gathered)
    if any(scatter_causes.suits_a_copy(evidence, access) for access in gathers):
        return "read at scattered places, which the banks serve sooner, so a copy in __local could pay."
    if buffer.group_reuse < REREAD:
        once = "read once by a group" if buffer.group_reuse < ONCE else "hardly reread by a group"
        if _reaches_local(evidence, loads):
            return f"{once}, which already keeps in __local what it needs again."
        if _could_reorder(evidence, loads):
            return f"{once}, so a copy in __local could pay only by putting accesses in order."
        return f"{once}, so a copy in __local cannot pay."
    if any(map(evidence.overlaps_a_write, loads)):
        return (
            "reread by a group, but it shares memory with an argument that is written: a copy could go stale."
        )
    if repeats(evidence).keys() >= set(loads):
        return "reloaded by the same work-item, which needs a private variable or restrict, not __local."
    if not device.local.dedicated:
        return "reread by a group, but __local is the same cached memory here: a copy only adds accesses."
    columns = (access for access in loads if _cause(evidence, access) is scatter_causes.transposed)
    if any(scatter_causes.suits_a_tile(evidence, access) for access in columns):
        return "read down its columns, so a copy in __local could pay by putting those loads in order."
    if len(loads) < len(own):
        return "reread and also written by a group; private variables or __local could hold it meanwhile."
    if buffer.group_reuse < LEAST_REUSE:
        cache = "L1" if device.has_l1 else "L2"
        return f"reread too few times by a group for a copy in __local to pay; the {cache} serves it."
    # Buffers that are read together pay together.
    savings = [saving for other in evidence.profile.buffers for saving in staging_savings(evidence, other)]
    pays = evidence.copy_pays.get(buffer.name, staging_gain(evidence, savings) is not None)
    if share_of(evidence, savings, "pipe") < 0 and not pays:
        return "reread by a group, but __local would serve those loads more slowly on this device."
    is_blamed = sum(access.site.time_share for access in loads) >= MAIN_SHARE
    if not pays and is_blamed and evidence.profile.bottleneck not in ("arithmetic", "dispatch"):
        return "reread by a group, but a copy in __local would save too little of what limits the kernel."
    if not pays:
        return (
            "reread by a group, but those loads do not limit the kernel: a copy in __local would gain little."
        )
    size = bytes_text(buffer.group_footprint_bytes)
    fits = buffer.group_footprint_bytes <= device.opencl.local_memory_bytes / 2
    how = f"its {size} would fit" if fits else f"take its {size} a tile at a time"
    return f"read {figures(buffer.group_reuse)} times by a group, so a copy in __local could pay; {how}."


def _cause(evidence: Evidence, access: Access) -> scatter_causes.Advice | None:
    return scatter_causes.cause_of(evidence, access) if is_scattered(evidence, access) else None


def _reaches_local(evidence: Evidence, loads: list[Access]) -> bool:
    """Whether a value that is stored in __local is made from these loads."""
    definitions = evidence.def_use.definitions
    stored = [
        store.operands[0].name or ""
        for access in evidence.accesses
        for _, store in access.instructions
        if access.site.space == "local" and store.opcode is Opcode.STORE
    ]
    behind = reached(
        stored, lambda n: definitions[n].inputs if n in definitions and not definitions[n].access else ()
    )
    loaded = {id(load) for access in loads for _, load in access.instructions}
    return any(id(definitions.get(name)) in loaded for name in behind)


def _could_reorder(evidence: Evidence, loads: list[Access]) -> bool:
    """Whether a tile would straighten these loads, or a store that transposes what they bring."""
    stores = (access for access in evidence.accesses if access.site.kind == "store")
    return evidence.device.local.dedicated and (
        any(is_scattered(evidence, access) and not access.site.data_dependent for access in loads)
        or any(_cause(evidence, access) is scatter_causes.transposed for access in stores)
    )
