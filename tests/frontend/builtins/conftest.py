import numpy as np
import pytest

from conformance.stages import run_kernel
from linefill.model.kernel import Source

PRAGMAS = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"


@pytest.fixture(scope="session")
def run():
    """Runs the kernel `test`, and returns what each argument holds afterwards."""

    def run(text, items, arguments, local=None, version="1.2", warp_width=32):
        source = Source(PRAGMAS + text, "test.cl", options=(f"-cl-std=CL{version}",))
        global_size = items if isinstance(items, tuple) else (items,)
        sizes = (global_size, local or (1,) * len(global_size))
        return run_kernel(source, "test", sizes, arguments, warp_width=warp_width)

    return run


@pytest.fixture(scope="session")
def evaluate(run):
    """Evaluates expressions over named arrays, one work-item for each row. Returns the results by expression.

    `inputs` maps a declaration such as "float x" to its values. Results are cast to `result_type`.
    """

    def evaluate(expressions, inputs, result_type, dtype, prologue="", **options):
        count = len(next(iter(inputs.values())))
        declared = [declaration.split() for declaration in inputs]
        parameters = "".join(f", global const {kind} *all_{name}" for kind, name in declared)
        loads = "".join(f"{kind} {name} = all_{name}[item];\n" for kind, name in declared)
        stores = "".join(f"out[{i * count} + item] = {text};\n" for i, text in enumerate(expressions))
        text = (
            f"kernel void test(global {result_type} *out{parameters}) {{\n"
            f"size_t item = get_global_id(0);\n{loads}{prologue}\n{stores}}}"
        )
        out = np.zeros((len(expressions), count), dtype)
        return dict(zip(expressions, run(text, count, [out, *inputs.values()], **options)[0], strict=True))

    return evaluate
