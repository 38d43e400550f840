"""Ties each memory instruction to an access in the source, and finds what the optimiser did with the rest."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from linefill.frontend.dataflow import Dataflow, access_kind, address_operands, pointer_of, written_by
from linefill.frontend.llvm_text.instructions import alignment_of
from linefill.frontend.llvm_text.types import stored_bytes
from linefill.frontend.signature import SPACES
from linefill.model.ir import Access, Block, Function, Instruction, Operand, Removed, Variable
from linefill.model.kernel import Location, Signature, Site, Space

_LARGEST_TEXEL_BYTES = 16


@dataclass(frozen=True)
class Found:
    """A memory instruction. Its site's line is 0 if the optimiser dropped or merged its location."""

    instruction: Instruction
    block: Block
    site: Site


class Survey:
    """The memory instructions of one version of the kernel."""

    def __init__(
        self, function: Function, variables: tuple[Variable, ...], signature: Signature, at: Location
    ) -> None:
        self.function = function
        self.variables = variables
        self._nowhere = replace(at, source_line=0, column=0)
        parameters = {a.name or "": p for a, p in zip(function.arguments, signature.parameters, strict=True)}
        self._structs = {symbol for symbol, parameter in parameters.items() if parameter.kind == "value"}
        self._memories: dict[str, tuple[str, Space]] = {v.symbol: (v.name, v.space) for v in variables}
        self._memories |= {
            s: (p.name, "constant" if p.kind == "value" else p.space) for s, p in parameters.items()
        }
        buffers = {s: p.name for s, p in parameters.items() if p.kind in ("buffer", "image")}
        self.flow = Dataflow(function, variables, buffers)
        self.definitions = {
            i.name: (i, block) for block in function.blocks for i in block.instructions if i.name
        }
        self.found = list(self._find())

    def _find(self) -> Iterator[Found]:
        for block in self.function.blocks:
            for instruction in block.instructions:
                kind = access_kind(instruction)
                if kind and not self._is_argument(pointer_of(instruction)):
                    location, *callers = instruction.locations or (self._nowhere,)
                    site = Site(location, tuple(callers), *self._buffer_and_space(instruction), kind)
                    yield Found(instruction, block, site)

    def _is_argument(self, pointer: Operand) -> bool:
        """A fixed field of a struct passed by value arrives as any other argument does."""
        while pointer.name in self.definitions:
            step = self.definitions[pointer.name][0]
            if step.opcode != "getelementptr" or step.terms:
                return False
            pointer = step.operands[0]
        return pointer.name in self._structs

    def _buffer_and_space(self, instruction: Instruction) -> tuple[str, Space]:
        pointer = pointer_of(instruction)
        number = re.search(r"\d", pointer.type.text)
        stated = "image" if instruction.callee else SPACES.get(int(number[0]) if number else 0)
        memories = [self._memories[root] for root in self.flow.roots(pointer)]
        memories = [memory for memory in memories if memory[1] == stated] or memories
        if not memories:
            return "?", stated or "global"
        return "|".join(dict.fromkeys(name for name, _ in memories)), memories[0][1]

    def access(self, found: Found, site: int) -> Access:
        instruction = found.instruction
        moved = written_by(instruction) or instruction
        return Access(
            site=site,
            kind=found.site.kind,
            space=found.site.space,
            size_bytes=_LARGEST_TEXEL_BYTES if instruction.callee else stored_bytes(moved.type),
            alignment=alignment_of(instruction),
            volatile="volatile" in instruction.flags,
            data_dependent=bool(self.flow.sources(address_operands(instruction))),
            pointer=pointer_of(instruction),
            roots=self.flow.roots(pointer_of(instruction)),
        )

    def is_invariant(self, found: Found) -> bool:
        """Whether its address is computed only from values that its innermost loop does not change."""
        pending = [operand.name for operand in address_operands(found.instruction)]
        for name in pending:
            instruction, block = self.definitions.get(name or "", (None, None))
            if instruction and block and found.block.loops[-1] in block.loops:
                if instruction.opcode == "phi":
                    return False
                pending += [operand.name for operand in instruction.operands if operand.name not in pending]
        return True


