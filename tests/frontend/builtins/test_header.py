"""What a kernel can see follows the device."""

import pytest

from linefill import frontend
from linefill.devices import load_device
from linefill.model.errors import CompileError
from linefill.model.kernel import Source

PROBE = """
#ifdef cl_khr_fp16
kernel void fp16(void) {}
#endif
#ifdef cl_khr_fp64
kernel void fp64(void) {}
#endif
#ifdef cl_nv_pragma_unroll
kernel void nvidia(void) {}
#endif
#if __OPENCL_VERSION__ >= 300
kernel void newest(void) {}
#endif
"""


@pytest.mark.parametrize(
    ("device", "seen"), [("rk3288", {"fp16", "fp64"}), ("h100", {"fp64", "nvidia", "newest"})]
)
def test_macros_follow_the_device(device, seen):
    assert {
        found.name for found in frontend.signatures(Source(PROBE, "probe.cl"), load_device(device))
    } == seen


def test_an_extension_function_needs_its_extension():
    source = Source("kernel void k(global int *p, char4 a) { *p = arm_dot(a, a); }", "dot.cl")
    assert frontend.signatures(source, load_device("rk3588"))
    with pytest.raises(CompileError, match="arm_dot"):
        frontend.signatures(source, load_device("rk3288"))
