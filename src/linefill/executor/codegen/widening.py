"""A writer whose lane loop takes several lanes a round, in the host's vector registers.

Idle lanes compute too. That is harmless, since nothing here traps, every load is checked, and a segment that
stores, or calls anything, is left to the scalar writer.
"""

import re
from math import gcd

from linefill.executor.codegen.plan import Plan
from linefill.executor.codegen.writer import Writer

_MOST_LANES, _FEWEST_LANES = 8, 4
_SCALAR = r"(?:i1|i8|i16|i32|i64|float|double|ptr)"
_SIMPLE = r"[-+%\w.]+"
_TYPED = re.compile(rf"(?<![\w%.])({_SCALAR}) ({_SIMPLE})(?=,|\)|$| to )")
_OWN_VALUE = re.compile(r"%t\d+\b")
_BINARY = "add|sub|mul|[su]div|[su]rem|shl|lshr|ashr|and|or|xor|fadd|fsub|fmul|fdiv|[if]cmp \\w+"
_CASTS = "trunc|[sz]ext|[su]itofp|fpext|fptrunc|bitcast|ptrtoint|inttoptr"
_INTRINSICS = "[su]min|[su]max|fmuladd|fabs|fshl|fshr|fpto[su]i.sat|[su]add.sat|[su]sub.sat"
_FORMS = {
    name: re.compile(pattern)
    for name, pattern in {
        "binary": rf"({_BINARY}) ({_SCALAR}) ({_SIMPLE}), ({_SIMPLE})",
        "cast": rf"({_CASTS}) ({_SCALAR}) ({_SIMPLE}) to ({_SCALAR})",
        "plain": rf"(?:select|freeze|fneg)(?:,? {_SCALAR} {_SIMPLE})+",
        "call": rf"call ({_SCALAR}) (@llvm\.(?:{_INTRINSICS}))\.[\w.]+(\((?:(?:, )?{_SCALAR} {_SIMPLE})+\))",
        "load": rf"load ({_SCALAR}), ptr ({_SIMPLE})(?:, align 1)?",
    }.items()
}


class NeedsScalarLanes(Exception):
    """The segment does something that has no vector form here."""


def lanes_at_once(warp_width: int) -> int:
    lanes = gcd(warp_width, _MOST_LANES)
    return lanes if lanes >= _FEWEST_LANES else 1


