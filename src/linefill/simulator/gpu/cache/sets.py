"""Looks a line up in its set."""

from linefill.simulator.gpu.cache.indexing import set_of
from linefill.simulator.gpu.cache.lines import NOWHERE, Cache
from linefill.toolchain.numba.intrinsics import VECTOR_ITEMS, equal_items, lowest_bit, prefetch_hint
from linefill.toolchain.numba.marks import inlined


@inlined
def first_place(cache: Cache, copy: int, line: int) -> int:
    """Where the line's set starts."""
    return (copy * cache.sets + set_of(cache, line)) * cache.associativity


@inlined
def prefetch_set(cache: Cache, copy: int, line: int) -> None:
    first = first_place(cache, copy, line)
    prefetch_hint(cache.tags, first)
    prefetch_hint(cache.stamps, first)
    prefetch_hint(cache.ways, first)


@inlined
def find(cache: Cache, first: int, line: int) -> int:
    """The place of the line in the set that starts at `first`, or NOWHERE."""
    place, end = first, first + cache.associativity
    while place < end:
        equal = equal_items(cache.tags, place, line)
        if equal:
            place += lowest_bit(equal)
            return place if place < end else NOWHERE
        place += VECTOR_ITEMS
    return NOWHERE


@inlined
def place_of(cache: Cache, copy: int, line: int) -> int:
    return find(cache, first_place(cache, copy, line), line)
