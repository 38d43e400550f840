"""Finds the plateaus of a curve of cost against footprint, and the steps between them.

The curve is cut at its change points: the cuts that minimise the squared error of a piecewise constant fit to
log(cost), plus a penalty for each cut (optimal partitioning). Wide pieces are plateaus; narrow ones are the
slopes between them.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from linefill.hardware.probe.record import Curve

Floats = NDArray[np.float64]

POINTS_PER_OCTAVE = 8
CUT_PENALTY = 0.06  # in squared log cost: a cut pays for a 19% step between two pieces half an octave wide
PLATEAU_OCTAVES = 1.0
# A cache whose sets are hashed starts to miss before it is full, and none misses always just past its size.
MISS_SHARE = 1 / 3
LEVEL_RATIO = 1.45  # plateaus nearer than this are one level: a TLB's reach makes such small steps


@dataclass(frozen=True)
class Level:
    """A plateau. The last one of a curve has no end, so no size."""

    cost: float
    first_bytes: float
    last_bytes: float
    size_bytes: float | None  # where MISS_SHARE of the loads miss it
    flatness: float  # 0 to 1
    confidence: float  # in the size


def find_levels(curve: Curve) -> list[Level]:
    octaves, costs = _on_even_grid(curve)
    plateaus = _plateaus(np.log(costs))
    levels = []
    for plateau, following in zip(plateaus, [*plateaus[1:], None], strict=True):
        cost = float(np.median(costs[plateau]))
        size_bytes, flatness, confidence = None, _flatness(costs[plateau]), 0.0
        if following is not None:
            rise = float(np.median(costs[following])) - cost
            start, step, end = np.interp(cost + rise * np.array([0.15, MISS_SHARE, 0.5]), costs, octaves)
            size_bytes = float(2**step)
            confidence = flatness * _clarity(1 + rise / cost, end - start)
        first, last = 2 ** octaves[plateau][[0, -1]]
        levels.append(Level(cost, float(first), float(last), size_bytes, flatness, confidence))
    return levels


def change_points(values: Floats, penalty: float) -> list[int]:
    """The bounds of the pieces, from 0 to len(values)."""
    sums, squares = (np.concatenate([[0], np.cumsum(v)]) for v in (values, values**2))
    best = np.zeros(len(values) + 1)
    previous = np.zeros(len(values) + 1, int)
    for end in range(1, len(values) + 1):
        errors = squares[end] - squares[:end] - (sums[end] - sums[:end]) ** 2 / (end - np.arange(end))
        totals = best[:end] + errors + penalty
        previous[end], best[end] = totals.argmin(), totals.min()
    bounds = [len(values)]
    while bounds[-1]:
        bounds.append(int(previous[bounds[-1]]))
    return bounds[::-1]


def _on_even_grid(curve: Curve) -> tuple[Floats, Floats]:
    """The curve without its spikes, never falling, at even steps of log2(footprint)."""
    footprints, costs = np.array(sorted(curve.items()), float).T
    # Of each three neighbours, the least and then the most removes spikes; the median then removes dips.
    costs = np.pad(costs, 3, "edge")
    for choose in (np.min, np.max, np.median):
        costs = choose(sliding_window_view(costs, 3), axis=1)
    # A larger footprint is never cheaper, and interference only ever adds time.
    costs = np.minimum.accumulate(costs[::-1])[::-1]
    octaves = np.log2(footprints)
    grid = np.linspace(octaves[0], octaves[-1], round((octaves[-1] - octaves[0]) * POINTS_PER_OCTAVE) + 1)
    return grid, np.interp(grid, octaves, costs)


def _plateaus(log_costs: Floats) -> list[slice]:
    pieces = [slice(*bounds) for bounds in pairwise(change_points(log_costs, CUT_PENALTY))]
    wide = PLATEAU_OCTAVES * POINTS_PER_OCTAVE
    plateaus = [p for p in pieces if p.stop - p.start >= wide or p in (pieces[0], pieces[-1])]
    while len(plateaus) > 1:
        rises = np.diff([np.median(log_costs[plateau]) for plateau in plateaus])
        least = int(rises.argmin())
        if rises[least] >= np.log(LEVEL_RATIO):
            break
        plateaus[least : least + 2] = [slice(plateaus[least].start, plateaus[least + 1].stop)]
    return plateaus


def _flatness(costs: Floats) -> float:
    low, high = np.percentile(costs, [25, 75])
    return float(low / high)


def _clarity(ratio: float, width_octaves: float) -> float:
    """1 for a sheer step to at least twice the cost; less for a low one or a slope."""
    return float(min(1.0, np.log2(ratio)) / (1 + width_octaves))
