"""Heaps of distinct integers, four children to an item, many in one array. Unused places hold NEVER."""

from linefill.toolchain.numba.marks import inlined
from linefill.toolchain.numba.structs import Array

NEVER = (1 << 63) - 1
SPARE_PLACES = 4  # after a full heap, for the missing children of its last parent


@inlined
def push(heaps: Array[int], start: int, count: int, key: int) -> None:
    at = count
    while at and heaps[start + ((at - 1) >> 2)] > key:
        heaps[start + at] = heaps[start + ((at - 1) >> 2)]
        at = (at - 1) >> 2
    heaps[start + at] = key


@inlined
def pop(heaps: Array[int], start: int, count: int) -> int:
    """The gap goes all the way down, and the last item rises from there: it mostly belongs low."""
    first, key, at = heaps[start], heaps[start + count - 1], 0
    heaps[start + count - 1] = NEVER
    while 4 * at + 2 < count:
        child = start + 4 * at + 1
        a, b, c, d = heaps[child], heaps[child + 1], heaps[child + 2], heaps[child + 3]
        least = min(min(a, b), min(c, d))
        heaps[start + at], at = least, 4 * at + 1 + (b == least) + 2 * (c == least) + 3 * (d == least)
    if count > 1:
        push(heaps, start, at, key)
    return first
