"""Every name that a release documented still works."""

import tomllib
from pathlib import Path

import numpy as np
import pytest

import linefill
from linefill import devices, report
from linefill.cli.app import make_app
from linefill.launch.arguments.settling import KEYS

NAMES = tomllib.loads((Path(__file__).parent / "0.1.0" / "names.toml").read_text())
SOURCE = """#include "bias.h"
kernel void other() {}
kernel void shift(global int *out, int step) { out[get_global_id(0)] = step + BIAS + A + B; }"""


@pytest.mark.parametrize("command", NAMES["options"])
def test_options(command):
    parameters = make_app().commands[command].params
    assert set(NAMES["options"][command]) <= {name for parameter in parameters for name in parameter.opts}


def test_python_names():
    assert set(NAMES["python"]) <= set(linefill.__all__)
    assert [getattr(linefill, name).__name__ for name in NAMES["python"]] == NAMES["python"]


def test_python_keywords():
    out, tasks = np.zeros(12, np.int32), []
    keywords = {
        "device": linefill.load_device(name="rk3288", overrides={"l2.size_bytes": "512KiB"}),
        "kernel": "shift",
        "global_size": "n",
        "local_size": 4,
        "offset": 4,
        "args": {"out": out, "step": 1000},
        "params": {"n": 8},
        "defines": {"A": 100},
        "includes": [Path(__file__).parent / "0.1.0" / "include"],
        "options": "-DB=20",
        "registers": 5,
        "runaway_limit": 1000,
        "progress": lambda task, share: tasks.append(task),
    }
    assert not linefill.check(source=SOURCE, **keywords).faults
    profile = linefill.analyze(source=SOURCE, exact=True, warm=True, findings=False, **keywords)
    assert (profile.launch.global_size, profile.launch.local_size, profile.launch.warm) == ((8,), (4,), True)
    assert (profile.occupancy.registers, profile.device.l2_bytes) == (5, 512 << 10)
    assert linefill.run(source=SOURCE, **keywords)["out"].tolist() == out.tolist() == [0] * 4 + [1123] * 8
    assert tasks


@pytest.mark.parametrize("device_id", NAMES["devices"])
def test_device_ids_and_aliases(device_id):
    assert {linefill.load_device(name).id for name in (device_id, *NAMES["devices"][device_id])} == {
        device_id
    }


def test_device_parameters():
    assert set(NAMES["device_parameters"]) <= set(devices.parameter_names())


@pytest.mark.parametrize("kind", NAMES["argument_keys"])
def test_argument_keys(kind):
    assert set(NAMES["argument_keys"][kind]) <= set(KEYS[kind])


def test_gates_know_every_figure_and_finding():
    conditions = {
        "bottleneck": 'bottleneck == "dram"',
        "occupancy.limited_by": 'occupancy.limited_by == "local memory"',
        "sampled": "sampled",
        "occupancy.registers_estimated": "occupancy.registers_estimated",
    }
    for name in NAMES["gate_figures"]:
        assert report.parse_gate(conditions.get(name, f"{name} > 1")).names == (name,)
    for finding in NAMES["findings"]:
        assert report.parse_gate(f'"{finding}" in findings').needs_findings
