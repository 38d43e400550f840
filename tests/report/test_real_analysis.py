"""The reports on what the simulator really gives."""

import re

import numpy as np
import pytest

import linefill
from linefill import report

SOURCE = """\
__kernel void strided(__global const float *in, __global float *out) {
    int i = get_global_id(0);
    out[i] = in[32 * i] + in[32 * i + 16];
}
"""


@pytest.mark.parametrize(("device", "each"), [("h100", "32 sectors, best 4"), ("rk3288", "4 B")])
def test_a_strided_read(device, each, tmp_path):
    arrays = [np.ones(32 * 256, np.float32), np.zeros(256, np.float32)]
    profile = linefill.analyze(SOURCE, global_size=256, local_size=64, args=arrays, device=device)
    assert re.search(rf"> load in\[32 \* i \+ 16\] +\d+ +{each} ", str(profile))
    assert "load in[32 * i + 16]" in report.to_html(profile)
    (tmp_path / "saved.json").write_text(report.to_json(profile), "utf-8")
    assert report.load_profile(tmp_path / "saved.json") == profile
