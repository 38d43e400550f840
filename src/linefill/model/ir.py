"""A kernel's function after inlining, as plain data: LLVM's blocks and instructions, in LLVM's words."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from linefill.model.kernel import AccessKind, Location, Signature, Site, Space


@dataclass(frozen=True, slots=True)
class Type:
    kind: Literal["int", "float", "pointer", "void", "aggregate"]
    bits: int  # of one component; of the whole for an aggregate
    width: int = 1  # components
    text: str = ""  # "<4 x float>"


@dataclass(frozen=True, slots=True)
class Operand:
    name: str | None  # "%sum" for an argument or a result, "@table" for a variable; None for a constant
    type: Type
    value: int | None = None  # of an integer constant (signed) or its splat; for a variable, the offset in it
    text: str = ""  # without the type


@dataclass(frozen=True, slots=True)
class Access:
    """What one memory instruction does."""

    site: int  # in `Kernel.sites`
    kind: AccessKind
    space: Space  # for a generic pointer that may lie in several, the first; its region tells for sure
    size_bytes: int  # for an image, the most it can be: a texel takes its region's `element_bytes`
    alignment: int
    volatile: bool
    data_dependent: bool  # its address depends on what a buffer or an image holds
    pointer: Operand  # for an image, the image
    roots: tuple[str, ...]  # the arguments ("%a"), variables ("@t") and allocas that it may point into


@dataclass(frozen=True, slots=True)
class Instruction:
    """`operands` are in LLVM's order, without blocks and without the callee.

    A getelementptr's result is `operands[0] + offset_bytes + sum(index * stride_bytes)` over `terms`.
    A switch's operands are its value and then its cases.
    """

    name: str | None  # "%sum"; None if it has no result
    opcode: str  # "fadd", "load", "call", "phi", "br"
    type: Type  # of the result
    operands: tuple[Operand, ...]
    callee: str | None = None  # without mangling or type suffix: "exp", "get_global_id", "llvm.fmuladd"
    symbol: str | None = None  # the callee in full: "@_Z3expf"
    flags: frozenset[str] = frozenset()  # "nsw", "disjoint", a comparison's "slt", an atomicrmw's "add"
    blocks: tuple[str, ...] = ()  # a phi's incoming blocks; a branch's targets (a switch's default first)
    offset_bytes: int = 0  # for an alloca, its size
    terms: tuple[tuple[Operand, int], ...] = ()
    access: Access | None = None
    locations: tuple[Location, ...] = ()  # its own, then the calls that lead to it; empty if unknown
    text: str = ""  # after "name = ", without metadata


@dataclass(frozen=True, slots=True)
class Block:
    name: str  # "%for.body"
    instructions: tuple[Instruction, ...]  # phis first, the terminator last
    successors: tuple[str, ...]  # each once
    loops: tuple[str, ...] = ()  # the header blocks of the loops around it, outermost first


@dataclass(frozen=True)
class Function:
    arguments: tuple[Operand, ...]  # one for each parameter; a struct by value is a pointer to it
    blocks: tuple[Block, ...]  # the entry first; a loop's blocks together, header first, before its exits


@dataclass(frozen=True)
class Variable:
    """Memory that the kernel declares itself: an array, a table or a program-scope variable."""

    symbol: str  # "@kernel.tile", or an alloca's "%tally"
    name: str  # as in the source: "tile"
    space: Space
    size_bytes: int
    alignment: int
    element_name: str
    element_bytes: int
    contents: bytes = b""  # the start of its initial value; the rest is zero
    pointers: tuple[tuple[int, str, int], ...] = ()  # in that value: (where, to which symbol, at what offset)


def round_up(size: int, alignment: int) -> int:
    return -(-size // alignment) * alignment


def lay_out(variables: Iterable[Variable]) -> tuple[dict[str, int], int]:
    """The offset of each, by symbol, when they lie one after another; and the bytes that they take."""
    offsets, end = {}, 0
    for variable in variables:
        offsets[variable.symbol] = round_up(end, variable.alignment)
        end = offsets[variable.symbol] + variable.size_bytes
    return offsets, end


@dataclass(frozen=True)
class Removed:
    """An access in the source that the optimiser took out, or moved out of a loop."""

    site: Site
    how: Literal["removed", "hoisted"]


@dataclass(frozen=True)
class Kernel:
    signature: Signature
    function: Function
    sites: tuple[Site, ...]
    variables: tuple[Variable, ...]
    removed: tuple[Removed, ...]
    sources: dict[str, str]  # the text of each file that has a site
    local_bytes: int  # of its own __local variables
    private_bytes: int  # of the arrays that stay in memory, for each work-item
    has_barrier: bool
    program_takes_constants: bool  # whether any kernel of its program has a __constant pointer argument
    address_buffers: frozenset[str]  # the arguments whose contents reach an address
    branch_buffers: frozenset[str]  # and those whose contents reach a branch
    location: Location  # of its name
    optimised: bool
    support: str  # LLVM IR of the types and functions that its instructions name, for the executor
    digest: str  # differs whenever anything above does
