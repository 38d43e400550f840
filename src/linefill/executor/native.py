"""LLVM IR to machine code for this CPU, and that code loaded into this process."""

import ctypes.util
import re
from functools import cache
from pathlib import Path
from typing import Any

from linefill.executor.state import c_declarations
from linefill.frontend import builtins
from linefill.frontend.clang import SPIR, own_ir
from linefill.frontend.llvm_text.module import outside_strings, read_module, without_metadata
from linefill.frontend.store import stored

_RUNTIME_FILES = ("common.h", "warps.c", "accesses.c", "watch.c", "groups.c", "arithmetic.c")
_CALLED_BY_KERNELS = (
    *(
        f"linefill_{name}"
        for name in ("sweep", "texel", "print", "watch", "use", "hand_over", "sub_group_barrier")
    ),
    *("__udivti3", "__divti3", "__umodti3", "__modti3"),
    *builtins.HALF_SUPPORT,
)
# Past this, code is made four times as fast and runs at about half the speed.
_MOST_LINES_WITH_CARE = 30_000


class Loaded:
    """Machine code that stays in memory while this object lives."""

    def __init__(self, *objects: bytes) -> None:
        llvm = _llvm()
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())
        for code in objects:
            self._engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        self._engine.finalize_object()

    def address(self, symbol: str) -> int:
        return int(self._engine.get_function_address(symbol))


@cache
def host() -> tuple[str, str, str]:
    """The triple, CPU and features that code is compiled for."""
    llvm = _llvm()
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


def for_host(spir: str) -> str:
    """The host has one address space."""
    return outside_strings(
        spir, lambda text: re.sub(r" addrspace\(\d\)", "", text).replace("addrspacecast ", "bitcast ")
    )


def optimised(ir: str) -> str:
    """After LLVM's whole pipeline, which is for small modules."""
    llvm, module = _llvm(), _parsed(ir)
    builder = llvm.create_pass_builder(target_machine(), llvm.create_pipeline_tuning_options(speed_level=2))
    builder.getModulePassManager().run(module, builder)
    return str(module)


def compile_object(ir: str) -> bytes:
    """Generated code is nearly as it should be: the whole pipeline doubles the wait and gains nothing."""
    llvm, module = _llvm(), _parsed(ir)
    machine = target_machine(quick=ir.count("\n") > _MOST_LINES_WITH_CARE)
    passes = llvm.create_new_module_pass_manager()
    passes.add_always_inliner_pass()
    passes.add_instruction_combine_pass()
    passes.add_simplify_cfg_pass()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
    return bytes(machine.emit_object(module))


def _parsed(ir: str) -> Any:
    llvm = _llvm()
    target = f'target datalayout = "{target_machine().target_data}"\ntarget triple = "{host()[0]}"\n'
    module = llvm.parse_assembly(
        target + re.sub(r"^target .*$", "", ir, flags=re.MULTILINE), llvm.create_context()
    )
    module.verify()
    return module


@cache
def runtime() -> Loaded:
    """The C runtime. Code that is loaded after it can call it, and the C library's mathematics."""
    llvm = _llvm()
    loaded = Loaded(*stored("executor", ("runtime", host()), lambda: (_runtime_object(), _half_object())))
    for symbol in _CALLED_BY_KERNELS:
        llvm.add_symbol(symbol, loaded.address(symbol))
    if not llvm.address_of_symbol("tgammaf"):
        llvm.load_library_permanently(ctypes.util.find_library("m"))
    return loaded


def _runtime_object() -> bytes:
    folder = Path(__file__).with_name("runtime")
    text = c_declarations() + "".join((folder / name).read_text(encoding="utf-8") for name in _RUNTIME_FILES)
    ir = own_ir(text, ("-x", "c", "-target", host()[0], "-O2", "-ffreestanding", "-fno-stack-protector"))
    # Clang's choice of features may call for a libgcc, which a JIT lacks; the target machine has its own.
    return compile_object(optimised(re.sub(r' "(?:target|tune)-(?:cpu|features)"="[^"]*"', "", ir)))


def _half_object() -> bytes:
    ir = own_ir(builtins.definitions(builtins.HALF_SUPPORT), ("-x", "cl", *SPIR, *builtins.LIBRARY_OPTIONS))
    module = read_module(without_metadata(ir))
    module.target, module.metadata = [], {}
    return compile_object(optimised(for_host(str(module))))


@cache
def _llvm() -> Any:
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm


def target_machine(quick: bool = False) -> Any:
    triple, cpu, features = host()
    return (
        _llvm()
        .Target.from_triple(triple)
        .create_target_machine(cpu, features, opt=0 if quick else 2, jit=True)
    )
