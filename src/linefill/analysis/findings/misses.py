"""What the two findings on cache misses share."""

from collections.abc import Sequence
from typing import Literal

from linefill.analysis.findings.evidence import Access, Evidence
from linefill.analysis.findings.gains import Gain, Saving
from linefill.model.profile import Level, Misses

Cause = Literal["compulsory", "capacity", "conflict"]
THRASHING = 0.7  # of the sectors loaded


def levels(evidence: Evidence) -> tuple[Level, ...]:
    """The caches that buffers have."""
    return ("l2", "l1") if evidence.device.has_l1 else ("l2",)


def misses_of(access: Access, level: Level) -> Misses:
    return access.site.l1_misses if level != "l2" else access.site.l2_misses


def count(accesses: Sequence[Access], level: Level, cause: Cause | None = None) -> int:
    causes = (cause,) if cause else Misses.__struct_fields__
    return sum(getattr(misses_of(access, level), one) for access in accesses for one in causes)


def without(access: Access, level: Level, cause: Cause) -> Saving:
    """The saving if the access's misses of that cause were hits."""
    share = count([access], level, cause) / max(count([access], level), 1)
    if level == "l2":
        return Saving(access, dram=share, waiting=share)
    again = 1 - access.site.l2_misses.compulsory / max(count([access], "l2"), 1)
    return Saving(access, l2=share, dram=min(share, again), waiting=share)


def cache_bytes(evidence: Evidence, level: Level) -> int:
    device = evidence.profile.device
    return {"l1": device.l1_bytes, "texture": device.texture_cache_bytes, "l2": device.l2_bytes}[level]


def through(evidence: Evidence, accesses: Sequence[Access], level: Level) -> list[Access]:
    """Those that look in that cache."""
    has_own = evidence.device.texture is not None
    return [a for a in accesses if level in ("l2", "texture" if has_own and a.reads_image else "l1")]


def thrashes(evidence: Evidence, cause: Cause) -> bool:
    """Whether most loads miss the L1 for this cause. That is reported even if another unit is the limit."""
    loads = [access for access in evidence.accesses if access.in_buffer and access.site.kind == "load"]
    even = [access for access in loads if not access.site.data_dependent]
    return count(even, "l1", cause) > THRASHING * sum(access.site.sectors for access in loads)


def hidden_text(gain: Gain) -> str:
    return (
        ""
        if gain.is_worth_reporting(glaring=True)
        else " For now they cost little time, since something else limits the kernel."
    )
