"""Teaches Numba what the engine may call: its own functions, its intrinsics, `int`, `min` and `max`."""

from dataclasses import dataclass
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import models, register_model, typeof_impl

from linefill.toolchain.numba import intrinsics_ir
from linefill.toolchain.numba.intrinsics_ir import Items
from linefill.toolchain.numba.lowering import ArrayPointer, numba_type
from linefill.toolchain.numba.marks import Marked
from linefill.toolchain.numba.structs import item_dtype


@dataclass(frozen=True)
class _BuiltIn:
    name: str


# Numba's own are Python functions, which it would compile anew for each mix of types.
BUILT_INS = {name: _BuiltIn(name) for name in ("int", "min", "max")}


def symbol_of(marked: Marked) -> str:
    return f"{marked.function.__module__}.{marked.function.__name__}"


class Callee(types.Callable, types.Dummy):
    def __init__(self, target: Any) -> None:
        self.target = target
        super().__init__(symbol_of(target) if isinstance(target, Marked) else repr(target))

    @property
    def key(self) -> Any:
        return self.target

    def get_call_signatures(self) -> Any:
        return [], False

    def get_impl_key(self, signature: Any) -> Any:
        return self.target

    def write_call(self, context: Any, builder: Any, signature: Any, values: list[Any]) -> Any:
        raise NotImplementedError


class _Function(Callee):
    def get_call_type(self, context: Any, given: Any, keywords: Any) -> Any:
        return numba_type(self.target.result_kind)(*map(numba_type, self.target.parameter_kinds))

    def write_call(self, context: Any, builder: Any, signature: Any, values: list[Any]) -> Any:
        convention, parts = context.call_conv, (signature.return_type, signature.args)
        function = cgutils.get_or_insert_function(
            builder.module, convention.get_function_type(*parts), symbol_of(self.target)
        )
        return convention.call_function(builder, function, *parts, values)[1]


class _Intrinsic(Callee):
    """Its numbers are 64-bit integers, and its arrays may hold anything."""

    def get_call_type(self, context: Any, given: Any, keywords: Any) -> Any:
        kinds = (kind if isinstance(kind, ArrayPointer) else types.int64 for kind in given)
        return numba_type(self.target.result_kind)(*kinds)

    def write_call(self, context: Any, builder: Any, signature: Any, values: list[Any]) -> Any:
        arguments = (
            Items(builder, value, item_dtype(kind.item).itemsize) if isinstance(kind, ArrayPointer) else value
            for kind, value in zip(signature.args, values, strict=True)
        )
        result = getattr(intrinsics_ir, self.target.function.__name__)(builder, *arguments)
        return context.get_dummy_value() if result is None else result


class _MinOrMax(Callee):
    def get_call_type(self, context: Any, given: Any, keywords: Any) -> Any:
        kind = types.float64 if types.float64 in given else types.int64
        return kind(*[kind] * len(given))

    def write_call(self, context: Any, builder: Any, signature: Any, values: list[Any]) -> Any:
        compare = builder.fcmp_ordered if signature.return_type == types.float64 else builder.icmp_signed
        beats, (winner, *others) = "<" if self.target.name == "min" else ">", values
        for value in others:
            winner = builder.select(compare(beats, value, winner), value, winner)
        return winner


class _Int(Callee):
    def get_call_type(self, context: Any, given: Any, keywords: Any) -> Any:
        return types.int64(types.int64)

    def write_call(self, context: Any, builder: Any, signature: Any, values: list[Any]) -> Any:
        return values[0]  # casting the argument has done it


for _callee in (_Function, _Intrinsic, _MinOrMax, _Int):
    register_model(_callee)(models.OpaqueModel)


@typeof_impl.register(Marked)
def _type_of_marked(marked: Marked, context: Any) -> Callee:
    return _Intrinsic(marked) if marked.is_intrinsic else _Function(marked)


@typeof_impl.register(_BuiltIn)
def _type_of_built_in(built_in: _BuiltIn, context: Any) -> Callee:
    return _Int(built_in) if built_in.name == "int" else _MinOrMax(built_in)
