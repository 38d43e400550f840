"""All that decides the engine's machine code, for the key under which it is stored.

It follows the entry points to the functions, constants and Structs that they use. So a change to a comment,
or to Python that only builds the engine's state, compiles nothing again.
"""

from collections.abc import Iterable, Iterator
from types import CodeType, ModuleType
from typing import Any

from linefill.toolchain.numba.marks import Marked
from linefill.toolchain.numba.structs import is_struct, item_of


def fingerprint(entry_points: Iterable[Marked]) -> list[object]:
    numbers: dict[object, int] = {}  # of the functions and Structs met so far
    parts: list[object] = []

    def describe(value: Any) -> object:
        if not (isinstance(value, Marked) or is_struct(value)):
            return [describe(item)] if (item := item_of(value)) else repr(value)
        if value not in numbers:
            numbers[value] = len(numbers)
            own, used = _of_function(value) if isinstance(value, Marked) else _of_struct(value)
            parts.append((own, [describe(each) for each in used]))
        return numbers[value]

    for entry in entry_points:
        describe(entry)
    return parts


def _of_struct(struct: Any) -> tuple[object, Iterable[Any]]:
    return (struct.__name__, struct.dtype.names, struct.dtype.itemsize), struct.__annotations__.values()


def _of_function(marked: Marked) -> tuple[object, Iterable[Any]]:
    function = marked.function
    if marked.is_intrinsic:  # its IR is among the store's own sources
        return function.__name__, ()
    codes = list(_with_inner_code(function.__code__))
    constants = [c for code in codes for c in code.co_consts if not isinstance(c, CodeType | str)]
    bytecode = [(code.co_code, code.co_names) for code in codes]
    own = function.__name__, marked.is_inlined, bytecode, constants
    named = [function.__globals__.get(name) for code in codes for name in code.co_names]
    if any(isinstance(value, ModuleType) for value in named):
        raise TypeError(f"{function.__name__} reads from a module: import each name that it uses")
    used = [value for value in named if isinstance(value, Marked | int | float | tuple)]
    return own, (*marked.parameter_kinds, marked.result_kind, *used)


def _with_inner_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_inner_code(constant)
