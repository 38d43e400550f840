"""The work-item and sub-group functions."""

from typing import Any

from linefill.executor.codegen.writer import Writer
from linefill.executor.state import Context, Group, Warp
from linefill.model.ir import Instruction

_BY_AXIS: dict[str, tuple[Any, str]] = {
    "get_global_size": (Context, "global_size"),
    "get_global_offset": (Context, "offset"),
    "get_enqueued_local_size": (Context, "local_size"),
    "get_num_groups": (Context, "group_counts"),
    "get_local_size": (Group, "size"),
    "get_group_id": (Group, "id"),
}


def write_query(writer: Writer, instruction: Instruction) -> str:
    name = instruction.callee or ""
    if instruction.operands:
        axis = writer.compute(f"call i32 @llvm.umin.i32({writer.typed(instruction.operands[0])}, i32 3)")
        axis = writer.compute(f"zext i32 {writer.compute(f'freeze i32 {axis}')} to i64")
        stated = instruction.operands[0].value
        return _by_axis(writer, name, str(stated) if stated in (0, 1, 2) else axis)
    value = _plain(writer, name)
    return (
        value
        if instruction.type.bits == 64
        else writer.compute(f"trunc i64 {value} to {instruction.type.text}")
    )


def _entry(writer: Writer, record: Any, field: str, axis: str) -> str:
    make = writer.hoist if axis.isdigit() else writer.compute
    return make(
        f"load i64, ptr {make(f'getelementptr i64, ptr {writer.address_of(record, field)}, i64 {axis}')}"
    )


def _by_axis(writer: Writer, name: str, axis: str) -> str:
    if name in _BY_AXIS:
        return _entry(writer, *_BY_AXIS[name], axis)
    make = writer.hoist if axis.isdigit() else writer.compute
    items = writer.hoist(f"mul i64 {writer.field(Context, 'warps_per_group')}, {writer.plan.warp_width}")
    start = make(f"add i64 {make(f'mul i64 {items}, {axis}')}, {writer.field(Warp, 'first_item')}")
    row = make(f"getelementptr i32, ptr {writer.field(Group, 'local_ids', 'ptr')}, i64 {start}")
    if axis.isdigit():
        local_id = writer.load_row("i32", row, 4)
    else:
        address = writer.compute(f"getelementptr i32, ptr {row}, i64 {writer.lane}")
        local_id = writer.compute(f"load i32, ptr {address}")
    local_id = writer.compute(f"zext i32 {local_id} to i64")
    if name == "get_local_id":
        return local_id
    return writer.compute(f"add i64 {_entry(writer, Group, 'first', axis)}, {local_id}")


def _plain(writer: Writer, name: str) -> str:
    width = writer.plan.warp_width
    match name:
        case "get_work_dim":
            return writer.field(Context, "work_dim")
        case "get_local_linear_id":
            return writer.item()
        case "get_global_linear_id":
            return _global_linear_id(writer)
        case "get_sub_group_local_id":
            return writer.lane
        case "get_sub_group_id":
            return writer.hoist(f"udiv i64 {writer.field(Warp, 'first_item')}, {width}")
        case "get_sub_group_size":
            return writer.hoist(f"call i64 @llvm.ctpop.i64(i64 {writer.field(Warp, 'lanes')})")
        case "get_max_sub_group_size":
            return str(width)
        case "get_num_sub_groups":
            rounded_up = writer.hoist(f"add i64 {writer.field(Group, 'items')}, {width - 1}")
            return writer.hoist(f"udiv i64 {rounded_up}, {width}")
        case "get_enqueued_num_sub_groups":
            return writer.field(Context, "warps_per_group")
    raise ValueError(f"{name} is no work-item function")


def _global_linear_id(writer: Writer) -> str:
    total = "0"
    for axis in "210":
        scaled = writer.compute(f"mul i64 {total}, {_by_axis(writer, 'get_global_size', axis)}")
        position = _by_axis(writer, "get_global_id", axis)
        position = writer.compute(f"sub i64 {position}, {_by_axis(writer, 'get_global_offset', axis)}")
        total = writer.compute(f"add i64 {scaled}, {position}")
    return total
