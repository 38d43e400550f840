"""Another work-group size or shape is faster. The counters suggest a few, and a simulation decides."""

from collections.abc import Iterator
from dataclasses import replace
from math import prod

from linefill.analysis.findings.evidence import Access, Evidence
from linefill.analysis.findings.gains import WORTH_TELLING, from_shares, simulated, unit_loads
from linefill.analysis.findings.shapes import Suggestion, suggestions
from linefill.analysis.findings.uncoalesced import is_scattered
from linefill.analysis.findings.wording import finding
from linefill.analysis.reshaping import Shape, ignores_shape, reshaped, same_output
from linefill.model.profile import Finding, Profile
from linefill.model.quantities import shape_text

ID = "local-size"
MOST_TRIES = 2
NEAR_ITS_LIMIT = 0.7  # with DRAM this busy, no other shape would do much better


def find(evidence: Evidence) -> Iterator[Finding]:
    suggested: dict[Shape, Suggestion] = {}
    for suggestion in suggestions(evidence):
        suggested.setdefault(suggestion.shape, suggestion)
    first = next(iter(suggested.values()), None)
    best: tuple[Suggestion, Profile] | None = None
    for suggestion in list(suggested.values())[:MOST_TRIES]:
        if best and best[1].utilisation["dram"] >= NEAR_ITS_LIMIT:
            break
        result = _try(evidence, suggestion)
        if result and (not best or result.time_ns * WORTH_TELLING < best[1].time_ns):
            best = suggestion, result
    if first and best:
        gain = simulated(evidence.experiments.speedup(best[1].time_ns))
        if gain.is_worth_telling(best[0].is_glaring):
            evidence.explain((a for one in suggested.values() for a in _cured(evidence, one, best[1])), ID)
            yield finding(evidence, ID, None, gain, best[0].cause, _remedy(evidence, *best))
    elif first and first.is_glaring:
        yield from _untried(evidence, first)


def _try(evidence: Evidence, suggestion: Suggestion) -> Profile | None:
    """None if the kernel is written for the shape that it has."""
    given, kernel = evidence.launch, evidence.kernel
    other = reshaped(given, suggestion.shape)
    if not ignores_shape(kernel):
        if kernel.has_barrier or other.global_size != given.global_size:
            return None
        if not same_output(given, other, evidence.device, evidence.experiments.settings.runaway_limit):
            return None
    result = evidence.experiments.run(other)
    return result if result and (not result.faults or other.global_size != given.global_size) else None


def _cured(evidence: Evidence, suggestion: Suggestion, result: Profile) -> list[Access]:
    after = dict(zip(evidence.profile.sites, result.sites, strict=True))
    if any(is_scattered(evidence, replace(a, site=after[a.site])) for a in suggestion.accesses):
        return []
    return list(suggestion.accesses)


def _remedy(evidence: Evidence, suggestion: Suggestion, result: Profile) -> str:
    local, global_size = shape_text(suggestion.shape), result.launch.global_size
    if global_size == evidence.launch.global_size:
        return f"Use a local size of {local}. `linefill tune` tries the other shapes."
    guard = "add a guard that returns" if result.faults else "keep the guard"
    remedy = (
        f"Round the global size up to {shape_text(global_size)}, use a local size of {local}, "
        f"and {guard} for the extra work-items."
    )
    asks = any(instruction.callee == "get_global_size" for _, instruction in evidence.instructions())
    return f"{remedy} Pass the true size as an argument, since get_global_size changes." if asks else remedy


def _untried(evidence: Evidence, suggestion: Suggestion) -> Iterator[Finding]:
    """Fuller warps take their share off every unit but DRAM; fewer groups, only off dispatch."""
    size, loads = evidence.launch.group_size, unit_loads(evidence)
    fewer_warps = min(size / evidence.device.warp_width, 1)
    others = (load * fewer_warps for unit, load in loads.items() if unit != "dispatch")
    least = max(loads["dram"], size / prod(suggestion.shape), *others)
    gain = from_shares(evidence, least, least)
    if gain.is_worth_telling():
        remedy = (
            "Adapt the kernel, which depends on its local size, "
            f"to groups of {prod(suggestion.shape):,} work-items."
        )
        yield finding(evidence, ID, None, gain, suggestion.cause, remedy)
