"""`fusion`: a launch stores what only one other loads, and one of the two works element by element."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from linefill.analysis.findings.wording import listed
from linefill.model.profile import Finding, SiteProfile
from linefill.model.quantities import bytes_text, percent_text, time_text
from linefill.studies.sequence.dataflow import Handover, Tally
from linefill.studies.sequence.findings.history import LEAST_SHARE, History
from linefill.studies.sequence.timings import Outcome

ONCE = 1.25  # an element is accessed once if the bytes asked for are within this factor of the distinct ones
MEMORY_UNITS = ("dram", "l2", "l1", "texture")
MOST_FINDINGS = 3

Chain = dict[Handover, Tally]


class _Gain(NamedTuple):
    before_ns: float  # of the chain's launches
    saved_ns: float
    most_ns: float  # that the whole sequence could save


def find(history: History) -> Iterator[Finding]:
    fusable = {each: tally for each, tally in history.flow.handovers.items() if _can_fuse(each, tally)}
    gains = [(_gain(chain, history), chain) for chain in _chains(_with_one_anchor(fusable))]
    for gain, chain in sorted(gains, key=lambda pair: -pair[0].saved_ns)[:MOST_FINDINGS]:
        if gain.saved_ns >= LEAST_SHARE * history.launches_ns:
            yield _finding(history, chain, gain)


def _sites(outcome: Outcome, argument: str, kind: str) -> list[SiteProfile]:
    return [site for site in outcome.sites.get(argument, ()) if site.kind == kind and site.requests]


def _can_fuse(handover: Handover, tally: Tally) -> bool:
    """The producer can be computed where it is read, or else the consumer where it is written."""
    producer, consumer = handover.producer, handover.consumer
    stores, loads = _sites(producer, handover.written_as, "store"), _sites(consumer, handover.read_as, "load")
    if not (stores and loads and producer.profile.is_sound and consumer.profile.is_sound):
        return False
    each_bytes = tally.size_bytes / tally.count
    is_once = all(sum(s.requested_bytes for s in own) <= ONCE * each_bytes for own in (stores, loads))
    is_whole = sum(site.requested_bytes for site in loads) * ONCE >= sum(s.requested_bytes for s in stores)
    has_atomics = any(site.kind == "atomic" for site in producer.sites[handover.written_as])
    if not is_once or not is_whole or has_atomics:
        return False
    sides = _sides(handover)
    if handover.also and not (all(sides) and _reads_once(consumer, handover.also)):  # as with a sum of it
        return False
    if handover.overwrites:  # which other work-items might still need
        return all(sides) and _reads_once(producer, producer.sites)
    return any(sides)


def _sides(handover: Handover) -> tuple[bool, bool]:
    """Whether the producer, and the consumer, take the intermediate element by element."""
    producer, consumer = handover.producer, handover.consumer
    loaded = sum(site.accesses for site in _sites(consumer, handover.read_as, "load"))
    stored = sum(site.accesses for name in consumer.sites for site in _sites(consumer, name, "store"))
    return (
        _is_elementwise(producer, handover.written_as, "store"),
        _is_elementwise(consumer, handover.read_as, "load") and loaded <= ONCE * stored,
    )


def _with_one_anchor(handovers: Chain) -> Chain:
    """What moves to the end of one kernel that is not elementwise cannot also start another."""
    onward = defaultdict[Outcome, list[Outcome]](list)
    for each in handovers:
        onward[each.producer].append(each.consumer)
    anchored, pending = set[Outcome](), [each.consumer for each in handovers if not _sides(each)[0]]
    while pending:
        if (outcome := pending.pop()) not in anchored:
            anchored.add(outcome)
            pending += onward[outcome]
    return {
        each: tally for each, tally in handovers.items() if each.producer not in anchored or _sides(each)[1]
    }


def _is_elementwise(outcome: Outcome, argument: str, kind: str) -> bool:
    """Each work-item takes its own elements, at one place in the source, and shares nothing with others."""
    sites = _sites(outcome, argument, kind)
    places = {(site.file, site.source_line, site.inlined_at) for site in sites}
    shares = outcome.has_barrier or any(site.kind == "atomic" for site in outcome.profile.sites)
    is_regular = all(not s.data_dependent and s.sectors <= 2 * s.ideal_sectors for s in sites)
    return (
        len(places) == 1 and len(sites) <= 2 and is_regular and not (shares or argument in outcome.recurrent)
    )


def _reads_once(outcome: Outcome, arguments: Collection[str]) -> bool:
    return all(
        sum(site.requested_bytes for site in _sites(outcome, buffer.name, "load")) <= ONCE * buffer.used_bytes
        for buffer in outcome.profile.buffers
        if buffer.name in arguments
    )


def _chains(handovers: Mapping[Handover, Tally]) -> list[Chain]:
    """Those that meet at a kernel go together."""
    chains: list[tuple[set[str], Chain]] = []
    for handover, tally in handovers.items():
        names, chain = {_name(handover.producer), _name(handover.consumer)}, {handover: tally}
        for other in [each for each in chains if each[0] & names]:
            chains.remove(other)
            other[1].update(chain)
            names, chain = names | other[0], other[1]
        chains.append((names, chain))
    return [chain for _, chain in chains]


def _name(outcome: Outcome) -> str:
    return outcome.profile.launch.kernel


def _gain(chain: Chain, history: History) -> _Gain:
    """As one, they are likely to take as long as their other accesses, or the longest arithmetic."""
    made, taken, spared = Counter[Outcome](), Counter[Outcome](), defaultdict[Outcome, float](float)
    for each, tally in chain.items():
        made[each.producer] += tally.count
        taken[each.consumer] += tally.count
        loads = (
            site for name in {each.read_as, *each.shared} for site in _sites(each.consumer, name, "load")
        )
        spared[each.consumer] += tally.count * sum(site.time_share for site in loads)
        stores = _sites(each.producer, each.written_as, "store")
        spared[each.producer] += tally.count * sum(site.time_share for site in stores)
    before_ns = memory_ns = 0.0
    launches, overhead_ns = Counter[Outcome](), history.device.dispatch.kernel_overhead_ns
    arithmetic_ns = defaultdict[str, float](float)
    for outcome in made | taken:
        served, time_ns = history.runs[outcome]
        count, busy = min(max(made[outcome], taken[outcome]), served), outcome.profile.utilisation
        launches[outcome] = count
        before_ns += count * (time_ns - overhead_ns + history.fixed_ns)
        each_ns = outcome.profile.time_ns - overhead_ns  # without the write-backs that it inherits
        arithmetic_ns[_name(outcome)] += count * each_ns * busy.get("arithmetic", 0)
        load = max(share for unit, share in busy.items() if unit in MEMORY_UNITS)
        memory_ns += max(count - spared[outcome], 0) * each_ns * load
    left = max(launches.total() - sum(min(count, history.runs[each][0]) for each, count in made.items()), 1)
    floor_ns = left * (min(each.profile.time_ns for each in made | taken) - overhead_ns)
    after_ns = max(memory_ns, *arithmetic_ns.values(), floor_ns) + left * history.fixed_ns
    return _Gain(before_ns, before_ns - after_ns, history.most_saved_ns(launches, left))


def _finding(history: History, chain: Chain, gain: _Gain) -> Finding:
    produced = {_name(each.consumer) for each in chain}
    in_order = sorted(chain, key=lambda each: _name(each.producer) in produced)
    names = [_name(end) for each in in_order for end in (each.producer, each.consumer)]
    size_bytes = sum(tally.size_bytes for tally in chain.values())
    far = 1 - sum(tally.cached_bytes for tally in chain.values()) / size_bytes
    route = (
        f"{percent_text(far)} of that goes to DRAM and comes back"
        if far > 0.05
        else "That stays in the L2, but each launch has its own cost"
    )
    subject = f"The launches of {names[0]}" if len(set(names)) == 1 else listed(names)
    largest = max(chain, key=lambda each: chain[each].size_bytes)
    return history.finding(
        "fusion",
        gain.saved_ns,
        gain.most_ns,
        f"{subject} pass on {bytes_text(size_bytes)} of intermediates that nothing else reads. {route}. "
        f"They take {time_text(gain.before_ns)}, and fused they would take about "
        f"{time_text(gain.before_ns - gain.saved_ns)}.",
        "Make them one kernel that keeps each intermediate in a variable. With a library of arrays, give it "
        "the whole expression at once, as PyOpenCL's ElementwiseKernel and ReductionKernel take it.",
        _sites(largest.producer, largest.written_as, "store")[0],
    )
