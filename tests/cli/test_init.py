import tomllib

import numpy as np
import pytest


def test_the_written_file_runs_without_a_fault(linefill, tmp_path):
    assert linefill("init", "scale.cl", "--global", "512", "-o", "new/a.toml", "-d", "rk3288").status == 0
    table = tomllib.loads((tmp_path / "new" / "a.toml").read_text())
    assert (table["source"], table["device"], table["params"]) == ("../scale.cl", "rk3288", {"n": 512})
    assert table["args"] == {"in": {"count": "n + 2"}, "out": {"count": "n"}, "gain": 1.0, "n": "n"}
    assert linefill("run", "new/a.toml", "--set", "n=1024").status == 0


def test_flags_go_into_the_file(linefill, tmp_path):
    np.save("x.npy", np.arange(10, dtype="f4"))
    flags = [
        "--set",
        "m=4",
        "--global",
        "2*m",
        "--local",
        "4",
        "--arg",
        "in=x.npy",
        "--arg",
        "gain=3",
        "-DT=1.0f",
    ]
    linefill("init", "scale.cl", *flags, "-o", "new/a.toml")
    assert 'T = "1.0f"' in (tmp_path / "new" / "a.toml").read_text()
    assert "in groups of 4" in linefill("run", "new/a.toml", "--save", "out").err
    assert np.load("out/out.npy").tolist() == [3 * i for i in range(2, 10)]


def test_every_kind_of_argument_gets_a_guess(linefill, tmp_path):
    (tmp_path / "all.cl").write_text("""typedef struct { int a; float b; } pair_t;
        kernel void all_kinds(read_only image2d_t picture, sampler_t how, global pair_t *out, pair_t first,
                              local int *scratch, constant float *table, float4 tint, int height) {
            out[get_global_id(1)] = first;
        }""")
    assert linefill("init", "all.cl").status == 0
    assert tomllib.loads((tmp_path / "all.toml").read_text())["args"]["height"] == "height"
    assert linefill("run", "all.toml", "--set", "height=8").status == 0


@pytest.mark.parametrize("output", ["scale.toml", "scale.cl"])
def test_no_file_is_overwritten(linefill, tmp_path, output):
    before = (tmp_path / output).read_text()
    assert linefill("init", "scale.cl", "--global", "64", "-o", output).status == 2
    assert (tmp_path / output).read_text() == before
