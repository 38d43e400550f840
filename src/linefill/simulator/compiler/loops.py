"""Loops that a GPU's back end unrolls beyond what LLVM did, so as to have more loads on their way.

The copies are not made. A warp just waits once in so many rounds, and pays for the branch as rarely.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from linefill.executor import Segment
from linefill.model.ir import Block, Instruction, Operand
from linefill.simulator.compiler.costs import Costs
from linefill.simulator.compiler.dataflow import names
from linefill.simulator.compiler.predication import Part
from linefill.simulator.compiler.requests import Requests


def copies_of(stretch: Sequence[Part], segments: Sequence[Segment], costs: Costs, requests: Requests) -> int:
    """How many rounds of the stretch run as one. It is 1 unless the stretch is a counted loop of its own."""
    compiler, head, last = requests.device.compiler, stretch[0].segment, segments[stretch[-1].segment]
    branch = last.instructions[-1]
    if head not in last.successors or "unroll.disable" in branch.flags:
        return 1
    instructions = [instruction for part in stretch for instruction in part.instructions]
    step = _counter_step(branch, last.block, costs)
    if step is None or _rounds_depend_on_memory(instructions, requests):
        return 1
    size = sum(costs.of(instruction).issued + bool(instruction.access) for instruction in instructions)
    copies = compiler.unroll_count ** (
        2 if step.value in (1, -1) else 1
    )  # a step of 1: LLVM has left it whole
    while copies > 1 and copies * size > compiler.unrolled_instructions:
        copies //= 2
    return copies


def _counter_step(branch: Instruction, block: Block, costs: Costs) -> Operand | None:
    """None unless the rounds can be counted beforehand, which a counter that may wrap prevents."""
    dataflow = costs.dataflow

    def changing(values: Iterable[str]) -> list[Instruction]:
        return [dataflow.definitions[name] for name in values if not dataflow.invariant(name, block)]

    comparison = dataflow.source(branch.operands[0]) if branch.operands else None
    if not comparison or comparison.opcode != "icmp":
        return None
    counters = changing(
        name for operand in comparison.operands for name, _ in costs.addresses.of(operand).terms
    )
    if len(counters) != 1 or counters[0].opcode != "phi":
        return None
    updates = changing(names(counters[0]))
    if len(updates) != 1 or updates[0].opcode != "add" or changing(names(updates[0])) != counters:
        return None
    step = next(operand for operand in updates[0].operands if operand.name != counters[0].name)
    return step if step.name is None or updates[0].flags & {"nsw", "nuw"} else None


def _rounds_depend_on_memory(instructions: Sequence[Instruction], requests: Requests) -> bool:
    """Whether a round's loads must follow a store of the round before, or need what that one loaded."""
    accesses = [instruction.access for instruction in instructions if instruction.access]
    # In another round a store lies elsewhere, so no offset tells it apart from a load.
    stores = [replace(a, pointer=replace(a.pointer, name="%elsewhere")) for a in accesses if a.kind != "load"]
    loads = [access for access in accesses if access.kind == "load"]
    # NVIDIA's back end moves no further loads ahead of a global store, even with restrict.
    if any(
        s.space == a.space == "global" or requests.must_stay_in_order(s, a) for s in stores for a in loads
    ):
        return True
    loaded: set[str | None] = set()
    for instruction in instructions:
        if instruction.access or not loaded.isdisjoint(names(instruction)):
            loaded.add(instruction.name)
    carried = {i.name for i in instructions if i.opcode == "phi" and not loaded.isdisjoint(names(i))} - loaded
    for instruction in instructions:
        if instruction.access and (instruction.access.volatile or instruction.access.pointer.name in carried):
            return True
        if not carried.isdisjoint(names(instruction)):
            carried.add(instruction.name)
    return False
