"""One instruction of the kernel as the host's. Most are copied, so all that LLVM invents will run."""

from linefill.executor.codegen.accesses import region_field
from linefill.executor.codegen.queries import write_query
from linefill.executor.codegen.uniformity import RUNTIME_PREFIX
from linefill.executor.codegen.writer import Writer, type_text
from linefill.executor.printing import record_layout
from linefill.executor.state import Warp
from linefill.frontend import primitives
from linefill.frontend.signature import SPACES
from linefill.model.ir import Instruction, Operand, Type

_SPACE_NUMBERS: dict[str, int] = {space: number for number, space in SPACES.items()}
_WITHOUT_EFFECT = (*primitives.FENCES, primitives.SUB_GROUP_BARRIER, "llvm.trap", "llvm.sideeffect")


def write_operation(writer: Writer, instruction: Instruction) -> str:
    """Returns the name of its result."""
    if instruction.callee:
        return _call(writer, instruction)
    if instruction.opcode in ("sdiv", "srem", "udiv", "urem"):
        return _division(writer, instruction)
    if instruction.opcode in ("fptosi", "fptoui"):  # GPUs saturate
        (operand,) = instruction.operands
        symbol = f"@llvm.{instruction.opcode}.sat.{_suffix(instruction.type)}.{_suffix(operand.type)}"
        return writer.compute(f"call {instruction.type.text} {symbol}({writer.typed(operand)})")
    return writer.compute(writer.rewritten(instruction.text))


def _suffix(type_: Type) -> str:
    return f"v{type_.width}" * type_.text.startswith("<") + f"{type_.kind[0]}{type_.bits}"


def _division(writer: Writer, instruction: Instruction) -> str:
    """Division by zero, and of the least integer by -1, trap on a CPU and not on a GPU."""
    dividend, divisor = instruction.operands
    if divisor.name is None and divisor.value not in (None, 0, -1):
        return writer.compute(writer.rewritten(instruction.text))
    type_ = instruction.type
    truth = f"<{type_.width} x i1>" if type_.text.startswith("<") else "i1"

    def constant(number: int) -> str:
        return str(number) if truth == "i1" else f"splat (i{type_.bits} {number})"

    left, right = (writer.compute(f"freeze {writer.typed(operand)}") for operand in (dividend, divisor))
    traps = writer.compute(f"icmp eq {type_.text} {right}, {constant(0)}")
    if instruction.opcode[0] == "s":
        least = writer.compute(f"icmp eq {type_.text} {left}, {constant(-(1 << type_.bits - 1))}")
        negates = writer.compute(f"icmp eq {type_.text} {right}, {constant(-1)}")
        traps = writer.compute(f"or {truth} {traps}, {writer.compute(f'and {truth} {least}, {negates}')}")
    safe = writer.compute(f"select {truth} {traps}, {type_.text} {constant(1)}, {type_.text} {right}")
    return writer.compute(f"{instruction.opcode} {type_.text} {left}, {safe}")


def _call(writer: Writer, instruction: Instruction) -> str:
    callee, operands = instruction.callee or "", instruction.operands
    if callee in primitives.WARP_QUERIES or callee in primitives.LANE_QUERIES:
        return write_query(writer, instruction)
    if callee in _WITHOUT_EFFECT:
        return ""
    if callee in primitives.BARRIERS:
        flags = writer.compute(f"zext {writer.typed(operands[0])} to i64")
        writer.do(f"store i64 {flags}, ptr {writer.address_of(Warp, 'fence')}")
        return ""
    if callee in (primitives.IMAGE_INFO, primitives.SPACE_OF, *primitives.SPACE_CASTS):
        return _region_query(writer, callee, operands)
    if callee == primitives.ACTIVE_LANES:
        return "%mask"
    if callee == primitives.LANE_READ:
        return _lane_read(writer, *operands)
    if callee == "printf":
        return _print(writer, instruction)
    arguments = [writer.typed(operand) for operand in operands]
    if callee == "llvm.ptrmask":
        return writer.compute(f"call ptr @llvm.ptrmask.p0.i64({', '.join(arguments)})")
    if callee.startswith(RUNTIME_PREFIX):
        arguments = ["ptr %context", "ptr %group", f"i64 {writer.item()}", *arguments]
    text = f"call {type_text(instruction.type)} {instruction.symbol}({', '.join(arguments)})"
    if instruction.type.kind != "void":
        return writer.compute(text)
    writer.do(text)
    return ""


def _region_query(writer: Writer, callee: str, operands: tuple[Operand, ...]) -> str:
    pointer = writer.compute(f"freeze i64 {writer.compute(f'ptrtoint {writer.typed(operands[0])} to i64')}")
    if callee == primitives.IMAGE_INFO:
        found = region_field(writer, pointer, "image_info", str(operands[1].value))
    else:
        found = region_field(writer, pointer, "space")
    if callee not in primitives.SPACE_CASTS:
        return writer.compute(f"trunc i64 {found} to i32")
    matches = writer.compute(f"icmp eq i64 {found}, {_SPACE_NUMBERS[primitives.SPACE_CASTS[callee]]}")
    return writer.compute(f"select i1 {matches}, {writer.typed(operands[0])}, ptr null")


def _lane_read(writer: Writer, value: Operand, lane: Operand) -> str:
    """It starts a segment, so every lane has its value in the row."""
    if not writer.plan.is_varying(value.name):
        return writer.value(value)
    number = writer.compute(f"zext i32 {writer.compute(f'freeze {writer.typed(lane)}')} to i64")
    number = writer.compute(f"urem i64 {number}, {writer.plan.warp_width}")
    entry = writer.compute(f"getelementptr i64, ptr {writer.place(value.name)}, i64 {number}")
    return writer.compute(f"load i64, ptr {entry}, align 1")


def _print(writer: Writer, instruction: Instruction) -> str:
    """Stores the call's number and its arguments. They are formatted once the launch has ended."""
    offsets, size_bytes = record_layout(instruction)
    record = writer.compute(f"call ptr @linefill_print(ptr %context, i64 {size_bytes})")
    writer.do(f"store i64 {writer.plan.prints[instruction.name]}, ptr {record}")
    for operand, offset in zip(instruction.operands, offsets, strict=True):
        address = writer.compute(f"getelementptr i8, ptr {record}, i64 {offset}")
        writer.do(f"store {writer.typed(operand)}, ptr {address}, align 1")
    return "0"
