"""Math functions against NumPy in long double, within the specification's limits."""

import math

import numpy as np
import pytest

PI = 4 * np.arctan(np.longdouble(1))
INF, NAN = math.inf, math.nan
TYPES = {"half": np.float16, "float": np.float32, "double": np.float64}


def sin_pi(x):
    turn = np.fmod(x, 2)
    nearest = np.rint(turn)
    return np.sin(PI * (turn - nearest)) * np.where(nearest % 2, -1, 1)


def cos_pi(x):
    return sin_pi(0.5 - np.abs(np.fmod(x, 2)))


def remainder(x, y):
    return np.array([math.remainder(a, b) for a, b in zip(x, y, strict=True)])


# Each expression's reference, and its limit in ulps for float and double. Half is held to 2 at most.
FUNCTIONS = {
    "acospi(x)": (lambda x, y, n: np.arccos(x) / PI, 5),
    "asinpi(x)": (lambda x, y, n: np.arcsin(x) / PI, 5),
    "atanpi(x)": (lambda x, y, n: np.arctan(x) / PI, 5),
    "atan2pi(x, y)": (lambda x, y, n: np.arctan2(x, y) / PI, 6),
    "cbrt(x)": (lambda x, y, n: np.cbrt(x), 2),
    "cospi(x)": (lambda x, y, n: cos_pi(x), 4),
    "sinpi(x)": (lambda x, y, n: sin_pi(x), 4),
    "tanpi(x)": (lambda x, y, n: np.where(cos_pi(x) == 0, NAN, sin_pi(x) / cos_pi(x)), 6),
    "exp(x)": (lambda x, y, n: np.exp(x), 3),
    "exp10(x)": (lambda x, y, n: 10**x, 3),
    "expm1(x)": (lambda x, y, n: np.expm1(x), 3),
    "log1p(x)": (lambda x, y, n: np.log1p(x), 2),
    "tan(x)": (lambda x, y, n: np.tan(x), 5),
    "rsqrt(x)": (lambda x, y, n: 1 / np.sqrt(x), 2),
    "hypot(x, y)": (lambda x, y, n: np.hypot(x, y), 4),
    "pow(x, y)": (lambda x, y, n: x**y, 16),
    "powr(x, y)": (lambda x, y, n: np.where(x < 0, NAN, x**y), 16),
    "pown(x, n)": (lambda x, y, n: x**n, 16),
    "rootn(x, n)": (lambda x, y, n: np.where(n % 2, np.sign(x) * abs(x) ** (1 / n), x ** (1 / n)), 16),
    "ldexp(x, n)": (lambda x, y, n: x * 2**n, 0.5),
    "fmod(x, y)": (lambda x, y, n: np.fmod(x, y), 0),
    "remquo(x, y, &exponent)": (lambda x, y, n: remainder(x, y), 0),
    "frexp(x, &exponent)": (lambda x, y, n: np.frexp(x)[0], 0),
    "exponent": (lambda x, y, n: np.frexp(x)[1], 0),
    "modf(x, &second)": (lambda x, y, n: np.modf(x)[0], 0),
    "sincos(x, &second)": (lambda x, y, n: np.sin(x), 4),
    "second": (lambda x, y, n: np.cos(x), 4),
    "maxmag(x, y)": (lambda x, y, n: np.where(abs(x) > abs(y), x, y), 0),
    "degrees(x)": (lambda x, y, n: x * 180 / PI, 2),
    "length((real2)(x, y))": (lambda x, y, n: np.hypot(x, y), 3),
    "normalize((real3)(x, y, x)).y": (lambda x, y, n: y / np.sqrt(2 * x * x + y * y), 5),
}

