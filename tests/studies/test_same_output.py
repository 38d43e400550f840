import csv
from pathlib import Path
from types import SimpleNamespace

import pytest

from linefill import api, load_device
from linefill.launch import Request
from linefill.model.settings import Settings
from linefill.rewrite.equivalence import Unaligned
from linefill.studies import comparing, contest, tuning
from linefill.studies.workers import Workers

SOURCE = """
kernel void scale(global const float *in, global float *out, int n) {
    int first = get_global_id(0) * EACH;
    for (int i = first; i < first + EACH && i < n; i++) out[i] = in[i] * GAIN;
}
kernel void strided(global const float *from, global float *to, int n) {
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) to[i] = from[i] * GAIN;
}
kernel void lazy(global const float *in, global float *out, int n) {
    int i = get_global_id(0) * EACH;
    if (i < n) out[i] = in[i] * GAIN;
}
kernel void holed(global const float *in, global float *out, int n) {
    int i = get_global_id(0);
    if (i < n && i != 20000) out[i] = in[i] * GAIN;
}
kernel void past(global const float *in, global float *out, int n) { out[get_global_id(0) + n] = 0; }
kernel void littering(global float *in, global float *out, int n) {
    int i = get_global_id(0);
    if (i < n) { out[i] = in[i] * GAIN; in[i] = 0; }
}
kernel void not_a_number(global const float *in, global float *out, int n) {
    int i = get_global_id(0);
    if (i < n) out[i] = i == 500 ? NAN : in[i] * GAIN;
}
kernel void short_queue(global const float *in, global float *out, global int *count) {
    if (get_global_id(0) < 8) out[atomic_inc(count)] = in[get_global_id(0)] * GAIN;
}
kernel void queue(global const float *in, global float *out, global int *count) {
    out[atomic_inc(count)] = in[get_global_id(0)] * GAIN;
}
"""
LAUNCH = """source = "scale.cl"
kernel = "scale"
global = "round_up(ceil_div(n, EACH), wide)"
local = "wide"
args = [{ count = "n" }, { count = "n" }, "n"]
params = { n = 1000, wide = 64 }
defines = { EACH = 1, GAIN = 2.0 }
"""
TUNE = "tune scale.toml -d rk3288 --vary wide=64"


@pytest.fixture(autouse=True)
def files(linefill):
    Path("scale.cl").write_text(SOURCE)
    Path("scale.toml").write_text(LAUNCH)


def answers(study, name):
    return {row["values"][name]: row["same_output"] for row in study["rows"]}


def flowed(text):
    return " ".join(text.split())


def test_a_variant_that_skips_work_is_quickest_and_not_the_pick(linefill):
    line = f"{TUNE} -D EACH=4 --vary kernel=lazy,past,scale,strided"
    outcome = linefill(f"{line} --json out.json --csv out.csv")
    study = linefill(f"{line} --json -").json
    times = {row["values"]["kernel"]: study["profiles"][row["profile"]]["time_ns"] for row in study["rows"]}
    assert times["lazy"] < min(times["scale"], times["strided"])
    assert answers(study, "kernel") == {"scale": True, "strided": True, "lazy": False, "past": False}
    assert [row["same_output"] for row in study["rows"]] == [True, True, False, False]
    assert outcome.status == 0
    assert "kernel=lazy gives another output" in flowed(outcome.out)
    assert "Its output differs: `out` ends with other values" in outcome.out
    rows = list(csv.DictReader(Path("out.csv").read_text().splitlines()))
    assert [row["ruled_out"] for row in rows] == ["False", "False", "True", "False"]

    allowed = linefill(f"{line} --allow-different-output --json -").json["rows"]
    assert (allowed[0]["values"]["kernel"], allowed[0]["same_output"]) == ("lazy", None)


