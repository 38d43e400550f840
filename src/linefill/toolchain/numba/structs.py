"""State that Python builds and compiled code reaches through one pointer.

Named tuples of arrays would be passed field by field, hundreds of words a call, which makes Numba slow
to compile and to run. Every integer reads as int64, so that mixed signs never turn into floats.
"""

import mmap
import sys
import typing
from contextlib import suppress
from typing import Annotated, Any, ClassVar, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

U8 = Annotated[int, "u1"]
U16 = Annotated[int, "u2"]
I32 = Annotated[int, "i4"]
U32 = Annotated[int, "u4"]
HOST_LINE_BYTES = 64  # a cache line of the computer that runs the simulation
HOST_LINE_WORDS = HOST_LINE_BYTES // 8
HOST_CACHE_BYTES = 1 << 20  # state that is larger than this is worth prefetching
MAP_NORESERVE = 0x4000  # Python has the name only from 3.13
HUGE_PAGE_BYTES = 2 << 20
DENSE_BYTES = range(256 << 10, 256 << 20)  # worth huge pages; anything larger is mostly never touched
Item = TypeVar("Item")


class Array(Generic[Item]):
    """A field that holds a NumPy array of numbers or of Structs. Compiled code checks no index."""

    if typing.TYPE_CHECKING:

        def __getitem__(self, index: int) -> Item: ...
        def __setitem__(self, index: int, value: Item) -> None: ...


class Struct:
    """A subclass lists its fields as annotations: numbers, other Structs and Arrays. They start at zero."""

    dtype: ClassVar[np.dtype[np.void]]

    def __init_subclass__(cls, fills_host_line: bool = False) -> None:
        """`fills_host_line` is for the items of an array in which two threads work side by side."""
        kinds = cls.__annotations__
        layout: Any = {"names": [*kinds], "formats": [*map(storage_of, kinds.values())]}
        cls.dtype = np.dtype(layout | ({"itemsize": HOST_LINE_BYTES} if fills_host_line else {}), align=True)

    def __init__(self, **fields: Any) -> None:
        # A host's cache line that two threads' records shared would pass back and forth between them.
        padded = np.zeros(self.dtype.itemsize + 2 * HOST_LINE_BYTES, np.uint8)
        record = padded[HOST_LINE_BYTES:-HOST_LINE_BYTES].view(self.dtype)
        vars(self).update(_record=record, _address=record.ctypes.data)
        for name, value in fields.items():
            setattr(self, name, value)

    def __index__(self) -> int:
        """Its address, which is how it passes to compiled code."""
        return int(vars(self)["_address"])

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
    dtype = item_dtype(kind)
    size_bytes = max(count, 1) * dtype.itemsize
    is_dense = size_bytes in DENSE_BYTES or (in_order and size_bytes > DENSE_BYTES.start)
    if not is_dense or not hasattr(mmap, "MADV_HUGEPAGE"):
        return np.frombuffer(_pages(size_bytes), dtype, count)
    # The engine's accesses are scattered, and with small pages most would miss the host's TLB.
    memory = _pages((size_bytes // HUGE_PAGE_BYTES + 2) * HUGE_PAGE_BYTES)
    with suppress(OSError):
        memory.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(memory, dtype, count, -np.frombuffer(memory, np.uint8).ctypes.data % HUGE_PAGE_BYTES)


def _pages(size_bytes: int) -> mmap.mmap:
    """Linux would refuse to reserve more than the machine has, though little of it is ever touched."""
    if sys.platform == "linux":
        return mmap.mmap(-1, size_bytes, mmap.MAP_PRIVATE | MAP_NORESERVE)
    return mmap.mmap(-1, size_bytes, access=mmap.ACCESS_COPY)


def view(array: Array[Any]) -> NDArray[Any]:
    """An Array field as what it is on Python's side."""
    return typing.cast("NDArray[Any]", array)


def as_table(array: Array[Any]) -> NDArray[np.float64]:
    """A copy of an Array of Structs, with a column for each field."""
    records = view(array)
    return np.column_stack([records[name].astype(float) for name in records.dtype.names or ()])


def is_struct(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, Struct)


def item_of(kind: Any) -> Any:
    """What an Array holds, or None for any other kind of field."""
    return typing.get_args(kind)[0] if typing.get_origin(kind) is Array else None


def storage_of(kind: Any) -> np.dtype[Any]:
    if typing.get_origin(kind) is Annotated:
        return np.dtype(kind.__metadata__[0])
    return np.dtype({int: "i8", float: "f8", bool: "u1"}.get(kind, "u8"))


def item_dtype(kind: Any) -> np.dtype[Any]:
    return kind.dtype if is_struct(kind) else storage_of(kind)
