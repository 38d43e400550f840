"""Keeps LLVM from unrolling the loops that GPU compilers leave alone: some of those with another inside."""

import re
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from linefill.frontend.linking import ENTRY
from linefill.frontend.llvm_text.module import Module

_NAME = r"%[-\w.$]+"
_LABEL = re.compile(r"^([-\w.$]+):", re.MULTILINE)
_LATCH = re.compile(r"^  br (.*), !llvm\.loop (!\d+)", re.MULTILINE)
_TARGET = re.compile(r"label %([-\w.$]+)")
_DEFINITION = re.compile(rf"^  ({_NAME}) = (.*)", re.MULTILINE)
_COUNTER = re.compile(rf"({_NAME}) = phi i\d+ \[ (-?\d+),.*= icmp \w+ i\d+ \1, (-?\d+)", re.DOTALL)
_PRIVATE_ELEMENT = re.compile(r"getelementptr [^%]*, ptr %")
_NO_RUN_TIME_UNROLLING = '!{!"llvm.loop.unroll.runtime.disable"}'
_NO_UNROLLING = '!{!"llvm.loop.unroll.disable"}'


class _Loop(NamedTuple):
    start: int  # in the function's text
    end: int
    header: str
    metadata: str

    def holds(self, other: "_Loop") -> bool:
        return self.start < other.end < self.end


def with_outer_loops_kept(module: Module, most_rounds: int) -> Module:
    """`most_rounds` is the device's `triangular_rounds`."""
    body = module.routines[ENTRY].body or ""
    loops, metadata = _loops(body), dict(module.metadata)
    for before, loop in pairwise(loops):
        if not loop.holds(before):
            continue
        hints = metadata[loop.metadata]
        has_pragma = any("loop.unroll" in metadata.get(hint, "") for hint in re.findall(r"!\d+", hints))
        stays = most_rounds and not has_pragma and _triangular_rounds(loop, loops, body) > most_rounds
        hint = _NO_UNROLLING if stays else _NO_RUN_TIME_UNROLLING
        metadata[loop.metadata] = f"{hints.removesuffix('}')}, {hint}}}"
    return replace(module, metadata=metadata)


def _loops(body: str) -> list[_Loop]:
    """Blocks stand in the source's order, so a loop holds whatever lies between its header and its latch."""
    labels = {match[1]: match.start() for match in _LABEL.finditer(body)}
    loops = []
    for latch in _LATCH.finditer(body):
        start = min(labels.get(target, latch.start()) for target in _TARGET.findall(latch[1]))
        loops.append(_Loop(start, latch.start(), body[start : body.find("\n  br ", start)], latch[2]))
    return loops


def _triangular_rounds(outer: _Loop, loops: list[_Loop], body: str) -> int:
    """The rounds of a nest if each inner loop that follows the outer counter ran as long as the outer one.

    NVIDIA's compiler unrolls those first, to their greatest length, and may then find the outer loop too big.
    It is 0 unless that would leave a private array in memory.
    """
    counter = _COUNTER.search(outer.header)
    if not counter or not re.search(
        rf"= add [\w ]+ {re.escape(counter[1])}, -?1\b", body[outer.start : outer.end]
    ):
        return 0
    derived, indexes_array = {counter[1]}, False
    for name, text in _DEFINITION.findall(body, outer.start, outer.end):
        if not text.startswith("load") and not derived.isdisjoint(re.findall(_NAME, text)):
            derived.add(name)
            indexes_array |= bool(_PRIVATE_ELEMENT.match(text))
    following = [
        loop for loop in loops if outer.holds(loop) and not derived.isdisjoint(re.findall(_NAME, loop.header))
    ]
    if not following or not indexes_array:
        return 0
    depth = max(sum(other.holds(loop) for other in following) for loop in following) + 2
    return int(abs(int(counter[3]) - int(counter[2])) ** depth)
