"""The cost of each instruction, after the folding that every GPU's back end does."""

from linefill.model.device import Arithmetic
from linefill.model.ir import Block, Instruction, Type
from linefill.simulator.compiler import operations as ops
from linefill.simulator.compiler.addresses import CASTS, Addresses
from linefill.simulator.compiler.dataflow import UNIFORM_CALLS, names
from linefill.simulator.compiler.operations import Cost

MOVES = CASTS | {
    *("phi", "alloca", "unreachable", "ptrtoint", "inttoptr", "fneg"),
    *("extractelement", "insertelement", "shufflevector", "extractvalue", "insertvalue"),
}
LOGIC = frozenset(["and", "or", "xor"])
LINEAR = CASTS | {"add", "sub", "or", "shl", "ashr", "mul", "getelementptr"}
CONVERSIONS = frozenset(["sitofp", "uitofp", "fptosi", "fptoui", "fpext", "fptrunc"])
DIVISIONS = frozenset(["sdiv", "udiv", "srem", "urem"])
WIDENINGS = frozenset(["sext", "zext", "ashr", "and"])  # LLVM's spellings of 32 bits made 64
LONG_POINTERS = ("addrspace(1)", "addrspace(2)")  # __global and __constant; the others fit 32 bits
RELAXED = frozenset(["fast", "afn"])
FUSED_INTO = {
    "fmul": {"fadd", "fsub"},
    "mul": {"add", "sub"},
    "shl": {"add"},
    "add": {"add", "sub"},
    **dict.fromkeys(LOGIC, LOGIC),
}


def builtin_name(instruction: Instruction) -> str:
    return (instruction.callee or instruction.opcode).removeprefix("llvm.")