class Matching:
    """The optimised kernel's memory instructions, each with the site that it came from."""

    def __init__(self, final: Survey, written: Survey, fallback: Location) -> None:
        self._final, self._written, self._fallback = final, written, fallback
        self._by_name = {found.instruction.name: found for found in written.found if found.instruction.name}
        self._by_use: defaultdict[tuple[str, str], list[Found]] = defaultdict(list)
        for found in written.found:
            for buffer in found.site.buffer.split("|"):
                self._by_use[buffer, found.site.kind].append(found)
        self._located = {_place(found.site) for found in final.found}
        self.sites = [
            found.site if found.site.location.source_line else self._guess(found) for found in final.found
        ]

    def _guess(self, found: Found) -> Site:
        origin = self._namesake(found) or self._nearest(found)
        if origin is None or not origin.site.location.source_line:
            return replace(found.site, location=self._fallback, inlined_at=())
        return replace(found.site, location=origin.site.location, inlined_at=origin.site.inlined_at)

    def _namesake(self, found: Found) -> Found | None:
        name = found.instruction.name or ""
        while "." in name and name not in self._by_name:
            name = name.rpartition(".")[0]
        return self._by_name.get(name)

    def _nearest(self, found: Found) -> Found | None:
        """Of the same buffer and kind: one that has no other instruction, at the same address if possible."""
        address = pointer_of(found.instruction).name
        near = (instruction.locations for instruction in found.block.instructions)
        line = next((chain[0].source_line for chain in near if chain and chain[0].source_line), 0)
        return min(
            self._by_use[found.site.buffer.split("|")[0], found.site.kind],
            key=lambda origin: (
                pointer_of(origin.instruction).name != address,
                _place(origin.site) in self._located,
                abs(origin.site.location.source_line - line),
            ),
            default=None,
        )

    def removed(self) -> tuple[Removed, ...]:
        survivors: defaultdict[object, list[Found]] = defaultdict(list)
        for found, site in zip(self._final.found, self.sites, strict=True):
            survivors[_place(site)].append(found)
        # Where two branches' accesses became one, that one stands for both.
        merged = {
            (buffer, found.site.kind)
            for found in self._final.found
            if found.instruction.locations and not found.site.location.source_line
            for buffer in found.site.buffer.split("|")
        }
        fates: dict[Site, Literal["removed", "hoisted"]] = {}
        for found in self._written.found:
            site, left = found.site, survivors[_place(found.site)]
            if site.space == "private" or not site.location.source_line:
                continue
            if not left and (site.buffer, site.kind) not in merged:
                fates[site] = "removed"
            elif left and self._left_its_loop(found, left):
                fates[site] = "hoisted"
        return tuple(Removed(site, how) for site, how in fates.items())

    def _left_its_loop(self, origin: Found, survivors: list[Found]) -> bool:
        """Unrolling also takes an access out of a loop, but leaves copies of it that keep their line."""
        is_shallower = all(len(found.block.loops) < len(origin.block.loops) for found in survivors)
        is_unrolled = sum(bool(found.site.location.source_line) for found in survivors) > 1
        return is_shallower and not is_unrolled and self._written.is_invariant(origin)

    def with_accesses(self) -> tuple[Function, tuple[Site, ...]]:
        """The function with each memory instruction's `access` set, and its sites in the source's order."""
        sites = tuple(sorted(dict.fromkeys(self.sites), key=_source_order))
        numbers = {site: number for number, site in enumerate(sites)}
        accesses: Mapping[int, Access] = {
            id(found.instruction): self._final.access(found, numbers[site])
            for found, site in zip(self._final.found, self.sites, strict=True)
        }
        blocks = tuple(
            replace(
                block,
                instructions=tuple(
                    replace(i, access=accesses[id(i)]) if id(i) in accesses else i for i in block.instructions
                ),
            )
            for block in self._final.function.blocks
        )
        return replace(self._final.function, blocks=blocks), sites


def _place(site: Site) -> object:
    return site.location, site.inlined_at, site.kind


def _source_order(site: Site) -> list[tuple[int, int]]:
    return [
        (location.source_line, location.column) for location in (*reversed(site.inlined_at), site.location)
    ]
