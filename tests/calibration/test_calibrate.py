import csv
import json
from math import log
from pathlib import Path

import numpy as np
import pytest

import linefill
from linefill import api, devices
from linefill.analysis.certainty.subjects import CALIBRATE, SUBJECTS
from linefill.calibration import kits
from linefill.calibration.base import starting_device
from linefill.calibration.responses import LIMIT_STEP, best_norm
from linefill.calibration.unknowns import UNKNOWNS, Unknowns
from linefill.cli import main
from linefill.devices.uncertainty import parameter_spread
from linefill.hardware.driver import DriverDevice
from linefill.hardware.probe import survey
from linefill.hardware.probe.record import read_recording
from linefill.hardware.suite import suite_for, suite_request
from linefill.hardware.suite.cases import cases_for

BASE = "mali-g610-mp4"
KERNELS = """
kernel void copy(global const float4 *in, global float4 *out, int rounds) {
    out[get_global_id(0)] = in[get_global_id(0)];
}
kernel void reread(global const float4 *in, global float4 *out, int rounds) {
    float4 sum = 0;
    for (int i = 0; i < 4; i++) sum += in[(get_global_id(0) + i * get_global_size(0)) % (rounds * 1024)];
    if (sum.x < 0) out[0] = sum;
}
kernel void chain(global const float4 *in, global float4 *out, int rounds) {
    float4 x = get_global_id(0) + (float4)(0, 1, 2, 3);
    for (int i = 0; i < rounds; i++) x = mad(mad(x, x, x), x, 1);
    if (x.x + x.y + x.z + x.w == 5) out[0] = x;
}
"""
LAUNCH = """source = "k.cl"
kernel = "{}"
global = ["n"]
local = [128]
params = {{ n = 8192, rounds = 48 }}
args = {{ in = {{ count = 131072, fill = 1 }}, out = {{ count = 131072 }}, rounds = "rounds" }}
"""
TIMED = [
    *(("copy", {"n": n}) for n in (8192, 16384, 24576)),
    *(("chain", {"rounds": rounds}) for rounds in (40, 100)),
    ("reread", {"n": 65536, "rounds": 4}),  # from the L2, which tells the clock from the pipes' widths
    *(("reread", {"n": n, "rounds": rounds}) for n, rounds in ((24576, 44), (32768, 48))),
]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("k.cl").write_text(KERNELS)
    for kernel in ("copy", "chain", "reread"):
        Path(f"{kernel}.toml").write_text(LAUNCH.format(kernel))

    def run(*words):
        with pytest.raises(SystemExit) as stop:
            main(["calibrate", *words])
        out, err = capsys.readouterr()
        return stop.value.code or 0, " ".join((out + err).split())

    return run


def profile(kernel, params, device):
    return linefill.analyze(f"{kernel}.toml", params=params, device=device, findings=False)


def timings(device, timed=TIMED, factor=1):
    return [
        f"{kernel}.toml,{';'.join(f'{k}={v}' for k, v in params.items())},"
        f"{profile(kernel, params, device).time_ns * factor}"
        for kernel, params in timed
    ]


def write_table(rows, more_columns=""):
    Path("t.csv").write_text("\n".join([f"launch,set,time_ns{more_columns}", *rows]))


