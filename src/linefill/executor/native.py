"""The C runtime that drives a kernel's generated code, compiled for this CPU."""

from functools import cache
from pathlib import Path

from linefill.executor import watch_state
from linefill.executor.codegen.runtime_calls import FUNCTIONS
from linefill.executor.state import c_declarations
from linefill.frontend import builtins
from linefill.ir.llvm.edits import in_one_address_space, without_cpu_attributes, without_metadata
from linefill.ir.llvm.module import read_module
from linefill.toolchain import llvm
from linefill.toolchain.clang import SPIR, own_ir
from linefill.toolchain.store import Store

STORE = Store(
    "runtime",
    reads=(
        *("executor/native.py", "executor/state.py", "executor/watch_state.py", "executor/runtime"),
        "executor/codegen/runtime_calls.py",
        *("frontend/builtins", "ir/llvm", "toolchain/clang.py", "toolchain/llvm.py"),
    ),
    tools=("ziglang", "llvmlite"),
)

_RUNTIME_FILES = (
    *("common.h", "warps.c", "watch.c", "copies.c", "races.c", "unset.c"),
    *("accesses.c", "groups.c", "arithmetic.c"),
)
# LLVM optimises the IR afterwards, for this CPU, so clang need not.
_C_OPTIONS = ("-O2", "-Xclang", "-disable-llvm-passes", "-ffreestanding", "-fno-stack-protector")
_CALLED_BY_KERNELS = (
    *FUNCTIONS,
    *("__udivti3", "__divti3", "__umodti3", "__modti3"),
    *builtins.HALF_SUPPORT,
)


@llvm.locked  # a second copy would replace the symbols of the first, and then be freed
@cache
def runtime() -> llvm.Loaded:
    """Code that is loaded after it can call it, and the C library's mathematics."""
    loaded = llvm.Loaded(*STORE.get(llvm.host(), lambda: (_runtime_object(), _half_object())))
    loaded.export(_CALLED_BY_KERNELS)
    llvm.export_libm()
    return loaded


def _runtime_object() -> bytes:
    folder = Path(__file__).with_name("runtime")
    files = ((folder / name).read_text(encoding="utf-8") for name in _RUNTIME_FILES)
    text = "".join([c_declarations(watch_state.RECORDS), *files])
    ir = own_ir(text, ("-x", "c", "-target", llvm.host()[0], *_C_OPTIONS))
    # Clang's choice of features may call for a libgcc, which a JIT lacks; the target machine has its own.
    return llvm.compile_object(llvm.optimised(without_cpu_attributes(ir)))


def _half_object() -> bytes:
    ir = own_ir(builtins.definitions(builtins.HALF_SUPPORT), ("-x", "cl", *SPIR, *builtins.LIBRARY_OPTIONS))
    module = read_module(without_metadata(ir))
    module.target, module.metadata = [], {}
    return llvm.compile_object(llvm.optimised(in_one_address_space(str(module))))
