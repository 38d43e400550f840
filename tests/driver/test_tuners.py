import json
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from opencl_api import bytes_at
from requirements import missing

import linefill
from linefill import analysis, devices, report
from linefill.driver import Session, Wishes
from linefill.executor import InPlace
from linefill.model.settings import Settings

HOST = Path(__file__).parent / "hosts" / "tuner.py"
KERNEL = Path(__file__).parents[2] / "examples" / "column_sums.cl"
COPY = (
    "kernel void k(global const int *from, global int *to) { to[get_global_id(0)] = from[get_global_id(0)]; }"
)
MAP_WRITE = 2


def counting(monkeypatch, owner, name):
    calls, original = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(None) or original(*given))
    return calls


@pytest.fixture
def executions(monkeypatch):
    return counting(monkeypatch, InPlace, "run")


def test_kernel_tuner_verifies_and_picks_what_tune_picks(tmp_path, monkeypatch, executions):
    if not (find_spec("kernel_tuner") and find_spec("pyopencl")):
        missing("kernel_tuner and pyopencl")
    monkeypatch.chdir(tmp_path)
    shutil.copy(KERNEL, tmp_path)
    simulations = counting(monkeypatch, analysis, "examine")
    with Session(devices.load_device("rk3588"), Wishes(Settings())) as session:
        assert session.run([sys.executable, str(HOST), KERNEL.name]) == 0
        sequence = session.profile()
    tuned = json.loads(Path("tuned.json").read_text())
    assert all(row["verification_time"] for row in tuned["rows"])
    assert "verification failed" in tuned["refusal"]
    # It runs the first of six variants twice over, each once to verify and seven times to time it.
    assert (sequence.launches, len(executions)) == (7 * 8 + 1, 7 + 1)
    assert len(simulations) <= 7 + 1  # the first one starts both cold and warm

    fastest = min(tuned["rows"], key=lambda row: row["time"])
    study = linefill.tune(
        KERNEL,
        device="rk3588",
        global_size=("256 // columns", 8),
        local_size=("block_size_x", 1),
        defines={"columns": 1, "block_size_x": 2},
        args={"width": 256},
        vary={"block_size_x": [2, 16], "columns": [1, 4, 16]},
        warm=True,
        jobs=1,
    )
    assert all(study.best.values[name] == fastest[name] for name in ("block_size_x", "columns"))
    times_ns = {(t.values["block_size_x"], t.values["columns"]): t.profile.time_ns for t in study.trials}
    for row in tuned["rows"]:
        # 16 sums lie in private memory, which only `warm` keeps in the L2 from one run to the next.
        error = 0.1 if row["columns"] == 16 else 0.001
        expected_ns = times_ns[row["block_size_x"], row["columns"]]
        assert row["time"] * 1e6 == pytest.approx(expected_ns, rel=error)

    [variants] = sequence.variants
    assert variants.ranked[0].values == {
        "columns": fastest["columns"],
        "local": f"{fastest['block_size_x']}x1x1",
    }
    assert sequence.is_tuning and not sequence.findings
    assert KERNEL.name in {profile.launch.file for profile in sequence.profiles}
    assert "6 variants of column_sums" in str(sequence) and "Timeline" not in str(sequence)
    assert all("6 variants" in write(sequence) for write in (report.to_html, report.to_markdown))


def test_a_fault_is_quoted_from_the_tuned_file_and_stays_with_its_variant(serve, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("own.cl").write_text(
        text := "kernel void k(global int *to) {\n    to[get_global_id(0) + by] = 1;\n}\n"
    )
    api = serve("rk3588")
    to = api.buffer(np.zeros(65, np.int32))
    for by in (1, 2):
        api.launch(api.kernel(f"#define unused a b\n#define by {by}\n#line 1\n{text}"), (64,), to)
    [sighting] = api.gpu.sightings.values()
    assert (sighting.fault.file, sighting.fault.source_line, sighting.rows) == ("own.cl", 2, {"k #2"})
    assert api.gpu.sequencer.trials()[1].profile.sources == {"own.cl": text}


@pytest.mark.parametrize("checks", [False, True])
def test_a_repeat_is_executed_only_after_something_could_have_changed(serve, executions, checks):
    api = serve("rk3588", checks=checks)
    kernel, other = api.kernel(COPY), api.kernel(COPY)
    source, target, spare = (api.buffer(np.full(64, n, np.int32)) for n in (1, 0, 3))

    def copied():
        executions.clear()
        for _ in range(3):
            api.launch(kernel, (64,), source, target)
        return api.read(target)[0], len(executions)

    assert [copied(), copied()] == [(1, 1), (1, 0)]
    api.EnqueueWriteBuffer(api.queue, api.sub_buffer(source, 0, 128), 1, 0, 4, np.int32([2]), 0, 0, 0)
    assert copied() == (2, 1)
    api.EnqueueFillBuffer(api.queue, target, np.int32([9]), 4, 0, 256, 0, 0, 0)
    assert copied() == (2, 1)
    api.EnqueueCopyBuffer(api.queue, spare, target, 0, 0, 256, 0, 0, 0)
    assert copied() == (2, 1)
    api.launch(other, (64,), spare, source)
    assert copied() == (3, 1)
    address = api.EnqueueMapBuffer(api.queue, source, 1, MAP_WRITE, 0, 256, 0, 0, 0)
    for value in (4, 5):
        bytes_at(address, 1)[0] = value
        assert copied() == (value, 3)


def test_a_kernel_that_reads_what_it_writes_runs_every_time(api):
    adds = api.kernel("kernel void k(global const int *from, global int *to) { *to = *from + 1; }")
    counts = api.kernel("kernel void k(global int *n) { atomic_inc(n); }")
    keeps = api.kernel("global int calls; kernel void k(global int *n) { *n = ++calls; }", "-cl-std=CL3.0")
    for kernel, arguments in (adds, 2), (counts, 1), (keeps, 1):
        buffer = api.buffer(np.int32([0]))
        for _ in range(3):
            api.launch(kernel, (1,), *[buffer] * arguments)
        assert api.read(buffer)[0] == 3


def test_a_repeat_prints_again(api, capfd):
    kernel = api.kernel('kernel void k(int n) { printf("%d ", n); }')
    for n in (1, 1, 2):
        api.launch(kernel, (1,), np.int32(n))
    assert capfd.readouterr().out == "1 1 2 "