# From the specification's section on edge cases. `zero` keeps the compiler from working them out.
EDGE_CASES = {
    "sinpi(zero + 3)": 0.0,
    "sinpi(zero - 3)": -0.0,
    "sinpi(-zero)": -0.0,
    "sinpi(inf)": NAN,
    "cospi(zero + 2.5f)": 0.0,
    "cospi(zero - 1.5f)": 0.0,
    "tanpi(zero + 2)": 0.0,
    "tanpi(zero + 1)": -0.0,
    "tanpi(zero - 1)": 0.0,
    "tanpi(zero + 0.5f)": INF,
    "tanpi(zero + 1.5f)": -INF,
    "tanpi(zero - 0.5f)": -INF,
    "atan2pi(zero, -zero)": 1.0,
    "atan2pi(-inf, -inf)": -0.75,
    "exp10(-inf)": 0.0,
    "powr(zero, zero)": NAN,
    "powr(inf, zero)": NAN,
    "powr(zero + 1, inf)": NAN,
    "powr(-zero, zero - 3)": INF,
    "powr(zero + 1, zero / zero)": NAN,
    "pown(zero / zero, 0)": 1.0,
    "pown(-zero, -3)": -INF,
    "rootn(-zero, -3)": -INF,
    "rootn(-zero, 2)": 0.0,
    "rootn(zero + 2, 0)": NAN,
    "rootn(zero - 8, 3)": -2.0,
    "fract(zero - 1e-20f, &second)": float.fromhex("0x1.fffffep-1"),
    "fract(-inf, &second)": -0.0,
    "fract(-zero, &second)": -0.0,
    "modf(-inf, &second)": -0.0,
    "(frexp(inf, &whole), whole)": 0.0,
    "(remquo(zero - 1001, zero + 3, &whole), whole)": -(334 % 128),
    "(remquo(zero + 5, zero + 2, &whole), whole)": 2.0,
    "(remquo(inf, zero + 2, &whole), whole)": 0.0,
    "(lgamma_r(zero - 0.5f, &whole), whole)": -1.0,
    "(lgamma_r(zero - 1.5f, &whole), whole)": 1.0,
    "nextafter(-zero, inf)": 2.0**-149,
    "nextafter(inf, zero)": float(np.finfo(np.float32).max),
    "nextafter(zero - 1, inf)": -1 + 2.0**-24,
    "ilogb(zero) == FP_ILOGB0 && ilogb(zero / zero) == FP_ILOGBNAN && ilogb(inf) == INT_MAX": 1.0,
    "nan((uint)zero)": NAN,
    "fmax(zero / zero, zero + 2)": 2.0,
    "minmag(zero - 2, zero + 2)": -2.0,
    "sign(-zero)": -0.0,
    "sign(zero / zero)": 0.0,
    "round(zero - 0.25f)": -0.0,
    "normalize((float2)(zero)).x": 0.0,
    "normalize((float2)(-inf, 5)).x": -1.0,
    "distance((float4)(zero), (float4)(0x1p100f))": 2.0**101,
    "cross((float4)(1, 2, 3, inf), (float4)(4, 5, 6, zero)).y": 6.0,
    "cross((float4)(1, 2, 3, inf), (float4)(4, 5, 6, zero)).w": 0.0,
    "dot((float3)(1, 2, 3), (float3)(4, 5, zero + 6))": 32.0,
    "smoothstep(zero, zero + 4, (float3)(1)).z": 0.15625,
    "isnormal((float2)(zero + 0x1p-126f, 0x1p-127f)).x": -1.0,
    "isnormal(zero + 0x1p-127f)": 0.0,
    "signbit(-zero)": 1.0,
}


def samples(dtype, seed):
    """Values near 1, and values over the type's whole range."""
    random, limits = np.random.default_rng(seed), np.finfo(dtype)
    spread = 2 ** random.uniform(limits.minexp - 8, limits.maxexp - 1, 256) * random.choice([-1, 1], 256)
    return np.concatenate([random.uniform(-1, 1, 128), random.uniform(-20, 20, 128), spread]).astype(dtype)


def ulps(got, exact):
    rounded = exact.astype(got.dtype)
    error = np.abs(got - exact) / np.spacing(np.abs(rounded))
    return np.where(
        np.isfinite(rounded), error, np.where(np.isnan(exact) & ~np.isfinite(got) | (got == rounded), 0, INF)
    )


@pytest.mark.parametrize("name", TYPES)
def test_functions_are_within_their_limits(evaluate, name):
    x, y = samples(TYPES[name], 1), samples(TYPES[name], 2)
    n = np.resize(np.array([-7, -2, -1, 1, 2, 3, 9], np.int32), x.size)
    prologue = f"typedef {name}2 real2; typedef {name}3 real3; int exponent; {name} second;"
    results = evaluate(FUNCTIONS, {f"{name} x": x, f"{name} y": y, "int n": n}, name, x.dtype, prologue)
    exact_inputs = [values.astype(np.longdouble) for values in (x, y, n)]
    too_far = {}
    for expression, (reference, limit) in FUNCTIONS.items():
        with np.errstate(all="ignore"):
            worst = np.max(ulps(results[expression], reference(*exact_inputs)))
        if not worst <= (min(limit, 2) if name == "half" else limit):
            too_far[expression] = float(worst)
    assert not too_far


def test_edge_cases(evaluate):
    inputs = {"float zero": np.zeros(1, np.float32), "float inf": np.full(1, INF, np.float32)}
    results = evaluate(EDGE_CASES, inputs, "float", np.float32, "float second; int whole;")
    # As text, so that zeros must agree in sign and NaN equals NaN.
    assert {key: repr(float(value[0])) for key, value in results.items()} == {
        key: repr(float(value)) for key, value in EDGE_CASES.items()
    }
