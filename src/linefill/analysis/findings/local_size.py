"""Another work-group size or shape is faster. The counters suggest a few, and a simulation decides."""

from collections.abc import Iterator
from math import prod

from linefill.analysis.findings.evidence import Access, Evidence
from linefill.analysis.findings.gains import from_shares, simulated, unit_loads
from linefill.analysis.findings.shapes import Suggestion, suggestions
from linefill.analysis.findings.wording import finding
from linefill.analysis.reshaping import ignores_shape, reshaped, same_output
from linefill.model.profile import Finding, Profile
from linefill.model.quantities import shape_text

ID = "local-size"
MOST_TRIES = 2
CURED = 1.5  # sectors over the fewest possible


def find(evidence: Evidence) -> Iterator[Finding]:
    suggested = list(
        {suggestion.shape: suggestion for suggestion in reversed([*suggestions(evidence)])}.values()
    )[::-1]
    tried = [(s, result) for s in suggested[:MOST_TRIES] if (result := _try(evidence, s))]
    if tried:
        best, result = min(tried, key=lambda pair: pair[1].time_ns)
        gain = simulated(evidence.experiments.speedup(result.time_ns))
        if gain.is_worth_telling(best.is_glaring):
            evidence.explain(_cured(evidence, best, result), ID)
            yield finding(evidence, ID, None, gain, best.cause, _remedy(evidence, best, result))
    elif suggested and suggested[0].is_glaring:
        yield from _untried(evidence, suggested[0])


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
    if any(after[a.site].sectors > CURED * after[a.site].ideal_sectors for a in suggestion.accesses):
        return []
    return list(suggestion.accesses)


def _remedy(evidence: Evidence, suggestion: Suggestion, result: Profile) -> str:
    local, global_size = shape_text(suggestion.shape), result.launch.global_size
    if global_size == evidence.launch.global_size:
        return f"Use a local size of {local}. `linefill tune` tries the other shapes."
    guard = "add a guard that returns" if result.faults else "keep the guard"
    remedy = f"Round the global size up to {shape_text(global_size)}, use a local size of {local}, and {guard} for the extra work-items."
    asks = any(instruction.callee == "get_global_size" for _, instruction in evidence.instructions())
    return f"{remedy} Pass the true size as an argument, since get_global_size changes." if asks else remedy


def _untried(evidence: Evidence, suggestion: Suggestion) -> Iterator[Finding]:
    more_threads = prod(suggestion.shape) / evidence.launch.group_size
    least = max(unit_loads(evidence)["dram"], 1 / more_threads)
    gain = from_shares(evidence, least, least)
    if gain.is_worth_telling():
        remedy = (
            f"Adapt the kernel, which depends on its local size, to groups of {shape_text(suggestion.shape)}."
        )
        yield finding(evidence, ID, None, gain, suggestion.cause, remedy)
