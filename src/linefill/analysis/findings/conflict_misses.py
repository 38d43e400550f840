"""Lines that would fit the cache evict each other, because their addresses fall into the same sets."""

from collections.abc import Iterator
from dataclasses import replace
from math import prod
from typing import NamedTuple

from linefill.analysis.findings import misses
from linefill.analysis.findings.evidence import Access, Evidence
from linefill.analysis.findings.gains import Gain, estimate, simulated
from linefill.analysis.findings.wording import buffers_of, finding, listed, named
from linefill.model.launch import Buffer, Launch
from linefill.model.profile import Finding, Level, Profile
from linefill.model.quantities import bytes_text, count_text, percent_text

ID = "conflict-misses"
LEAST_SHARE = 0.3  # of the misses at a level
GLARING_SHARE = 0.7
ALIGNED_LINES = 4  # a stride that is a multiple of this many lines uses few of the sets
CAUSES = ("local-size", "image-candidate")  # findings whose own fix moves the lines
MOST_CONFLICTS_LEFT = 0.6  # after padding, for it to be advised


class _Advice(NamedTuple):
    cause: str
    remedy: str
    gain: Gain


def find(evidence: Evidence) -> Iterator[Finding]:
    accesses = [a for a in evidence.accesses if a.in_buffer and evidence.explained.get(a) not in CAUSES]
    for level in reversed(misses.levels(evidence)):
        conflicts = misses.count(accesses, level, "conflict")
        share = conflicts / max(misses.count(misses.through(evidence, evidence.accesses, level), level), 1)
        gain = estimate(
            evidence, [misses.without(access, level, "conflict") for access in accesses], reach="named"
        )
        thrashes = level == "l1" and misses.thrashes(evidence, "conflict")
        if share < LEAST_SHARE or not (thrashes or gain.is_worth_reporting(share >= GLARING_SHARE)):
            continue
        main = max(accesses, key=lambda access: misses.misses_of(access, level).conflict)
        advice = _own_rows(evidence, level, main, gain) or _each_other(evidence, level, gain)
        # Without advice, scattered addresses collide by chance, and no padding mends that.
        if advice and (thrashes or advice.gain.is_worth_reporting(share >= GLARING_SHARE)):
            message = (
                f"{percent_text(share)} of the {level.upper()}'s misses ({count_text(conflicts)}) are "
                f"conflicts on {buffers_of(a for a in accesses if misses.count([a], level, 'conflict'))}: "
                "the lines "
                f"would fit its {bytes_text(misses.cache_bytes(evidence, level))}, but {advice.cause}."
                f"{misses.hidden_text(advice.gain)}{_caveat(evidence, level)}"
            )
            yield finding(evidence, ID, main, advice.gain, message, advice.remedy)
            return
    yield from _risk(evidence, accesses)


def _risk(evidence: Evidence, accesses: list[Access]) -> Iterator[Finding]:
    """Warns of a pitch that is free of conflicts only under the set hash that the device file guesses."""
    device, rows = evidence.device, evidence.profile.occupancy.threads_per_core
    origin, way_bytes = device.provenance.get("l1.set_index"), device.l1.size_bytes // device.l1.ways
    is_guess = not device.checked and origin is not None and origin.kind in ("assumed", "fitted")
    if not is_guess or not device.l1.ways < rows <= device.l1.size_bytes // device.l1.line_bytes:
        return
    for access in accesses:
        pitch, step = abs(access.strides.by_item[0] or 0), abs(access.strides.by_iteration or 0)
        if pitch and pitch % way_bytes == 0 and 0 < step < device.l1.line_bytes:
            message = (
                f"The rows that the {named(access)} walks are {pitch:,} B apart. The L1 as modelled spreads "
                f"them, but one indexed by the low address bits would put all {rows:,} in a set of "
                f"{device.l1.ways} ways, where they evict each other.{_caveat(evidence, 'l1')}"
            )
            yield finding(
                evidence, ID, access, estimate(evidence, []), message, _pad(evidence, "l1", access, pitch)
            )
            return


def _pad(evidence: Evidence, level: Level, access: Access, pitch: int) -> str:
    padded = pitch + getattr(evidence.device, level).line_bytes
    return f"Pad the pitch of {access.site.buffer} by one cache line, to {padded:,} B."