def test_it_finds_a_changed_device_and_names_the_bad_rows(run):
    changes = {"clock_mhz": 700, "dram.gigabytes_per_second": 11, "l2.size_bytes": 512 << 10}
    truth = devices.load_device(BASE, changes)
    outlier, microseconds = (timings(truth, [("chain", {"rounds": 50})], f)[0] for f in (3, 0.001))
    write_table([*timings(truth), outlier, microseconds, "gone.toml,,5000", "copy.toml,n=262144,5000"])
    status, text = run("t.csv", "-d", BASE, "-o", "mine.toml", "--json", "fit.json", "-j", "1")
    assert status == 0
    assert "Line 10, chain.toml: an outlier" in text and "Line 12, gone.toml: there is no" in text
    assert "Is it in microseconds?" in text and "Line 13, copy.toml: it has a fault" in text

    result, fitted = json.loads(Path("fit.json").read_text()), devices.load_device("mine.toml")
    assert {each["parameter"]: each["after"] for each in result["changed"]} == pytest.approx(
        changes, rel=0.06
    )
    assert result["after"]["median"] < 0.05 and result["before"]["median"] > 0.25
    assert (
        fitted.provenance["clock_mhz"].kind == "fitted" and "t.csv" in fitted.provenance["clock_mhz"].detail
    )
    base, values = devices.load_device(BASE), devices.parameters_of(fitted)
    assert "atomics.cycles" in result["undetermined"]
    for name in result["undetermined"]:
        assert values[name] == devices.parameters_of(base)[name]
        assert fitted.provenance.get(name) == base.provenance.get(name)

    true, before, after = (profile("copy", {"n": 100_096}, device) for device in (truth, base, fitted))
    assert after.time_ns == pytest.approx(true.time_ns, rel=0.05)
    widths = [high / low for low, high in (before.time_range_ns, after.time_range_ns)]
    assert widths[1] < 0.95 * widths[0]


def test_a_row_that_was_left_out_is_not_predicted_from_its_own_time(run):
    truth = devices.load_device(BASE, {"clock_mhz": 600, "dram.gigabytes_per_second": 11})
    timed = [*TIMED[3:6], TIMED[2]]
    late = devices.with_parameters(truth, {"dispatch.kernel_overhead_ns": 30_000})
    write_table([f"{row},30000" for row in (*timings(late, timed), "chain.toml,,70")], ",empty_kernel_ns")
    text = run("t.csv", "-d", BASE, "-o", "mine.toml", "--json", "fit.json", "-j", "1")[1]
    assert "dram.gigabytes_per_second rests on line 5 alone" in text
    assert "Line 6, chain.toml: 70 ns is less than an empty kernel's 30 µs" in text
    copy = json.loads(Path("fit.json").read_text())["rows"][-1]
    assert copy["after_ns"] < copy["time_ns"] / 1.5
    assert profile(*TIMED[2], "mine.toml").time_ns == pytest.approx(
        profile(*TIMED[2], truth).time_ns, rel=0.1
    )


def test_a_whole_table_in_the_wrong_unit_is_refused(run):
    write_table(timings(BASE, TIMED[2:6], 1e-6))
    status, text = run("t.csv", "-d", BASE, "-o", "mine.toml", "-j", "1")
    assert status == 2 and "Is it in milliseconds?" in text and "time_ms" in text
    assert not Path("mine.toml").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("t.csv -d h100", "ends in .toml"),
        ("t.csv -d h100 -o copy.toml", "exists already"),
        ("t.csv -o a.toml", "no device is named to start from"),
        ("t.csv -d h100 -o a.toml", "1 distinct row can be fitted, and a fit needs 4"),
        ("t.csv -d h100 -o a.toml --adb", "add --measure"),
        ("t.csv -d h100 -o a.toml --json t.csv", "which this command reads"),
        ("--kit kit", "no device is named"),
        ("--kit kit -d h100 -o a.toml", "--kit times and fits nothing"),
        ("--kit kit -d h100 --build-for mips", "there is no timer for 'mips'"),
    ],
)
def test_a_mistake_is_named(run, words, message):
    write_table(["chain.toml,,9000"])
    status, text = run(*words.split())
    assert status == 2 and message in text


