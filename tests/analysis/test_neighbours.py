"""Figures that stand side by side in a report can be reconciled from the report alone."""

from pathlib import Path

import pytest
from simulating import COPY, KiB, count, device, exact, kernel

from linefill import analysis, api, report
from linefill.launch import Request
from linefill.model.quantities import percent_text, time_text
from linefill.report import summary
from linefill.report.html.listing import Listing

CORPUS = Path(__file__).parents[2] / "accuracy" / "corpus" / "kernels"
TILED = kernel(
    "global const float *a, global float *b",
    "local float t[256];\nt[l] = 2 * a[i];\nbarrier(CLK_LOCAL_MEM_FENCE);\n"
    "b[i] = t[l * 16 % 256] + t[255 - l];",
)


def flat(profile):
    return " ".join(str(profile).split())


def copied(items):
    return {"a": count(items), "b": count(items)}


def advised(name, gpu, items, **settings):
    request = Request(CORPUS / f"{name}.toml", params={"n": items})
    return analysis.analyze(
        *api.compile_launch(request, gpu), gpu, analysis.Settings(effort=0.05, **settings)
    )


def test_a_short_kernel_says_that_its_shares_leave_out_an_empty_kernels_time():
    short, long = (exact(COPY, "rk3588", items, 64, **copied(items)) for items in (32 * KiB, 256 * KiB))
    rest_ns = short.time_ns - short.kernel_overhead_ns
    assert short.dram_time.busy_ns == pytest.approx(short.utilisation["dram"] * rest_ns, rel=0.01)
    assert "an empty kernel would take 10 µs" in short.verdict and "GB/s" not in short.verdict
    assert all(f"shares are of {time_text(rest_ns)}" in text for text in (flat(short), report.to_html(short)))
    assert "empty kernel" not in long.verdict and "GB/s" in long.verdict


def test_units_that_share_the_pipe_are_summed_and_ranked_together():
    profile = exact(
        TILED, device("adreno-740", dram__gigabytes_per_second=55), 256 * KiB, 256, **copied(256 * KiB)
    )
    shares = profile.utilisation
    both = percent_text(min(shares["l1"] + shares["local"], 1))
    assert f"limited by the load/store unit, which is {both} busy" in profile.verdict
    assert {unit for unit, _ in summary.busy_units(profile)[:2]} == {"l1", "local"}
    assert shares["l1"] < shares["dram"] and "share of the load/store unit's time" in flat(profile)


def test_image_reads_take_no_share_of_a_unit_that_they_do_not_use():
    source = kernel(
        "read_only image2d_t picture, volatile global float *a",
        "float v = read_imagef(picture, (int2)(i % 64, 0)).x;\n"
        "for (int n = 0; n < 32; n++) v += a[l * 16 % 512];\n"
        "if (v < 0) a[0] = v;",
    )
    profile = exact(source, "rk3588", 16 * KiB, 64, picture={"width": 64, "height": 1}, a=count(512))
    assert profile.bottleneck == "l1" and profile.sites[0].requests and profile.sites[0].time_share == 0


def test_a_device_without_an_l1_is_not_said_to_have_a_tiny_one():
    profile = exact(COPY, "adreno-640", 4 * KiB, 128, **copied(4 * KiB))
    for text in (flat(profile), report.to_html(profile)):
        assert "Buffers have no L1 cache" in text and "L1 (256 B)" not in text and "256 B a core" not in text


def test_a_buffer_that_feeds_local_memory_is_not_told_that_a_copy_cannot_pay():
    tiled, plain = (exact(text, "h100", KiB, 256, **copied(KiB)).buffers[0] for text in (TILED, COPY))
    assert "already keeps in __local" in tiled.staging and "cannot pay" in plain.staging


def test_a_warm_stream_is_not_told_to_reorder_its_own_work():
    profile = advised("copy", device("rk3288", dram__gigabytes_per_second=2), 1 << 17, warm=True)
    (finding,) = (each for each in profile.findings if each.id == "capacity-misses")
    assert "before the next run uses them" in finding.message and "every launch" in finding.remedy


def test_the_finding_the_verdict_and_the_page_lead_to_the_same_store():
    profile = advised("move_records", device("h100"), 1 << 18)
    costliest = max(profile.sites, key=lambda site: site.time_share)
    assert costliest.kind == "store" and profile.findings[0].message.startswith("The store to p ")
    assert Listing(profile).selected is costliest


def test_a_finding_and_the_accesss_row_name_the_same_best_where_lanes_merge_in_passes():
    text = kernel("global const uchar *a, global uchar *b", "b[i] = a[i * 16];")
    request = Request(None, text=text, global_size=(256 * KiB,), local_size=(128,))
    gpu = device("adreno-740")
    profile = analysis.analyze(*api.compile_launch(request, gpu), gpu, analysis.Settings(effort=0.05))
    load = next(site for site in profile.sites if site.buffer == "a")
    best = profile.device.warp_width // gpu.l1.coalesce_lanes
    assert load.ideal_sectors < best * load.requests
    assert f"lines, best {best} " in flat(profile) and f"where {best} would do" in flat(profile)


def test_a_private_array_that_reaches_dram_is_given_its_rows_share_of_that():
    body = "float p[64];\nfor (int k = 0; k < n; k++) p[k] = a[i] + k;\nb[i] = p[i % n];"
    text = kernel("global const float *a, global float *b, int n", body)
    request = Request(None, text=text, global_size=(16 * KiB,), local_size=(128,), args={"n": 64})
    gpu = device("mali-g52-mp2")
    profile = analysis.analyze(*api.compile_launch(request, gpu), gpu, analysis.Settings(effort=0.05))
    share = sum(site.time_share for site in profile.sites if site.space == "private")
    assert f"and {percent_text(share)} of the load on DRAM." in flat(profile)
