"""Which launches get a draft in place of the usual machine code."""

import pytest

from linefill.compilation import compile_kernel
from linefill.executor import Machine
from linefill.executor.drafts import draft_pays

LINE = "sum = sum * sum + in[i + {}];"


def kernel_text(lines, bound):
    body = "".join(map(LINE.format, range(lines)))
    return f"""kernel void sums(global float *in, global float *out, int n) {{
        int i = get_global_id(0);
        float sum = 0;
        for (int round = 0; {bound}; round++, i++) {{ {body} }}
        out[get_global_id(0)] = sum;
    }}"""


@pytest.mark.parametrize(
    ("lines", "bound", "n", "passes", "expected"),
    [
        (60, "round < n", 10, 1, True),
        (60, "round < n", 100_000, 1, False),
        (60, "round < n", 10, 10_000, False),
        (60, "round < n", 100_000, 0, True),
        (60, "sum < n", 10, 1, False),
        (1, "round < n", 10, 1, False),
    ],
)
def test_only_a_large_kernel_that_is_seen_to_run_briefly(gpu, launch_of, lines, bound, n, passes, expected):
    launch = launch_of(
        kernel_text(lines, bound), 64, 32, {"in": {"count": 1 << 18}, "out": {"count": 64}, "n": n}
    )
    kernel = compile_kernel(launch.source, "sums", gpu())
    assert draft_pays(kernel, Machine(kernel, launch, gpu()).foresight, passes) is expected
