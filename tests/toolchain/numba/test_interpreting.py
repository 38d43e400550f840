"""Interpreted and compiled, the engine's language gives the same results. Interpreted, it checks indices."""

import numpy as np
import pytest

from linefill.model.progress import no_progress
from linefill.toolchain.numba.checked import checked
from linefill.toolchain.numba.entry_points import EntryPoint, load_entry_points
from linefill.toolchain.numba.intrinsics import (
    acquire,
    copy_items,
    count_bits,
    equal_items,
    exchange,
    furthest_below,
    highest_bit,
    items_off_by,
    lowest_bit,
    release,
    rows_off_by,
    seldom,
)
from linefill.toolchain.numba.marks import Marked, compiled
from linefill.toolchain.numba.structs import I32, U16, U32, Array, Struct, zeros


class Cell(Struct):
    short: U16
    signed: I32
    flag: bool


class State(Struct):
    cells: Array[Cell]
    tags: Array[I32]
    stamps: Array[U32]
    first: Array[int]
    second: Array[int]


@EntryPoint
def bits(value: int) -> tuple[int, int, int]:
    return count_bits(value), lowest_bit(value), highest_bit(value)


@EntryPoint
def searches(state: State, at: int, value: int) -> tuple[int, int, int, int]:
    return (
        equal_items(state.tags, at, value),
        furthest_below(state.stamps, at, at + 1, value),
        items_off_by(state.first, at, state.second, 0, value),
        rows_off_by(state.first, at, state.second, at, value),
    )


@EntryPoint
def stores(state: State, value: int) -> tuple[int, int, int, int, int]:
    cell = state.cells[1]
    cell.short = cell.signed = state.stamps[0] = value
    cell.flag = value != 0
    copy_items(state.second, 2, state.first, 1)
    release(state.first, value)
    old = exchange(state.first, 7)
    return cell.short, cell.signed + cell.flag, state.stamps[0], old, acquire(state.first) + state.second[9]


@compiled
def add(cell: Cell, amount: float) -> tuple[Cell, bool]:
    cell.signed += int(2 * amount)
    return cell, cell.signed > 0


@EntryPoint
def calls(state: State, value: int) -> tuple[int, int, int, int]:
    before = state.cells[0].signed
    cell, is_positive = add(state.cells[0], max(value, -2.5, min(value, 1) / 2))
    return before, state.cells[0].signed, cell.short + is_positive, min(3, value, seldom(value) * 2)


@pytest.fixture(scope="module")
def both():
    load_entry_points(no_progress, [bits, calls, searches, stores])
    return lambda entry, arguments: (entry(*arguments()), Marked.__call__(entry, *arguments()))


def state(seed=0):
    random = np.random.default_rng(seed)
    second = random.integers(0, 3, 48)
    return State(
        cells=zeros(Cell, 2),
        tags=random.integers(-1, 3, 48, "i4"),
        stamps=random.integers(0, 6, 48, "u4"),
        first=second + 1 + (random.random(48) < 0.02),
        second=second,
    )


@pytest.mark.parametrize(
    ("value", "expected"),
    [(0, (0, 64, -1)), (0b10100, (2, 2, 4)), (-1, (64, 0, 63)), (-1 << 63, (1, 63, 63))],
)
def test_bit_counts(both, value, expected):
    assert both(bits, lambda: [value]) == (expected, expected)


def test_vector_searches(both):
    results = [both(searches, lambda seed=seed: [state(seed), seed % 10, seed % 3]) for seed in range(90)]
    assert all(native == interpreted for native, interpreted in results)
    assert {native[3] for native, _ in results} == {0, 1}


@pytest.mark.parametrize("value", [0, 5, -1, 0x1_8000_8001])
def test_a_store_is_cut_to_its_field(both, value):
    native, interpreted = both(stores, lambda: [state(), value])
    assert native == interpreted
    assert native[0] == value & 0xFFFF


@pytest.mark.parametrize(
    ("value", "expected"), [(7, (0, 14, 1, 3)), (-3, (0, -3, 0, -6)), (-9, (0, -5, 0, -18))]
)
def test_calls_cast_their_arguments_and_see_what_the_callee_stored(both, value, expected):
    assert both(calls, lambda: [state(), value]) == (expected, expected)


@pytest.mark.parametrize("index", [-1, 2])
def test_an_index_out_of_bounds_is_caught(index):
    with pytest.raises(IndexError, match=f"index {index} in an array of 2"):
        checked(state()).cells[index]
    with pytest.raises(IndexError):
        checked(np.zeros(2, int))[index] = 1


def test_a_vector_that_overhangs_its_array_is_caught():
    with pytest.raises(IndexError):
        equal_items(np.zeros(8, "i4"), 1, 0)


def test_a_field_that_was_never_set_is_caught():
    with pytest.raises(ValueError, match=r"State\.tags is a null pointer"):
        _ = checked(State()).tags
