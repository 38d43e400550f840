/* Math functions. What C's libm lacks is worked out in double, which leaves float and half nearly exact. */

real libm(real x) { return LIBM(FUNCTION, x); }
real libm(real x, real y) { return LIBM(FUNCTION, x, y); }

real fma(real a, real b, real c) { return __builtin_elementwise_fma(a, b, c); }
real mad(real a, real b, real c) { return a * b + c; }
real divide(real x, real y) { return x / y; }
real recip(real x) { return 1 / x; }
real rsqrt(real x) { return 1 / LIBM(sqrt, x); }
real exp10(real x) { return __builtin_pow(10, x); }
real ldexp(real x, int n) { return __builtin_ldexp(x, n); }

real acospi(real x) { return __builtin_acos(x) / M_PI; }
real asinpi(real x) { return __builtin_asin(x) / M_PI; }
real atanpi(real x) { return __builtin_atan(x) / M_PI; }
real atan2pi(real y, real x) { return __builtin_atan2(y, x) / M_PI; }

/* The argument is reduced exactly, before it is multiplied by pi. */
static double sin_pi(double x) {
    double turn = __builtin_fmod(__builtin_fabs(x), 2), part = turn >= 1 ? turn - 1 : turn;
    if (part == 0) return __builtin_copysign(0, x);
    part = MIN(part, 1 - part);
    double size = part > 0.25 ? __builtin_cos(M_PI * (0.5 - part)) : __builtin_sin(M_PI * part);
    return (turn >= 1) != (x < 0) ? -size : size;
}

static double cos_pi(double x) {
    double turn = __builtin_fmod(__builtin_fabs(x), 2);
    turn = MIN(turn, 2 - turn);
    if (turn < 0.25) return __builtin_cos(M_PI * turn);
    return turn > 0.75 ? -__builtin_cos(M_PI * (1 - turn)) : __builtin_sin(M_PI * (0.5 - turn));
}

real sinpi(real x) { return sin_pi(x); }
real cospi(real x) { return cos_pi(x); }
real tanpi(real x) { return sin_pi(x) / cos_pi(x); }

/* glibc's is up to 4 ulps off, where OpenCL allows 2. One step of Newton's method mends that. */
real cbrt(real x) {
    double root = __builtin_cbrt(x);
    return __builtin_isnormal(root) ? root + (x / (root * root) - root) / 3 : root;
}

real pown(real x, int n) { return __builtin_pow(x, n); }

real powr(real x, real y) {
    bool undefined = y == 0 ? x == 0 || __builtin_isinf(x) : x == 1 && __builtin_isinf(y);
    if (undefined || x < 0 || x != x || y != y) return NAN;
    return LIBM(pow, LIBM(fabs, x), y);
}

real rootn(real x, int n) {
    if (n == 0 || (x < 0 && n % 2 == 0)) return NAN;
    double size = __builtin_fabs(x), inverse = 1.0 / n, root = __builtin_pow(size, inverse);
    /* The rounding of 1 / n is magnified by log x, which double cannot absorb. */
    if (sizeof(x) == 8 && __builtin_isnormal(root) && __builtin_isfinite(size))
        root += root * (__builtin_log(size) * __builtin_fma(-inverse, n, 1) / n);
    return n % 2 ? __builtin_copysign(root, x) : root;
}

real maxmag(real x, real y) {
    real a = LIBM(fabs, x), b = LIBM(fabs, y);
    return a > b ? x : b > a ? y : LIBM(fmax, x, y);
}

real minmag(real x, real y) {
    real a = LIBM(fabs, x), b = LIBM(fabs, y);
    return a < b ? x : b < a ? y : LIBM(fmin, x, y);
}

int ilogb(real x) { return x == 0 ? FP_ILOGB0 : __builtin_isfinite(x) ? (int)LIBM(logb, x) : INT_MAX; }

half nan(ushort code) { return as_half((ushort)(0x7e00 | (code & 0x1ff))); }
float nan(uint code) { return as_float(0x7fc00000 | (code & 0x3fffff)); }
double nan(ulong code) { return as_double(0x7ff8UL << 48 | (code & ((1UL << 51) - 1))); }

real nextafter(real x, real y) {
    if (x != x || y != y) return x + y;
    if (x == y) return y;
    if (x == 0) return __builtin_elementwise_copysign(AS(real, (ubits)1), y);
    return AS(real, (ubits)(AS(ubits, x) + ((x < y) == (x > 0) ? 1 : -1)));
}