class WideWriter(Writer):
    """It is given scalar instructions. Those whose operands differ between lanes become vector ones."""

    def __init__(self, plan: Plan, index: int) -> None:
        super().__init__(plan, index)
        self.step = lanes_at_once(plan.warp_width)
        self._wide: set[str] = set()
        self._splats: dict[tuple[str, str], str] = {}
        self._bits = f"i{self.step}"
        remaining = self._scalar(f"trunc i64 {self._scalar('lshr i64 %left, %lane')} to {self._bits}")
        self._active = self._vector(f"bitcast {self._bits} {remaining} to {self._of('i1')}")
        numbers = ", ".join(f"i64 {lane}" for lane in range(self.step))
        self.lane = self._vector(
            f"add {self._of('i64')} {self._splat('i64', '%lane', self.each)}, <{numbers}>"
        )
        self._opening = len(self.each)

    @property
    def has_lane_work(self) -> bool:
        return len(self.each) > self._opening

    def do(self, text: str) -> None:
        if self.in_lanes:
            raise NeedsScalarLanes
        super().do(text)

    def compute(self, text: str, lines: list[str] | None = None) -> str:
        if (self.lines if lines is None else lines) is not self.each:
            return super().compute(text, lines)
        if text.startswith(("atomicrmw", "cmpxchg")) or (text.startswith("call") and "@llvm." not in text):
            raise NeedsScalarLanes
        if self._wide.isdisjoint(_OWN_VALUE.findall(text)):
            return super().compute(text, self.shared)
        return self._vector(self._widened(text.removesuffix(", !unpredictable !{}")))

    def load_row(self, type_: str, start: str, stride: int) -> str:
        row = self._vector(f"load {self._in_row(type_)}, ptr {self._row(start, stride)}, align 1")
        return self._vector(f"trunc {self._of('i8')} {row} to {self._of('i1')}") if type_ == "i1" else row

    def store_row(self, type_: str, value: str, start: str, stride: int, spares_idle: bool = True) -> None:
        stored, place, value = self._in_row(type_), self._row(start, stride), self._spread(type_, value)
        if type_ == "i1":
            value = self._vector(f"zext {self._of('i1')} {value} to {stored}")
        if spares_idle:  # a masked store is far slower on some hosts
            old = self._vector(f"load {stored}, ptr {place}, align 1")
            value = self._vector(f"select {self._of('i1')} {self._active}, {stored} {value}, {stored} {old}")
        self.each.append(f"store {stored} {value}, ptr {place}, align 1")

    def lane_bits(self, truth: str) -> str:
        active = self._vector(f"and {self._of('i1')} {self._spread('i1', truth)}, {self._active}")
        bits = self._scalar(f"bitcast {self._of('i1')} {active} to {self._bits}")
        return self._scalar(f"shl i64 {self._scalar(f'zext {self._bits} {bits} to i64')}, %lane")

    def _widened(self, text: str) -> str:
        if text.startswith("getelementptr"):  # which takes scalars and vectors together
            return _TYPED.sub(lambda found: self._typed(found) if found[2] in self._wide else found[0], text)
        if found := _FORMS["binary"].fullmatch(text):
            operation, type_, *operands = found.groups()
            return (
                f"{operation} {self._of(type_)} {', '.join(self._spread(type_, each) for each in operands)}"
            )
        if found := _FORMS["cast"].fullmatch(text):
            return f"{found[1]} {self._of(found[2])} {found[3]} to {self._of(found[4])}"
        if _FORMS["plain"].fullmatch(text):
            return _TYPED.sub(self._typed, text)
        if found := _FORMS["call"].fullmatch(text):
            return f"call {self._of(found[1])} {found[2]}{_TYPED.sub(self._typed, found[3])}"
        if found := _FORMS["load"].fullmatch(text):
            type_, all_lanes = self._of(found[1]), f"{self._of('i1')} splat (i1 true)"
            pointers = f"{self._of('ptr')} align 1 {found[2]}"
            return f"call {type_} @llvm.masked.gather({pointers}, {all_lanes}, {type_} zeroinitializer)"
        raise NeedsScalarLanes

    def _of(self, type_: str) -> str:
        return f"<{self.step} x {type_}>"

    def _in_row(self, type_: str) -> str:
        if not re.fullmatch(_SCALAR, type_):
            raise NeedsScalarLanes
        return self._of("i8" if type_ == "i1" else type_)

    def _row(self, start: str, stride: int) -> str:
        return self._scalar(f"getelementptr [{stride} x i8], ptr {start}, i64 %lane")

    def _typed(self, found: re.Match[str]) -> str:
        return f"{self._of(found[1])} {self._spread(found[1], found[2])}"

    def _spread(self, type_: str, value: str) -> str:
        if value in self._wide:
            return value
        if (type_, value) not in self._splats:
            self._splats[type_, value] = self._splat(type_, value, self.shared)
        return self._splats[type_, value]

    def _splat(self, type_: str, value: str, lines: list[str]) -> str:
        one = f"<1 x {type_}>"
        first = super().compute(f"insertelement {one} poison, {type_} {value}, i32 0", lines)
        return super().compute(
            f"shufflevector {one} {first}, {one} poison, {self._of('i32')} zeroinitializer", lines
        )

    def _scalar(self, text: str) -> str:
        return super().compute(text, self.each)

    def _vector(self, text: str) -> str:
        name = self._scalar(text)
        self._wide.add(name)
        return name
