"""Which launches get a draft in place of the usual machine code."""

from unittest.mock import Mock

import pytest

from linefill.compilation import compile_kernel
from linefill.executor import Machine, runner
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


def test_a_suspected_runaway_is_tried_with_the_usual_code(gpu, launch_of, monkeypatch):
    arguments = {"in": {"count": 1 << 18}, "out": {"count": 64}, "n": 10}
    launch, compiling = (
        launch_of(kernel_text(60, "round < n"), 64, 32, arguments),
        Mock(wraps=runner.compile_code),
    )
    monkeypatch.setattr(runner, "compile_code", compiling)
    machine = Machine(compile_kernel(launch.source, "sums", gpu()), launch, gpu(), runaway_limit=100)
    machine.try_for_runaway(0)
    assert [is_draft for (_, _, is_draft), _ in compiling.call_args_list] == [True, False]
    assert [fault.id for fault in machine.faults()] == ["runaway"]
