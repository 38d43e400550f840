"""Which values are the same in all lanes, and where lanes may be waiting while others run.

A uniform value is computed once for the warp and kept in one place. That is safe only if no lane that waits
elsewhere still needs its old value, so the two questions are answered together.
"""

from collections import defaultdict

from linefill.executor.codegen.liveness import Liveness, members
from linefill.executor.codegen.slicing import TOUCH
from linefill.executor.segments import Segment
from linefill.frontend import primitives
from linefill.model.ir import Access, Instruction

RUNTIME_PREFIX = "linefill_"  # a call to the C runtime, which is made for each lane

_FOR_EACH_LANE = frozenset((*primitives.LANE_QUERIES, primitives.LANE_READ, "printf"))


def _data_access(instruction: Instruction) -> Access | None:
    return None if instruction.opcode == TOUCH else instruction.access


def acts_for_each_lane(instruction: Instruction) -> bool:
    """Whether it must run once for each lane even if its operands are uniform."""
    if access := _data_access(instruction):
        return (
            access.kind != "load"
            or access.volatile
            or access.space in ("private", "image")
            or not access.roots
        )
    callee = instruction.callee or ""
    return callee in _FOR_EACH_LANE or callee.startswith(RUNTIME_PREFIX)


class Uniformity:
    def __init__(self, liveness: Liveness, warp_width: int, private_roots: frozenset[str]) -> None:
        self._liveness = liveness
        self._segments = liveness.segments
        self._private_roots = private_roots
        self.waiting = [0] * len(self._segments)  # for each segment, those at which other lanes may wait
        self.divergent = [False] * len(self._segments)
        self.varying: set[str | None] = set()
        if warp_width == 1:
            self.varying.update(liveness.numbers)
            return
        self._users: defaultdict[str | None, list[str | None]] = defaultdict(list)
        for instruction in liveness.values:
            for operand in instruction.operands:
                self._users[operand.name].append(instruction.name)
        found = [name for segment in self._segments for name in self._always_varying(segment)]
        while found:
            self._spread(found)
            self._find_waiting()
            found = [name for name in self._needed_by_waiting_lanes() if name not in self.varying]

    def _always_varying(self, segment: Segment) -> list[str | None]:
        """Uniform instructions run before the lanes' own, so a load must not pass a store that way."""
        names, has_written = [], False
        for instruction in segment.instructions:
            access = _data_access(instruction)
            is_unsafe = access is not None and (
                has_written or not self._private_roots.isdisjoint(access.roots)
            )
            if instruction.name and (is_unsafe or acts_for_each_lane(instruction)):
                names.append(instruction.name)
            has_written |= access is not None and access.kind != "load"
        return list(names)

    def _spread(self, pending: list[str | None]) -> None:
        while pending:
            name = pending.pop()
            if name not in self.varying:
                self.varying.add(name)
                pending += self._users[name]
        for index, segment in enumerate(self._segments):
            forks = len(segment.successors) > 1
            self.divergent[index] = forks and segment.instructions[-1].operands[0].name in self.varying

    def _find_waiting(self) -> None:
        """Of the segments that may have lanes, the earliest runs while the rest wait."""
        changed = True
        while changed:
            changed = False
            for index, segment in enumerate(self._segments):
                targets = [1 << target for target in segment.successors]
                for taken in (0, sum(targets)) if self.divergent[index] else (0, *targets):
                    if occupied := self.waiting[index] | taken:
                        earliest, rest = next(members(occupied)), occupied & occupied - 1
                        changed |= earliest <= index and bool(rest & ~self.waiting[earliest])
                        self.waiting[earliest] |= rest

    def _needed_by_waiting_lanes(self) -> list[str | None]:
        liveness, clobbered = self._liveness, 0
        known = {0: 0}
        for index, segment in reversed(list(enumerate(self._segments))):
            needed, rest = 0, self.waiting[index]
            while rest not in known:
                needed, rest = needed | liveness.at_start[next(members(rest))], rest & rest - 1
            needed = known[self.waiting[index]] = needed | known[rest]
            clobbered |= liveness.defined[index] & needed
            for target in segment.successors:
                clobbered |= liveness.phis[target] & needed
                if self.divergent[index]:
                    clobbered |= liveness.kept_elsewhere(index, target)
        return [liveness.values[number].name for number in members(clobbered)]
