"""The runner must fail what is wrong, or its count means nothing."""

import pytest

from conformance.piglit.judge import failure

TEST = """/*!
[config]
kernel_name: twice  # a default
{config}
[test]
name: doubles
global_size: 2 0 0
arg_in: 1 buffer float[2] 1.5 \\
                          -0x1p2
arg_out: 0 buffer float[{count}] {expected}
!*/
kernel void twice(global float *out, global float *in) {{ out[get_global_id(0)] = 2 * in[get_global_id(0)]; }}
"""


@pytest.mark.parametrize(
    ("config", "count", "expected", "problem"),
    [
        ("", 2, "3 -8", None),
        ("", 2, "3.0000005 -8 tolerance 2 ulp", None),
        ("", 2, "3.0000007 -8 tolerance 2 ulp", "component 0 is 3.0"),
        ("", 2, "3 nan", "component 1 is -8.0"),
        ("", 3, "3 -8 0", "component 2"),
        ("", 1, "3", "out-of-bounds"),
        ("expect_build_fail: true", 2, "3 -8", "builds, and should not"),
        ("build_options: -D in=1", 2, "3 -8", "does not build"),
        ("require_device_extensions: cl_khr_gl_sharing", 2, "3 -8", "skipped"),
    ],
)
def test_verdicts(tmp_path, config, count, expected, problem):
    (tmp_path / "test.cl").write_text(TEST.format(config=config, count=count, expected=expected))
    verdict = failure(tmp_path, "test.cl")
    assert verdict is None if problem is None else problem in verdict
