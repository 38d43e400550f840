"""Adds to a kernel the calls by which runtime/watch.c follows its local memory.

A value read from memory that was never written is harmless until it is used: many correct kernels read past
the edge of a tile and throw the result away. So each value that may be such has a companion, its taint, and
only a tainted branch, address or global store is a fault.
"""

import ctypes
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import count

import numpy as np

from linefill.executor.runner import Runner
from linefill.executor.state import CELL_BYTES, Watch
from linefill.frontend import primitives
from linefill.frontend.dataflow import address_operands, written_by
from linefill.frontend.llvm_text.tokens import prefixed
from linefill.frontend.llvm_text.types import VOID
from linefill.model.ir import Block, Instruction, Kernel, Operand, Type

_WORD = Type("int", 64, 1, "i64")
_CLEAN = Operand(None, _WORD, 0, "0")


def watched(kernel: Kernel) -> Kernel:
    if not any(_may_be_local(kernel, i) for block in kernel.function.blocks for i in block.instructions):
        return kernel
    function = replace(kernel.function, blocks=_Instrumenter(kernel).blocks())
    return replace(kernel, function=function, digest=f"{kernel.digest} watched")


def start_watching(runner: Runner) -> None:
    accesses = [i.access for i in runner.probes if i.access and _may_be_local(runner.kernel, i)]
    smallest = min(
        (min(access.size_bytes & -access.size_bytes, access.alignment) for access in accesses), default=4
    )
    block = np.zeros(ctypes.sizeof(Watch), np.uint8)
    watch = Watch.from_buffer(block.data)
    watch.cell_shift = min(smallest, 4).bit_length() - 1
    watch.cells = runner.keep(
        np.zeros(((runner.placement.local_extent_bytes >> watch.cell_shift) + 1, CELL_BYTES), np.uint8)
    )
    watch.sub_group_barriers = runner.keep(np.zeros(runner.warps_per_group, np.int64))
    watch.handovers = runner.keep(np.zeros(runner.launch.group_size, np.int64))
    runner.fields.watch = runner.keep(block)


def _may_be_local(kernel: Kernel, instruction: Instruction) -> bool:
    """Our own scratch memory is left out."""
    access = instruction.access
    if access is None or access.roots == (primitives.SCRATCH_SYMBOL,):
        return False
    return access.space == "local" or ("addrspace(4)" in access.pointer.type.text and len(access.roots) != 1)


def _call(callee: str, operands: Iterable[Operand], name: str | None = None) -> Instruction:
    symbol = f"@{callee}.i64" if callee.startswith("llvm.") else f"@{callee}"
    return Instruction(name, "call", _WORD if name else VOID, tuple(operands), callee, symbol)


def _named(name: str) -> Operand:
    return Operand(name, _WORD, None, name)


def _is_lock_operation(instruction: Instruction) -> bool:
    return instruction.opcode == "cmpxchg" or bool({"xchg", "atomic"} & instruction.flags)


def _may_be_padding(value: Operand) -> bool:
    """A piece of a struct that is being copied whole."""
    return ("piece." in value.text and "piece.0." not in value.text) or "copyload" in value.text


