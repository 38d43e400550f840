"""The device's memory: one file in RAM, which linefill and every process of the program map whole."""

import mmap
import os
from bisect import bisect
from dataclasses import dataclass

import numpy as np

from linefill.launch.arguments.buffers import MAX_BUFFER_BYTES
from linefill.model.alignment import round_up
from linefill.model.launch import Bytes

HEAP_BYTES = 4 * MAX_BUFFER_BYTES  # only the pages that are touched take memory

_LARGEST_WIPED_BYTES = 1 << 20  # a larger block's pages go back to the system


@dataclass(eq=False)
class Block:
    """One allocation. A later one in the same place is another."""

    start: int
    size_bytes: int
    version: int = 0  # grows with every command that may write to it
    is_shown: bool = False  # the program has had its address, and could write there with no call


class Heap:
    """New blocks hold zeros, so that a run repeats exactly."""

    def __init__(self) -> None:
        self.file = os.memfd_create("linefill-device")
        os.ftruncate(self.file, HEAP_BYTES)
        self._map = mmap.mmap(self.file, HEAP_BYTES)
        self._map.madvise(mmap.MADV_DONTDUMP)
        self.bytes: Bytes = np.frombuffer(self._map, np.uint8)
        self._gaps = [(0, HEAP_BYTES)]  # each one's start and end, in order

    def allocate(self, size_bytes: int) -> Block | None:
        taken = round_up(size_bytes, mmap.PAGESIZE)
        for number, (start, end) in enumerate(self._gaps):
            if end - start >= taken:
                self._gaps[number : number + 1] = [(start + taken, end)] if start + taken < end else []
                return Block(start, size_bytes)
        return None

    def free(self, block: Block) -> None:
        start, end = block.start, block.start + round_up(block.size_bytes, mmap.PAGESIZE)
        if end - start > _LARGEST_WIPED_BYTES:
            self._map.madvise(mmap.MADV_REMOVE, start, end - start)
        else:
            self.bytes[start:end] = 0
        first = last = bisect(self._gaps, (start, end))
        if first and self._gaps[first - 1][1] == start:
            first -= 1
            start = self._gaps[first][0]
        if last < len(self._gaps) and self._gaps[last][0] == end:
            end = self._gaps[last][1]
            last += 1
        self._gaps[first:last] = [(start, end)]

    def close(self) -> None:
        """Gives the memory back, though views of it remain."""
        self._map.madvise(mmap.MADV_REMOVE)
        os.close(self.file)
