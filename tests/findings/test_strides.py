import pytest

from linefill import api, devices
from linefill.analysis.strides import sectors_per_request, site_strides
from linefill.compilation import compile_kernel
from linefill.launch import Request


@pytest.mark.parametrize(
    ("index", "by_item", "by_iteration"),
    [
        ("y * n + x + k * 7", (4, 400), 28),
        ("x * n + k", (400, 0), 4),
        ("k * n + (get_group_id(0) * 8 + get_local_id(0)) * 2", (8, 0), 400),
        ("clamp(x - k, 0, 1000) + min(y, 3)", (4, 0), -4),
        ("x * x + k", (None, 0), 4),
        ("starts[x] + k", (None, 0), 4),
        ("atomic_inc((global int *)starts)", (None, None), None),
    ],
)
def test_strides(index, by_item, by_iteration):
    text = f"""kernel void k(global const float *in, global const int *starts, global float *out, int n) {{
        int x = get_global_id(0), y = get_global_id(1);
        float sum = 0;
        for (int k = 0; k < n; k++) sum += in[{index}];
        out[y * 64 + x] = sum;
    }}"""
    device = devices.load_device("h100")
    launch = api.prepare(
        Request(None, text=text, global_size=(64, 64), local_size=(8, 8), args={"n": 100}), device
    )
    kernel = compile_kernel(launch.source, "k", device)
    strides = {site.buffer: one for site, one in zip(kernel.sites, site_strides(kernel, launch), strict=True)}
    assert (strides["in"].by_item, strides["in"].by_iteration, strides["in"].in_loop) == (
        by_item,
        by_iteration,
        True,
    )
    assert (strides["out"].by_item, strides["out"].by_iteration, strides["out"].in_loop) == (
        (4, 256),
        None,
        False,
    )


@pytest.mark.parametrize(
    ("shape", "sectors"), [((32, 8), 4), ((8, 32), 4), ((4, 64), 8), ((1, 256), 32), ((4, 1), 1)]
)
def test_sectors_of_a_warp(shape, sectors):
    assert sectors_per_request((4, 4096), 4, shape, 32, 32) == sectors
