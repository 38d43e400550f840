"""What the driver's compiler is taken to do: merge, split and batch loads."""

import numpy as np
import pytest
from simulating import CHASE, MiB, count, device, exact, kernel, total


def h100(**figures):
    return device("h100", cores=1, l2__size_bytes=MiB, **figures)


def test_adjacent_local_loads_become_one():
    source = kernel(
        "global float *b",
        "local float tile[32][4];\nfor (int j = 0; j < 4; j++) tile[l][j] = i + j;\n"
        "barrier(CLK_LOCAL_MEM_FENCE);\nfloat sum = 0;\n"
        "for (int j = 0; j < 4; j++) sum += tile[l / 16][j];\nb[i] = sum;",
    )
    merged, apart = (
        exact(source, on, 32, 32, b=count(32)) for on in (h100(), h100(compiler__merged_spaces=[]))
    )
    assert (total(merged, "tile", "requests"), total(apart, "tile", "requests")) == (1, 4)
    assert total(merged, "tile", "requested_bytes") == total(apart, "tile", "requested_bytes") == 512


@pytest.mark.parametrize(
    ("load", "aligned_accesses", "requests", "sectors"),
    [("vload4(i, a)", True, 4, 64), ("vload4(i, a)", False, 1, 16), ("((global float4 *)a)[i]", True, 1, 16)],
)
def test_a_vector_of_unknown_alignment_is_split(load, aligned_accesses, requests, sectors):
    source = kernel("global float *a, global float4 *b", f"b[i] = {load};")
    profile = exact(
        source, h100(compiler__aligned_accesses=aligned_accesses), 32, 32, a=count(128), b=count(32)
    )
    assert (profile.totals.load_requests, profile.totals.load_sectors) == (requests, sectors)
    assert profile.totals.dram_read_bytes == 512


def test_a_vector_wider_than_a_lane_takes_several_requests():
    source = kernel("global const float16 *a, global float16 *b", "b[i] = a[i];")
    totals = exact(source, device("rk3288"), 8, 8, a=count(8), b=count(8)).totals
    assert (totals.load_requests, totals.store_requests) == (32, 32)


def test_independent_loads_wait_together_and_a_chase_cannot():
    summing = kernel(
        "global const int *next, global int *b, int steps",
        "int sum = 0;\nfor (int s = 0; s < steps; s++) sum += next[32 * s];\nb[i] = sum;",
    )
    steps = 256
    ring = np.arange(32 * steps, dtype="i4") + 32

    def cycles_a_load(source, on):
        profile = exact(source, on, 1, 1, next=ring, b=count(1), steps=steps)
        assert total(profile, "next", "dram_read_bytes") == 64 * steps
        return (profile.time_ns - on.dispatch.kernel_overhead_ns) * on.clock_mhz / 1000 / steps

    chase = cycles_a_load(CHASE, h100(l2__partitions=1))
    assert chase == pytest.approx(h100().dram.latency_cycles, rel=0.1)
    assert cycles_a_load(summing, h100(l2__partitions=1)) < chase / 4
    one_at_a_time = h100(l2__partitions=1, compiler__registers_for_loads=1)
    assert cycles_a_load(summing, one_at_a_time) == pytest.approx(chase, rel=0.1)
