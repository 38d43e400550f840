"""LLVM in this process: its passes, machine code for this CPU, and loading that code.

LLVM's table of symbols and its default context are shared by all threads, so every use holds `LOCK`.
"""

import ctypes.util
import threading
from collections.abc import Callable, Iterable
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

LOCK = threading.RLock()

# Past this, code is made twice as fast and runs at about two thirds of the speed.
_MOST_LINES_WITH_CARE = 30_000


def locked(function: Callable[P, T]) -> Callable[P, T]:
    @wraps(function)
    def holding_lock(*arguments: P.args, **keywords: P.kwargs) -> T:
        with LOCK:
            return function(*arguments, **keywords)

    return holding_lock


@locked
@cache
def binding() -> Any:
    """llvmlite, imported on first use, since 32-bit boards lack it."""
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm


@locked
@cache
def host() -> tuple[str, str, str]:
    """The triple, CPU and features that code is compiled for."""
    llvm = binding()
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


@locked
def target_machine(quick: bool = False) -> Any:
    triple, cpu, features = host()
    target = binding().Target.from_triple(triple)
    return target.create_target_machine(cpu, features, opt=0 if quick else 2, jit=True)


class Loaded:
    """Machine code that stays in memory while this object lives."""

    @locked
    def __init__(self, *objects: bytes) -> None:
        llvm = binding()
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())
        for code in objects:
            self._engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        self._engine.finalize_object()

    @locked
    def address(self, symbol: str) -> int:
        return int(self._engine.get_function_address(symbol))

    @locked
    def export(self, symbols: Iterable[str]) -> None:
        """Code that is loaded later can call these, for as long as this object lives."""
        for symbol in symbols:
            binding().add_symbol(symbol, self.address(symbol))


@locked
def export_libm() -> None:
    """Code that is loaded later can call the C library's mathematics."""
    if not binding().address_of_symbol("tgammaf"):
        binding().load_library_permanently(ctypes.util.find_library("m"))


@locked
def after_passes(ir: str, *names: str) -> str:
    """For a module of any target."""
    llvm = binding()
    module = llvm.parse_assembly(ir, llvm.create_context())
    _run_passes(module, llvm.Target.from_default_triple().create_target_machine(), names)
    return str(module)


@locked
def linked(first: str, *others: str) -> str:
    """Modules of any one target as one. Raises RuntimeError, with LLVM's words, if their symbols clash."""
    llvm = binding()
    context = llvm.create_context()
    module = llvm.parse_assembly(first, context)
    for other in others:
        module.link_in(llvm.parse_assembly(other, context))
    return str(module)


@locked
def optimised(ir: str) -> str:
    """After LLVM's whole pipeline for this CPU, which is slow on all but small modules."""
    llvm, module = binding(), _host_module(ir)
    builder = llvm.create_pass_builder(target_machine(), llvm.create_pipeline_tuning_options(speed_level=2))
    builder.getModulePassManager().run(module, builder)
    return str(module)


@locked
def compile_object(ir: str, is_draft: bool = False) -> bytes:
    """With three passes at most: on generated code the whole pipeline doubles the wait and gains nothing."""
    module, machine = _host_module(ir), target_machine(is_draft or ir.count("\n") > _MOST_LINES_WITH_CARE)
    tidying = () if is_draft else ("instruction_combine", "simplify_cfg")
    _run_passes(module, machine, ("always_inliner", *tidying))
    return bytes(machine.emit_object(module))


def _run_passes(module: Any, machine: Any, names: Iterable[str]) -> None:
    llvm = binding()
    passes = llvm.create_new_module_pass_manager()
    for name in names:
        getattr(passes, f"add_{name}_pass")()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))


def _host_module(ir: str) -> Any:
    """`ir` names no target, or this one."""
    llvm = binding()
    target = f'target datalayout = "{target_machine().target_data}"\ntarget triple = "{host()[0]}"\n'
    module = llvm.parse_assembly(target + ir, llvm.create_context())
    module.verify()
    return module
