from typing import NamedTuple

import pytest

from linefill.cli import main

KERNELS = """kernel void scale(global const float *in, global float *out, float gain, int n) {
    int i = get_global_id(0);
    if (i < n) out[i] = gain * in[i + 2];
}
"""
LAUNCH = """source = "scale.cl"
global = ["n"]
local = [64]

[params]
n = 4096

[args]
in = { count = "n + 2", fill = "range" }
out = { count = "n" }
gain = 2
n = "n"
"""


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def linefill(capsys, tmp_path, monkeypatch):
    """Runs a command in a folder that holds scale.cl and scale.toml."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "scale.cl").write_text(KERNELS)
    (tmp_path / "scale.toml").write_text(LAUNCH)

    def linefill(*words):
        with pytest.raises(SystemExit) as stop:
            main(words)
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return linefill
