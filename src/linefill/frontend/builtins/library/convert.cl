/* convert_type, with saturation and rounding. */

enum { unstated, rte, rtz, rtp, rtn };
enum { wrap, sat };

/* Positive if the rounded value is above the exact one, negative if it is below. */
static int rounding_error(real exact, double rounded) { return (rounded > exact) - (rounded < exact); }

static int rounding_error(integer exact, double rounded) {
    if (rounded >= (double)GREATEST(integer) + 1) return 1;
    if (rounded < LEAST(integer)) return -1;
    return ((integer)rounded > exact) - ((integer)rounded < exact);
}

/* The cast rounds to nearest. Where that went the wrong way, the answer is its neighbour. */
static result to_real(any x) {
    union { ulong bits; result value; } nearest = {0};
    nearest.value = (result)x;
    if (ROUNDING == unstated || ROUNDING == rte) return nearest.value;
    int direction = ROUNDING == rtp || (ROUNDING == rtz && x < 0) ? 1 : -1;
    if (rounding_error(x, nearest.value) == -direction) nearest.bits += x < 0 ? -direction : direction;
    return nearest.value;
}

/* Without _sat the result is undefined out of range. GPUs saturate there too. */
static result to_integer(real x) {
    __auto_type whole = ROUNDING == rte ? LIBM(rint, x) : ROUNDING == rtp ? LIBM(ceil, x) :
                        ROUNDING == rtn ? LIBM(floor, x) : LIBM(trunc, x);
    if (whole >= GREATEST(result)) return GREATEST(result);
    return whole <= LEAST(result) ? LEAST(result) : whole == whole ? (result)whole : 0;
}

static result to_integer(integer x) {
    if (OVERFLOW == wrap) return x;
    if (x < 0) return (long)x < (long)LEAST(result) ? LEAST(result) : x;
    return (ulong)x > (ulong)GREATEST(result) ? GREATEST(result) : x;
}

result convert(any x) { return IS_REAL(result) ? to_real(x) : to_integer(x); }