def _own_rows(evidence: Evidence, level: Level, main: Access, gain: Gain) -> _Advice | None:
    if not (found := _aligned_stride(evidence, main)):
        return None
    stride, stepping = found
    pitch, line = _pitch(evidence, stepping, stride), stepping.site.source_line
    cause = (
        f"the {named(stepping)}{f' on line {line}' * (line != main.site.source_line)} steps by "
        f"{f'{stride // pitch:,} rows of ' * (pitch < stride)}{pitch:,} B, "
        "so its rows fall into few sets and evict each other"
    )
    remedy = _pad(evidence, level, main, pitch)
    if pitch == stride == prod(evidence.launch.global_size) * main.site.access_bytes:
        remedy += (
            " If the loop steps by get_global_size up to a fixed end, launch one work-group more or fewer."
        )
    return _Advice(cause, remedy, gain)


def _pitch(evidence: Evidence, access: Access, stride: int) -> int:
    """Of the rows that the stride spans: a work-item may take several, as wide as its neighbours reach."""
    line_bytes = evidence.device.l1.line_bytes
    along = zip(access.strides.by_item, evidence.launch.global_size, strict=True)
    width = min((abs(step) * count for step, count in along if step and abs(step) <= line_bytes), default=0)
    own = [each for each in evidence.of_buffer(access.site.buffer) if not each.site.data_dependent]
    first = min(access.strides.addresses, default=0)
    apart = {abs(address - first) for each in own for address in each.strides.addresses}
    apart |= {abs(each.strides.by_iteration or 0) for each in own}
    # A range that is rounded up is wider than the row, though not twice as wide.
    return min((step for step in apart if 0 < width < 2 * step and stride % step == 0), default=stride)


def _each_other(evidence: Evidence, level: Level, gain: Gain) -> _Advice | None:
    evictions = [eviction for eviction in evidence.profile.evictions if eviction.level == level]
    mutual = [eviction for eviction in evictions if eviction.victim != eviction.evictor]
    names = [name for name in evidence.launch.arguments if any(name in (e.victim, e.evictor) for e in mutual)]
    if len(names) < 2 or 2 * sum(e.misses for e in mutual) <= sum(e.misses for e in evictions):
        return None
    cache = getattr(evidence.device, level)
    # Spreads the buffers' starts over one way of the cache; failing that, over two.
    step = max(misses.cache_bytes(evidence, level) // cache.ways // cache.line_bytes // len(names), 1)
    for pad_bytes in (step * cache.line_bytes, (2 * step + 1) * cache.line_bytes):
        result = evidence.experiments.run(_padded(evidence.launch, pad_bytes))
        if result is None or _conflicts(result, level) < MOST_CONFLICTS_LEFT * _conflicts(
            evidence.profile, level
        ):
            cause = (
                f"the same elements of {listed(names)} fall into the same sets, which have {cache.ways} ways"
            )
            remedy = (
                f"Leave {pad_bytes:,} B more between the buffers: make them sub-buffers of one allocation, "
                "or start each further in."
            )
            return _Advice(cause, remedy, simulated(evidence, result) if result else gain)
    return None


def _padded(launch: Launch, pad_bytes: int) -> Launch:
    """With more room between its buffers. They only move, so it computes the same."""
    buffers = [(name, a) for name, a in launch.arguments.items() if isinstance(a, Buffer)][1:]
    padded = {name: replace(buffer, pad_bytes=buffer.pad_bytes + pad_bytes) for name, buffer in buffers}
    return replace(launch, arguments={**launch.arguments, **padded})


def _conflicts(profile: Profile, level: Level) -> int:
    return (profile.totals.l1_misses if level == "l1" else profile.totals.l2_misses).conflict


def _aligned_stride(evidence: Evidence, main: Access) -> tuple[int, Access] | None:
    """The smallest step of the buffer's accesses that keeps hitting the same sets, and one that takes it.

    One within a group comes before one from group to group, which may only be an offset into a row.
    """
    unit = ALIGNED_LINES * evidence.device.l1.line_bytes
    own = evidence.of_buffer(main.site.buffer)
    sides = (*evidence.launch.local_size, 2)
    steps = [
        (side == 1, abs(step), access)
        for access in own
        for side, step in zip(sides, (*access.strides.by_item, access.strides.by_iteration), strict=True)
        if step and step % unit == 0
    ]
    evictions = [e for e in evidence.profile.evictions if e.victim == main.site.buffer]
    by_itself = sum(e.misses for e in evictions if e.evictor == e.victim)
    if not steps or 2 * by_itself < sum(e.misses for e in evictions):
        return None
    return min(steps, key=lambda each: (*each[:2], each[2] is not main))[1:]


def _caveat(evidence: Evidence, level: Level) -> str:
    origin = evidence.device.provenance.get(f"{level}.set_index")
    basis = f"; this device's is {origin.kind}" if origin and origin.kind != "given" else ""
    return f" This depends on the set hash, which vendors rarely publish{basis}."
