"""Teaches Numba the engine's Structs and Arrays."""

import operator
import typing
from functools import cache
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_global
from numba.extending import (
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
)

from linefill.toolchain.numba.intrinsics_ir import Items
from linefill.toolchain.numba.structs import Struct, is_struct, item_dtype, item_of, storage_of


class StructPointer(types.Type):
    def __init__(self, struct: type[Struct]) -> None:
        self.struct = struct
        super().__init__(f"{struct.__module__}.{struct.__name__}")


class ArrayPointer(types.Type):
    def __init__(self, item: Any) -> None:
        self.item = item
        super().__init__(f"Array[{item}]")


register_model(StructPointer)(models.OpaqueModel)
register_model(ArrayPointer)(models.OpaqueModel)


@cache
def numba_type(kind: Any) -> Any:
    if is_struct(kind):
        return StructPointer(kind)
    if item := item_of(kind):
        return ArrayPointer(item)
    if parts := typing.get_origin(kind) is tuple and typing.get_args(kind):
        return types.Tuple([*map(numba_type, parts)])
    return {float: types.float64, bool: types.boolean, None: types.none}.get(kind, types.int64)


class Fields(AttributeTemplate):
    key = StructPointer

    def generic_resolve(self, pointer: StructPointer, name: str) -> Any:
        kind = pointer.struct.__annotations__.get(name)
        return None if kind is None else numba_type(kind)


@infer_global(operator.getitem)
class _GetItem(AbstractTemplate):
    def generic(self, arguments: Any, keywords: Any) -> Any:
        array = arguments[0]
        return numba_type(array.item)(array, types.int64) if isinstance(array, ArrayPointer) else None


@infer_global(operator.setitem)
class _SetItem(AbstractTemplate):
    def generic(self, arguments: Any, keywords: Any) -> Any:
        array = arguments[0]
        return (
            types.none(array, types.int64, numba_type(array.item))
            if isinstance(array, ArrayPointer)
            else None
        )


class _Place:
    """A number or pointer in memory. Places of different names never overlap, and LLVM is told so."""

    def __init__(self, context: Any, builder: Any, address: Any, kind: Any, name: str) -> None:
        self.context, self.builder = context, builder
        self.value_type = numba_type(kind)
        self.stored_type = self.value_type
        if not isinstance(self.value_type, StructPointer | ArrayPointer):
            self.stored_type = getattr(types, storage_of(kind).name)
        self.pointer = builder.bitcast(address, context.get_value_type(self.stored_type).as_pointer())
        metadata, zero = builder.module.add_metadata, ir.IntType(64)(0)
        alias_class = metadata([name, metadata(["linefill"]), zero])
        self.tag = metadata([alias_class, alias_class, zero])

    def load(self, is_constant: bool = False) -> Any:
        value = self.builder.load(self.pointer)
        value.set_metadata("tbaa", self.tag)
        if is_constant:  # so it need not be read again after a call
            value.set_metadata("invariant.load", self.builder.module.add_metadata([]))
        return self.context.cast(self.builder, value, self.stored_type, self.value_type)

    def store(self, value: Any) -> None:
        value = self.context.cast(self.builder, value, self.value_type, self.stored_type)
        self.builder.store(value, self.pointer).set_metadata("tbaa", self.tag)


def _field(context: Any, builder: Any, pointer: StructPointer, base: Any, name: str) -> _Place:
    struct = pointer.struct
    assert struct.dtype.fields is not None
    address = builder.gep(base, [ir.IntType(64)(struct.dtype.fields[name][1])], inbounds=True)
    return _Place(context, builder, address, struct.__annotations__[name], f"{struct.__name__}.{name}")


def _item_address(builder: Any, item: Any, base: Any, index: Any) -> Any:
    return Items(builder, base, item_dtype(item).itemsize).at(index)


@lower_getattr_generic(StructPointer)
def _get_field(context: Any, builder: Any, pointer: StructPointer, base: Any, name: str) -> Any:
    return _field(context, builder, pointer, base, name).load(is_constant=name not in context.assigned_fields)


@lower_setattr_generic(StructPointer)
def _set_field(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    _field(context, builder, signature.args[0], values[0], name).store(values[1])


@lower_builtin(operator.getitem, ArrayPointer, types.int64)
def _get_item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    item = signature.args[0].item
    address = _item_address(builder, item, *values)
    return address if is_struct(item) else _Place(context, builder, address, item, str(item)).load()


@lower_builtin(operator.setitem, ArrayPointer, types.int64, types.Any)
def _set_item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    item = signature.args[0].item
    _Place(context, builder, _item_address(builder, item, *values[:2]), item, str(item)).store(values[2])
    return context.get_dummy_value()
