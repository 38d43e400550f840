import re
from pathlib import Path

import numpy as np
import pytest
from sequencing import Program
from simulating import KiB

import linefill

EXAMPLES = Path(__file__).parents[3] / "examples" / "sequence"


@pytest.fixture(autouse=True)
def without_each_launchs_findings(monkeypatch):
    monkeypatch.setattr("linefill.analysis.find_all", lambda evidence: ())


def found(program, id):
    return [finding for finding in program.sequencer.finish().findings if finding.id == id]


def test_fusions_bound_holds_the_gain_of_the_fused_kernel():
    params = {"pixels": 128 * KiB}
    apart, fused = (
        linefill.analyze(EXAMPLES / f"{n}.toml", device="rk3588", params=params) for n in ("apart", "fused")
    )
    [finding] = (each for each in apart.findings if each.id == "fusion")
    saved_ns = sum(
        sign * (each.parts.kernels_ns + each.parts.launch_ns) for sign, each in ((1, apart), (-1, fused))
    )
    gain = apart.time_ns / (apart.time_ns - saved_ns)
    assert finding.estimated_speedup == pytest.approx(gain, rel=0.2) and finding.speedup > gain
    assert "goes to DRAM" in finding.message and (finding.source_line, finding.buffer) == (5, "bright")
    assert not fused.findings


@pytest.mark.parametrize(
    ("steps", "fuses"),
    [
        (["scale xt", "add txy"], True),
        (["blur xt", "scale ty"], True),
        (["scale xt", "blur ty"], False),  # each element would be computed three times
        (["scale xt", "gather ity"], True),
        (["scale xt", "read t", "scale ty"], False),
        (["scale xt", "scale ty", "scale tz"], False),
        (["scale xt", "write x", "scale ty"], False),
        (["scale xt", "scale tx"], True),
        (["blur xt", "scale tx"], False),  # its neighbours still need x
        (["split xts", "divide tsy"], False),  # one work-item's result is needed by all
        (["split xts", "read s", "scale ty"], False),  # the first cannot wait for the second
        (["split xts", "scale ty", "read s"], True),
        (["mirror xt", "total ty"], False),  # a sum over all groups
        (["scale xt", "total ty"], True),
    ],
    ids=str,
)
def test_what_can_be_fused(steps, fuses):
    program = Program(findings=True)
    for name, memories in map(str.split, steps):
        if name in ("read", "write"):
            getattr(program.sequencer, name)(program.whole(memories))
        else:
            program.launch(name, *memories)
    assert bool(found(program, "fusion")) == fuses


@pytest.mark.parametrize(("name", "is_needless"), [("scale", True), ("evens", False), ("sparse", False)])
def test_a_fill_is_needless_only_if_a_kernel_surely_stores_every_byte(name, is_needless):
    program = Program(findings=True)
    program.sequencer.fill(program.whole("y"))
    program.launch(name, "x", "y")
    program.sequencer.read(program.whole("y"))
    assert any("nothing reads" in each.message for each in found(program, "needless-copy")) == is_needless


def test_the_bound_of_a_repeated_write_allows_for_the_l2_that_it_empties():
    def run(writes):
        program = Program(items=32 * KiB, findings=True)
        for frame in range(20):
            if frame < writes:
                program.write("x", np.zeros(32 * KiB, np.float32))
            program.launch("scale", "x", "y")
        return program.sequencer.finish()

    before, after = run(20), run(1)
    [finding] = (each for each in before.findings if "had already" in each.message)
    assert finding.estimated_speedup < before.time_ns / after.time_ns <= finding.speedup


def test_the_bound_of_small_launches_allows_for_a_fuller_device():
    small, large = Program(items=64, findings=True), Program(items=4096)
    for n in range(64):
        small.launch("scale", ("x", n), ("y", n))
    large.launch("scale", "x", "y")
    [finding] = found(small, "small-launches")
    gain = small.sequencer.finish().time_ns / large.sequencer.finish().time_ns
    assert finding.estimated_speedup < gain <= finding.speedup


def test_a_step_between_two_kernels_with_barriers_joins_only_one():
    program = Program(findings=True)
    for name, *memories in (("mirror", "x", "s"), ("scale", "s", "t"), ("mirror", "t", "y")):
        program.launch(name, *memories)
    [finding] = found(program, "fusion")
    assert finding.message.startswith("mirror and scale pass on 16 KiB")


@pytest.mark.parametrize(("items", "count", "expected"), [(4096, 30, 1), (4096, 3, 0), (512 * KiB, 30, 0)])
def test_small_launches(items, count, expected):
    program = Program(items=items, findings=True, effort=0.05)
    for _ in range(count):
        program.launch("scale", "x", "y")
    assert len(found(program, "small-launches")) == expected


@pytest.mark.parametrize(("on", "expected"), [("rk3588", 1), ("gtx-580", 0)])
def test_a_transfer_is_needless_only_where_memory_is_shared(on, expected):
    program = Program(on, 32 * KiB, findings=True)
    program.write("x")
    program.launch("scale", "x", "y")
    program.sequencer.read(program.whole("y"))
    findings = found(program, "needless-copy")
    assert len(findings) == expected
    for each in findings:
        copying_us, waiting_us = map(float, re.findall(r"([\d.]+) µs", each.message))
        whole_ns = sum(transfer.time_ns for transfer in program.sequencer.finish().transfers)
        assert (copying_us + waiting_us) * 1000 == pytest.approx(whole_ns, rel=0.01)


@pytest.mark.parametrize(
    ("waste", "words"),
    [("same", "had already"), ("unread", "nothing reads"), ("swap", "then overwritten"), (None, None)],
)
def test_needless_copies_on_a_card(waste, words):
    program = Program("gtx-580", 32 * KiB, findings=True)
    for frame in range(4):
        program.write("x", np.full(32 * KiB, 0 if waste == "same" else frame, np.float32))
        if waste == "unread":
            program.write("y")
        program.launch("scale", "x", "y")
        if waste == "swap":
            program.sequencer.copy(program.whole("y"), program.whole("z"))
        program.sequencer.read(program.whole("z" if waste == "swap" else "y"))
    assert [words in finding.message for finding in found(program, "needless-copy")] == [True] * bool(waste)
