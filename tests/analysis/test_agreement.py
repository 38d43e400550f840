"""A report's figures agree with each other and with the simulator, on drawn launches and devices."""

import random
import tomllib
from functools import cache
from pathlib import Path

import pytest
from msgspec import structs
from simulating import COPY, KiB, count, device, exact, kernel, site

from linefill import analysis, api, devices, report
from linefill.launch import Request
from linefill.report import accesses, traffic
from linefill.report.html import lanes
from linefill.report.html.listing import Listing

CORPUS = Path(__file__).parents[2] / "accuracy" / "corpus" / "kernels"
DEVICES = ("rk3288", "rk3588", "mali-g52-mp2", "adreno-640", "gtx-580", "rtx-3090", "h100")
SEEDS = range(14)


def analyze(request, gpu, **settings):
    settings = analysis.Settings(**{"findings": False} | settings)
    return analysis.analyze(*api.compile_launch(request, gpu), gpu, settings)


@cache
def drawn(seed):
    """A launch of the corpus at a small size, on a device whose L2 is cut down so that it matters."""
    draw = random.Random(seed)
    path = draw.choice(sorted(CORPUS.glob("*.toml")))
    given = tomllib.loads(path.read_text())
    is_matrix = len(given["global"]) > 1 or "rows" in given["params"]
    side = 64 if ("mat" in path.stem and "rows" not in given["params"]) or "gemm" in path.stem else 256
    sizes = dict.fromkeys(("n", "rows", "cols"), side) if is_matrix else {"n": 1 << draw.randint(14, 16)}
    request = Request(path, params={name: size for name, size in sizes.items() if name in given["params"]})
    gpu = device(DEVICES[seed % len(DEVICES)], l2__size_bytes=draw.choice((64, 128)) * KiB)
    settings = {"warm": draw.random() < 0.3, "effort": draw.choice((0.02, 0.3, 0.3))}
    return request, gpu, settings, analyze(request, gpu, **settings)


@pytest.mark.parametrize("seed", SEEDS)
def test_shares_sum_to_the_whole(seed):
    _, gpu, _, profile = drawn(seed)
    assert sum(each.time_share for each in profile.sites) == pytest.approx(1, abs=0.01)
    assert sum(row.share for row in profile.arithmetic) == pytest.approx(1, abs=0.01)
    time, totals = profile.dram_time, profile.totals
    running_ns = profile.time_ns - gpu.dispatch.kernel_overhead_ns
    assert min(structs.astuple(time)) >= 0
    assert time.busy_ns == pytest.approx(profile.utilisation["dram"] * running_ns, abs=1 + running_ns / 1e4)
    if not profile.sampled and profile.utilisation["dram"] < 1:
        moved = totals.dram_read_bytes + totals.dram_write_bytes
        assert time.moving_ns == pytest.approx(moved / gpu.dram.gigabytes_per_second, rel=0.03, abs=1)


@pytest.mark.parametrize("seed", SEEDS)
def test_rows_agree_with_totals(seed):
    profile = drawn(seed)[-1]
    totals, sites = profile.totals, profile.sites
    assert sum(s.dram_read_bytes + s.dram_write_bytes for s in sites) == totals.own_dram_bytes
    assert sum(s.l2_read_bytes + s.l2_write_bytes for s in sites) == sum(traffic.links(profile)[1][1:])
    assert sum(b.fetched_bytes for b in profile.buffers) <= totals.dram_read_bytes + len(profile.buffers)
    rates = [s.sector_hits / s.sectors for s in sites if accesses.cells(s, profile.device)[2] != "-"]
    if rates:
        rate = traffic.hit_rate(profile, "l1")
        assert min(rates) - 1e-9 <= rate <= max(rates) + 1e-9
        assert rate == totals.l1_sector_hits / totals.l1_sectors


@pytest.mark.parametrize("seed", SEEDS)
def test_a_yes_or_no_about_a_larger_cache_agrees_with_simulating_it(seed):
    request, gpu, settings, profile = drawn(seed)
    assert "l2" in [each.level for each in profile.larger_caches]
    for answer in profile.larger_caches:
        # A pool that the L1 shares with __local has other sizes that would have to grow with it.
        if answer.helps is None or (answer.level == "l1" and gpu.local.carve_outs_bytes):
            continue
        larger = devices.with_parameters(gpu, {f"{answer.level}.size_bytes": answer.enough_bytes})
        speedup = profile.time_ns / analyze(request, larger, **settings).time_ns
        assert speedup > 1.05 if answer.helps else speedup < 1.15, answer.message


