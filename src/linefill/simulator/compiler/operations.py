"""What each kind of operation takes on a GPU, for one component.

The counts for built-ins and for division follow the code that NVIDIA's compiler makes of them
(accuracy/micro). Other vendors publish none, so the same counts are assumed for them.
"""

from typing import NamedTuple


class Cost(NamedTuple):
    """Operations on each pipe. Every one also takes an issue slot."""

    floats: float = 0
    integers: float = 0
    doubles: float = 0
    specials: float = 0
    others: float = 0  # moves, branches and requests
    depth: float = 1  # how many of them lie one behind another, in ordinary latencies

    @property
    def issued(self) -> float:
        return self.floats + self.integers + self.doubles + self.specials + self.others

    def times(self, factor: float) -> "Cost":
        """That many side by side."""
        return Cost(*(count * factor for count in self[:-1]), self.depth)  # type: ignore[call-arg]

    def then(self, other: "Cost") -> "Cost":
        return Cost(*(mine + theirs for mine, theirs in zip(self, other, strict=True)))


FREE = Cost(depth=0)
FLOAT, INTEGER, OTHER = Cost(floats=1), Cost(integers=1), Cost(others=1)
DOUBLE = Cost(doubles=1, depth=2)
MULTIPLY = Cost(floats=1)  # integers multiply in the float pipe
SPECIAL = Cost(specials=1, depth=4.5)
CONVERSION = Cost(specials=1, depth=4.5)
BRANCH = Cost(others=1, depth=3)
JUMP_DEPTH = 2  # after everything before it, until the next instruction is fetched
START = Cost(others=2, depth=25)  # the stack pointer, and the first fetch of the arguments
INTEGER_DIVISION = Cost(floats=4, integers=5, depth=10)  # once the divisor's reciprocal is known
INTEGER_RECIPROCAL = Cost(floats=3, integers=2, specials=3, depth=20)
WORK_ITEM_ID = Cost(others=1, depth=6)
GLOBAL_ID = Cost(integers=2, others=4, depth=8)
LANE_EXCHANGE = Cost(others=1, integers=1, depth=6)


def _table(*rows: tuple[str, Cost]) -> dict[str, Cost]:
    return {name: cost for names, cost in rows for name in names.split()}


FAST_MATH = _table(
    ("sqrt rsqrt recip exp2 log2", SPECIAL),
    ("divide exp exp10 log log10 sin cos", FLOAT.then(SPECIAL)),
    ("tan powr", Cost(floats=2, specials=2.5, depth=11)),
)

SINGLE_MATH = _table(
    ("fma mad fmuladd degrees radians", FLOAT),
    ("fmin fmax minnum maxnum min max step select", INTEGER),  # comparisons share the integers' pipe
    ("clamp sign copysign maxmag minmag", Cost(integers=2, depth=2)),
    ("mix fdim", Cost(floats=2, depth=2)),
    ("floor ceil trunc rint", CONVERSION),
    ("round fract modf", Cost(floats=2, specials=1, depth=5)),
    ("sqrt rsqrt exp2 recip", Cost(floats=3, specials=1, depth=10)),
    ("fdiv", Cost(floats=5, integers=2, specials=1, depth=11)),
    ("exp exp10", Cost(floats=7, integers=1, specials=1, depth=11)),
    ("log log2 log10 log1p expm1", Cost(floats=18, integers=8, depth=20)),
    ("sin cos sinpi cospi", Cost(floats=13, integers=8, specials=1, others=3, depth=27)),
    ("tan tanpi sincos", Cost(floats=20, integers=8, specials=2, others=3, depth=30)),
    ("tanh sinh cosh cbrt hypot smoothstep", Cost(floats=12, integers=3, specials=2, depth=16)),
    ("asin acos atan asinpi acospi atanpi erf", Cost(floats=18, integers=4, specials=1, depth=20)),
    (
        "atan2 atan2pi asinh acosh atanh erfc frem fmod remainder",
        Cost(floats=26, integers=9, specials=2, depth=30),
    ),
    ("pow powr pown rootn lgamma tgamma", Cost(floats=32, integers=10, specials=2, others=2, depth=40)),
    ("ldexp frexp frexp_exponent ilogb logb nextafter", Cost(floats=2, integers=4, depth=5)),
)

DOUBLE_MATH = _table(
    ("fma mad fmuladd fmin fmax minnum maxnum min max step degrees radians select", DOUBLE),
    ("clamp mix fdim sign copysign maxmag minmag", DOUBLE.times(2)),
    ("floor ceil trunc rint round fract modf", CONVERSION),
    ("fdiv sqrt rsqrt recip", Cost(doubles=9, integers=3, specials=1, others=4, depth=30)),
    ("exp exp2 exp10 expm1", Cost(doubles=16, integers=4, others=4, depth=34)),
    ("sin cos sinpi cospi", Cost(doubles=16, integers=20, specials=2, others=22, depth=50)),
    ("pow powr pown rootn lgamma tgamma", Cost(doubles=85, integers=40, specials=2, others=25, depth=150)),
)
OTHER_DOUBLE_MATH = Cost(doubles=32, integers=22, specials=1, others=27, depth=70)

INTEGER_MATH = _table(
    ("mad24 mul24", MULTIPLY),
    ("mul_hi mad_hi", MULTIPLY.times(2)),
    ("clz ctz ctlz cttz popcount ctpop bitreverse", CONVERSION),
    ("clamp abs_diff hadd rhadd add_sat sub_sat upsample", Cost(integers=2, depth=2)),
    ("mad_sat", Cost(floats=2, integers=3, depth=4)),
)

# For a whole vector: operations for each component, and then once.
GEOMETRY = {
    "dot": (1, None),
    "cross": (2, None),
    "length": (1, "sqrt"),
    "distance": (2, "sqrt"),
    "normalize": (2, "rsqrt"),
}
