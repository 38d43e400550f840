"""LLVM makes one object file of all the engine's functions."""

from collections.abc import Sequence

from llvmlite import binding as llvm

from linefill.toolchain.llvm import target_machine
from linefill.toolchain.numba.calls import symbol_of
from linefill.toolchain.numba.marks import Marked
from linefill.toolchain.numba.translating import translate


def compile_engine(entry_points: Sequence[Marked]) -> bytes:
    module = llvm.parse_assembly(translate(_reached(entry_points)))
    names = {symbol_of(entry): entry.function.__name__ for entry in entry_points}
    for function in module.functions:
        if function.name in names:
            function.name = names[function.name]
        elif not function.is_declaration:
            function.linkage = "internal"
    options = llvm.create_pipeline_tuning_options(speed_level=2)
    # The engine's loops are a few iterations long, and these would slow them down.
    options.loop_unrolling = options.loop_vectorization = options.loop_interleaving = False
    builder = llvm.create_pass_builder(target_machine(), options)
    builder.getModulePassManager().run(module, builder)
    return bytes(target_machine().emit_object(module))


def _reached(entry_points: Sequence[Marked]) -> list[Marked]:
    functions = list(entry_points)
    for caller in functions:
        for value in map(caller.function.__globals__.get, caller.function.__code__.co_names):
            if isinstance(value, Marked) and not value.is_intrinsic and value not in functions:
                functions.append(value)
    return functions
