"""No two sentences of a report give opposite advice, on drawn launches and devices."""

import random
import re
import tomllib
from functools import cache
from pathlib import Path

import pytest
from msgspec.structs import replace
from simulating import device

from linefill import analysis, api
from linefill.launch import Request
from linefill.model.levels import CACHE_NAMES

CORPUS = Path(__file__).parents[2] / "accuracy" / "corpus" / "kernels"
DEVICES = ("rk3288", "rk3588", "adreno-640", "gtx-580", "mali-g52-mp2", "adreno-740", "h100")
SEEDS = range(14)
TO_LOCAL = r"through __local|into __local|to __local memory|in a __local copy"
# What one remedy says, and what no other then may.
OPPOSITES = (
    (TO_LOCAL, r"Drop the copy|Use less __local|a group to double that"),
    (r"several (outputs|neighbouring)|the work of \d+ neighbours", r"fewer accumulators|less to do"),
    (r"work-group wider", r"Use a local size of"),
)


def contradictions(profile):
    """Pairs of sentences."""
    findings, staging = profile.findings, {buffer.name: buffer.staging for buffer in profile.buffers}
    for one, other in OPPOSITES:
        for first in (each for each in findings if re.search(one, each.remedy)):
            yield from (
                (first.remedy, f.remedy) for f in findings if f is not first and re.search(other, f.remedy)
            )
    for finding in findings:
        # A tile that straightens a store holds what the loads bring.
        remarks = [staging.get(finding.buffer) or remark for remark in staging.values() if remark]
        if re.search(TO_LOCAL, finding.remedy) and remarks and not any("could" in r for r in remarks):
            yield finding.remedy, remarks[0]
        if re.search(OPPOSITES[0][1], finding.remedy):
            yield from ((finding.remedy, remark) for remark in staging.values() if "could pay" in remark)
        for answer in profile.larger_caches:
            is_about = (
                finding.id == "capacity-misses" and f"B {CACHE_NAMES[answer.level]} " in finding.message
            )
            if is_about and answer.helps is False and "cost little time" not in finding.message:
                yield finding.message, answer.message


def advised(path, name):
    given = tomllib.loads(path.read_text())
    is_matrix = len(given["global"]) > 1 or "rows" in given["params"]
    is_product = "matmul" in path.stem or "gemm" in path.stem
    sizes = dict.fromkeys(("n", "rows", "cols"), 128 if is_product else 512) if is_matrix else {"n": 1 << 18}
    request = Request(path, params={key: size for key, size in sizes.items() if key in given["params"]})
    gpu = device(name)
    return analysis.analyze(*api.compile_launch(request, gpu), gpu, analysis.Settings(effort=0.05))


@cache
def drawn(seed):
    return advised(random.Random(seed).choice(sorted(CORPUS.glob("*.toml"))), DEVICES[seed % len(DEVICES)])


@pytest.mark.parametrize("seed", SEEDS)
def test_no_two_sentences_give_opposite_advice(seed):
    assert list(contradictions(drawn(seed))) == []


def test_the_draws_give_advice():
    assert len({finding.id for seed in SEEDS for finding in drawn(seed).findings}) >= 3


def test_a_tile_is_advised_only_beside_a_buffer_whose_copy_could_pay():
    profile = advised(CORPUS / "transpose_direct.toml", "h100")
    assert re.search(TO_LOCAL, profile.findings[0].remedy) and not list(contradictions(profile))
    refusing = tuple(replace(each, staging="a copy in __local cannot pay.") for each in profile.buffers)
    assert list(contradictions(replace(profile, buffers=refusing)))
