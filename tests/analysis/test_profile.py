"""The verdict, the assumptions, and how a profile's figures add up."""

import numpy as np
import pytest
from simulating import CHASE, COPY, GATHER, KiB, MiB, count, device, exact, kernel, sample, site

import linefill
from linefill.analysis.verdict import bottleneck_of

H100 = device("h100", cores=4, l2__size_bytes=MiB, dram__gigabytes_per_second=100)


def copy(items, on=H100):
    return exact(COPY, on, items, 256, a=count(items), b=count(items))


def test_a_stream_is_limited_by_dram():
    profile = copy(MiB // 2)
    assert profile.bottleneck == "dram"
    assert "limited by DRAM" in profile.verdict
    assert "Launching it" not in profile.verdict
    assert profile.time_ns >= 2 * MiB / 100


def test_arithmetic_is_not_blamed_on_an_access():
    source = kernel(
        "global float *b, int n", "float x = i;\nfor (int j = 0; j < n; j++) x = fma(x, x, 1);\nb[i] = x;"
    )
    profile = exact(source, H100, 8 * KiB, 256, b=count(8 * KiB), n=1024)
    assert profile.bottleneck == "arithmetic"
    assert "accounts for" not in profile.verdict
    assert profile.totals.float_operations == 2 * 1024 * 8 * KiB


def test_a_lone_chase_waits_and_its_load_is_named():
    profile = exact(CHASE, H100, 1, 1, next=np.arange(4096, dtype="i4") + 32, b=count(1), steps=128)
    assert profile.bottleneck == "latency"
    assert "leaves 3 cores idle" in profile.verdict
    assert "load of next on line 4" in profile.verdict


def test_a_tiny_launch_costs_less_than_the_driver():
    assert "Launching it costs the driver more" in copy(256, device("rk3288")).verdict


def test_a_fault_replaces_the_verdict():
    assert "1 fault" in exact(COPY, H100, 64, 64, a=count(63), b=count(64)).verdict


@pytest.mark.parametrize(
    ("busy", "bottleneck"),
    [
        ({"dram": 0.9, "l1": 0.7}, "dram"),
        ({"dram": 0.7, "l1": 0.3, "local": 0.5}, "local"),
        ({"dram": 0.5}, "latency"),
    ],
)
def test_the_l1_and_local_memory_count_as_one_pipe(busy, bottleneck):
    assert bottleneck_of({"l1": 0, "local": 0} | busy) == bottleneck


def test_sites_add_up_to_the_totals():
    at = np.random.default_rng(1).integers(0, 64 * KiB, 4096, dtype="i4")
    profile = exact(GATHER, H100, 4096, 256, a=count(64 * KiB), at=at, b=count(4096))
    totals, misses = profile.totals, profile.totals.l1_misses
    assert sum(site.time_share for site in profile.sites) == pytest.approx(1, abs=0.01)
    assert totals.dram_read_bytes == 64 * len(set(at // 16)) + 4 * 4096
    assert totals.dram_read_bytes == sum(buffer.fetched_bytes for buffer in profile.buffers)
    missed = totals.load_sectors - totals.load_sector_hits
    assert misses.compulsory + misses.capacity + misses.conflict == pytest.approx(missed, abs=2)
    assert totals.l2_read_bytes == 32 * missed
    assert (site(profile, "a").data_dependent, site(profile, "at").data_dependent) == (True, False)


def test_a_launch_that_says_everything_assumes_nothing():
    assert copy(256).assumptions == ()


def test_what_was_left_out_is_listed():
    text = " ".join(exact(GATHER, H100, 1024, None).assumptions)
    assert "No local size was given" in text
    assert "Sized from what the kernel touches" in text
    assert "Addresses depend on at, whose contents are made up" in text


def test_given_indices_are_not_called_made_up():
    profile = exact(GATHER, H100, 64, 64, a=count(64), at=np.arange(64, dtype="i4"), b=count(64))
    (sentence,) = profile.assumptions
    assert "the figures hold for such data" in sentence


@pytest.mark.parametrize("way", ["findings", "warm", "sampled"])
def test_the_users_arrays_are_never_written(way):
    source = kernel("global int *at, global float *a", "a[at[i]] += 1;\nat[i] = 0;")
    items = 256 * KiB if way == "sampled" else 1024
    at, a = np.arange(items, dtype="i4")[::-1].copy(), np.ones(items, "f4")
    if way == "findings":
        linefill.analyze(source, device=H100, global_size=items, local_size=4, args=[at, a])
    elif way == "warm":
        profile = exact(source, H100, items, 256, warm=True, at=at, a=a)
        assert site(profile, "a").sectors == items // 8  # the second run starts from the same data
    else:
        assert sample(source, H100, items, 256, effort=0.001, at=at, a=a).sampled
    assert (at == np.arange(items)[::-1]).all()
    assert (a == 1).all()