def test_the_draws_give_each_answer():
    assert {answer.helps for seed in SEEDS for answer in drawn(seed)[-1].larger_caches} == {True, False, None}


@pytest.mark.parametrize(
    ("name", "gpu", "items", "level", "why"),
    [
        ("add_blocked", "adreno-640", 1 << 15, "l2", "only without conflicts"),
        ("add_blocked", "mali-g52-mp2", 1 << 14, "l1", "only without conflicts"),
        ("add_blocked", "rk3288", 1 << 16, "l2", "evict each other's lines from the L1"),
        ("gather", "rk3288", 1 << 15, "l2", ""),
    ],
)
def test_a_larger_cache_is_in_doubt_where_the_curve_misleads(name, gpu, items, level, why):
    request = Request(CORPUS / f"{name}.toml", params={"n": items})
    l2_bytes = (64 if gpu == "adreno-640" else 128) * KiB
    profile = analyze(request, device(gpu, l2__size_bytes=l2_bytes), warm=True, effort=0.3)
    (answer,) = (each for each in profile.larger_caches if each.level == level)
    assert answer.helps is None and why in answer.message


def test_a_larger_l2_helps_a_kernel_that_only_its_writes_overflow():
    profile = exact(COPY, device("rk3288", dram__gigabytes_per_second=2), 128 * KiB, 64, **_copied(128 * KiB))
    (answer,) = (each for each in profile.larger_caches if each.level == "l2")
    assert answer.helps and answer.written_bytes[-1] == 0 < answer.simulated_written_bytes
    assert f"Would a larger L2 help? {answer.message}" in " ".join(str(profile).split())


def test_stores_count_in_the_curve_until_their_lines_fit():
    twice = kernel(
        "volatile global int *b", "for (int n = 0; n < 2 * 32; n++) b[n % 32 * 64 * 16 + i * 16] = n;"
    )
    profile = exact(twice, device("rk3288", l2__size_bytes=64 * KiB), 64, 64, b=count(32 * KiB))
    (curve,) = (each for each in profile.miss_curves if each.level == "l2")
    ratios = dict(zip(curve.size_bytes, curve.write_back_ratio, strict=True))
    assert {ratio for size, ratio in ratios.items() if size < 64 * KiB} == {1}
    assert ratios[max(ratios)] == pytest.approx(0.5, abs=0.05)


def _copied(items):
    return {"a": count(items), "b": count(items)}


def test_dram_loses_time_to_pages_only_when_lines_are_scattered():
    strided = kernel("global const float *a, global float *b", "if (a[i * 1024] < 0) b[0] = 1;")
    scattered = exact(strided, "rk3288", 1024, 64, a=count(1024 * KiB), b=count(1)).dram_time
    streamed = exact(COPY, "rk3288", 128 * KiB, 64, **_copied(128 * KiB))
    assert scattered.opening_pages_ns == pytest.approx(scattered.moving_ns * (92 / 64 - 1), rel=0.02)
    assert streamed.dram_time.opening_pages_ns < 0.03 * streamed.dram_time.busy_ns
    assert streamed.dram_time.turnaround_ns == pytest.approx(
        streamed.totals.dram_write_bytes / 2 / 6.5, rel=0.01
    )
    assert "turning the bus around" in " ".join(str(streamed).split())


def test_writes_that_fill_half_a_burst_lose_as_much_as_they_move():
    halves = kernel("global float8 *b", "b[2 * i] = 1;")
    gpu = device("h100", l2__size_bytes=128 * KiB, dram__page_miss_bytes=0, dram__write_cost=1)
    time = exact(halves, gpu, 16 * KiB, 64, b=count(32 * KiB)).dram_time
    assert time.partial_writes_ns == pytest.approx(time.moving_ns, rel=0.05) and time.moving_ns > 0


