"""Each page's commands run, and bear out what the page says."""

import os

import pytest

from examples import refresh

KIB = 1024


def ids(profile):
    return [finding["id"] for finding in profile["findings"]]


def flat(text):
    return " ".join(text.split())


def dram_bytes(profile):
    return sum(profile["totals"][key] for key in ("dram_read_bytes", "dram_write_bytes", "dirty_bytes_left"))


def miss_ratio(profile):
    return 1 - profile["totals"]["load_sector_hits"] / profile["totals"]["load_sectors"]


def times(study):
    return [profile["time_ns"] for profile in study.result["profiles"]]


@pytest.mark.parametrize("path", refresh.PAGES, ids=lambda path: path.stem)
def test_every_command_runs_and_has_the_sections_shown(page, path):
    blocks = list(refresh.BLOCK.finditer(path.read_text("utf-8")))
    outcomes = page(os.path.relpath(path.with_suffix(""), refresh.ROOT / "docs"))
    assert blocks
    for block, outcome in zip(blocks, outcomes, strict=True):
        assert outcome.status == ("faulty" in block["command"] or "Faults" in (block["show"] or ""))
        assert "".join(refresh.shown(outcome.text, block["show"])).strip()
        assert block[0].removeprefix(block["head"]) != "```", "run examples/refresh.py"


def test_local_memory_on_an_rk3288(page):
    card, analysis, sweep = page("examples/local-memory")
    for fact in ("1,024 at once", "16 KiB a core", "256 KiB for all 4 cores", "ordinary memory"):
        assert fact in flat(card.text)
    profile = analysis.result
    assert dram_bytes(profile) == pytest.approx(2 * 500 * KIB, rel=0.15)
    assert profile["totals"]["local_bytes"] > 8 * dram_bytes(profile)
    assert (profile["occupancy"]["threads_per_core"], profile["occupancy"]["local_bytes_per_group"]) == (
        256,
        KIB,
    )
    assert profile["bottleneck"] in ("arithmetic", "l1", "latency")
    assert profile["utilisation"]["dram"] < 0.3
    tiny, *_, usual = sweep.result["profiles"]
    assert dram_bytes(tiny) > 3 * dram_bytes(usual)


def test_core_groups_of_a_t628(page):
    card, analysis, split = page("examples/core-groups")
    for fact in ("two OpenCL devices", "fixes it in silicon", "two L1 caches", "Sources"):
        assert fact in flat(card.text)
    assert "idle-core-group" in ids(analysis.result)
    assert sum(part["global"][1] for part in split.result["parts"]) == 720
    assert split.result["unsplit_time_ns"] / split.result["time_ns"] == pytest.approx(1.5, rel=0.1)


def test_miss_ratio_of_a_gtx_580(page):
    analysis, by_size, by_gap = page("examples/miss-ratio")
    profile = analysis.result
    assert all(site["sectors"] == site["requests"] for site in profile["sites"])
    assert ids(profile)[0] == "aliasing-reload"
    assert profile["findings"][0]["speedup"] > 50
    assert "capacity-misses" in ids(profile)
    assert [access["buffer"] for access in profile["removed"]] == ["count"]
    small, large = (by_size.result["profiles"][start : start + 10] for start in (0, 10))
    assert min(map(miss_ratio, small[6:])) > 0.8
    assert max(map(miss_ratio, large)) - min(map(miss_ratio, large)) > 0.8
    small_gap, large_none, large_gap = by_gap.result["profiles"][1:]
    assert min(miss_ratio(small_gap), miss_ratio(large_none)) > 0.5 > 0.1 > miss_ratio(large_gap)
    assert large_none["totals"]["l1_misses"]["conflict"] > large_none["totals"]["l1_misses"]["capacity"]


def test_small_or_large_fetches(page):
    blocked, interleaved, warm, cold, layer, on_mali, check = page("examples/fetch-size")
    for outcome, sectors in (blocked, 32), (interleaved, 4):
        assert {round(site["sectors"] / site["requests"]) for site in outcome.result["sites"]} == {sectors}
    assert (ids(blocked.result), ids(interleaved.result)) == (["uncoalesced"], [])
    mali_float, mali_float4, h100_float, h100_float4 = times(warm)
    assert mali_float / mali_float4 > 1.25 > h100_float / h100_float4
    assert times(cold)[0] > 1.5 * times(cold)[2]
    staging = {buffer["name"]: buffer["staging"] for buffer in layer.result["buffers"]}
    assert ["could pay" in staging[name] for name in ("x", "weights", "bias")] == [True, True, False]
    assert not any("could pay" in buffer["staging"] for buffer in on_mali.result["buffers"])
    assert [fault["id"] for fault in check.result["faults"]] == ["out-of-bounds", "wrong-fence"]
    assert ids(check.result) == ["dead-code"]


def test_portability_across_mali(page):
    table, language, limit, l2, bandwidth, latency = page("examples/portability")
    assert len(table.result["profiles"]) == 6
    assert all(profile["operations_per_byte"] for profile in table.result["profiles"])
    assert "OpenCL C 1.2" in language.result["rows"][0]["refusal"]
    assert "CL_DEVICE_MAX_WORK_GROUP_SIZE" in limit.result["rows"][0]["refusal"]
    assert dram_bytes(l2.result["profiles"][0]) > 1.5 * dram_bytes(l2.result["profiles"][-1])
    assert times(bandwidth)[0] > 1.1 * times(bandwidth)[-1]
    assert times(latency)[-1] > 1.1 * times(latency)[0]
