"""The few operations that Numba lacks: bit counts, vector searches, calls by address and atomics."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic

from linefill.simulator.engine.structs import HOST_LINE_BYTES, item_address

VECTOR_ITEMS = 8  # the vector operations read this many, so their arrays need that much spare room at the end
HOST_LINE_WORDS = HOST_LINE_BYTES // 8

_WORD, _HALF_WORD = ir.IntType(64), ir.IntType(32)


@intrinsic
def count_bits(typing_context: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, values: builder.ctpop(values[0])


@intrinsic
def lowest_bit(typing_context: Any, bits: Any) -> Any:
    """The position of the lowest set bit."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.IntType(1)(0))

    return types.int64(types.int64), generate


@intrinsic
def highest_bit(typing_context: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.sub(_WORD(63), builder.ctlz(values[0], ir.IntType(1)(0)))

    return types.int64(types.int64), generate


@intrinsic
def call_address(typing_context: Any, address: Any, arguments: Any) -> Any:
    """Calls a C function of integers and pointers. Passing its address keeps the caller cacheable."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        words = [builder.extract_value(values[1], index) for index in range(len(arguments))]
        function_type = ir.FunctionType(_WORD, [_WORD] * len(words))
        return builder.call(builder.inttoptr(values[0], function_type.as_pointer()), words)

    return types.int64(types.int64, types.UniTuple(types.int64, len(arguments))), generate


@intrinsic
def prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """Reads an item for nothing, so that it is in the host's caches. A prefetch hint may be dropped."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.load_atomic(item_address(builder, array.item, *values), "monotonic", 1)  # which LLVM keeps
        return context.get_dummy_value()

    return types.none(array, types.int64), generate


@intrinsic
def acquire(typing_context: Any, array: Any) -> Any:
    """Reads the first item, and then sees all that another thread wrote before it released the item."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load_atomic(builder.bitcast(values[0], _WORD.as_pointer()), "acquire", 8)

    return types.int64(array), generate


@intrinsic
def release(typing_context: Any, array: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store_atomic(values[1], builder.bitcast(values[0], _WORD.as_pointer()), "release", 8)
        return context.get_dummy_value()

    return types.none(array, types.int64), generate


@intrinsic
def exchange(typing_context: Any, array: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.atomic_rmw("xchg", builder.bitcast(values[0], _WORD.as_pointer()), values[1], "acquire")

    return types.int64(array, types.int64), generate


@intrinsic
def equal_items(typing_context: Any, array: Any, index: Any, value: Any) -> Any:
    """Of the 32-bit items from the index on, one bit for each that has the value."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        items = _load_vector(builder, array, *values[:2], _HALF_WORD)
        return _bits(builder, builder.icmp_signed("==", items, _splat(builder, values[2], _HALF_WORD)))

    return types.int64(array, types.int64, types.int64), generate


@intrinsic
def furthest_below(typing_context: Any, array: Any, index: Any, count: Any, top: Any) -> Any:
    """Of up to `count` 32-bit items from the index on: the most that one is below `top`, modulo 2^32, and
    which item that is."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        items = _load_vector(builder, array, *values[:2], _HALF_WORD)
        numbers, count, top = (
            items.type(list(range(VECTOR_ITEMS))),
            *(_splat(builder, value, _HALF_WORD) for value in values[2:]),
        )
        gaps = builder.select(builder.icmp_signed("<", numbers, count), builder.sub(top, items), items.type(0))
        name, function_type = f"llvm.vector.reduce.umax.v{VECTOR_ITEMS}i32", ir.FunctionType(_HALF_WORD, [gaps.type])
        most = builder.call(get_or_insert_function(builder.module, function_type, name), [gaps])
        found = _bits(builder, builder.icmp_signed("==", gaps, _splat(builder, most, _HALF_WORD)))
        results = builder.zext(most, _WORD), builder.cttz(found, ir.IntType(1)(1))
        return context.make_tuple(builder, signature.return_type, results)

    return types.UniTuple(types.int64, 2)(array, types.int64, types.int64, types.int64), generate


@intrinsic
def items_off_by(typing_context: Any, first: Any, at: Any, second: Any, second_at: Any, gap: Any) -> Any:
    """Of two runs of 64-bit items, one bit for each pair in which the first is `gap` above the second."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        runs = (_load_vector(builder, first, *pair, _WORD) for pair in (values[:2], values[2:4]))
        return _bits(builder, builder.icmp_signed("==", builder.sub(*runs), _splat(builder, values[4], _WORD)))

    return types.int64(first, types.int64, second, types.int64, types.int64), generate


@intrinsic
def copy_items(typing_context: Any, target: Any, at: Any, source: Any, source_at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        items = _load_vector(builder, source, *values[2:], _WORD)
        address = item_address(builder, target.item, *values[:2])
        builder.store(items, builder.bitcast(address, items.type.as_pointer()), align=8)
        return context.get_dummy_value()

    return types.none(target, types.int64, source, types.int64), generate


def _load_vector(builder: Any, array: Any, base: Any, index: Any, item: Any) -> Any:
    pointer = ir.VectorType(item, VECTOR_ITEMS).as_pointer()
    return builder.load(builder.bitcast(item_address(builder, array.item, base, index), pointer), align=4)


def _splat(builder: Any, value: Any, item: Any) -> Any:
    vector, zeros = ir.VectorType(item, VECTOR_ITEMS), ir.VectorType(_HALF_WORD, VECTOR_ITEMS)(None)
    first = builder.insert_element(vector(None), builder.trunc(value, item), _HALF_WORD(0))
    return builder.shuffle_vector(first, vector(None), zeros)


def _bits(builder: Any, truths: Any) -> Any:
    return builder.zext(builder.bitcast(truths, ir.IntType(VECTOR_ITEMS)), _WORD)
