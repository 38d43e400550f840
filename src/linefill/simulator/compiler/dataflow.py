"""Who defines and who uses each value of a function."""

from collections import defaultdict
from collections.abc import Iterator

from linefill.model.ir import Block, Function, Instruction, Operand

# They give the same result in every work-item of a group.
UNIFORM_CALLS = frozenset(
    [
        "get_group_id",
        "get_num_groups",
        "get_local_size",
        "get_enqueued_local_size",
        "get_global_size",
        "get_global_offset",
        "get_work_dim",
        "get_num_sub_groups",
        "get_max_sub_group_size",
        "__linefill_image_info",
    ]
)


def names(instruction: Instruction) -> Iterator[str]:
    return (operand.name for operand in instruction.operands if operand.name)


def _dominated_ranges(function: Function) -> dict[str, range]:
    """Numbers the blocks so that those which one dominates follow it. Edges that go back change nothing."""
    order = {block.name: number for number, block in enumerate(function.blocks)}
    parents: dict[int, int] = {}
    for number, block in enumerate(function.blocks):
        for successor in (order[name] for name in block.successors if order[name] > number):
            one, other = number, parents.get(successor, number)
            while one != other:
                one, other = parents.get(max(one, other), 0), min(one, other)
            parents[successor] = one
    sizes, starts, used = [1] * len(order), [0] * len(order), [1] * len(order)
    for number in range(len(order) - 1, 0, -1):
        sizes[parents.get(number, 0)] += sizes[number]
    for number in range(1, len(order)):
        parent = parents.get(number, 0)
        starts[number] = starts[parent] + used[parent]
        used[parent] += sizes[number]
    return {name: range(starts[number], starts[number] + sizes[number]) for name, number in order.items()}


class Dataflow:
    def __init__(self, function: Function) -> None:
        self.function = function
        self.definitions: dict[str, Instruction] = {}
        self.blocks: dict[str, Block] = {}  # of each value
        self.users: dict[str, list[Instruction]] = defaultdict(list)
        for block, instruction in self.instructions():
            if instruction.name:
                self.definitions[instruction.name] = instruction
                self.blocks[instruction.name] = block
            for name in names(instruction):
                self.users[name].append(instruction)
        self.varying = self._find_varying()
        self.constants = self._find_constants()
        self._dominated = _dominated_ranges(function)

    def instructions(self) -> Iterator[tuple[Block, Instruction]]:
        return ((block, instruction) for block in self.function.blocks for instruction in block.instructions)

    def source(self, operand: Operand) -> Instruction | None:
        return self.definitions.get(operand.name or "")

    def only_user(self, instruction: Instruction) -> Instruction | None:
        users = self.users[instruction.name or ""]
        return users[0] if len(users) == 1 else None

    def invariant(self, name: str, block: Block) -> bool:
        """Whether the value stays the same through the block's innermost loop."""
        return name not in self.blocks or not block.loops or block.loops[-1] not in self.blocks[name].loops

    def dominates(self, first: str, second: str) -> bool:
        """Whether every way to the second value's block goes through the first one's."""
        return self._dominated[self.blocks[second].name].start in self._dominated[self.blocks[first].name]

    def _find_constants(self) -> set[str]:
        """A driver folds built-ins of constants, such as an unrolled loop's counter. LLVM cannot."""
        found: set[str] = set()
        for name, instruction in self.definitions.items():
            has_state = instruction.access or instruction.opcode in ("phi", "alloca", "load")
            asks_device = (instruction.callee or "").startswith(("get_", "__linefill_"))
            if not has_state and not asks_device and found.issuperset(names(instruction)):
                found.add(name)
        return found

    def _find_varying(self) -> set[str]:
        """Values that may differ between the work-items of a group, going by data alone."""
        pending = [
            name
            for name, instruction in self.definitions.items()
            if (
                instruction.access
                and (instruction.access.kind == "atomic" or instruction.access.space == "private")
            )
            or ((instruction.callee or "").startswith("get_") and instruction.callee not in UNIFORM_CALLS)
        ]
        varying = set(pending)
        while pending:
            for user in self.users[pending.pop()]:
                if user.name and user.name not in varying:
                    varying.add(user.name)
                    pending.append(user.name)
        return varying
