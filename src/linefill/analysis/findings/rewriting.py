"""Simulates the rewrite that carries out a finding's advice, and makes a diff of it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import islice
from math import sqrt

from linefill.analysis.findings.evidence import Access, Evidence
from linefill.analysis.findings.gains import Gain, simulated
from linefill.model.profile import Fix, Profile, SiteProfile
from linefill.rewrite.conditions import host_changes, macro_assumptions
from linefill.rewrite.diffs import diff_of
from linefill.rewrite.equivalence import Answer
from linefill.rewrite.variant import Proposal

MOST_TRIES = 2  # for one finding; each takes a compilation
# They share the work out anew. The IR tells sooner than clang's syntax tree that a kernel forbids it.
REGROUPING = ("interleave", "tile-transpose", "widen", "local-atomics")
MOST_LEFT = 0.6  # of the symptom, for a rewrite to count as its cure
# The analysis is complete without any rewrite, so whatever goes wrong in one costs only the diff.
SURVIVED: tuple[type[Exception], ...] = (Exception,)

Symptom = Callable[[Profile], float]  # how much of the fault a launch has


def summed(accesses: Iterable[Access], count: Callable[[SiteProfile], float]) -> Symptom:
    """Over the accesses to the same memory. A rewrite moves lines, so they cannot be matched one by one."""
    memory = {(access.site.buffer, access.site.space) for access in accesses}
    return lambda profile: sum(count(site) for site in profile.sites if (site.buffer, site.space) in memory)


def rewritten(
    evidence: Evidence, hope: Gain, rewrites: Sequence[str], symptom: Symptom, glaring: bool = False
) -> Gain | None:
    """The gain of the first rewrite that cures the symptom, is not seen to change the output, and pays.

    If those that cure it do not pay, the gain of one of them: the advice is then wrong. None if no rewrite
    cures it. Nothing is tried unless `hope`, an estimate, is worth reporting.
    """
    if not (hope.is_worth_reporting(glaring) and evidence.experiments.rewrites_left):
        return None
    try:
        return _cure(evidence, hope, rewrites, symptom, glaring)
    except SURVIVED:
        evidence.experiments.rewrites_left = 0  # or each finding would wait for the same failure
        return None


def _cure(
    evidence: Evidence, hope: Gain, rewrites: Sequence[str], symptom: Symptom, glaring: bool
) -> Gain | None:
    from linefill.rewrite.rules import proposals  # most analyses need none of these many modules

    experiments, cure = evidence.experiments, None
    if not experiments.reference.traits.ignores_shape:
        rewrites = [rewrite for rewrite in rewrites if rewrite not in REGROUPING]
    offers = ((rewrite, each) for rewrite in rewrites for each in proposals(rewrite, experiments.variant))
    for rewrite, proposal in islice(offers, min(MOST_TRIES, experiments.rewrites_left)):
        tried = experiments.run_rewritten(proposal.variant)
        if not tried or symptom(result := tried[1]) >= symptom(evidence.profile):
            continue
        gain = simulated(evidence, result, experiments.baseline_for_rewritten(result))
        is_worth = gain.is_worth_reporting(glaring)
        # One that leaves much of the symptom stands for the advice only if it gains much of what was hoped.
        if symptom(result) <= MOST_LEFT * symptom(evidence.profile) or (
            is_worth and gain.speedup >= sqrt(hope.likely)
        ):
            if (answer := experiments.same_output(tried[0])) is Answer.DIFFERS:
                continue
            fix = _fix(rewrite, replace(proposal, variant=tried[0]), answer is Answer.SAME)
            cure = replace(gain, savings=hope.savings, others=hope.others, fix=fix)
            if is_worth:
                break
    return cure


def _fix(rewrite: str, proposal: Proposal, same_output: bool) -> Fix:
    variant = proposal.variant
    source = variant.given.source
    assumes = (*proposal.assumes, *variant.range_assumptions, *macro_assumptions(source))
    return Fix(
        rewrite=rewrite,
        message=proposal.message,
        diff=diff_of(source, variant.source.text).decode(errors="replace"),
        global_size=variant.launch.global_size,
        local_size=variant.launch.local_size,
        host=host_changes(variant),
        assumes=tuple(dict.fromkeys(assumes)),
        same_output=same_output,
    )