def test_floats_have_a_tolerance(linefill):
    line = f"{TUNE} --vary GAIN=2.0,2.00001,2.002 --json -"
    study = linefill(line).json
    assert answers(study, "GAIN") == {2.0: True, 2.00001: True, 2.002: False}
    assert "relative 0.001" in study["rows"][-1]["output_note"]
    assert set(answers(linefill(f"{line} --tolerance 0.01").json, "GAIN").values()) == {True}
    assert answers(linefill(f"{line} --tolerance 0").json, "GAIN")[2.00001] is False


def test_the_launch_as_given_is_the_pick_if_nothing_matches_it(linefill):
    study = linefill(f"{TUNE} --vary n=64,128 --json -").json
    assert [(row["ruled_out"], row["same_output"]) for row in study["rows"]] == [
        (False, True),
        *[(True, None)] * 2,
    ]
    assert study["baseline"] == study["rows"][0]["values"]


def test_an_output_that_cannot_be_told_is_not_the_pick(linefill):
    line = "tune scale.cl --kernel queue --global 256 --local 64 -D EACH=1 -D GAIN=2.0 -d rk3288"
    line += " --vary local=64 --vary kernel=short_queue,queue"
    assert answers(linefill(f"{line} --json -").json, "kernel") == {"queue": True, "short_queue": None}
    text = flowed(linefill(line).out)
    assert "The best is local=64, kernel=queue" in text
    assert "Not shown to give the same output: the output depends on the order" in text
    allowed = linefill(f"{line} --allow-different-output --json -").json
    assert [row["ruled_out"] for row in allowed["rows"]] == [False, False]


def test_a_kernel_that_spoils_its_input_or_one_value_differs(linefill):
    study = linefill(f"{TUNE} --vary kernel=littering,not_a_number,strided --json -").json
    assert answers(study, "kernel") == {"strided": True, "littering": False, "not_a_number": False}


def test_a_launch_with_a_fault_is_no_reference(linefill):
    line = f"{TUNE} --kernel past -D EACH=4 --vary kernel=scale,lazy"
    study = linefill(f"{line} --json -").json
    assert [*answers(study, "kernel").items()] == [("scale", True), ("lazy", False)]
    assert study["reference"]["kernel"] == "scale"
    assert "another output. Outputs are compared with local=64, wide=64, kernel=scale" in flowed(
        linefill(line).out
    )


def test_a_launch_that_the_device_refuses_is_still_the_reference(linefill):
    study = linefill(
        f"{TUNE} --set wide=512 -D EACH=4 --vary kernel=lazy,scale --vary n=1000,64 --json -"
    ).json
    assert [row["same_output"] for row in study["rows"]].count(True) == 1
    assert (study["rows"][0]["values"]["kernel"], study["reference"]) == ("scale", None)


@pytest.fixture
def large(monkeypatch):
    """Makes a launch of 32,768 work-items too long for any whole run but the pick's."""
    monkeypatch.setattr(contest, "QUICK", Unaligned(10_000, 100_000))
    monkeypatch.setattr(comparing, "THOROUGH", Unaligned(10_000, 100_000))
    return "--set n=32760"


def test_a_sample_follows_work_that_moves(linefill, large):
    line = f"compare scale.toml {large} -d rk3288 --no-findings --json -"
    rows = linefill(f"{line} --vary kernel=scale,lazy,strided --vary EACH=1,4 --vary GAIN=2.0,2.002").json[
        "rows"
    ]
    found = {tuple(row["values"].values()): row for row in rows}
    assert "a sample" in found["scale", 4, 2.0]["output_note"]
    assert {key for key, row in found.items() if row["same_output"]} == {
        ("scale", 1, 2.0),
        ("scale", 4, 2.0),
        ("lazy", 1, 2.0),
        ("strided", 1, 2.0),
    }
    assert all(row["same_output"] is False for key, row in found.items() if key[2] != 2.0)
    assert [found[name, 4, 2.0]["same_output"] for name in ("lazy", "strided")] == [None, None]


