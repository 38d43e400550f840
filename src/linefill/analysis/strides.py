"""Each access's strides: from one work-item to the next, and from one iteration of its loop to the next.

They come from evaluating the kernel's integer arithmetic for a work-item in mid-launch and its neighbours.
"""

import operator
import zlib
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import prod

from linefill.ir.function import Block, Instruction, Operand
from linefill.ir.intrinsics import QUERIES, Intrinsic
from linefill.ir.kernel import Kernel
from linefill.ir.opcodes import Opcode
from linefill.model.launch import Launch, Value

Numbers = dict[str, int | None]  # by name; None where it is not an integer that can be worked out

REGION_BITS = 40  # each buffer gets a made-up base address, a multiple of 2 to this power
OPERATIONS: dict[str, Callable[..., int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "mul24": operator.mul,
    "mad24": lambda a, b, c: a * b + c,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "shl": lambda a, b: a << b % 64,
    "clamp": lambda a, low, high: min(max(a, low), high),
    "select": lambda condition, a, b: a if condition else b,
    **dict.fromkeys(("ashr", "lshr"), lambda a, b: a >> b % 64),
    **dict.fromkeys(("sdiv", "udiv"), lambda a, b: a // (b or 1)),
    **dict.fromkeys(("srem", "urem"), lambda a, b: a % (b or 1)),
    **dict.fromkeys(("min", "llvm.smin", "llvm.umin"), min),
    **dict.fromkeys(("max", "llvm.smax", "llvm.umax"), max),
    **dict.fromkeys(("abs", "llvm.abs"), lambda a, *_: abs(a)),
    **dict.fromkeys(("sext", "zext", "trunc", "freeze", "addrspacecast", "ptrtoint", "inttoptr"), int),
}
COMPARISONS = {"eq": operator.eq, "ne": operator.ne} | {
    sign + name: getattr(operator, name) for sign in "su" for name in ("lt", "le", "gt", "ge")
}


@dataclass(frozen=True)
class Strides:
    """In bytes; None where the steps are uneven or unknown."""

    by_item: tuple[int | None, ...]  # between neighbouring work-items, in each dimension
    by_iteration: int | None  # between one work-item's successive accesses; None also if it makes only one
    in_loop: bool
    has_neighbour: bool  # the work-item makes another such access to the very next bytes
    addresses: frozenset[int]  # of all the access's unrolled copies, for one work-item


def site_strides(kernel: Kernel, launch: Launch) -> list[Strides]:
    evaluator = _Evaluator(kernel, launch)
    middle = [count // 2 * side for count, side in zip(launch.group_counts, launch.local_size, strict=True)]
    base = evaluator.run(middle)
    neighbours = [
        [
            base,
            *(
                evaluator.run([n + step * (other == axis) for other, n in enumerate(middle)])
                for step in (1, 2)
            ),
        ]
        for axis in range(len(middle))
    ]
    depths = {len(block.loops) for block in kernel.function.blocks if block.loops}
    next_iterations = {depth: evaluator.run(middle, base, depth) for depth in depths}
    bodies = _busiest_blocks(kernel)
    touched = {
        (block.name, kernel.sites[site].kind, _address(base, instruction))
        for site, (block, instructions) in bodies.items()
        for instruction in instructions
    }
    copies = defaultdict(set)
    for instruction in (each for block in kernel.function.blocks for each in block.instructions):
        if instruction.access and (address := _address(base, instruction)) is not None:
            copies[instruction.access.site].add(address)
    strides = []
    for site in range(len(kernel.sites)):
        block, instructions = bodies[site]
        first, kind = instructions[0], kernel.sites[site].kind
        size, address = first.access.size_bytes if first.access else 0, _address(base, first)
        addresses = [_address(base, instruction) for instruction in instructions[:2]]
        if len(addresses) == 1 and block.loops:
            addresses.append(_address(next_iterations[len(block.loops)], first))
        by_iteration = _step(addresses)
        beside = address is not None and any(
            (block.name, kind, address + step) in touched for step in (size, -size)
        )
        by_item = tuple(_step([_address(run, first) for run in runs]) for runs in neighbours)
        has_neighbour = beside or abs(by_iteration or 0) == size
        strides.append(
            Strides(by_item, by_iteration, bool(block.loops), has_neighbour, frozenset(copies[site]))
        )
    return strides


def sectors_per_request(
    by_item: Sequence[int], size_bytes: int, shape: Sequence[int], lanes: int, sector: int
) -> int:
    """The sectors that the first warp of a group of this shape touches."""
    starts = (
        sum(
            lane // prod(shape[:axis]) % side * step
            for axis, (side, step) in enumerate(zip(shape, by_item, strict=True))
        )
        for lane in range(min(lanes, prod(shape)))
    )
    return len({(start + end) // sector for start in starts for end in (0, size_bytes - 1)})


def _busiest_blocks(kernel: Kernel) -> dict[int, tuple[Block, list[Instruction]]]:
    """For each site, its instructions in the unrolled loop's main body, and not in the remainder."""
    best: dict[int, tuple[Block, list[Instruction]]] = {}
    for block in kernel.function.blocks:
        own = defaultdict(list)
        for instruction in block.instructions:
            if instruction.access:
                own[instruction.access.site].append(instruction)
        for site, instructions in own.items():
            if site not in best or (len(block.loops), len(instructions)) > (
                len(best[site][0].loops),
                len(best[site][1]),
            ):
                best[site] = block, instructions
    return best


def _step(addresses: Sequence[int | None]) -> int | None:
    steps = {None if a is None or b is None else b - a for a, b in pairwise(addresses)}
    return steps.pop() if len(steps) == 1 else None


def _address(numbers: Numbers, instruction: Instruction) -> int | None:
    access = instruction.access
    return _number(numbers, access.pointer) if access and access.space != "image" else None


def _number(numbers: Mapping[str, int | None], operand: Operand) -> int | None:
    if operand.name is None:
        return operand.value
    if operand.is_variable:
        return _region(operand.name) + (operand.value or 0)
    return numbers.get(operand.name)


def _region(name: str) -> int:
    return zlib.crc32(name.encode()) % (1 << 20) << REGION_BITS


class _Evaluator:
    def __init__(self, kernel: Kernel, launch: Launch) -> None:
        self.blocks, self.launch, self.width = kernel.function.blocks, launch, kernel.warp_width
        self.sites = kernel.sites
        self.arguments: Numbers = {}
        for operand, parameter in zip(kernel.function.arguments, kernel.signature.parameters, strict=True):
            name, argument = operand.name or "", launch.arguments[parameter.name]
            if operand.type.kind == "pointer":
                self.arguments[name] = _region(name)
            elif operand.type.kind == "int" and operand.type.width == 1 and isinstance(argument, Value):
                self.arguments[name] = int.from_bytes(argument.data, "little", signed=True)

    def run(self, item: Sequence[int], before: Numbers | None = None, depth: int = 0) -> Numbers:
        """The values in every loop's first iteration; or, given those, in the second of loops at `depth`."""
        numbers = dict(self.arguments)
        for block in self.blocks:
            repeats = before is not None and block.loops[depth - 1 :] == (block.name,)
            inside = {other.name for other in self.blocks if block.name in other.loops} if repeats else ()
            for instruction in block.instructions:
                if instruction.opcode is Opcode.PHI:
                    incoming = zip(instruction.operands, instruction.blocks, strict=True)
                    sources = [operand for operand, source in incoming if not repeats or source in inside]
                    known = (_number(before if before and repeats else numbers, source) for source in sources)
                    numbers[instruction.name or ""] = next((n for n in known if n is not None), None)
                elif (
                    instruction.name
                    and instruction.type.kind in ("int", "pointer")
                    and instruction.type.width == 1
                ):
                    numbers[instruction.name] = self._result(instruction, numbers, item)
        return numbers

    def _result(self, instruction: Instruction, numbers: Numbers, item: Sequence[int]) -> int | None:
        name, known = (
            instruction.callee or instruction.opcode,
            [_number(numbers, o) for o in instruction.operands],
        )
        if name is Opcode.ALLOCA:
            return _region(instruction.name or "")
        operands = [number for number in known if number is not None]
        if len(operands) < len(known):
            return None
        if instruction.access and self.sites[instruction.access.site].kind == "atomic":
            return None  # each work-item gets another value
        if instruction.access:  # loaded data is arbitrary, but the same at the same address
            return 1 + zlib.crc32(repr(operands).encode()) % 100_003
        if name is Opcode.GETELEMENTPTR:
            terms = ((_number(numbers, index) or 0) * stride for index, stride in instruction.terms)
            return operands[0] + instruction.offset_bytes + sum(terms)
        if name is Opcode.ICMP:
            return int(COMPARISONS[instruction.operator or ""](*operands))
        if instruction.intrinsic in QUERIES and operands:
            return self._query(name, operands[0], item)
        if instruction.intrinsic in QUERIES:
            return self._linear_query(name, item)
        if name not in OPERATIONS:
            return None
        half = 1 << instruction.type.bits - 1
        result = OPERATIONS[name](*operands)
        return result & 1 if half == 1 else (result + half) % (2 * half) - half

    def _linear_query(self, name: str, item: Sequence[int]) -> int | None:
        launch, sub_groups = self.launch, -(-self.launch.group_size // self.width)
        local = sum(
            n % launch.local_size[axis] * prod(launch.local_size[:axis]) for axis, n in enumerate(item)
        )
        answers: dict[str, int] = {
            Intrinsic.WORK_DIM: len(item),
            Intrinsic.GLOBAL_LINEAR_ID: sum(
                n * prod(launch.global_size[:axis]) for axis, n in enumerate(item)
            ),
            Intrinsic.LOCAL_LINEAR_ID: local,
            Intrinsic.LANE_ID: local % self.width,
            Intrinsic.SUB_GROUP_ID: local // self.width,
            Intrinsic.SUB_GROUP_SIZE: min(self.width, launch.group_size),
            Intrinsic.MAX_SUB_GROUP_SIZE: min(self.width, launch.group_size),
            Intrinsic.SUB_GROUP_COUNT: sub_groups,
            Intrinsic.ENQUEUED_SUB_GROUP_COUNT: sub_groups,
        }
        return answers.get(name)

    def _query(self, name: str, axis: int, item: Sequence[int]) -> int | None:
        launch = self.launch
        if not 0 <= axis < len(item):
            return int(name.endswith(("_size", "_groups")))
        side = launch.local_size[axis]
        answers: dict[str, int] = {
            Intrinsic.GLOBAL_ID: item[axis] + launch.offset[axis],
            Intrinsic.LOCAL_ID: item[axis] % side,
            Intrinsic.GROUP_ID: item[axis] // side,
            Intrinsic.GLOBAL_SIZE: launch.global_size[axis],
            Intrinsic.LOCAL_SIZE: side,
            Intrinsic.ENQUEUED_LOCAL_SIZE: side,
            Intrinsic.GROUP_COUNT: launch.group_counts[axis],
            Intrinsic.GLOBAL_OFFSET: launch.offset[axis],
        }
        return answers.get(name)
