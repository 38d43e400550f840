"""How the engine's functions are compiled, and the few operations that Numba lacks."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from llvmlite.binding import Linkage
from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.event import Listener, install_listener
from numba.extending import intrinsic

from linefill.model.cache import cache_folder
from linefill.model.progress import Progress
from linefill.simulator.engine.structs import numba_type

Function = TypeVar("Function", bound=Callable[..., Any])

# The engine allocates nothing and raises nothing, so reference counts and checks are left out.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "fastmath": {"nnan", "nsz"}, "no_cfunc_wrapper": True}
_WORD = ir.IntType(64)
_ENTRY_POINTS: list[Any] = []


class _LinkOnlyLibrary(JITCodeLibrary):
    """Numba would optimise and assemble every function with all its callees, though only entry points run."""

    def _optimize_final_module(self) -> None:
        self._shared_module = self._final_module.clone()
        for module, linkage in (
            (self._shared_module, "linkonce_odr"),
            (self._final_module, "available_externally"),
        ):
            for function in module.functions:
                if not function.is_declaration and function.linkage != Linkage.internal:
                    function.linkage = linkage


class _LinkOnlyCompiler(Compiler):
    def define_pipelines(self) -> Any:
        self.state.library = _LinkOnlyLibrary(
            self.state.targetctx.codegen(), self.state.func_id.func_qualname
        )
        return super().define_pipelines()


def compiled(function: Function, forceinline: bool = False) -> Function:
    """A function that only other compiled functions call."""
    options = {"pipeline_class": _LinkOnlyCompiler, "no_cpython_wrapper": True, "forceinline": forceinline}
    return cast(Function, numba.njit(**options, **_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """The same, for one that is too hot to be a call."""
    return compiled(function, forceinline=True)


def entry_point(function: Function) -> Function:
    """A function that Python calls. Its code is kept on disk."""
    users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(_code_folder())
    try:
        dispatcher = numba.njit(cache=True, nogil=True, **_OPTIONS)(function)
    finally:
        numba.config.CACHE_DIR = users_folder
    _ENTRY_POINTS.append(dispatcher)
    return cast(Function, dispatcher)


@cache
def _code_folder() -> Path:
    """Numba notices changes to a function's own file only, so the folder is named after them all."""
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    return cache_folder() / "simulator" / hashlib.sha256(sources).hexdigest()[:16]


class _CompilationNotice(Listener):
    def __init__(self, progress: Progress) -> None:
        self.progress = progress

    def on_start(self, event: Any) -> None:
        self.progress("Compiling the simulator (only this once)", None)

    def on_end(self, event: Any) -> None:
        """There is nothing to say."""


def load_entry_points(progress: Progress) -> None:
    for dispatcher in _ENTRY_POINTS:
        if not dispatcher.signatures:
            progress("Loading the simulator", None)
            kinds = [kind for name, kind in dispatcher.py_func.__annotations__.items() if name != "return"]
            with install_listener("numba:compile", _CompilationNotice(progress)):
                dispatcher.compile(tuple(numba_type(kind) for kind in kinds))
            dispatcher.disable_compile()


@intrinsic
def count_bits(typing_context: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, values: builder.ctpop(values[0])


@intrinsic
def lowest_bit(typing_context: Any, bits: Any) -> Any:
    """The position of the lowest set bit."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.IntType(1)(0))

    return types.int64(types.int64), generate


@intrinsic
def call_address(typing_context: Any, address: Any, arguments: Any) -> Any:
    """Calls a C function of integers and pointers. Passing its address keeps the caller cacheable."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        words = [builder.extract_value(values[1], index) for index in range(len(arguments))]
        function_type = ir.FunctionType(_WORD, [_WORD] * len(words))
        return builder.call(builder.inttoptr(values[0], function_type.as_pointer()), words)

    return types.int64(types.int64, types.UniTuple(types.int64, len(arguments))), generate
