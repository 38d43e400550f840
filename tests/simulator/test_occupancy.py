"""What limits the groups on a core, and what they leave of its L1."""

import pytest
from simulating import COPY, KiB, MiB, count, device, exact, kernel

H100 = device("h100", cores=1, l2__size_bytes=MiB)
STAGED = kernel(
    "global float *b, local float *tile", "tile[l] = i;\nbarrier(CLK_LOCAL_MEM_FENCE);\nb[i] = tile[l ^ 1];"
)


@pytest.mark.parametrize(
    ("on", "items", "group", "registers", "limiter", "threads"),
    [
        (H100, 4096, 256, 32, "threads", 2048),
        (H100, 4096, 32, 32, "groups", 1024),
        (H100, 4096, 256, 128, "registers", 512),
        (H100, 512, 256, 32, "launch size", 512),
        (H100, 4200, 100, 32, "threads", 1600),  # a group takes four whole warps
        (device("rk3288"), 4096, 64, 4, "threads", 256),
        (device("rk3288"), 4096, 64, 5, "registers", 128),
        (device("rk3288"), 4096, 64, 9, "registers", 64),
    ],
    ids=lambda value: getattr(value, "id", None),
)
def test_limiters(on, items, group, registers, limiter, threads):
    occupancy = exact(COPY, on, items, group, registers=registers, a=count(items), b=count(items)).occupancy
    assert (occupancy.limited_by, occupancy.threads_per_core) == (limiter, threads)
    assert (occupancy.registers, occupancy.registers_estimated) == (registers, False)


def staged(on, local_bytes, group=256):
    return exact(STAGED, on, 4096, group, b=count(4096), tile=count(local_bytes // 4))


def test_local_memory_limits_groups_only_where_it_is_dedicated():
    occupancy = staged(H100, 48 * KiB).occupancy
    assert (occupancy.limited_by, occupancy.groups_per_core, occupancy.waves) == ("local memory", 4, 4)
    assert staged(device("rk3288"), 32 * KiB, group=64).occupancy.limited_by == "threads"


@pytest.mark.parametrize(
    ("group_kib", "headroom", "carve_out_kib"),
    [(3, 1, 32), (4, 1, 64), (3, 2, 64), (48, 1, 196), (48, 2, 228)],
)
def test_the_smallest_carve_out_that_holds_the_groups_comes_out_of_the_l1(group_kib, headroom, carve_out_kib):
    on = device("h100", cores=1, l2__size_bytes=MiB, local__carve_out_headroom=headroom)
    left = on.l1.size_bytes - on.l1.reserved_bytes - carve_out_kib * KiB
    assert staged(on, group_kib * KiB).device.l1_bytes == left  # each group takes 1 KiB more, for the driver
