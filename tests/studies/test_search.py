import json
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import linefill as library
from linefill.launch.description import Entry
from linefill.model.errors import InputError
from linefill.studies.contest import Contest
from linefill.studies.evolution import evolve
from linefill.studies.journal import Journal
from linefill.studies.space import Space
from linefill.toolchain.store import Store

SIZES = {"A": (1, 2, 4, 8), "B": (0, 2, 3), "C": (4, 6, 8), "kernel": ("one", "two")}
CONDITIONS = {
    "C % (A * B) == 0": lambda v: v["B"] and v["C"] % (v["A"] * v["B"]) == 0,
    "A < C && B != 3 || A == 8": lambda v: (v["A"] < v["C"] and v["B"] != 3) or v["A"] == 8,
    "kernel == 'one' or A in (1, 2)": lambda v: v["kernel"] == "one" or v["A"] in (1, 2),
    "area <= n / 64": lambda v: v["A"] * v["C"] <= 16,
    "not B > warp_width": lambda v: v["B"] <= 2,
    "!B == 1 || !(A > 2) && C != 6": lambda v: v["B"] == 0 or (v["A"] <= 2 and v["C"] != 6),
    "per_b >= 2": lambda v: v["B"] and v["C"] // v["B"] >= 2,
}
PARAMS = {"n": Entry("1Ki"), "A": Entry(1), "C": Entry(1), "area": Entry("A * C"), "per_b": Entry("C // B")}


@settings(max_examples=20, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(sorted(CONDITIONS)), unique=True))
def test_a_space_is_the_product_filtered(where):
    every = (dict(zip(SIZES, values, strict=True)) for values in product(*SIZES.values()))
    space = Space(SIZES, where, PARAMS, 2)
    assert [space[n] for n in range(len(space))] == [v for v in every if all(CONDITIONS[c](v) for c in where)]


@pytest.mark.parametrize(
    ("where", "words"),
    [
        ("A = 2", "=="),
        ("aera > 2", "area"),
        ("kernel == one", "quotes"),
        ("A > 8", "no combination"),
        ("A.real", "cannot read"),
        ("kernel > 2", "cannot work out"),
        ("", "cannot read"),
        ("~A", "cannot read"),
        ("kernel == 'tow' or A == 1", "two"),
        ("A == '1' or A == 2", "without quotes"),
        ("kernel * 1Ti == 0", "cannot work out"),
    ],
)
def test_a_bad_condition(where, words):
    with pytest.raises(InputError, match=words):
        Space(SIZES, [where], PARAMS, 2)


def test_a_condition_reads_a_local_size_or_a_formula_as_a_number():
    values = {"local": ("32", "64"), "wide": ("warp_width", "2 * warp_width"), "GAIN": ("2.0f", "3.0f")}
    space = Space(values, ["local != 32", "wide * 2 <= local", "GAIN == 2"], {}, 32)
    assert [space[n] for n in range(len(space))] == [{"local": "64", "wide": "warp_width", "GAIN": "2.0f"}]


def test_conditions_thin_a_space_that_could_not_be_listed():
    values = {name: tuple(range(100)) for name in "ABCDE"}
    assert len(Space(values, ["A == B", "B == C", "D < 2", "E == A"], {}, 1)) == 200
    with pytest.raises(InputError, match="limit"):
        Space(values, [], {}, 1)


def asked(points, budget, first=None):
    order = []

    def costs(numbers):
        order.extend(numbers)
        distances = ((points[list(numbers)] - 0.8) ** 2).sum(axis=1)
        return np.where(points[list(numbers), 0] < 0.5, np.inf, distances).tolist()

    evolve(points, costs, budget, first)
    return order


def test_evolution_finds_what_chance_would_not_and_repeats():
    points = Space({name: tuple(range(6)) for name in "ABCDEF"}, [], {}, 1).points
    order = asked(points, 250, first=7)
    assert (len(order), len(set(order)), order[0]) == (250, 250, 7)
    assert np.isclose(points[order], 0.8).all(axis=1).any()  # one point in 46,656
    assert asked(points, 100, first=7) == order[:100]
    assert sorted(asked(points[-40:], 250)) == list(range(40))


def test_where_picks_the_combinations(linefill):
    line = "tune flip.toml -d rk3288 --vary wide=4,8,16 --vary TIMES=1,2 --allow-different-output --json -"
    rows = linefill(f"{line} --where 'wide * TIMES <= n / 4' --where 'wide > 4'").json["rows"]
    assert {(r["values"]["wide"], r["values"]["TIMES"]) for r in rows} == {(8, 1), (8, 2), (16, 1)}


