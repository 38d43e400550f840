from math import prod
from pathlib import Path

import pytest

from linefill import api, devices
from linefill.launch import Request
from linefill.model.settings import Settings
from linefill.studies.shapes import MOST_SHAPES, promising_shapes
from linefill.studies.tuning import tune
from linefill.studies.workers import Workers

FIXED = Path(__file__).parents[1] / "fixed_group_size.cl"


def shapes_of(study):
    return [tuple(profile["launch"]["local"]) for profile in study["profiles"]]


def test_the_best_comes_first(linefill):
    study = linefill("tune flip.toml -d h100 --set n=32 --json -").json
    times = [profile["time_ns"] for profile in study["profiles"]]
    sides = (1, 2, 4, 8, 16, 32)
    assert times == sorted(times)
    assert sorted(shapes_of(study)) == [(x, y) for x in sides for y in sides if x * y >= 32]
    assert study["baseline"] == {"local": "32x2"}


def test_screening_finds_what_a_full_search_finds(linefill):
    request = Request(Path("flip.toml"), params={"n": 512})
    device, shapes = (
        devices.load_device("h100"),
        {"local": tuple(f"{x}x{256 // x}" for x in (1, 2, 4, 8, 16, 32, 64, 128, 256))},
    )
    screened = tune(request, device, shapes, Settings(effort=0.05, findings=False), Workers(1))
    full = tune(request, device, shapes, Settings(exact=True, findings=False), Workers(1))
    times = {trial.values["local"]: trial.profile.time_ns for trial in full.trials}
    assert 0 < screened.screened < len(screened.trials) and not full.screened
    assert times[screened.trials[0].values["local"]] <= 1.1 * min(times.values())


def test_varied_values_are_ranked_with_the_shapes(linefill):
    line = "tune flip.toml -d h100 --set n=8 --set wide=8 --vary TIMES=2,1 --allow-different-output"
    rows = linefill(f"{line} --json -").json["rows"]
    assert {(row["values"]["local"], row["values"]["TIMES"]) for row in rows} == {
        (local, times) for local in ("8x2", "4x8", "8x4", "8x8") for times in (1, 2)
    }
    assert rows[0]["values"]["TIMES"] == 1


def test_a_parameter_that_sets_the_shape_is_left_to_do_so(linefill):
    study = linefill("tune flip.toml -d h100 --vary wide=16,32 --json -").json
    assert sorted(shapes_of(study)) == [(16, 2), (32, 2)]


def test_shapes_that_change_the_output_are_left_out(linefill):
    line = "tune kernels.cl --global 1024 --local 64 -d rk3288 --json - --kernel"
    assert len(shapes_of(linefill(f"{line} roots").json)) == 7
    sums = linefill(f"{line} sums").json
    assert shapes_of(sums) == [(64,)]
    assert "output differs" in sums["notes"][0]
    assert len(shapes_of(linefill(f"{line} sums --vary local=32,128 --allow-different-output").json)) == 2


@pytest.mark.parametrize(
    "launch", ["skip_border --global 1Mi --arg skip=4096 --arg in=1Mi --arg out=1Mi", "sum_32 --global 256Ki"]
)
def test_a_kernel_for_one_group_size_keeps_it(linefill, launch):
    Path("fixed.cl").write_text(FIXED.read_text())
    assert shapes_of(linefill(f"tune fixed.cl --kernel {launch} --local 32 -d h100 --json -").json) == [(32,)]


def test_shapes_that_cannot_be_checked_are_left_out_with_the_reason(linefill):
    Path("rare.cl").write_text(
        "kernel void rare(global float *v) { if (v[get_global_id(0)] > 99) v[get_local_id(0)] = 0; }"
    )
    study = linefill("tune rare.cl --global 1024 --local 64 -d h100 --json -").json
    assert shapes_of(study) == [(64,)]
    assert "leave `v` as it was" in study["notes"][0]


def test_a_refused_shape_is_what_the_others_must_match(linefill):
    Path("wide.cl").write_text(
        "kernel void wide(global float *v) { v[get_group_id(0) * 512 + get_local_id(0)] *= 2; }"
    )
    outcome = linefill("tune wide.cl --global 1024 --local 512 -d rk3288")
    assert outcome.status == 2
    assert "no legal local size" in " ".join(outcome.err.split())


def test_a_shape_with_a_fault_ranks_last(linefill):
    outcome = linefill(
        "tune kernels.cl --kernel sums --global 1024 --local 64 -d h100 --vary local=512,64 --json -"
    )
    assert outcome.status == 0
    assert shapes_of(outcome.json) == [(64,), (512,)]


def test_an_illegal_launch_is_tuned_all_the_same(linefill):
    study = linefill("tune kernels.cl --kernel roots --global 1024 --local 512 -d rk3288 --json -").json
    assert "would refuse" in study["notes"][0]
    assert max(shapes_of(study)) == (256,)


def test_many_shapes_are_thinned_to_a_spread(linefill):
    device = devices.load_device("h100")
    launch = api.prepare(Request(Path("flip.toml"), global_size=(1920, 1080)), device)
    shapes = promising_shapes(launch, device)
    assert len(shapes) == MOST_SHAPES
    assert all(prod(shape) % 32 == 0 for shape in shapes)
    assert {(32, 8), (128, 1), (16, 8), (64, 4)} <= set(shapes)


def test_only_the_best_few_are_measured(linefill, pocl):
    study = linefill(
        "tune kernels.cl --kernel roots --global 1024 --local 64 -d rk3288 --measure --json -"
    ).json
    measured = [row["measured_ns"] for row in study["rows"] if row["measured_ns"]]
    assert 5 <= len(measured) <= 6 < len(study["rows"])
    assert [row["measured_ns"] for row in study["rows"][: len(measured)]] == sorted(measured)
    assert study["measured_on"]


def test_measuring_needs_a_real_devices_parameters(linefill):
    assert (
        "real device's parameters" in linefill("tune flip.toml -d h100 --measure --vary device.cores=1,2").err
    )
    assert "Add --measure" in linefill("tune flip.toml -d h100 --on 0").err


def test_every_row_of_a_page_has_its_findings(linefill):
    Path("far.cl").write_text(
        "kernel void k(global float *a, global float *b) { int i = get_global_id(0);"
        "b[i] = a[i % 512 * 512 + i / 512]; }"
    )
    command = "tune far.cl --global 262144 --local 256 --vary local=256,128,512,1024,64 -d h100 --json -"
    assert linefill(command).json["profiles"][0]["findings"] == []
    profiles = linefill(f"{command} --html page.html").json["profiles"]
    assert ["uncoalesced" in [f["id"] for f in profile["findings"]] for profile in profiles] == [True] * 5