def test_a_warm_launch_shows_the_write_backs_that_it_inherits():
    cold, warm = (exact(COPY, "rk3288", 128 * KiB, 64, warm=w, **_copied(128 * KiB)) for w in (False, True))
    inherited = warm.totals.inherited_write_bytes
    assert cold.totals.inherited_write_bytes == 0 and inherited > 64 * KiB
    assert warm.totals.dram_write_bytes == pytest.approx(cold.totals.dram_write_bytes + inherited, rel=0.02)
    assert "left in the L2 by the run before" in " ".join(str(warm).split())
    assert exact(COPY, "rk3288", 4 * KiB, 64, warm=True, **_copied(4 * KiB)).totals.dram_write_bytes == 0


def test_an_output_that_stays_in_the_l2_has_a_cost_that_goes_with_its_size():
    wide, narrow = (
        exact(kernel(f"global {type_} *b", "b[i] = i;"), "h100", 16 * KiB, 64, b=count(16 * KiB))
        for type_ in ("int", "short")
    )
    assert wide.totals.dram_write_bytes == narrow.totals.dram_write_bytes == 0
    assert wide.dram_time.deferred_ns == pytest.approx(2 * narrow.dram_time.deferred_ns, rel=0.02)
    assert (wide.totals.own_dram_bytes, narrow.totals.own_dram_bytes) == (64 * KiB, 32 * KiB)


@pytest.mark.parametrize("name", ["rk3588", "h100"])
def test_stores_to_one_pixel_share_their_cost(name):
    body = "rgb[3 * i] = i;\nrgb[3 * i + 1] = i / 3;\nrgb[3 * i + 2] = i / 5;\nrgb[3 * n + 64 * i] = 1;"
    profile = exact(
        kernel("volatile global uchar *rgb, int n", body), name, 8192, 64, rgb=count(67 * 8192), n=8192
    )
    *pixel, apart = (each.dram_write_bytes for each in profile.sites)
    assert pixel == pytest.approx([8192] * 3, rel=0.1) and apart >= 32 * 8192


def test_stores_that_the_compiler_merges_are_one_row_that_says_so():
    body = "rgb[3 * i] = i;\nrgb[3 * i + 1] = i / 3;\nrgb[3 * i + 2] = i / 5;"
    profile = exact(kernel("global uchar *rgb", body), "rk3588", 64, 64, rgb=count(192))
    assert [each.merged for each in profile.sites] == [(1, 2), (), ()]
    assert "store rgb + 2 merged" in str(profile)


def test_a_transpose_is_not_told_to_widen_the_groups_that_tune_narrowed():
    request = Request(CORPUS / "transpose_direct.toml", params={"n": 128}, local_size=(8, 16))
    profile = analyze(request, device("gtx-580"), findings=True)
    assert all(accesses.is_wasteful(each, profile.device) for each in profile.sites)
    assert not any("wider" in finding.remedy for finding in profile.findings)


def test_the_hit_rate_covers_local_memory_where_that_is_cached():
    body = "local float t[64];\nt[l] = a[16 * i];\nbarrier(CLK_LOCAL_MEM_FENCE);\nb[i] = t[63 - l];"
    source = kernel("global const float *a, global float *b", body)
    profile = exact(source, "rk3288", 64, 64, a=count(KiB), b=count(64))
    assert site(profile, "a").sector_hits == 0
    assert "50% hits (global 0%, local 100%)" in str(profile)
    assert "__local is ordinary cached memory" in report.to_html(profile)


def test_a_finding_leads_to_the_access_that_it_names_and_a_request_like_its_average():
    request = Request(CORPUS / "reduce_strided.toml", params={"n": 1 << 18})
    profile = analyze(request, device("h100"), findings=True, effort=0.1)
    (finding,) = (each for each in profile.findings if each.id == "bank-conflict")
    blamed = Listing(profile).site_of(finding)
    assert finding.message.startswith(f"The {blamed.kind} ") and blamed is profile.sites[finding.site]
    store = next(each for each in profile.sites if each.kind == "store" and each.source_line == 9)
    assert Listing(profile).site_of(structs.replace(finding, site=profile.sites.index(store))) is store
    assert len(lanes.bank_picture(blamed, profile.device).passes) == round(
        blamed.wavefronts / blamed.requests
    )
