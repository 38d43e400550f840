"""Loads, stores and atomics: each is recorded, and checked without a branch before it is made."""

import ctypes

from linefill.executor.codegen.slicing import TOUCH
from linefill.executor.codegen.writer import Writer, type_text
from linefill.executor.regions import OFFSET_BITS, only_region
from linefill.executor.state import RECORD_HEADER_WORDS, Context, Memory
from linefill.frontend import primitives
from linefill.frontend.dataflow import pointer_of
from linefill.frontend.llvm_text.types import stored_bytes
from linefill.model.ir import Instruction


def record_words(accesses: int, warp_width: int) -> int:
    return RECORD_HEADER_WORDS + accesses * warp_width


def write_access(writer: Writer, instruction: Instruction, number: int | None) -> str:
    """`number` counts the segment's accesses; it is None for a load of an argument, which is not recorded."""
    pointer = writer.compute(f"ptrtoint ptr {writer.value(pointer_of(instruction))} to i64")
    pointer = writer.compute(f"freeze i64 {pointer}")
    if instruction.callee:
        return _texel(writer, instruction, pointer, number or 0)
    is_load = not instruction.access or instruction.access.kind == "load"
    size_bytes = instruction.access.size_bytes if instruction.access else stored_bytes(instruction.type)
    region = only_region(instruction, writer.plan.regions)
    limit = "size_bytes" if is_load else "writable_bytes"
    if region:
        address, miss = _in_known_region(writer, pointer, region, size_bytes, limit)
    else:
        address, miss = _in_any_region(writer, pointer, size_bytes, limit)
    if number is not None:
        _record(writer, number, pointer)
        writer.misses[writer.in_lanes].append(miss)
    if instruction.opcode == TOUCH:
        return ""
    if instruction.opcode in ("atomicrmw", "cmpxchg"):  # which trap on some hosts if they are misaligned
        address = writer.compute(f"and i64 {address}, {-size_bytes}")
    host = writer.compute(f"inttoptr i64 {address} to ptr")
    spare = writer.address_of(Context, "zeros" if is_load else "sink")
    return _operation(
        writer,
        instruction,
        writer.compute(f"select i1 {miss}, ptr {spare}, ptr {host}, !unpredictable !{{}}"),
    )


def region_field(writer: Writer, pointer: str, field: str, index: str = "0") -> str:
    """Of the region that a tagged pointer lies in; of the null region for a wild one."""
    number = writer.compute(f"lshr i64 {pointer}, {OFFSET_BITS}")
    exists = writer.compute(f"icmp ult i64 {number}, {len(writer.plan.regions) + 1}")
    number = writer.compute(f"select i1 {exists}, i64 {number}, i64 0")
    first = writer.at("%context", ctypes.sizeof(Context) + getattr(Memory, field).offset)
    address = writer.compute(
        f"getelementptr [{ctypes.sizeof(Memory) // 8} x i64], ptr {first}, i64 {number}, i64 {index}"
    )
    return writer.compute(f"load i64, ptr {address}")


def _in_known_region(
    writer: Writer, pointer: str, region: int, size_bytes: int, limit: str
) -> tuple[str, str]:
    def field(name: str) -> str:
        offset = ctypes.sizeof(Context) + region * ctypes.sizeof(Memory) + getattr(Memory, name).offset
        return writer.hoist(f"load i64, ptr {writer.at('%context', offset)}")

    starts = writer.hoist(f"call i64 @llvm.usub.sat.i64(i64 {field(limit)}, i64 {size_bytes - 1})")
    base = field("host")
    if writer.plan.spaces[region] == "local":
        base = writer.hoist(f"add i64 {base}, {_group(writer)}")
    elif writer.plan.spaces[region] == "private" and writer.in_lanes:  # as all are that move data
        base = writer.compute(f"add i64 {base}, {_frame(writer)}")
    offset = writer.compute(f"sub i64 {pointer}, {region << OFFSET_BITS}")
    return writer.compute(f"add i64 {base}, {offset}"), writer.compute(f"icmp uge i64 {offset}, {starts}")


def _in_any_region(writer: Writer, pointer: str, size_bytes: int, limit: str) -> tuple[str, str]:
    offset = writer.compute(f"and i64 {pointer}, {(1 << OFFSET_BITS) - 1}")
    address = writer.compute(f"add i64 {region_field(writer, pointer, 'host')}, {offset}")
    bases = {"in_group": _group(writer)} | ({"in_frame": _frame(writer)} if writer.in_lanes else {})
    for field, base in bases.items():
        part = writer.compute(f"and i64 {region_field(writer, pointer, field)}, {base}")
        address = writer.compute(f"add i64 {address}, {part}")
    end = writer.compute(f"add i64 {offset}, {size_bytes}")
    return address, writer.compute(f"icmp ugt i64 {end}, {region_field(writer, pointer, limit)}")


def _group(writer: Writer) -> str:
    return writer.hoist("ptrtoint ptr %group to i64")


def _frame(writer: Writer) -> str:
    frames = writer.hoist(f"add i64 {_group(writer)}, {writer.field(Context, 'frames_offset')}")
    offset = writer.compute(f"mul i64 {writer.item()}, {writer.field(Context, 'frame_bytes')}")
    return writer.compute(f"add i64 {frames}, {offset}")


def _record(writer: Writer, number: int, pointer: str) -> None:
    width = writer.plan.warp_width
    row = writer.at("%queue", 8 * record_words(number, width))
    if writer.in_lanes:
        writer.store_row("i64", pointer, row, 8, spares_idle=False)
        return
    first = writer.compute(f"insertelement <1 x i64> poison, i64 {pointer}, i32 0")
    copies = writer.compute(
        f"shufflevector <1 x i64> {first}, <1 x i64> poison, <{width} x i32> zeroinitializer"
    )
    writer.do(f"store <{width} x i64> {copies}, ptr {row}, align 8")


def _operation(writer: Writer, instruction: Instruction, host: str) -> str:
    if instruction.opcode == "load":
        return writer.compute(f"load {type_text(instruction.type)}, ptr {host}, align 1")
    if instruction.opcode == "store":
        writer.do(f"store {writer.typed(instruction.operands[0])}, ptr {host}, align 1")
        return ""
    values = ", ".join(writer.typed(operand) for operand in instruction.operands[1:])
    if instruction.opcode == "cmpxchg":
        return writer.compute(f"cmpxchg ptr {host}, {values} seq_cst seq_cst")
    (update,) = instruction.flags - {"volatile"}
    return writer.compute(f"atomicrmw {update} ptr {host}, {values} seq_cst")


def _texel(writer: Writer, instruction: Instruction, image: str, number: int) -> str:
    raw = writer.hoist("alloca <4 x i32>")
    if instruction.callee == primitives.TEXEL_WRITE:
        writer.do(f"store {writer.typed(instruction.operands[2])}, ptr {raw}")
    probe = writer.plan.first_probes[writer.index] + number
    arguments = (
        f"i64 {writer.item()}, i64 {probe}, i64 {image}, {writer.typed(instruction.operands[1])}, ptr {raw}"
    )
    _record(
        writer, number, writer.compute(f"call i64 @linefill_texel(ptr %context, ptr %group, {arguments})")
    )
    return writer.compute(f"load <4 x i32>, ptr {raw}")
