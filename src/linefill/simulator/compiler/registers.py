"""An estimate of a work-item's registers, from the most values that are live at once."""

from linefill.model.device import Device
from linefill.model.ir import Instruction
from linefill.simulator.compiler.costs import MOVES, Costs
from linefill.simulator.compiler.dataflow import names

# For addresses on their way and the like. Fitted to the counts that NVIDIA's compiler reports.
SPARE_BYTES = 32


def estimate_registers(costs: Costs, device: Device) -> int:
    blocks = costs.dataflow.function.blocks
    sizes = {
        name: _size_bytes(instruction, costs) for name, instruction in costs.dataflow.definitions.items()
    }
    handed_on: dict[str, set[str]] = {block.name: set() for block in blocks}  # to the phis of successors
    for _, instruction in costs.dataflow.instructions():
        if instruction.opcode == "phi":
            for operand, source in zip(instruction.operands, instruction.blocks, strict=True):
                if operand.name in sizes and source in handed_on:
                    handed_on[source].add(operand.name)
    live_in: dict[str, set[str]] = {block.name: set() for block in blocks}
    most, changed = 0, True
    while changed:
        changed = False
        for block in reversed(blocks):
            live = handed_on[block.name].union(*(live_in[successor] for successor in block.successors))
            most = max(most, _walk_back(block.instructions, live, sizes))
            changed |= live != live_in[block.name]
            live_in[block.name] = live
    spare = 0 if device.arithmetic.vector_bits else SPARE_BYTES
    return max(-(-(most + spare) // device.occupancy.register_bytes), 1)


def _size_bytes(instruction: Instruction, costs: Costs) -> int:
    """Arguments and what a whole group shares take no register of the work-item's own."""
    name, kind = instruction.name or "", instruction.type
    shared = name not in costs.dataflow.varying and not instruction.access and instruction.opcode != "phi"
    folded = (
        name in costs.address_only and not costs.of(instruction).issued and instruction.opcode not in MOVES
    )
    if kind.bits == 1 or shared or folded:
        return 0
    bits = 32 if kind.kind == "int" and kind.width == 1 and name in costs.address_only else kind.bits
    return max(bits * kind.width // 8, 4)


def _walk_back(instructions: tuple[Instruction, ...], live: set[str], sizes: dict[str, int]) -> int:
    """Turns what is live after a block into what is live before it. Returns the most bytes on the way."""
    most = total = sum(sizes[name] for name in live)
    for instruction in reversed(instructions):
        if instruction.name in live:
            live.remove(instruction.name)
            total -= sizes[instruction.name]
        if instruction.opcode != "phi":
            for name in names(instruction):
                if name in sizes and name not in live:
                    live.add(name)
                    total += sizes[name]
        most = max(most, total)
    return most
