"""Reads the shadow caches: the causes of misses, who evicts whom, and miss ratio against size."""

import numpy as np
from numpy.typing import NDArray

from linefill.model.profile import Eviction, Level, MissCurve
from linefill.simulator.counters import Shares
from linefill.simulator.gpu.cache.lines import Cache
from linefill.simulator.gpu.cache.shadow import Shadow
from linefill.toolchain.numba.structs import as_table, view

SMALLEST_EVICTION_SHARE = 0.01


def causes(shadow: Shadow) -> NDArray[np.float64]:
    """A row for each step: its compulsory, capacity and conflict misses among those watched."""
    return as_table(shadow.causes)


def shares(watched: NDArray[np.float64], compulsory: float | None = None) -> Shares:
    """`compulsory` is that cause's share where it is known for all misses, and not just the watched ones."""
    first, capacity, conflict = map(float, watched)
    if compulsory is None:
        compulsory = first / watched.sum() if watched.sum() else 1.0
    conflict_share = (1 - compulsory) * conflict / (capacity + conflict) if conflict else 0.0
    return compulsory, 1 - compulsory - conflict_share, conflict_share


def evictions(level: Level, shadow: Shadow, buffers: tuple[str, ...], conflicts: float) -> list[Eviction]:
    """Divides all the conflict misses as the watched ones are divided."""
    watched = view(shadow.evictions).reshape(len(buffers), len(buffers))
    found = [
        Eviction(level=level, victim=buffers[victim], evictor=buffers[evictor], misses=round(misses))
        for victim, evictor in np.argwhere(watched > watched.sum() * SMALLEST_EVICTION_SHARE)
        if (misses := float(conflicts * watched[victim, evictor] / watched.sum())) >= 1
    ]
    return sorted(found, key=lambda eviction: -eviction.misses)


def miss_curve(level: Level, shadow: Shadow, cache: Cache, share: float = 1.0) -> list[MissCurve]:
    """`share` is how much of the real cache the simulated one is. Empty if no access was watched."""
    if not (shadow.sectors or shadow.stored_sectors):
        return []
    bands = view(shadow.bands)[:-1]
    sizes = (bands["capacity"].cumsum() << shadow.shift << cache.line_shift) / share

    def missing(hits: str, sectors: int) -> tuple[float, ...]:
        return tuple(((sectors - bands[hits].cumsum()) / max(sectors, 1)).round(4).tolist())

    return [
        MissCurve(
            level=level,
            size_bytes=tuple(map(round, sizes)),
            miss_ratio=missing("sector_hits", shadow.sectors),
            write_back_ratio=missing("rewrites", shadow.stored_sectors) if shadow.stored_sectors else (),
        )
    ]
