"""A changed device parameter runs clang and the JIT again only if it changes the kernel that runs."""

import subprocess
from collections import Counter

import pytest
from handwritten import gpu

from linefill import compilation
from linefill.backend import lowering
from linefill.backend.lowering.unrolling import Unrolling
from linefill.backend.scheduling import schedule
from linefill.compilation import compile_kernel
from linefill.executor.code import compile_code
from linefill.ir import reader
from linefill.model.kernel import Source
from linefill.model.recent import Recent
from linefill.toolchain import llvm

TEXT = "kernel void k(global int *a, int n) { for (int k = 0; k < n; k++) a[k] += k; }"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """How often clang and the JIT run for a device, once they have for the plain one."""
    counts = Counter()

    def counting(name, function):
        def counted(*arguments, **keywords):
            counts[name] += 1
            return function(*arguments, **keywords)

        return counted

    def count(text=TEXT, **parameters):
        counts.clear()
        patch.setattr(compilation, "_RECENT", Recent())  # as in another process
        kernel = compile_kernel(Source(text, "k.cl"), "k", gpu(**parameters))
        assert kernel.warp_width == gpu(**parameters).warp_width
        compile_code(kernel)
        schedule(kernel, gpu(**parameters))
        return counts["clang"], counts["jit"]

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LINEFILL_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.setattr(subprocess, "Popen", counting("clang", subprocess.Popen))
        patch.setattr(llvm, "compile_object", counting("jit", llvm.compile_object))
        assert all(count())
        yield count


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"compiler__backend": "midgard"},
        {"compiler__registers_for_loads": 3, "compiler__predicated_instructions": 7},
        {"compiler__merged_spaces": "[]", "compiler__aligned_accesses": False},
        {"arithmetic__latency_cycles": 9, "arithmetic__vector_bits": 128},
        {"l1__latency_cycles": 50},
    ],
    ids=str,
)
def test_a_changed_cost_compiles_nothing(runs, change):
    assert runs(**change) == (0, 0)


UNROLLING = {
    "compiler__unroll_threshold": 11,
    "compiler__array_unroll_threshold": 12,
    "compiler__unroll_count": 2,
    "compiler__unrolled_instructions": 14,
    "compiler__triangular_rounds": 15,
}


@pytest.mark.parametrize("name", UNROLLING)
def test_a_changed_unroll_parameter_runs_the_optimiser_but_not_the_front_end(runs, name):
    assert runs(**{name: UNROLLING[name]}) == (1, 1)


def test_no_other_parameter_reaches_the_optimiser():
    assert Unrolling.of(gpu(**UNROLLING).compiler) == tuple(UNROLLING.values())


def test_another_warp_width_runs_only_the_jit(runs):
    assert runs(warp_width=16) == (0, 1)


@pytest.mark.parametrize("stage", [lowering, reader], ids=["lowering", "reader"])
def test_changed_code_makes_the_kernel_and_its_machine_code_again(runs, monkeypatch, stage):
    monkeypatch.setitem(vars(stage.STORE), "version", "changed")
    assert runs() == (1, 1)


def test_variants_share_a_kernel_and_its_schedule_until_anything_changes(tmp_path):
    source = Source('#include "step.h"\n' + TEXT.replace("+= k", "+= STEP"), "k.cl", folder=tmp_path)
    (tmp_path / "step.h").write_text("#define STEP k")
    kernel = compile_kernel(source, "k", gpu())
    assert compile_kernel(source, "k", gpu()) is kernel
    assert schedule(kernel, gpu()) is schedule(kernel, gpu())
    assert schedule(kernel, gpu(), 77).registers == 77 != schedule(kernel, gpu()).registers
    assert schedule(kernel, gpu(compiler__backend="midgard")) != schedule(kernel, gpu())
    assert compile_kernel(source, "k", gpu(warp_width=16)).warp_width == 16
    (tmp_path / "step.h").write_text("#define STEP n")
    assert compile_kernel(source, "k", gpu()).function != kernel.function


def test_another_source_runs_everything(runs):
    assert runs(TEXT.replace("+=", "^=")) == (2, 1)
