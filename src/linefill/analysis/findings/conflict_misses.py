"""Lines that would fit the cache evict each other, because their addresses fall into the same sets."""

from collections.abc import Iterator
from dataclasses import replace

from linefill.analysis.findings import misses
from linefill.analysis.findings.evidence import Access, Evidence
from linefill.analysis.findings.gains import bound, simulated
from linefill.analysis.findings.misses import Level
from linefill.analysis.findings.wording import finding, listed, named
from linefill.model.launch import Buffer
from linefill.model.profile import Finding
from linefill.model.quantities import bytes_text, count_text, percent_text

ID = "conflict-misses"
LEAST_SHARE = 0.3  # of the misses at a level
GLARING_SHARE = 0.7
ALIGNED_LINES = 4  # a stride that is a multiple of this many lines uses few of the sets


def find(evidence: Evidence) -> Iterator[Finding]:
    accesses = [access for access in evidence.accesses if access.in_buffer]
    shares = {
        level: misses.count(accesses, level, "conflict")
        / max(misses.count(list(evidence.accesses), level), 1)
        for level in misses.LEVELS
    }
    levels = [level for level in misses.LEVELS if shares[level] >= LEAST_SHARE]
    gains = {
        level: bound(evidence, [misses.without(a, level, "conflict") for a in accesses]) for level in levels
    }
    level = max(levels, key=lambda level: gains[level].likely, default=None)
    if level is None or not gains[level].is_worth_telling(glaring := shares[level] >= GLARING_SHARE):
        return
    main = max(accesses, key=lambda access: misses.misses_of(access, level).conflict)
    opening = (
        f"{percent_text(shares[level])} of the {level.upper()}'s misses ({count_text(misses.count(accesses, level, 'conflict'))}) "
        f"are conflicts: the lines would fit its {bytes_text(misses.cache_bytes(evidence, level))}, but "
    )
    evictions = [eviction for eviction in evidence.profile.evictions if eviction.level == level]
    mutual = [eviction for eviction in evictions if eviction.victim != eviction.evictor]
    stride = _aligned_stride(evidence, main)
    if not stride and 2 * sum(e.misses for e in mutual) > sum(e.misses for e in evictions):
        names = [
            name for name in evidence.launch.arguments if any(name in (e.victim, e.evictor) for e in mutual)
        ]
        pad_bytes, speedup = _best_padding(evidence, level, names)
        gain = gains[level] if speedup is None else simulated(speedup)
        cause = f"the same elements of {listed(names)} fall into the same sets, which have {getattr(evidence.device, level).ways} ways."
        remedy = f"Leave {pad_bytes:,} B more between the buffers: make them sub-buffers of one allocation, or start each further in."
    elif stride:
        gain, line_bytes = gains[level], getattr(evidence.device, level).line_bytes
        cause = (
            f"the {named(main)} steps by {stride:,} B, so its rows fall into few sets and evict each other."
        )
        remedy = f"Pad the pitch of {main.site.buffer} by one cache line, to {stride + line_bytes:,} B."
    else:
        return  # scattered addresses collide by chance, and no padding mends that
    if gain.is_worth_telling(glaring):
        yield finding(evidence, ID, main, gain, opening + cause + _caveat(evidence, level), remedy)


def _aligned_stride(evidence: Evidence, main: Access) -> int:
    """The smallest step of the buffer's accesses that keeps hitting the same sets; 0 if there is none."""
    unit = ALIGNED_LINES * evidence.device.l1.line_bytes
    own = evidence.of_buffer(main.site.buffer)
    steps = [abs(step or 0) for access in own for step in (*access.strides.across, access.strides.along)]
    rows = [step for step in steps if step and step % unit == 0]
    evictions = [e for e in evidence.profile.evictions if e.victim == main.site.buffer]
    by_itself = sum(e.misses for e in evictions if e.evictor == e.victim)
    return min(rows) if rows and 3 * by_itself >= sum(e.misses for e in evictions) else 0


def _best_padding(evidence: Evidence, level: Level, names: list[str]) -> tuple[int, float | None]:
    """Spreads the buffers' starts over one way of the cache; failing that, over twice as much."""
    cache, launch = getattr(evidence.device, level), evidence.launch
    lines = misses.cache_bytes(evidence, level) // cache.ways // cache.line_bytes
    step = max(lines // max(len(names), 2), 1)
    results = {}
    for pad_bytes in (step * cache.line_bytes, (2 * step + 1) * cache.line_bytes):
        buffers = [(name, a) for name, a in launch.arguments.items() if isinstance(a, Buffer)][1:]
        padded = {name: replace(buffer, pad_bytes=buffer.pad_bytes + pad_bytes) for name, buffer in buffers}
        if result := evidence.experiments.run(replace(launch, arguments={**launch.arguments, **padded})):
            results[pad_bytes] = evidence.experiments.speedup(result.time_ns)
            if simulated(results[pad_bytes]).is_worth_telling():
                break
    best = max(results, key=results.__getitem__, default=step * cache.line_bytes)
    return best, results.get(best)


def _caveat(evidence: Evidence, level: Level) -> str:
    origin = evidence.device.provenance.get(f"{level}.set_index")
    basis = f"; this device's is {origin.kind}" if origin and origin.kind != "given" else ""
    return f" This depends on the set hash, which vendors rarely publish{basis}."
