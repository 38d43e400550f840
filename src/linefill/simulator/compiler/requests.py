"""Memory instructions to the device's requests: neighbours merged, wide or unaligned ones split."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from linefill.model.device import Device
from linefill.model.ir import Access, Instruction
from linefill.simulator.compiler.addresses import Addresses, Terms


@dataclass(frozen=True)
class Transfer:
    """One or more instructions that move one run of bytes."""

    rows: tuple[int, ...]  # their places among the segment's accesses, lowest address first
    size_bytes: int
    piece_bytes: int  # of each request

    def pieces(self) -> Iterator[tuple[int, int]]:
        """Each request's offset and size."""
        for offset in range(0, self.size_bytes, self.piece_bytes):
            yield offset, min(self.piece_bytes, self.size_bytes - offset)


def access_of(instruction: Instruction) -> Access:
    assert instruction.access is not None
    return instruction.access


class Requests:
    def __init__(self, addresses: Addresses, device: Device, restricted: frozenset[str]) -> None:
        self.addresses = addresses
        self.device = device
        self.restricted = restricted  # the arguments declared restrict

    def must_stay_in_order(self, first: Access, second: Access) -> bool:
        if (first.volatile and second.volatile) or "atomic" in (first.kind, second.kind):
            return first.space == second.space
        if first.kind == second.kind == "load" or first.space != second.space:
            return False
        here, there = self.addresses.of(first.pointer), self.addresses.of(second.pointer)
        if here.terms == there.terms:
            return -first.size_bytes < here.constant - there.constant < second.size_bytes
        roots = {*first.roots, *second.roots}
        separate = first.space != "global" or bool(roots & self.restricted)
        return not (separate and len(roots) == len(first.roots) + len(second.roots))

    def transfers(self, instructions: Sequence[Instruction]) -> list[Transfer]:
        accesses = [access_of(instruction) for instruction in instructions]
        neighbours: dict[tuple[Terms, str] | int, list[int]] = defaultdict(list)
        for row, access in enumerate(accesses):
            merges = access.space in self.device.compiler.merged_spaces and access.kind != "atomic"
            terms = self.addresses.of(access.pointer).terms
            neighbours[(terms, access.kind) if merges and not access.volatile else row].append(row)
        transfers = []
        for rows in neighbours.values():
            rows.sort(key=lambda row: self.addresses.of(accesses[row].pointer).constant)
            while rows:
                transfers.append(self._widest_transfer(accesses, rows))
                del rows[: len(transfers[-1].rows)]
        return transfers

    def _widest_transfer(self, accesses: list[Access], rows: list[int]) -> Transfer:
        first = accesses[rows[0]]
        start, widest = self.addresses.of(first.pointer), self.device.l1.max_access_bytes
        if self.device.compiler.aligned_accesses and first.space != "image":
            known = first.alignment if first.space == "global" else self.addresses.alignment(start)
            widest = min(widest, max(known, first.alignment))
        best, size = Transfer((rows[0],), first.size_bytes, widest), first.size_bytes
        for count, row in enumerate(rows[1:], start=2):
            follows = self.addresses.of(accesses[row].pointer).constant == start.constant + size
            size += accesses[row].size_bytes
            if not follows or size > widest or self._separated(accesses, rows[:count]):
                break
            if size & (size - 1) == 0 or not self.device.compiler.aligned_accesses or first.kind == "load":
                best = Transfer(tuple(rows[:count]), size, widest)
        return best

    def _separated(self, accesses: list[Access], rows: list[int]) -> bool:
        between = (accesses[row] for row in range(min(rows), max(rows)) if row not in rows)
        return any(self.must_stay_in_order(other, accesses[row]) for other in between for row in rows)
