"""State that Python builds and compiled code reaches through one pointer.

Named tuples of arrays would be passed field by field, hundreds of words a call, which makes Numba slow
to compile and to run. Every integer reads as int64, so that mixed signs never turn into floats.
"""

import mmap
import operator
import typing
from contextlib import suppress
from functools import cache
from typing import Annotated, Any, ClassVar, Generic, TypeVar

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr, infer_global
from numba.extending import (
    NativeValue,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    unbox,
)
from numpy.typing import NDArray

U8 = Annotated[int, "u1"]
U16 = Annotated[int, "u2"]
I32 = Annotated[int, "i4"]
U32 = Annotated[int, "u4"]
HOST_LINE_BYTES = 64
HUGE_PAGE_BYTES = 2 << 20
DENSE_BYTES = range(256 << 10, 256 << 20)  # worth huge pages; anything larger is mostly never touched
Item = TypeVar("Item")


class Array(Generic[Item]):
    """A field that holds a NumPy array, of numbers or of a Struct's `dtype`. Indices are not checked."""

    if typing.TYPE_CHECKING:

        def __getitem__(self, index: int) -> Item: ...
        def __setitem__(self, index: int, value: Item) -> None: ...


class Struct:
    """A subclass lists its fields as annotations: numbers, other Structs and Arrays. They start at zero."""

    dtype: ClassVar[np.dtype[np.void]]
    _numba_type_: ClassVar["StructPointer"]

    def __init_subclass__(cls) -> None:
        cls.dtype = np.dtype(
            [(name, _storage(kind)) for name, kind in cls.__annotations__.items()], align=True
        )
        cls._numba_type_ = StructPointer(cls)

    def __init__(self, **fields: Any) -> None:
        # A host's cache line that two threads' records shared would pass back and forth between them.
        padded = np.zeros(self.dtype.itemsize + 2 * HOST_LINE_BYTES, np.uint8)
        record = padded[HOST_LINE_BYTES:-HOST_LINE_BYTES].view(self.dtype)
        vars(self).update(_record=record, _address=record.ctypes.data)
        for name, value in fields.items():
            setattr(self, name, value)

    if not typing.TYPE_CHECKING:  # or any misspelt field would pass the type check

        def __getattr__(self, name: str) -> Any:
            if name not in self.dtype.names:
                raise AttributeError(name)
            return self._record[name][0].item()

        def __setattr__(self, name: str, value: Any) -> None:
            if isinstance(value, list):  # of Structs, for an Array
                vars(self)[f"_{name}"] = value
                value = np.concatenate([item._record for item in value])
            if isinstance(value, Struct | np.ndarray):
                vars(self)[name] = value  # keeps it alive
                value = value._address if isinstance(value, Struct) else value.ctypes.data
            self._record[name] = value


def zeros(kind: Any, count: int, in_order: bool = False) -> NDArray[Any]:
    """Storage for an Array, aligned to a page. Only the pages that are touched take memory.

    `in_order` says that it is used from its start on, however little of it.
    """
    dtype = kind.dtype if _is_struct(kind) else _storage(kind)
    size_bytes = max(count, 1) * dtype.itemsize
    is_dense = size_bytes in DENSE_BYTES or (in_order and size_bytes > DENSE_BYTES.start)
    if not is_dense or not hasattr(mmap, "MADV_HUGEPAGE"):
        return np.frombuffer(mmap.mmap(-1, size_bytes, access=mmap.ACCESS_COPY), dtype, count)
    # The engine's accesses are scattered, and with small pages most would miss the host's TLB.
    memory = mmap.mmap(-1, (size_bytes // HUGE_PAGE_BYTES + 2) * HUGE_PAGE_BYTES, access=mmap.ACCESS_COPY)
    with suppress(OSError):
        memory.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(memory, dtype, count, -np.frombuffer(memory, np.uint8).ctypes.data % HUGE_PAGE_BYTES)


def view(array: Array[Any]) -> NDArray[Any]:
    """An Array field as what it is on Python's side."""
    return typing.cast("NDArray[Any]", array)


def _is_struct(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, Struct)


def _storage(kind: Any) -> np.dtype[Any]:
    if typing.get_origin(kind) is Annotated:
        return np.dtype(kind.__metadata__[0])
    return np.dtype({int: "i8", float: "f8", bool: "u1"}.get(kind, "u8"))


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
    if _is_struct(kind):
        return kind._numba_type_
    if typing.get_origin(kind) is Array:
        return ArrayPointer(typing.get_args(kind)[0])
    return {float: types.float64, bool: types.boolean}.get(kind, types.int64)


@unbox(StructPointer)
def _unbox(pointer: StructPointer, instance: Any, unboxer: Any) -> Any:
    address = unboxer.pyapi.object_getattr_string(instance, "_address")
    value = unboxer.pyapi.long_as_voidptr(address)
    unboxer.pyapi.decref(address)
    return NativeValue(value)


@infer_getattr
class _Fields(AttributeTemplate):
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
            self.stored_type = getattr(types, _storage(kind).name)
        self.pointer = builder.bitcast(address, context.get_value_type(self.stored_type).as_pointer())
        metadata, zero = builder.module.add_metadata, ir.IntType(64)(0)
        alias_class = metadata([name, metadata(["linefill"]), zero])
        self.tag = metadata([alias_class, alias_class, zero])

    def load(self) -> Any:
        value = self.builder.load(self.pointer)
        value.set_metadata("tbaa", self.tag)
        return self.context.cast(self.builder, value, self.stored_type, self.value_type)

    def store(self, value: Any) -> None:
        value = self.context.cast(self.builder, value, self.value_type, self.stored_type)
        self.builder.store(value, self.pointer).set_metadata("tbaa", self.tag)


def _field(context: Any, builder: Any, pointer: StructPointer, base: Any, name: str) -> _Place:
    struct = pointer.struct
    assert struct.dtype.fields is not None
    address = builder.gep(base, [ir.IntType(64)(struct.dtype.fields[name][1])], inbounds=True)
    return _Place(context, builder, address, struct.__annotations__[name], f"{struct.__name__}.{name}")


def item_address(builder: Any, item: Any, base: Any, index: Any) -> Any:
    size = (item.dtype if _is_struct(item) else _storage(item)).itemsize
    return builder.gep(base, [builder.mul(index, index.type(size), flags=["nsw"])], inbounds=True)


@lower_getattr_generic(StructPointer)
def _get_field(context: Any, builder: Any, pointer: StructPointer, base: Any, name: str) -> Any:
    return _field(context, builder, pointer, base, name).load()


@lower_setattr_generic(StructPointer)
def _set_field(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    _field(context, builder, signature.args[0], values[0], name).store(values[1])


@lower_builtin(operator.getitem, ArrayPointer, types.int64)
def _get_item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    item = signature.args[0].item
    address = item_address(builder, item, *values)
    return address if _is_struct(item) else _Place(context, builder, address, item, str(item)).load()


@lower_builtin(operator.setitem, ArrayPointer, types.int64, types.Any)
def _set_item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    item = signature.args[0].item
    _Place(context, builder, item_address(builder, item, *values[:2]), item, str(item)).store(values[2])
    return context.get_dummy_value()
