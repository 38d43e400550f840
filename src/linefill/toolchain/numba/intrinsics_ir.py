"""The LLVM IR of each function in intrinsics.py, under the same name. All numbers are 64-bit integers."""

from dataclasses import dataclass
from functools import reduce
from typing import Any, TypeAlias

from llvmlite import ir

from linefill.toolchain.numba.intrinsics import VECTOR_ITEMS, VECTOR_SHIFT

Builder: TypeAlias = Any
Value: TypeAlias = Any

_WORD, _HALF_WORD, _TRUTH = ir.IntType(64), ir.IntType(32), ir.IntType(1)


@dataclass(frozen=True)
class Items:
    """An Array argument, while its function's IR is written."""

    builder: Builder
    base: Value
    item_bytes: int

    def at(self, index: Value) -> Value:
        offset = self.builder.mul(index, index.type(self.item_bytes), flags=["nsw"])
        return self.builder.gep(self.base, [offset], inbounds=True)

    def first_word(self) -> Value:
        return self.builder.bitcast(self.base, _WORD.as_pointer())

    def vector_at(self, index: Value) -> Value:
        vector = ir.VectorType(ir.IntType(8 * self.item_bytes), VECTOR_ITEMS)
        return self.builder.bitcast(self.at(index), vector.as_pointer())

    def load_vector(self, index: Value) -> Value:
        return self.builder.load(self.vector_at(index), align=self.item_bytes)


def count_bits(builder: Builder, bits: Value) -> Value:
    return builder.ctpop(bits)


def lowest_bit(builder: Builder, bits: Value) -> Value:
    return builder.cttz(bits, _TRUTH(0))


def highest_bit(builder: Builder, bits: Value) -> Value:
    return builder.sub(_WORD(63), builder.ctlz(bits, _TRUTH(0)))


def seldom(builder: Builder, truth: Value) -> Value:
    function = builder.module.declare_intrinsic("llvm.expect.i64", fnty=ir.FunctionType(_WORD, [_WORD] * 2))
    return builder.call(function, [truth, _WORD(0)])


def call_address(builder: Builder, address: Value, a: Value, b: Value, c: Value, d: Value, e: Value) -> Value:
    function_type = ir.FunctionType(_WORD, [_WORD] * 5)
    return builder.call(builder.inttoptr(address, function_type.as_pointer()), [a, b, c, d, e])


def prefetch(builder: Builder, array: Items, index: Value) -> None:
    builder.load_atomic(array.at(index), "monotonic", 1)  # LLVM would delete a plain unused load


def prefetch_hint(builder: Builder, array: Items, index: Value) -> None:
    address = array.at(index)
    function_type = ir.FunctionType(ir.VoidType(), [address.type, _HALF_WORD, _HALF_WORD, _HALF_WORD])
    for_reading, in_every_level, of_data = map(_HALF_WORD, (0, 3, 1))
    function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=function_type)
    builder.call(function, [address, for_reading, in_every_level, of_data])


def acquire(builder: Builder, array: Items) -> Value:
    return builder.load_atomic(array.first_word(), "acquire", 8)


def release(builder: Builder, array: Items, value: Value) -> None:
    builder.store_atomic(value, array.first_word(), "release", 8)


def exchange(builder: Builder, array: Items, value: Value) -> Value:
    return builder.atomic_rmw("xchg", array.first_word(), value, "acquire")


def equal_items(builder: Builder, array: Items, index: Value, value: Value) -> Value:
    return _bits_equal(builder, array.load_vector(index), value)


def furthest_below(builder: Builder, array: Items, index: Value, count: Value, top: Value) -> Value:
    items = array.load_vector(index)
    counts = builder.icmp_signed("<", items.type(list(range(VECTOR_ITEMS))), _splat(builder, count, items))
    gaps = builder.select(counts, builder.sub(_splat(builder, top, items), items), items.type(0))
    most = _reduce(builder, "umax", gaps)
    number = builder.cttz(_bits_equal(builder, gaps, most), _TRUTH(1))
    return builder.or_(builder.shl(most, _WORD(VECTOR_SHIFT)), number)


def items_off_by(
    builder: Builder, first: Items, at: Value, second: Items, second_at: Value, gap: Value
) -> Value:
    return _bits_equal(builder, builder.sub(first.load_vector(at), second.load_vector(second_at)), gap)


def rows_off_by(
    builder: Builder, first: Items, at: Value, second: Items, second_at: Value, gap: Value
) -> Value:
    differences = []
    for step in map(_WORD, range(0, 4 * VECTOR_ITEMS, VECTOR_ITEMS)):
        gaps = builder.sub(
            first.load_vector(builder.add(at, step)), second.load_vector(builder.add(second_at, step))
        )
        differences.append(builder.xor(gaps, _splat(builder, gap, gaps)))
    return builder.zext(
        builder.icmp_signed("==", _reduce(builder, "or", reduce(builder.or_, differences)), _WORD(0)), _WORD
    )


def copy_items(builder: Builder, target: Items, at: Value, source: Items, source_at: Value) -> None:
    builder.store(source.load_vector(source_at), target.vector_at(at), align=target.item_bytes)


def _reduce(builder: Builder, operation: str, vector: Value) -> Value:
    item = vector.type.element
    name = f"llvm.vector.reduce.{operation}.v{VECTOR_ITEMS}{item}"
    function = builder.module.declare_intrinsic(name, fnty=ir.FunctionType(item, [vector.type]))
    return builder.zext(builder.call(function, [vector]), _WORD)


def _splat(builder: Builder, value: Value, like: Value) -> Value:
    first = builder.insert_element(like.type(None), builder.trunc(value, like.type.element), _HALF_WORD(0))
    return builder.shuffle_vector(first, like.type(None), ir.VectorType(_HALF_WORD, VECTOR_ITEMS)(None))


def _bits_equal(builder: Builder, vector: Value, value: Value) -> Value:
    truths = builder.icmp_signed("==", vector, _splat(builder, value, vector))
    return builder.zext(builder.bitcast(truths, ir.IntType(VECTOR_ITEMS)), _WORD)