class _Instrumenter:
    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        self._suspects = self._find_suspects()
        self._taints: dict[str | None, Operand] = {}
        self._probes, self._numbers = count(), count()
        self._written: list[Instruction] = []

    def blocks(self) -> tuple[Block, ...]:
        bodies = []
        for block in self._kernel.function.blocks:
            self._written = []
            for instruction in block.instructions:
                self._add(instruction)
            bodies.append(self._written)
        return tuple(
            replace(block, instructions=(*self._phis(block), *body))
            for block, body in zip(self._kernel.function.blocks, bodies, strict=True)
        )

    def _find_suspects(self) -> set[str | None]:
        instructions = [i for block in self._kernel.function.blocks for i in block.instructions if i.name]
        users: defaultdict[str | None, list[str | None]] = defaultdict(list)
        for instruction in instructions:
            for operand in () if instruction.access else instruction.operands:
                users[operand.name].append(instruction.name)
        pending = [i.name for i in instructions if _may_be_local(self._kernel, i)]
        suspects = set()
        while pending:
            if (name := pending.pop()) not in suspects:
                suspects.add(name)
                pending += users[name]
        return suspects

    def _phis(self, block: Block) -> list[Instruction]:
        return [
            replace(
                phi,
                name=prefixed(phi.name, "taint."),
                type=_WORD,
                operands=tuple(map(self._taint, phi.operands)),
            )
            for phi in block.instructions
            if phi.opcode == "phi" and phi.name and phi.name in self._suspects
        ]

    def _taint(self, operand: Operand) -> Operand:
        return self._taints.get(operand.name, _CLEAN)

    def _compute(self, callee: str, *operands: Operand) -> Operand:
        name = f"%taint.{next(self._numbers)}.value"
        self._written.append(_call(callee, operands, name))
        return _named(name)

    def _any(self, operands: Iterable[Operand]) -> Operand:
        first, *rest = [taint for taint in dict.fromkeys(map(self._taint, operands)) if taint.name] or [
            _CLEAN
        ]
        for taint in rest:
            first = self._compute("llvm.umax", first, taint)
        return first

    def _use(self, operands: Iterable[Operand]) -> None:
        taint = self._any(operands)
        if taint.name:
            self._written.append(_call("linefill_use", [taint]))

    def _add(self, instruction: Instruction) -> None:
        if instruction.opcode in ("br", "switch") or instruction.callee == "printf":
            self._use(instruction.operands)
        elif instruction.callee == primitives.SUB_GROUP_BARRIER:
            self._written += [instruction, _call("linefill_sub_group_barrier", [])]
        self._written.append(instruction)
        if instruction.access:
            self._add_access(instruction)
        elif instruction.name and instruction.name in self._suspects:
            self._taints[instruction.name] = self._result_taint(instruction, instruction.name)

    def _add_access(self, instruction: Instruction) -> None:
        access, value = instruction.access, written_by(instruction)
        assert access is not None
        probe = next(self._probes)
        self._use(address_operands(instruction))
        if _may_be_local(self._kernel, instruction):
            arguments = (
                Operand(None, _WORD, probe, str(probe)),
                access.pointer,
                self._taint(value or _CLEAN),
            )
            self._taints[instruction.name or ""] = self._compute("linefill_watch", *arguments)
        elif value and access.space in ("global", "image") and not _may_be_padding(value):
            self._use([value])
        if _is_lock_operation(instruction):
            self._written.append(_call("linefill_hand_over", []))

    def _result_taint(self, instruction: Instruction, name: str) -> Operand:
        operands = instruction.operands
        if instruction.opcode == "phi":
            return _named(prefixed(name, "taint."))
        if instruction.opcode == "insertelement":  # a vector counts as set once part of it is
            return self._taint(operands[1])
        if instruction.opcode == "shufflevector" and operands[1].name:
            return self._compute("llvm.umin", *map(self._taint, operands[:2]))
        if instruction.callee in ("select", "bitselect", "shuffle2", primitives.LANE_READ):
            return self._compute("llvm.umin", *map(self._taint, operands[:2]))
        if instruction.opcode == "select":
            return self._selected(operands, prefixed(name, "taint."))
        return self._any(operands)

    def _selected(self, operands: tuple[Operand, ...], name: str) -> Operand:
        condition, (when_true, when_false) = operands[0], map(self._taint, operands[1:])
        if condition.type.width > 1:
            return self._compute("llvm.umin", when_true, when_false)
        text = f"select i1 {condition.text}, i64 {when_true.text}, i64 {when_false.text}"
        self._written.append(
            Instruction(name, "select", _WORD, (condition, when_true, when_false), text=text)
        )
        return self._compute("llvm.umax", _named(name), self._taint(condition))