def test_the_pick_is_compared_whole(linefill, large):
    study = linefill(f"{TUNE} {large} --vary kernel=holed --json -").json
    assert [row["same_output"] for row in study["rows"]] == [True, False]
    study = linefill(f"{TUNE} {large} --vary kernel=lazy,strided --vary EACH=4 --json -").json
    assert answers(study, "kernel") == {"strided": True, "lazy": False}


def test_a_leader_that_cannot_be_told_does_not_spare_the_next_its_comparison(linefill, large):
    """Each makes its store PASSES times. The quickest cannot be compared, and the next has a hole."""
    Path("scale.cl").write_text("""
        global int last;
        kernel void scale(global const float *in, volatile global float *out, int n) {
            int i = get_global_id(0);
            if (PASSES == 1 && i == 0) last = n;
            for (int k = 0; k < PASSES; k++) if (i < n && (PASSES != 16 || i != 20000)) out[i] = in[i];
        }""")
    line = f"tune scale.toml -d rk3588 --vary wide=64 {large} -D PASSES=32 --vary PASSES=1,16,32 --json -"
    assert [*answers(linefill(line).json, "PASSES").items()] == [(32, True), (1, None), (16, False)]


def test_the_fastest_on_a_real_device_is_compared_whole(linefill, large):
    class Stopwatch:
        device_name = "one that favours the hole"

        def time(self, launch, **_):
            return SimpleNamespace(time_ns=1 if launch.signature.name == "holed" else 2)

    request = api.make_request(Path("scale.toml"), {"params": {"n": 32760}})
    variations = {"wide": [64], "kernel": ["scale", "holed"]}
    study = tuning.tune(
        request, load_device("rk3288"), variations, Settings(findings=False), Workers(1), Stopwatch()
    )
    assert [(t.values["kernel"], t.same_output) for t in study.trials] == [("scale", True), ("holed", False)]


def test_compare_puts_a_fault_and_a_difference_in_its_headline(linefill):
    outcome = linefill("compare scale.toml -d rk3288 -D EACH=4 --vary kernel=scale,strided,lazy,past")
    assert "kernel=past has a fault. kernel=lazy gives another output. The time" in flowed(outcome.out)
    assert outcome.status == 1
    assert [line.split()[-1] for line in outcome.out.splitlines() if line.startswith(("str", "lazy"))] == [
        "same",
        "differs",
    ]


def test_compare_crowns_no_other_output(linefill):
    line = "compare scale.toml -D EACH=4 --vary kernel=scale,lazy -d rk3288"
    assert "other outputs, the fastest is kernel=scale." in flowed(linefill(line).out)
    assert "the fastest is kernel=scale on mali-t760-mp4, h100." in flowed(linefill(f"{line} -d h100").out)


@pytest.mark.parametrize(
    "flags", ["--tolerance -1", "--tolerance nan", "--tolerance 1 --allow-different-output"]
)
def test_a_bad_tolerance(linefill, flags):
    outcome = linefill(f"{TUNE} {flags}")
    assert outcome.status == 2
    assert "tolerance" in outcome.err


def test_sizes_follow_a_define_and_other_defines_are_left_to_c(linefill):
    line = "sweep scale.toml -d rk3288 -D 'GAIN=(EACH/4)' --vary EACH=1,2 --no-findings --json -"
    assert [p["launch"]["global"] for p in linefill(line).json["profiles"]] == [[1024], [512]]
    launch = api.prepare(Request(Path("scale.toml"), defines={"GAIN": "EACH / 4"}), load_device("rk3288"))
    assert "-DGAIN=EACH / 4" in launch.source.options


def test_a_macro_among_the_options_is_varied_and_sizes_follow_it(linefill):
    Path("scale.toml").write_text(
        LAUNCH.replace("defines = { EACH = 1, GAIN = 2.0 }", 'options = "-D EACH=1 -DGAIN=2"')
    )
    study = linefill(f"{TUNE} --vary EACH=1,4 --json -").json
    assert answers(study, "EACH") == {1: True, 4: True}
    assert sorted(profile["launch"]["global"] for profile in study["profiles"]) == [[256], [1024]]
    assert study["baseline"]["EACH"] == 1
