"""The text of one segment's function, and the values that it can name."""

import re
from itertools import count
from typing import Any

from linefill.executor.codegen.plan import Plan, stride_of
from linefill.executor.native import for_host
from linefill.executor.regions import OFFSET_BITS
from linefill.executor.state import ARGUMENT_BYTES, Context, Group, Warp
from linefill.frontend.llvm_text.tokens import NAME
from linefill.model.ir import Operand, Type

# A kernel's undefined behaviour must not become the host's, so promises about values are dropped.
_PROMISES = "nsw|nuw|nusw|exact|disjoint|inbounds|nneg|samesign|fast|nnan|ninf|nsz|arcp|contract|afn|reassoc"
_WORD = re.compile(rf"[%@]{NAME}|\b(?:{_PROMISES}) |\b(?:undef|poison)\b")
_BASES = {Context: "%context", Group: "%group", Warp: "%warp"}


def type_text(type_: Type) -> str:
    return for_host(type_.text)


class Writer:
    """Lines go to `shared`, which runs once for the warp, or to `each`, which then runs for each lane."""

    def __init__(self, plan: Plan, index: int) -> None:
        self.plan = plan
        self.index = index
        self.segment = plan.segments[index]
        self.shared: list[str] = []
        self.each: list[str] = []
        self.lines = self.shared
        self.step = 1  # how many lanes a round of `each` takes
        self.lane = "0" if plan.warp_width == 1 else "%lane"
        # By `in_lanes`: i1 values that say that an access is out of bounds.
        self.misses: dict[bool, list[str]] = {False: [], True: []}
        self._values: dict[str | None, str] = {}
        self._hoisted: dict[str, str] = {}
        self._numbers = count()

    @property
    def in_lanes(self) -> bool:
        return self.lines is self.each

    @property
    def has_lane_work(self) -> bool:
        return bool(self.each)

    def select(self, in_lanes: bool) -> None:
        self.lines = self.each if in_lanes else self.shared

    def do(self, text: str) -> None:
        self.lines.append(text)

    def compute(self, text: str, lines: list[str] | None = None) -> str:
        name = f"%t{next(self._numbers)}"
        (self.lines if lines is None else lines).append(f"{name} = {text}")
        return name

    def hoist(self, text: str) -> str:
        """For what is the same in all lanes and has no effect."""
        if text not in self._hoisted:
            self._hoisted[text] = self.compute(text, self.shared)
        return self._hoisted[text]

    def at(self, base: str, offset: int) -> str:
        return self.hoist(f"getelementptr i8, ptr {base}, i64 {offset}")

    def address_of(self, record: Any, field: str) -> str:
        return self.at(_BASES[record], getattr(record, field).offset)

    def field(self, record: Any, field: str, type_: str = "i64") -> str:
        return self.hoist(f"load {type_}, ptr {self.address_of(record, field)}")

    def item(self) -> str:
        """The work-item's linear id in its group."""
        return self.compute(f"add i64 {self.field(Warp, 'first_item')}, {self.lane}")

    def place(self, name: str | None) -> str:
        """Of a uniform value, or of the start of a varying one's row."""
        return self.at("%warp", self.plan.places[name])

    def load_row(self, type_: str, start: str, stride: int) -> str:
        """The lane's entry of a row."""
        return self.compute(f"load {type_}, ptr {self._entry(start, stride)}, align 1", self.each)

    def store_row(self, type_: str, value: str, start: str, stride: int, spares_idle: bool = True) -> None:
        """Without `spares_idle`, the entries of idle lanes may be lost."""
        self.each.append(f"store {type_} {value}, ptr {self._entry(start, stride)}, align 1")

    def lane_bits(self, truth: str) -> str:
        """A mask that has the lane's bit if an i1 value is true."""
        bit = self.compute(f"zext i1 {truth} to i64", self.each)
        return self.compute(f"shl i64 {bit}, {self.lane}", self.each)

    def define(self, name: str | None, value: str) -> None:
        self._values[name] = value

    def value(self, operand: Operand) -> str:
        return self.rewritten(operand.text)

    def typed(self, operand: Operand) -> str:
        return f"{type_text(operand.type)} {self.value(operand)}"

    def rewritten(self, text: str) -> str:
        """The kernel's IR with its values named as they are here."""
        return _WORD.sub(self._word, for_host(text))

    def _entry(self, start: str, stride: int) -> str:
        return self.compute(f"getelementptr [{stride} x i8], ptr {start}, i64 {self.lane}", self.each)

    def _word(self, found: re.Match[str]) -> str:
        word = found[0]
        if word[0] not in "%@":
            return "" if word.endswith(" ") else "zeroinitializer"
        if word not in self._values:
            self._values[word] = self._fetch(word)
        return self._values[word]

    def _fetch(self, name: str) -> str:
        plan = self.plan
        if name in plan.arguments:
            index = plan.arguments[name]
            address = self.at(self.field(Context, "arguments", "ptr"), index * ARGUMENT_BYTES)
            return self.hoist(
                f"load {type_text(plan.kernel.function.arguments[index].type)}, ptr {address}, align 1"
            )
        if name in plan.regions:
            return f"inttoptr (i64 {plan.regions[name] << OFFSET_BITS} to ptr)"
        if name not in plan.places:
            return name  # a type
        type_ = plan.liveness.values[plan.liveness.numbers[name]].type
        if plan.is_varying(name):
            return self.load_row(type_text(type_), self.place(name), stride_of(type_))
        return self.compute(f"load {type_text(type_)}, ptr {self.place(name)}, align 1", self.shared)