def test_the_suite_is_timed_saved_and_fitted(run, pocl, monkeypatch):
    """The catalogue lacks PoCL, so it is probed: here from recorded curves."""
    recording = read_recording(Path(__file__).parents[1] / "hardware/epyc-pocl.curves.json")
    monkeypatch.setattr(survey, "survey_chip", lambda *_: recording)
    cases = [("suite:one_chain", {"items": 1, "group": 1, "iterations": n}) for n in (2000, 3000, 4000, 5000)]
    monkeypatch.setattr(kits, "suite_for", lambda _: cases)
    status, text = run("-o", "mine.toml", "--on", "portable", "--warm", "-j", "1")
    assert status == 0 and "mine: probed, fitted to" in text
    rows = list(csv.DictReader(Path("mine.times.csv").read_text().splitlines()))
    assert [(row["launch"], row["caches"]) for row in rows] == [("suite:one_chain", "warm")] * 4
    fitted = devices.load_device("mine.toml")
    assert (fitted.name, fitted.cores) == (pocl.device.name.strip(), pocl.device.max_compute_units)


def test_a_kit_holds_a_tables_launches_unless_one_has_a_fault(run):
    Path("t.csv").write_text("launch,set\ncopy.toml+chain.toml,n=256\ncopy.toml,n=256\n")
    assert "with 2 launches" in run("t.csv", "--kit", "kit", "-d", BASE)[1]
    assert f"launch {Path('chain.toml').absolute()}\nset n=256\n" in Path("kit/plan.txt").read_text()
    Path("t.csv").write_text("launch,set\ncopy.toml,n=262144\n")
    assert run("t.csv", "--kit", "other", "-d", BASE)[0] == 1 and not Path("other").exists()


def test_a_kits_next_steps_do_not_write_over_its_table(run):
    Path("times.csv").write_text("launch,set\ncopy.toml,n=256\n")
    steps = run("times.csv", "--kit", "kit", "-d", BASE)[1]
    assert "> times-measured.csv" in steps and "calibrate times-measured.csv" in steps


def test_the_suite_suits_every_device_of_the_catalogue():
    for device in devices.catalogue():
        for _, params in cases_for(device):
            assert params["items"] % params["group"] == 0 and min(params.values()) > 0
            assert params["group"] <= device.opencl.max_work_group_size
            assert max(params.get("in_bytes", 0), params.get("out_bytes", 0)) <= 1 << 29


@pytest.mark.parametrize("kernel", ["reread4", "gather", "chase", "rewrite", "stencil", "product8"])
def test_the_suites_addresses_stay_in_their_buffers(kernel):
    device = devices.load_device("rk3288")
    for name, params in suite_for(device):
        if name == f"suite:{kernel}":
            assert not api.run_request(suite_request(name, params), device).faults


def test_tied_limits_share_a_sharp_maximum_and_added_ones_a_sum():
    norm, weights = best_norm(np.array([LIMIT_STEP, LIMIT_STEP, 0]), 0)
    assert norm == 20 and weights == pytest.approx([0.5, 0.5, 0])
    norm, weights = best_norm(np.log([1.6, 1.3]), log(0.7))
    assert norm == 1 and weights == pytest.approx([0.6, 0.3])


@pytest.mark.parametrize("name", ["h100", "adreno-640", "rk3288", "rk3588"])
def test_any_guess_within_the_bounds_makes_a_device(name):
    unknowns, random = Unknowns(devices.load_device(name)), np.random.default_rng(0)
    for guess in (unknowns.lowest.copy(), unknowns.highest.copy()):
        for number, choices in unknowns.choices.items():
            guess[number] = random.choice(choices)
        assert unknowns.device(guess).clock_mhz != unknowns.base.clock_mhz


def test_every_doubt_that_advises_calibrate_is_fitted():
    advised = {name for name, subject in SUBJECTS.items() if subject.remedy == CALIBRATE}
    assert advised - {one.name for one in UNKNOWNS} == {"l2.slices"}  # through their rates


def test_a_relatives_figures_are_only_guesses():
    base = devices.load_device("adreno-640")
    own = DriverDevice("QUALCOMM Adreno(TM)", "OpenCL 2.0 Adreno(TM) 640", base.cores)
    for named, driver in (("my phone", None), ("Adreno 640", None), (None, own)):
        assert starting_device(base, named, driver) == (base, [])
    assert parameter_spread(starting_device(base, "adreno-730", None)[0], "arithmetic.float_lanes") == 1.6
