import json
import shutil
from pathlib import Path

import pytest

GATE = ("--fail-if", "time_ns > 1.05 * baseline.time_ns")
RELEASED = Path(__file__).parents[1] / "releases" / "0.1.0"


@pytest.fixture
def analyze(linefill):
    def analyze(*flags, launch="scale.toml", on="rk3588"):
        outcome = linefill("analyze", launch, "-d", on, "--no-findings", "--set", "n=65536", *flags)
        return outcome._replace(out=outcome.out if "-" in flags else " ".join(outcome.out.split()))

    analyze("--json", "before.json")
    return analyze


def edit(old, new):
    Path("scale.cl").write_text("// two more\n// lines\n" + Path("scale.cl").read_text().replace(old, new))


def test_a_kernel_whose_lines_only_moved_passes(analyze):
    edit("gain * in", "gain*in")
    outcome = analyze("--baseline", "before.json", *GATE)
    assert (outcome.status, "scale is unchanged from the baseline" in outcome.out) == (0, True)


def test_a_slower_kernel_fails_and_the_access_is_named(analyze):
    edit("in[i + 2]", "in[i % 64 * 1024 + i / 64]")
    outcome = analyze(
        "--baseline", "before.json", *GATE, "--json", "now.json", "--markdown", "m.md", "--html", "p.html"
    )
    assert outcome.status == 3
    for shown in (outcome.out, Path("m.md").read_text(), Path("p.html").read_text()):
        assert "slower than the baseline" in shown and "load in at scale.cl:5 (was line 3)" in shown
        assert "lines a request" in shown  # as in the report itself, since a Mali has no sectors
    access = json.loads(Path("now.json").read_text())["baseline"]["launches"][0]["accesses"][0]
    assert (access["status"], access["metrics"][0]["name"]) == ("changed", "sectors_per_request")
    assert analyze("--baseline", "now.json", *GATE).status == 0


def test_a_new_access_is_told_from_one_that_moved(analyze):
    edit("int i = get_global_id(0);", "int i = get_global_id(0);\n    gain += in[i / 2];")
    change = json.loads(analyze("--baseline", "before.json", "--json", "-").out)["baseline"]["launches"][0]
    loads = {
        each["source_line"]: each["baseline_line"] for each in change["accesses"] if each["kind"] == "load"
    }
    assert loads[5] is None and loads.get(6, 3) == 3


def test_it_says_when_the_device_or_the_version_differs(analyze):
    assert "another device, mali-g610-mp4" in analyze("--baseline", "before.json", on="rk3288").out
    flags = ("--baseline", "before.json", "--device-set", "clock_mhz=500", "--json", "-")
    assert "other parameters: clock_mhz" in analyze(*flags).err
    assert "of an earlier version" in analyze("--baseline", str(RELEASED / "analyze.json")).out


def test_a_folders_launches_are_matched_by_kernel(analyze):
    Path("launches").mkdir()
    Path("launches/0001-scale.toml").write_text(
        Path("scale.toml").read_text().replace("scale.cl", "../scale.cl")
    )
    analyze("--json", "all.json", launch="launches")
    shutil.move("launches/0001-scale.toml", "launches/0002-scale.toml")
    total = ("--fail-if", "sequence.time_ns > 1.05 * baseline.time_ns")
    assert analyze("--baseline", "all.json", *GATE, *total, launch="launches").status == 0
    edit("in[i + 2]", "in[i % 64 * 1024 + i / 64]")
    outcome = analyze("--baseline", "all.json", *GATE, *total, launch="launches")
    assert (outcome.status, len(outcome.err.splitlines())) == (3, 2)
    edit("void scale", "void other")
    assert analyze("--baseline", "all.json", *GATE, launch="launches").status == 2


def test_a_launch_that_the_baseline_lacks_passes_only_under_a_gate_on_the_total(analyze):
    step = '[[steps]]\nlaunch = "{}"\n'
    Path("other.cl").write_text(Path("scale.cl").read_text().replace("void scale", "void other"))
    Path("other.toml").write_text(Path("scale.toml").read_text().replace("scale.cl", "other.cl"))
    Path("s.toml").write_text(step.format("scale.toml"))
    analyze("--json", "s.json", launch="s.toml")
    Path("s.toml").write_text(step.format("scale.toml") + step.format("other.toml"))
    gates = ("--baseline", "s.json", *GATE, "--fail-if", "bottleneck != baseline.bottleneck")
    outcome = analyze(*gates, launch="s.toml")
    assert (outcome.status, "the baseline has no such launch" in outcome.err) == (2, True)
    assert (
        analyze(*gates, "--fail-if", "sequence.time_ns > 3 * baseline.time_ns", launch="s.toml").status == 0
    )
    Path("s.toml").write_text(step.format("scale.toml") * 2)
    assert analyze("--baseline", "s.json", *GATE, launch="s.toml").status == 0


def test_a_gate_that_needs_the_order_does_not_pass_without_it(analyze):
    Path("s.toml").write_text('[[steps]]\nlaunch = "scale.toml"\n')
    analyze("--json", "s.json", launch="s.toml")
    for condition in ("sequence.transfer_bytes > 0", "sequence.time_ns > 2 * baseline.time_ns"):
        flags = ("--baseline", "s.json", "--fail-if", condition)
        assert [analyze(*flags, launch=each).status for each in ("s.toml", ".")] == [0, 2]


def test_a_folder_that_was_saved_with_only_its_rows_is_a_baseline(analyze):
    saved = json.loads(analyze("--json", "-", launch=".").out)
    rows = [{key: row[key] for key in ("label", "device", "profile", "launches")} for row in saved["rows"]]
    old = {key: saved[key] for key in ("schema", "command", "notes", "profiles")} | {"rows": rows}
    Path("old.json").write_text(json.dumps(old))
    assert "The sequence is unchanged" in analyze("--baseline", "old.json", launch=".").out


@pytest.mark.parametrize(
    ("flags", "launch", "message"),
    [
        (GATE, "scale.toml", "none is given"),
        (("--baseline", "scale.cl"), "scale.toml", "not JSON"),
        (("--baseline", "before.json"), ".", "is of one launch"),
        (("--fail-if", "sequence.time_ns > 1"), "scale.toml", "is about a sequence"),
        (
            ("--baseline", "before.json", "--fail-if", "time_ns > baseline.tim_ns"),
            "scale.toml",
            "baseline.time_ns",
        ),
    ],
)
def test_slips_are_refused(analyze, flags, launch, message):
    outcome = analyze(*flags, launch=launch)
    assert (outcome.status, outcome.out, message in outcome.err) == (2, "", True)
