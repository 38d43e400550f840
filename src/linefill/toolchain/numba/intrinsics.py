"""The few operations that Numba lacks: bit counts, vector searches, calls by address and atomics.

These bodies say what each one does, and run when the engine is interpreted. Compiled code has the IR of
intrinsics_ir.py in their place.
"""

import ctypes
from typing import Any

from linefill.toolchain.numba.marks import intrinsic
from linefill.toolchain.numba.structs import Array

VECTOR_SHIFT = 3
VECTOR_ITEMS = 1 << VECTOR_SHIFT  # the vector operations take this many, so arrays need room past their end

_WORD_MASK, _HALF_WORD_MASK = (1 << 64) - 1, (1 << 32) - 1


@intrinsic
def count_bits(bits: int) -> int:
    return (bits & _WORD_MASK).bit_count()


@intrinsic
def lowest_bit(bits: int) -> int:
    """The position of the lowest set bit, or 64 if none is set."""
    return (~bits & (bits - 1) & _WORD_MASK).bit_count()


@intrinsic
def highest_bit(bits: int) -> int:
    """The position of the highest set bit, or -1 if none is set."""
    return (bits & _WORD_MASK).bit_length() - 1


@intrinsic
def seldom(truth: int) -> int:
    """The same truth. The code for when it holds is kept out of the way."""
    return truth


@intrinsic
def call_address(address: int, a: int, b: int, c: int, d: int, e: int) -> int:
    """Calls a C function of up to five integers and pointers. It ignores those that it does not take."""
    return int(ctypes.CFUNCTYPE(*[ctypes.c_int64] * 6)(address)(a, b, c, d, e))


@intrinsic
def prefetch(array: Array[Any], index: int) -> None:
    """Reads an item only to bring it into the host's caches. Unlike a hint, that is never dropped."""
    _ = array[index]


@intrinsic
def prefetch_hint(array: Array[Any], index: int) -> None:
    """Asks for an item without waiting for it. The index may be out of bounds."""


@intrinsic
def acquire(array: Array[int]) -> int:
    """Reads the first item, and then sees all that another thread wrote before it released the item."""
    return array[0]


@intrinsic
def release(array: Array[int], value: int) -> None:
    array[0] = value


@intrinsic
def exchange(array: Array[int], value: int) -> int:
    """Replaces the first item, and returns the old one. It is atomic only when compiled."""
    old, array[0] = array[0], value
    return old


@intrinsic
def equal_items(array: Array[int], index: int, value: int) -> int:
    """Of the vector at `index`, one bit for each item that has the value."""
    return sum((array[index + item] == value) << item for item in range(VECTOR_ITEMS))


@intrinsic
def furthest_below(array: Array[int], index: int, count: int, top: int) -> int:
    """Of the first `count` in a vector of 32-bit items: the most that one is below `top`, modulo 2^32.

    That comes shifted by VECTOR_SHIFT, above the number of the first such item.
    """
    gaps = [(top - array[index + item]) & _HALF_WORD_MASK for item in range(VECTOR_ITEMS)][:count]
    return max(gaps) << VECTOR_SHIFT | gaps.index(max(gaps))


@intrinsic
def items_off_by(first: Array[int], at: int, second: Array[int], second_at: int, gap: int) -> int:
    """Of two vectors, one bit for each pair of items in which the first is `gap` above the second."""
    return sum((first[at + item] - second[second_at + item] == gap) << item for item in range(VECTOR_ITEMS))


@intrinsic
def rows_off_by(first: Array[int], at: int, second: Array[int], second_at: int, gap: int) -> int:
    """1 if that holds for every pair in four vectors, and else 0."""
    return int({first[at + item] - second[second_at + item] for item in range(4 * VECTOR_ITEMS)} == {gap})


@intrinsic
def copy_items(target: Array[int], at: int, source: Array[int], source_at: int) -> None:
    """Copies one vector."""
    for item in range(VECTOR_ITEMS):
        target[at + item] = source[source_at + item]
