"""Where each pointer may point, and which buffers' contents reach each value."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

from linefill.ir.function import Function, Instruction, Operand
from linefill.ir.kernel import Variable
from linefill.ir.opcodes import Opcode

Names = frozenset[str]

_NONE: Names = frozenset()
_ANYWHERE = "?"


class PointsTo:
    """Ignores the order of instructions, so each answer may hold too much but never too little.

    `buffers` maps the arguments that hold the user's data to their names.
    """

    def __init__(self, function: Function, variables: Iterable[Variable], buffers: Mapping[str, str]) -> None:
        self._instructions = list(function.instructions())
        pointers = [argument.name for argument in function.arguments if argument.type.kind == "pointer"]
        self._roots = defaultdict(frozenset, {name: frozenset([name]) for name in pointers if name})
        self._held_pointers = defaultdict(frozenset, dict.fromkeys(buffers, frozenset([_ANYWHERE])))
        for variable in variables:
            self._roots[variable.symbol] = frozenset([variable.symbol])
            self._held_pointers[variable.symbol] = frozenset(symbol for _, symbol, _ in variable.pointers)
            if variable.space == "global":
                self._held_pointers[variable.symbol] |= {_ANYWHERE}
        self._sources: defaultdict[str, Names] = defaultdict(frozenset)
        self._held_sources = defaultdict(
            frozenset, {root: frozenset([name]) for root, name in buffers.items()}
        )
        self._changed = True
        self._settle(self._trace_roots)
        for instruction in self._instructions:
            if instruction.type.kind == "pointer" and not self._roots[instruction.name or ""]:
                self._add(self._roots, instruction.name, frozenset([_ANYWHERE]))
        if self._changed:
            self._settle(self._trace_roots)
        self._settle(self._trace_sources)

    def roots(self, pointer: Operand) -> tuple[str, ...]:
        """The arguments and variables that it may point into; none if it may point anywhere."""
        found = _union(self._roots, [pointer])
        return () if _ANYWHERE in found else tuple(sorted(found))

    def sources(self, operands: Iterable[Operand]) -> Names:
        """The buffers whose contents reach any of them."""
        return _union(self._sources, operands)

    def _settle(self, trace: Callable[[Instruction], None]) -> None:
        self._changed = True
        while self._changed:
            self._changed = False
            for instruction in self._instructions:
                trace(instruction)

    def _add(self, table: defaultdict[str, Names], key: str | None, names: Names) -> None:
        if key and not names <= table[key]:
            table[key] |= names
            self._changed = True

    def _trace_roots(self, instruction: Instruction) -> None:
        if instruction.access_kind:
            self._trace_memory(instruction, self._roots, self._held_pointers, _NONE)
        elif instruction.opcode is Opcode.GETELEMENTPTR:
            self._add(self._roots, instruction.name, _union(self._roots, instruction.operands[:1]))
        elif instruction.opcode is Opcode.SELECT:
            self._add(self._roots, instruction.name, _union(self._roots, instruction.operands[1:]))
        elif instruction.opcode not in ("icmp", "alloca") and instruction.type.kind != "float":
            self._add(self._roots, instruction.name, _union(self._roots, instruction.operands))

    def _trace_sources(self, instruction: Instruction) -> None:
        if instruction.access_kind:
            chosen_by = self.sources(instruction.address_operands)
            self._trace_memory(instruction, self._sources, self._held_sources, chosen_by)
        else:
            self._add(self._sources, instruction.name, self.sources(instruction.operands))

    def _trace_memory(
        self,
        access: Instruction,
        values: defaultdict[str, Names],
        held: defaultdict[str, Names],
        extra: Names,
    ) -> None:
        targets = _union(self._roots, [access.pointer])
        if _ANYWHERE in targets or (not targets and values is self._sources):
            targets = frozenset(held)
        if written := access.written:
            for root in targets:
                self._add(held, root, _union(values, [written]) | extra)
        found = extra.union(*(held[root] for root in targets))
        self._add(values, access.name, found if access.type.kind == "pointer" else found - {_ANYWHERE})


def _union(table: Mapping[str, Names], operands: Iterable[Operand]) -> Names:
    found = _NONE
    for operand in operands:
        if names := table.get(operand.name or ""):
            found = found | names if found else names
    return found
