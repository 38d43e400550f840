"""The inlined kernel as plain data, and the memory that it declares."""

import re
from dataclasses import replace

from linefill.frontend import builtins, primitives
from linefill.frontend.linking import ENTRY
from linefill.frontend.llvm_text.instructions import alignment_of, read_blocks
from linefill.frontend.llvm_text.metadata import Metadata
from linefill.frontend.llvm_text.module import Module
from linefill.frontend.llvm_text.tokens import plain
from linefill.frontend.llvm_text.types import Types
from linefill.frontend.order import ordered
from linefill.frontend.signature import SPACES
from linefill.model.ir import Block, Function, Instruction, Variable

_HINTS = ("llvm.lifetime.", "llvm.assume", "llvm.experimental.noalias.", "llvm.prefetch", "llvm.invariant.")

Elements = dict[str, tuple[str, int]]  # by variable name: the name and size of its elements


def read_function(module: Module, metadata: Metadata) -> Function:
    types = Types(module.types)
    kernel = module.routines[ENTRY]
    bodies = read_blocks((kernel.body or "").split("\n"), types, metadata)
    successors = {name: tuple(dict.fromkeys(body[-1].blocks)) for name, body in bodies.items()}
    blocks = (
        Block(name, _cleaned(bodies[name]), successors[name], loops)
        for name, loops in ordered(successors).items()
    )
    return Function(kernel.arguments(types), tuple(blocks))


def _cleaned(instructions: list[Instruction]) -> tuple[Instruction, ...]:
    """Without hints to the optimiser, and with the library's helpers named as what they stand for."""
    kept: list[Instruction] = []
    for instruction in instructions:
        callee = instruction.callee or ""
        if callee.startswith("__linefill_"):
            instruction = replace(instruction, callee=builtins.base_name(callee))
        if callee in primitives.SYNCHRONISING and kept and kept[-1].opcode == "fence":
            kept.pop()
        if not callee.startswith(_HINTS):
            kept.append(instruction)
    return tuple(kept)


def declared_elements(metadata: Metadata) -> Elements:
    declared = (*metadata.of_kind("DIGlobalVariable"), *metadata.of_kind("DILocalVariable"))
    return {fields["name"]: metadata.element(fields["type"]) for fields in declared if "name" in fields}


def read_variables(module: Module, function: Function, elements: Elements) -> tuple[Variable, ...]:
    types = Types(module.types)
    variables = []
    for symbol in module.reachable([ENTRY]):
        if symbol in module.variables:
            found = module.read_global(symbol, types)
            size_bytes = types.layout(found.type).size_bytes
            name = _source_name(symbol, elements)
            variable = Variable(
                symbol,
                name,
                SPACES[found.address_space],
                size_bytes,
                found.alignment,
                *_element(name, elements),
            )
            if found.initial:
                contents, pointers = bytes(found.initial.contents), tuple(found.initial.pointers)
                variable = replace(variable, contents=contents, pointers=pointers)
            variables.append(replace(variable, space="constant") if variable.space == "private" else variable)
    for block in function.blocks:
        for alloca in block.instructions:
            if alloca.opcode == "alloca" and alloca.name:
                name = _source_name(alloca.name, elements)
                size = (alloca.offset_bytes, alignment_of(alloca))
                variables.append(Variable(alloca.name, name, "private", *size, *_element(name, elements)))
    return tuple(variables)


def _element(name: str, elements: Elements) -> tuple[str, int]:
    element_name, element_bytes = elements.get(name, ("byte", 1))
    return element_name, element_bytes or 1


def _source_name(symbol: str, elements: Elements) -> str:
    """Clang and LLVM decorate names: @kernel.tile, @__const.kernel.table, %tally.i, %tally12."""
    if symbol == primitives.SCRATCH_SYMBOL:
        return "work-group scratch"
    parts = plain(symbol).split(".")
    if parts[0] == "":
        return "a string"
    name = parts[0] if symbol[0] == "%" else next(part for part in reversed(parts) if not part.isdigit())
    while name not in elements and re.search(r"\d$", name):
        name = name[:-1]
    return name or "a temporary"
