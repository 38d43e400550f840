import csv
from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from linefill.hardware.probe.steps import change_points, find_levels

KiB, MiB = 1 << 10, 1 << 20
FOOTPRINTS = np.round(2 ** np.arange(10, 29, 0.25)).astype(int)
quick = settings(derandomize=True, deadline=None, max_examples=60, database=None)


def sizes_in(curve):
    return [level.size_bytes for level in find_levels(curve)[:-1]]


def hierarchy(sizes, latencies, softness=0.05):
    """The latency of caches whose misses set in over about `softness` octaves."""
    costs = np.full(len(FOOTPRINTS), float(latencies[0]))
    for size, (near, far) in zip(sizes, pairwise(latencies), strict=True):
        costs += (far - near) * (1 + np.tanh(np.log2(FOOTPRINTS / size) / softness)) / 2
    return costs


def as_curve(costs):
    return dict(zip(FOOTPRINTS.tolist(), costs.tolist(), strict=True))


@quick
@given(st.lists(st.floats(0, 2), min_size=1, max_size=7), st.floats(0.01, 1))
def test_the_cuts_are_the_best_of_all(values, penalty):
    values = np.array(values)

    def cost(bounds):
        return sum(values[a:b].var() * (b - a) + penalty for a, b in pairwise(bounds))

    inner = range(1, len(values))
    every = [(0, *cuts, len(values)) for count in range(len(values)) for cuts in combinations(inner, count)]
    assert cost(change_points(values, penalty)) == pytest.approx(min(map(cost, every)), abs=1e-9)


@quick
@given(
    octaves=st.lists(st.floats(2.5, 4.5), min_size=1, max_size=3),
    ratios=st.lists(st.floats(1.8, 8), min_size=3, max_size=3),
    softness=st.floats(0.02, 0.3),
    seed=st.integers(0, 1000),
)
def test_every_cache_is_found_through_noise_and_spikes(octaves, ratios, softness, seed):
    sizes = 2 ** (11 + np.cumsum(octaves))
    costs = hierarchy(sizes, np.cumprod([20, *ratios[: len(sizes)]]), softness)
    random = np.random.default_rng(seed)
    costs *= 1 + random.exponential(0.03, len(costs))
    costs[random.choice(len(costs) - 2, 3)] *= 4
    assert sizes_in(as_curve(costs)) == pytest.approx(sizes, rel=0.3)


def test_a_flat_curve_and_a_small_step_hold_no_cache():
    assert sizes_in(as_curve(hierarchy([], [30]))) == []
    assert sizes_in(as_curve(hierarchy([MiB], [30, 38]))) == []


def test_a_slope_or_a_low_step_lowers_the_confidence():
    def confidence(far, softness):
        return find_levels(as_curve(hierarchy([MiB], [30, far], softness)))[0].confidence

    assert confidence(200, 0.05) > 0.85
    assert confidence(200, 0.8) < 0.7 and confidence(48, 0.05) < 0.7


# The vendors' sizes. An A100's core sees half of its 40 MiB L2, and the last two lose some L1 to __local.
@pytest.mark.parametrize(
    ("device", "sizes"),
    [
        ("v100", [128 * KiB, 6 * MiB]),
        ("a100_80", [192 * KiB, 20 * MiB]),
        ("a40", [128 * KiB, 6 * MiB]),
        ("l40", [128 * KiB, 96 * MiB]),
        ("mi210", [16 * KiB, 8 * MiB]),
        ("rx6900xt", [16 * KiB, 128 * KiB, 4 * MiB, 128 * MiB]),
    ],
)
def test_public_latency_curves(shared, device, sizes):
    rows = csv.DictReader((shared / "devices" / "desktop_latency_by_footprint.csv").read_text().splitlines())
    curve = {
        round(float(r["footprint_kib"]) * KiB): float(r["cycles"]) for r in rows if r["device"] == device
    }
    assert sizes_in(curve) == pytest.approx(sizes, rel=0.35)


def test_a_public_bandwidth_curve(shared):
    _, *rows = csv.reader(
        (shared / "devices" / "adreno640_bandwidth_by_footprint.csv").read_text().splitlines()
    )
    curve = {int(row[0]): 1 / float(row[1]) for row in rows if int(row[0]) >= KiB}
    [size] = sizes_in(curve)
    assert 128 * KiB <= size <= 2.1 * 128 * KiB  # bandwidth falls gradually, so the step is found late
