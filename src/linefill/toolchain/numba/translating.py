"""Numba turns one of the engine's functions into LLVM IR.

Its annotations are its signature, so each function is translated once, and apart from those that it calls.
Numba's usual pipeline would also optimise and assemble each with all its callees, though none runs alone.
This uses its inner stages, whose version the pin on llvmlite holds still.
"""

import dis
from importlib import import_module
from types import FunctionType
from typing import Any

from numba.core import callconv, cpu, cpu_options, fastmathpass, funcdesc, typing
from numba.core.compiler import Flags, run_frontend
from numba.core.compiler_lock import global_compiler_lock
from numba.core.lowering import Lower
from numba.core.targetconfig import ConfigStack
from numba.core.typed_passes import type_inference_stage
from numba.core.typing import templates

from linefill.toolchain.numba.calls import BUILT_INS, Callee, symbol_of
from linefill.toolchain.numba.lowering import Fields, numba_type
from linefill.toolchain.numba.marks import Marked


class _Typing(typing.BaseContext):
    """It looks an operator up once for each pair of types."""

    def __init__(self) -> None:
        super().__init__()
        self._signatures: dict[object, Any] = {}
        self._registry = templates.Registry()
        self._registry.attributes = [Fields]  # any of Numba's own would load all of its NumPy support
        self._registry.functions = templates.builtin_registry.functions
        self._registry.globals = templates.builtin_registry.globals

    def install_registry(self, registry: Any) -> None:
        super().install_registry(self._registry)

    def resolve_function_type(self, function: Any, kinds: Any, keywords: Any) -> Any:
        if (key := (function, *kinds)) not in self._signatures:
            self._signatures[key] = super().resolve_function_type(function, kinds, keywords)
        return self._signatures[key]


class _Target(cpu.CPUContext):
    def load_additional_registries(self) -> None:
        """Only numbers, ranges and tuples: NumPy's rules would be tried on every operator."""
        for name in ("builtins", "iterators", "numbers", "rangeobj", "tupleobj"):
            import_module(f"numba.cpython.{name}")
        self.install_registry(import_module("numba.cpython.mathimpl").registry)


class _Library:
    """Stands where Numba expects a library of machine code, and keeps the IR."""

    def __init__(self, context: Any) -> None:
        self.module = context.create_module("engine")

    def create_ir_module(self, name: str) -> Any:
        return self.module

    def add_ir_module(self, module: Any) -> None:
        pass


class _Lowering(Lower):
    def lower_call(self, result_type: Any, call: Any) -> Any:
        callee, signature = self.typeof(call.func.name), self.fndesc.calltypes[call]
        if not isinstance(callee, Callee):
            return super().lower_call(result_type, call)
        values = [
            self.context.cast(self.builder, self.loadvar(argument.name), self.typeof(argument.name), kind)
            for argument, kind in zip(call.args, signature.args, strict=True)
        ]
        result = callee.write_call(self.context, self.builder, signature, values)
        return self.context.cast(self.builder, result, signature.return_type, result_type)


@global_compiler_lock
def translate(functions: list[Marked]) -> str:
    """A module that defines them, and declares the others that they call."""
    context = _Target(_Typing())
    # The engine allocates nothing and raises nothing, so reference counts and checks are left out.
    context.enable_nrt, context.error_model = False, callconv.create_error_model("numpy", context)
    context.assigned_fields = {
        step.argval
        for marked in functions
        for step in dis.get_instructions(marked.function)
        if step.opname == "STORE_ATTR"
    }
    context.typing_context.refresh()
    context.refresh()
    library = _Library(context)
    with ConfigStack().enter(Flags()), context.push_code_library(library):
        for marked in functions:
            _write(marked, context, library)
    fastmathpass.rewrite_module(library.module, cpu_options.FastMathOptions({"nnan", "nsz"}))
    return str(library.module)


def _write(marked: Marked, context: Any, library: _Library) -> None:
    plain = marked.function
    steps = run_frontend(FunctionType(plain.__code__, plain.__globals__ | BUILT_INS))
    parameters = tuple(map(numba_type, marked.parameter_kinds))
    typed = type_inference_stage(
        context.typing_context, context, steps, parameters, numba_type(marked.result_kind)
    )
    description = funcdesc.PythonFunctionDescriptor.from_specialized_function(
        steps,
        typed.typemap,
        typed.return_type,
        typed.calltypes,
        mangler=lambda *_, **__: symbol_of(marked),
        inline=False,
        noalias=False,
        abi_tags=(),
    )
    lowering = _Lowering(context, library, description, steps)
    lowering.lower_normal_function(description)
    # Not inlining the others keeps rare work out of hot loops.
    lowering.function.attributes.add("alwaysinline" if marked.is_inlined else "noinline")
