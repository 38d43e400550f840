"""How the engine's functions are compiled."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import binding as llvm
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.event import Listener, install_listener

from linefill.model.cache import cache_folder
from linefill.model.progress import Progress
from linefill.simulator.engine.structs import numba_type

Function = TypeVar("Function", bound=Callable[..., Any])

# The engine allocates nothing and raises nothing, so reference counts and checks are left out.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "fastmath": {"nnan", "nsz"}, "no_cfunc_wrapper": True}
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
                if not function.is_declaration and function.linkage != llvm.Linkage.internal:
                    function.linkage = linkage


class _EntryLibrary(JITCodeLibrary):
    """The engine's loops are a few rounds long, and run slower if LLVM unrolls or vectorises them."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.enable_object_caching()

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage == llvm.Linkage.linkonce_odr and "linefill" in function.name:
                function.linkage = "internal"
                if b"alwaysinline" not in b" ".join(function.attributes):
                    function.add_function_attribute("noinline")  # which keeps rare work out of hot loops
        options = llvm.create_pipeline_tuning_options(speed_level=3)
        options.loop_unrolling = options.loop_vectorization = options.loop_interleaving = False
        builder = llvm.create_pass_builder(self._codegen._tm, options)
        builder.getModulePassManager().run(self._final_module, builder)


class _LinkOnlyCompiler(Compiler):
    library: type[JITCodeLibrary] = _LinkOnlyLibrary

    def define_pipelines(self) -> Any:
        self.state.library = self.library(self.state.targetctx.codegen(), self.state.func_id.func_qualname)
        return super().define_pipelines()


class _EntryCompiler(_LinkOnlyCompiler):
    library = _EntryLibrary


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
        dispatcher = numba.njit(cache=True, nogil=True, pipeline_class=_EntryCompiler, **_OPTIONS)(function)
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
