/* Math functions that store a second result. */

realN fract(realN x, SPACE realN *whole) {
    *whole = __linefill_floor(x);
    return __linefill_fract(x);
}

realN modf(realN x, SPACE realN *whole) {
    *whole = __linefill_trunc(x);
    return __linefill_modf(x);
}

realN frexp(realN x, SPACE intN *exponent) {
    *exponent = __linefill_frexp_exponent(x);
    return __linefill_frexp(x);
}

realN lgamma_r(realN x, SPACE intN *gamma_sign) {
    *gamma_sign = __linefill_gamma_sign(x);
    return __linefill_lgamma(x);
}

realN remquo(realN x, realN y, SPACE intN *quotient) {
    *quotient = __linefill_remquo_quotient(x, y);
    return __linefill_remainder(x, y);
}

realN sincos(realN x, SPACE realN *cosine) {
    *cosine = __linefill_cos(x);
    return __linefill_sin(x);
}

componentwise real __linefill_floor(real x) { return LIBM(floor, x); }
componentwise real __linefill_trunc(real x) { return LIBM(trunc, x); }
componentwise real __linefill_lgamma(real x) { return LIBM(lgamma, x); }
componentwise real __linefill_cos(real x) { return LIBM(cos, x); }
componentwise real __linefill_sin(real x) { return LIBM(sin, x); }
componentwise real __linefill_remainder(real x, real y) { return LIBM(remainder, x, y); }

componentwise real __linefill_fract(real x) {
    if (x == 0 || x != x) return x;
    if (__builtin_isinf(x)) return LIBM(copysign, (real)0, x);
    real part = x - (real)LIBM(floor, x), below_one = AS(real, (ubits)(AS(ubits, (real)1) - 1));
    return MIN(part, below_one);
}

componentwise real __linefill_modf(real x) {
    return LIBM(copysign, __builtin_isinf(x) ? 0 : x - LIBM(trunc, x), x);
}

static int binary_exponent(real x) { return x == 0 || !__builtin_isfinite(x) ? 0 : (int)LIBM(logb, x) + 1; }
componentwise int __linefill_frexp_exponent(real x) { return binary_exponent(x); }
componentwise real __linefill_frexp(real x) { return __builtin_ldexp(x, -binary_exponent(x)); }

componentwise int __linefill_gamma_sign(real x) {
    if (x == 0) return AS(sbits, x) < 0 ? -1 : 1;
    double below = __builtin_floor(x);
    return x > 0 ? 1 : x != x || x == below ? 0 : __builtin_fmod(below, 2) == 0 ? 1 : -1;
}

/* OpenCL asks for seven bits of the quotient, where C gives three. */
componentwise int __linefill_remquo_quotient(real x, real y) {
    if (!__builtin_isfinite(x) || y != y || y == 0) return 0;
    double divisor = __builtin_fabs(y), rest = __builtin_fmod(__builtin_fabs(x), 128 * divisor);
    double quotient = __builtin_rint(rest / divisor - __builtin_remainder(rest, divisor) / divisor);
    int low_bits = (int)quotient & 127;
    return (x < 0) != (y < 0) ? -low_bits : low_bits;
}
