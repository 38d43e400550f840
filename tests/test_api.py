import json
import re
from pathlib import Path

import numpy as np
import pytest

import linefill

SCALE = """kernel void scale(global const float *in, global float *out, float gain) {
    out[get_global_id(0)] = gain * in[get_global_id(0)];
}"""


@pytest.fixture
def arrays():
    return np.arange(256, dtype="f4"), np.zeros((16, 16), "f4")


def test_the_example_in_the_docs(capsys):
    page = (Path(__file__).parents[1] / "docs" / "python.md").read_text()
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {})
    assert "scale" in capsys.readouterr().out


def test_every_public_name_loads():
    assert all(callable(getattr(linefill, name)) for name in linefill.__all__)


def test_run_writes_into_the_arrays(arrays):
    data, out = arrays
    returned = linefill.run(SCALE, global_size=(256,), args=[data, out.T, np.float64(2)])
    assert np.array_equal(out.T.ravel(), 2 * data)
    assert np.array_equal(returned["out"], 2 * data)


def test_an_array_passed_twice_is_one_buffer(arrays):
    data, _ = arrays
    linefill.run(SCALE, global_size=128, args={"in": data, "out": data[128:], "gain": -1})
    assert data[[1, 129]].tolist() == [1, -1]


def test_a_fault_raises_and_leaves_the_arrays(arrays):
    with pytest.raises(linefill.KernelFaultError, match="out-of-bounds"):
        linefill.run(SCALE, global_size=512, args=[*arrays, 2])
    assert not arrays[1].any()


def test_analyze_writes_nothing_and_saves_as_json(arrays, tmp_path):
    device = linefill.load_device("h100", {"l2.size_bytes": 1 << 20})
    profile = linefill.analyze(SCALE, global_size=256, local_size=64, args=[*arrays, 2], device=device)
    assert not arrays[1].any()
    assert (profile.totals.load_sectors, profile.device.l2_bytes) == (32, 1 << 20)
    (tmp_path / "p.json").write_text(linefill.to_json(profile))
    assert linefill.load_profile(tmp_path / "p.json") == profile
    assert json.loads(linefill.to_json(profile))["launch"]["local"] == [64]


def test_check_lists_faults(arrays):
    assert linefill.check(SCALE, global_size=512, args=[*arrays, 2]).faults[0].id == "out-of-bounds"


def test_source_may_be_a_path(tmp_path):
    (tmp_path / "k.cl").write_text(SCALE)
    out = linefill.run(str(tmp_path / "k.cl"), global_size=4, args={"in": [1, 2, 3, 4], "gain": 3})["out"]
    assert out.tolist() == [3, 6, 9, 12]


def test_slips_are_named(arrays):
    with pytest.raises(TypeError, match="Did you mean global_size"):
        linefill.run(SCALE, globalsize=4)
    with pytest.raises(linefill.InputError, match="takes 3 arguments, and 2"):
        linefill.run(SCALE, global_size=4, args=arrays)
    with pytest.raises(linefill.InputError, match="astype"):
        linefill.run(SCALE, global_size=4, args=[np.ones(4), arrays[1], 1])
    with pytest.raises(linefill.CompileError, match=r"kernel\.cl:1"):
        linefill.run("kernel void k() { x }", global_size=4)
