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
    wide_operands: float = 0  # 64-bit ones, which may hold up the next instruction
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
WIDE_MULTIPLY = Cost(floats=1, wide_operands=2)  # of 32 bits by 32, added to 64
LONG_ADD = Cost(integers=2, depth=2)
RUNNING_POINTER = Cost(floats=1, integers=1, depth=0)  # it is moved on once for all the copies of a loop
SPECIAL = Cost(specials=1, depth=4.5)
CONVERSION = Cost(specials=1, depth=4.5)
BRANCH = Cost(others=1, depth=3)
JUMP_DEPTH = 2  # after everything before it, until the next instruction is fetched
START = Cost(others=2, depth=25)  # the stack pointer, and the first fetch of the arguments
# Once the divisor's reciprocal is known.
INTEGER_DIVISION = Cost(floats=5, integers=3, wide_operands=2, depth=10)
SIGNS = Cost(floats=1, integers=3, depth=3)  # what a signed division adds
FLOAT_DIVISION = Cost(floats=2, integers=1, depth=3)
SUBNORMAL_SCALING = Cost(floats=2, integers=1, depth=5)  # around a special function, unless math is relaxed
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
    ("sqrt rsqrt exp2", SPECIAL.then(SUBNORMAL_SCALING)),
    ("recip", Cost(floats=2, integers=3, specials=1, depth=10)),
    ("fdiv", Cost(floats=4, integers=3, specials=1, depth=11)),
    ("exp exp10", Cost(floats=7, integers=1, specials=1, depth=11)),
    ("log log2 log10 log1p expm1", Cost(floats=18, integers=9, depth=20)),
    ("sin cos sinpi cospi tan tanpi", Cost(floats=15, integers=7, specials=1, others=3, depth=27)),
    ("sincos", Cost(floats=18, integers=10, specials=1, others=3, depth=30)),
    ("tanh cbrt hypot smoothstep", Cost(floats=11, integers=4, specials=2, depth=16)),
    ("asin acos asinpi acospi", Cost(floats=15, integers=6, specials=1, depth=20)),
    ("atan atanpi erf frem fmod remainder", Cost(floats=16, integers=11, specials=2, depth=22)),
    (
        "atan2 atan2pi sinh cosh asinh acosh atanh",
        Cost(floats=23, integers=15, specials=2, others=2, depth=30),
    ),
    (
        "pow powr pown rootn erfc lgamma tgamma",
        Cost(floats=52, integers=24, specials=3, others=8, depth=60),
    ),
    ("ldexp frexp frexp_exponent ilogb logb nextafter", Cost(floats=2, integers=4, depth=5)),
)

DOUBLE_MATH = _table(
    ("fma mad fmuladd fmin fmax minnum maxnum min max step degrees radians select", DOUBLE),
    ("clamp mix fdim sign copysign maxmag minmag", DOUBLE.times(2)),
    ("floor ceil trunc rint round fract modf", CONVERSION),
    ("fdiv sqrt rsqrt recip", Cost(doubles=9, integers=3, specials=1, others=4, depth=30)),
    ("exp exp2 exp10 expm1", Cost(doubles=16, integers=2, floats=12, others=10, depth=34)),
    ("sin cos sinpi cospi", Cost(doubles=21, integers=9, specials=2, others=42, depth=50)),
    ("pow powr pown rootn lgamma tgamma", Cost(doubles=104, integers=22, specials=4, others=80, depth=150)),
)
OTHER_DOUBLE_MATH = Cost(doubles=31, integers=10, specials=2, others=40, depth=70)

INTEGER_MATH = _table(
    ("mad24 mul24", MULTIPLY),
    ("mul_hi mad_hi", WIDE_MULTIPLY),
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
# For each component, what the forms without `fast_` add to keep their squares in range.
RESCALING = _table(
    ("length distance", Cost(floats=6, integers=5, others=2, specials=0.3, depth=8)),
    ("normalize", Cost(floats=9, integers=9, others=3, specials=0.7, depth=12)),
)