class Costs:
    def __init__(self, addresses: Addresses, arithmetic: Arithmetic) -> None:
        self.addresses, self.dataflow, self.arithmetic = addresses, addresses.dataflow, arithmetic
        self.address_only = self._find_address_only()
        self._costs: dict[int, Cost] = {}
        for block in self.dataflow.function.blocks:
            self._cost_block(block)

    def of(self, instruction: Instruction) -> Cost:
        """Without its requests, which depend on how accesses merge."""
        return self._costs[id(instruction)]

    def _find_address_only(self) -> set[str]:
        """Sums and products that nothing needs but addresses."""
        found: set[str] = set()
        for name, instruction in reversed(self.dataflow.definitions.items()):
            if instruction.opcode in LINEAR and instruction.type.width == 1:
                users = self.dataflow.users[name]
                if all(
                    user.name in found or (user.access and user.access.pointer.name == name) for user in users
                ):
                    found.add(name)
        return found

    def _cost_block(self, block: Block) -> None:
        bases: set[object] = set()  # an address at a constant distance from one of these is free
        fused: set[str] = set()
        stepped: set[str] = set()  # what grows evenly with the loop, and so becomes a running pointer
        for instruction in block.instructions:
            name = instruction.name or ""
            cost = self._plain_cost(instruction, block)
            if name in self.address_only:
                total = self.addresses.sums.get(name)
                if block.loops and all(self._steps_evenly(n, block, stepped) for n in names(instruction)):
                    stepped.add(name)
                if instruction.opcode == "getelementptr":
                    base = total.terms if total else name
                    cost = ops.FREE if base in bases else self._address_cost(instruction)
                    if cost.wide_operands and self._has_constant_step(name, block):
                        cost = ops.RUNNING_POINTER
                    bases.add(base)
                elif name in stepped or (
                    total and any(operand.name is None for operand in instruction.operands)
                ):
                    cost = ops.FREE
            if name in self.addresses.repeats or name in self.dataflow.constants:
                cost = ops.FREE
            if cost.issued and self._fuses(instruction, fused):
                fused.add(name)
                cost = ops.FREE
            self._costs[id(instruction)] = cost

    def _address_cost(self, instruction: Instruction) -> Cost:
        if not instruction.terms:
            return ops.FREE
        if self.arithmetic.vector_bits or not instruction.type.text.endswith(LONG_POINTERS):
            return ops.MULTIPLY
        index, stride_bytes = instruction.terms[0]
        source = self.dataflow.source(index)
        widened = index.type.bits <= 32 or (source is not None and source.opcode in WIDENINGS)
        return ops.WIDE_MULTIPLY if widened and stride_bytes > 1 else ops.LONG_ADD

    def _has_constant_step(self, name: str, block: Block) -> bool:
        def is_counter(part: str) -> bool:
            phi, itself = self.dataflow.definitions[part], {(part, 1)}
            return phi.opcode == "phi" and any(self.addresses.of(o).terms == itself for o in phi.operands)

        total = self.addresses.sums.get(name)
        parts = [part for part, _ in total.terms if not self.dataflow.invariant(part, block)] if total else []
        return bool(parts) and all(map(is_counter, parts))

    def _steps_evenly(self, name: str, block: Block, stepped: set[str]) -> bool:
        if name in stepped or self.dataflow.invariant(name, block):
            return True
        total = self.addresses.sums.get(name)
        parts = [part for part, _ in total.terms] if total else [name]
        return all(
            self.dataflow.invariant(part, block) or self.dataflow.definitions[part].opcode == "phi"
            for part in parts
        )

    def _fuses(self, instruction: Instruction, fused: set[str]) -> bool:
        """Multiply-adds, and sums or logic of three values, are one instruction."""
        user = self.dataflow.only_user(instruction)
        if user is None or user.opcode not in FUSED_INTO.get(instruction.opcode, ()):
            return False
        same_block = self.dataflow.blocks.get(user.name or "") is self.dataflow.blocks[instruction.name or ""]
        return same_block and not any(name in fused for name in [*names(instruction), *names(user)])

    def _plain_cost(self, instruction: Instruction, block: Block) -> Cost:
        opcode, operands = instruction.opcode, instruction.operands
        if instruction.access or opcode in MOVES or opcode == "load":
            return ops.FREE
        if opcode in ("br", "ret"):
            return ops.BRANCH if operands or opcode == "ret" else ops.FREE
        if opcode == "switch":
            return ops.INTEGER.then(ops.BRANCH).times(len(operands).bit_length())
        if opcode == "call":
            return self._call_cost(instruction)
        kind = operands[0].type if opcode in ("icmp", "fcmp", "fptrunc") else instruction.type
        if kind.bits == 1:
            return ops.FREE  # comparisons combine their results themselves
        return self._component_cost(instruction, kind, block).times(self._components(kind))

    def _component_cost(self, instruction: Instruction, kind: Type, block: Block) -> Cost:
        opcode = instruction.opcode
        if opcode in CONVERSIONS:
            # Only a 32-bit integer becomes a float at the full rate.
            quick = opcode.endswith("tofp") and kind.bits <= 32 and instruction.operands[0].type.bits == 32
            return ops.INTEGER if quick else ops.CONVERSION
        if opcode in ("fdiv", "frem"):
            fast = bool(instruction.flags & {"fast", "arcp", "afn"}) and kind.bits < 64 and opcode == "fdiv"
            if opcode == "fdiv" and kind.bits < 64:
                divisor = instruction.operands[1]
                if divisor.name is None or divisor.name in self.dataflow.constants:
                    return ops.FLOAT
                if block.loops and self.dataflow.invariant(divisor.name, block):
                    return ops.FLOAT if fast else ops.FLOAT_DIVISION
            return ops.FAST_MATH["divide"] if fast else self._math_cost(opcode, kind)
        if kind.kind == "float" and opcode != "select":
            return ops.DOUBLE if kind.bits == 64 else ops.INTEGER if opcode == "fcmp" else ops.FLOAT
        long = (
            kind.bits > 32 and not self.arithmetic.vector_bits and not self._only_low_half_used(instruction)
        )
        if opcode in DIVISIONS:
            return self._division_cost(instruction, block).times(1.5 if long else 1)
        if opcode == "mul":
            return ops.MULTIPLY.times(3 if long else 1)
        # Sums and shifts can go through the multiplier as well, and compilers balance the two pipes.
        either = (
            Cost(floats=0.5, integers=0.5)
            if opcode in ("add", "sub", "shl", "getelementptr")
            else ops.INTEGER
        )
        return either.times(2 if long and opcode != "getelementptr" else 1)

    def _only_low_half_used(self, instruction: Instruction) -> bool:
        users = self.dataflow.users[instruction.name or ""]
        counter = instruction.opcode == "icmp" or any(user.opcode == "phi" for user in users)
        return instruction.name in self.address_only or (
            not counter and all(u.opcode == "trunc" for u in users)
        )

    def _division_cost(self, instruction: Instruction, block: Block) -> Cost:
        divisor = instruction.operands[1]
        if divisor.name is None or divisor.name in self.dataflow.constants:
            return Cost(floats=2, integers=2, depth=3)  # by a multiplication and shifts
        cost = ops.INTEGER_DIVISION.then(ops.SIGNS if instruction.opcode.startswith("s") else ops.FREE)
        if block.loops and self.dataflow.invariant(divisor.name, block):
            return cost
        first = next(user for user in self.dataflow.users[divisor.name] if user.opcode in DIVISIONS)
        return ops.INTEGER_RECIPROCAL.then(cost) if first is instruction else cost

    def _call_cost(self, instruction: Instruction) -> Cost:
        name = builtin_name(instruction)
        if name in UNIFORM_CALLS or name == "fabs" or name.startswith(("__linefill_tex", "as_", "shuffle")):
            return ops.FREE if name not in UNIFORM_CALLS else ops.OTHER
        if name.startswith("get_"):
            return ops.GLOBAL_ID if name.startswith("get_global") else ops.WORK_ITEM_ID
        if name.startswith("__linefill_"):
            return ops.LANE_EXCHANGE
        if not instruction.operands or instruction.type.kind == "void":
            return ops.OTHER
        kind = instruction.operands[0].type
        # NVIDIA's library guards against overflow and subnormals. Nothing is known of the vector units' own.
        careful = not instruction.flags & RELAXED and not self.arithmetic.vector_bits
        if name.startswith("convert_"):
            changes = "float" in (kind.kind, instruction.type.kind) and kind != instruction.type
            quick = kind.kind == "int" and kind.bits == 32 and instruction.type.bits == 32
            cost = ops.CONVERSION if changes and not quick else ops.INTEGER
            cost = cost if changes or "_sat" in name else ops.FREE
        elif kind.kind != "float":
            cost = ops.INTEGER_MATH.get(name, ops.INTEGER)
        elif name.removeprefix("fast_") in ops.GEOMETRY:
            # A vector unit needs a further operation for the sum across, in one of its two kinds of pipe.
            each, once = ops.GEOMETRY[name.removeprefix("fast_")]
            sums = (
                self._math_cost("fma", kind)
                .times((each + bool(self.arithmetic.vector_bits) * 0.75) * self._components(kind))
                ._replace(depth=kind.width)
            )
            if careful and (rescaling := ops.RESCALING.get(name)):
                sums = sums.then(rescaling.times(kind.width))
            return sums.then(self._math_cost(once if careful else f"native_{once}", kind)) if once else sums
        elif name == "pown" and instruction.operands[1].value is not None:
            cost = self._math_cost("fma", kind).times(abs(instruction.operands[1].value).bit_length() + 1)
        else:
            fast = bool(instruction.flags & RELAXED) and name in ops.FAST_MATH
            cost = self._math_cost(f"native_{name}" if fast else name, kind)
            if careful and name.startswith(("native_", "half_")) and not name.endswith(("sin", "cos", "tan")):
                cost = cost.then(ops.SUBNORMAL_SCALING)
        return cost.times(self._components(kind))

    def _math_cost(self, name: str, kind: Type) -> Cost:
        plain = name.removeprefix("native_").removeprefix("half_")
        if kind.bits == 64:
            return ops.DOUBLE if plain.startswith("is") else ops.DOUBLE_MATH.get(plain, ops.OTHER_DOUBLE_MATH)
        return (
            ops.FAST_MATH[plain]
            if plain != name and plain in ops.FAST_MATH
            else ops.SINGLE_MATH.get(name, ops.FLOAT)
        )

    def _components(self, kind: Type) -> int:
        """How many operations a vector takes."""
        if self.arithmetic.vector_bits:
            return -(-kind.width * max(kind.bits, 8) // self.arithmetic.vector_bits)
        return kind.width


def float_operations(instruction: Instruction) -> int:
    """For one work-item, as the source counts them: a multiply-add is two, a built-in one."""
    name = builtin_name(instruction)
    if name in ("fadd", "fsub", "fmul", "fdiv", "frem"):
        return instruction.type.width
    if instruction.opcode != "call" or instruction.access or instruction.type.kind != "float":
        return 0
    if name.startswith(("__linefill_", "convert_", "as_", "shuffle")) or name in ("fabs", "select"):
        return 0
    width = instruction.operands[0].type.width if instruction.operands else 1
    return width * (
        2 if name in ("fma", "mad", "fmuladd") or name.removeprefix("fast_") in ops.GEOMETRY else 1
    )
