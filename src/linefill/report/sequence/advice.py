"""The findings of a sequence and of its launches, on one scale: the gain for the whole."""

from collections.abc import Callable

from msgspec import structs

from linefill.model.profile import Finding
from linefill.model.sequence import SequenceProfile

LEAST_GAIN = 1.03  # for a launch's finding to be told beside the sequence's own
MOST_OF_LAUNCHES = 5


def findings(sequence: SequenceProfile) -> list[Finding]:
    """The largest gain first. One that several launches share is told once, with their gains added."""
    if sequence.is_tuning:
        return []
    shared: dict[tuple[object, ...], list[tuple[Finding, float]]] = {}
    for trial in sequence.trials:
        for each in trial.profile.findings if trial.profile else ():
            key = trial.kernel, each.id, each.file, each.source_line, each.buffer
            named = structs.replace(each, message=f"In {trial.label}: {each.message}")
            shared.setdefault(key, []).append((named, trial.total_ns))
    scaled = sorted((_for_the_whole(own, sequence.time_ns) for own in shared.values()), key=_by_gain)
    told = [each for each in scaled[:MOST_OF_LAUNCHES] if each.expected_speedup >= LEAST_GAIN]
    return sorted([*sequence.findings, *told], key=_by_gain)


def _by_gain(finding: Finding) -> float:
    return -finding.expected_speedup


def _for_the_whole(own: list[tuple[Finding, float]], whole_ns: float) -> Finding:
    """From each launch's finding and time."""

    def scaled(gain: Callable[[Finding], float]) -> float:
        return whole_ns / max(whole_ns - sum(ns * (1 - 1 / max(gain(each), 1)) for each, ns in own), 1)

    first = own[0][0]
    estimate = first.estimated_speedup and scaled(lambda each: each.expected_speedup)
    most = scaled(lambda each: each.speedup if estimate else each.expected_speedup)
    return structs.replace(first, speedup=most, estimated_speedup=estimate)