def test_a_budget_searches_and_a_larger_one_goes_on(linefill, monkeypatch, tmp_path):
    monkeypatch.setattr("linefill.studies.journal.STORE", _own_store(tmp_path))
    line = "tune flip.toml -d rk3288 --set n=32 --vary wide=1..32:x2 --vary device.l2.ways=2,4,8 --json -"
    short, longer = (linefill(f"{line} --budget {budget}").json for budget in (6, 8))
    assert (len(short["rows"]), len(longer["rows"])) == (6, 8)
    assert "Searched 6 of 18" in short["notes"][0]
    assert any("Resumed" in note for note in longer["notes"])
    assert not any("Resumed" in note for note in short["notes"])
    assert longer["rows"][0]["same_output"] is True


def _own_store(tmp_path):
    return Store(str(tmp_path / "journal"), reads=(), tools=())


@pytest.mark.parametrize("edited", [None, "gain.h", "data.npy"])
def test_an_interrupted_search_resumes_unless_an_input_changed(linefill, monkeypatch, tmp_path, edited):
    monkeypatch.setattr("linefill.studies.journal.STORE", _own_store(tmp_path))
    Path("gain.h").write_text("#define GAIN 2")
    Path("k.cl").write_text(
        '#include "gain.h"\nkernel void k(global int *v) { v[get_global_id(0)] *= GAIN; }'
    )
    np.save("data.npy", np.arange(256, dtype=np.int32))
    launch = {
        "global_size": 256,
        "local_size": 64,
        "args": [{"file": "data.npy"}],
        "device": "rk3288",
        "jobs": 1,
    }

    def interrupt(task, _):
        if "2 of 3 done" in task:
            interrupt.seen = getattr(interrupt, "seen", 0) + 1
            if interrupt.seen == 2:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as stop:
        library.tune("k.cl", vary={"local": [16, 32, 64]}, progress=interrupt, **launch)
    assert "Kept 2 results" in stop.value.__notes__[0]
    assert (len(stop.value.study.profiles), stop.value.study.best) == (2, None)
    if edited == "gain.h":
        Path("gain.h").write_text("#define GAIN 3")
    elif edited:
        np.save("data.npy", np.ones(256, dtype=np.int32))
    resumed, afresh = (library.tune("k.cl", vary={"local": [16, 32, 64]}, **launch) for _ in range(2))
    assert resumed.notes == (() if edited else ("Resumed with 2 results from an earlier run.",))
    assert (resumed.trials, afresh.notes) == (afresh.trials, ())


def test_ctrl_c_reports_the_rows_so_far_and_spares_an_old_report(linefill, monkeypatch, tmp_path):
    monkeypatch.setattr("linefill.studies.journal.STORE", _own_store(tmp_path))

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Contest, "compare_outputs", lambda _, candidates: any(candidates) and interrupt())
    Path("old.csv").write_text("whole")
    outcome = linefill(
        "tune flip.toml -d rk3288 --vary wide=4,8 --json new.json --csv old.csv --html new.html"
    )
    study = json.loads(Path("new.json").read_text())
    assert (outcome.status, study["interrupted"], len(study["profiles"])) == (130, True, 2)
    assert "Interrupted after 2 launches, so there is no pick yet." in outcome.out
    assert "its output was not compared" in outcome.out
    assert ">fastest" not in Path("new.html").read_text()
    assert Path("old.csv").read_text() == "whole"


def test_an_error_is_not_resumed(monkeypatch, tmp_path):
    monkeypatch.setattr("linefill.studies.journal.STORE", _own_store(tmp_path))
    Journal().keep("key", InputError("a worker lacks a header"))
    assert Journal().find("key") == []


def test_the_library_takes_python_values(linefill):
    launch = {"device": "rk3288", "params": {"n": 32}, "jobs": 1}
    tuning = library.tune("flip.toml", vary={"local": [(4, 4), (8, 2)], "TIMES": range(1, 3)}, **launch)
    line = "flip.toml -d rk3288 --set n=32 --vary local=4x4,8x2 --vary TIMES=1,2 --json -"
    assert library.to_json(tuning) == linefill(f"tune {line}").out
    assert tuning.best.values["TIMES"] == 1
    swept = library.sweep("flip.toml", vary={"TIMES": "1..2"}, findings=False, **launch)
    assert [profile.totals.store_requests for profile in swept.profiles] == [1024, 2048]
    texts = [f"kernel void k(global float *v) {{ v[get_global_id(0)] {step}; }}" for step in ("*= 2", "*= 3")]
    compared = library.compare(*texts, global_size=64, device=["rk3288"], findings=False, jobs=1)
    assert [(t.label, t.same_output) for t in compared.trials] == [("kernel 1", True), ("kernel 2", False)]
