"""A function's text to blocks of instructions."""

import re
from collections.abc import Iterable

from linefill.frontend.llvm_text.metadata import Metadata
from linefill.frontend.llvm_text.tokens import NAME, Tokens, base_name
from linefill.frontend.llvm_text.types import VOID, Types, starts_type
from linefill.frontend.llvm_text.values import read_address, read_operand, read_value
from linefill.model.ir import Instruction, Operand, Type

_LABEL = re.compile(rf"({NAME}):")
_RESULT = re.compile(rf"\s+(?:(%{NAME}) = )?(?:(?:must|no)?tail )?")
_DEBUG = re.compile(r", !dbg (!\d+)")
_LOOP = re.compile(r", !llvm\.loop (!\d+)")
_ALIGNMENT = re.compile(r", align (\d+)")


def read_blocks(body: Iterable[str], types: Types, metadata: Metadata) -> dict[str, list[Instruction]]:
    blocks: dict[str, list[Instruction]] = {}
    lines = iter(body)
    for line in lines:
        if label := _LABEL.match(line):
            block = blocks["%" + label[1]] = []
        elif line.strip() and not line.lstrip().startswith((";", "#dbg_")):
            if line.startswith("  switch"):
                while "  ]" not in line:
                    line += next(lines)
            block.append(read_instruction(line, types, metadata))
    return blocks


def alignment_of(instruction: Instruction) -> int:
    found = _ALIGNMENT.search(instruction.text)
    return int(found[1]) if found else 1


def read_instruction(line: str, types: Types, metadata: Metadata) -> Instruction:
    result = _RESULT.match(line)
    assert result, line
    text = line[result.end() :].split(", !", 1)[0]
    debug = _DEBUG.search(line)
    parts = _Parts(Tokens(text), types)
    if (loop := _LOOP.search(line)) and metadata.mentions(loop[1], "llvm.loop.unroll.disable"):
        parts.flags.append("unroll.disable")
    return Instruction(
        name=result[1],
        opcode=parts.opcode,
        type=parts.type,
        operands=tuple(parts.operands),
        callee=base_name(parts.symbol) if parts.symbol else None,
        symbol=parts.symbol,
        flags=frozenset(parts.flags),
        blocks=tuple(parts.blocks),
        offset_bytes=parts.offset_bytes,
        terms=tuple(parts.terms),
        locations=metadata.locations(debug[1]) if debug else (),
        text=text,
    )


class _Parts:
    """Takes one instruction apart."""

    def __init__(self, tokens: Tokens, types: Types) -> None:
        self._tokens, self._types = tokens, types
        self.opcode = tokens.take()
        self.type = VOID
        self.operands: list[Operand] = []
        self.blocks: list[str] = []
        self.flags: list[str] = []
        self.terms: list[tuple[Operand, int]] = []
        self.offset_bytes = 0
        self.symbol: str | None = None
        while tokens.peek() not in ("", "label") and not starts_type(tokens.peek()):
            self.flags.append(tokens.take())
            if self.flags[-1] == "align" or tokens.peek() == "(":
                tokens.skip()
        getattr(self, f"_read_{self.opcode}", self._read_operation)()

    def _operand(self) -> Operand:
        self.operands.append(read_operand(self._tokens, self._types))
        return self.operands[-1]

    def _operand_list(self) -> None:
        self._operand()
        while self._tokens.peek() == "," and starts_type(self._tokens.peek(1)):
            self._tokens.take()
            self._operand()

    def _named_type(self, text: str) -> Type:
        return self._types.read(Tokens(text))

    def _read_operation(self) -> None:
        """Arithmetic, and casts."""
        self.type = self._operand().type
        if self._tokens.accept("to"):
            self.type = self._types.read(self._tokens)
        elif self._tokens.accept(","):
            self.operands.append(read_value(self._tokens, self._types, self.type))

    def _read_icmp(self) -> None:
        self._read_operation()
        self.type = self._named_type(f"<{self.type.width} x i1>" if self.type.text[0] == "<" else "i1")

    _read_fcmp = _read_icmp

    def _read_select(self) -> None:
        self._operand_list()
        self.type = self.operands[1].type

    _read_atomicrmw = _read_select

    def _read_insertelement(self) -> None:
        self._operand_list()
        self.type = self.operands[0].type

    _read_insertvalue = _read_insertelement

    def _read_extractelement(self) -> None:
        self._operand_list()
        self.type = self._types.layout(self.operands[0].type).element or VOID

    def _read_shufflevector(self) -> None:
        self._read_extractelement()
        self.type = self._named_type(f"<{self.operands[2].type.width} x {self.type.text}>")

    def _read_extractvalue(self) -> None:
        self.type = self._operand().type
        while self._tokens.accept(","):
            layout, index = self._types.layout(self.type), int(self._tokens.take())
            self.type = layout.element or layout.fields[index][1]

    def _read_cmpxchg(self) -> None:
        self._operand_list()
        self.type = self._named_type(f"{{ {self.operands[1].type.text}, i1 }}")

    def _read_load(self) -> None:
        self.type = self._types.read(self._tokens)
        self._tokens.expect(",")
        self._operand()

    def _read_store(self) -> None:
        self._operand_list()

    def _read_alloca(self) -> None:
        self.offset_bytes = self._types.layout(self._types.read(self._tokens)).size_bytes
        self.type = self._named_type("ptr")
        if self._tokens.accept(",") and starts_type(self._tokens.peek()):
            self.offset_bytes *= self._operand().value or 0

    def _read_getelementptr(self) -> None:
        self.operands, self.offset_bytes, self.terms = read_address(self._tokens, self._types)
        self.type = self.operands[0].type

    def _read_phi(self) -> None:
        tokens = self._tokens
        self.type = self._types.read(tokens)
        while tokens.accept("["):
            self.operands.append(read_value(tokens, self._types, self.type))
            tokens.expect(",")
            self.blocks.append(tokens.take())
            tokens.expect("]")
            tokens.accept(",")

    def _read_call(self) -> None:
        tokens = self._tokens
        self.type = self._types.read(tokens)
        if tokens.peek() == "(":  # the type of a variadic function
            tokens.skip()
        self.symbol = tokens.take()
        tokens.expect("(")
        while not tokens.accept(")") and tokens.peek() != "metadata":
            self._operand()
            tokens.accept(",")

    def _read_br(self) -> None:
        tokens = self._tokens
        while tokens.peek():
            if tokens.accept("label"):
                self.blocks.append(tokens.take())
            elif tokens.peek() in (",", "[", "]"):
                tokens.take()
            else:
                self._operand()

    _read_switch = _read_br

    def _read_ret(self) -> None:
        """These have no operand that matters: a kernel returns nothing."""

    _read_unreachable = _read_fence = _read_ret
