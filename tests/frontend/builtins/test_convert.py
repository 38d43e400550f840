"""convert_* and vstore_half against exact rational arithmetic."""

import ctypes
import math
from fractions import Fraction

import numpy as np
import pytest

from linefill.executor import native

INTEGERS = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2"}
INTEGERS |= {"int": "i4", "uint": "u4", "long": "i8", "ulong": "u8"}
REALS = {"half": "f2", "float": "f4", "double": "f8"}
ROUNDINGS = {"_rte": round, "_rtz": math.trunc, "_rtp": math.ceil, "_rtn": math.floor}
BITS = {"half": "as_ushort", "float": "as_uint", "double": "as_ulong"}


def awkward_values(dtype):
    """Those around each power of two at which some type overflows or starts to round, and ties."""
    whole = [
        2**power + step for power in (0, 7, 8, 11, 15, 16, 24, 31, 32, 53, 63, 64) for step in (-1, 0, 1, 3)
    ]
    whole += [65504, 65519, 65520, 2**62 + 2**38 + 1]
    whole += [-value for value in whole]
    if dtype.kind != "f":
        return np.array([v for v in whole if np.iinfo(dtype).min <= v <= np.iinfo(dtype).max], dtype)
    small = [0.5, 1.5, 2.5, 0.3, 127.5, 1 + 2**-11, 1 + 2**-11 + 2**-40, 2**-25, 3e-6, 1e-42, 1e-300, 1e300]
    with np.errstate(over="ignore"):
        return np.array([*whole, *small, *(-v for v in small), math.inf, -math.inf, math.nan]).astype(dtype)


def exact_integer(value, dtype, rounding, saturate):
    least, greatest = np.iinfo(dtype).min, np.iinfo(dtype).max
    if value != value:
        return 0
    whole = value if math.isinf(value) else ROUNDINGS[rounding or "_rtz"](value)
    return (
        min(max(whole, least), greatest) if saturate else (whole - least) % (greatest - least + 1) + least
    ) % 2**64


def exact_real(value, dtype, rounding):
    if value == 0 or not math.isfinite(value):
        return value
    limits = np.finfo(dtype)
    exponent = abs(value).bit_length() if isinstance(value, int) else math.frexp(value)[1]
    step = Fraction(2) ** (max(exponent - 1, limits.minexp) - limits.nmant)
    rounded = ROUNDINGS[rounding or "_rte"](Fraction(value) / step) * step
    if abs(rounded) > float(limits.max):
        inward = rounding in ("_rtz", "_rtn" if value > 0 else "_rtp")
        rounded = float(limits.max) if inward else math.inf
    return math.copysign(rounded, value)


def same(got, expected):
    return [repr(float(value)) for value in got] == [repr(float(value)) for value in expected]


@pytest.mark.parametrize("source", ["char", "ushort", "int", "long", "ulong", *REALS])
def test_conversions(evaluate, source):
    values = awkward_values(np.dtype((INTEGERS | REALS)[source]))
    if source in REALS:  # out of range without _sat is undefined
        modes = [(True, rounding) for rounding in ("", *ROUNDINGS)]
    else:
        modes = [(False, ""), (True, ""), (True, "_rtp")]
    to_integers = {
        f"convert_{name}{'_sat' * saturate}{rounding}(x)": (dtype, rounding, saturate)
        for name, dtype in INTEGERS.items()
        for saturate, rounding in modes
    }
    to_reals = {
        f"{BITS[name]}(convert_{name}{rounding}(x))": (dtype, rounding)
        for name, dtype in REALS.items()
        for rounding in ("", *ROUNDINGS)
    }
    results = evaluate([*to_integers, *to_reals], {f"{source} x": values}, "ulong", np.uint64)
    for expression, how in to_integers.items():
        assert results[expression].tolist() == [exact_integer(v, *how) for v in values.tolist()], expression
    for expression, (dtype, rounding) in to_reals.items():
        got = results[expression].astype(dtype.replace("f", "u")).view(dtype)
        assert same(got, [exact_real(value, dtype, rounding) for value in values.tolist()]), expression


def test_vectors_convert_each_component(evaluate):
    values = np.array([[-3.5, 0.5, 1.5, 300.0]], np.float32)
    expected = {
        "convert_int4(convert_uchar4_sat_rte(x))": [0, 0, 2, 255],
        "convert_int4_rtn(x)": [-4, 0, 1, 300],
        "(int4)(convert_int3(x.wzx), as_int(1.0f))": [300, 1, -3, 0x3F800000],
    }
    results = evaluate(expected, {"float4 x": values}, "int4", np.dtype((np.int32, 4)))
    assert {expression: result[0].tolist() for expression, result in results.items()} == expected


@pytest.mark.parametrize("source", ["float", "double"])
def test_stores_of_half_round_as_named(run, source):
    values = awkward_values(np.dtype(REALS[source]))
    roundings = ("", *ROUNDINGS)
    stores = "".join(
        f"vstore_half{rounding}(x[i], 4 * (5 * i + {k}), out);"
        f"vstore_half3{rounding}(({source}3)x[i], 0, out + 4 * (5 * i + {k}) + 1);"
        for k, rounding in enumerate(roundings)
    )
    text = (
        f"kernel void test(global half *out, global {source} *x) {{ size_t i = get_global_id(0); {stores} }}"
    )
    out, _ = run(text, values.size, [np.zeros((values.size, 5, 4), np.float16), values])
    for k, rounding in enumerate(roundings):
        expected = [exact_real(value, "f2", rounding) for value in values.tolist()]
        assert same(out[:, k].ravel(), np.repeat(expected, 4)), rounding


def test_half_in_software_for_cpus_that_lack_it():
    """A half travels in the low bits of a floating-point register, so ctypes can pass it as a float."""
    extend, truncate = (
        ctypes.CFUNCTYPE(ctypes.c_float, ctypes.c_float)(native.runtime().address(name))
        for name in ("__extendhfsf2", "__truncsfhf2")
    )
    halves = np.arange(0, 2**16, 31, dtype=np.uint32)
    assert same(map(extend, halves.view(np.float32).tolist()), halves.astype(np.uint16).view(np.float16))
    floats = awkward_values(np.dtype(np.float32)).tolist()
    truncated = np.float32([truncate(value) for value in floats]).view(np.uint32).astype(np.uint16)
    assert same(truncated.view(np.float16), [exact_real(value, "f2", "_rte") for value in floats])
