"""Seeded random kernels with divergent control flow, against PoCL."""

import os
import random

import executing
import numpy as np
import pytest

from linefill import executor
from linefill.compilation import compile_kernel
from linefill.executor.runner import Runner

SEEDS = range(int(os.environ.get("LINEFILL_RANDOM_KERNELS", "6")))
GROUP = 80  # so that the last warp is short at width 32, and a mask of 128 lanes uses both words
ITEMS = 2 * GROUP


class Author:
    """Writes a kernel with no undefined behaviour. `a` to `d` differ between lanes; `u` and `v` may not."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.counters = []
        self.labels = 0
        self.parts = []

    def kernel(self):
        phases = "\n".join(self.phase() for _ in range(2))
        last = self.part(self.block(2, exits=["return true;"]))
        return f"""
        typedef struct {{ uint a, b, c, d, u, v; }} State;
        {"".join(f"#define {name} state->{name}{chr(10)}" for name in "abcduv")}
        {"".join(self.parts)}
        __kernel void random(__global const uint *in, __global uint *out, __global uint *total, uint n) {{
            __local uint tile[{GROUP}];
            uint me = get_local_id(0), id = get_global_id(0), own[4] = {{1, 2, 3, 4}};
            State all = {{id, in[id], 7, me * 3, n, get_group_id(0)}}, *state = &all;
            {phases}
            if ({last}) return;
            out[id] = a ^ b * 3 ^ c * 5 ^ d * 7 ^ u * 11 ^ v * 13 ^ own[a % 4];
        }}"""

    def part(self, body):
        """PoCL crashes on such control flow beside barriers, unless it is in a function."""
        name = f"part{len(self.parts)}"
        parameters = "State *state, uint *own, __global const uint *in, __global uint *total, uint n"
        self.parts.append(f"__attribute__((noinline)) bool {name}({parameters}) {{ {body} return false; }}\n")
        return f"{name}(state, own, in, total, n)"

    def phase(self):
        body = f"""
            {self.part(self.block(3, exits=["return true;"]))};
            tile[me] = {self.value(2)};
            barrier(CLK_LOCAL_MEM_FENCE);
            {self.random.choice("abcd")} += tile[{self.value(1)} % {GROUP}];
            barrier(CLK_LOCAL_MEM_FENCE);"""
        return self.random.choice([body, f"for (uint round = 0; round < n; round++) {{ {body} }}"])

    def value(self, depth, names="abcduv"):
        pick = self.random.choice
        if depth == 0:
            return pick([*names, *self.counters, f"{self.random.randrange(1, 9)}u"])
        left, right = self.value(depth - 1, names), self.value(self.random.randrange(depth), names)
        return pick(
            [
                *(f"({left} {operator} {right})" for operator in "+-*^|"),
                f"({left} >> ({right} & 3))",
                f"({left} / ({right} | 1))",
                f"min({left}, {right})",
                f"in[{left} % {ITEMS}]",
                f"({left} < {right} ? {right} : {left} + 1)",
            ]
        )

    def condition(self):
        names = self.random.choice(["abcduv", "abcd", "uvn"])
        return f"{self.value(1, names)} % {self.random.randrange(2, 5)} == {self.random.randrange(2)}"

    def block(self, depth, exits):
        return "\n".join(self.statement(depth, exits) for _ in range(self.random.randrange(1, 4)))

    def statement(self, depth, exits):
        kinds = [self.assignment, self.exit] + [
            self.branch,
            self.loop,
            self.loop,
            self.switch,
            self.tangle,
        ] * (depth > 0)
        return self.random.choice(kinds)(depth - 1, exits)

    def assignment(self, depth, exits):
        return self.random.choice(
            [
                f"{self.random.choice('abcd')} += {self.value(2)};",
                f"{self.random.choice('uv')} += {self.value(1, 'uvn')};",
                f"own[{self.value(1)} % 4] ^= {self.value(1)};",
                f"atomic_add(total, {self.value(1)});",
                "{ uint t = a; a = b; b = t; t = u; u = v; v = t; }",
            ]
        )

    def exit(self, depth, exits):
        return f"if ({self.condition()}) {{ {self.assignment(depth, exits)} {self.random.choice(exits)} }}"

    def branch(self, depth, exits):
        return (
            f"if ({self.condition()}) {{ {self.block(depth, exits)} }} else {{ {self.block(depth, exits)} }}"
        )

    def loop(self, depth, exits):
        counter, trips = f"i{len(self.counters)}", self.value(1, self.random.choice(["abcd", "n"]))
        self.counters.append(counter)
        body = self.block(depth, [*exits, "break;", "continue;"])
        self.counters.pop()
        return self.random.choice(
            [
                f"for (uint {counter} = 0, end = {trips} % 7; {counter} < end; {counter}++) {{ {body} }}",
                f"{{ uint {counter} = {trips} % 5; while ({counter}--) {{ {body} }} }}",
            ]
        )

    def switch(self, depth, exits):
        cases = " ".join(
            f"{label}: {{ {self.statement(depth, exits)} }} {self.random.choice(['break;', ''])}"
            for label in ("case 0", "case 1", "case 3", "default")
        )
        return f"switch ({self.value(1)} % 5) {{ {cases} }}"

    def tangle(self, depth, exits):
        """A loop with two entries."""
        self.labels += 1
        label = self.labels
        return f"""{{
            uint left{label} = {self.value(1)} % 4;
            if ({self.condition()}) goto middle{label};
            top{label}: {self.statement(depth, exits)}
            middle{label}: {self.assignment(depth, exits)}
            if (left{label}--) goto top{label};
        }}"""


@pytest.fixture(params=SEEDS)
def seed(request):
    return request.param


@pytest.fixture
def launch(seed, launch_of):
    data = np.random.default_rng(seed).integers(0, 1000, ITEMS, np.uint32)
    arguments = [data, np.zeros(ITEMS, np.uint32), np.zeros(1, np.uint32), 2]
    return launch_of(Author(seed).kernel(), ITEMS, GROUP, arguments)


def test_a_machine_makes_the_accesses_of_a_full_run(seed, launch, gpu, group_requests):
    device = gpu([32, 8, 1, 128][seed % 4])
    kernel = compile_kernel(launch.source, "random", device)
    expected = group_requests(Runner(kernel, launch, device, None))
    assert expected
    assert group_requests(executor.Machine(kernel, launch, device)) == expected


def test_a_draft_makes_the_accesses_of_the_usual_code(seed, launch, gpu, group_requests, use_drafts):
    device = gpu([32, 8, 4, 128][seed % 4])
    kernel, requests = compile_kernel(launch.source, "random", device), []
    for is_draft in (False, True):
        use_drafts(is_draft)
        requests.append(group_requests(executor.Machine(kernel, launch, device)))
    assert requests[0] == requests[1] != []


@pytest.mark.parametrize("is_draft", [False, True])
def test_agrees_with_pocl(seed, launch, gpu, on_pocl, use_drafts, is_draft):
    expected = on_pocl(launch)
    use_drafts(is_draft)
    narrow, wide = [(1, 32), (4, 64), (2, 128)][seed % 3]
    for result in (
        executing.run(launch, gpu(narrow)),
        executing.run(launch, gpu(wide)),
        executing.checked(launch, gpu(16)),
    ):
        assert result.faults == ()
        for name in ("out", "total"):
            np.testing.assert_array_equal(
                result.buffers[name].view(np.uint32), expected[name].view(np.uint32)
            )
