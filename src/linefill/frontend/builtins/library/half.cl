/* The run-time functions that LLVM calls where the CPU cannot convert half. They must not convert it. */

float __extendhfsf2(half x) {
    uint sign = (as_ushort(x) & 0x8000u) << 16, size = (as_ushort(x) & 0x7fffu) << 13;
    return as_float(sign | (size >= 0x7c00u << 13 ? size | 0x7f800000 : as_uint(as_float(size) * 0x1p112f)));
}

static half nearest_half(double x) {
    ushort sign = as_ulong(x) >> 48 & 0x8000;
    double size = __builtin_fabs(x);
    if (!(size < 65520)) return as_half((ushort)(sign | (size == size ? 0x7c00 : 0x7e00)));
    int exponent = MAX((int)(as_ulong(size) >> 52) - 1023, -14);
    int steps = __builtin_rint(size * as_double((ulong)(1023 + 10 - exponent) << 52));
    return as_half((ushort)(sign | (((exponent + 14) << 10) + steps)));
}

half __truncsfhf2(float x) { return nearest_half(x); }
half __truncdfhf2(double x) { return nearest_half(x); }
